"""The order of work on a GPU. A slow kernel holds each stream back, so what is out of order comes first."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pytest
from libraries import library
from numpy.testing import assert_array_equal
from support import KERNELS

import ricci

X = np.arange(1.0, 1001.0)
# The first turn loads code and allocates, which waits for the device and so would hide a fault.
TURNS = [1, 2]
CYCLES = 200_000_000
SPIN = 'extern "C" __global__ void spin(long long n) { for (long long t = clock64(); clock64() - t < n;); }'


class Side:
    """A library with a non-blocking stream, which the default stream does not wait for."""

    def __init__(self, package: str) -> None:
        self.library = library(f"{package}-cuda")
        cuda = self.library.module.cuda
        if package == "torch":
            self.stream = cuda.Stream()
            self.current: AbstractContextManager[Any] = cuda.stream(self.stream)
            self.delay = lambda: cuda._sleep(CYCLES)
            self.is_idle = self.stream.query
        else:
            self.stream = self.current = cuda.Stream(non_blocking=True)
            spin = self.library.module.RawKernel(SPIN, "spin")
            self.delay = lambda: spin((1,), (1,), (np.int64(CYCLES),))
            self.is_idle = lambda: self.stream.done

    def late(self, values: np.ndarray) -> Any:
        """An array on the current stream, which holds zeros for now."""
        source, array = self.library.array(values), self.library.array(0 * values)
        self.stream.synchronize()
        self.delay()
        array += source
        return array


@pytest.fixture(params=["torch", "cupy"])
def side(request: pytest.FixtureRequest) -> Side:
    return Side(request.param)


def test_a_call_takes_its_turn_on_the_current_stream_and_does_not_wait(side: Side) -> None:
    outer = ricci.Einsum("i,i->i")
    with side.current:
        for turn in TURNS:
            x = side.late(turn * X)
            z = outer(KERNELS.axpy(2, x, x), x)
            x *= 0
            is_idle = side.is_idle()
            assert_array_equal(side.library.numpy(z), 3 * (turn * X) ** 2)
    assert not is_idle


def test_an_input_that_is_dropped_is_read_before_it_is_reused(side: Side) -> None:
    with side.current:
        for turn in TURNS:
            z = KERNELS.axpy(2, side.late(turn * X), 0)
            litter = [side.library.module.full_like(z, -1) for _ in range(4)]
            assert_array_equal(side.library.numpy(z), 2 * turn * X)
            del litter


def test_copies_wait_for_the_stream_that_writes_their_source(side: Side) -> None:
    A = X[:4].reshape(2, 2)
    with side.current:
        x = side.library.array(np.eye(2))
        for turn in TURNS:
            assert_array_equal(side.library.numpy(KERNELS.matvec(side.late(turn * A), x)), turn * A.T)
            assert_array_equal(side.library.numpy(KERNELS.matvec.bind(A=side.late(turn * A))(x)), turn * A.T)
            assert_array_equal(ricci.Array(side.late(turn * A), "cpu"), turn * A)


def test_arrays_of_two_libraries_on_two_streams() -> None:
    first, second = Side("torch"), Side("cupy")
    with first.current, second.current:
        x = first.library.array(X)
        for turn in TURNS:
            assert_array_equal(first.library.numpy(KERNELS.axpy(1, x, second.late(turn * X))), (1 + turn) * X)
            total = second.library.array(X)
            KERNELS.add(first.late(turn * X), total)
            assert_array_equal(second.library.numpy(total), (1 + turn) * X)


def test_an_export_is_ordered_before_the_consumers_stream(side: Side) -> None:
    x, total = ricci.Array(X, "cuda"), ricci.Array(0 * X, "cuda")
    for turn in TURNS:
        side.delay()
        KERNELS.add(x, total)
        with side.current:
            assert_array_equal(side.library.numpy(side.library.module.from_dlpack(total)), turn * X)


def test_beside_another_library_jax_is_waited_for_and_may_then_reuse_its_buffer() -> None:
    of, default = library("jax-cuda"), Side("cupy")
    jax = of.module
    heavy = of.array(np.eye(4096))
    late = jax.jit(lambda x, m: x * jax.lax.fori_loop(0, 20, lambda _, p: p @ m, m)[0, 0])
    overwrite = jax.jit(lambda x: -x, donate_argnums=0)
    total = default.library.array(0 * X)
    for turn in TURNS:
        z = KERNELS.axpy(2, late(of.array(turn * X), heavy), default.library.array(0 * X))
        assert_array_equal(z, 2 * turn * X)
        x = of.array(X) + 0
        default.delay()
        KERNELS.add(x, total)
        overwrite(x).block_until_ready()
        assert_array_equal(total.get(), turn * X)


def test_wait_reports_a_stray_index_once(side: Side) -> None:
    with side.current:
        y = KERNELS.gather(side.library.array(X), side.library.array(np.int32([1000])))
        with pytest.raises(ricci.Error, match="out of range: it is 1000"):
            ricci.wait(y)
        ricci.wait(y)


def test_a_call_is_captured_in_a_torch_graph() -> None:
    side = Side("torch")
    torch = side.library.module
    with side.current:
        x = side.library.array(X)
        KERNELS.axpy(2, x, x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side.stream):
        z = KERNELS.axpy(2, x, x)
    x *= 5
    graph.replay()
    assert_array_equal(side.library.numpy(z), 15 * X)
