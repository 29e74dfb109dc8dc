"""NumPy's vocabulary on lazy arrays, where random programs do not reach: edge values, views and refusals."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ricci

UNARY = """
    absolute arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil conjugate cos cosh deg2rad exp exp2
    expm1 fabs floor isfinite isinf isnan log log10 log1p log2 logical_not negative positive rad2deg rint
    sign signbit sin sinh sqrt square tan tanh trunc
"""
BINARY = """
    add arctan2 copysign divide equal float_power floor_divide fmax fmin fmod greater heaviside hypot
    logaddexp logaddexp2

    less_equal logical_and logical_xor maximum minimum multiply not_equal remainder subtract
"""
EDGES = {
    "float64": [-np.inf, -7.5, -1, -0.0, 0, 0.1, 0.5, 1, 2.5, 1e300, np.inf, np.nan],
    "float32": [-np.inf, -7.5, -1, -0.0, 0, 0.1, 0.5, 1, 2.5, 1e30, np.inf, np.nan],
    "int32": [-(2**31), -7, -1, 0, 1, 2, 7, 2**31 - 1],
    "uint64": [0, 1, 2, 7, 2**63, 2**64 - 1],
}


def assert_as_numpy(function: Callable[..., Any], *arguments: Any, device: str = "reference") -> None:
    with np.errstate(all="ignore"):
        expected = function(*map(np.copy, arguments))
    results = ricci.jit(function).on(device)(*map(np.copy, arguments))
    pairs = (
        zip(results, expected, strict=True) if isinstance(expected, list | tuple) else [(results, expected)]
    )
    for place, (result, wanted) in enumerate(pairs):
        if wanted.dtype.kind == "f":
            assert_allclose(
                result, wanted, 8 * np.finfo(wanted.dtype).eps, strict=True, err_msg=f"result {place}"
            )
        else:
            assert_array_equal(result, wanted, strict=True, err_msg=f"result {place}")


@pytest.mark.parametrize("device", ["reference", "cpu"])
@pytest.mark.parametrize("dtype", EDGES)
def test_ufuncs_at_the_edges_of_each_type(dtype: str, device: str) -> None:
    def every_ufunc(x: Any, y: Any) -> list[Any]:
        return [getattr(np, name)(x) for name in UNARY.split()] + [
            getattr(np, name)(x, y) for name in BINARY.split()
        ]

    x, y = np.meshgrid(*[np.array(EDGES[dtype], dtype)] * 2)
    assert_as_numpy(every_ufunc, x, y, device=device)


def test_integers_compare_exactly_whatever_their_types() -> None:
    large, signed = np.uint64([0, 2**63, 2**63 - 1]), np.int64([-1, 2**63 - 1, 2**63 - 1])
    assert_as_numpy(
        lambda u, s: [u > s, s >= u, u == s, u > -1, s.astype("int32") < 2**40, u / -1], large, signed
    )
    assert_array_equal(ricci.jit(operator.lt)(np.int32([1, 2]), 2**32), [True, True])


def test_pythons_numbers_give_way_and_numpys_do_not() -> None:
    def scaled(x: Any, a: Any) -> list[Any]:
        return [x * (a / 2 + 1), x * np.sqrt(a), x**2, x ** np.int64(2), x + np.zeros_like(x, shape=())]

    x = np.float32([1, 2])
    for a in (4, 4.0, np.float32(4), np.float64(4), np.int32(4)):
        for result, expected in zip(ricci.jit(scaled).on("reference")(x, a), scaled(x, a), strict=True):
            assert_array_equal(result, expected, strict=True)


FUNCTIONS = """
    np.tensordot(x, x, ([0, 2], [0, 2])); np.tensordot(x, x[0], 2); np.inner(x, x[0]); np.vdot(x, x)
    x.dot(2); np.outer(x[0], [1, 2]); np.cross(x[..., 1:], [1, 0, 2]); np.cross(x, x[::-1], axis=1)
    np.vecdot(x, x); np.einsum(x, [0, 1, 2], x, [0, 3, 2]); ricci.einsum('ijk->ki', x); np.trace(x, 1, 1, 2)
    x.mT; np.hstack([x, x]); np.hstack([x[0, 0], 1]); np.vstack([x[0], x[1, 0]])
    np.column_stack([x[0], x[1, :, 0]]); np.append(x, 1); np.split(x, 2, -1)[1]; np.split(x, [1, -1], 2)[1]
    np.atleast_2d(x[0, 0]); x.swapaxes(0, -1); np.expand_dims(x, (0, -1)); x.reshape(4, 6, order='F')
    x.T.flatten(); np.broadcast_arrays(x, [[1], [2], [3]])[1]; np.take(x, [[1], [-1]], 1); x.take(5)
    np.take_along_axis(x, x.argmax(1, keepdims=True), 1); x.repeat([2, 1], 0); np.roll(x, (1, 2), (0, 2))
    np.pad(x, 1, constant_values=(5, 6)); np.pad(x, (3, 1), 'symmetric'); np.diff(x, 2)
    x[[1, 0], :, np.int8([2, 3])]; x[np.eye(2, 3) > 0]; x[..., [True, False, True, True]]; x[[]]; x[: 10**30]
    (x / 7).round(2); np.clip(x, None, x[0]); np.isclose(x, x[0] + 1e-9); np.allclose(x, x)
    np.reciprocal(x + 30); np.linalg.norm(x, 1, 0); np.linalg.norm(x, -np.inf, 1); np.linalg.norm(x, 0, 2)
    np.linalg.norm(x[0], 'fro'); x.std(1, ddof=1); x.sum(dtype=np.float32); np.add.reduce(x)
    np.maximum.reduce(x, None); x.prod((0, 2)); np.full_like(x, 2.5, int); np.ones(3, like=x)
    np.full((2, 4), x[0, 0], like=x); np.array([x[0], x[1]], like=x); np.add(x, 1, dtype='float32')
    np.multiply(x, 2, out=np.empty_like(x)); sum(row * len(row) for row in x)
    np.where(x > 0, x, np.nan).argmin(2); np.ones(np.shape(x), np.result_type(x, 1), like=x); 2**x; x.real
"""


@pytest.mark.parametrize(
    "expression", [e.strip() for line in FUNCTIONS.strip().splitlines() for e in line.split(";")]
)
def test_a_function_of_numpys(expression: str, rng: np.random.Generator) -> None:
    function = eval(f"lambda x: {expression}")
    x = rng.integers(-9, 10, (2, 3, 4)).astype(float)
    assert_allclose(ricci.jit(function).on("sim")(x), function(x), 1e-14, strict=True)


def test_a_write_is_seen_by_the_views_that_numpy_would_share() -> None:
    def scribble(x: Any) -> list[Any]:
        y = x + 0
        row, flat, turned, gathered, entry = y[1], y.reshape(-1), y.T, y[[1]], y[1, 1]
        row[1:] += 10
        turned[0] = -1
        flat[::5] *= 2
        y[y > 20] = 0
        y[[0, 0], [2, 2]] += 1
        np.add.at(y, ([2, 2], 3), 1)
        entry += 100
        y[1:, :2] = y[:-1, :2]
        return [y, row, flat, turned, gathered, entry, x]

    assert_as_numpy(scribble, np.arange(12.0).reshape(3, 4))


def test_evaluation_reads_what_is_borrowed_afresh() -> None:
    a, b = np.arange(3.0), np.ones(3)
    total = ricci.lazy(a) + b
    a[0] = b[0] = 5
    assert_array_equal(ricci.evaluate(total), [6, 2, 3])
    results = ricci.evaluate({"sum": total.sum(), "twice": [2 * total]}, out={"sum": None, "twice": [b]})
    assert results["sum"] == 11
    assert results["twice"][0] is b
    assert_array_equal(b, [12, 4, 6])
    assert_array_equal(ricci.evaluate(ricci.jit(np.negative)(total), device="sim"), [-6, -2, -3])
    assert_array_equal(ricci.evaluate(ricci.constant([5, 6, 7])[ricci.lazy(a).argmin()]), 6)


def add_to_numpy(x: Any) -> Any:
    total = np.zeros(x.shape)
    total += x
    return total


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if x.sum() > 0 else -x, "use np.where"),
        (lambda x: x[: x.argmax()], "a slice's bound"),
        (lambda x: math.sin(x[0, 0]), "rather than math's"),
        (lambda x: np.array([x, x]), "use np.stack"),
        (add_to_numpy, "np.zeros_like"),
        (lambda x: x[x > 0], "no shape may depend on data"),
        (lambda x: np.where(x), "no shape may depend"),
        (np.sort, "do not support numpy.sort"),
        (np.linalg.inv, "do not support numpy.linalg.inv"),
        (np.add.accumulate, "do not support numpy.add.accumulate"),
        (np.spacing, "no pointwise operation 'spacing'"),
        (lambda x: np.add(x, x, where=x > 0), "takes no where"),
        (lambda x: x.sum(initial=1), "sum.* 'initial'"),
        (lambda x: x.astype(np.float16), "float16, but Ricci's types"),
        (lambda x: x * 1j, "lazy arrays cannot hold c128"),
        (lambda x: x.astype(int) & 1, "only bools"),
        (lambda x: x.astype(np.int32) + 2**40, "does not fit i32"),
        (lambda x: x.astype(int).__iadd__(0.5), "float64 cannot be written to an array of int64"),
        (lambda x: x.T.reshape(-1).fill(0), "add copy"),
        (lambda x: np.broadcast_to(x, (2, 2, 3)).fill(0), "read-only"),
        (lambda x: x + x.T, r"\[2,3\] and \[3,2\] do not broadcast"),
        (lambda x: x[2], "index 2 is out of range"),
        (lambda x: x[[0, 2]], "range"),
        (lambda x: x[[-3]], "range"),
        (lambda x: x[:0][[0]], "range"),
        (lambda x: x[np.ones(3, bool)], "does not fit the shape"),
        (lambda x: x[0.5], "must hold integers"),
        (ricci.evaluate, "has no value here"),
        (lambda x: {x.shape}, "a result is a set"),
    ],
)
def test_what_cannot_be_done_is_named(function: Callable[[Any], Any], message: str) -> None:
    with pytest.raises((ricci.Error, TypeError), match=message):
        ricci.jit(function).on("reference")(np.ones((2, 3)))
