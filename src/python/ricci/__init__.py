"""Tensor kernels, written once as mathematics, on NumPy, CuPy, PyTorch and JAX arrays."""

from . import _core, _numpy, fem  # noqa: F401
from ._core import (
    ArgumentError,
    Array,
    Communicator,
    Device,
    Einsum,
    EinsumBatch,
    Error,
    Explanation,
    Halo,
    Kernel,
    Module,
    Transpose,
    TuneProgress,
    TuneReport,
    compile,
    device_of,
    export_tuning,
    import_tuning,
    load,
    one_based,
    share_of,
    standard,
    wait,
)
from ._einsum import einsum
from ._from_ufl import from_ufl
from ._halo import LazyHalo
from ._jit import Function, TracedCall, evaluate, jit
from ._lazy import Lazy, constant, lazy

__version__ = _core.version()

__all__ = [
    "ArgumentError",
    "Array",
    "Communicator",
    "Device",
    "Einsum",
    "EinsumBatch",
    "Error",
    "Explanation",
    "Function",
    "Halo",
    "Kernel",
    "Lazy",
    "LazyHalo",
    "Module",
    "TracedCall",
    "Transpose",
    "TuneProgress",
    "TuneReport",
    "compile",
    "constant",
    "device_of",
    "einsum",
    "evaluate",
    "export_tuning",
    "fem",
    "from_ufl",
    "import_tuning",
    "jit",
    "lazy",
    "load",
    "one_based",
    "share_of",
    "standard",
    "wait",
]
