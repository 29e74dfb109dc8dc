"""The cases of `ricci bench dg`, as einsums."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from comparison import Array, Case

# Takes subscripts and arrays, and gives an array, all of one framework.
Einsum = Callable[..., Any]


@dataclass(frozen=True)
class Problem:
    operator: str
    fields: int
    degree: int
    elements: int

    @staticmethod
    def of(case: Case) -> "Problem":
        operator, _, fields = case.name.split("/")[1].partition("-b")
        return Problem(operator, int(fields or 1), case.order, case.elements)

    def axes(self) -> list[str]:
        """The subscripts of each argument: the matrix, the geometry, and then the fields."""
        matrix, geometry, *field = {
            "grad": ["rij", "xre", "ej"],
            "div": ["rij", "xre", "xej"],
            "div_arrays": ["rij", "xre", "ej", "ej", "ej"],
            "lift": ["ifm", "fe", "fem"],
            "lift_mean": ["ifm", "fe", "fem", "fem"],
            "mass": ["ij", "e", "ej"],
        }[self.operator]
        return [matrix, geometry, *field * self.fields]

    def shapes(self) -> list[tuple[int, ...]]:
        nodes, face_nodes = math.comb(self.degree + 3, 3), math.comb(self.degree + 2, 2)
        extents = {"x": 3, "r": 3, "f": 4, "i": nodes, "j": nodes, "m": face_nodes, "e": self.elements}
        return [tuple(extents[letter] for letter in axes) for axes in self.axes()]

    def evaluate(self, einsum: Einsum, stack: Callable[..., Any], arguments: Sequence[Any]) -> list[Any]:
        """One result for each field. The element is its last axis but one."""
        matrix, geometry, *fields = arguments
        axes = self.axes()[:3]
        if self.operator == "div_arrays":
            fields, axes[2] = [stack(fields)], "xej"
        if self.operator == "lift_mean":
            fields = [0.5 * (fields[0] + fields[1])]
        subscripts = ",".join(axes) + ("->xei" if self.operator == "grad" else "->ei")
        return [einsum(subscripts, matrix, geometry, field) for field in fields]

    def expected(self, arguments: Sequence[Array], sample: Sequence[int]) -> list[Array]:
        """The results on some elements, by NumPy's plain loops."""
        parts = [
            array.take(sample, axes.index("e")) if "e" in axes else array
            for array, axes in zip(arguments, self.axes(), strict=True)
        ]
        return self.evaluate(np.einsum, np.stack, parts)


class RandomPool:
    """Drawing numbers takes longer than the cases do, so all arguments are slices of one array."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        size = max(sum(map(math.prod, problem.shapes())) for problem in problems)
        self._numbers = np.random.default_rng(1).uniform(-1, 1, size)

    def arguments(self, problem: Problem) -> list[Array]:
        shapes = problem.shapes()
        pieces = np.split(self._numbers, np.cumsum([math.prod(shape) for shape in shapes]))
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=False)]
