"""Nodal discontinuous Galerkin on tetrahedra, in lazy arrays."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple, overload

import numpy as np

from . import _core
from ._core import Communicator, Mesh
from ._lazy import Lazy, apply, node_of


class Tetrahedra(NamedTuple):
    """A mesh. A face that no other element shares is a wall."""

    #: float64[E,4,3], in any order within an element.
    corners: Any
    #: Integers [E,4], equal where elements share a corner, as they do across a periodic boundary.
    vertices: Any


class PartOfTetrahedra(NamedTuple):
    """One rank's elements, with the vertex numbers of the whole mesh."""

    corners: Any
    vertices: Any
    #: Integers [E]: each element's number in the whole mesh.
    numbers: Any


def _integers(values: Any) -> Any:
    return np.asarray(values).astype(np.int64, casting="same_kind")


def _typed(mesh: Tetrahedra | PartOfTetrahedra) -> tuple[Any, Any]:
    return np.asarray(mesh[0], np.float64), _integers(mesh[1])


def part_from_pieces(piece: Tetrahedra, communicator: Communicator) -> PartOfTetrahedra:
    """Collective. An equal and compact part of the mesh that all ranks' pieces make up in turn."""
    with communicator.together():
        return PartOfTetrahedra(*_core.part_from_pieces(communicator, *_typed(piece)))


@overload
def part_of(whole: Mesh, communicator: Communicator) -> Mesh: ...
@overload
def part_of(whole: Tetrahedra, communicator: Communicator) -> PartOfTetrahedra: ...
def part_of(whole: Mesh | Tetrahedra, communicator: Communicator) -> Mesh | PartOfTetrahedra:
    """Collective. This rank's part of a mesh that every rank has."""
    if not isinstance(whole, tuple):
        return _core.part_of(whole, communicator)
    with communicator.together():
        return PartOfTetrahedra(*_core.part_of_tetrahedra(communicator, *_typed(whole)))


def box_of_tetrahedra(
    cells: tuple[int, int, int],
    *,
    periodic: bool | tuple[bool, bool, bool] = False,
    lengths: tuple[float, float, float] = (1, 1, 1),
) -> Tetrahedra:
    """Six for each cell. A periodic axis takes at least three cells."""
    return Tetrahedra(*_core.box_of_tetrahedra(cells, np.broadcast_to(periodic, 3).tolist(), lengths))


def part_of_box(
    cells: tuple[int, int, int],
    communicator: Communicator,
    *,
    periodic: bool | tuple[bool, bool, bool] = False,
    lengths: tuple[float, float, float] = (1, 1, 1),
) -> PartOfTetrahedra:
    """Collective. A part of box_of_tetrahedra, of which no rank makes the whole."""
    return PartOfTetrahedra(
        *_core.part_of_box(communicator, cells, np.broadcast_to(periodic, 3).tolist(), lengths)
    )


class Discretisation:
    """A mesh with a basis. A field is [...,E,n], with n nodes an element; one on faces is [...,E,4,m]."""

    def __init__(
        self, mesh: Tetrahedra | PartOfTetrahedra, degree: int, communicator: Communicator | None = None
    ) -> None:
        """Collective: each rank gives its own elements, and a field is over those."""
        self.communicator = communicator or Communicator()
        with self.communicator.together():
            numbers = _integers(mesh[2]) if len(mesh) > 2 else np.empty(0, np.int64)
            self.core = _core.NodalDG(*_typed(mesh), numbers, degree, self.communicator)

    @property
    def arrays(self) -> dict[str, Any]:
        """Copies of the arrays behind the operators."""
        return {name: self.core.array(name) for name in self.core.names()}

    @property
    def coordinates(self) -> Any:
        """float64[3,E,n]."""
        return self.core.array("coordinates")

    def inner(self, field: Any) -> Lazy:
        """A field on each element's own faces."""
        return apply(self.core.inner, field)

    def outer(self, field: Any) -> Lazy:
        """The same as its neighbours have it. At a wall the two are equal."""
        return apply(self.core.outer, field)

    def exchange(self, on_faces: Any) -> Lazy:
        """The neighbours' values of a field on faces."""
        return apply(self.core.exchange, on_faces)

    def normal(self) -> Lazy:
        """Outward, [3,E,4,1]."""
        return apply(self.core.normal)

    def at_walls(self, at_wall: Any, otherwise: Any) -> Lazy:
        return apply(self.core.at_walls, at_wall, otherwise)

    def gradient(self, field: Any) -> Lazy:
        """Within each element: [3,...,E,n] from [...,E,n]."""
        return apply(self.core.gradient, field)

    def divergence(self, flux: Any, normal_flux: Any = None) -> Lazy:
        """Within each element, or in weak form given the flux through the faces."""
        if normal_flux is None:
            return apply(self.core.divergence, flux)
        return apply(self.core.weak_divergence, flux, normal_flux)

    def lift(self, on_faces: Any) -> Lazy:
        """The field whose integral with any test function is that of `on_faces` over the surface."""
        return apply(self.core.lift, on_faces)

    def lift_along_normal(self, on_faces: Any) -> Lazy:
        """The same times the normal, [3,...,E,n]."""
        return apply(self.core.lift_along_normal, on_faces)

    def integral(self, a: Any, b: Any = 1.0) -> Lazy:
        """Of a * b over the whole mesh, [...]."""
        return apply(self.core.integral, a, b)


@dataclass(frozen=True)
class Gas:
    """An ideal gas whose constant is 1, so that its temperature is pressure over density."""

    gamma: float = 1.4
    viscosity: float = 0.0
    prandtl: float = 0.72


def waves(dg: Discretisation, state: Any) -> Lazy:
    """The rate of change of pressure and velocity, [4,E,n], at unit speed of sound. Walls reflect."""
    return apply(dg.core.waves, state)


def euler(dg: Discretisation, gas: Gas, state: Any) -> Lazy:
    """That of density, momentum and total energy, [5,E,n]. The gas slips along walls."""
    return Lazy(dg.core.euler(astuple(gas), node_of(state)))


def navier_stokes(dg: Discretisation, gas: Gas, state: Any) -> Lazy:
    """The same with viscous fluxes. Walls hold the gas, and pass no heat."""
    return Lazy(dg.core.navier_stokes(astuple(gas), node_of(state)))


def runge_kutta(rate: Callable[[Lazy], Any], state: Any, time_step: Any) -> Lazy:
    """The state after one classical step of order 4."""
    return Lazy(_core.runge_kutta(lambda node: node_of(rate(Lazy(node))), node_of(state), node_of(time_step)))
