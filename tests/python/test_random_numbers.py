"""kernels/random.ric, and the exponential that the CPU has of its own."""

import numpy as np
from numpy.testing import assert_array_equal
from support import run

import ricci

DRAWS = """import random
kernel draws(in seed: u64, out u: f64[N,2], out g: f64[N,2], out d: f64[N,3]) {
  u[p], g[p], d[p] = uniform(seed, p, 0), normal(seed, p, 1), isotropic(seed, p, 2)
}"""


def test_philox_has_its_known_answers(device):
    """Those that come with Random123."""
    text = """import random
    kernel f(in c: u32[N,4], in k: u32[N,2], out y: u32[N,4]) { y[p] = philox(c[p], k[p]) }"""
    counters = np.uint32([[0] * 4, [0xFFFFFFFF] * 4, [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344]])
    keys = np.uint32([[0] * 2, [0xFFFFFFFF] * 2, [0xA4093822, 0x299F31D0]])
    answers = [
        [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8],
        [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ]
    assert_array_equal(run(text, device, c=counters, k=keys), answers)


def test_draws_are_the_same_on_every_target(device):
    found, expected = (run(DRAWS, d, seed=2**63 + 5, N=101)[0] for d in (device, ricci.Device("reference")))
    assert_array_equal(found, expected)


def test_draws_have_their_moments():
    count = 200_000
    u, g, d = run(DRAWS, ricci.Device("cpu"), seed=1, N=count)
    assert u.min() > 0 and u.max() < 1
    standard = np.hstack([(u - 0.5) * np.sqrt(12), g, d * np.sqrt(3)])
    assert np.abs(standard.mean(axis=0)).max() < 5 / np.sqrt(count)
    assert np.abs(standard.T @ standard / count - np.eye(7)).max() < 5 * np.sqrt(2 / count)


def test_the_exponential_is_within_an_ulp(rng):
    edges = [0, -0.0, np.inf, -np.inf, np.nan, 709.78, 709.79, -745.1, -745.2, 1e300, -1e300, 5e-324]
    x = np.concatenate([edges, rng.uniform(-750, 712, 100_000), rng.normal(size=100_001)])
    found = run("kernel f(in x: f64[N], out y: f64[N]) { y = exp(x) }", ricci.Device("cpu"), x=x)
    with np.errstate(all="ignore"):
        exact = np.exp(x.astype(np.longdouble))
        rounded = exact.astype(float)
    ordinary = np.isfinite(rounded)
    assert_array_equal(found[~ordinary], rounded[~ordinary])
    assert (np.abs(found[ordinary] - exact[ordinary]) <= np.spacing(rounded[ordinary])).all()
