"""Traced functions: their arguments, results and captures."""

import functools
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pytest
from libraries import NAMES, Library, library
from numpy.testing import assert_array_equal

import ricci

X = np.arange(4.0)
WEIGHTS = np.ones(4)


@pytest.fixture(params=NAMES)
def each(request: pytest.FixtureRequest) -> Library:
    return library(request.param)


def jit(function: Any, **options: Any) -> ricci.Function:
    """On the target that compiles nothing."""
    return ricci.jit(function, **options).on("reference")


def test_a_function_is_traced_once_for_each_signature() -> None:
    traces = 0

    @jit
    def step(x: Any, dt: Any, backwards: bool) -> Any:
        nonlocal traces
        traces += 1
        return x - dt if backwards else x + dt

    signatures = [(X, 0.5, False), (X[1:], 0.5, False), (X, 2, False), (X, 2, True), (X > 0, 2, True)]
    for x, dt, backwards in signatures:
        for a, b in ((x, dt), (x[::-1], dt + 1)):
            assert_array_equal(step(a, b, backwards), a - b if backwards else a + b, strict=True)
    assert traces == len(signatures)


def test_signatures_keep_their_traces_side_by_side(monkeypatch: pytest.MonkeyPatch) -> None:
    negated = jit(lambda x: -x)
    for x in (X, X[1:]):
        negated(x)
    monkeypatch.delattr(ricci.Lazy, "__neg__")
    for x in (X + 1, X[:0:-1]):
        assert_array_equal(negated(x), -x)


class State(NamedTuple):
    u: Any
    t: Any


def test_containers_go_in_and_come_out() -> None:
    @jit
    def advance(state: State, terms: dict[str, Any], *more: Any, label: str | None = None) -> Any:
        return {"state": State(state.u * terms["a"][1], state.t + 1), "more": [sum(more), label, 3], "x": X}

    for terms in ({"a": [None, X], "b": 1.0}, {"b": X, "a": (1, X)}):
        result = advance(State(X, 2.0), terms, X, 1, label="hello")
        assert isinstance(result["state"], State)
        np.testing.assert_equal(result, {"state": State(X * X, 3), "more": [X + 1, "hello", 3], "x": X})
    assert advance.__name__ == "advance"
    ring: list[Any] = []
    ring.append(ring)
    with pytest.raises(ricci.Error, match="nested more than"):
        advance(ring)


def test_static_arguments_keep_their_values() -> None:
    def smooth(x: Any, steps: int, weights: Any) -> Any:
        for _ in range(steps):
            x = x * weights[0] if weights[1] > 0 else -x
        return x

    function, weights = jit(smooth, static=("steps", 2)), np.array([2.0, 1])
    assert_array_equal(function(X, 2, weights), 4 * X)
    assert_array_equal(function(X, weights=[3, 1], steps=1), 3 * X)
    weights[1] = 0
    assert_array_equal(function(X, 2, weights), X)
    with pytest.raises(TypeError, match=r"jit\(static"):
        jit(smooth)(X, 2, weights)
    signed = jit(lambda x, zero: np.copysign(x * 1, zero), static="zero")
    for zero in 0.0, -0.0:
        assert_array_equal(signed(X, zero), np.copysign(X, zero))
    with pytest.raises(ricci.ArgumentError, match="static names step,"):
        ricci.jit(static="step")(smooth)


def test_out_is_filled_and_returned() -> None:
    swap, a, b = jit(lambda a, b: (b + 1, a * 2)), X.copy(), -X
    first, second = swap(a, b, out=(a, b))
    assert first is a
    assert second is b
    assert_array_equal([a, b], [1 - X, 2 * X])
    assert jit(np.negative)(X, out=a) is a
    with pytest.raises(ricci.ArgumentError, match="laid out"):
        swap(a, b, out=a)
    with pytest.raises(ricci.Error, match="overlap"):
        jit(np.negative)(a[1:], out=a[:-1])


def test_a_write_to_an_argument_reaches_the_callers_array() -> None:
    @jit
    def step(u: Any, dt: float, out: Any) -> Any:
        u[1:] += dt * u[:-1]
        dt *= 2
        np.multiply(u, dt, out=out)
        return u

    u, out = X.copy(), np.empty(4)
    assert step(u, 1.0, out=out) is u
    assert_array_equal([u, out], [[0, 1, 3, 5], [0, 2, 6, 10]])
    assert jit(lambda u: u.fill(7))(u) is None
    assert_array_equal(u, 7)


def test_a_function_called_inside_another_joins_its_kernel() -> None:
    inner = ricci.jit(lambda x, y: (x.at[0].set(9) + y, y))

    @jit
    def outer(x: Any) -> Any:
        a, b = x * 1, x * 2
        inner(X, a, out=(a, b))
        return a * b

    assert_array_equal(outer(X), [0, 2, 8, 18])
    assert len(outer.trace(X).explain("cuda:sm_90").launches) == 1


def weighted(x: Any) -> Any:
    return x * (WEIGHTS / WEIGHTS.sum())


def test_a_global_is_never_stale(monkeypatch: pytest.MonkeyPatch) -> None:
    function = jit(lambda x: weighted(x))
    assert_array_equal(function(X), X / 4)
    monkeypatch.setitem(globals(), "WEIGHTS", np.array([1.0, 1, 0, 0]))
    assert_array_equal(function(X), [0, 0.5, 0, 0])
    WEIGHTS[:] = 0, 0, 0, 8
    assert_array_equal(function(X), [0, 0, 0, 3])


@dataclass(slots=True)
class Slotted:
    w: Any

    @property
    def doubled(self) -> Any:
        return 2 * self.w

    def __call__(self, x: Any) -> Any:
        return x * self.doubled


@pytest.mark.parametrize("dtype", ["float64", "int8"])
def test_an_array_is_never_stale_however_it_is_reached(dtype: str) -> None:
    w = np.ones(4, dtype)
    module = ModuleType("settings")
    vars(module)["w"] = w
    nest, holder = {"a": [(w,)]}, SimpleNamespace(inner=Slotted(w))
    functions = [
        lambda x: x * (2.0 * w),
        lambda x: x * 2 * float(w[0]),
        lambda x, v=w: x * (2.0 * v),
        lambda x: x * (2.0 * nest["a"][0][0]),
        lambda x: x * (2.0 * module.w),
        lambda x: x * (1.0 * holder.inner.doubled),
        functools.partial(lambda v, x: x * (2.0 * v), w),
    ]
    if dtype == "float64":
        borrowed, inner = ricci.lazy(w), ricci.jit(lambda x: x * w)
        functions += [Slotted(w), Slotted(w).__call__, lambda x: 2 * inner(x), lambda x: 2 * x * borrowed]
    traced = [jit(function) for function in functions]
    for value in (1, 3, 0):
        w[:] = value
        assert_array_equal([function(X) for function in traced], [2 * value * X] * len(traced))


def test_a_name_that_is_bound_anew_is_never_stale() -> None:
    class Model:
        shift = 1.0

        @ricci.jit
        def apply(self, x: Any) -> Any:
            return scale * x + self.shift + sum(terms)

    model, scale, terms = Model(), 2.0, [0.0]
    assert_array_equal(model.apply(X), 2 * X + 1)
    scale = 3.0
    assert_array_equal(model.apply(X), 3 * X + 1)
    Model.shift = 2.0
    assert_array_equal(model.apply(X), 3 * X + 2)
    model.shift = 4.0
    assert_array_equal(model.apply(X), 3 * X + 4)
    terms.append(1.0)
    assert_array_equal(model.apply(X), 3 * X + 5)


@pytest.mark.parametrize(
    ("setup", "factor", "change"),
    [
        ("c = SimpleNamespace()", "getattr(c, 'a', 1)", "c.a = 2"),
        ("c = SimpleNamespace(a=1)", "sum(vars(c).values())", "c.a = 2"),
        ("class A: a = 1\nclass B(A): pass\nc = B()", "c.a", "B.a = 2"),
        ("c = dict(a=1, b=2)", "list(c.values())[0]", "c['a'] = c.pop('a')"),
        ("d = {0: 1}; c = MappingProxyType(d)", "c[0]", "d[0] = 2"),
        ("c = ChainMap({}, {0: 1})", "c[0]", "c[0] = 2"),
        ("c = UserList([1])", "c[0]", "c[0] = 2"),
        ("c = np.array([[1], None], object)", "c[0][0]", "c[0][0] = 2"),
        ("def c(a=1): return a", "c()", "c.__defaults__ = (2,)"),
        ("def c(): return 1", "c()", "c.__code__ = (lambda: 2).__code__"),
        ("", "abs(1)", "def abs(a): return 2"),
    ],
)
def test_a_change_of_structure_is_never_stale(setup: str, factor: str, change: str) -> None:
    scope: dict[str, Any] = {"__name__": "user", "np": np}
    exec(f"from collections import *\nfrom types import *\n{setup}", scope)
    function = jit(eval(f"lambda x: x * {factor}", scope))
    assert_array_equal(function(X), X)
    exec(change, scope)
    assert_array_equal(function(X), 2 * X)


def test_a_function_and_its_captures_are_freed() -> None:
    def make() -> Any:
        w = np.ones(4)
        borrowed = ricci.lazy(w)
        function = jit(lambda x: x * borrowed if function else x)
        function(X)
        return weakref.ref(w)

    reference = make()
    gc.collect()
    assert reference() is None


def test_results_are_of_the_callers_kind(each: Library) -> None:
    matrix, picks = np.arange(16.0).reshape(4, 4), np.array([3, 0, 0])
    x, shift = each.array(X), each.array(-X)
    results = ricci.jit(lambda x, a: [(matrix @ x)[picks] * a, np.cumsum(x * shift), x.argmax()])(x, 2.0)
    for result, expected in zip(
        results, [2 * (matrix @ X)[picks], np.cumsum(-X * X), np.int64(3)], strict=True
    ):
        assert type(result) is type(x)
        assert ricci.device_of(result) == ricci.device_of(x)
        assert_array_equal(each.numpy(result), expected, strict=True)
    assert_array_equal(each.numpy(ricci.evaluate(ricci.lazy(x) - shift)), 2 * X)


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda", "cupy-cuda"])
def test_what_another_library_computes_from_a_capture_is_never_stale(name: str) -> None:
    of = library(name)
    x, w = of.array(X), of.array(np.ones(4))
    direct, derived = ricci.jit(lambda x: w * x * 2), ricci.jit(lambda x: x * (w + w))
    for value in (1, 5):
        w[:] = value
        assert_array_equal([of.numpy(direct(x)), of.numpy(derived(x))], [2 * value * X] * 2)
    ricci.jit(lambda x: x.__iadd__(1))(x)
    assert_array_equal(of.numpy(x), X + 1)


def test_an_array_on_a_device_is_read_afresh() -> None:
    try:
        x, w = ricci.Array(X, "opencl"), ricci.Array(X, "opencl")
    except ricci.Error:
        pytest.skip("there is no OpenCL device")
    scaled = ricci.jit(lambda x: x * w + WEIGHTS)
    assert_array_equal(scaled(x), X * X + 1)
    ricci.jit(np.negative)(x, out=w)
    assert_array_equal(scaled(x), 1 - X * X)


def test_a_traced_call_can_be_read_and_tuned(monkeypatch: pytest.MonkeyPatch, tmp_path: Any) -> None:
    monkeypatch.setenv("RICCI_TUNING_DIR", str(tmp_path))
    x = np.ones((300, 4))
    call = ricci.jit(lambda x, a: a * x @ X).trace(x, 2.0)
    kernel = ricci.compile(call.source).kernel()
    assert_array_equal(kernel.on("reference")(constant0=X, **call.arguments), np.full(300, 12))
    assert "__global__" in call.emit("cuda:sm_90")
    assert "recipe" in call.emit(stage="schedule")
    assert len(call.explain("cuda:sm_90").launches) == 1
    assert call.tune("cpu", budget=0.5).key


def test_threads_share_a_function() -> None:
    function = jit(lambda x: x.sum() * X[1])
    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(lambda count: function(np.ones(count % 40)), range(200)))
    assert totals == [count % 40 for count in range(200)]
