"""Ax and DG grad in Loopy, with transformations written by hand after the usual kernels of the field."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import loopy as lp
import numpy as np
from loopy.version import LOOPY_USE_LANGUAGE_VERSION_2018_2, VERSION_TEXT  # noqa: F401

VERSION = f"Loopy {VERSION_TEXT}"


def make(domain: str, statements: str, shapes: dict[str, tuple[int, ...]], name: str) -> Any:
    arrays = [lp.GlobalArg(array, np.float64, shape) for array, shape in shapes.items()]
    quiet = ["v1_scheduler_fallback"]
    return lp.make_kernel(
        domain, statements, [*arrays, ...], name=name, target=lp.CudaTarget(), silenced_warnings=quiet
    )


def ax(n: int, elements: int, planes: int) -> Any:
    """A block takes an element, and a thread so many planes of one column. All of them is Neko's `kstep`."""
    field = (elements, n, n, n)
    kernel = make(
        f"{{[e,k,j,i,m,c,b,a,q]: 0 <= e < {elements} and 0 <= k,j,i,m,c,b,a,q < {n}}}",
        """
        for e
          for k, j, i
            <> ur = simul_reduce(sum, m, D[i,m] * u[e,k,j,m])
            <> us = simul_reduce(sum, m, D[j,m] * u[e,k,m,i])
            <> ut = simul_reduce(sum, m, D[k,m] * u[e,m,j,i])
            <> fr[k,j,i] = h1[e,k,j,i] * (g[0,e,k,j,i] * ur + g[3,e,k,j,i] * us + g[4,e,k,j,i] * ut)
            <> fs[k,j,i] = h1[e,k,j,i] * (g[3,e,k,j,i] * ur + g[1,e,k,j,i] * us + g[5,e,k,j,i] * ut)
            <> ft[k,j,i] = h1[e,k,j,i] * (g[4,e,k,j,i] * ur + g[5,e,k,j,i] * us + g[2,e,k,j,i] * ut)
          end
          w[e,c,b,a] = sum(q, D[q,a] * fr[c,b,q] + D[q,b] * fs[c,q,a] + D[q,c] * ft[q,b,a])
        end
        """,
        {"D": (n, n), "g": (6, *field), "h1": field, "u": field, "w": field},
        "ax",
    )
    kernel = lp.add_prefetch(kernel, "u[e,:,:,:]", dim_arg_names=["ue", "uk", "uj", "ui"], default_tag=None)
    kernel = lp.add_prefetch(
        kernel, "D[:,:]", dim_arg_names=["Dj", "Di"], fetch_outer_inames="e", default_tag=None
    )
    kernel = lp.tag_inames(kernel, "e:g.0, m:unr, q:unr, i:l.0, a:l.0, ui:l.0, Di:l.0, j:l.1, b:l.1, uj:l.1")
    kernel = lp.split_iname(kernel, "Dj", n, outer_tag="l.2", inner_tag="l.1")
    for iname in ("k", "c", "uk"):
        kernel = lp.split_iname(kernel, iname, planes, outer_tag="l.2", inner_tag="unr")
    local = ["u_fetch", "D_fetch", "fr", "fs", "ft"]
    return lp.set_temporary_address_space(kernel, local, "local")


def grad(n: int, elements: int, rows: int, each: int, turns: int) -> Any:
    """D stays in shared memory for some turns. In one, each row of n threads takes `each` elements."""
    kernel = make(
        f"{{[e,i,j,x]: 0 <= e < {elements} and 0 <= i,j < {n} and 0 <= x < 3}}",
        """
        for e, i
          <> ur = simul_reduce(sum, j, D[0,i,j] * u[e,j])
          <> us = simul_reduce(sum, j, D[1,i,j] * u[e,j])
          <> ut = simul_reduce(sum, j, D[2,i,j] * u[e,j])
          du[x,e,i] = J[x,0,e] * ur + J[x,1,e] * us + J[x,2,e] * ut
        end
        """,
        {"D": (3, n, n), "J": (3, 3, elements), "u": (elements, n), "du": (3, elements, n)},
        "grad",
    )
    kernel = lp.split_iname(kernel, "e", turns * rows * each, outer_iname="block", inner_iname="e0")
    kernel = lp.split_iname(kernel, "e0", rows * each, outer_iname="turn", inner_iname="e1")
    kernel = lp.split_iname(kernel, "e1", each, outer_iname="row", inner_iname="own")
    fetch = functools.partial(
        lp.add_prefetch, temporary_address_space=lp.AddressSpace.LOCAL, default_tag=None
    )
    kernel = fetch(kernel, "D[:,:,:]", dim_arg_names=["Dr", "Di", "Dj"], fetch_outer_inames="block")
    kernel = fetch(
        kernel, "u", ["row", "own", "j"], dim_arg_names=["ue", "uj"], fetch_outer_inames="block,turn"
    )
    for iname in ("Di", "ue"):
        kernel = lp.split_iname(kernel, iname, rows, outer_tag="unr", inner_tag="l.1")
    return lp.tag_inames(kernel, "block:g.0, row:l.1, own:ilp, i:l.0, Dj:l.0, uj:l.0, x:unr, j:unr, Dr:unr")


KERNELS: dict[str, Callable[..., Any]] = {"ax": ax, "grad": grad}


@dataclass
class Built:
    name: str
    source: str
    parameters: list[str]
    grid: tuple[int, ...]
    block: tuple[int, ...]


def variants(operator: str) -> list[tuple[int, ...]]:
    """The last arguments of `ax` or `grad`."""
    if operator == "ax":
        return [(1,), (2,), (4,), (8,)]
    return [(8, 2, 8), (8, 4, 4), (4, 4, 8), (4, 8, 4), (8, 8, 4), (16, 4, 4)]


def build(operator: str, n: int, elements: int, variant: tuple[int, ...], folder: Path) -> Built:
    unit = KERNELS[operator](n, elements, *variant)
    kernel = unit.default_entrypoint
    grid, block = kernel.get_grid_size_upper_bounds_as_exprs(unit.callables_table)
    source = lp.generate_code_v2(unit).device_code()
    return Built(operator, source, [argument.name for argument in kernel.args], grid, block)


def load(built: Built, arrays: Mapping[str, Any]) -> Callable[[], object]:
    import cupy

    function = cupy.RawKernel(built.source, built.name)
    return functools.partial(
        function, built.grid, built.block, tuple(arrays[name] for name in built.parameters)
    )
