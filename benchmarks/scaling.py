"""Two workers against one, and the cost of a task, on local processes and on Dask.

    python benchmarks/scaling.py [--table PATH] [--genes N] [--rounds N] [--kinds bare,local,dask]

It needs two idle cores. A bare process pool, which saves nothing, shows what the machine allows.
Workers load their kernels before the clock starts. A virtual machine's cores change speed from
minute to minute, so each round runs one worker, two, two and one, and the ratio is also given at
equal speed: from the CPU time spent on genes in each second of a run.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import pandas as pd
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_limits

import cellnoise as cn
from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.data.dataset import Dataset
from cellnoise.data.observation import Observation
from cellnoise.inference.settings import Settings
from cellnoise.runs import dispatch
from cellnoise.runs.run import run
from cellnoise.runs.task import Work

TABLE_S6 = Path(__file__).resolve().parents[2] / "shared/data/taniguchi2010/TableS6.xls"
EMPTY_TASKS, EMPTY_GENES = 500, 20_000


class Timing(NamedTuple):
    seconds: float
    own_seconds: float  # CPU time of this process, which holds Dask's scheduler too
    gene_seconds: float  # CPU time of the fits
    summary: pd.DataFrame


def nothing(observation: Observation, settings: Settings, seed: int) -> GeneFit:
    return GeneFit(observation.gene, observation.group, {"status": "ok", "reason": "", "cpu": 0})


def clocked_fit(observation: Observation, settings: Settings, seed: int) -> GeneFit:
    from cellnoise.analysis.pipeline import fit_gene

    start = time.process_time()
    fit = fit_gene(observation, settings, seed)
    fit.row["cpu"] = time.process_time() - start
    return fit


@contextmanager
def workers(kind: str, count: int) -> Iterator[dict[str, Any]]:
    if kind == "local":
        yield {"jobs": count}
        return
    with (
        LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield {"executor": client}


def timed(dataset: Dataset, work: Work, **options: Any) -> Timing:
    with tempfile.TemporaryDirectory() as out:
        start, own_start = time.perf_counter(), time.process_time()
        result = run(dataset, Settings(), out=out, seed=0, work=work, **options)
        seconds, own_seconds = time.perf_counter() - start, time.process_time() - own_start
        return Timing(seconds, own_seconds, result.genes["cpu"].sum(), result.summary)


def bare_seconds(observation: Observation) -> float:
    return float(clocked_fit(observation, Settings(), 0).row["cpu"])


def ceiling(genes: Dataset, rounds: int) -> None:
    """What two cores of this machine give with nothing to save, send back or coordinate."""
    seconds: dict[int, list[float]] = {1: [], 2: []}
    for count in (1, 2, 2, 1) * rounds:
        with ProcessPoolExecutor(count, initializer=threadpool_limits, initargs=(1,)) as pool:
            list(pool.map(bare_seconds, genes.subset(genes.keys[:8])))
            start = time.perf_counter()
            list(pool.map(bare_seconds, genes))
            seconds[count].append(time.perf_counter() - start)
    print(f"bare: {_told(len(genes), seconds)}")


def _told(genes: int, seconds: dict[int, list[float]]) -> str:
    one, two = (", ".join(f"{run:.1f}" for run in each) for each in seconds.values())
    ratio = sum(seconds[1]) / sum(seconds[2])
    return f"{genes} genes take {one} s on one worker and {two} s on two: {ratio:.2f} times as fast"


def speed_up(kind: str, genes: Dataset, rounds: int) -> list[pd.DataFrame]:
    timings: dict[int, list[Timing]] = {1: [], 2: []}
    for count in (1, 2, 2, 1) * rounds:
        with workers(kind, count) as options:
            timed(genes.subset(genes.keys[:8]), clocked_fit, **options)
            timings[count].append(timed(genes, clocked_fit, **options))
    one, two = (pd.DataFrame(each).drop(columns="summary").mean() for each in timings.values())
    busy = [each.gene_seconds / each.seconds for each in (one, two)]
    seconds = {count: [run.seconds for run in each] for count, each in timings.items()}
    print(
        f"{kind}: {_told(len(genes), seconds)}\n"
        f"  {busy[1] / busy[0]:.2f} at equal speed:"
        f" genes had {busy[0]:.2f} and {busy[1]:.2f} cores\n"
        f"  on two workers, this process took 1/{two.gene_seconds / two.own_seconds:.0f} of the"
        f" genes' CPU time ({two.gene_seconds / len(genes):.2f} s each)"
    )
    return [timing.summary for each in timings.values() for timing in each]


def overhead(kind: str) -> None:
    names = [f"gene{number}" for number in range(EMPTY_GENES)]
    genes = cn.read(pd.DataFrame({"gene": names, "mrna_mean": 1.0, "mrna_fano": 2.0}))
    few = genes.subset(genes.keys[:EMPTY_TASKS])
    with workers(kind, 1) as options:
        timed(few, nothing, **options)
        batched = timed(genes, nothing, **options)
        with mock.patch.object(dispatch, "TASK_GENES", 1):
            single = timed(few, nothing, **options)
    task, own_task = single.seconds / EMPTY_TASKS, single.own_seconds / EMPTY_TASKS
    print(
        f"  an empty task takes {task * 1e3:.2f} ms, or {task / dispatch.TASK_SECONDS:.2%} of a"
        f" {dispatch.TASK_SECONDS} s task; an empty gene in a full task"
        f" {batched.seconds / EMPTY_GENES * 1e6:.0f} µs\n"
        f"  100 workers on such tasks would keep this process"
        f" {100 * own_task / dispatch.TASK_SECONDS:.0%} busy"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=TABLE_S6)
    parser.add_argument("--genes", type=int, default=1018, help="how many genes to fit")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--kinds", default="bare,local,dask")
    arguments = parser.parse_args()
    table = cn.read(arguments.table)
    usable = [(each.gene, each.group) for each in table if not each.problem]
    genes = table.subset(usable[: arguments.genes])

    summaries = []
    for kind in arguments.kinds.split(","):
        if kind == "bare":
            ceiling(genes, arguments.rounds)
        else:
            summaries += speed_up(kind, genes, arguments.rounds)
            overhead(kind)
    same = all(summary.equals(summaries[0]) for summary in summaries)
    print("All runs gave", "the same" if same else "DIFFERENT", "numbers.")


if __name__ == "__main__":
    main()
