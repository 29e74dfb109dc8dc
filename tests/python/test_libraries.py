"""Other libraries' arrays, in and out without a copy."""

import ctypes
import gc
from typing import Any

import numpy as np
import pytest
from libraries import NAMES, Library, library
from numpy.testing import assert_array_equal
from support import KERNELS, ax_arguments, ax_by_numpy, integers

import ricci
from ricci import fem

X = np.arange(5.0)


@pytest.fixture(params=NAMES)
def each(request: pytest.FixtureRequest) -> Library:
    return library(request.param)


def assert_like(result: Any, like: Any, expected: Any, of: Library) -> None:
    assert type(result) is type(like)
    assert result.__dlpack_device__() == like.__dlpack_device__()
    assert_array_equal(of.numpy(result), expected, strict=True)


def test_ax_gives_the_callers_kind_of_array(each: Library, rng: np.random.Generator) -> None:
    host = ax_arguments(rng)
    given = {name: each.array(array) for name, array in host.items()}
    ax = ricci.standard("helmholtz").laplace_stored
    for change in ({}, {"D": host["D"]}, {"g": [each.array(factor) for factor in host["g"]]}):
        assert_like(ax(**given | change), given["u"], ax_by_numpy(**host), each)


def test_every_result_is_of_the_callers_kind(each: Library) -> None:
    x = each.array(X)
    results = KERNELS.moments.dump("square")(x)
    for result, expected in zip(results, [10.0, 30.0, X * X], strict=True):
        assert_like(result, x, expected, each)
    assert_like(KERNELS.add(x, total=1), x, X + 1, each)
    assert_like(KERNELS.axpy(1, each.array(X[:0]), 0), x, X[:0], each)
    assert_like(ricci.einsum("i,j", x, x), x, np.outer(X, X), each)
    assert_like(ricci.einsum("i,", x, 2), x, 2 * X, each)
    whole = np.int32([[1, 2]])
    assert_like(KERNELS.twice(each.array(whole)), x, 2 * whole, each)


def test_helmholtz_runs_where_its_field_lives(each: Library) -> None:
    nodes = fem.node_coordinates(fem.demo_mesh(), 3)
    geometry, x = fem.Geometry(each.array(nodes)), each.array(nodes[0])
    w = fem.Helmholtz(geometry).apply(x)
    assert type(w) is type(x)
    assert np.vdot(nodes[0], each.numpy(w)) == pytest.approx(geometry.volume, rel=1e-12)


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda", "cupy-cuda"])
def test_strided_outputs_are_written_in_place(name: str, rng: np.random.Generator) -> None:
    of, host = library(name), integers(rng, 4, 3)
    canvas = of.array(np.zeros((3, 9)))
    window = canvas[:, 1::2]
    assert KERNELS.twice(of.array(host).T, window) is window
    expected = np.zeros((3, 9))
    expected[:, 1::2] = 2 * host.T
    assert_array_equal(of.numpy(canvas), expected)


def test_cupy_arrays_may_run_backwards() -> None:
    of = library("cupy-cuda")
    assert_array_equal(of.numpy(KERNELS.axpy(1, of.array(X)[::-1], 0)), X[::-1])


@pytest.mark.parametrize("name", ["jax-cpu", "jax-cuda"])
def test_jax_arrays_are_read_where_they_lie_and_never_written(name: str) -> None:
    of = library(name)
    x = of.array(X)
    with pytest.raises(ricci.Error, match="JAX's arrays are read-only"):
        KERNELS.add(x=x, total=x)
    assert_array_equal(x, X)
    # Only if it is borrowed can it overlap an alias of itself.
    if name == "jax-cpu":
        alias = np.ctypeslib.as_array((ctypes.c_double * len(X)).from_address(x.unsafe_buffer_pointer()))
    else:
        alias = library("cupy-cuda").module.from_dlpack(x)
    with pytest.raises(ricci.Error, match="overlaps 'x'"):
        KERNELS.gather(x=x, k=0, y=alias[1:])


def test_torch_loses_neither_a_gradient_nor_a_sign_in_silence() -> None:
    torch = library("torch-cpu").module
    x = torch.nn.Parameter(torch.tensor(X))
    with pytest.raises(ricci.Error, match="'x' requires a gradient"):
        KERNELS.axpy(1, x, 0)
    with torch.no_grad():
        assert_array_equal(KERNELS.axpy(2, x, 0), 2 * X)
    with pytest.raises(ricci.Error, match="negated lazily"):
        KERNELS.axpy(1, torch.tensor(X * 1j).conj().imag, 0)
    with pytest.raises(TypeError, match=r"holds torch\.bfloat16"):
        KERNELS.axpy(1, torch.ones(2, dtype=torch.bfloat16), 0)


def test_a_torch_slice_begins_at_its_offset() -> None:
    x = library("torch-cpu").array(X)
    assert_array_equal(KERNELS.axpy(1, x[2:], x[:3]), X[2:] + X[:3])


@pytest.mark.parametrize("name", ["jax-cuda", "torch-cuda", "cupy-cuda"])
def test_nothing_moves_between_devices_unasked(name: str) -> None:
    with pytest.raises(ricci.Error, match="'y' is in host memory"):
        KERNELS.axpy(a=1, x=library(name).array(X), y=X)


class Producer:
    """An array that has nothing but DLPack."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()


class OldProducer(Producer):
    def __dlpack__(self, stream: Any = None) -> Any:
        return self.array.__dlpack__(stream=stream)


@pytest.mark.parametrize("producer", [Producer, OldProducer])
def test_any_producer_of_dlpack_is_borrowed(producer: type) -> None:
    z = np.zeros(10)
    KERNELS.axpy(2, producer(X[::-1]), 0, producer(z[::2]))
    assert_array_equal(z[::2], 2 * X[::-1])
    assert_array_equal(KERNELS.axpy(2, producer(X), 0), 2 * X, strict=True)


def test_dlpack_carries_read_only() -> None:
    with pytest.raises(ricci.Error, match="read-only"):
        KERNELS.add(X, Producer(np.frombuffer(bytes(40))))


@pytest.mark.parametrize("export", [np.from_dlpack, lambda a: np.from_dlpack(OldProducer(a)), np.asarray])
def test_an_export_shares_the_entries_and_keeps_them(export: Any) -> None:
    array = ricci.Array(X)
    shared, copy = export(array), np.from_dlpack(array, copy=True)
    KERNELS.add(X, array)
    del array
    gc.collect()
    assert_array_equal(shared, 2 * X)
    assert_array_equal(copy, X)
