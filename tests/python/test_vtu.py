"""VTK itself reads what write_vtu writes, and finds the same polynomials between the nodes."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ricci
from ricci import fem

xml = pytest.importorskip("vtkmodules.vtkIOXML")
core = pytest.importorskip("vtkmodules.vtkCommonCore")
model = pytest.importorskip("vtkmodules.vtkCommonDataModel")
filters = pytest.importorskip("vtkmodules.vtkFiltersCore")
convert = pytest.importorskip("vtkmodules.util.numpy_support")

COMMAND = Path(ricci.__file__).parent / "bin" / "ricci"


def read(file: Path) -> Any:
    reader = xml.vtkXMLUnstructuredGridReader(file_name=str(file))
    reader.Update()
    return reader.GetOutput()


def field(grid: Any, name: str) -> Any:
    return convert.vtk_to_numpy(grid.GetPointData().GetArray(name))


@pytest.mark.parametrize("order", [1, 2, 3, 7])
@pytest.mark.parametrize("mesh", [fem.demo_mesh(), fem.distorted_box((3, 2))], ids=["hexahedra", "quads"])
def test_cells_hold_the_same_polynomials(
    mesh: fem.Mesh, order: int, tmp_path: Path, rng: np.random.Generator
) -> None:
    nodes = fem.node_coordinates(mesh, order)
    u, v = rng.normal(size=nodes.shape[1:]), rng.normal(size=(2, *nodes.shape[1:]))
    fem.write_vtu(tmp_path / "a.vtu", nodes, {"u": u, "v": v})
    grid = read(tmp_path / "a.vtu")
    assert grid.GetNumberOfCells() == len(mesh)
    stored = np.column_stack([field(grid, "u"), field(grid, "v")])
    for e in [0, len(mesh) - 2, len(mesh) - 1]:
        cell, where = grid.GetCell(e), rng.uniform(size=3)
        assert cell.GetClassName() == f"vtkLagrange{'Hexahedron' if mesh.dimension == 3 else 'Quadrilateral'}"
        point, weights = [0.0] * 3, [0.0] * u[0].size
        cell.EvaluateLocation(core.reference(0), list(where), point, weights)
        found = weights @ stored[[cell.GetPointId(node) for node in range(len(weights))]]
        r, s, t = fem.Basis.gauss_lobatto(order + 1).interpolation_to(list(2 * where - 1))
        values = np.concatenate([nodes[:, e], [u[e]], v[:, e]])
        expected = np.einsum("ckji,k,j,i->c", values, t if mesh.dimension == 3 else [1], s, r)
        assert_allclose([*point, *found], expected, rtol=0, atol=1e-12)


def test_a_probe_finds_a_cubic(tmp_path: Path, rng: np.random.Generator) -> None:
    def cubic(x: Any, y: Any, z: Any) -> Any:
        return x**3 - 2 * x * y * z + y * y * z

    nodes = fem.node_coordinates(fem.distorted_box((2, 3, 2)), 3)
    fem.write_vtu(tmp_path / "a.vtu", nodes, {"u": cubic(*nodes)})
    places = rng.uniform(size=(50, 3))
    probes = model.vtkPolyData(points=core.vtkPoints(data=convert.numpy_to_vtk(places)))
    probe = filters.vtkProbeFilter(input_data=probes, source_data=read(tmp_path / "a.vtu"))
    probe.Update()
    # VTK finds a point's reference coordinates by an iteration that stops early.
    assert_allclose(field(probe.GetOutput(), "u"), cubic(*places.T), rtol=0, atol=1e-6)


@pytest.mark.parametrize("degree", [1, 2, 3, 5, 8])
def test_tetrahedra_are_right_handed_and_hold_the_same_polynomials(
    degree: int, tmp_path: Path, rng: np.random.Generator
) -> None:
    def polynomial(x: Any, y: Any, z: Any) -> Any:
        return (x - 0.5 * y + 0.25 * z) ** degree + y

    nodes = fem.Discretisation(fem.box_of_tetrahedra((2, 1, 1)), degree).coordinates
    fem.write_vtu(tmp_path / "a.vtu", nodes, {"u": polynomial(*nodes), "v": nodes[::-1]})
    grid = read(tmp_path / "a.vtu")
    stored = np.column_stack([field(grid, "u"), field(grid, "v")])
    for e in range(12):
        cell, point, weights = grid.GetCell(e), [0.0] * 3, [0.0] * nodes.shape[2]
        assert cell.GetClassName() == "vtkLagrangeTetra"
        corners = np.array([cell.GetPoints().GetPoint(corner) for corner in range(4)])
        assert_allclose(np.linalg.det(corners[1:] - corners[0]) / 6, 1 / 12)
        where = rng.uniform(0, 1 / 3, 3)
        cell.EvaluateLocation(core.reference(0), list(where), point, weights)
        assert_allclose(point, corners[0] + where @ (corners[1:] - corners[0]), rtol=0, atol=1e-12)
        found = weights @ stored[[cell.GetPointId(node) for node in range(len(weights))]]
        assert_allclose(found, [polynomial(*point), *point[::-1]], rtol=0, atol=1e-12)


def test_names_stay_text_and_arrays_may_lie_anyhow(tmp_path: Path) -> None:
    nodes = fem.node_coordinates(fem.box((30, 30, 30)), 1)
    name = "<AppendedData a='1'> & \"ρ\""  # noqa: RUF001
    u = np.arange(nodes[0].size, dtype=np.float32).reshape(nodes[0].shape)
    fields = {name: u, "backwards": u[::-1], "elsewhere": ricci.Array(u, "sim")}
    fem.write_vtu(tmp_path / "a.vtu", list(nodes), fields)
    grid = read(tmp_path / "a.vtu")
    assert grid.GetPointData().GetScalars().GetName() == name
    assert_array_equal(convert.vtk_to_numpy(grid.GetPoints().GetData()), nodes.reshape(3, -1).T)
    for key, values in zip(fields, [u, u[::-1], u], strict=True):
        assert_array_equal(field(grid, key), values.ravel())


def test_the_command_writes_a_mesh(tmp_path: Path) -> None:
    subprocess.run([COMMAND, "mesh", "box:3x2", "--order", "4", "--out", tmp_path / "a.vtu"], check=True)
    grid = read(tmp_path / "a.vtu")
    assert (grid.GetNumberOfPoints(), grid.GetBounds()) == (6 * 25, (0, 1, 0, 1, 0, 0))


def test_the_command_writes_its_solution(tmp_path: Path) -> None:
    words = ["distorted:2x2x2", "--order", "2", "--source", "[0, -2, 0]", "--dirichlet", "[x*y, z*z, x]"]
    options = ["--gauss-points", "4", "--target", "reference", "--out", str(tmp_path / "a.vtu")]
    subprocess.run([COMMAND, "solve", *words, *options], check=True)
    grid = read(tmp_path / "a.vtu")
    x, y, z = convert.vtk_to_numpy(grid.GetPoints().GetData()).T
    assert len(x) == 8 * 27
    assert_allclose(field(grid, "u").T, [x * y, z * z, x], rtol=0, atol=1e-10)


@pytest.mark.parametrize("degree", [1, 2, 3, 8])
@pytest.mark.parametrize("cell", ["triangle", "quadrilateral", "tetrahedron", "hexahedron"])
def test_lagrange_functions_keep_their_polynomials(
    cell: str, degree: int, tmp_path: Path, rng: np.random.Generator
) -> None:
    forms = pytest.importorskip("ricci.forms")
    dimension = 3 if cell.endswith("hedron") else 2
    mesh = forms.Mesh(fem.box_of(cell, [2] * dimension, "curved" if degree > 1 else "vertices"))
    spaces = {"u": forms.FunctionSpace(mesh, ("P", degree, (2,))), "k": forms.FunctionSpace(mesh, ("DG", 0))}
    values = {name: rng.normal(size=space.shape) for name, space in spaces.items()}
    forms.write_vtu(tmp_path / "a.vtu", mesh, {name: (spaces[name], values[name]) for name in spaces})

    grid, where = read(tmp_path / "a.vtu"), rng.uniform(0.1, 0.3, 3)
    own = grid.GetCell(3)
    point, weights = [0.0] * 3, [0.0] * own.GetNumberOfPoints()
    own.EvaluateLocation(core.reference(0), list(where), point, weights)
    nodes = [own.GetPointId(node) for node in range(len(weights))]

    def by_basix(element: Any, at_nodes: np.ndarray) -> np.ndarray:
        return element.basix_element.tabulate(0, where[None, :dimension]).ravel() @ at_nodes

    assert_allclose(
        point[:dimension], by_basix(mesh.ufl_coordinate_element(), mesh.coordinates[mesh.cells[3]])
    )
    u = by_basix(spaces["u"].ufl_element(), values["u"][spaces["u"].dofs[3]])
    assert_allclose(weights @ field(grid, "u")[nodes], [*u, 0], rtol=0, atol=1e-11)
    assert_array_equal(field(grid, "k")[nodes], values["k"][3])
