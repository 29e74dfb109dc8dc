"""Kernels as custom calls in JAX's programs."""

import gc
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from libraries import library
from numpy.testing import assert_array_equal
from support import KERNELS, TEXT, ax_arguments, ax_by_numpy, integers, run_python

import ricci

jax = pytest.importorskip("jax")

X = np.arange(5.0)
Put = Callable[[Any], Any]


@pytest.fixture(params=["cpu", "cuda"])
def put(request: pytest.FixtureRequest) -> Iterator[Put]:
    array = library(f"jax-{request.param}").array
    with jax.default_device(jax.devices(request.param)[0]):
        yield array


@pytest.fixture
def compilations() -> Iterator[list[str]]:
    events: list[str] = []

    def listen(event: str, _: float, **__: Any) -> None:
        if event.endswith("backend_compile_duration"):
            events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


def test_the_declarations_match_jaxs_header() -> None:
    here = Path(__file__).parent
    includes = [f"-I{here.parents[1] / 'src'}", "-isystem", jax.ffi.include_dir()]
    subprocess.run(["c++", "-std=c++20", "-fsyntax-only", *includes, here / "xla_api.cpp"], check=True)


def test_ax_is_the_same_in_and_out_of_jit(put: Put, rng: np.random.Generator) -> None:
    host = ax_arguments(rng) | {"h1": 2.0}
    D, g, u = host["D"], put(host["g"]), put(host["u"])
    ax = ricci.standard("helmholtz").laplace_stored
    bound = ax.bind(D=D)
    for result in [
        bound(g, 2.0, u),
        bound(u=u, h1=2, g=list(g)),
        jax.jit(bound)(g, 2.0, u),
        jax.jit(ax)(put(D), g, 2.0, u),
        jax.jit(lambda u: ax(D, host["g"], 2.0, u))(u),
        jax.jit(lambda g, u: -ax(put(D), tuple(g), 2.0, -u.T))(g, u.T),
    ]:
        assert result.devices() == u.devices()
        assert_array_equal(np.asarray(result), ax_by_numpy(**host), strict=True)


def test_every_kind_of_argument_and_result(put: Put) -> None:
    def calls(x: Any, k: Any, start: Any) -> Any:
        return [
            *KERNELS.moments.dump("square")(x),
            KERNELS.add(x, total=start),
            KERNELS.add(x, total=3),
            KERNELS.gather(x, ricci.one_based(k), N=5),
            KERNELS.twice(k[None], T="i32")[0],
            KERNELS.axpy(1, x[:0], 0),
            ricci.einsum("i,j,", x, k, 2),
            *ricci.EinsumBatch([("i,i", [0, 0]), ("i,i->i", [0, 1])]).bind(1, X)(x),
        ]

    k = np.int32([5, 1])
    expected = [10.0, 30.0, X * X, X + 1, X + 3, X[k - 1], 2 * k, X[:0], 2 * np.outer(X, k), 30.0, X * X]
    for function in (calls, jax.jit(calls)):
        for result, wanted in zip(function(put(X), put(k), 1.0), expected, strict=True):
            assert_array_equal(np.asarray(result), wanted, strict=True)


def test_a_traced_function_runs_inside_jit(put: Put) -> None:
    step = ricci.jit(lambda u, dt: {"u": u + dt * np.roll(u, 1)})
    x = np.float32(X)
    for function in (step, jax.jit(step)):
        assert_array_equal(np.asarray(function(put(x), 2.0)["u"]), x + 2 * np.roll(x, 1), strict=True)


def test_loops_maps_and_a_custom_gradient(put: Put) -> None:
    def triple(x: Any) -> Any:
        return KERNELS.axpy(2, x, x)

    x = put(X)
    assert_array_equal(jax.lax.fori_loop(0, 20, lambda _, x: triple(x), x), 3**20 * X)
    assert_array_equal(jax.vmap(triple, 1)(put(np.outer(X, X[:3]))), 3 * np.outer(X[:3], X))
    with pytest.raises(ValueError, match="`ricci` cannot be differentiated"):
        jax.grad(lambda x: triple(x).sum())(x)
    smooth = jax.custom_vjp(triple)
    smooth.defvjp(lambda x: (triple(x), None), lambda _, seed: (triple(seed),))
    assert_array_equal(jax.grad(lambda x: smooth(x) @ x)(x), 6 * X)


def test_new_numbers_are_exact_and_compile_once(put: Put, compilations: list[str]) -> None:
    module = ricci.compile(
        "kernel f<T>(in a: T, in k: u64, in b: T[N], in x: T[N], out y: T[N], out m: u32) {"
        "  y = a * x + b\n  m = u32(k % 1000) }"
    )
    with jax.enable_x64(False):
        x = put(np.float32(X))
        for turn in [0, 1, 2, 0, 3]:
            y, m = module.f(turn, 2**63 + turn, -0.5 * turn, x)
            assert_array_equal(y, turn * X - 0.5 * turn)
            assert np.asarray(m) == (2**63 + turn) % 1000
        assert len(compilations) == 2
        with pytest.raises(ricci.Error, match="'k'"):
            module.f(1, 0.5, 1, x)


def test_repeated_calls_compile_nothing(put: Put, compilations: list[str]) -> None:
    x, square = put(X), ricci.jit(lambda x: x * x)
    for _ in range(2):
        compilations.clear()
        for result in [
            KERNELS.kernel("axpy")(4, x, 0),
            ricci.einsum("i,", x, 4),
            KERNELS.matvec(4 * np.eye(5), put(X[None])),
            ricci.evaluate(4 * ricci.lazy(x)),
        ]:
            assert_array_equal(np.asarray(result).ravel(), 4 * X)
        assert_array_equal(square(x), X * X)
    assert not compilations


def test_tables_are_never_stale(put: Put, rng: np.random.Generator) -> None:
    host, A = integers(rng, 3, 2), np.eye(2)
    x, traced = put(host), jax.jit(KERNELS.matvec)
    for _ in range(3):
        for result in [KERNELS.matvec(A, x), KERNELS.matvec.bind(A=A)(x), traced(put(A.copy()), x)]:
            assert_array_equal(result, host @ A.T)
        A += integers(rng, 2, 2)


def test_a_program_keeps_its_kernel(put: Put) -> None:
    def once(x: Any) -> Any:
        return ricci.compile(TEXT).matvec.bind(A=2 * np.eye(5))(x)

    x = put(X[None])
    lowered = jax.jit(lambda x: -once(x)).lower(x)
    assert "@ricci" in lowered.as_text()
    jax.clear_caches()
    gc.collect()
    compiled = lowered.compile()
    del lowered
    jax.clear_caches()
    gc.collect()
    assert_array_equal(compiled(x)[0], -2 * X)


def test_jaxs_caches_let_a_dropped_kernel_go() -> None:
    x = library("jax-cpu").array(X)
    dropped = jax.jit(KERNELS.axpy.bind(N=5))
    (key,) = re.findall(r"axpy#\d+", dropped.lower(1.0, x, x).as_text())
    del dropped
    gc.collect()
    with pytest.raises(jax.errors.JaxRuntimeError, match=f"there is no call '{key}'"):
        jax.ffi.ffi_call("ricci", x)(1.0, x, x, key=key)


def test_a_call_takes_its_turn_and_does_not_wait(put: Put) -> None:
    late = jax.jit(lambda x, m: x * jax.lax.fori_loop(0, 50, lambda _, p: p @ m, m, unroll=True)[0, 0])
    heavy = put(np.eye(400 if ricci.device_of(put(X)).is_host else 4096))
    overwrite = jax.jit(lambda x: -x, donate_argnums=0)
    for turn in [1, 2]:
        kernel = KERNELS.axpy.bind(N=5)
        kernel(2, put(X), 0).block_until_ready()
        x = late(put(turn * X), heavy)
        z = kernel(2, x, 0)
        was_ready = z.is_ready()
        del kernel
        overwrite(x)
        jax.clear_caches()
        assert_array_equal(z, 2 * turn * X)
    assert not was_ready


def test_a_stray_index_is_reported(put: Put) -> None:
    x, k = put(X), put(np.int32([1000]))
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="out of range: it is 1000"):
        ricci.wait(KERNELS.gather(x, k))
    ricci.wait(x)


def test_subnormal_numbers_are_kept(put: Put) -> None:
    assert_array_equal(KERNELS.axpy(2, put(5e-324 * X), 0).tolist(), 1e-323 * X)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: KERNELS.axpy(1, x, x[1:]), ricci.Error, "'y'"),
        (lambda x: KERNELS.axpy(1, x), TypeError, "no value is given for 'y'"),
        (lambda x: KERNELS.axpy(1, x, x, w=x), TypeError, "'w'"),
        (lambda x: KERNELS.axpy(1, x, "x"), TypeError, "'y' must be an array, not str"),
        (lambda x: KERNELS.axpy(1, x.astype("float32"), 0), TypeError, "'x'.*f32"),
        (lambda x: KERNELS.axpy(1, x.astype("bfloat16"), 0), TypeError, "'x' holds bfloat16"),
        (lambda x: KERNELS.axpy(1, x, x, z=x), ricci.Error, "'z' is written.*take the result"),
        (lambda x: KERNELS.add(x, x), ricci.Error, "'total' is written.*take the result"),
        (lambda x: KERNELS.moments.dump("cube")(x), ricci.Error, "cube"),
        (lambda x: ricci.einsum("i,i", x, x[1:]), ricci.Error, "einsum"),
    ],
)
def test_mistakes_are_found_before_anything_runs(call: Any, error: type[Exception], message: str) -> None:
    for function in (call, jax.jit(call)):
        with pytest.raises(error, match=message):
            function(library("jax-cpu").array(X))


def test_nothing_is_rounded_or_read_from_a_tracer_in_silence() -> None:
    k = library("jax-cpu").array(np.int32([1]))
    with pytest.raises(TypeError, match="'A' is traced"):
        jax.jit(lambda A: KERNELS.matvec.bind(A=A))(np.eye(2))
    with pytest.raises(TypeError, match="'k' holds int32"):
        jax.jit(lambda k: KERNELS.gather(X, k, M=1))(0.5)
    for call in (lambda k: KERNELS.gather(X, k), lambda k: KERNELS.gather(0.1, k, N=2)):
        for function in (call, jax.jit(call)):
            with jax.enable_x64(False), pytest.raises(TypeError, match="jax_enable_x64"):
                function(k)


def test_the_interpreter_exits_with_calls_under_way(put: Put) -> None:
    done = run_python(f"""
        import jax
        x = jax.device_put(np.ones(10**6), jax.devices({put(X).device.platform!r})[0])
        for _ in range(50):
            x = k.axpy(0.5, x, 1)
    """)
    assert done.returncode == 0, done.stderr


def test_sharded_arrays() -> None:
    done = run_python("""
        import jax
        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_num_cpu_devices", 2)
        mesh, split = jax.sharding.Mesh(jax.devices(), ["e"]), jax.P("e")
        x = jax.device_put(np.arange(6.0), jax.NamedSharding(mesh, split))
        triple = lambda x: k.axpy(2, x, x)
        for function in (triple, jax.jit(jax.shard_map(triple, mesh=mesh, in_specs=split, out_specs=split))):
            np.testing.assert_array_equal(function(x), 3 * np.arange(6.0))
    """)
    assert done.returncode == 0, done.stderr
