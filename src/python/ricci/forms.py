"""Operators from weak forms in UFL. This module needs the packages fenics-ufl and fenics-basix."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

try:
    import basix.ufl  # noqa: F401
    import ufl
except ImportError as missing:
    raise ImportError(
        "weak forms in Python need UFL and Basix: pip install fenics-ufl fenics-basix"
    ) from missing

from ._core import ArgumentError, Device, Error, FormTask
from ._spaces import FunctionSpace, Mesh, on_host, write_vtu
from ._ufl import Description

__all__ = ["Form", "FunctionSpace", "Mesh", "write_vtu"]

#: An array for each of the form's coefficients, and a number or an array for each constant. More do no harm.
Values = Mapping[Any, Any] | None
Place = Device | str | None


def require_shape(array: Any, shape: tuple[int, ...], name: object) -> tuple[int, ...]:
    """A function may also be flat."""
    given = getattr(array, "shape", None)
    if given != shape and given != (math.prod(shape),):
        found = f"the shape {tuple(given)}" if given is not None else f"the type {type(array).__name__}"
        raise Error(f"{name} must be an array of the shape {shape}, or flat, but has {found}")
    return tuple(given)


class Form:
    """What ricci.from_ufl returns. A call runs where its arrays live, and reads them afresh."""

    def __init__(
        self,
        form: Any,
        mesh: Any = None,
        dofs: Mapping[Any, Any] | None = None,
        dirichlet: Any = None,
        atomics: bool = False,
    ) -> None:
        description = Description(form, mesh, dofs)
        self._core = description.core(dirichlet, atomics)
        self._form, self._dirichlet, self._atomics = (
            form,
            None if dirichlet is None else on_host(dirichlet).copy(),
            atomics,
        )
        self._description = description
        self._adjoint: Form | None = None
        self.mesh = description.mesh
        #: Those of the test function and the trial function, as far as the form has them.
        self.spaces = tuple(description.arguments)
        self.rank = len(self.spaces)
        #: What a call needs values for.
        self.coefficients = tuple(description.inputs.coefficients)
        self.constants = tuple(description.inputs.constants)
        self._shapes = [self.space_of(one.ufl_function_space()).shape for one in self.coefficients]

    def space_of(self, space: Any) -> FunctionSpace:
        """Ricci's counterpart of a plain ufl.FunctionSpace."""
        return self._description.space_of(space)

    def __call__(self, values: Values = None, *, out: Any = None, device: Place = None) -> Any:
        """The number that a functional gives, or the vector of a linear form."""
        if self.rank == 2:
            raise ArgumentError("a bilinear form is never assembled: use action, diagonal or linear_operator")
        if self.rank == 0 and out is not None:
            raise ArgumentError("a functional returns its number, and takes no out")
        return self._run(
            FormTask.residual, None, values, out, self.spaces[0].shape if self.rank else (), device
        )

    def action(self, x: Any, values: Values = None, *, out: Any = None, device: Place = None) -> Any:
        """The bilinear form's matrix times x. The result is flat if x is, though its space has components."""
        test, trial = self._both_spaces("action")
        is_flat = require_shape(x, trial.shape, "x") != trial.shape
        return self._run(
            FormTask.action, x, values, out, (math.prod(test.shape),) if is_flat else test.shape, device
        )

    def diagonal(self, values: Values = None, *, out: Any = None, device: Place = None) -> Any:
        """That of the matrix, in the shape of a function."""
        return self._run(FormTask.diagonal, None, values, out, self._both_spaces("diagonal")[0].shape, device)

    def linear_operator(self, values: Values = None) -> Any:
        """The matrix for SciPy, on flat NumPy vectors. It keeps `values`, and sees them change."""
        from scipy.sparse.linalg import LinearOperator

        def product(form: Form, x: Any) -> Any:
            if np.iscomplexobj(x):
                return product(form, x.real) + 1j * product(form, x.imag)
            return form.action(np.ascontiguousarray(x, np.float64).reshape(-1), values).reshape(-1)

        shape = tuple(math.prod(space.shape) for space in self._both_spaces("LinearOperator"))
        self._data(values)
        return LinearOperator(
            shape, lambda x: product(self, x), lambda x: product(self.adjoint(), x), dtype=np.float64
        )

    def adjoint(self) -> "Form":
        """The bilinear form with the transposed matrix."""
        self._both_spaces("adjoint")
        if self._adjoint is None:
            known = self._description.counterparts
            self._adjoint = Form(ufl.adjoint(self._form), self.mesh, known, self._dirichlet, self._atomics)
        return self._adjoint

    def source(self, device: Device | str = "cpu") -> str:
        """The kernels of a call, or of an action, in the kernel language."""
        return self._core.source(FormTask.action if self.rank == 2 else FormTask.residual, device)

    def _both_spaces(self, what: str) -> tuple[FunctionSpace, ...]:
        if self.rank != 2:
            raise ArgumentError(
                f"a form of rank {self.rank} has no {what}: call it, or take its ufl.derivative"
            )
        return self.spaces

    def _data(self, values: Values) -> tuple[list[Any], list[float]]:
        given = {} if values is None else values
        if not isinstance(given, dict | Mapping):
            raise ArgumentError(
                f"values must map coefficients and constants to arrays, but is {type(given).__name__}"
            )
        try:
            arrays, numbers = (
                [given[one] for one in self.coefficients],
                [given[one] for one in self.constants],
            )
        except KeyError as error:
            absent = error.args[0]
            raise ArgumentError(
                f"values lacks the {type(absent).__name__} {absent}, of the shape {absent.ufl_shape}"
            ) from None
        for coefficient, array, shape in zip(self.coefficients, arrays, self._shapes, strict=True):
            require_shape(array, shape, coefficient)
        entries = []
        for constant, number in zip(self.constants, numbers, strict=True):
            if type(number) is float and not constant.ufl_shape:
                entries.append(number)
                continue
            array = on_host(number)
            if array.shape != constant.ufl_shape or array.dtype.kind not in "biuf":
                raise Error(f"{constant} must be real, of the shape {constant.ufl_shape}, not {number!r}")
            entries += array.astype(float).ravel().tolist()
        return arrays, entries

    def _run(
        self, task: FormTask, x: Any, values: Values, out: Any, shape: tuple[int, ...], device: Place
    ) -> Any:
        if out is not None:
            require_shape(out, self.spaces[0].shape, "out")
        return self._core.run(task, x, *self._data(values), out, shape, device)
