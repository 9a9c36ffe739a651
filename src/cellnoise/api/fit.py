"""`fit`: measurements in, posteriors out."""

import dataclasses
from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any

from cellnoise.data.dataset import Dataset
from cellnoise.data.options import ReadOptions
from cellnoise.data.reading import read
from cellnoise.errors import unknown
from cellnoise.inference.settings import Settings
from cellnoise.runs.result import Result
from cellnoise.runs.run import run


def fit(
    source: Any,
    *,
    genes: str | Iterable[str] | None = None,
    rng: Any = None,
    out: str | PathLike | None = None,
    jobs: int | None = None,
    executor: Any = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Result:
    """Infer each gene's rates, and how much they vary between cells.

    Args:
        source: What `read` returns, or anything that it takes: a path, a DataFrame, an AnnData.
        genes: The genes to fit. Default: all.
        rng: A seed or a NumPy generator. Without it, the result records the seed that was drawn.
        out: A folder to save genes in as they finish. The same call resumes it.
        jobs: How many genes to fit at once. Default: one for each core.
        executor: A `concurrent.futures.Executor` or a Dask `Client` to run on.
        scheduler: The address of a Dask scheduler to run on.
        progress: Called with the number of finished genes and their total.
        **options: The fields of `Settings`, such as `preset`, `method`, `priors` or `alleles`, and
            the options of `read`.

    Raises:
        InputError: The input or an option is unusable. A gene that cannot be fitted raises
            nothing: it gets a status and a reason in `result.genes`.
    """
    dataset, settings = prepare(source, genes, options)
    where = {"jobs": jobs, "executor": executor, "scheduler": scheduler}
    return run(dataset, settings, out=out, seed=rng, progress=progress, **where)


def prepare(
    source: Any, genes: str | Iterable[str] | None, options: dict[str, Any]
) -> tuple[Dataset, Settings]:
    """The chosen genes of the input, and the settings, from options of both kinds."""
    fitting, reading = ([f.name for f in dataclasses.fields(k)] for k in (Settings, ReadOptions))
    for name in options.keys() - {*fitting, *reading}:
        raise unknown("option", name, [*fitting, *reading, "rng", "genes", "out", "jobs"])
    settings = Settings(**{name: options[name] for name in fitting if name in options})
    dataset = read(source, **{name: options[name] for name in reading if name in options})
    return dataset if genes is None else dataset.select(genes), settings
