"""Seconds from typing a command to its end, as a Markdown table.

    python benchmarks/startup.py

Bytecode and compiled kernels go to a temporary folder, so that the first run really compiles.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = Path(sys.executable).with_name("cellnoise")
SIMULATE = "simulate --k-r 0.1 --k-f 0.02 --k-1 0.8 --k-2 8 --d-1 0.21 --d-2 0.0024 --seed 0"


def seconds(arguments: str, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    command = [COMMAND, *arguments.split()]
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "NUMBA_CACHE_DIR": cache}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        seconds("--help", environment)
        print("| command | seconds | target |\n|---|---|---|")
        print(f"| `simulate`, first run, which compiles | {seconds(SIMULATE, environment):.1f} | |")
        for name, arguments, target in (
            ("`--help`", "--help", 0.5),
            ("`simulate`, 1,000 cells", SIMULATE, 2),
            ("`simulate`, 10⁶ cells as CSV", f"{SIMULATE} --cells 1000000", ""),
        ):
            median = statistics.median(seconds(arguments, environment) for _ in range(5))
            print(f"| {name}, median of 5 | {median:.2f} | {target} |")


if __name__ == "__main__":
    main()
