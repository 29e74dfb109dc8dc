"""Ax and DG grad in DaCe, written as parallel maps and left to DaCe's own optimiser."""

# DaCe reads shapes from annotations, which to a type checker are no types.
# mypy: disable-error-code="valid-type, index, untyped-decorator"

import functools
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import dace
import numpy as np
from dace.sdfg.utils import load_precompiled_sdfg
from dace.transformation.auto.auto_optimize import auto_optimize

VERSION = f"DaCe {dace.__version__}"

real = dace.float64


def ax_programs(n: int, elements: int) -> dict[str, Any]:
    shape = (elements, n, n, n)
    matrix, field, factors = real[n, n], real[shape], real[(6, *shape)]

    @dace.program
    def maps(D: matrix, g: factors, h1: field, u: field, w: field) -> None:
        fr, fs, ft = np.empty_like(u), np.empty_like(u), np.empty_like(u)
        for e, k, j, i in dace.map[0:elements, 0:n, 0:n, 0:n]:
            ur = 0.0
            us = 0.0
            ut = 0.0
            for m in range(n):
                ur = ur + D[i, m] * u[e, k, j, m]
                us = us + D[j, m] * u[e, k, m, i]
                ut = ut + D[k, m] * u[e, m, j, i]
            h = h1[e, k, j, i]
            fr[e, k, j, i] = h * (g[0, e, k, j, i] * ur + g[3, e, k, j, i] * us + g[4, e, k, j, i] * ut)
            fs[e, k, j, i] = h * (g[3, e, k, j, i] * ur + g[1, e, k, j, i] * us + g[5, e, k, j, i] * ut)
            ft[e, k, j, i] = h * (g[4, e, k, j, i] * ur + g[5, e, k, j, i] * us + g[2, e, k, j, i] * ut)
        for e, k, j, i in dace.map[0:elements, 0:n, 0:n, 0:n]:
            total = 0.0
            for m in range(n):
                total = total + D[m, i] * fr[e, k, j, m] + D[m, j] * fs[e, k, m, i] + D[m, k] * ft[e, m, j, i]
            w[e, k, j, i] = total

    return {"maps": maps}


def grad_programs(n: int, elements: int) -> dict[str, Any]:
    matrices, metric, field, gradient = (
        real[3, n, n],
        real[3, 3, elements],
        real[elements, n],
        real[3, elements, n],
    )

    @dace.program
    def maps(D: matrices, J: metric, u: field, du: gradient) -> None:
        # Transposed, so that neighbouring threads read neighbouring entries.
        T = np.empty_like(D)
        for r, j, i in dace.map[0:3, 0:n, 0:n]:
            T[r, j, i] = D[r, i, j]
        for e, i in dace.map[0:elements, 0:n]:
            ur = 0.0
            us = 0.0
            ut = 0.0
            for j in range(n):
                ur = ur + T[0, j, i] * u[e, j]
                us = us + T[1, j, i] * u[e, j]
                ut = ut + T[2, j, i] * u[e, j]
            for x in dace.unroll(range(3)):
                du[x, e, i] = J[x, 0, e] * ur + J[x, 1, e] * us + J[x, 2, e] * ut

    @dace.program
    def product(D: matrices, J: metric, u: field, du: gradient) -> None:
        T = np.empty((n, 3 * n), dtype=np.float64)
        for r, j, i in dace.map[0:3, 0:n, 0:n]:
            T[j, r * n + i] = D[r, i, j]
        s = u @ T
        for e, i in dace.map[0:elements, 0:n]:
            for x in dace.unroll(range(3)):
                du[x, e, i] = J[x, 0, e] * s[e, i] + J[x, 1, e] * s[e, n + i] + J[x, 2, e] * s[e, 2 * n + i]

    return {"maps": maps, "product": product}


PROGRAMS = {"ax": ax_programs, "grad": grad_programs}
# With smaller blocks, DaCe's default among them, the elements overflow an axis of the grid.
BLOCKS = {"ax": ["8,8,8"], "grad": ["35,9,1", "35,16,1"]}


def variants(operator: str) -> list[tuple[str, str]]:
    """A way of writing it, and the shape of a block."""
    return [(form, block) for form in PROGRAMS[operator](2, 2) for block in BLOCKS[operator]]


def build(operator: str, n: int, elements: int, variant: tuple[str, str], folder: Path) -> Path:
    form, block = variant
    dace.Config.set("compiler", "cuda", "default_block_size", value=block)
    warnings.filterwarnings("ignore", "No `gpu_block_size`")
    sdfg = PROGRAMS[operator](n, elements)[form].to_sdfg()
    sdfg.name = f"{operator}_{form}_{block}".replace(",", "x")
    sdfg.build_folder = str(folder / sdfg.name)
    auto_optimize(sdfg, dace.DeviceType.GPU, use_gpu_storage=True).compile(return_program_handle=False)
    return Path(sdfg.build_folder)


def load(built: Path, arrays: Mapping[str, Any]) -> Callable[[], object]:
    """The call leaves out DaCe's checks of its arguments, but waits for the GPU as all of DaCe's do."""
    program = load_precompiled_sdfg(str(built))
    return functools.partial(program.fast_call, *program.construct_arguments(**arrays))
