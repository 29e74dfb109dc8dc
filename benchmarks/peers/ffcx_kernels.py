"""FFCx's compiled kernels for a form. They are kept in .cache/ffcx, as some take a minute."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ffcx.codegeneration.jit import compile_forms

CACHE = Path(__file__).parents[2] / ".cache" / "ffcx"
#: By default FFCx rounds the entries of its tables that lie within 1e-6 of 1.
OPTIONS = {"table_rtol": 1e-14, "table_atol": 1e-14}
KINDS = ("cell", "exterior_facet", "interior_facet")


class Kernels:
    def __init__(self, form: Any, flags: list[str]) -> None:
        (self._compiled,), module, _ = compile_forms([form], OPTIONS, CACHE, cffi_extra_compile_args=flags)
        self.ffi = module.ffi
        positions = self._compiled.original_coefficient_positions
        #: In the order in which a kernel takes them.
        self.coefficients = [
            form.coefficients()[positions[i]] for i in range(self._compiled.num_coefficients)
        ]
        self._constants = form.constants()

    def __iter__(self) -> Iterator[tuple[str, int, Any]]:
        """The kind of each integral, its subdomain or -1, and its C function."""
        form = self._compiled
        for number, kind in enumerate(KINDS):
            for i in range(form.form_integral_offsets[number], form.form_integral_offsets[number + 1]):
                yield kind, form.form_integral_ids[i], form.form_integrals[i].tabulate_tensor_float64

    def constants(self, values: dict[Any, Any]) -> np.ndarray:
        return np.concatenate([[], *(np.ravel(values[constant]) for constant in self._constants)])


def in_three_dimensions(coordinates: np.ndarray) -> np.ndarray:
    return np.pad(coordinates, ((0, 0), (0, 3 - coordinates.shape[1])))
