"""The gyrokinetic kernels against NumPy, written from their definitions."""

import itertools

import numpy as np
import pytest
from support import assert_close, complex_normal, run

import ricci

KERNELS = ricci.standard("gyrokinetics")
SHAPE = MODES, VELOCITIES, THETA, RADIAL = 3, 6, 5, 8


def test_sums_over_velocities(device, rng):
    h, weight, scale = (
        complex_normal(rng, *SHAPE),
        rng.normal(size=SHAPE),
        rng.normal(size=(MODES, THETA, RADIAL)),
    )
    phi = run(KERNELS.field, device, weight=weight, scale=scale, h=h)
    assert_close(phi, scale * (weight * h).sum(axis=1))
    assert_close(run(KERNELS.gyroaverage, device, bessel=weight, phi=phi), weight * phi[:, None])
    weight = rng.normal(size=(VELOCITIES, 2))
    assert_close(run(KERNELS.moments, device, weight=weight, h=h), np.einsum("vs,nvtr->nstr", weight, h))


def test_streaming_follows_the_twisted_line(device, rng):
    h, moment = complex_normal(rng, *SHAPE), complex_normal(rng, MODES, 2, THETA, RADIAL)
    species, speed = rng.integers(0, 2, VELOCITIES, np.int32), rng.normal(size=(VELOCITIES, THETA))
    shift, phase = np.int32([0, -3, 21]), np.exp(1j * rng.normal(size=MODES))

    def stencil(f, weights):
        before = [np.roll(f[n], shift[n], axis=-1) / phase[n] for n in range(MODES)]
        after = [np.roll(f[n], -shift[n], axis=-1) * phase[n] for n in range(MODES)]
        line = np.concatenate([before, f, after], axis=2)
        return sum(w / 60 * line[:, :, THETA + d - 3 : 2 * THETA + d - 3] for d, w in enumerate(weights))

    expected = -speed[:, :, None] * stencil(h, [-1, 9, -45, 0, 45, -9, 1])
    expected -= abs(speed)[:, :, None] * stencil(h - moment[:, species], [-1, 6, -15, 20, -15, 6, -1])
    found = run(
        KERNELS.stream, device, species=species, speed=speed, shift=shift, phase=phase, moment=moment, h=h
    )
    assert_close(found, expected)


def all_modes(f):
    """Entry [n + modes - 1, ..., p + radial / 2], for |n| < modes and |p| <= radial / 2."""
    upper = np.concatenate([np.zeros_like(f[1:]), f])
    upper = np.concatenate([upper, np.zeros_like(upper[..., :1])], axis=-1)
    upper[len(f) - 1] /= 2
    upper[len(f) - 1, ..., 0] = 0
    return upper + upper[::-1, ..., ::-1].conj()


def convolution(h, psi):
    modes, radial = len(h), h.shape[-1]
    h, psi = all_modes(h), all_modes(psi)
    n, p = np.arange(1 - modes, modes)[:, None, None, None], np.arange(radial + 1) - radial // 2
    total = np.zeros((4 * modes - 3, *h.shape[1:3], 2 * radial + 1), complex)
    for m, q in itertools.product(range(2 * modes - 1), range(radial + 1)):
        total[m : m + 2 * modes - 1, ..., q : q + radial + 1] += (
            (n[m] * p - p[q] * n) * h[m, ..., q, None] * psi
        )
    return total[2 * modes - 2 : 3 * modes - 2, ..., radial // 2 : radial // 2 + radial]


@pytest.mark.parametrize("shape", [(3, 2, 3, 8), (16, 1, 2, 96)])
def test_the_bracket_is_a_convolution_and_antisymmetric(device, rng, shape):
    h, psi = complex_normal(rng, *shape), complex_normal(rng, *shape)
    found = run(KERNELS.bracket, device, h=h, psi=psi)
    assert_close(found, convolution(h, psi))
    assert_close(run(KERNELS.bracket, device, h=psi, psi=h), -found)


@pytest.mark.parametrize(("modes", "radial"), [(1, 2), (2, 4), (5, 14), (7, 26), (32, 192)])
def test_the_bracket_at_other_sizes(rng, modes, radial):
    h, psi = complex_normal(rng, modes, 1, 1, radial), complex_normal(rng, modes, 1, 1, radial)
    assert_close(run(KERNELS.bracket, ricci.Device("sim"), h=h, psi=psi), convolution(h, psi))


def test_an_odd_count_of_radial_modes_is_an_even_one_without_its_first(rng):
    h, psi = complex_normal(rng, 2, 3, 1, 1, 8) * (np.arange(8) > 0)
    found = run(KERNELS.bracket, ricci.Device("reference"), h=h[..., 1:], psi=psi[..., 1:])
    assert_close(found, convolution(h, psi)[..., 1:])


@pytest.mark.parametrize("stored", [np.float64, np.float32])
def test_collisions_sum_in_double_precision(device, rng, stored):
    h, matrix = (
        complex_normal(rng, *SHAPE),
        rng.normal(size=(MODES, THETA, RADIAL, VELOCITIES, VELOCITIES)).astype(stored),
    )
    assert_close(run(KERNELS.collide, device, matrix=matrix, h=h), np.einsum("ntrji,njtr->nitr", matrix, h))


def test_a_runge_kutta_stage(device, rng):
    start, linear, nonlinear, end = complex_normal(rng, 4, *SHAPE)
    found = run(
        KERNELS.advance,
        device,
        "end",
        start=start,
        linear=linear,
        nonlinear=nonlinear,
        to_stage=0.5,
        to_end=0.25,
        end=end,
    )
    assert_close(
        np.array(found), np.array([end + 0.25 * (linear + nonlinear), start + 0.5 * (linear + nonlinear)])
    )
