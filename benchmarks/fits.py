"""What a fit costs under the default preset, through Python and the command line.

    python benchmarks/fits.py

`moments` is set beside its allowance: 2,000 simulations of 1,000 cells by lanes.py, `typical` case.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import cellnoise as cn
from cellnoise.analysis.pipeline import fit_gene
from cellnoise.inference.settings import Settings

SHARED = Path(__file__).resolve().parents[2] / "shared"
TABLE_S6 = SHARED / "data/taniguchi2010/TableS6.xls"
SINGER = SHARED / "data/singer2014/singer_transcript_counts.csv"


def command_seconds(*arguments):
    """Wall time of `cellnoise fit` on all cores, with its files and report."""
    with tempfile.TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("cellnoise"), "fit", *arguments, "-o", out]
        start = time.perf_counter()
        subprocess.run([*command, "--seed", "0"], check=True, capture_output=True)
        return time.perf_counter() - start, cn.load(out).genes


def gene_seconds(observations):
    """Processor time of each whole fit: sampling, summary and checks."""
    fit_gene(observations[0], Settings(), 0)
    times = []
    for observation in observations:
        start = time.process_time()
        assert fit_gene(observation, Settings(), 0).row["status"] == "ok"
        times.append(time.process_time() - start)
    return np.array(times)


def allowance():
    sys.path.insert(0, str(SHARED / "yardsticks"))
    import lanes
    import plain

    theta, rng = np.array(plain.CASES["typical"], float), np.random.default_rng(0)
    lanes.simulate(theta, 1000, rng)
    start = time.process_time()
    for _ in range(2000):
        lanes.simulate(theta, 1000, rng)
    return time.process_time() - start


def main():
    paper = [o for o in cn.read(TABLE_S6) if {"mrna_mean", "mrna_lifetime"} <= o.statistics.keys()]
    allowed, times = allowance(), gene_seconds(paper)
    print(f"lanes.py, 2,000 × 1,000 cells: {allowed:.2f} s")
    for name, seconds in ("mean", times.mean()), ("slowest", times.max()):
        print(f"moments, {name} of {len(times)} genes: {seconds:.2f} s, {seconds / allowed:.2f}×")
    singer = list(cn.read(SINGER))
    for observation, seconds in zip(singer, gene_seconds(singer), strict=True):
        print(f"likelihood, {observation.gene}: {seconds:.1f} s")

    print("\n| cellnoise fit | genes ok | seconds |\n|---|---|---|")
    for name, arguments in {
        "dnaK": (TABLE_S6, "--genes", "dnaK"),
        "Singer et al.": (SINGER,),
        "the paper's genes": (TABLE_S6, "--genes", ",".join(o.gene for o in paper)),
        "all of Table S6": (TABLE_S6,),
    }.items():
        seconds, genes = command_seconds(*arguments)
        print(f"| {name} | {(genes.status == 'ok').sum():,} of {len(genes):,} | {seconds:.1f} |")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"\nLargest process: {peak:.0f} MiB")


if __name__ == "__main__":
    main()
