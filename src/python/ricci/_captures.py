"""What a function reads besides its arguments, so that a trace is dropped once any of that has changed."""

import dis
import functools
import inspect
import operator
import sys
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from ._core import ArgumentError, device_of, digest_of, is_array, is_mutable
from ._lazy import Lazy

_LIBRARIES = sys.stdlib_module_names | {"ricci", "numpy", "scipy", "cupy", "torch", "jax", "jaxlib"}
#: Through these, wrappers such as functools.partial reach the user's code and data.
_WRAPPED = ("__wrapped__", "__func__", "__self__", "func", "args", "keywords", "fget")
_MISSING = object()


def _is_library(module: Any) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


@functools.lru_cache(maxsize=1024)
def _names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that it loads, and whatever it may take for an attribute."""
    loaded, attributes = set(), {*(text for text in code.co_consts if isinstance(text, str))}
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            loaded.add(instruction.argval)
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"):
            attributes.add(instruction.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inner_loaded, inner_attributes = _names_in(inner)
            loaded |= inner_loaded
            attributes |= inner_attributes
    if "vars" in loaded:
        attributes.add("__dict__")
    return frozenset(loaded), frozenset(attributes)


def _any_digest(array: Any) -> bytes:
    """For entries that no kernel takes, from which NumPy may still compute some that one does."""
    return digest_of(np.frombuffer(np.asarray(array).tobytes(), bool))


def _attributes_of(owner: Any) -> Any:
    return vars(owner) if isinstance(owner, type) else object.__getattribute__(owner, "__dict__")


def _has_keys(mapping: Iterable[Any], keys: list[Any]) -> bool:
    return list(mapping) == keys


class Captures:
    """Follows globals, closures, defaults, items, and the attributes that the code names."""

    def __init__(self, roots: Iterable[Any]) -> None:
        #: Each is a function, its arguments, and what it gave.
        self.guards: list[tuple[Callable[..., Any], tuple[Any, ...], Any]] = []
        #: The arrays whose changes no guard can see, by their id.
        self.on_gpu: set[int] = set()
        self._pending = deque(roots)
        self._seen: dict[int, Any] = {}
        self._names = set(_WRAPPED)
        self._owners: list[tuple[Any, set[str]]] = []
        while self._pending:
            while self._pending:
                self._visit(self._pending.popleft())
            for owner, tried in self._owners:
                for name in self._names - tried:
                    self._follow_attribute(owner, name)
                tried |= self._names

    def _guard(self, read: Callable[..., Any], *arguments: Any) -> Any:
        value = read(*arguments)
        self.guards.append((read, arguments, value))
        return value

    def _follow(self, read: Callable[..., Any], *arguments: Any) -> None:
        self._pending.append(self._guard(read, *arguments))

    def _visit(self, value: Any) -> None:
        if id(value) in self._seen or type(value) in (int, float, bool, str, bytes, type(None), object):
            return
        self._seen[id(value)] = value
        if isinstance(value, Lazy):
            self._guard(getattr, value.storage, "node")
        elif is_array(value):
            self._visit_array(value)
        elif isinstance(value, FunctionType) and not _is_library(value.__globals__.get("__name__")):
            self._visit_function(value)
        elif isinstance(value, ModuleType):
            if not _is_library(value.__name__):
                self._owners.append((value, set()))
        elif isinstance(value, type):
            self._visit_class(value)
        else:
            self._visit_object(value)

    def _visit_array(self, array: Any) -> None:
        if not is_mutable(array):
            return
        # Kernels refuse a tensor that requires a gradient, but the function may have detached it.
        entries = array.detach() if getattr(array, "requires_grad", False) else array
        try:
            if device_of(entries).is_host:
                self._guard(digest_of, entries)
            else:
                self.on_gpu.add(id(array))
        except (ArgumentError, ValueError):
            if isinstance(array, np.ndarray | bytearray | memoryview):
                self._guard(_any_digest, array)
                if isinstance(array, np.ndarray) and array.dtype == object:
                    self._pending += array.flat
            else:
                self.on_gpu.add(id(array))

    def _visit_function(self, function: FunctionType) -> None:
        loaded, attributes = _names_in(function.__code__)
        self._names |= attributes
        for name in loaded:
            self._follow(function.__globals__.get, name, _MISSING)
        for cell in function.__closure__ or ():
            try:
                self._follow(getattr, cell, "cell_contents")
            except ValueError:  # It is empty, so the trace has not read it.
                continue
        # To reload a module in place, as notebooks do, replaces these.
        self._guard(getattr, function, "__code__")
        for name in "__defaults__", "__kwdefaults__":
            self._follow(getattr, function, name)
        self._owners.append((function, set()))

    def _visit_class(self, kind: type) -> None:
        if _is_library(kind.__module__):
            return
        self._add_owner(kind)
        self._pending += kind.__bases__
        # Python calls these without their being named.
        special = (member for name, member in vars(kind).items() if name.startswith("__"))
        self._pending += filter(inspect.isfunction, special)

    def _visit_object(self, value: Any) -> None:
        if isinstance(value, tuple | frozenset):
            self._pending += value
        elif isinstance(value, list | deque):
            for place in range(self._guard(len, value)):
                self._follow(operator.getitem, value, place)
        elif isinstance(value, dict | MappingProxyType):
            self._guard(_has_keys, value, list(value))
            for key in list(value):
                self._follow(operator.getitem, value, key)
        elif isinstance(value, UserDict | UserList | ChainMap):
            self._pending.append(vars(value))
        elif isinstance(value, set):
            self._guard(value.__eq__, value.copy())
        if inspect.isbuiltin(value):
            self._pending.append(value.__self__)
        self._pending.append(type(value))
        self._add_owner(value)

    def _add_owner(self, owner: Any) -> None:
        self._owners.append((owner, set()))
        # An attribute that is missing now may be set later.
        if type(owner).__dictoffset__:
            self._guard(len, _attributes_of(owner))

    def _follow_attribute(self, owner: Any, name: str) -> None:
        """It reads only what is stored, and so runs none of the user's code."""
        kind = type(owner)
        if isinstance(getattr(kind, name, None), MemberDescriptorType):
            self._follow(getattr, owner, name, _MISSING)
        elif kind.__dictoffset__:
            own = _attributes_of(owner)
            if name == "__dict__" and not isinstance(owner, type | ModuleType):
                self._pending.append(own)
            # An object's own attribute may come to hide that of its class.
            elif name in own or (not _is_library(kind.__module__) and hasattr(kind, name)):
                self._follow(own.get, name, _MISSING)
