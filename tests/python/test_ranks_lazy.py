"""Traced functions and the DG solvers. Every rank runs every test, on any number of ranks."""

from typing import Any

import numpy as np
import pytest
from libraries import NAMES, library
from numpy.testing import assert_allclose, assert_array_equal

import ricci
from ricci import fem

WORLD = ricci.Communicator.world()
RANK, SIZE = WORLD.rank, WORLD.size


@pytest.mark.parametrize("name", NAMES)
def test_a_function_has_halos_and_reductions(name: str) -> None:
    arrays = library(name)
    halo = ricci.LazyHalo(WORLD, [3], [((RANK + 1) % SIZE, 0)])
    whole = np.arange(3.0 * SIZE) ** 2

    @ricci.jit
    def differences(u: Any, scale: Any) -> Any:
        return {"step": scale * (halo.extended(u)[1:] - u), "most": WORLD.all_reduce(scale * u.max(), "max")}

    for scale in [2.0, np.float32(3)]:
        found = differences(arrays.array(whole[3 * RANK :][:3]), scale)
        assert_array_equal(arrays.numpy(found["step"]), scale * (np.roll(whole, -1) - whole)[3 * RANK :][:3])
        assert arrays.numpy(found["most"]) == scale * whole[-1]


def test_one_rank_may_trace_again_and_drop_a_result() -> None:
    weights = np.ones(2)

    @ricci.jit
    def add_total(u: Any, number: Any) -> None:
        total = WORLD.all_reduce(number)
        u += weights * (total if RANK < 2 else SIZE)

    u = np.zeros(2)
    for _ in range(2):
        add_total.on("reference")(u, np.int32(1))
        add_total(u, np.int32(1))
        weights[0] += RANK == 0
    assert_array_equal(u, [6 * SIZE if RANK == 0 else 4 * SIZE, 4 * SIZE])
    if SIZE > 1:
        with pytest.raises(ricci.Error, match="not one kernel"):
            add_total.trace(u, 1)


@pytest.mark.parametrize("count", [18, 2])
def test_dg_steps_agree_with_one_rank(count: int) -> None:
    box = fem.box_of_tetrahedra((3, 1, 1), periodic=(True, False, False))
    mesh = fem.Tetrahedra(box.corners[:count], box.vertices[:count])
    part = fem.part_of(mesh, WORLD)
    whole, dg = fem.Discretisation(mesh, 2), fem.Discretisation(part, 2, WORLD)

    def advance(on: fem.Discretisation, state: Any, dt: float) -> Any:
        state[...] = fem.runge_kutta(lambda q: fem.navier_stokes(on, fem.Gas(viscosity=0.05), q), state, dt)
        return on.integral(state)

    step = ricci.jit(advance).on("reference")
    expected = np.random.default_rng(1).uniform(0.9, 1.1, (5, count, 10))
    expected[4] += 4
    own = expected[:, part.numbers]
    assert_allclose(step(dg, own, 1e-3), step(whole, expected, 1e-3), rtol=1e-13)
    assert_allclose(own, expected[:, part.numbers], rtol=1e-13)
    volume = ricci.evaluate(dg.integral(np.ones(own.shape[1:])), device="reference")
    assert_allclose(volume, count / 18, rtol=1e-13)


def test_parts_name_their_elements() -> None:
    box = fem.box_of_tetrahedra((2, 2, 1))
    piece = fem.Tetrahedra(*(np.array_split(array, SIZE)[RANK] for array in box))
    for part in [fem.part_of_box((2, 2, 1), WORLD), fem.part_from_pieces(piece, WORLD)]:
        assert_array_equal(part.corners, box.corners[part.numbers])
        assert_array_equal(WORLD.all_reduce(np.bincount(part.numbers, minlength=24)), 1)
    part.corners[part.numbers == 17] = 0
    with pytest.raises(ricci.Error, match="element 17 has no volume"):
        fem.Discretisation(part, 1, WORLD)
    with pytest.raises(ricci.Error, match="must have the shapes"):
        fem.Discretisation(part._replace(corners=part.corners[RANK == 0 :]), 1, WORLD)


def test_vtk_reads_the_pieces_as_one_mesh(tmp_path_factory: pytest.TempPathFactory) -> None:
    xml = pytest.importorskip("vtkmodules.vtkIOXML")
    convert = pytest.importorskip("vtkmodules.util.numpy_support")
    # Each rank has a temporary folder of its own, so all take that of rank 0.
    letters = np.zeros(4096, np.int32)
    if RANK == 0:
        name = bytes(tmp_path_factory.mktemp("pieces"))
        letters[: len(name)] = list(name)
    folder = bytes(WORLD.all_reduce(letters).tolist()).rstrip(b"\0").decode()
    box = fem.box_of_tetrahedra((1, 1, 1))
    part = fem.part_of(fem.Tetrahedra(box.corners[:2], box.vertices[:2]), WORLD)
    x = fem.Discretisation(part, 3, WORLD).coordinates
    file = fem.write_vtu(WORLD, f"{folder}/u.pvtu", x, {"u": x[0] * x[1] ** 2})
    reader = xml.vtkXMLPUnstructuredGridReader(file_name=str(file))
    reader.Update()
    grid = reader.GetOutput()
    points = convert.vtk_to_numpy(grid.GetPoints().GetData())
    assert grid.GetNumberOfCells() == 2
    assert_allclose(points.mean(axis=0), box.corners[:2].mean(axis=(0, 1)), rtol=1e-14)
    values = convert.vtk_to_numpy(grid.GetPointData().GetArray("u"))
    assert_allclose(values, points[:, 0] * points[:, 1] ** 2, rtol=0, atol=1e-14)
