"""Computing lazy arrays: at once, or as a function that is traced and then called many times."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import MethodType
from typing import Any, overload

from ._captures import Captures
from ._core import (
    ArgumentError,
    Device,
    Explanation,
    Kernel,
    Node,
    Steps,
    TuneReport,
    input_like,
    is_array,
    is_mutable,
    kernel_of,
    signature_of,
    stages_of,
    still_hold,
)
from ._lazy import Lazy, borrowed_in_trace, node_of
from ._trees import map_leaves, paired_leaves

_MOST_TRACES = 32


@dataclass(frozen=True)
class _Slot:
    """Stands for one of a kernel's results."""

    position: int


class _Program:
    """Results as one kernel or several. First come the arguments that the function wrote to."""

    def __init__(
        self,
        inputs: list[tuple[Node, Lazy]],
        results: Any,
        device: Device | None,
        *,
        numbers_vary: bool,
        steps: Steps | None = None,
    ) -> None:
        self._written = [place for place, (node, array) in enumerate(inputs) if array.node is not node]
        arrays = [inputs[place][1] for place in self._written]
        slots = {id(array): _Slot(position) for position, array in enumerate(arrays)}
        nodes = [array.node for array in arrays]

        def slot(leaf: Any) -> Any:
            if id(leaf) in slots:
                return slots[id(leaf)]
            if not isinstance(leaf, Lazy) and not is_array(leaf):
                return _plain(leaf)
            nodes.append(node_of(leaf))
            return _Slot(len(nodes) - 1)

        self._layout = map_leaves(slot, results)
        self._count = len(nodes)
        as_kernels_return = _Slot(0) if len(nodes) == 1 else tuple(map(_Slot, range(len(nodes))))
        self._is_flat = type(self._layout) is type(as_kernels_return) and self._layout == as_kernels_return
        symbols = [node for node, _ in inputs]
        self.kernel: Callable[..., Any]
        self.captured: list[Any]
        if (stages := stages_of(symbols, nodes, steps, numbers_vary, device)) is not None:
            self.source, self.kernel, self.captured = "", stages, []
            return
        self.source, kernel, self.captured = kernel_of(symbols, nodes, numbers_vary)
        self.kernel = kernel if device is None else kernel.on(device)

    def run(self, leaves: list[Any], out: Any) -> Any:
        if self._is_flat and not self._written and (out is None or self._count == 1):
            return self.kernel(*leaves, *self.captured, *(() if out is None else (out,)))
        outputs = [leaves[place] for place in self._written] + [None] * (self._count - len(self._written))
        for slot, array in paired_leaves(self._layout, out) if out is not None else ():
            if array is None:
                continue
            if not isinstance(slot, _Slot) or slot.position < len(self._written):
                raise ArgumentError("out has an array for a result that is no new array")
            outputs[slot.position] = array
        results = self.kernel(*leaves, *self.captured, *outputs)
        if self._is_flat:
            return results
        arrays = (results,) if self._count == 1 else results
        return map_leaves(lambda leaf: arrays[leaf.position] if type(leaf) is _Slot else leaf, self._layout)


def _plain(result: Any) -> Any:
    """Any other object might hide a lazy array."""
    if result is None or isinstance(result, str | int | float) or hasattr(result, "dtype"):
        return result
    raise ArgumentError(
        f"a result is a {type(result).__name__}: return arrays, or tuples, lists and dicts of them"
    )


def evaluate(results: Any, *, out: Any = None, device: Device | str | None = None) -> Any:
    """Computes a lazy array, or a tuple, list or dict of them together, where the borrowed arrays live."""
    return _Program([], results, _device(device), numbers_vary=True).run([], out)


def _device(place: Device | str | None) -> Device | None:
    return Device(place) if isinstance(place, str) else place


@dataclass(frozen=True)
class TracedCall:
    """A call as a kernel, which has not run."""

    #: In the kernel language.
    source: str
    kernel: Kernel
    arguments: dict[str, Any]

    def emit(self, target: Device | str | None = None, *, stage: str = "source") -> str:
        """See Kernel.emit."""
        return self.kernel.emit(target, stage=stage, arguments=self.arguments)

    def explain(self, target: Device | str | None = None) -> Explanation:
        """See Kernel.explain."""
        return self.kernel.explain(target, arguments=self.arguments)

    def tune(self, device: Device | str | None = None, **options: Any) -> TuneReport:
        """See Kernel.tune."""
        return self.kernel.tune(device, arguments=self.arguments, **options)


@dataclass(frozen=True, slots=True)
class _Trace:
    program: _Program
    guards: list[Any]
    #: Those that cannot be hashed are known by their address.
    static_values: list[Any]


def _places(function: Callable[..., Any], static: Iterable[int | str]) -> set[int | str]:
    """Both the name and the position of each, as a caller may use either."""
    places = set(static)
    parameters = list(inspect.signature(function).parameters.values()) if places else []
    for position, parameter in enumerate(parameters):
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD and places & {position, parameter.name}:
            places |= {position, parameter.name}
    unknown = {place for place in places if isinstance(place, str)} - {
        parameter.name for parameter in parameters
    }
    if unknown and not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
        raise ArgumentError(f"static names {', '.join(sorted(unknown))}, which the function does not take")
    return places


class Function:
    """What jit returns. Several threads may call it at once."""

    def __init__(
        self,
        function: Callable[..., Any],
        static: Iterable[int | str] = (),
        device: Device | str | None = None,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._static = _places(function, static)
        self._device = _device(device)
        self._has_own_out = "out" in getattr(getattr(function, "__code__", None), "co_varnames", ()) and (
            "out" in inspect.signature(function).parameters
        )
        self._traces: dict[Any, _Trace] = {}
        self._lock = threading.Lock()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        out = named.pop("out", None) if named and not self._has_own_out else None
        if borrowed_in_trace.get() is not None:
            return self._inline(positional, named, out)
        try:
            program, leaves = self._program(positional, named)
        except _LazyArgumentError:
            return self._inline(positional, named, out)
        return program.run(leaves, out)

    def on(self, device: Device | str) -> Function:
        """The function that runs on this device, such as "reference". No array is moved."""
        return Function(self._function, self._static, device)

    def trace(self, /, *positional: Any, **named: Any) -> TracedCall:
        """Such a call, to read, emit, explain or tune."""
        program, leaves = self._program(positional, named)
        if not isinstance(program.kernel, Kernel):
            raise ArgumentError("a function with collectives is not one kernel, so its call has no trace")
        arguments = dict(zip(program.kernel.parameters, [*leaves, *program.captured], strict=False))
        return TracedCall(program.source, program.kernel, arguments)

    def _program(self, positional: Any, named: dict[str, Any]) -> tuple[_Program, list[Any]]:
        key, leaves = signature_of(positional, named, self._static)
        trace = self._traces.get(key)
        if trace is not None and still_hold(trace.guards):
            return trace.program, leaves
        return self._trace(key, positional, named), leaves

    def _map_arguments(
        self,
        traced: Callable[[Any], Any],
        static: Callable[[Any], Any],
        positional: Any,
        named: dict[str, Any],
    ) -> tuple[list[Any], dict[str, Any]]:
        def mapped(place: int | str, value: Any) -> Any:
            return static(value) if place in self._static else map_leaves(traced, value)

        return [mapped(*item) for item in enumerate(positional)], {
            name: mapped(name, named[name]) for name in named
        }

    def _inline(self, positional: Any, named: dict[str, Any], out: Any) -> Any:
        arguments, options = self._map_arguments(
            lambda leaf: Lazy(node_of(leaf)) if is_array(leaf) else leaf,
            lambda value: value,
            positional,
            named,
        )
        results = self._function(*arguments, **options)
        if out is None:
            return results
        # Each is read before any is written.
        pairs = [(Lazy(node_of(result)), array) for result, array in paired_leaves(results, out)]
        written = iter([result.into(array) for result, array in pairs])
        return map_leaves(lambda _: next(written), results)

    def _trace(self, key: Any, positional: Any, named: dict[str, Any]) -> _Program:
        inputs: list[tuple[Node, Lazy]] = []
        static_values: list[Any] = []

        def static(value: Any) -> Any:
            static_values.append(value)
            return value

        def traced(leaf: Any) -> Any:
            if isinstance(leaf, Lazy):
                raise _LazyArgumentError("a traced call takes arrays that are not lazy")
            if (node := input_like(leaf)) is None:
                return static(leaf)
            inputs.append((node, Lazy(node)))
            return inputs[-1][1]

        arguments, options = self._map_arguments(traced, static, positional, named)
        borrowed: list[Any] = []
        steps = Steps()
        token = borrowed_in_trace.set(borrowed)
        try:
            with steps:
                results = self._function(*arguments, **options)
                # What has changed once will change again, and a number that is a parameter compiles nothing.
                program = _Program(
                    inputs, results, self._device, numbers_vary=key in self._traces, steps=steps
                )
        finally:
            borrowed_in_trace.reset(token)

        captures = Captures([self._function, *static_values])
        if captures.on_gpu and captures.on_gpu != {id(array) for array in borrowed if is_mutable(array)}:
            # Their library may have computed something from them, which only a new trace brings up to date.
            captures.guards.append((bool, (), True))
        with self._lock:
            self._traces.pop(key, None)
            self._traces[key] = _Trace(program, captures.guards, static_values)
            if len(self._traces) > _MOST_TRACES:
                del self._traces[next(iter(self._traces))]
        return program


class _LazyArgumentError(ArgumentError):
    """The call is part of a larger computation."""


_Static = int | str | Iterable[int | str]


@overload
def jit(function: Callable[..., Any], /, *, static: _Static = ()) -> Function: ...
@overload
def jit(*, static: _Static = ()) -> Callable[[Callable[..., Any]], Function]: ...
def jit(function: Callable[..., Any] | None = None, /, *, static: _Static = ()) -> Any:
    """Traces a function of arrays once for each set of types and shapes, and compiles it as one kernel.

    The arguments that `static` names, by name or position, keep their values: each has a trace of its own.
    """
    if function is None:
        return functools.partial(jit, static=static)
    return Function(function, [static] if isinstance(static, int | str) else static)
