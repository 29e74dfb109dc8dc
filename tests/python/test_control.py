"""`if` and `while`, against the same programs in Python."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import integers, run

import ricci

COLLATZ = """kernel collatz(in start: i64[N], out turns: i32[N], out highest: i64[N]) {
  for p < N {
    x, count, top = start[p], i32(0), start[p]
    while x != 1 limit 120 {
      if x % 2 == 0 { x = quotient(x, 2) } else {
        x = 3 * x + 1
        top = max(top, x)
      }
      count += 1
    }
    turns[p], highest[p] = count, top
  }
}"""


def orbit(x):
    return [x] if x == 1 else [x, *orbit(3 * x + 1 if x % 2 else x // 2)]


def test_each_point_takes_its_own_turns(device):
    orbits = [orbit(x) for x in range(1, 98)]
    assert_array_equal(
        run(COLLATZ, device, start=np.arange(1, 98)), [[len(o) - 1 for o in orbits], [max(o) for o in orbits]]
    )


def test_a_loop_that_never_ends_reports_its_limit(device):
    with pytest.raises(ricci.Error, match="has not ended within its limit"):
        run(COLLATZ, device, start=np.array([5, 0, 7]))
    assert_array_equal(run(COLLATZ, device, start=np.array([8]))[0], [3])


def test_without_a_limit_many_points_end_soon(device):
    text = "kernel f(inout x: f64[N]) { for p < N { y = x[p]; while y > 0 { y += 1 }; x[p] = y } }"
    count = 1 if device.target.startswith("sim") else 1000
    with pytest.raises(ricci.Error, match=r"within its limit.*1000000"):
        run(text, device, "x", x=np.ones(count))


def test_branches_guard_reads_and_writes(device, rng):
    text = """kernel f(in k: i32[N], in x: f64[M], inout y: f64[N], out z: f64[N], inout bins: f64[M]) {
      for p < N {
        if k[p] < 0 { t = 1.0 } else if k[p] < M {
          t = x[k[p]]
          y[p] += t
          bins[k[p]] += 1
        } else { t = 2.0 }
        z[p] = t
      }
    }"""
    k, x, y = rng.integers(-3, 9, 50, np.int32), integers(rng, 6), integers(rng, 50)
    inside, taken = (k >= 0) & (k < 6), x[k % 6]
    found = run(text, device, "y bins", k=k, x=x, y=y, bins=np.zeros(6))
    assert_array_equal(found[::2], [y + inside * taken, np.select([k < 0, inside], [1, taken], 2)])
    assert_array_equal(found[1], np.bincount(k[inside], minlength=6))


def test_what_both_arms_write_counts(device):
    text = """kernel f(in x: f64[N], out y: f64[N,3]) {
      for p < N {
        if x[p] > 0 { y[p,0] = 1; y[p,1] = y[p,0] + 1 } else if x[p] < 0 { y[p, c < 2] = 5 } else { y[p] = 7 }
        y[p,2] = 3
      }
    }"""
    assert_array_equal(run(text, device, x=np.array([1.0, -1, 0])), [[1, 2, 3], [5, 5, 3], [7, 7, 3]])


def test_loops_nest_carry_arrays_and_have_tangents(device, rng):
    text = """fn root(a) {
      x = a
      while abs(x * x - a) > 1e-14 * a { x = (x + a / x) / 2 }
      return x
    }
    kernel f(in a: f64[N], in link: i32[N], out y: f64[N,2], out slope: f64[N]) {
      for p < N {
        at, total = p, [0.0, 0.0]
        while at >= 0 {
          total += [root(a[at]), 1]
          at = link[at]
        }
        y[p], slope[p] = total, tangent(root, a[p], 1)
      }
    }"""
    a, link = rng.uniform(2, 50, 21), rng.integers(-1, np.arange(21)).astype(np.int32)
    expected = np.zeros((22, 2))
    for p in range(21):
        expected[p] = expected[link[p]] + [np.sqrt(a[p]), 1]
    y, slope = run(text, device, a=a, link=link)
    assert_allclose(y, expected[:21], rtol=1e-14)
    assert_allclose(slope, 0.5 / np.sqrt(a), rtol=1e-12)
    link[5] = 21
    with pytest.raises(ricci.Error, match="out of range"):
        run(text, device, a=a, link=link)


def test_a_nan_from_a_loop_is_traced():
    text = "kernel f(inout x: f64[N]) { for p < N {\n y = x[p]\n while y > -5 { y = log(y) }\n x[p] = y } }"
    with pytest.raises(ricci.Error, match=r"first NaN.*'y' for p = 1"):
        ricci.compile(text).f.check_nan(np.array([-9.0, 3.0]))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("if x > 0 { y = 1 }", "must be one bool"),
        ("if x[0] { y = 1 }", "must be a bool"),
        ("if x[0] > 0 { y = 1 }", "'y' is never written"),
        ("for p < N { if x[p] > 0 { y[p] = 1 } else { y[N-1-p] = 2 } }", "'y' is never written"),
        ("for p < N { if x[p] > 0 { y[p] = 1; y[p] = y[N-1-p] } else { y[p] = 2 } }", "may not be written"),
        ("if x[0] > 0 { t = 1 }; y = t", "unknown name 't'"),
        ("y = x; while y[0] > 0 { y -= 1 }", "carries at most 256 numbers"),
        ("y = x; for p < N { while y[p] > 0 { y[p] -= 1 } }", "lies outside its block"),
        ("t = 1; while t > 0 limit i64(x[0]) { t -= 1 }; y = t", "limit may depend only on sizes"),
        ("t = [1, 2]; while t[0] > 0 { t = [1, 2, 3] }; y = 0", "cannot change the shape"),
    ],
)
def test_mistakes_are_named(body, message):
    with pytest.raises(ricci.Error, match=message):
        ricci.compile(f"kernel f(in x: f64[N], out y: f64[N]) {{ {body} }}").f.emit("cpu")
