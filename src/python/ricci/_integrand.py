"""Turns an integrand that UFL has reduced to index notation into scalar steps."""

import math
from typing import Any

import basix
import numpy as np
import ufl.classes as u
from ufl.corealg.traversal import unique_post_traversal

from ._core import Error
from ._steps import TEST_LEAVES, Step, Steps

OPERATIONS = {
    u.Sum: "add",
    u.Product: "multiply",
    u.Division: "divide",
    u.Power: "power",
    u.Abs: "absolute",
    u.Sqrt: "sqrt",
    u.Exp: "exp",
    u.Ln: "log",
    u.Cos: "cos",
    u.Sin: "sin",
    u.Tan: "tan",
    u.Cosh: "cosh",
    u.Sinh: "sinh",
    u.Tanh: "tanh",
    u.Acos: "arccos",
    u.Asin: "arcsin",
    u.Atan: "arctan",
    u.Atan2: "arctan2",
    u.Erf: "erf",
    u.MinValue: "minimum",
    u.MaxValue: "maximum",
    u.EQ: "equal",
    u.NE: "not_equal",
    u.LT: "less",
    u.LE: "less_equal",
    u.GT: "greater",
    u.GE: "greater_equal",
    u.AndCondition: "logical_and",
    u.OrCondition: "logical_or",
    u.NotCondition: "logical_not",
    u.Conditional: "where",
}
GEOMETRY = {
    u.SpatialCoordinate: "x",
    u.Jacobian: "jacobian",
    u.CellVertices: "vertices",
    u.FacetNormal: "normal",
}

Component = tuple[int, ...]


def unsupported(what: str) -> Error:
    return Error(f"from_ufl does not support {what}")


class Inputs:
    """The coefficients and constants that a form's integrands read, in the order in which they were met."""

    def __init__(self) -> None:
        self.coefficients: dict[Any, int] = {}
        #: The place of each one's first entry.
        self.constants: dict[Any, int] = {}
        self.constant_entries = 0

    def field_of(self, coefficient: Any) -> int:
        """Field 0 is the trial function."""
        return self.coefficients.setdefault(coefficient, len(self.coefficients) + 1)

    def start_of(self, constant: Any) -> int:
        if constant not in self.constants:
            self.constants[constant] = self.constant_entries
            self.constant_entries += math.prod(constant.ufl_shape)
        return self.constants[constant]


class Translation:
    def __init__(self, domain: Any, inputs: Inputs) -> None:
        self._domain, self._inputs = domain, inputs
        self._cell = basix.CellType[domain.ufl_cell().cellname]
        self._steps = Steps()
        #: The step for each component of an expression, and each value of its free indices.
        self._entries: dict[Any, dict[Component, int]] = {}

    def factors_of(self, integrand: Any, components: int | None) -> tuple[list[Step], list[list[int]]]:
        """The steps, and which of them multiply the value and the gradient of a test function with so many
        components, on each side. A functional has none, and its integrand stands for the first."""
        for node in unique_post_traversal(integrand):
            if not isinstance(node, u.MultiIndex | u.Label):
                self._entries[node] = self._all_entries(node)
        steps, result = self._steps, self._entries[integrand][()]
        if components is None:
            return steps.needed_for([[result], [], [], []])
        found = steps.factors(result)
        counts = components, components * self._domain.geometric_dimension
        groups = [
            [found.get(steps.leaf(name, side, 0, entry), steps.zero) for entry in range(count)]
            for side in (0, 1)
            for name, count in zip(TEST_LEAVES, counts, strict=True)
        ]
        return steps.needed_for([group if set(group) != {steps.zero} else [] for group in groups])

    def _all_entries(self, node: Any) -> dict[Component, int]:
        is_condition = isinstance(node, u.Condition)
        shape, free = ((), ()) if is_condition else (node.ufl_shape, node.ufl_free_indices)
        extents = () if is_condition else shape + node.ufl_index_dimensions
        return {
            place: self._scalar(node, place[: len(shape)], dict(zip(free, place[len(shape) :], strict=True)))
            for place in np.ndindex(extents)
        }

    def _entry(self, node: Any, component: Component, bound: dict[int, int]) -> int:
        if isinstance(node, u.Condition):
            return self._entries[node][()]
        own = component if node.ufl_shape else ()
        return self._entries[node][own + tuple(bound[index] for index in node.ufl_free_indices)]

    def _scalar(self, node: Any, component: Component, bound: dict[int, int]) -> int:
        steps, operands = self._steps, node.ufl_operands
        if name := OPERATIONS.get(type(node)):
            return steps.apply(name, *(self._entry(operand, component, bound) for operand in operands))
        match node:
            case u.Indexed():
                at = (int(i) if isinstance(i, u.FixedIndex) else bound[i.count()] for i in operands[1])
                return self._entry(operands[0], tuple(at), bound)
            case u.ComponentTensor():
                own = {index.count(): at for index, at in zip(operands[1], component, strict=True)}
                return self._entry(operands[0], (), bound | own)
            case u.IndexSum():
                index = node.index().count()
                terms = (
                    self._entry(operands[0], component, bound | {index: k}) for k in range(node.dimension())
                )
                return steps.sum(terms)
            case u.ListTensor():
                return self._entry(operands[component[0]], component[1:], bound)
            case u.Variable():
                return self._entry(operands[0], component, bound)
            case u.Zero():
                return steps.zero
            case u.RealValue():
                return steps.number(node.value())
            case u.Identity() | u.PermutationSymbol():
                return steps.number(float(node[component]))
        return self._leaf(node, component)

    def _leaf(self, node: Any, component: Component) -> int:
        entry = int(np.ravel_multi_index(component, node.ufl_shape)) if component else 0
        side = order = 0
        while isinstance(node, u.Restricted | u.Grad):
            side |= isinstance(node, u.NegativeRestricted)
            order += isinstance(node, u.Grad)
            (node,) = node.ufl_operands
        if not isinstance(node, u.FormArgument):
            if order > 0:
                raise unsupported(f"the gradient of {type(node).__name__}")
            if isinstance(node, u.Constant):
                return self._steps.leaf("constant", 0, self._inputs.start_of(node) + entry, 0)
            if name := GEOMETRY.get(node._ufl_class_):
                return self._steps.leaf(name, side, 0, entry)
            return self._of_the_cell(node, side, component)
        if order > 1:
            if (
                order > node.ufl_element().embedded_superdegree
                and self._domain.is_piecewise_linear_simplex_domain()
            ):
                return self._steps.zero
            raise unsupported(f"second derivatives, as of {node}: integrate by parts")
        if isinstance(node, u.Argument) and node.number() == 0:
            return self._steps.leaf(TEST_LEAVES[order], side, 0, entry)
        field = 0 if isinstance(node, u.Argument) else self._inputs.field_of(node)
        return self._steps.leaf(("value", "gradient")[order], side, field, entry)

    def _of_the_cell(self, node: Any, side: int, component: Component) -> int:
        """What UFL builds sizes from. A cell is turned so that its facet has the first reference axes."""
        steps, topology = self._steps, basix.topology(self._cell)
        dimension = len(topology) - 1
        match node:
            case u.ReferenceCellVolume():
                return steps.number(basix.cell.volume(self._cell))
            case u.ReferenceFacetVolume():
                return steps.number(basix.cell.volume(basix.cell.subentity_types(self._cell)[-2][0]))
            case u.CellFacetJacobian():
                return steps.number(component[0] == component[1])
            case u.CellEdgeVectors() | u.FacetEdgeVectors():
                corners = len(topology[0] if isinstance(node, u.CellEdgeVectors) else topology[-2][0])
                edge = [edge for edge in topology[1] if max(edge) < corners][component[0]]
                start, end = (steps.leaf("vertices", side, 0, k * dimension + component[1]) for k in edge)
                return steps.apply("subtract", end, start)
        raise unsupported(type(node).__name__)
