"""Meshes that Gmsh itself writes, against its own account of their geometry."""

import itertools
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ricci
from ricci import fem

try:
    import gmsh
except (ImportError, OSError) as error:
    pytest.skip(f"{error}: see scripts/install-dependencies --cross", allow_module_level=True)

model, occ = gmsh.model, gmsh.model.occ
VERSIONS = [2.2, 4.1, 4.2] if gmsh.GMSH_API_VERSION_MAJOR >= 5 else [2.2, 4.1]
ANGLE = 0.9
TURN = np.eye(4)
TURN[:2, :2] = [[np.cos(ANGLE), -np.sin(ANGLE)], [np.sin(ANGLE), np.cos(ANGLE)]]


@pytest.fixture(autouse=True)
def session() -> Iterator[None]:
    gmsh.initialize(readConfigFiles=False)
    gmsh.option.setNumber("General.Terminal", 0)
    yield
    gmsh.finalize()


def options(**values: float) -> None:
    for name, value in values.items():
        gmsh.option.setNumber(f"Mesh.{name}", value)


def every_file(folder: Path) -> Iterator[Path]:
    file = folder / "mesh.msh"
    for version, binary in itertools.product(VERSIONS, [0, 1]):
        options(MshFileVersion=version, Binary=binary)
        gmsh.write(str(file))
        yield file
        text = file.read_bytes().replace(b"$Nodes\n", b"$Notes\n$Nodes 1\n$EndNotes\n$Nodes\n")
        file.write_bytes(text if binary else text.replace(b"\n", b"\r\n"))
        yield file


def every_form(folder: Path) -> Iterator[fem.Mesh]:
    return map(fem.read_mesh, every_file(folder))


def nodes_by_gmsh(dimension: int, order: int) -> Any:
    points = fem.Basis.gauss_lobatto(order + 1).points
    depth = points if dimension == 3 else [0.0]
    reference = [(r, s, t) for t in depth for s in points for r in points]
    (kind,) = model.mesh.getElementTypes(dimension)
    _, _, nodes = model.mesh.getJacobians(kind, np.ravel(reference))
    return np.moveaxis(np.reshape(nodes, (-1, len(depth), order + 1, order + 1, 3)), -1, 0)


def nearest(dimension: int, *point: float) -> int:
    tags = [tag for _, tag in model.getEntities(dimension)]
    return min(tags, key=lambda tag: np.linalg.norm(np.subtract(occ.getCenterOfMass(dimension, tag), point)))


def group(dimension: int, tags: list[int], label: int, name: str = "") -> None:
    model.setPhysicalName(dimension, model.addPhysicalGroup(dimension, tags, label), name)


def structure(nodes: int) -> None:
    model.mesh.setTransfiniteAutomatic()
    for _, curve in model.getEntities(1):
        model.mesh.setTransfiniteCurve(curve, nodes)


def corners_of(mesh: fem.Mesh, element: int, facet: int) -> Any:
    """In increasing order, as [3, corners]."""
    corners = fem.node_coordinates(mesh, 1)[:, element].reshape(3, -1)
    return corners[:, [c for c in range(corners.shape[1]) if c >> facet // 2 & 1 == facet % 2]]


@pytest.mark.parametrize(("order", "incomplete"), [(1, 0), (2, 0), (2, 1)])
@pytest.mark.parametrize("dimension", [2, 3])
def test_a_ball_has_gmshs_nodes(
    dimension: int, order: int, incomplete: int, tmp_path: Path, rng: np.random.Generator
) -> None:
    occ.addSphere(0, 0, 0, 1) if dimension == 3 else occ.addDisk(0, 0, 0, 1, 1)
    occ.synchronize()
    options(MeshSizeMin=0.9, SubdivisionAlgorithm=dimension - 1, SecondOrderIncomplete=incomplete)
    options(SecondOrderLinear=1)  # Moving the cuts out to the sphere would invert some elements.
    model.mesh.generate(dimension)
    model.mesh.setOrder(order)
    if order == 2:  # So that every node matters.
        tags, places, _ = model.mesh.getNodes()
        shifts = 1e-3 * rng.normal(size=(len(tags), 3)) * [1, 1, dimension - 2]
        for tag, place in zip(tags[::2], (places.reshape(-1, 3) + shifts)[::2], strict=True):
            model.mesh.setNode(tag, place, [])
    expected = nodes_by_gmsh(dimension, 3)
    (facets,), _ = model.mesh.getElements(dimension - 1)[1:]
    for mesh in every_form(tmp_path):
        assert_allclose(fem.node_coordinates(mesh, 3), expected, rtol=0, atol=1e-9)
        assert (mesh.dimension, mesh.boundary_names) == (dimension, {0: "unlabelled"})
        assert len(mesh.boundary_facets) == len(facets)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("dimension", [2, 3])
def test_a_sector_is_periodic_by_a_rotation(dimension: int, order: int, tmp_path: Path) -> None:
    if dimension == 3:
        side = occ.addRectangle(1, 0, 0, 1, 1)
        occ.rotate([(2, side)], 0, 0, 0, 1, 0, 0, np.pi / 2)
    else:
        side = occ.addLine(occ.addPoint(1, 0, 0), occ.addPoint(2, 0, 0))
    (_, turned), (_, body), *_ = occ.revolve([(dimension - 1, side)], 0, 0, 0, 0, 0, 1, ANGLE)
    occ.synchronize()
    structure(4)
    model.mesh.setPeriodic(dimension - 1, [turned], [side], TURN.ravel())
    group(dimension, [body], 1, "fluid")
    group(dimension, [body], 2)
    group(dimension - 1, [side, turned], 1, "periodic")
    hub = nearest(dimension - 1, np.cos(ANGLE / 2), np.sin(ANGLE / 2), 0.5 * (dimension - 2))
    group(dimension - 1, [hub], 5, "the hub")
    group(dimension - 1, [hub], 6)
    model.mesh.generate(dimension)
    model.mesh.setOrder(order)
    if order == 2:
        model.mesh.partition(3)
    each = 3 ** (dimension - 1)
    for mesh in every_form(tmp_path):
        assert (len(mesh), len(mesh.periodic_facets)) == (3 * each, 2 * each)
        assert mesh.boundary_names == {0: "unlabelled", 5: "the hub"}
        assert list(np.bincount(mesh.boundary_facets[:, 2])) == [
            (2 * dimension - 3) * each,
            0,
            0,
            0,
            0,
            each,
            each,
        ]
        for element, facet, _ in mesh.boundary_facets[mesh.boundary_facets[:, 2] == 5]:
            assert_allclose(np.hypot(*corners_of(mesh, element, facet)[:2]), 1)
        for element, facet, partner, _, *joined in mesh.periodic_facets:
            here = corners_of(mesh, element, facet)
            there = fem.node_coordinates(mesh, 1)[:, partner].reshape(3, -1)[:, joined[: here.shape[1]]]
            turn = TURN[:3, :3] if here[1].max() < 0.1 else TURN[:3, :3].T
            assert_allclose(turn @ here, there, rtol=0, atol=1e-9)


def test_a_box_of_one_element_is_periodic_every_way(tmp_path: Path) -> None:
    occ.addBox(0, 0, 0, 1, 1, 1)
    occ.synchronize()
    structure(2)
    for axis in range(3):
        shift = np.eye(4)
        shift[axis, 3] = 1
        model.mesh.setPeriodic(2, [2 * axis + 2], [2 * axis + 1], shift.ravel())
    model.mesh.generate(3)
    meshes = list(every_form(tmp_path))
    group(3, [1], 1)  # The surfaces are then not saved, and version 2 leaves out their links too.
    for mesh in meshes + list(every_form(tmp_path))[4:]:
        assert (len(mesh.periodic_facets), len(mesh.boundary_facets)) == (6, 0)
        for _, facet, _, partner, *joined in mesh.periodic_facets:
            assert (partner, joined) == (facet ^ 1, [c for c in range(8) if c >> facet // 2 & 1 != facet % 2])


@pytest.mark.parametrize("extra", ["SaveParametric", "partitions", "clockwise"])
def test_what_else_gmsh_may_write(extra: str, tmp_path: Path) -> None:
    occ.fragment([(2, occ.addRectangle(0, 0, 2, 1, 1))], [(2, occ.addRectangle(1, 0, 2, 2, 1))])
    point = occ.addPoint(0.5, 0.5, 2)
    occ.synchronize()
    model.mesh.embed(0, [point], 2, 1)
    group(2, [1, 2], 9)
    group(1, [nearest(1, 0, 0.5, 2)], 1, "inlet")
    group(1, [nearest(1, 1, 0.5, 2)], 2, "inside")
    options(
        MeshSizeMin=0.5, MeshSizeMax=0.5, SubdivisionAlgorithm=1, SaveParametric=extra == "SaveParametric"
    )
    model.mesh.generate(2)
    model.mesh.setOrder(2)
    if extra == "partitions":
        model.mesh.partition(3)
    if extra == "clockwise":
        model.mesh.reverse([(2, 2)])
    for mesh in every_form(tmp_path):
        assert mesh.boundary_names == {0: "unlabelled", 1: "inlet"}
        assert list(np.bincount(mesh.boundary_facets[:, 2])) == [28, 4]
        geometry = fem.Geometry(fem.node_coordinates(mesh, 2))
        assert (geometry.volume, len(geometry.curved)) == (pytest.approx(3, rel=1e-12), 0)


def test_other_shapes_are_refused_by_name(tmp_path: Path) -> None:
    def expect_refusal(words: str) -> None:
        with pytest.raises(ricci.Error, match=words):
            next(every_form(tmp_path))

    occ.addBox(0, 0, 0, 1, 1, 1)
    occ.synchronize()
    options(MeshSizeMin=1)
    model.mesh.generate(3)
    expect_refusal(r"at line \d+, element \d+ is a triangle")
    group(3, [1], 1)
    expect_refusal("is a tetrahedron")
    model.mesh.clear()
    structure(2)
    model.mesh.generate(3)
    model.mesh.setOrder(3)
    expect_refusal("is a hexahedron of order 3 or more")
    model.mesh.setOrder(1)
    model.removePhysicalGroups()
    group(2, [1, 2], 1)
    expect_refusal("has the volume no physical group")


def test_a_form_integrates_over_physical_groups(tmp_path: Path) -> None:
    ufl, forms = pytest.importorskip("ufl"), pytest.importorskip("ricci.forms")
    occ.fragment([(2, occ.addRectangle(-2, -2, 0, 4, 4))], [(2, disc := occ.addDisk(0, 0, 0, 1, 1))])
    occ.synchronize()
    for _, surface in model.getEntities(2):
        model.addPhysicalGroup(2, [surface], 7 if surface == disc else 8)
    model.addPhysicalGroup(1, [curve for _, curve in model.getBoundary([(2, disc)])], name="rim")
    options(MeshSizeMax=0.2, ElementOrder=2)
    model.mesh.generate(2)
    gmsh.write(str(tmp_path / "disc.msh"))

    mesh = forms.Mesh(tmp_path / "disc.msh")
    measures = ufl.dx(7), ufl.dx(8), ufl.dS(mesh.labels("rim"), degree=4)
    found = [ricci.from_ufl(1 * measure(domain=mesh))() for measure in measures]
    assert_allclose(found, [np.pi, 16 - np.pi, 2 * np.pi], rtol=1e-5)


def mix_shapes(dimension: int) -> None:
    """A square of quadrilaterals and one of triangles; or those extruded, under pyramids and tetrahedra."""
    if dimension == 1:
        occ.addLine(occ.addPoint(2, 0, 0), occ.addPoint(0, 0, 0))
    else:
        occ.fragment([(2, occ.addRectangle(0, 0, 0, 1, 1))], [(2, occ.addRectangle(1, 0, 0, 1, 1))])
    if dimension == 3:
        made = occ.extrude([(2, 1), (2, 2)], 0, 0, 1, [1], recombine=True)
        occ.extrude([made[0]], 0, 0, 1)
    occ.synchronize()
    if dimension > 1:
        for _, curve in model.getEntities(1):
            model.mesh.setTransfiniteCurve(curve, 3)
        model.mesh.setTransfiniteSurface(1)
        model.mesh.setRecombine(2, 1)
    group(dimension, [tag for _, tag in model.getEntities(dimension)], 7, "body")


def gmshs_coordinates(basis: fem.ModalBasis, order: int, incomplete: int) -> Any:
    """Of the basis's points, in all cells of its shape: [3, cells * points]."""
    family = {"segment": "line", "quadrilateral": "quadrangle"}.get(basis.shape, basis.shape)
    points = np.zeros((len(basis.points), 3))
    points[:, : basis.points.shape[1]] = basis.points
    if basis.shape == "pyramid":
        points[:, :2] = 2 * points[:, :2] - (1 - points[:, 2:])
    centred = {"segment": [0], "quadrilateral": [0, 1], "hexahedron": [0, 1, 2], "prism": [2]}.get(
        basis.shape, []
    )
    points[:, centred] = 2 * points[:, centred] - 1
    kind = model.mesh.getElementType(family, order, bool(incomplete))
    return np.reshape(model.mesh.getJacobians(kind, points.ravel())[2], (-1, 3)).T


@pytest.mark.parametrize(("order", "incomplete"), [(1, 0), (2, 0), (2, 1)])
@pytest.mark.parametrize("dimension", [2, 3])
def test_mixed_shapes_have_gmshs_geometry(
    dimension: int, order: int, incomplete: int, tmp_path: Path, rng: np.random.Generator
) -> None:
    mix_shapes(dimension)
    options(SecondOrderIncomplete=incomplete)
    model.mesh.generate(dimension)
    model.mesh.setOrder(order)
    tags, places, _ = model.mesh.getNodes()
    shifts = 1e-3 * rng.normal(size=(len(tags), 3)) * [1, 1, dimension - 2]
    for tag, place in zip(tags, places.reshape(-1, 3) + shifts, strict=True):
        model.mesh.setNode(tag, place, [])
    for file in every_file(tmp_path):
        expansion = fem.Expansion(fem.read_mixed_mesh(file), 3)
        assert (len(expansion.groups), expansion.mesh.cell_names) == (2 * dimension - 2, {7: "body"})
        for cells in expansion.groups:
            expected = gmshs_coordinates(cells.basis, order, incomplete)[:dimension]
            assert_allclose(expansion.coordinates()[:, cells.points], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_straight_cells_of_order_2_are_regular(dimension: int, tmp_path: Path) -> None:
    mix_shapes(dimension)
    group(dimension - 1, [1], 5, "side")
    model.mesh.generate(dimension)
    model.mesh.setOrder(2)
    file = next(every_file(tmp_path))
    expansion = fem.Expansion(fem.read_mixed_mesh(file), 3)
    volume = pytest.approx(3 if dimension == 3 else 2, rel=1e-12)
    assert (expansion.weights().sum(), expansion.mesh.facet_names) == (volume, {5: "side"})
    simplices = (
        expansion.groups[0]
        if dimension == 1
        else next(cells for cells in expansion.groups if cells.basis.shape in {"triangle", "tetrahedron"})
    )
    assert not simplices.is_deformed
    if dimension > 1:
        command = [sys.executable, "-m", "ricci", "mesh", str(file), "--json"]
        facts = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        assert facts["shapes"] == {cells.basis.shape: cells.cells for cells in expansion.groups}
        assert (facts["volume"], facts["regions"][0]["name"], facts["boundaries"][0]["name"]) == (
            volume,
            "body",
            "side",
        )
