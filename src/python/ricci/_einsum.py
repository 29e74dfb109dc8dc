"""NumPy's ways of calling einsum."""

import functools
import operator
import string
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from ._core import ArgumentError, Array, Einsum, Error, Node, device_of, is_mutable
from ._lazy import Lazy, apply, as_array
from ._libraries import is_number

_LETTERS = string.ascii_uppercase + string.ascii_lowercase

Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]


def _letters_of(labels: Iterable[Any]) -> str:
    def letter(label: Any) -> str:
        if label is Ellipsis:
            return "..."
        if not 0 <= operator.index(label) < len(_LETTERS):
            raise Error(f"einsum: a subscript must be from 0 to {len(_LETTERS) - 1}, not {label}")
        return _LETTERS[operator.index(label)]

    return "".join(map(letter, labels))


def _from_sublists(items: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    """From an operand, its subscripts, the next operand and so on, and perhaps the output's subscripts."""
    if len(items) < 2:
        raise Error("einsum takes subscripts and operands, or each operand followed by its subscripts")
    output = "->" + _letters_of(items[-1]) if len(items) % 2 else ""
    return ",".join(map(_letters_of, items[1::2])) + output, items[:-1:2]


def _is_foreign(operand: Any) -> bool:
    return not isinstance(operand, np.ndarray) and hasattr(operand, "__dlpack__")


def _as_numpy(operand: Any) -> Any:
    """Copies only what a kernel cannot read as it lies."""
    array = np.asarray(operand)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def _of_numpy(handle: Einsum, operands: tuple[Any, ...], out: Any, dtype: Any, casting: Casting) -> Any:
    arrays = [_as_numpy(operand) for operand in operands]
    if out is not None and not isinstance(out, np.ndarray):
        raise ArgumentError(f"einsum: out must be an array, not {type(out).__name__}")
    if out is not None and dtype is None:
        dtype = np.result_type(*arrays, out)
    if dtype is not None:
        arrays = [array.astype(dtype, casting=casting, copy=False) for array in arrays]
    if out is None or (out.dtype == dtype and not any(np.may_share_memory(out, array) for array in arrays)):
        return handle(*arrays, out=out)
    result = handle(*arrays)
    if result.shape != out.shape:
        raise Error(f"einsum: out has the shape {out.shape}, but the result has {result.shape}")
    np.copyto(out, result, casting=casting)
    return out


#: A new handle would have XLA compile anew.
_kept_handle = functools.lru_cache(maxsize=128)(Einsum)


def _of_others(subscripts: str, operands: tuple[Any, ...], out: Any) -> Any:
    like = next(filter(_is_foreign, (*operands, out)))
    is_jax = not is_mutable(like)
    handle = _kept_handle(subscripts) if is_jax else Einsum(subscripts)

    def placed(operand: Any) -> Any:
        if is_number(type(operand)):
            if is_jax:
                return like.__array_namespace__().asarray(operand)
            return Array(np.asarray(operand), device_of(like))
        return operand if _is_foreign(operand) else _as_numpy(operand)

    return handle(*map(placed, operands), out=out)


def _of_lazy(subscripts: str, operands: tuple[Any, ...], out: Any, dtype: Any) -> Lazy:
    arrays = [as_array(operand, dtype) for operand in operands]
    return apply(lambda *nodes: Node.einsum(subscripts, nodes), *arrays).into(out)


def einsum(
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    order: Literal["C", "F", "A", "K"] = "K",
    casting: Casting = "safe",
    optimize: object = True,
) -> Any:
    """NumPy's einsum, where the operands live. `optimize` is ignored: contractions are always ordered."""
    if operands and isinstance(operands[0], str):
        subscripts, operands = operands[0], operands[1:]
    else:
        subscripts, operands = _from_sublists(operands)
    if order not in ("C", "F", "A", "K"):
        raise Error(f"einsum: order must be 'C', 'F', 'A' or 'K', not {order!r}")
    if any(isinstance(operand, Lazy) for operand in operands):
        return _of_lazy(subscripts, operands, out, dtype)
    if any(map(_is_foreign, (*operands, out))):
        if dtype is not None or order == "F":
            raise ArgumentError("einsum takes dtype and order='F' only with NumPy's arrays")
        return _of_others(subscripts, operands, out)
    result = _of_numpy(Einsum(subscripts), operands, out, dtype, casting)
    if out is not None:
        return out
    return result[()] if result.ndim == 0 else np.asfortranarray(result) if order == "F" else result
