"""What differs between array libraries. None of them is imported until one of its arrays arrives."""

import numbers
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._core import ArgumentError, Array


@dataclass(frozen=True)
class Library:
    #: From an array to a DLPack capsule. The entries are ready in the order of `current_stream`, or without
    #: that in the order of the default stream.
    lend: Callable[[Any], object] | None
    #: A result as an array like the first, without a copy.
    adopt: Callable[[Any, Array], Any]
    #: The handle of the stream on which the library now works on the GPU of this index.
    current_stream: Callable[[int], int] | None = None
    #: A new array on the GPU of the first, of this type and shape.
    empty: Callable[[Any, str, tuple[int, ...]], Any] | None = None
    #: For PyTorch, whose tensors are refused if they would lose a gradient or a sign.
    is_grad_enabled: Callable[[], bool] | None = None
    #: Its arrays are immutable, and calls that have no others go through XLA.
    is_jax: bool = False
    is_traced: bool = False
    #: For CuPy, whose arrays are read without `lend`: the kind of GPU that it was built for.
    cupy_gpu: str = ""


def _torch(torch: Any) -> Library:
    def adopt(like: Any, result: Array) -> Any:
        return torch.from_numpy(result.numpy()) if like.is_cpu else torch.from_dlpack(result)

    return Library(
        # Tensor.__dlpack__ takes longer than a whole small call.
        torch.utils.dlpack.to_dlpack,
        adopt,
        is_grad_enabled=torch.is_grad_enabled,
        # torch.cuda.current_stream is slow too. A build for the CPU alone lacks this.
        current_stream=getattr(torch._C, "_cuda_getCurrentRawStream", None),
        empty=lambda like, dtype, shape: like.new_empty(shape, dtype=getattr(torch, dtype)),
    )


def _cupy(cupy: Any) -> Library:
    def empty(like: Any, dtype: str, shape: tuple[int, ...]) -> Any:
        with like.device:
            return cupy.empty(shape, dtype)

    current_stream = cupy.cuda.get_current_stream
    return Library(
        lend=None,
        cupy_gpu="hip" if cupy.cuda.runtime.is_hip else "cuda",
        adopt=lambda _, result: cupy.from_dlpack(result),
        current_stream=lambda index: current_stream(index).ptr,
        empty=empty,
    )


def _jax(jax: Any, kind: type) -> Library:
    from ._jax import adopt, lend

    return Library(lend, adopt, is_jax=True, is_traced=issubclass(kind, jax.core.Tracer))


def _lend_by_the_standard(array: Any) -> object:
    try:
        return array.__dlpack__(stream=None, max_version=(1, 0))
    except TypeError:  # The standard's way to meet a producer from before DLPack 1.
        return array.__dlpack__(stream=None)


def _adopt_by_the_standard(like: Any, result: Array) -> Any:
    if hasattr(like, "__array_namespace__"):
        return like.__array_namespace__().from_dlpack(result)
    return result.numpy() if result.device.is_host else result


def library_of(kind: type) -> Library | None:
    """None for a type that has no DLPack, and for NumPy's, whose buffers are quicker to borrow."""
    if (torch := sys.modules.get("torch")) and issubclass(kind, torch.Tensor):
        return _torch(torch)
    if (cupy := sys.modules.get("cupy")) and issubclass(kind, cupy.ndarray):
        return _cupy(cupy)
    if (jax := sys.modules.get("jax")) and issubclass(kind, jax.Array | jax.core.Tracer):
        return _jax(jax, kind)
    if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray):
        return Library(_lend_by_the_standard, _adopt_by_the_standard)
    return None


def is_number(kind: type) -> bool:
    return issubclass(kind, numbers.Number | np.bool_)


def plain_number(number: Any, name: str) -> int | float | complex:
    if isinstance(number, numbers.Integral | np.bool_):
        return int(number)
    if not isinstance(number, numbers.Complex):
        raise ArgumentError(f"'{name}' must be a number, not {type(number).__name__}")
    return float(number) if isinstance(number, numbers.Real) else complex(number)


def type_name(dtype: Any) -> str:
    return np.dtype(dtype).name if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
