"""Every rank runs every test, on any number of ranks."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from libraries import NAMES, library
from numpy.testing import assert_allclose, assert_array_equal

import ricci
from ricci import fem

WORLD = ricci.Communicator.world()
RANK, SIZE = WORLD.rank, WORLD.size
IS_LAST = RANK == SIZE - 1
FROM_LAST = f"rank {SIZE - 1}: " if SIZE > 1 else ""
MUTABLE = [name for name in NAMES if not name.startswith("jax")]


def test_a_communicator_describes_itself() -> None:
    alone = ricci.Communicator()
    assert (alone.rank, alone.size, alone.local_rank) == (0, 1, 0)
    assert WORLD.local_rank == RANK and WORLD.device("cpu").is_host
    assert len({WORLD, ricci.Communicator.world(), alone}) == 2
    assert repr(WORLD) == f"<ricci.Communicator: rank {RANK} of {SIZE}>"
    with pytest.raises(TypeError, match="must be a communicator of mpi4py, not int"):
        ricci.Communicator(0)


@pytest.mark.parametrize("reduction", ["sum", "product", "min", "max"])
def test_numbers_and_arrays_are_reduced(reduction: str) -> None:
    reduce = getattr(np, reduction.removesuffix("uct"))
    whole = np.arange(SIZE * 12, dtype=np.int32).reshape(SIZE, 3, 4) % 7 - 2
    own = whole[RANK].copy()
    columns = own[:, ::-2]
    assert WORLD.all_reduce(columns, reduction) is columns
    assert_array_equal(columns, reduce(whole, axis=0)[:, ::-2])
    assert_array_equal(own[:, ::2], whole[RANK, :, ::2])
    for numbers in [np.arange(1, SIZE + 1), np.arange(SIZE) + 0.5]:
        result, expected = WORLD.all_reduce(numbers[RANK], reduction), reduce(numbers).item()
        assert (type(result), result) == (type(expected), expected)


def test_bad_reductions_are_refused() -> None:
    assert WORLD.all_reduce(2**62 + RANK, "max") == 2**62 + SIZE - 1
    for arguments, message in [
        ((1, "mean"), "sum, product, min or max, not 'mean'"),
        ((2**63,), "does not fit 64 bits"),
        ((1j,), "a complex number only in an array"),
        (("text",), "must be an array"),
        ((np.broadcast_to(1.0, 3),), "read-only"),
    ]:
        with pytest.raises(ricci.Error, match=message):
            WORLD.all_reduce(*arguments)


def fail_on_last(error: BaseException) -> None:
    with WORLD.together(), WORLD.together():
        if IS_LAST:
            raise error
        WORLD.all_reduce(1)


def test_all_ranks_raise_what_one_does() -> None:
    own = KeyError("pressure")
    with pytest.raises(ricci.Error) as caught:
        fail_on_last(own)
    assert str(caught.value) == f"{FROM_LAST}KeyError: 'pressure'"
    assert caught.value.__cause__ is (own if IS_LAST else None)
    assert WORLD.all_reduce(1) == SIZE


def test_an_exit_stays_an_exit() -> None:
    with pytest.raises(SystemExit if IS_LAST else ricci.Error, match="3"):
        fail_on_last(SystemExit(3))


def test_an_error_that_all_have_stays_as_it_is() -> None:
    with pytest.raises(ricci.ArgumentError) as caught, WORLD.together():
        WORLD.all_reduce("text")
    assert caught.value.__cause__ is None


def test_one_rank_tunes() -> None:
    calls = []
    WORLD.tune_once(lambda: calls.append(RANK))
    assert calls == ([0] if RANK == 0 else [])
    with pytest.raises(ricci.Error, match="ZeroDivisionError") as caught:
        WORLD.tune_once(lambda: 1 / 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError) == (RANK == 0)


@pytest.mark.parametrize("fields", [(), (2,)])
def test_a_halo_fetches_ghosts(rng: np.random.Generator, fields: tuple[int, ...]) -> None:
    whole = rng.random((SIZE, *fields, 9), np.float32)
    ghosts = np.stack([rng.integers(0, SIZE, (SIZE, 5)), rng.integers(0, 9, (SIZE, 5))], axis=-1)
    halo = ricci.Halo(WORLD, 9, ghosts[RANK], fields=max(fields, default=1), dtype=np.float32)
    assert_array_equal(halo.wanted(), np.unique(ghosts[ghosts[..., 0] == RANK][:, 1]))
    expected = np.stack([whole[rank, ..., index] for rank, index in ghosts[RANK]], axis=-1)
    assert_array_equal(halo(whole[RANK]), expected, strict=True)

    values = 2 * whole[RANK]
    halo.start(values)
    values[:] = 0
    assert_array_equal(halo.finish(np.empty_like(expected)), 2 * expected)


def test_a_bad_ghost_is_an_error_on_all_ranks() -> None:
    with pytest.raises(ricci.Error, match=f"entry 4 is a ghost of rank {SIZE - 1}, but there are 4"):
        ricci.Halo(WORLD, 4, [(0, 4)] if IS_LAST else [])


def test_a_transpose_moves_the_cut() -> None:
    whole = np.arange(70).reshape(2, 5, 7)
    before, after = whole[..., ricci.share_of(7, RANK, SIZE)], whole[ricci.share_of(2, RANK, SIZE)]
    transpose = ricci.Transpose(WORLD, whole.shape, 2, 0, dtype=whole.dtype)
    assert (transpose.shape_before, transpose.shape_after) == (before.shape, after.shape)
    assert_array_equal(transpose(before), after, strict=True)
    assert_array_equal(transpose(before, np.empty(after.shape, int, order="F")), after)
    with pytest.raises(ricci.Error, match="has not been started"):
        transpose.finish(after)


@pytest.mark.parametrize("name", MUTABLE)
def test_other_libraries_arrays_take_part(name: str) -> None:
    kind = library(name)
    whole = np.arange(SIZE * SIZE * 4.0).reshape(SIZE, SIZE * 4)
    row: Any = kind.array(whole[RANK : RANK + 1])
    device = ricci.device_of(row)
    columns = ricci.Transpose(WORLD, whole.shape, 0, 1, device)(row)
    ghosts = ricci.Halo(WORLD, SIZE * 4, [(0, 3), (SIZE - 1, 0)], device)(row)
    WORLD.all_reduce(row)
    assert type(columns) is type(ghosts) is type(row)
    assert_array_equal(kind.numpy(columns), whole[:, 4 * RANK : 4 * RANK + 4])
    assert_array_equal(kind.numpy(ghosts), [whole[0, 3], whole[-1, 0]])
    assert_array_equal(kind.numpy(row)[0], whole.sum(axis=0))
    if not device.is_host:
        with pytest.raises(ricci.Error, match="but the plan is for"):
            ricci.Transpose(WORLD, whole.shape, 0, 1)(row)


@pytest.mark.parametrize("cells", [(4, 3), (2, 1)], ids=["many", "fewer elements than ranks"])
def test_a_solve_agrees_with_one_rank(cells: tuple[int, int]) -> None:
    def solve(mesh: fem.Mesh) -> tuple[fem.Space, Any, Any]:
        space = fem.Space(mesh, 3)
        problem = fem.Problem(space, h2=1, source="exp(x) * y", dirichlet={"": "x * y"})
        u, convergence = problem.solve(tolerance=1e-14)
        assert convergence.converged
        return space, u, fem.GatherScatter(space).distribute(u)

    mesh = fem.distorted_box(cells)
    whole, expected, expected_field = solve(mesh)
    space, u, field = solve(fem.part_of(mesh, WORLD))
    assert space.global_size == len(whole) and space.communicator.size == SIZE
    assert WORLD.all_reduce(len(space.mesh)) == len(mesh)
    assert_allclose(field, expected_field[space.mesh.element_numbers], rtol=0, atol=1e-12)
    owned = u[space.first_owned :]
    assert_allclose(WORLD.all_reduce(owned @ owned), expected @ expected, rtol=1e-12)
    copies = space.share(np.ones(len(space)))
    assert_allclose(WORLD.all_reduce(np.sum(1 / copies)), len(whole), rtol=1e-14)


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    """Rank 0's."""
    letters = np.zeros(4096, np.int32)
    if RANK == 0:
        letters[: len(str(tmp_path))] = list(map(ord, str(tmp_path)))
    return Path("".join(map(chr, WORLD.all_reduce(letters))).rstrip("\0"))


def test_parts_are_written(folder: Path) -> None:
    nodes = fem.node_coordinates(fem.part_of(fem.box((3, 2)), WORLD), 2)
    file = fem.write_vtu(WORLD, folder / "a.pvtu", nodes, {"x": nodes[0]})
    reader = pytest.importorskip("vtkmodules.vtkIOXML").vtkXMLPUnstructuredGridReader(file_name=str(file))
    reader.Update()
    grid = reader.GetOutput()
    assert grid.GetNumberOfCells() == 6 and grid.GetPointData().GetArray("x").GetRange() == (0, 1)


def test_parts_are_read(folder: Path) -> None:
    file = folder / "squares.msh"
    with WORLD.together():
        if RANK == 0:
            nodes = "".join(f"{k + 1} {k // 2} {k % 2} 0\n" for k in range(10))
            squares = "".join(f"{k} 3 2 1 1 {k} {k + 2} {k + 3} {k + 1}\n" for k in range(1, 8, 2))
            file.write_text(
                f"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n10\n{nodes}$EndNodes\n"
                f"$Elements\n4\n{squares}$EndElements\n"
            )
    part = fem.read_mesh(file, WORLD)
    assert WORLD.all_reduce(len(part)) == 4
    whole = fem.node_coordinates(fem.read_mesh(file), 1)
    assert_array_equal(fem.node_coordinates(part, 1), whole[:, part.element_numbers])
    with pytest.raises(ricci.Error, match=r"absent\.nmsh"):
        fem.read_mesh(folder / "absent.nmsh", WORLD)
