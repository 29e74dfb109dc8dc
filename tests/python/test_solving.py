"""Spaces, operators and solves, against NumPy and calculus."""

import gc
import os
import pty
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ricci
from ricci import fem

SPACE = fem.Space(fem.distorted_box((3, 2)), 2)
X, Y, _ = SPACE.coordinates()


def test_gather_scatter_is_indexing_and_its_transpose(rng: np.random.Generator) -> None:
    nodes, exchange = SPACE.nodes(), fem.GatherScatter(SPACE, "reference")
    assert (len(SPACE), SPACE.order, len(SPACE.mesh), SPACE.field_shape) == (35, 2, 6, nodes.shape)
    assert_array_equal(SPACE.boundary_nodes(["xmin", 4]), np.flatnonzero((X < 1e-9) | (Y > 1 - 1e-9)))
    vectors, field = rng.normal(size=(2, len(SPACE))), rng.normal(size=nodes.shape)
    assert_array_equal(exchange.distribute(vectors), vectors[:, nodes])
    largest = np.full(len(SPACE), -np.inf)
    np.maximum.at(largest, nodes, field)
    assert_array_equal(exchange.assemble(field, combine="max"), largest)
    sums = np.bincount(nodes.ravel(), field.ravel())
    assert exchange(field) is field
    assert_allclose(field, sums[nodes], atol=1e-14)
    with pytest.raises(ValueError, match="add, multiply, min or max"):
        exchange(field, "mean")


def test_the_solver_agrees_with_a_dense_solve(rng: np.random.Generator) -> None:
    matrix = fem.Operator(SPACE, h1=1 + fem.quadrature_coordinates(SPACE, 4)[0], h2=2, gauss_points=4)
    assert Y @ matrix.apply(Y) == pytest.approx(3 / 2 + 2 / 3, rel=1e-13)
    with ThreadPoolExecutor(4) as pool:
        dense = np.array(list(pool.map(matrix.apply, np.eye(len(SPACE)))))
    assert_allclose(matrix.diagonal(), dense.diagonal(), rtol=1e-13)
    assert_allclose(matrix.with_recipe("").apply(Y), dense @ Y, atol=1e-13)

    held = SPACE.boundary_nodes(["xmin"])
    solver = fem.Solver(matrix, held)
    del matrix  # The solver keeps the operator, and that its coefficient.
    gc.collect()
    b, u = rng.normal(size=(2, len(SPACE)))
    dense[held], b[held] = np.eye(len(SPACE))[held], u[held]
    assert solver.solve(b, u, tolerance=1e-13).converged
    assert not solver.has_null_space
    assert_allclose(u, np.linalg.solve(dense, b), atol=1e-11)


def test_expressions_and_integrals() -> None:
    swirl = fem.Expression("[y, -x]")
    assert (swirl.components, swirl.constant, fem.Expression("1/4").constant) == (2, None, [0.25])
    assert_array_equal(swirl(ricci.Array(SPACE.coordinates(), "reference")).numpy(), [Y, -X])
    top = fem.Quadrature(SPACE, "reference", boundary="ymax")
    assert top.integral("[x*x*ny, nx]") == pytest.approx([1 / 3, 0], abs=1e-14)
    assert top.load("x") @ X == pytest.approx(1 / 3, rel=1e-14)
    assert top.sample(swirl).shape == (2, 3, 1, 3)
    assert fem.Quadrature(SPACE, "reference").distance(X, "2*x").l2 == pytest.approx(0.5, rel=1e-14)


def test_a_problem_has_its_conditions_by_name() -> None:
    problem = fem.Problem(
        SPACE,
        "sim",
        source=-2,
        exact="x*x + y",
        dirichlet={1: "y"},
        neumann={"": "2*x*nx + ny"},
        gauss_points=4,
    )
    u, convergence = problem.solve(tolerance=1e-13)
    assert convergence.converged and not problem.is_manufactured
    assert_allclose(u, X * X + Y, atol=1e-11)
    assert problem.error(u + 1).maximum == pytest.approx(0.5, rel=0.05)

    singular = fem.Problem(SPACE, "reference", neumann={"": None})
    assert singular.is_manufactured and singular.has_null_space and "sin" in singular.exact.text
    with pytest.raises(ricci.Error, match=r"neumann\['xmax'\], column 3: error: unknown name 'w'"):
        fem.Problem(SPACE, neumann={"xmax": "1+w"})
    with pytest.raises(TypeError, match="dirichlet maps"):
        fem.Problem(SPACE, dirichlet={"xmax": [1, 2]})


def test_progress_and_ctrl_c_stop_a_solve() -> None:
    problem = fem.Problem(SPACE, "reference", source=1)
    assert not problem.solve(progress=lambda _: False)[1].converged
    # A shell's background job starts with SIGINT ignored, and Gmsh takes Python's handler away.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        problem.solve(progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert problem.solve()[1].converged


def test_the_command_shows_progress_on_a_terminal_and_stops_at_ctrl_c(tmp_path: Path) -> None:
    screen, terminal = pty.openpty()
    # With no tolerance, this would go on for thousands of iterations.
    words = ["solve", "kershaw:24x24x24,epsilon=0.01", "--order", "2", "--source", "1", "--tolerance", "0"]
    command = [sys.executable, "-m", "ricci", *words, "--out", str(tmp_path / "u.vtu")]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process,
        os.fdopen(screen, "rb", buffering=0) as shown,
    ):
        os.close(terminal)
        text = b""
        while b"] iteration 0, residual" not in text:
            text += shown.read(1000)
        process.send_signal(signal.SIGINT)
        while b"was interrupted" not in text:
            text += shown.read(1000)
        assert b"NOT converged" in process.communicate()[0]
    assert process.returncode == 1
    assert not list(tmp_path.iterdir())
