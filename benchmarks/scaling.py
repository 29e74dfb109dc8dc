"""Times BP5 on ranks and on threads, checks a model against that, and projects the model to many GPUs.

After `cmake --build build --target bench_scaling`: python benchmarks/scaling.py --ranks 1 2 4 8 16 --gpu
"""

import argparse
import json
import math
import os
import subprocess
from typing import Any

Run = dict[str, Any]

#: Assumed for the projection: a message between machines, and one GPU's share of the network.
NETWORK_LATENCY, NETWORK_BANDWIDTH = 5e-6, 12.5e9
#: Three steps of the host in an iteration: the exchange and two all-reduces.
HOST_STEPS = 3


def run(options: argparse.Namespace, target: str, mesh: str, ranks: int, threads: int) -> Run:
    launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
    command = [*launcher, options.program, target, str(options.order), mesh]
    binding = {"OMP_PROC_BIND": "true"} if threads > 1 and target == "cpu" else {}
    facts: Run = json.loads(
        subprocess.check_output(command, env={**os.environ, "OMP_NUM_THREADS": str(threads), **binding})
    )
    return facts


def modelled(kernels: float, halo: float, hidden: float, stages: int, latency: float) -> float:
    """The kernels, what the interior does not hide of the halo, and the stages of two all-reduces."""
    return kernels + max(halo - hidden, 0) + 2 * stages * latency


def check(facts: Run) -> str:
    stages = math.ceil(math.log2(facts["ranks"]))
    latency = facts["latency_seconds"]
    halo = (facts["messages"] - 2 * stages) * latency + facts["bytes"] / facts["bytes_per_second"]
    # Within a machine the cores copy the messages themselves, so nothing is hidden.
    model = modelled(facts["kernel_seconds"], halo, 0, stages, latency)
    return (
        f"{facts['ranks']:5} {facts['threads']:7} {facts['seconds'] * 1e3:9.2f} {model * 1e3:9.2f}"
        f" {facts['kernel_seconds'] * 1e3:9.2f} {facts['messages']:8} {facts['bytes'] / 1e3:6.0f}"
        f" {facts['peak_memory_bytes'] / 1e6:7.0f} {latency * 1e6:7.1f}"
        f" {facts['bytes_per_second'] / 1e9:5.1f}"
    )


def project(one: Run, cells: int, gpus: int) -> float:
    """Each GPU has a cube of so many cells, with 26 neighbours."""
    side = one["nodes"] ** (1 / 3)
    halo = 26 * NETWORK_LATENCY + 8 * (6 * side**2 + 12 * side + 8) / NETWORK_BANDWIDTH
    hidden = one["operator_seconds"] * (1 - 2 / cells) ** 3
    kernels = one["seconds"] + HOST_STEPS * one["host_step_seconds"]
    return modelled(kernels, halo, hidden, math.ceil(math.log2(gpus)), NETWORK_LATENCY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/bench_scaling")
    parser.add_argument("--order", type=int, default=7)
    parser.add_argument("--mesh", default="32", help="the cells along a side of a box, or a file")
    parser.add_argument(
        "--ranks", type=int, nargs="*", default=[1, 2], help="the last is also run as threads"
    )
    parser.add_argument("--gpu", action="store_true", help="also time one GPU, and project")
    options = parser.parse_args()

    print("ranks threads        ms  modelled   kernels messages     kB peak MB latency  GB/s")
    for ranks, threads in [(n, 1) for n in options.ranks] + [(1, n) for n in options.ranks[-1:]]:
        print(check(run(options, "cpu", options.mesh, ranks, threads)), flush=True)
    for cells in (8, 16, 32) if options.gpu else ():
        one = run(options, "cuda", str(cells), 1, os.cpu_count() or 1)
        print(
            f"{one['device']}, {one['nodes']} nodes: {one['seconds'] * 1e6:.0f} us,"
            f" of which the elements take {one['operator_seconds'] * 1e6:.0f};"
            f" a host step {one['host_step_seconds'] * 1e6:.0f} us; projected",
            *(f"{project(one, cells, gpus) * 1e6:.0f} us on {gpus}" for gpus in (64, 1024, 16384)),
            sep=", ",
            flush=True,
        )


if __name__ == "__main__":
    main()
