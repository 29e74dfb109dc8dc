"""Modal bases and their operators on mixed meshes."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ricci
from ricci import fem


def test_operators_are_the_matrices_of_the_basis(rng: np.random.Generator) -> None:
    expansion = fem.Expansion(fem.separate_regular(fem.box_of("mixed", (3, 2, 2), "vertices")), 3)
    u = rng.normal(size=expansion.coefficient_count)
    values = fem.ShapeOperator(expansion, "BwdTrans", "sim")(u)
    mass = fem.ShapeOperator(expansion, "Mass", "sim", method="factorised")
    assert set(mass.methods) == {"factorised"}
    products, weighted = mass(u), values * expansion.weights()
    assert {group.basis.shape for group in expansion.groups} == {
        "hexahedron",
        "tetrahedron",
        "prism",
        "pyramid",
    }
    for group in expansion.groups:
        table = group.basis.values()
        assert_allclose(group.basis.values(group.basis.points.tolist()), table, atol=1e-14)
        assert_allclose(
            values[group.points], np.ravel(u[group.coefficients].reshape(group.cells, -1) @ table), atol=1e-13
        )
        expected = weighted[group.points].reshape(group.cells, -1) @ table.T
        assert_allclose(products[group.coefficients], expected.ravel(), atol=1e-15)
    assert fem.ModalBasis("triangle", 2).indices.tolist() == [[0, 0], [0, 1], [1, 0]]


def test_helmholtz_takes_coefficients_and_makes_a_graph(rng: np.random.Generator) -> None:
    expansion = fem.Expansion(fem.box_of("mixed", (2, 2), "curved"), 4)
    names = ["BwdTrans", "IProductWRTBase", "PhysDeriv", "IProductWRTDerivBase"]
    backward, product, slopes, weak = (fem.ShapeOperator(expansion, name, "reference") for name in names)
    k = 1 + expansion.coordinates()[0]
    helmholtz = fem.ShapeOperator(expansion, "Helmholtz", "reference", diffusivity=k, reaction=2).with_lambda(
        3
    )
    u, out = np.empty((2, expansion.coefficient_count))
    graph = helmholtz.graph(u, out)
    u[:] = rng.normal(size=len(u))
    graph.run()
    assert_allclose(out, weak(k * slopes(backward(u))) + 6 * product(backward(u)), atol=1e-13)
    with pytest.raises(ricci.Error, match=r"coefficients has the shape \[72\], not \[71\]"):
        helmholtz(u[1:])
    with pytest.raises(ricci.Error, match="there are factorised, dense"):
        fem.ShapeOperator(expansion, "Mass", method="fast")


def test_tuning_takes_the_faster_method(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("RICCI_TUNING_DIR", str(tmp_path))
    mass = fem.ShapeOperator(fem.Expansion(fem.box_of("segment", [2]), 2), "Mass", "sim")
    (seconds,) = mass.tune(budget=0.2)
    assert sorted(seconds) == ["dense", "factorised"]
    assert mass.methods == [min(seconds, key=seconds.__getitem__)]
