"""Fourier transforms in kernels, against NumPy."""

import numpy as np
import pytest
from support import assert_close, complex_normal, run

import ricci

KERNELS = ricci.compile("""
kernel both<n, C>(in x: C[E,n], out forward: C[E,n], out backward: C[E,n]) {
  forward, backward = fft(x), ifft(x)
}
kernel real<n>(in x: f64[E,n], in c: c128[E,n/2+1], out modes: c128[E,n/2+1], out values: f64[E,n]) {
  modes, values = rfft(x), irfft(c, n)
}
kernel plane<m, n>(inout x: c128[E,m,n]) {
  rows[e,i,j] = fft(x[e,j])[i]
  x[e,j,i] = fft(rows)[e,i,j]
}""")


def check_complex(device, rng, n, kernel=KERNELS.both):
    x = complex_normal(rng, 3, n)
    assert_close(np.array(run(kernel, device, x=x)), np.array([np.fft.fft(x), np.fft.ifft(x)]))


def check_real(device, rng, n):
    x, c = rng.normal(size=(3, n)), complex_normal(rng, 3, n // 2 + 1)
    modes, values = run(KERNELS.real, device, x=x, c=c)
    assert_close(modes, np.fft.rfft(x))
    assert_close(values, np.fft.irfft(c, n))


@pytest.mark.parametrize("n", [*range(1, 41), 49, 74, 96, 144, 169, 288, 257, 527, 1009, 1024, 5000])
def test_every_kind_of_length(rng, n):
    check_complex(ricci.Device("sim"), rng, n)
    check_real(ricci.Device("reference"), rng, n)


def test_a_length_beyond_the_tables(rng):
    check_complex(ricci.Device("cpu"), rng, 81920)


@pytest.mark.parametrize("n", [2053, 10007, 32771])
def test_the_code_for_a_large_prime_stays_small(n):
    assert len(KERNELS.both.emit("cuda:sm_90", n=n, C="c128")) < 1_000_000


def test_every_device(device, rng):
    check_complex(device, rng, 360)
    check_real(device, rng, 37)
    x = complex_normal(rng, 9, 12).astype(np.complex64)
    assert_close(run(KERNELS.both, device, x=x)[0], np.fft.fft(x), 1e-6)


@pytest.mark.parametrize("shape", [(3, 6, 10), (1, 35, 144), (0, 8, 8)])
def test_two_axes_in_place(rng, shape):
    x = complex_normal(rng, *shape)
    for target in ("sim", "cpu"):
        np.testing.assert_allclose(
            run(KERNELS.plane, ricci.Device(target), "x", x=x), np.fft.fft2(x), atol=1e-12
        )


@pytest.mark.parametrize(
    "recipe", ["style=elements", "style=tiles", "copies=both pipeline=double", "elements=3 work=2"]
)
def test_any_recipe(rng, recipe):
    check_complex(ricci.Device("sim"), rng, 48, KERNELS.both.with_recipe(recipe))


def test_a_convolution_is_one_launch(rng):
    text = "kernel f<n>(in a: c128[E,n], in b: c128[E,n], out c: c128[E,n]) { c = ifft(fft(a) * fft(b)) }"
    kernel, a, b = ricci.compile(text).f, complex_normal(rng, 2, 1000), complex_normal(rng, 2, 1000)
    direct = sum(a[:, [j]] * np.roll(b, j, axis=1) for j in range(1000))
    assert_close(run(kernel, ricci.Device("sim"), a=a, b=b), direct)
    assert len(kernel.explain("cuda:sm_90", n=1000).launches) == 1


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("y = fft(w)[0]", "known at compile time; name it in <>"),
        ("y = fft(y)", "takes an array, and acts along its last axis"),
        ("y = rfft(x)[0]", "'rfft' takes real numbers"),
        ("y = irfft(x, 8)[0]", "takes 5 coefficients, not 6"),
        ("y = irfft(x)[0]", "and the length of its result"),
        ("y = irfft(x, 0)[0]", "must be from 1 to"),
        ("while abs(y) < 9 { y = fft(x * y)[0] }", "may not change within a 'while'"),
    ],
)
def test_mistakes_are_named(statement, message):
    with pytest.raises(ricci.Error, match=message):
        ricci.compile(f"kernel f(in x: c128[6], in w: f64[N], inout y: c128) {{ {statement} }}").f.emit("cpu")
