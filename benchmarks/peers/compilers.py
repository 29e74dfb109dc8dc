#!/usr/bin/env python3
"""Times DaCe and Loopy on a GPU beside Ricci: Ax at n = 8 with stored factors, and DG grad at degree 4.

Each peer has a few variants, and its fastest counts. Needs dace, loopy and cupy.
"""

import math
import multiprocessing
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import cupy
import numpy as np

import comparison
import dace_kernels
import loopy_kernels
from comparison import Array, Case

PEERS: dict[str, ModuleType] = {"loopy": loopy_kernels, "dace": dace_kernels}


def expected_ax(D: Array, g: Array, h1: Array, u: Array) -> Array:
    slope = [np.einsum(f"{axis}m,e{'kji'.replace(axis, 'm')}->ekji", D, u) for axis in "ijk"]
    flux = h1 * np.einsum("ab...,b...->a...", g[[[0, 3, 4], [3, 1, 5], [4, 5, 2]],], slope)
    parts = [
        np.einsum(f"m{axis},e{'kji'.replace(axis, 'm')}->ekji", D, f)
        for axis, f in zip("ijk", flux, strict=True)
    ]
    return np.asarray(sum(parts))


def expected_grad(D: Array, J: Array, u: Array) -> Array:
    return np.asarray(np.einsum("xre,rij,ej->xei", J, D, u))


@dataclass
class Operator:
    name: str
    bench: list[str]
    n: int
    shapes: dict[str, tuple[int | None, ...]]  # None is the element axis; the output comes last
    expected: Callable[..., Array]


HEX, TET = 8, math.comb(4 + 3, 3)
FIELD = (None, HEX, HEX, HEX)
OPERATORS = [
    Operator(
        "ax",
        ["ax", "--case", "stored", "--order", "7"],
        HEX,
        {"D": (HEX, HEX), "g": (6, *FIELD), "h1": FIELD, "u": FIELD, "w": FIELD},
        expected_ax,
    ),
    Operator(
        "grad",
        ["dg", "--case", "basic/grad", "--order", "4"],
        TET,
        {"D": (3, TET, TET), "J": (3, 3, None), "u": (None, TET), "du": (3, None, TET)},
        expected_grad,
    ),
]


class Arrays:
    """An operator's random arguments on the GPU."""

    def __init__(self, operator: Operator, case: Case) -> None:
        self._operator, self._case = operator, case
        *self._inputs, self._output = operator.shapes
        self.by_name = {
            name: cupy.random.uniform(-1, 1, [extent or case.elements for extent in shape])
            for name, shape in operator.shapes.items()
        }

    def _sample(self, name: str) -> Array:
        array, shape = self.by_name[name], self._operator.shapes[name]
        if None in shape:
            array = array.take(cupy.asarray(comparison.sample_of(self._case.elements)), shape.index(None))
        return np.asarray(array.get())

    def check_and_time(self, peer: str, call: Callable[[], object]) -> float:
        def wait(_: object) -> None:
            cupy.cuda.Device().synchronize()

        wait(self.by_name[self._output].fill(np.nan))
        wait(call())
        expected = self._operator.expected(*map(self._sample, self._inputs))
        comparison.require_close(peer, self._case, self._sample(self._output), expected)
        return comparison.seconds_of(self._case, call, wait)


def main() -> None:
    options = comparison.common_options(__doc__).parse_args()
    cases = [comparison.ricci_bench(options.ricci, [*op.bench, "--target", "cuda"])[0] for op in OPERATORS]
    with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool() as pool:
        builds: dict[tuple[str, str, Any], Any] = {
            (op.name, name, variant): pool.apply_async(
                peer.build, (op.name, op.n, case.elements, variant, Path(folder))
            )
            for op, case in zip(OPERATORS, cases, strict=True)
            for name, peer in PEERS.items()
            for variant in peer.variants(op.name)
        }
        pool.close()
        pool.join()
        for operator, case in zip(OPERATORS, cases, strict=True):
            arrays = Arrays(operator, case)
            for name, peer in PEERS.items():
                for variant in peer.variants(operator.name):
                    call = peer.load(builds[operator.name, name, variant].get(), arrays.by_name)
                    seconds = arrays.check_and_time(name, call)
                    print(f"{operator.name} in {name} {variant}: {seconds * 1e6:.1f}", file=sys.stderr)
                    case.peers[name] = min(seconds, case.peers.get(name, math.inf))

    versions = {name: peer.VERSION for name, peer in PEERS.items()}
    comparison.print_heading(cases[0], versions)
    for case in cases:
        comparison.print_row(case)
    comparison.save(options.json, cases, versions)


if __name__ == "__main__":
    main()
