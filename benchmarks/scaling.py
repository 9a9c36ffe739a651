"""Two workers against one, and the cost of a task, on local processes and on Dask.

    python benchmarks/scaling.py [--table PATH] [--genes N] [--method M]

It needs two idle cores. Workers load their kernels before the clock starts.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import pandas as pd
from distributed import Client, LocalCluster

import cellnoise as cn
from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.data.dataset import Dataset
from cellnoise.data.observation import Observation
from cellnoise.inference.settings import Settings
from cellnoise.runs import dispatch
from cellnoise.runs.run import run

TABLE_S6 = Path(__file__).resolve().parents[2] / "shared/data/taniguchi2010/TableS6.xls"
EMPTY_TASKS, EMPTY_GENES = 500, 20_000


class Timing(NamedTuple):
    seconds: float
    own_seconds: float  # CPU time of this process, which holds Dask's scheduler too
    summary: pd.DataFrame


def nothing(observation: Observation, settings: Settings, seed: int) -> GeneFit:
    return GeneFit(observation.gene, observation.group, {"status": "ok", "reason": ""})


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


def timed(dataset: Dataset, settings: Settings, **options: Any) -> Timing:
    with tempfile.TemporaryDirectory() as out:
        start, own_start = time.perf_counter(), time.process_time()
        result = run(dataset, settings, out=out, seed=0, **options)
        return Timing(time.perf_counter() - start, time.process_time() - own_start, result.summary)


def speed_up(kind: str, genes: Dataset, settings: Settings) -> list[Timing]:
    timings = []
    for count in 1, 2:
        with workers(kind, count) as options:
            run(genes.subset(genes.keys[:4]), settings, seed=0, **options)
            timings.append(timed(genes, settings, **options))
    one, two = timings
    print(
        f"{kind}: {len(genes)} genes take {one.seconds:.1f} s on one worker and {two.seconds:.1f} s"
        f" on two: {one.seconds / two.seconds:.2f} times as fast"
    )
    return timings


def overhead(kind: str, fitting: Timing, genes_fitted: int) -> None:
    names = [f"gene{number}" for number in range(EMPTY_GENES)]
    genes = cn.read(pd.DataFrame({"gene": names, "mrna_mean": 1.0, "mrna_fano": 2.0}))
    few = genes.subset(genes.keys[:EMPTY_TASKS])
    with workers(kind, 1) as options:
        run(few, Settings(), work=nothing, **options)
        batched = timed(genes, Settings(), work=nothing, **options)
        with mock.patch.object(dispatch, "TASK_GENES", 1):
            single = timed(few, Settings(), work=nothing, **options)
    task, own_task = single.seconds / EMPTY_TASKS, single.own_seconds / EMPTY_TASKS
    print(
        f"  an empty task takes {task * 1e3:.2f} ms, or {task / dispatch.TASK_SECONDS:.2%} of a"
        f" {dispatch.TASK_SECONDS} s task; an empty gene in a full task"
        f" {batched.seconds / EMPTY_GENES * 1e6:.0f} µs\n"
        f"  100 workers on such tasks would keep the coordinating process"
        f" {100 * own_task / dispatch.TASK_SECONDS:.0%} busy\n"
        f"  on the real genes ({fitting.seconds / genes_fitted:.2f} s each) coordinating and saving"
        f" took 1/{fitting.seconds / fitting.own_seconds:.0f} of one worker's time"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=TABLE_S6)
    parser.add_argument("--genes", type=int, default=350, help="how many genes to fit")
    parser.add_argument("--method")
    arguments = parser.parse_args()
    table = cn.read(arguments.table)
    usable = [(each.gene, each.group) for each in table if not each.problem]
    genes = table.subset(usable[: arguments.genes])

    summaries = []
    for kind in "local", "dask":
        timings = speed_up(kind, genes, Settings(method=arguments.method))
        overhead(kind, timings[0], len(genes))
        summaries += [timing.summary for timing in timings]
    same = all(summary.equals(summaries[0]) for summary in summaries)
    print("The four runs gave", "the same" if same else "DIFFERENT", "numbers.")


if __name__ == "__main__":
    main()
