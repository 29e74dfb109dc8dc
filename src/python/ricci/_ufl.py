"""Describes a form of UFL to the C++ library."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import basix
import numpy as np
import ufl
import ufl.classes as u
from ufl.algorithms.analysis import extract_type
from ufl.algorithms.apply_integral_scaling import compute_integrand_scaling_factor
from ufl.algorithms.check_arities import ArityMismatch

from . import _core
from ._core import ArgumentError, Error
from ._integrand import Inputs, Translation, unsupported
from ._spaces import FunctionSpace, Mesh, lagrange_element, on_host

MEASURES = ("cell", "exterior_facet", "interior_facet")
#: Ricci turns a facet's cell, so these would differ from other compilers' there.
OF_THE_UNTURNED_CELL = (
    u.Jacobian,
    u.JacobianInverse,
    u.JacobianDeterminant,
    u.CellVertices,
    u.CellEdgeVectors,
    u.CellFacetJacobian,
    u.FacetEdgeVectors,
    u.FacetJacobian,
    u.FacetJacobianInverse,
)
NEVER = (u.CoordinateDerivative, u.BaseFormOperator, u.CellAvg, u.FacetAvg)


def require_supported(form: Any) -> None:
    if not isinstance(form, ufl.Form):
        raise ArgumentError(
            f"from_ufl takes a ufl.Form, which is an integrand times a measure, not {type(form).__name__}"
        )
    if form.empty():
        raise Error("the form is empty")
    for integral in form.integrals():
        kind = integral.integral_type()
        if kind not in MEASURES:
            raise unsupported(f"{kind} integrals")
        if integral.subdomain_data() is not None:
            raise unsupported("subdomain_data: give the labels to the Mesh")
        for node in extract_type(integral, NEVER if kind == "cell" else NEVER + OF_THE_UNTURNED_CELL):
            raise unsupported(type(node).__name__ + ("" if isinstance(node, NEVER) else " on facets"))
    if len(ufl.domain.extract_domains(form)) != 1:
        raise unsupported("forms on several meshes")
    if any(argument.part() is not None for argument in form.arguments()):
        raise unsupported("MixedFunctionSpace")
    if [argument.number() for argument in form.arguments()] not in ([], [0], [0, 1]):
        raise unsupported("arguments other than a test function, or a test and a trial function")
    for function in form.arguments() + form.coefficients():
        lagrange_element(function.ufl_element())


def lowered(form: Any) -> Any:
    try:
        return ufl.algorithms.compute_form_data(
            form,
            do_apply_geometry_lowering=True,
            preserve_geometry_types=(u.Jacobian, u.FacetNormal),
            do_append_everywhere_integrals=False,
        )
    except ArityMismatch as error:  # which is no Exception, so handlers would miss it
        raise Error(
            "each term must be linear in the same test and trial functions: split the form with ufl.lhs and "
            f"ufl.rhs, or make a nonlinear unknown a Coefficient. {error}"
        ) from None


def mesh_of(form: Any, given: Any) -> Mesh:
    domain = form.ufl_domain()
    if isinstance(domain, Mesh):
        if given is not None and given is not domain:
            raise ArgumentError("the form has a mesh already")
        return domain
    if given is None:
        raise ArgumentError(
            "the form's domain is no ricci.forms.Mesh, so give one, or (coordinates, cells), as mesh"
        )
    mesh = (
        given
        if isinstance(given, Mesh)
        else Mesh(domain, *given)
        if isinstance(given, tuple)
        else Mesh(given)
    )
    kinds = [
        (m.ufl_cell().cellname, m.ufl_coordinate_element().degree, m.geometric_dimension)
        for m in (domain, mesh)
    ]
    if kinds[0] != kinds[1]:
        raise Error(
            "the form has a {} of degree {} in {} dimensions, the mesh a {} of degree {} in {}".format(
                *kinds[0], *kinds[1]
            )
        )
    return mesh


def rule_of(integral: Any) -> _core.QuadratureRule:
    """The one that FFCx takes."""
    settings = integral.metadata()
    cell = basix.CellType[integral.ufl_domain().ufl_cell().cellname]
    if integral.integral_type() != "cell":
        cell = basix.cell.subentity_types(cell)[-2][0]
    scheme, degree = settings.get("quadrature_rule", "default"), settings.get("quadrature_degree", -1)
    if not isinstance(degree, int | np.integer):
        raise Error(f"a quadrature degree must be an integer, not {degree!r}")
    if degree < 0:
        degree = int(
            np.max(settings["estimated_polynomial_degree"])
            + np.max(compute_integrand_scaling_factor(integral)[1])
        )
    if scheme == "custom":
        points, weights = settings["quadrature_points"], settings["quadrature_weights"]
    elif scheme == "vertex":
        points = basix.geometry(cell)
        weights = np.full(len(points), basix.cell.volume(cell) / len(points))
    else:
        if degree > _core.max_quadrature_degree:
            raise Error(f"the integrand has the degree {degree}: set a lower one, as in dx(degree=8)")
        try:
            points, weights = basix.make_quadrature(cell, degree, basix.quadrature.string_to_type(scheme))
        except (KeyError, ValueError, TypeError, RuntimeError) as error:
            raise unsupported(
                f"the quadrature scheme {scheme!r} at degree {degree} on a {cell.name}"
            ) from error
    shape = "segment" if cell == basix.CellType.interval else cell.name
    return _core.QuadratureRule(
        shape, np.asarray(points, np.float64), np.asarray(weights, np.float64).tolist()
    )


def label_groups(mesh: Mesh, kind: str, subdomains: tuple[Any, ...]) -> Iterator[list[int]]:
    """Each is one pass over the mesh, and the empty one covers all of it."""
    labels = list(mesh.labels(*(label for label in subdomains if label != "otherwise")))
    if len(labels) < len(subdomains):
        yield []
    if not labels:
        return
    if not np.any(mesh.core.cell_labels if kind == "cell" else mesh.core.facet_labels):
        raise Error(
            f"the form has {kind} integrals over the subdomain {labels[0]}, but the mesh has no such labels"
        )
    facets = mesh.exterior_facets if kind == "exterior_facet" else mesh.interior_facets
    # A facet with two of the labels counts twice.
    overlap = (
        kind != "cell" and len(labels) > 1 and len(facets(*labels)) < sum(len(facets(k)) for k in labels)
    )
    yield from [[label] for label in labels] if overlap else [labels]


def held_entries(dirichlet: Any, space: FunctionSpace) -> np.ndarray:
    """Their places in a flat function."""
    given, components = on_host(dirichlet), math.prod(space.shape[1:])
    if given.dtype == bool and given.shape == space.shape:
        return np.flatnonzero(given)
    if given.dtype == bool and given.shape == space.shape[:1]:
        given = np.flatnonzero(given)
    if given.ndim != 1 or (given.size > 0 and given.dtype.kind not in "iu"):
        raise ArgumentError(f"dirichlet must be a list of dofs, or a mask of the shape {space.shape}")
    for stray in given[(given < 0) | (given >= space.shape[0])]:
        raise Error(f"dirichlet names the dof {stray}, but the space has {space.shape[0]}")
    return (np.unique(given).astype(np.int64)[:, None] * components + np.arange(components)).ravel()


class Description:
    def __init__(self, form: Any, mesh: Any, dofs: Mapping[Any, Any] | None) -> None:
        require_supported(form)
        self.mesh = mesh_of(form, mesh)
        self.counterparts = {space: self._numbered(space, numbers) for space, numbers in (dofs or {}).items()}
        self.arguments = [self.space_of(argument.ufl_function_space()) for argument in form.arguments()]
        self.inputs = Inputs()
        self._integrals = list(self._translated(form))

    def _numbered(self, space: Any, numbers: Any) -> FunctionSpace:
        if not isinstance(space, ufl.FunctionSpace) or isinstance(space, FunctionSpace):
            raise ArgumentError(
                "the keys of dofs are plain ufl.FunctionSpaces: Ricci's have their dofs already"
            )
        if not isinstance(numbers, FunctionSpace):
            return FunctionSpace(self.mesh, space.ufl_element(), numbers)
        if numbers.ufl_element() != space.ufl_element():
            raise Error(f"dofs gives a space of {numbers.ufl_element()} for one of {space.ufl_element()}")
        return numbers

    def space_of(self, space: Any) -> FunctionSpace:
        if isinstance(space, FunctionSpace):
            return space
        if space not in self.counterparts:
            self.counterparts[space] = FunctionSpace(self.mesh, space.ufl_element())
        return self.counterparts[space]

    def _translated(self, form: Any) -> Iterator[_core.Integral]:
        components = math.prod(self.arguments[0].shape[1:]) if self.arguments else None
        for group in lowered(form).integral_data:
            kind = group.integral_type
            passes = list(label_groups(self.mesh, kind, group.subdomain_id))
            for integral in group.integrals:
                steps, factors = Translation(group.domain, self.inputs).factors_of(
                    integral.integrand(), components
                )
                rule = rule_of(integral)
                for labels in passes:
                    yield _core.Integral(steps, factors, components or 1, MEASURES.index(kind), labels, rule)

    def core(self, dirichlet: Any, atomics: bool) -> _core.WeakForm:
        def field(space: FunctionSpace) -> tuple[_core.LagrangeSpace, int]:
            return space.core, math.prod(space.shape[1:])

        if dirichlet is not None and not self.arguments:
            raise Error("a functional has no Dirichlet dofs")
        held = np.empty(0, np.int64) if dirichlet is None else held_entries(dirichlet, self.arguments[0])
        test, trial = [*map(field, self.arguments), None, None][:2]
        coefficients = [
            (str(one), field(self.space_of(one.ufl_function_space()))) for one in self.inputs.coefficients
        ]
        constants = self.inputs.constant_entries
        return _core.WeakForm(
            self.mesh.core, test, trial, coefficients, constants, self._integrals, held, atomics
        )
