"""Seeded random array programs, as Python text that NumPy and ricci.jit both run.

Only small whole numbers feed later statements, so that results agree exactly whatever the order of a sum.
"""

import random
import string
from collections.abc import Callable
from typing import Any

import numpy as np

import ricci

TYPES = ["float64"] * 4 + ["float32", "float32", "int32", "int64", "uint32", "uint64", "bool"]
LARGEST = 40


def updated(how: str, array: Any, key: Any, values: Any) -> Any:
    if isinstance(array, ricci.Lazy):
        return getattr(array.at[key], how)(values)
    array = np.array(array, order="C")
    if how == "set":
        array[key] = values
    else:
        places = np.arange(array.size).reshape(array.shape)[key]
        np.add.at(array.reshape(-1), places.ravel(), np.broadcast_to(values, places.shape).ravel())
    return array


class Program:
    """Each statement is run by NumPy as it is drawn, and dropped if NumPy refuses it."""

    def __init__(self, seed: int) -> None:
        self.random, self.entries = random.Random(seed), np.random.default_rng(seed)
        self.scope: dict[str, Any] = {"np": np, "updated": updated, "s_": np.s_}
        self.arguments: dict[str, Any] = {}
        self.captured: dict[str, Any] = {}
        self.lines: list[str] = []
        self.pool: list[str] = []
        self.rounded: set[str] = set()
        self.results: list[str] = []
        self.write()
        self.results += [name for name in self.pool if name == self.pool[-1] or self.chance(0.15)]

    def write(self) -> None:
        raise NotImplementedError

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def recent(self, fits: Callable[[Any], bool] = lambda _: True) -> str:
        names = [name for name in self.pool if fits(self.scope[name])]
        return self.random.choice(names[-3:] if self.chance(0.6) else names)

    def given(self, array: Any, *, may_capture: bool = True) -> str:
        name = f"a{len(self.arguments) + len(self.captured)}"
        (self.captured if may_capture and self.chance(0.4) else self.arguments)[name] = array
        self.scope[name] = np.copy(array) if isinstance(array, np.ndarray) else array
        return name

    def fresh(self, shape: Any, dtype: Any, *, may_capture: bool = True) -> str:
        array = np.array(self.entries.integers(0 if np.dtype(dtype).kind in "ub" else -3, 4, shape))
        array = np.array(array > 1 if np.dtype(dtype) == bool else array, dtype)
        if array.ndim > 0 and self.chance(0.2):
            array = self.pick(np.asfortranarray(array), array[::-1], np.repeat(array, 2, -1)[..., ::2])
        return self.given(array, may_capture=may_capture)

    def indices(self, shape: Any, extent: int) -> str:
        dtype = self.pick("int32", "int64", "int64", "uint32")
        least = 0 if dtype == "uint32" or self.chance(0.5) else -extent
        is_distinct = np.prod(shape) <= extent and self.chance(0.5)
        return self.given(
            np.array(self.entries.choice(np.arange(least, extent), shape or None, not is_distinct), dtype)
        )

    def add(self, expression: str, *, is_rounded: bool = False) -> None:
        try:
            with np.errstate(all="ignore"):
                value = eval(expression, self.scope)
        except (ValueError, TypeError, IndexError, OverflowError):
            return
        if value.dtype.name not in TYPES or value.size > 20_000 or value.ndim > 5:
            return
        name = f"t{len(self.lines)}"
        self.scope[name] = value
        self.lines.append(f"{name} = {expression}")
        if is_rounded:
            self.rounded.add(name)
        is_small = not is_rounded and np.all(abs(value.astype(float)) <= LARGEST)
        (self.pool if is_small else self.results).append(name)

    @property
    def text(self) -> str:
        lines = [*self.lines, f"return [{', '.join(self.results)}]"]
        return f"def program({', '.join(self.arguments)}):\n" + "".join(f"    {line}\n" for line in lines)

    def check(self, device: str) -> None:
        scope = {name: self.scope[name] for name in ("np", "updated", "s_")} | self.captured
        exec(self.text, scope)
        arguments = {name: a.copy("K") if name in self.written() else a for name, a in self.arguments.items()}
        results = ricci.jit(scope["program"]).on(device)(**arguments)
        found = dict(zip(self.results, results, strict=True)) | {
            name: arguments[name] for name in self.written()
        }
        for name, result in found.items():
            expected = np.asarray(self.scope[name])
            if name in self.rounded and expected.dtype.kind == "f":
                bound = 256 * np.finfo(expected.dtype).eps
                np.testing.assert_allclose(result, expected, bound, bound, err_msg=name, strict=True)
            else:
                np.testing.assert_array_equal(result, expected, err_msg=name, strict=True)

    def written(self) -> list[str]:
        return [n for n, given in self.arguments.items() if not np.array_equal(given, self.scope[n])]


class AnyProgram(Program):
    """Every operation, on any type and shape."""

    def write(self) -> None:
        for _ in range(self.pick(1, 2)):
            self.pool.append(self.fresh(self.shape(), self.pick(*TYPES), may_capture=False))
        kinds = [self.binary] * 3 + [self.index, self.rearrange, self.reduce] * 2
        kinds += [
            self.unary,
            self.update,
            self.write_in_place,
            self.join,
            self.einsum,
            self.product,
            self.round,
        ]
        for _ in range(self.pick(3, 6, 12, 20)):
            name = self.recent()
            self.pick(*kinds)(name, self.scope[name])

    def extent(self) -> int:
        return 0 if self.chance(0.03) else self.pick(1, 1, 2, 2, 3, 3, 4, 5, 8, 9, 12)

    def shape(self) -> list[int]:
        shape = [self.extent() for _ in range(self.pick(0, 1, 1, 2, 2, 2, 3, 3, 4))]
        if 0 < len(shape) < 4 and self.chance(0.25):
            shape[self.pick(0, 0, len(shape) // 2, -1)] = self.pick(37, 130, 257, 300)
        return shape

    def axis(self, rank: int) -> int:
        return self.random.randrange(-rank, rank) if rank else 0

    def axes(self, rank: int) -> Any:
        some = self.random.sample(range(rank), self.random.randint(0, rank))
        return self.pick(
            None, self.axis(rank) if rank else None, tuple(a - rank * self.chance(0.3) for a in some)
        )

    def shaped(self, shape: Any, dtype: Any = None) -> str:
        def fits(value: Any) -> bool:
            return value.shape == tuple(shape) and dtype in (None, value.dtype.name)

        if any(fits(self.scope[name]) for name in self.pool) and self.chance(0.7):
            return self.recent(fits)
        return self.fresh(shape, dtype or self.pick(*TYPES))

    def partner(self, shape: Any, dtype: Any = None) -> str:
        """Something that broadcasts to the shape."""
        if dtype is None and self.chance(0.3):
            number = self.pick(0, 1, 2, 3, -2, 2.0, -1.0, True, np.float32(2), np.int32(3), np.float64(-2))
            text = f"np.{number.dtype}({number})" if isinstance(number, np.generic) else f"({number})"
            return self.given(number) if self.chance(0.4) and number != -2 else text
        if self.chance(0.4):
            shape = [self.pick(1, extent) for extent in shape[self.random.randint(0, len(shape)) :]]
        return self.shaped(shape, dtype)

    def binary(self, name: str, x: Any) -> None:
        a, b = self.random.sample([name, self.partner(x.shape) if self.chance(0.8) else self.recent()], 2)
        operator = self.pick("+", "+", "-", "-", "*", "*", "<", "<=", "==", "!=", ">", ">=")
        function = self.pick("maximum", "minimum", "add", "fmax", "logical_and", "logical_or", "logical_xor")
        choice = f"np.where({self.shaped(x.shape)}, {a}, {b})" if "(-2)" not in (a, b) else name
        division = (
            f"{name} {self.pick('//', '%')} {self.pick(2, 3, -3, 2.0, f'({self.shaped(x.shape)} * 2 + 1)')}"
        )
        self.add(self.pick(*[f"{a} {operator} {b}"] * 4, f"np.{function}({a}, {b})", choice, division))

    def unary(self, name: str, x: Any) -> None:
        function = self.pick(
            "abs", "sign", "square", "negative", "floor", "logical_not", "isfinite", "ones_like"
        )
        self.add(
            self.pick(
                f"np.{function}({name})",
                f"abs({name}).astype('{self.pick(*TYPES)}')",
                f"{name}.clip(1, 2)",
                f"({name} + 0) ** {self.pick(0, 1, 2, 3)}",
                f"~({name} > 0) | ({name} == 2)",
            )
        )

    def round(self, name: str, x: Any) -> None:
        function = self.pick("sin", "tanh", "arctan", "cbrt", "log1p", "sqrt")
        choices = [
            f"np.{function}(abs({name}))",
            f"{name} / (abs({self.partner(x.shape)}) + 2)",
            f"{name} * 0.1",
        ]
        if x.size:
            statistic = self.pick("mean", "var", "std")
            choices += [f"np.{statistic}({name}, {self.axes(x.ndim)})", f"np.linalg.norm({name})"]
        self.add(self.pick(*choices), is_rounded=True)

    def key(self, shape: Any) -> str:
        gathered = [self.pick(0, 1, 1, 2, 2, 3, 3, 5, 300) for _ in range(self.pick(0, 1, 1, 1, 2))]
        is_advanced = self.chance(0.5) and np.prod(gathered) < 2000

        def subscript(extent: int) -> str:
            if is_advanced and self.chance(0.5) and extent:
                own = [self.pick(1, e, e) for e in gathered[self.pick(0, 0, 1) :]]
                return self.indices(own, extent) if self.chance(0.9) else f"np.arange({extent}) % 3 == 1"
            if self.chance(0.25) and extent:
                return str(self.axis(extent))
            start, stop = (self.pick("", "", self.random.randint(-extent - 2, extent + 2)) for _ in range(2))
            return self.pick(":", "1:", ":-1", f"{start}:{stop}:{self.pick('', '', -1, 2, -2, 3, -7)}")

        items = [subscript(extent) for extent in shape]
        first = self.random.randint(0, len(items))
        if self.chance(0.3):
            items[first : self.random.randint(first, len(items))] = ["..."]
        elif self.chance(0.3):
            del items[first:]
        if self.chance(0.25):
            items.insert(self.random.randint(0, len(items)), "None")
        return ", ".join(items) or "..."

    def index(self, name: str, x: Any) -> None:
        self.add(f"{name}[{self.key(x.shape)}]")

    def region(self, name: str, x: Any) -> tuple[str, str]:
        key = self.key(x.shape)
        try:
            return key, self.partner(eval(f"{name}[{key}]", self.scope).shape, x.dtype.name)
        except IndexError:
            return "...", name

    def update(self, name: str, x: Any) -> None:
        key, values = self.region(name, x)
        self.add(f"updated('{self.pick('set', 'add')}', {name}, s_[{key}], {values})")

    def write_in_place(self, name: str, x: Any) -> None:
        """Views of the array see it. NumPy's own result for an overlap is reliable only from a copy."""
        if x.ndim == 0 or x.size == 1 or not x.flags.writeable:
            return
        key, values = self.region(name, x)
        statements = [f"{name}[{key}] {self.pick('=', '+=')} {values}.copy()", f"{name}[{name} > 1] = 1"]
        self.lines.append(self.pick(*statements, f"{name} *= {self.shaped(x.shape, 'bool')}.copy()"))
        exec(self.lines[-1], self.scope)

    def rearrange(self, name: str, x: Any) -> None:
        extents = [1] * self.pick(1, 2, 3, 4)
        for factor in (2, 2, 2, 3, 3, 5):
            if x.size % (factor * np.prod(extents)) == 0 and self.chance(0.7):
                extents[self.axis(len(extents))] *= factor
        extents[self.axis(len(extents))] = -1
        axis, other = self.axis(x.ndim), self.axis(x.ndim)
        mode = self.pick("constant", "edge", "wrap", "reflect")
        choices = [
            *[f"{name}.reshape({extents}).copy()"] * 3,
            f"np.transpose({name}, {self.random.sample(range(x.ndim), x.ndim)})",
            f"{name}.T",
            f"np.moveaxis({name}, {axis}, {other})",
            f"np.flip({name}, {self.axes(x.ndim)})",
            f"np.roll({name}, {self.random.randint(-7, 7)}, {self.pick(axis, axis, None)}).copy()",
            f"np.broadcast_to({name}, {[2, *(self.pick(1, 3) if e == 1 else e for e in x.shape)]})",
            f"np.squeeze({name})",
            f"np.repeat({name}, {self.pick(0, 2, 3)}, {self.pick(axis, None)})",
            f"np.tile({name}, {self.pick(2, (2, 1), (1, 3))})",
            f"np.diagonal({name}, {self.pick(0, 1, -2)}, {axis}, {other}).copy()",
            f"np.{self.pick('tril', 'triu')}({name}, {self.pick(0, 1, -1)})",
            f"np.diff({name}, axis={axis})",
            f"np.pad({name}, {self.pick(1, (0, 2))}, '{mode}')" if x.ndim else name,
        ]
        self.add(self.pick(*choices))

    def join(self, name: str, x: Any) -> None:
        shape, axis = list(x.shape), self.axis(x.ndim)
        parts = [name, *(self.shaped(shape) for _ in range(self.pick(0, 1, 2)))]
        if x.ndim and self.chance(0.5):
            shape[axis] = self.extent()
            parts.insert(self.pick(0, 1), self.shaped(shape))
            self.add(f"np.concatenate([{', '.join(parts)}], {axis})")
        else:
            self.add(f"np.stack([{', '.join(parts)}], {self.axis(x.ndim + 1)})")

    def reduce(self, name: str, x: Any) -> None:
        function = self.pick("sum", "sum", "sum", "max", "min", "any", "all", "count_nonzero")
        axes, axis = self.axes(x.ndim), self.pick(None, *range(-x.ndim, x.ndim))
        choices = [
            *[f"np.{function}({name}, {axes}, keepdims={self.chance(0.4)})"] * 4,
            f"np.prod(np.where({name} > 1, -1, 1).astype({name}.dtype), {axes})",
            f"{name}.{self.pick('argmax', 'argmin')}({axis}, keepdims={self.chance(0.3)})",
            f"{name}.cumsum({axis})",
            f"np.cumprod(np.where({name} > 1, -1.0, 1.0), {axis})",
        ]
        self.add(self.pick(*choices))

    def einsum(self, name: str, x: Any) -> None:
        terms = [string.ascii_lowercase[: x.ndim]]
        extents = dict(zip(terms[0], x.shape, strict=True)) | {letter: self.extent() for letter in "xy"}
        operands = [name]
        for _ in range(self.pick(0, 1, 1, 1, 2)):
            terms.append("".join(self.random.choices(list(extents), k=self.pick(0, 1, 2, 2, 3))))
            if np.prod([extents[letter] for letter in terms[-1]]) > 20_000:
                return
            operands.append(self.shaped([extents[letter] for letter in terms[-1]]))
        letters = sorted(set("".join(terms)))
        output = "".join(self.random.sample(letters, self.random.randint(len(letters) // 2, len(letters))))
        subscripts = ",".join(terms) + ("->" + output if self.chance(0.8) else "")
        self.add(f"np.einsum('{subscripts}', {', '.join(operands)}).copy()")

    def product(self, name: str, x: Any) -> None:
        if x.ndim:
            right = self.shaped(self.pick([x.shape[-1]], [x.shape[-1], self.extent()], [2, x.shape[-1], 3]))
            left = self.shaped([self.extent(), x.shape[-min(x.ndim, 2)]])
            self.add(self.pick(f"{name} @ {right}", f"{left} @ {name}", f"np.dot({name}, {right})"))


class ElementProgram(Program):
    """Fields on elements, with matrices within each and reads across them, which decide the cuts."""

    def write(self) -> None:
        self.count = self.pick(48, 130, 257, 264, 300)
        self.widths = [self.pick(3, 4, 10, 12, 20), self.pick(6, 9, 16, 24)]
        self.fields = self.pick([], [], [2], [3])
        for width in self.widths:
            self.pool.append(self.fresh([*self.fields, self.count, width], "float64", may_capture=False))
        for _ in range(self.pick(4, 8, 16)):
            x = self.recent()
            width = self.scope[x].shape[-1]
            y = self.recent(lambda value, width=width: value.shape[-1] == width)
            result = self.pick(*self.widths)
            first, second, third = (
                self.contracted(operand, result) for operand in (x, self.recent(), self.recent())
            )
            nodes = self.indices([self.count, width], self.count * width)
            across = self.pick(
                f"np.roll({x}, 1, -2)",
                f"{x}[..., {self.indices([self.count], self.count)}, :]",
                f"{x}.reshape({[*self.fields, -1]})[..., {nodes}]",
                f"np.roll({x}.sum(-1, keepdims=True), -1, -2)",
                f"{x}.max(-2, keepdims=True)",
                f"updated('add', {x}, s_[..., {self.indices([self.count], self.count)}, :], {y})",
            )
            choices = [
                first,
                f"{first} - {second}",
                f"{first} + {second} - {third}",
                f"{first} - ({second} - {third})",
            ]
            choices += [
                f"{y} - {across}",
                f"{y} * {across}",
                f"{x} * {y}",
                f"{x} - {y}",
                f"np.maximum({x}, -{y})",
            ]
            expression = self.pick(*choices)
            is_small = np.all(abs(eval(expression, self.scope)) <= LARGEST)
            self.add(expression if is_small else f"({expression}) % 7 - 3")

    def contracted(self, name: str, rows: int) -> str:
        shape = rows, self.scope[name].shape[-1]
        matrix = self.given(self.entries.integers(-1, 2, shape).astype(float))
        scale = self.fresh([self.count], "float64")
        return self.pick(f"{name} @ {matrix}.T", f"np.einsum('ij,e,...ej->...ei', {matrix}, {scale}, {name})")
