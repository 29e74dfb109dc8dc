"""What Python adds to a call: the bound Laplacian from Python and from C++, in turns, on the same memory.

After `make test`:
PYTHONPATH=build/python python benchmarks/python_calls.py build/lib/libnative_calls.so numpy
"""

import argparse
import ctypes
import functools
import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import ricci
from ricci import fem

ROUNDS = 25
#: The points along an edge, the elements, and the calls of a round.
SMALL = (2, 1, 1000)
LARGE = {"cpu": (8, 2**13, 2), "cuda": (8, 2**15, 20)}
#: A chain of calls in one jax.jit; and, as the floor of a small call, a jitted sum of the same arrays.
JITTED = ["in jit", "no Ricci"]


def converter(library: str, target: str) -> tuple[Callable[[Any], Any], Callable[[Any], int]]:
    """From NumPy to the library's array, and from that to its address."""
    module = importlib.import_module(library)
    if library == "torch":
        return lambda a: module.from_numpy(a).to(target), lambda a: a.data_ptr()
    if library == "cupy":
        return module.asarray, lambda a: a.data.ptr
    if library == "jax":
        module.config.update("jax_enable_x64", True)
        return lambda a: module.device_put(a, module.devices(target)[0]), lambda a: a.unsafe_buffer_pointer()
    return np.asarray, lambda a: a.ctypes.data


def jitted(ax: ricci.Kernel, way: str, count: int) -> tuple[Callable[..., Any], int]:
    """A function of JAX's, and how many calls it stands for."""
    jit, depth = importlib.import_module("jax").jit, min(count, 100)
    if way == "no Ricci":
        return jit(lambda g, h1, u, w: g[0] + h1 + u), 1
    return jit(lambda g, h1, u, w: functools.reduce(lambda u, _: ax(g, h1, u), range(depth), u)), depth


def compare(native: Any, library: str, target: str, case: tuple[int, int, int], way: str) -> str:
    (n, elements, count), gives_w = case, way == "w given"
    convert, address = converter(library, target)
    rng, field = np.random.default_rng(0), (elements, n, n, n)
    g, h1, u, spare = (convert(rng.random(shape)) for shape in [(6, *field), field, field, field])
    w = spare if gives_w else None
    D = fem.Basis.gauss_lobatto(n).derivative
    ax = ricci.standard("helmholtz").laplace_stored.bind(D=D)
    pointers = (ctypes.c_void_p * 5)(
        D.ctypes.data, *map(address, (g, h1, u)), address(w) if gives_w else None
    )

    call, depth = jitted(ax, way, count) if way in JITTED else (ax, 1)

    def from_python() -> float:
        ricci.wait(call(g=g, h1=h1, u=u, w=w))
        start = time.perf_counter()
        for _ in range(count // depth - 1):
            call(g=g, h1=h1, u=u, w=w)
        ricci.wait(call(g=g, h1=h1, u=u, w=w))
        return (time.perf_counter() - start) / count

    rounds = [(from_python(), native(target.encode(), n, elements, pointers, count)) for _ in range(ROUNDS)]
    python, cpp = 1e6 * np.min(rounds, axis=0)
    return f"{cpp:10.2f} {python:10.2f} {python - cpp:10.2f} {python / cpp:7.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("native", help="libnative_calls.so, from the same build as the package")
    parser.add_argument("libraries", nargs="+", choices=["numpy", "torch", "cupy", "jax"])
    parser.add_argument("--target", choices=list(LARGE), default="cpu")
    options = parser.parse_args()
    native = ctypes.CDLL(options.native).time_calls
    native.restype = ctypes.c_double

    print(f"{ricci.Device(options.target).name}: the least of {ROUNDS} rounds, in microseconds a call")
    print(f"{'':22}{'C++':>10} {'Python':>10} {'added':>10} {'ratio':>7}")
    for library in options.libraries:
        for size, case in [("small", SMALL), ("large", LARGE[options.target])]:
            jax_ways = ["w made", *JITTED] if size == "small" else ["w made", "in jit"]
            for way in jax_ways if library == "jax" else ["w given", "w made"]:
                figures = compare(native, library, options.target, case, way)
                print(f"{library:6}{size:6}{way:10}{figures}", flush=True)


if __name__ == "__main__":
    main()
