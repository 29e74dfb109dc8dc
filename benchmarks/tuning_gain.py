"""Tunes each kernel of a file, in a database of its own, and gives its untuned speed over the tuned."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Any other option goes to `ricci tune`.")
    parser.add_argument("--file", type=Path, default=Path(__file__).with_name("unseen.ric"))
    parser.add_argument("--ricci", default="build/bin/ricci", help="the command")
    options, others = parser.parse_known_args()
    shares = []
    with tempfile.TemporaryDirectory() as database:
        for kernel in re.findall(r"^kernel (\w+)", options.file.read_text(), re.MULTILINE):
            start = time.perf_counter()
            command = [options.ricci, "tune", options.file, "--kernel", kernel, "--json", *others]
            report = json.loads(
                subprocess.check_output(command, env={**os.environ, "RICCI_TUNING_DIR": database})
            )
            shares.append(report["seconds"] / report["untuned_seconds"])
            recipes = "; ".join(launch["recipe"] for launch in report["launches"])
            print(
                f"{kernel:16} {shares[-1]:4.0%}  tuned in {time.perf_counter() - start:4.1f} s: {recipes}",
                flush=True,
            )
    print(f"geometric mean   {statistics.geometric_mean(shares):4.0%}")


if __name__ == "__main__":
    main()
