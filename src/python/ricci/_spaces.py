"""UFL's meshes and function spaces, with the arrays behind them."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import basix
import basix.ufl
import numpy as np
import ufl

from . import _core
from ._core import ArgumentError, Error
from ._integrand import unsupported

CELLS = ("triangle", "tetrahedron", "quadrilateral", "hexahedron")


def lagrange_element(element: Any) -> _core.LagrangeElement:
    """That of each component."""
    if not isinstance(element, basix.ufl._ElementBase):
        raise unsupported(f"elements that are not from basix.ufl, such as {element}")
    if element.cell.cellname not in CELLS:
        raise unsupported(f"the cell {element.cell.cellname}, but only {', '.join(CELLS)}")
    for kind in ("mixed", "symmetric", "quadrature", "real"):
        if getattr(element, f"is_{kind}", False):
            raise unsupported(f"{kind} elements")
    if element.element_family != basix.ElementFamily.P:
        raise unsupported(f"the family {element.family_name}, but only Lagrange elements")
    scalar = element.basix_element
    if not scalar.interpolation_is_identity:
        raise unsupported(f"the variant {scalar.lagrange_variant.name}, whose dofs are no values at points")
    if scalar.dtype != np.float64:
        raise unsupported(f"elements in {np.dtype(scalar.dtype).name}")
    return _core.LagrangeElement(element.cell.cellname, scalar.degree, scalar.points)


def on_host(array: Any) -> np.ndarray:
    """Of a few numbers, or of data for setting up."""
    is_elsewhere = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)
    return np.asarray(_core.Array(array, "cpu").numpy() if is_elsewhere else array)


def as_array(array: Any) -> Any:
    return np.asarray(array) if isinstance(array, list | tuple) else array


def labels_of(labels: Any, name: str) -> np.ndarray | None:
    if labels is None:
        return None
    given = on_host(labels)
    if (
        given.ndim != 1
        or (given.size > 0 and given.dtype.kind not in "iu")
        or np.any(given.astype(np.int32) != given)
    ):
        raise ArgumentError(f"{name} must be a list of integers that fit 32 bits")
    return given.astype(np.int32)


class Mesh(ufl.Mesh):
    """A mesh of one shape of cell, which UFL takes as a domain."""

    def __init__(
        self,
        source: Any,
        coordinates: Any = None,
        cells: Any = None,
        *,
        cell_labels: Any = None,
        facets: Any = None,
        facet_labels: Any = None,
    ) -> None:
        """From a file or one of Ricci's meshes. Or, with `coordinates` [V,d] and `cells` [E,n], from the name
        of a cell, a coordinate element or a ufl.Mesh. `facets` is [F,k]: the vertices that bear each label.

        A file's cells are sorted for locality, unless labels are given, which count as the file does."""
        if (coordinates is None) != (cells is None) or (facets is None) != (facet_labels is None):
            raise ArgumentError("coordinates go together with cells, and facets with facet_labels")
        if coordinates is None:
            core = _core.LagrangeMesh(self._mixed(source))
            if isinstance(source, str | os.PathLike) and cell_labels is None and facets is None:
                core = core.sorted_for_locality()
            element = self._geometry(core.element.shape, core.element.degree)
        else:
            element = source.ufl_coordinate_element() if isinstance(source, ufl.Mesh) else source
            element = self._geometry(element, 1) if isinstance(element, str) else element
            nodal = lagrange_element(element)
            if element.reference_value_shape != (element.cell.topological_dimension,):
                raise unsupported(
                    "manifolds: a coordinate element needs a component for each of its cell's axes"
                )
            points = as_array(coordinates)
            if isinstance(points, np.ndarray) and points.dtype.kind in "iu":
                points = points.astype(np.float64)
            core = _core.LagrangeMesh(nodal, points, as_array(cells))
        super().__init__(element)
        self.core = core.with_labels(
            labels_of(cell_labels, "cell_labels"), as_array(facets), labels_of(facet_labels, "facet_labels")
        )
        self._numberings: dict[Any, _core.LagrangeSpace] = {}

    @staticmethod
    def _mixed(source: Any) -> _core.MixedMesh:
        if isinstance(source, _core.MixedMesh):
            return source
        if isinstance(source, str | os.PathLike):
            return _core.read_mixed_mesh(source)
        if isinstance(source, _core.Mesh):
            if len(source.periodic_facets) > 0:
                raise unsupported("periodic meshes: join the sides through dofs of your own")
            return _core.MixedMesh(source)

        raise ArgumentError(
            f"a mesh comes from a file, a mesh of ricci.fem, or arrays, not from {type(source).__name__}"
        )

    @staticmethod
    def _geometry(cell: str, degree: int) -> Any:
        if cell not in CELLS:
            raise unsupported(f"the cell {cell}, but only {', '.join(CELLS)}")
        return basix.ufl.element("Lagrange", cell, degree, shape=(ufl.Cell(cell).topological_dimension,))

    @property
    def coordinates(self) -> np.ndarray:
        """float64[V,d], read-only."""
        return np.asarray(self.core.coordinates)

    @property
    def cells(self) -> np.ndarray:
        """int32[E,n], read-only: the rows of `coordinates` at each cell's nodes."""
        return np.asarray(self.core.cells)

    def labels(self, *boundaries: int | str) -> tuple[int, ...]:
        """The labels of facets that these numbers or names stand for, as ds() and dS() take them."""
        names, found = self.core.facet_names, []
        for word in boundaries:
            if not isinstance(word, str) and not (isinstance(word, int | np.integer) and abs(word) < 2**31):
                raise ArgumentError(f"a label is a name, or an integer that fits 32 bits, not {word!r}")
            meant = (
                [label for label, name in names.items() if name == word] if isinstance(word, str) else [word]
            )
            if not meant:
                raise Error(
                    f"no facet is named {word!r}. The names are: {', '.join(names.values()) or 'none'}"
                )
            found += meant
        return tuple(found)

    def exterior_facets(self, *boundaries: int | str) -> np.ndarray:
        """int32[F,2], the cell and its facet: of all, or of those with any of these labels."""
        return np.asarray(self.core.exterior_facets(self.labels(*boundaries)))

    def interior_facets(self, *boundaries: int | str) -> np.ndarray:
        """int32[F,2,2], the same for the sides '+' and '-'."""
        return np.asarray(self.core.interior_facets(self.labels(*boundaries)))[:, :4].reshape(-1, 2, 2)

    def numbering(self, element: Any) -> _core.LagrangeSpace:
        """Ricci's own, which all spaces with the same nodes share."""
        nodal = lagrange_element(element)
        key = (element.discontinuous, element.basix_element.points.tobytes())
        if key not in self._numberings:
            self._numberings[key] = _core.LagrangeSpace(self.core, nodal, not element.discontinuous)
        return self._numberings[key]


class FunctionSpace(ufl.FunctionSpace):
    """A Lagrange space. Its functions are float64 arrays [N], or [N,...] with the shape of a value."""

    def __init__(self, mesh: Mesh, element: Any, dofs: Any = None, size: int | None = None) -> None:
        """`element` is from basix.ufl, or (family, degree) or (family, degree, shape). `dofs` is a
        numbering of one's own, [E,n], and `size` its N if that is more than it reaches."""
        if not isinstance(mesh, Mesh):
            raise ArgumentError(f"a FunctionSpace needs a ricci.forms.Mesh, not {type(mesh).__name__}")
        if isinstance(element, str):
            raise ArgumentError(f"give the family and the degree as one tuple, such as ({element!r}, 2)")
        if isinstance(element, tuple):
            family, degree, shape = element if len(element) == 3 else (*element, None)
            element = basix.ufl.element(family, mesh.ufl_cell().cellname, degree, shape=shape)
        if dofs is None and size is not None:
            raise ArgumentError("size goes with dofs")
        if dofs is None:
            self.core = mesh.numbering(element)
        else:
            self.core = _core.LagrangeSpace.from_dofs(
                mesh.core, lagrange_element(element), as_array(dofs), size
            )
        super().__init__(mesh, element)
        self.mesh = mesh
        #: Of a function.
        self.shape: tuple[int, ...] = (self.core.size, *self.value_shape)

    @property
    def dofs(self) -> np.ndarray:
        """int32[E,n], read-only."""
        return np.asarray(self.core.dofs)

    def coordinates(self) -> np.ndarray:
        """float64[N,d]."""
        return np.asarray(self.core.coordinates())

    def interpolate(self, f: Callable[[np.ndarray], Any]) -> np.ndarray:
        """As in DOLFINx, `f` takes the points as [d,N], and gives the values with N last. A component
        may be a number."""
        if not callable(f) or isinstance(f, ufl.classes.Expr):
            raise ArgumentError(f"interpolate takes a Python function of the points, not {type(f).__name__}")

        def stacked(values: Any) -> Any:
            if isinstance(values, list | tuple) or (np.shape(values) == self.shape[1:] != ()):
                return np.stack([stacked(value) for value in values])
            return np.broadcast_to(values, np.broadcast_shapes(np.shape(values), self.shape[:1]))

        values = np.moveaxis(stacked(f(self.coordinates().T)), -1, 0)
        if values.shape != self.shape:
            raise Error(
                f"the function's values have the shape {values.shape[1:]}, and the space's {self.shape[1:]}"
            )
        if np.iscomplexobj(values):
            raise unsupported("complex numbers")
        return np.array(values, np.float64, order="C")

    def boundary_dofs(self, *boundaries: int | str) -> np.ndarray:
        """Those on facets with any of these labels, or else on the whole boundary, in increasing order."""
        return np.asarray(self.core.boundary_dofs(self.mesh.labels(*boundaries)))


def write_vtu(
    file: str | os.PathLike[str], mesh: Mesh, functions: Mapping[str, tuple[FunctionSpace, Any]] | None = None
) -> None:
    """Writes Lagrange cells for ParaView, with a space and an array for each name."""
    named = []
    for name, pair in (functions or {}).items():
        if not isinstance(pair, tuple | list) or len(pair) != 2 or not isinstance(pair[0], FunctionSpace):
            raise ArgumentError(f"the function {name!r} must be a pair of a FunctionSpace and an array")
        space, values = pair
        is_blocked = len(space.shape) > 1 and tuple(values.shape) in (space.shape, (np.prod(space.shape),))
        named.append((name, space.core, values.reshape((space.shape[0], -1)) if is_blocked else values))
    mesh.core.write_vtu(file, named)
