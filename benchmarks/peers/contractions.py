#!/usr/bin/env python3
"""Times XLA on the large einsums of a list, beside Ricci.

Each line of the list is like "ab,bc->ac | 2000x3000;3000x4000", and "#" starts a comment.
Any other option, such as --target or --quick, goes to `ricci bench einsum`.
"""

import functools
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import comparison
from comparison import Case

FEWEST_ENTRIES = 100_000


@dataclass(frozen=True)
class Problem:
    subscripts: str
    shapes: tuple[tuple[int, ...], ...]

    @staticmethod
    def parse(line: str) -> "Problem":
        subscripts, shapes = (part.strip() for part in line.split("|"))
        extents = ([] if shape.strip() == "scalar" else shape.split("x") for shape in shapes.split(";"))
        return Problem(subscripts, tuple(tuple(map(int, shape)) for shape in extents))

    def __str__(self) -> str:
        return f"{self.subscripts} | {';'.join('x'.join(map(str, shape)) for shape in self.shapes)}"

    @property
    def is_large(self) -> bool:
        return max(map(math.prod, self.shapes)) >= FEWEST_ENTRIES


def read_problems(path: Path) -> list[Problem]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        sys.exit(f"cannot read {path}: {error}")
    problems = []
    for number, line in enumerate(text.splitlines(), 1):
        if content := line.partition("#")[0].strip():
            try:
                problems.append(Problem.parse(content))
            except ValueError:
                sys.exit(f"{path}:{number}: expected a case such as 'ab,bc->ac | 2x3;3x4'")
    return problems


class Xla:
    def __init__(self, on_gpu: bool) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
        self._jax = jax
        self.version = f"JAX {jax.__version__}"

    def compile(self, problem: Problem) -> Any:
        jax = self._jax
        function = jax.jit(functools.partial(jax.numpy.einsum, problem.subscripts))
        return function.lower(
            *(jax.ShapeDtypeStruct(shape, np.float64) for shape in problem.shapes)
        ).compile()

    def measure(self, case: Case, problem: Problem, function: Any, pool: comparison.Array) -> float:
        operands = [pool[n:][: math.prod(shape)].reshape(shape) for n, shape in enumerate(problem.shapes)]
        call = functools.partial(function, *self._jax.device_put(operands))
        # One line of the result, which NumPy computes from slices of the operands.
        inputs, output = problem.subscripts.split("->")
        fixed = dict.fromkeys(output[:-1], slice(-1, None))
        slices = (
            operand[tuple(fixed.get(letter, slice(None)) for letter in letters)]
            for letters, operand in zip(inputs.split(","), operands, strict=True)
        )
        expected = np.einsum(problem.subscripts, *slices)
        comparison.require_close("xla", case, np.asarray(call()[tuple(fixed.values())]), expected)
        return comparison.seconds_of(case, call, self._jax.block_until_ready)


def main() -> None:
    parser = comparison.common_options(__doc__)
    parser.add_argument(
        "list", type=Path, help=f"cases with no operand of {FEWEST_ENTRIES} entries are left out"
    )
    options, others = parser.parse_known_args()
    problems = [problem for problem in read_problems(options.list) if problem.is_large]
    if not problems:
        sys.exit(f"{options.list} has no large case")
    cases = comparison.ricci_bench(options.ricci, ["einsum", *(f"--case={p}" for p in problems), *others])
    comparison.use_threads_of(cases[0])
    xla = Xla(cases[0].on_gpu)
    with ThreadPoolExecutor() as threads:
        functions = list(threads.map(xla.compile, problems))
    largest = max(math.prod(shape) for problem in problems for shape in problem.shapes)
    pool = np.random.default_rng(1).uniform(-1, 1, largest + 1)

    versions = {"xla": xla.version}
    comparison.print_heading(cases[0], versions)
    for case, problem, function in zip(cases, problems, functions, strict=True):
        case.peers = {"xla": xla.measure(case, problem, function, pool)}
        comparison.print_row(case)
        comparison.save(options.json, cases, versions)
    comparison.print_summary(cases)


if __name__ == "__main__":
    main()
