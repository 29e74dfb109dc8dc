"""Dense assembly by FFCx's kernels, and meshes that give a wrong orientation nowhere to hide."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import basix
import numpy as np
from ffcx.ir import elementtables

from ffcx_kernels import Kernels, in_three_dimensions
from ricci import fem, forms

Side = tuple[int, int]


def topology_of(mesh: forms.Mesh) -> list[list[list[int]]]:
    return basix.topology(basix.CellType[mesh.ufl_cell().cellname])


def sides_of_facets(mesh: forms.Mesh) -> dict[tuple[int, ...], list[Side]]:
    sides = defaultdict(list)
    for cell, nodes in enumerate(mesh.cells):
        for facet, corners in enumerate(topology_of(mesh)[-2]):
            sides[tuple(sorted(nodes[corners].tolist()))].append((cell, facet))
    return sides


@dataclass
class Labelled:
    mesh: forms.Mesh
    cell_labels: np.ndarray
    facet_labels: set[tuple[tuple[int, ...], int]]


def shuffled(cell: str, rng: np.random.Generator, distortion: str = "vertices") -> Labelled:
    """A small box with its points and cells in a random order, and each cell turned or mirrored at random.
    Cells have the labels 1 to 3. Facets have 1, 2, both or neither."""
    is_simplex = cell in ("triangle", "tetrahedron")
    box = forms.Mesh(
        fem.box_of(cell, (3, 2) if cell in ("triangle", "quadrilateral") else (2, 2, 2), distortion)
    )
    element = box.ufl_coordinate_element()
    nodes, number = element.basix_element.points, rng.permutation(len(box.coordinates))
    cells = []
    for row in rng.permutation(box.cells):
        if is_simplex:
            moved = rng.permutation(np.column_stack([1 - nodes.sum(1), nodes]), axis=1)[:, 1:]
        else:
            moved = np.abs(rng.integers(2, size=nodes.shape[1]) - rng.permutation(nodes, axis=1))
        cells.append(number[row[np.linalg.norm(moved[:, None] - nodes, axis=2).argmin(1)]])
    arrays = element, box.coordinates[np.argsort(number)], np.array(cells)
    marks = [
        (key, label) for key in sides_of_facets(forms.Mesh(*arrays)) for label in (1, 2) if rng.random() < 0.5
    ]
    cell_labels = rng.permutation(len(cells)) % 3 + 1
    facets, facet_labels = zip(*marks, strict=True)
    mesh = forms.Mesh(*arrays, cell_labels=cell_labels, facets=facets, facet_labels=facet_labels)
    return Labelled(mesh, cell_labels, set(marks))


def permutation_between(mesh: forms.Mesh, sides: list[Side]) -> int:
    """FFCx's number for the second side, which puts a point of the facet where the first side has it."""
    point = np.array([[0.1, 0.3]])[:, : mesh.geometric_dimension - 1]
    corners = [mesh.cells[cell, topology_of(mesh)[-2][facet]] for cell, facet in sides]
    if len(corners[0]) == 2:
        candidates = [elementtables.permute_quadrature_interval(point, k) for k in range(2)]
    else:
        name = "triangle" if len(corners[0]) == 3 else "quadrilateral"
        permute = getattr(elementtables, f"permute_quadrature_{name}")
        candidates = [permute(point, k % 2, k // 2) for k in range(2 * len(corners[0]))]
    facet = basix.cell.subentity_types(basix.CellType[mesh.ufl_cell().cellname])[-2][0]
    linear = basix.create_element(basix.ElementFamily.P, facet, 1)
    weights = [linear.tabulate(0, at).ravel()[np.argsort(corners[1])] for at in candidates]
    wanted = linear.tabulate(0, point).ravel()[np.argsort(corners[0])]
    (number,) = (k for k, found in enumerate(weights) if np.allclose(found, wanted))
    return number


def pieces(on: Labelled, kind: str, label: int) -> Iterator[list[Side]]:
    if kind == "cell":
        yield from ([(cell, 0)] for cell, own in enumerate(on.cell_labels) if label in (-1, own))
        return
    for key, sides in sides_of_facets(on.mesh).items():
        if (len(sides) == 2) == (kind == "interior_facet") and (
            label == -1 or (key, label) in on.facet_labels
        ):
            yield sides


def assemble(form: Any, on: Labelled, values: dict[Any, Any]) -> np.ndarray:
    """A number, a flat vector or a matrix."""
    kernels, points = Kernels(form, ["-O0", "-g0"]), in_three_dimensions(on.mesh.coordinates)
    spaces = [argument.ufl_function_space() for argument in form.arguments()]
    total = np.zeros([math.prod(space.shape) for space in spaces])

    def entries(space: forms.FunctionSpace, cells: list[int]) -> np.ndarray:
        return np.arange(math.prod(space.shape)).reshape(space.shape)[space.dofs[cells]].ravel()

    for kind, label, kernel in kernels:
        for sides in pieces(on, kind, label):
            cells, facets = map(list, zip(*sides, strict=True))
            places = [entries(space, cells) for space in spaces]
            local = np.zeros([len(own) for own in places])
            gathered = (
                values[f].ravel()[entries(f.ufl_function_space(), cells)] for f in kernels.coefficients
            )
            turns = [0, permutation_between(on.mesh, sides) if len(sides) == 2 else 0]
            doubles = (
                local,
                np.concatenate([[], *gathered]),
                kernels.constants(values),
                points[on.mesh.cells[cells]],
            )
            kernel(
                *(kernels.ffi.from_buffer("double[]", a) for a in doubles), facets, turns, kernels.ffi.NULL
            )
            np.add.at(total, np.ix_(*places), local)
    return total
