"""Fit every gene of a dataset."""

from collections.abc import Callable
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from cellnoise.data.dataset import Dataset
from cellnoise.inference.settings import Settings
from cellnoise.runs.batch import Batch
from cellnoise.runs.dispatch import dispatch
from cellnoise.runs.executors import open_workers
from cellnoise.runs.folder import claim
from cellnoise.runs.provenance import describe_run
from cellnoise.runs.result import Result, load
from cellnoise.runs.seeds import run_seed
from cellnoise.runs.task import Job, Work


def run(
    dataset: Dataset,
    settings: Settings,
    *,
    out: str | PathLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    executor: Any = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
    work: Work | None = None,
) -> Result:
    """Fit each gene. One that raises, hangs or crashes gets a status, and the others finish.

    Args:
        out: A folder to save genes in as they finish. If it holds part of the same run, only the
            missing genes are fitted, and the result is the whole folder's. Without it, the result
            lives in memory.
        seed: Without it, the folder's seed or else a new one, which the result records.
        jobs: How many genes to fit at once. Default: one for each usable core.
        executor: A `concurrent.futures.Executor` or a Dask `Client` to run on.
        scheduler: The address of a Dask scheduler to run on.
        progress: Called with the number of finished genes and their total, at the start too.
        work: What to do with each gene, in place of `analysis.pipeline.fit_gene`.
    """
    provenance = describe_run(dataset, settings, run_seed(seed))

    def fit(genes: Dataset, job: Job, keep: Callable[[list[Batch]], None]) -> None:
        report = progress or (lambda done, total: None)
        report(done := len(dataset) - len(genes), len(dataset))
        with closing(dispatch(job, genes, len(genes), workers)) as arrivals:
            for batches in arrivals:
                keep(batches)
                if batches:
                    report(done := done + sum(map(len, batches)), len(dataset))

    with open_workers(jobs, executor, scheduler) as workers:
        if out is None:
            kept: list[Batch] = []
            fit(dataset, Job(settings, provenance["seed"], work), kept.extend)
            return Result(provenance, dataset.keys, kept)
        with claim(Path(out), provenance, dataset.keys, any_seed=seed is None) as writer:
            finished = set(load(out).keys)
            missing = [key for key in dataset.keys if key not in finished]
            with writer:
                job = Job(settings, writer.provenance["seed"], work)
                fit(dataset.subset(missing), job, writer.add)
            result = load(out)
            result.write_tables(writer)
            return result
