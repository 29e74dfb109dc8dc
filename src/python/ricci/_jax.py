"""Custom calls in JAX's programs. It is imported when the first of JAX's arrays arrives."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._core import ArgumentError, Array, CustomCall, xla_handlers

_TARGET = "ricci"

for _platform, _handler in xla_handlers().items():
    jax.ffi.register_ffi_target(_TARGET, {"instantiate": _handler, "execute": _handler}, platform=_platform)


def _lower_keep(context: Any, operand: Any, *, owner: object) -> list[Any]:
    context.module_context.add_keepalive(owner)
    return [operand]


#: The identity, through which a trace and its lowering own a call until an executable does.
_keep = Primitive("ricci_keep")
_keep.def_impl(lambda operand, owner: operand)
_keep.def_abstract_eval(lambda operand, owner: operand)
ad.deflinear(_keep, lambda cotangent, owner: [cotangent])
batching.defvectorized(_keep)
mlir.register_lowering(_keep, _lower_keep)


def _unrounded(dtype: Any, what: str) -> Any:
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise ArgumentError(f"{what} is {dtype}, which JAX would round: set jax_enable_x64")
    return dtype


def lend(array: Any) -> object:
    return array.block_until_ready().__dlpack__()


def adopt(_: Any, result: Array) -> Any:
    _unrounded(result.dtype, "the result")
    return jax.dlpack.from_dlpack(result)


def constant(array: np.ndarray, name: str) -> Any:
    return jnp.asarray(array, _unrounded(array.dtype, f"'{name}'"))


def full(shape: tuple[int, ...], dtype: str, number: Any, name: str) -> Any:
    word, holders = {"f": ("real", "fc"), "c": ("complex", "c")}.get(number.dtype.kind, ("", ""))
    if word and np.dtype(dtype).kind not in holders:
        raise ArgumentError(f"'{name}' holds {dtype}, but was given a {word} number that JAX traces")
    return jnp.full(shape, number, _unrounded(dtype, f"'{name}'"))


def stage(
    call: CustomCall, operands: list[Any], forms: list[tuple[tuple[int, ...], str]], aliases: dict[int, int]
) -> Any:
    results = tuple(jax.ShapeDtypeStruct(shape, _unrounded(dtype, "the result")) for shape, dtype in forms)
    function = jax.ffi.ffi_call(_TARGET, results, vmap_method="sequential", input_output_aliases=aliases)
    # JAX's caches hold a parameter weakly only if it is callable.
    first = _keep.bind(operands[0], owner=lambda: call)
    arrays = function(first, *operands[1:], key=call.key)
    return arrays[0] if len(arrays) == 1 else arrays or None


def jit(name: str, trace: Callable[[list[Any]], Any]) -> Any:
    def function(*operands: Any) -> Any:
        return trace(list(operands))

    function.__name__ = function.__qualname__ = name
    return jax.jit(function)
