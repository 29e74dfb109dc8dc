"""The published actions on one core: Ricci and a C loop round FFCx's kernel, in turns, on the same arrays.

OMP_NUM_THREADS=1 PYTHONPATH=build/python python benchmarks/peers/ffcx_forms.py [laplace tetrahedron 3 ...]
"""

import argparse
import ctypes
import functools
import hashlib
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import ufl

import ricci
from ffcx_kernels import CACHE, Kernels, in_three_dimensions
from published_forms import CASES, problem
from ricci import fem, forms

FLAGS = ["-O3", "-march=native"]
TARGET = 3
LOOP = """
#include <string.h>
typedef void Kernel(double*, const double*, const double*, const double*, const int*, const char*, void*);

void action(Kernel* kernel, long cells, long size, const int* vertices, const double* points, const int* dofs,
            const double* const* functions, const double* constants, double* result) {
  memset(result, 0, size * sizeof(double));
  for (long cell = 0; cell < cells; ++cell, vertices += CORNERS, dofs += NODES) {
    double x[CORNERS][3], w[FUNCTIONS][NODES][COMPONENTS], local[NODES][COMPONENTS] = {0};
    for (int i = 0; i < CORNERS; ++i) memcpy(x[i], points + 3L * vertices[i], sizeof x[i]);
    for (int f = 0; f < FUNCTIONS; ++f)
      for (int i = 0; i < NODES; ++i)
        memcpy(w[f][i], functions[f] + (long)COMPONENTS * dofs[i], sizeof w[f][i]);
    kernel(local[0], w[0][0], constants, x[0], 0, 0, 0);
    for (int i = 0; i < NODES; ++i)
      for (int c = 0; c < COMPONENTS; ++c) result[(long)COMPONENTS * dofs[i] + c] += local[i][c];
  }
}
"""


def compiled_loop(**sizes: int) -> Any:
    source = "".join(f"#define {name} {size}\n" for name, size in sizes.items()) + LOOP
    library = CACHE / f"loop_{hashlib.sha256(source.encode()).hexdigest()[:16]}.so"
    if not library.exists():
        subprocess.run(
            ["cc", *FLAGS, "-shared", "-fPIC", "-xc", "-", "-o", library], input=source.encode(), check=True
        )
    return ctypes.CDLL(str(library)).action


def ffcx_action(
    form: Any, space: forms.FunctionSpace, values: dict[Any, Any], out: np.ndarray
) -> Callable[[], Any]:
    kernels, mesh = Kernels(form, FLAGS), space.mesh
    ((_, _, kernel),) = kernels
    loop = compiled_loop(
        CORNERS=mesh.cells.shape[1],
        NODES=space.dofs.shape[1],
        COMPONENTS=math.prod(space.shape[1:]),
        FUNCTIONS=len(kernels.coefficients),
    )
    functions = np.array([values[coefficient].ctypes.data for coefficient in kernels.coefficients])
    arrays = (
        mesh.cells,
        in_three_dimensions(mesh.coordinates),
        space.dofs,
        functions,
        kernels.constants(values),
        out,
    )
    numbers = int(kernels.ffi.cast("intptr_t", kernel)), len(mesh.cells), out.size
    return functools.partial(loop, *map(ctypes.c_long, numbers), *(array.ctypes for array in arrays))


def least_seconds(calls: list[Callable[[], Any]], rounds: int) -> list[float]:
    """Of this thread's own processor time, which other programs disturb less than the clock."""
    least = [math.inf] * len(calls)
    for _ in range(rounds):
        for k, call in enumerate(calls):
            start = time.thread_time()
            call()
            least[k] = min(least[k], time.thread_time() - start)
    return least


def compare(name: str, cell: str, degree: int, dofs: int, rounds: int) -> float:
    dimension, rng = ufl.Cell(cell).topological_dimension, np.random.default_rng(1)
    bricks = max(2, round(dofs ** (1 / dimension) / degree))
    mesh = forms.Mesh(fem.box_of(cell, [bricks] * dimension, "vertices"))
    case = problem(name, mesh, degree, rng)
    direction = ufl.Coefficient(case.space)
    x, ours, theirs = rng.normal(size=(3, *case.space.shape))
    calls: list[Callable[[], Any]] = [
        functools.partial(ricci.from_ufl(case.jacobian).action, x, case.values, out=ours),
        ffcx_action(ufl.action(case.jacobian, direction), case.space, case.values | {direction: x}, theirs),
    ]
    own, peer = (seconds / len(mesh.cells) * 1e9 for seconds in least_seconds(calls, rounds))
    error = np.abs(ours - theirs).max() / np.abs(theirs).max()
    if not error < 1e-11:
        sys.exit(f"{name} on each {cell} of degree {degree} differs by {error:.0e}")
    print(
        f"{name:<17}{cell:<13}{degree:>6}{len(mesh.cells):>9}{own:>11.1f}{peer:>11.1f}{peer / own:>8.2f}x",
        flush=True,
    )
    return peer / own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("words", nargs="*", help="only these forms, cells and degrees")
    parser.add_argument("--dofs", type=int, default=100_000, help="about so many for each component")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if os.environ.get("OMP_NUM_THREADS") != "1":
        parser.error("set OMP_NUM_THREADS=1")
    columns = [{str(part) for part in column} for column in zip(*CASES, strict=True)]
    if unknown := set(options.words).difference(*columns):
        parser.error(f"no case has {', '.join(unknown)}")
    wanted = [column.intersection(options.words) or column for column in columns]
    cases = [case for case in CASES if all(str(part) in own for part, own in zip(case, wanted, strict=True))]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"{'Nanoseconds for a cell':<30}{'degree':>6}{'cells':>9}{'ricci':>11}{'ffcx':>11}")
    ratios = [compare(*case, options.dofs, options.rounds) for case in cases]
    reached = sum(ratio >= TARGET for ratio in ratios)
    print(
        f"Geometric mean {statistics.geometric_mean(ratios):.2f}x; {reached} of {len(ratios)} reach {TARGET}x"
    )


if __name__ == "__main__":
    main()
