"""The 70 cases of the published suite for matrix-free actions: five forms, on triangles and tetrahedra."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import ufl
from ufl import dx, grad, inner, sym, tr

from ricci import forms

NAMES = ("mass", "laplace", "helmholtz", "elasticity", "hyperelasticity")
DEGREES = {"triangle": range(1, 9), "tetrahedron": range(1, 7)}
CASES = [(name, cell, degree) for cell, degrees in DEGREES.items() for name in NAMES for degree in degrees]


@dataclass
class Problem:
    space: forms.FunctionSpace
    unknown: Any
    residual: Any
    jacobian: Any
    #: Random, and nowhere zero.
    values: dict[Any, Any]


def problem(name: str, mesh: forms.Mesh, degree: int, rng: np.random.Generator) -> Problem:
    dimension = mesh.geometric_dimension
    space = forms.FunctionSpace(mesh, ("Lagrange", degree, (dimension,) if "elasticity" in name else None))
    u, load, v = ufl.Coefficient(space), ufl.Coefficient(space), ufl.TestFunction(space)
    mu, lmbda = ufl.Constant(mesh), ufl.Constant(mesh)
    match name:
        case "mass":
            integrand = u * v
        case "laplace":
            integrand = inner(grad(u), grad(v))
        case "helmholtz":
            integrand = inner(grad(u), grad(v)) - u * v
        case "elasticity":
            integrand = inner(sym(grad(u)), sym(grad(v)))
        case _:
            deformation = ufl.Identity(dimension) + grad(u)
            strain = ufl.variable((deformation.T * deformation - ufl.Identity(dimension)) / 2)
            stress = ufl.diff(lmbda / 2 * tr(strain) ** 2 + mu * tr(strain * strain), strain)
            integrand = inner(deformation * stress, grad(v)) - inner(load, v)
    values = {u: rng.uniform(-0.1, 0.1, space.shape), load: rng.normal(size=space.shape), mu: 1.3, lmbda: 0.7}
    return Problem(space, u, integrand * dx, ufl.derivative(integrand * dx, u), values)
