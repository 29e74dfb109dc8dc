"""Meshes and the Helmholtz operator, by identities of calculus."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import ax_by_numpy

import ricci
from ricci import fem

NODES = fem.node_coordinates(fem.demo_mesh(), 3)
GEOMETRY = fem.Geometry(NODES)


def test_a_basis_differentiates_integrates_and_interpolates_a_cubic() -> None:
    basis = fem.Basis.gauss_lobatto(4)
    x = basis.points
    assert_allclose(basis.derivative @ x**3, 3 * x**2, rtol=1e-14)
    assert basis.weights @ x**2 == pytest.approx(2 / 3, rel=1e-14)
    targets = fem.Basis.gauss(2).points
    assert_allclose(basis.interpolation_to(targets) @ x**3, targets**3, rtol=1e-14)


def test_meshes_and_their_classes(tmp_path: Path) -> None:
    box = fem.box((3, 2, 1))
    assert (len(box), len(fem.replicate(box, 2)), len(np.unique(box.vertices))) == (6, 12, 24)
    distorted = fem.Geometry(list(fem.node_coordinates(fem.distorted_box([2, 2, 2]), 2)))
    assert (len(distorted.trilinear), distorted.field_shape) == (8, (8, 3, 3, 3))
    assert distorted.volume == pytest.approx(1, rel=1e-14)
    classes = [GEOMETRY.affine, GEOMETRY.trilinear, GEOMETRY.curved]
    assert sorted(np.concatenate([each.elements for each in classes])) == list(range(len(GEOMETRY)))
    extruded = fem.Geometry(fem.demo_mesh(), 3, fem.Basis.gauss(5)).of_kind("extruded")
    assert extruded.data.shape == (64, 4, 5, 5)

    with pytest.raises(FileNotFoundError):
        fem.read_nmsh(tmp_path / "absent.nmsh")
    (tmp_path / "short.nmsh").write_bytes(b"\1\0")
    with pytest.raises(ricci.Error, match="byte"):
        fem.read_nmsh(tmp_path / "short.nmsh")


def test_boxes_have_boundaries() -> None:
    strip = fem.box((2, 1), periodic=(True, False))
    assert (strip.dimension, strip.boundary_names) == (2, {3: "ymin", 4: "ymax"})
    assert strip.vertices.tolist() == [[0, 1, 3, 4], [1, 2, 4, 5]]
    assert strip.boundary_facets.tolist() == [[0, 2, 3], [0, 3, 4], [1, 2, 3], [1, 3, 4]]
    assert strip.periodic_facets.tolist() == [[0, 0, 1, 1, 1, 3, 5, 7], [1, 1, 0, 0, 0, 2, 4, 6]]
    assert fem.node_coordinates(fem.kershaw((6, 2, 2), epsilon=0.5), 1)[1, 0].max() == 0.25
    with pytest.raises(ricci.Error, match="as many flags"):
        fem.box((2, 1), periodic=(True,))


def test_helmholtz_reads_its_coefficient_afresh(rng: np.random.Generator) -> None:
    u, h1 = rng.normal(size=(2, *GEOMETRY.field_shape))
    helmholtz = fem.Helmholtz(GEOMETRY, h1, h2=0.5)
    factors = fem.stored_factors(NODES)
    for w in (None, np.full_like(u, np.nan)):
        expected = ax_by_numpy(GEOMETRY.basis.derivative, factors, h1, u) + 0.5 * factors[6] * u
        result = helmholtz.apply(u, w)
        assert w is None or result is w
        assert np.abs(result - expected).max() < 1e-12 * np.abs(expected).max()
        h1 += 1
    with pytest.raises(ricci.Error, match="a field on this mesh"):
        helmholtz.apply(u[1:])


def test_the_energy_of_x_is_the_volume_on_any_device() -> None:
    laplace, x = fem.Helmholtz(GEOMETRY), NODES[0]
    for u in (x, ricci.Array(x, "reference")):
        assert np.vdot(x, laplace.apply(u)) == pytest.approx(GEOMETRY.volume, rel=1e-12)
