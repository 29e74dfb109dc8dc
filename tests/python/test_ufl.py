"""ricci.from_ufl against FFCx and against identities. With RICCI_TEST_PROGRAMS set, every case runs."""

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from libraries import NAMES, library

import ricci
from ricci import fem

pytest.importorskip("ffcx")

import basix.ufl
import ufl
from ffcx_assembly import assemble, shuffled
from scipy.sparse.linalg import cg
from ufl import avg, dot, dS, ds, dx, grad, inner, jump

from published_forms import CASES, problem
from ricci.forms import FunctionSpace, Mesh

CELLS = ["triangle", "quadrilateral", "tetrahedron", "hexahedron"]


def sample(usual: list[Any], every: list[Any]) -> list[Any]:
    return every if "RICCI_TEST_PROGRAMS" in os.environ else usual


def assert_close(found: Any, expected: Any) -> None:
    error = np.abs(np.ravel(found) - np.ravel(expected)).max()
    assert error < 1e-11 * np.abs(expected).max()


def check_matrix(form: Any, on: Any, values: dict[Any, Any], rng: np.random.Generator) -> None:
    matrix, operator = assemble(form, on, values), ricci.from_ufl(form)
    x = rng.normal(size=matrix.shape[1])
    assert_close(operator.action(x, values), matrix @ x)
    assert_close(operator.diagonal(values), matrix.diagonal())


@pytest.mark.parametrize(
    ("name", "cell", "degree"),
    sample([("helmholtz", "triangle", 8), ("hyperelasticity", "tetrahedron", 2)], CASES),
)
def test_published_case(name: str, cell: str, degree: int, rng: np.random.Generator) -> None:
    on = shuffled(cell, rng)
    case = problem(name, on.mesh, degree, rng)
    direction, x = ufl.Coefficient(case.space), rng.uniform(-0.1, 0.1, case.space.shape)
    action = ricci.from_ufl(case.jacobian).action(x, case.values)
    assert_close(action, assemble(ufl.action(case.jacobian, direction), on, case.values | {direction: x}))

    residual = ricci.from_ufl(case.residual)

    def moved(step: float) -> Any:
        return residual(case.values | {case.unknown: case.values[case.unknown] + step * x})

    # This difference is exact for a cubic, which the residuals are at most.
    assert_close(action, (8 * (moved(0.5) - moved(-0.5)) - (moved(1) - moved(-1))) / 6)


@pytest.mark.parametrize(
    ("cell", "degree", "distortion"),
    sample(
        [("tetrahedron", 2, "curved")],
        [(cell, *case) for cell in CELLS for case in [(1, "none"), (2, "curved"), (3, "vertices")]],
    ),
)
def test_interior_penalty(cell: str, degree: int, distortion: str, rng: np.random.Generator) -> None:
    on = shuffled(cell, rng, distortion)
    space, smooth = FunctionSpace(on.mesh, ("DG", degree)), FunctionSpace(on.mesh, ("Lagrange", 3))
    u, v, k = ufl.TrialFunction(space), ufl.TestFunction(space), ufl.Coefficient(smooth)
    n, x = ufl.FacetNormal(on.mesh), ufl.SpatialCoordinate(on.mesh)
    h = 1 + x[0] if distortion == "curved" else ufl.CellDiameter(on.mesh)
    across = ufl.exp(k) / avg(h) * jump(u) * jump(v) - dot(avg(grad(u)), jump(v, n)) + u("+") * v("-").dx(1)
    form = across * dS(degree=2 * degree + 1) + (k * u * dot(grad(v), n) / h) * ds(degree=2 * degree)
    check_matrix(form, on, {k: rng.normal(size=smooth.shape)}, rng)


@pytest.mark.parametrize("cell", sample(["hexahedron"], CELLS))
def test_subdomains(cell: str, rng: np.random.Generator) -> None:
    on = shuffled(cell, rng)
    space = FunctionSpace(on.mesh, ("Lagrange", 3, (2,)))
    steps = FunctionSpace(on.mesh, ("DG", 0, (2, 2)))
    f, k, v = ufl.Coefficient(space), ufl.Coefficient(steps), ufl.TestFunction(space)
    c = ufl.Constant(on.mesh, (2, 2))
    term = dot(k * f, c * v)
    form = term * dx + term * dx((1, 3)) + term * ds((1, 2)) + dot(jump(k) * f, v("-")) * dS(2)
    values = {one: rng.normal(size=shape) for one, shape in [(f, space.shape), (k, steps.shape), (c, (2, 2))]}
    assert_close(ricci.from_ufl(form)(values), assemble(form, on, values))


@pytest.mark.parametrize(("cell", "degree"), sample([("quadrilateral", 3)], [(cell, 3) for cell in CELLS]))
def test_an_energy_and_its_derivatives(cell: str, degree: int, rng: np.random.Generator) -> None:
    on = shuffled(cell, rng, "curved")
    dimension = on.mesh.geometric_dimension
    space = FunctionSpace(on.mesh, ("Lagrange", degree, (dimension,)))
    u = ufl.Coefficient(space)
    deformation = ufl.Identity(dimension) + grad(u)
    energy = (inner(deformation, deformation) + ufl.ln(ufl.det(deformation)) ** 2) * dx(degree=2 * degree)
    values = {u: rng.uniform(-0.003, 0.003, space.shape)}
    residual = ufl.derivative(energy, u)
    for form in energy, residual:
        assert_close(ricci.from_ufl(form)(values), assemble(form, on, values))
    check_matrix(ufl.derivative(residual, u), on, values, rng)


@pytest.mark.parametrize("cell", sample(["tetrahedron"], ["triangle", "tetrahedron"]))
def test_functions_sizes_and_schemes(cell: str, rng: np.random.Generator) -> None:
    on = shuffled(cell, rng)
    mesh = on.mesh
    space = FunctionSpace(mesh, basix.ufl.element("Lagrange", cell, 3, basix.LagrangeVariant.equispaced))
    f, v, x = ufl.Coefficient(space), ufl.TestFunction(space), ufl.SpatialCoordinate(mesh)
    unary = "sin cos tan sinh cosh tanh asin acos atan erf exp sign".split()  # noqa: SIM905
    smooth = sum(k * getattr(ufl, name)(f / 9) for k, name in enumerate(unary, 1)) + ufl.atan2(f, x[0] + 1)
    rough = ufl.max_value(f, x[1]) * abs(f) ** 1.5 + ufl.min_value(f, 0) * 2**f
    guarded = ufl.conditional(ufl.And(f > 0, ufl.Not(ufl.eq(f, 7))), ufl.sqrt(f) * v, f * v.dx(0))
    sizes = ufl.CellVolume(mesh) * ufl.Circumradius(mesh) / ufl.MinCellEdgeLength(mesh)
    on_facets = ufl.FacetArea(mesh) * (ufl.MaxFacetEdgeLength(mesh) if cell == "tetrahedron" else 1)
    form = ((smooth + rough) * v + guarded) * dx(scheme="Gauss-Jacobi", degree=3) + sizes * f * v * dx(
        scheme="vertex", degree=1
    )
    form += ufl.JacobianDeterminant(mesh) * ufl.exp(x[0]) * v * dx + on_facets * sizes * ufl.cos(f) * v * ds
    values = {f: rng.uniform(-1, 1, space.shape)}
    assert_close(ricci.from_ufl(form)(values), assemble(form, on, values))


def test_a_users_own_arrays_and_plain_ufl(rng: np.random.Generator) -> None:
    on = shuffled("triangle", rng)
    elements = (
        basix.ufl.element("DG", "triangle", 1),
        basix.ufl.element("Lagrange", "triangle", 4, shape=(2,)),
    )

    def divergence(test: Any, trial: Any) -> Any:
        return ufl.TestFunction(test) * ufl.div(ufl.TrialFunction(trial)) * dx

    test, trial = (FunctionSpace(on.mesh, element) for element in elements)
    matrix = assemble(divergence(test, trial), on, {})
    domain = ufl.Mesh(on.mesh.ufl_coordinate_element())
    plain = [ufl.FunctionSpace(domain, element) for element in elements]
    number = rng.permutation(trial.shape[0])
    arrays = np.pad(on.mesh.coordinates, ((0, 0), (0, 1))), on.mesh.cells.astype(np.uint64)
    operator = ricci.from_ufl(
        divergence(*plain), arrays, dofs={plain[1]: number[trial.dofs]}
    ).linear_operator()
    matrix = matrix.reshape(-1, *trial.shape)[:, np.argsort(number)].reshape(operator.shape)
    x, y = rng.normal(size=(operator.shape[1], 2)), rng.normal(size=operator.shape[0])
    assert_close(operator @ x, matrix @ x)
    assert_close(operator.T @ y, matrix.T @ y)


def poisson() -> tuple[FunctionSpace, Any]:
    space = FunctionSpace(Mesh(fem.box_of("triangle", (4, 3), "vertices")), ("Lagrange", 2))
    return space, inner(grad(ufl.TrialFunction(space)), grad(ufl.TestFunction(space))) * dx


def test_scipy_solves_with_dirichlet_dofs() -> None:
    space, a = poisson()
    exact = space.interpolate(lambda x: x[0] ** 2 + 3 * x[1] ** 2)
    held, v = space.boundary_dofs("xmin", "xmax", 3), ufl.TestFunction(space)
    lifted = np.zeros(space.shape)
    lifted[held] = exact[held]
    load = ricci.from_ufl(-8 * v * dx + 6 * v * ds(space.mesh.labels("ymax")), dirichlet=held)()
    assert not load[held].any()
    load -= ricci.from_ufl(a).action(lifted)
    load[held] = exact[held]
    found, failure = cg(ricci.from_ufl(a, dirichlet=held).linear_operator(), load, rtol=1e-14)
    assert not failure
    assert_close(found, exact)


@pytest.mark.parametrize("name", NAMES)
def test_arrays_of_every_library(name: str, rng: np.random.Generator) -> None:
    arrays, (space, a) = library(name), poisson()
    f, x, weight = ufl.Coefficient(space), rng.normal(size=space.shape), ufl.Constant(space.mesh)
    expected = ricci.from_ufl(a).action(x)
    assert_close(arrays.numpy(ricci.from_ufl(a).action(arrays.array(x))), expected)
    energy = ricci.from_ufl(weight * inner(grad(f), grad(f)) * dx)
    assert_close(energy({f: arrays.array(x), weight: arrays.array(np.array(2.0))}), 2 * x @ expected)


def mass_of(element: Any) -> Callable[[FunctionSpace], Any]:
    def make(space: FunctionSpace) -> Any:
        own = ufl.FunctionSpace(space.mesh, element)
        return inner(ufl.TrialFunction(own), ufl.TestFunction(own)) * dx

    return make


LINEAR = basix.ufl.element("Lagrange", "triangle", 1)
UNSUPPORTED = {
    "the family RT": mass_of(basix.ufl.element("RT", "triangle", 1)),
    "mixed elements": mass_of(basix.ufl.mixed_element([LINEAR, LINEAR])),
    "symmetric elements": mass_of(basix.ufl.blocked_element(LINEAR, (2, 2), symmetry=True)),
    "quadrature elements": mass_of(basix.ufl.quadrature_element("triangle", degree=2)),
    "the variant legendre": mass_of(basix.ufl.element("DG", "triangle", 2, basix.LagrangeVariant.legendre)),
    "second derivatives": lambda space: ufl.div(grad(ufl.TestFunction(space))) * dx,
    "vertex integrals": lambda space: ufl.TestFunction(space) * ufl.dP,
    "BesselJ": lambda space: ufl.bessel_J(1, ufl.Coefficient(space)) * dx,
    "CellAvg": lambda space: ufl.cell_avg(ufl.Coefficient(space)) * dx,
    "Jacobian on facets": lambda space: ufl.Jacobian(space.mesh)[0, 0] * ds,
    "subdomain_data": lambda space: ufl.TestFunction(space) * dx(1, subdomain_data=[1]),
    "scheme 'simpson'": lambda space: ufl.TestFunction(space) * dx(scheme="simpson"),
    "several meshes": lambda space: ufl.Coefficient(poisson()[0]) * dx(space.mesh),
    "no such labels": lambda space: ufl.TestFunction(space) * dx(1),
    "must be an integer": lambda space: ufl.TestFunction(space) * dx(degree=(2, 2)),
    "fits 32 bits": lambda space: ufl.TestFunction(space) * ds(2**40),
    "ufl.lhs": lambda space: (ufl.TrialFunction(space) - 1) * ufl.TestFunction(space) * dx,
    "set a lower one": lambda space: ufl.Coefficient(space) ** 100 * dx,
}


@pytest.mark.parametrize("words", UNSUPPORTED)
def test_what_is_unsupported_is_named(words: str) -> None:
    form = UNSUPPORTED[words](poisson()[0])
    with pytest.raises(ricci.Error, match=words):
        ricci.from_ufl(form)


def test_bad_calls_are_named() -> None:
    space, a = poisson()
    f, c, x = ufl.Coefficient(space), ufl.Constant(space.mesh), np.ones(space.shape)
    operator, functional = ricci.from_ufl(a), ricci.from_ufl(c * f * dx)
    assert not any(array.flags.writeable for array in (space.dofs, space.mesh.cells, space.mesh.coordinates))
    for words, call in {
        f"lacks the Coefficient {f}": lambda: functional({c: 1}),
        f"{f} must be an array of the shape (63,)": lambda: functional({f: x[1:], c: 1}),
        f"{c} must be real": lambda: functional({f: x, c: [1, 2]}),
        f"{f} must be f64": lambda: functional({f: x.astype(np.float32), c: 1}),
        "x must be contiguous": lambda: operator.action(x[::-1]),
        "overlap": lambda: operator.action(x, out=x),
        "never assembled": operator,
        "rank 0 has no diagonal": functional.diagonal,
        "the dof 63": lambda: ricci.from_ufl(a, dirichlet=[63]),
        "no facet is named 'left'": lambda: space.boundary_dofs("left"),
        "a label is a name": lambda: space.boundary_dofs([1, 2]),  # type: ignore[arg-type]
        "as one tuple": lambda: FunctionSpace(space.mesh, "Lagrange", 1),
        "a Python function": lambda: space.interpolate(f),
        "complex numbers": lambda: space.interpolate(lambda x: 1j * x[0]),
        "not Product": lambda: ricci.from_ufl(c * f),
        "lie apart": lambda: FunctionSpace(space.mesh, ("Lagrange", 2), space.dofs[:, ::-1]),
        "manifolds": lambda: Mesh(basix.ufl.blocked_element(LINEAR, (3,)), np.eye(3), [[0, 1, 2]]),
    }.items():
        with pytest.raises(ricci.Error, match=re.escape(words)):
            call()
