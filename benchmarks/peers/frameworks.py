#!/usr/bin/env python3
"""Times XLA, PyTorch and NumPy on the cases of `ricci bench dg`, beside Ricci.

Any other option, such as --target, --case, --order or --quick, goes to `ricci bench dg`.
"""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

import comparison
from comparison import Array, Case
from dg_problems import Problem, RandomPool


class Framework(Protocol):
    version: str

    def prepare(self, problem: Problem, arguments: Sequence[Array]) -> Callable[[], Any]:
        """Puts the arguments on the device, and gives the call to be timed."""

    def wait(self, results: object) -> None: ...

    def to_host(self, array: Any) -> Array: ...


class Xla:
    def __init__(self, on_gpu: bool) -> None:
        # Otherwise it takes most of the GPU's memory, and leaves PyTorch too little.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
        self._jax = jax
        self.version = f"JAX {jax.__version__}"

    def prepare(self, problem: Problem, arguments: Sequence[Array]) -> Callable[[], Any]:
        jax = self._jax
        einsum = functools.partial(jax.numpy.einsum, optimize="optimal")
        function = jax.jit(functools.partial(problem.evaluate, einsum, jax.numpy.stack))
        return functools.partial(function, jax.device_put(list(arguments)))

    def wait(self, results: object) -> None:
        self._jax.block_until_ready(results)

    def to_host(self, array: Any) -> Array:
        return np.asarray(array)


class Torch:
    def __init__(self, on_gpu: bool) -> None:
        import torch

        torch.backends.opt_einsum.strategy = "optimal"
        self._torch = torch
        self._device = "cuda" if on_gpu else "cpu"
        self.version = f"PyTorch {torch.__version__}"

    def prepare(self, problem: Problem, arguments: Sequence[Array]) -> Callable[[], Any]:
        torch = self._torch
        tensors = [torch.from_numpy(array).to(self._device) for array in arguments]
        return functools.partial(problem.evaluate, torch.einsum, torch.stack, tensors)

    def wait(self, results: object) -> None:
        if self._device == "cuda":
            self._torch.cuda.synchronize()

    def to_host(self, array: Any) -> Array:
        return np.asarray(array.cpu())


class NumPy:
    def __init__(self, on_gpu: bool) -> None:
        if on_gpu:
            sys.exit("NumPy is a peer only on a CPU")
        self.version = f"NumPy {np.__version__}"

    def prepare(self, problem: Problem, arguments: Sequence[Array]) -> Callable[[], Any]:
        # By default no intermediate may be larger than the operands, which rules out some best orders.
        einsum = functools.partial(np.einsum, optimize=("optimal", sys.maxsize))
        return functools.partial(problem.evaluate, einsum, np.stack, arguments)

    def wait(self, results: object) -> None:
        pass

    def to_host(self, array: Any) -> Array:
        return np.asarray(array)


FRAMEWORKS: dict[str, Callable[[bool], Framework]] = {"xla": Xla, "torch": Torch, "numpy": NumPy}


def measure(name: str, framework: Framework, case: Case, arguments: Sequence[Array]) -> float:
    problem = Problem.of(case)
    call = framework.prepare(problem, arguments)
    sample = comparison.sample_of(case.elements)
    for found, expected in zip(call(), problem.expected(arguments, sample), strict=True):
        comparison.require_close(name, case, framework.to_host(found).take(sample, -2), expected)
    return comparison.seconds_of(case, call, framework.wait)


def main() -> None:
    parser = comparison.common_options(__doc__)
    parser.add_argument(
        "--peer", action="append", choices=FRAMEWORKS, help="may be repeated; by default all for the device"
    )
    options, others = parser.parse_known_args()
    cases = comparison.ricci_bench(options.ricci, ["dg", *others])
    on_gpu = cases[0].on_gpu
    comparison.use_threads_of(cases[0])
    names = options.peer or [name for name in FRAMEWORKS if name != "numpy" or not on_gpu]
    frameworks = {name: FRAMEWORKS[name](on_gpu) for name in names}
    versions = {name: framework.version for name, framework in frameworks.items()}
    pool = RandomPool([Problem.of(case) for case in cases])

    comparison.print_heading(cases[0], versions)
    measured: dict[Problem, dict[str, float]] = {}
    for case in cases:
        problem = Problem.of(case)
        if problem not in measured:
            arguments = pool.arguments(problem)
            measured[problem] = {
                name: measure(name, peer, case, arguments) for name, peer in frameworks.items()
            }
        case.peers = measured[problem]
        comparison.print_row(case)
        comparison.save(options.json, cases, versions)
    comparison.print_summary(cases)


if __name__ == "__main__":
    main()
