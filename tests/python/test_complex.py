"""Complex numbers in kernels, against NumPy."""

import subprocess
import sys

import numpy as np
import pytest
from libraries import NAMES, library
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_close, complex_normal, integers, run

import ricci


def gaussian(rng, *shape):
    return integers(rng, *shape) + 1j * integers(rng, *shape)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.complex128, 1e-13), (np.complex64, 2e-5)])
def test_arithmetic_and_functions(device, rng, dtype, tolerance):
    formulas = (
        "a + b, a - 2j, -a * b, a / b, x / a, a / x, 3 * a * 1.5j, conj(a), real(a), imag(a), abs(a), "
        "exp(a), exp(1j * x), log(a), sqrt(a), pow(a, 3), pow(a, -2), where(x > 0, a, 1), a * (a == b), "
        "a * (a != x), imag(x)"
    )
    a, b, x = (
        complex_normal(rng, 37).astype(dtype),
        complex_normal(rng, 37).astype(dtype),
        rng.normal(size=37),
    )
    b[::3], x = a[::3], x.astype(a.real.dtype)
    text = f"""kernel f<C, R>(in a: C[N], in b: C[N], in x: R[N], out y: C[22,N]) {{
      y = [{formulas}, complex(x, 2)]
    }}"""
    expected = [*eval(formulas, {**vars(np), "a": a, "b": b, "x": x}), x + 2j]
    found = run(text, device, a=a, b=b, x=x)
    assert found.dtype == dtype
    assert_allclose(found, expected, rtol=tolerance)


def test_extreme_numbers_neither_overflow_nor_leave_their_branch(device):
    a = np.array([1e300 + 2e300j, 1e-300 - 3e-300j, -4 + 0j, complex(-4, -0.0), 0j, 2j])
    text = "kernel f(in a: c128[N], out y: c128[3,N]) { y = [a / (a + (a == 0)), sqrt(a), abs(a)] }"
    assert_allclose(run(text, device, a=a), [a != 0, np.sqrt(a), abs(a)], rtol=1e-15, atol=0)


def test_tangents_hold_on_the_axes_too(rng):
    z = np.array([2, complex(2, -0.0), 3j, complex(-0.0, -3), -2, complex(-2, -0.0), *complex_normal(rng, 5)])
    text = """fn all(z) = [exp(z), sqrt(z), log(z), 1 / z]
    kernel f(in z: c128[N], in dz: c128, out y: c128[4,N]) { y = tangent(all, z, dz) }"""
    slopes = np.array([np.exp(z), 0.5 / np.sqrt(z), 1 / z, -1 / z**2])
    assert_allclose(run(text, ricci.Device("reference"), z=z, dz=0.5 + 1j), slopes * (0.5 + 1j), rtol=1e-14)


def test_traced_numbers_widen_but_never_narrow():
    jax = pytest.importorskip("jax")
    kernel = ricci.compile("kernel f<T>(in a: T, in x: T[N], out y: T[N]) { y = a * x }").f
    jitted = jax.jit(lambda a, x: kernel(a, x))
    assert_array_equal(jitted(2.5, np.array([1j])), [2.5j])
    with pytest.raises(TypeError, match="was given a complex number"):
        jitted(1 + 2j, np.ones(1))


def test_statements_see_both_old_parts(device, rng):
    text = """kernel f(const A: c128[5,5], in s: c128, in at: i32[E], in fill: c128[E], inout x: c128[E,5],
                       inout total: c128[4], out norm: c128, out swapped: c128[E]) {
      x *= s
      x[e,i] = sum(j, A[i,j] * x[e,j])
      x[e,0] = fill[e]
      total[at[e]] -= x[e,1]
      total[at[0]] *= 2
      norm = sum(e, i, conj(x[e,i]) * x[e,4-i])
      swapped[e] = complex(imag(x[e,2]), real(x[e,2]))
    }"""
    A, x, total, at = (
        gaussian(rng, 5, 5),
        gaussian(rng, 33, 5),
        gaussian(rng, 4),
        rng.integers(0, 4, 33, np.int32),
    )
    found = run(text, device, "x total", A=A, s=1 - 2j, at=at, fill=3j, x=x, total=total)
    x = (1 - 2j) * x @ A.T
    x[:, 0] = 3j
    np.subtract.at(total, at, x[:, 1])
    total[at[0]] *= 2
    for own, expected in zip(found, [x, total, np.vdot(x, x[:, ::-1]), 1j * x[:, 2].conj()], strict=True):
        assert_array_equal(own, expected)


def test_loops_and_tangents_carry_both_parts(device, rng):
    text = """fn square(z) = z * z
    kernel f(in c: c128[N], out last: c128[N], out slope: c128[N]) {
      for p < N {
        z, turns = 0, 0
        while abs(z) < 20 and turns < 4 { z, turns = square(z) + c[p], turns + 1 }
        if turns == 4 { z = -z }
        last[p], slope[p] = z, tangent(square, c[p], 1j)
      }
    }"""
    c = gaussian(rng, 29)
    z, turns = np.zeros_like(c), np.zeros(29)
    for _ in range(4):
        goes = abs(z) < 20
        z, turns = np.where(goes, z * z + c, z), turns + goes
    assert_array_equal(run(text, device, c=c), [np.where(turns == 4, -z, z), 2j * c])


@pytest.mark.parametrize("target", ["reference", "cpu", "sim"])
def test_strides_stacks_and_outputs_that_are_inputs(rng, target):
    kernel = ricci.compile(
        "kernel f(in x: c128[2,N], in y: c128[N], out z: c128[N]) { z = x[0] * y + x[1] }"
    ).f
    parts, storage = [gaussian(rng, 19), gaussian(rng, 19)], gaussian(rng, 38)
    expected = storage.copy()
    expected[::-2] = parts[0] * storage[::-2] + parts[1]
    kernel.on(target)(x=parts, y=storage[::-2], z=storage[::-2])
    assert_array_equal(storage, expected)
    odd = np.arange(39.0)[1:].view(complex)
    assert_array_equal(kernel.on(target)(x=parts, y=odd), parts[0] * odd + parts[1])


@pytest.mark.parametrize("shapes", [((70, 9, 4), (4, 5)), ((2, 300, 200), (200, 150))])
def test_einsum_mixes_types(rng, shapes):
    a, b = gaussian(rng, *shapes[0]), gaussian(rng, *shapes[1])
    for first, second in [
        (a, b),
        (a.astype(np.complex64), np.float32(b.real)),
        (a.real, b.astype(np.complex64)),
    ]:
        assert_array_equal(ricci.einsum("eij,jk->eik", first, second), first @ second, strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_every_library_lends_them(rng, name):
    arrays, x = library(name), gaussian(rng, 9)
    kernel = ricci.compile("kernel f(in a: c128, in x: c128[N], out y: c128[N]) { y = a * x }").f
    for a in (2 + 1j, 2 - 1j, np.complex64(1j), 3):
        assert_array_equal(arrays.numpy(kernel(a, arrays.array(x))), a * x)
    if name.startswith("torch"):
        with pytest.raises(ricci.Error, match="conj"):
            kernel(1, arrays.array(x).conj())


def test_tools_take_them(rng, tmp_path, monkeypatch):
    text = "kernel f(in a: c128, in x: c128[N], out y: c128[N]) {\n  t = x / x\n  y = a * x * t\n}"
    kernel, x = ricci.compile(text).f, complex_normal(rng, 9)
    assert_close(kernel.dump("t")(2j, x)[1], x / x)
    with pytest.raises(ricci.Error, match=r"makes the first NaN, in entry \[3\] of 't'"):
        kernel.check_nan(2j, x * (np.arange(9) != 3))
    assert kernel.explain("cuda:sm_90", a=2j, N=1000).cost.bytes == pytest.approx(32000, abs=16)

    monkeypatch.setenv("RICCI_TUNING_DIR", str(tmp_path))
    assert kernel.tune("cpu", budget=0.1, a=2j, N=1000).seconds > 0
    (tmp_path / "f.ric").write_text(text)
    np.save(tmp_path / "x.npy", x.astype(">c16"))
    command = [sys.executable, "-m", "ricci", "run", "f.ric", "a=1e+1-0.5j", "x=x.npy", "--out", "."]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert_close(np.load(tmp_path / "y.npy"), (10 - 0.5j) * x)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("x = z", "'x' holds f64, but this value is complex"),
        ("x = f64(z)", "no cast to f64"),
        ("x = where(z < 1, 0, 1)", "'<' takes no complex numbers"),
        ("z = sin(z)", "'sin' takes no complex numbers"),
        ("z = pow(z, 0.5)", "takes a whole literal exponent"),
        ("z = max(z, 0)", "'max' takes no complex numbers"),
        ("z = complex(z, 1)", "takes two real numbers"),
        ("z[0] = prod(i, z[i])", "only reduction of complex numbers is 'sum'"),
        ("z min= 1", "have no order"),
        ("z[0] *= 1j", "only real factors"),
        ("z[1j] = 0", "must be an integer"),
        ("let t: c64[N] = z; z = t", "narrowing needs a cast"),
    ],
)
def test_mistakes_are_named(statement, message):
    with pytest.raises(ricci.Error, match=message):
        ricci.compile(f"kernel f(inout z: c128[N], inout x: f64[N]) {{ {statement} }}").f.emit("cpu")
