"""`reproduce`: the paper's study, run again on Table S6."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from cellnoise.analysis.across_genes import predicted_correlations
from cellnoise.analysis.claims import judge_claims
from cellnoise.analysis.prior_sensitivity import prior_sensitivity
from cellnoise.analysis.survey import reached_data
from cellnoise.data.dataset import Dataset
from cellnoise.data.reading import read
from cellnoise.errors import InputError
from cellnoise.inference.problem import PAPER_STATISTICS
from cellnoise.inference.settings import Settings
from cellnoise.model.parameters import ETAS
from cellnoise.model.priors import PAPER_PRIORS
from cellnoise.options import PRESETS, names, require_choice
from cellnoise.report import figures
from cellnoise.report.paper_figures import save_figure
from cellnoise.runs.folder import MANIFEST
from cellnoise.runs.result import Result
from cellnoise.runs.run import run
from cellnoise.runs.writing import csv_bytes, write_whole

EXAMPLE_GENE = "dnaK"
SIDE_ESS, SIDE_BUDGET = 50, 10_000
"""The runs without lifetimes and with one state need only this ESS and so many simulations."""

OTHER_PRIORS: dict[str, dict[str, Any]] = {
    "flat-noise": {eta: {"uniform": [0, 1]} for eta in ETAS},
    "narrow-rates": {
        "k_0": {"uniform": [0, 1]},
        **{
            rate: {"lognormal": [median, 2], "relative": True}
            for rate, median in {"k_on": 1, "k_off": 1, "k_1": 10, "k_2": 10, "d_2": 0.03}.items()
        },
    },
}


@dataclass(frozen=True)
class Reproduction:
    """The tables of `claims.csv` and `priors.csv`, and each run under its folder's name."""

    claims: pd.DataFrame
    priors: pd.DataFrame | None
    results: dict[str, Result]


def reproduce(
    source: Any,
    out: str | PathLike,
    *,
    presets: str | Iterable[str] = PRESETS,
    genes: str | Iterable[str] | None = None,
    ess: int = 200,
    max_simulations: int = 3_000_000,
    rng: int = 0,
    progress: Callable[[str, int, int], object] | None = None,
    **running: Any,
) -> Reproduction:
    """Fit the paper's 87 genes, draw its figures, and test its claims. The same call resumes.

    Args:
        source: Table S6 of Taniguchi et al. (2010).
        out: The folder for each run, the figures and the tables.
        presets: "default", "paper" or both.
        genes: Only these of the 87.
        ess: The effective sample size to reach for each gene.
        max_simulations: Each gene's budget under the paper's preset.
        progress: Called with a run's name, its number of finished genes and their total.
        **running: `jobs`, `executor` or `scheduler`, as for `fit`.
    """
    chosen = names(presets)
    for preset in chosen or ("",):
        require_choice("preset", preset, PRESETS)
    dataset, folder = _papers_genes(read(source), genes), Path(out)
    plan = list(_plan(chosen, ess, max_simulations))
    _require_own_folder(folder)

    setups: dict[str, dict[str, Result]] = {}
    results = {}
    for setup, role, settings in plan:
        name = setup if role == "main" else f"{setup}-{role}"
        report = None if progress is None else functools.partial(progress, name)
        result = run(
            dataset, settings, out=folder / "runs" / name, seed=rng, progress=report, **running
        )
        results[name] = setups.setdefault(setup, {})[role] = result

    for preset in chosen:
        _save_figures(results[preset], folder / "figures" / preset)
        with suppress(InputError):  # no gene has a posterior
            table = predicted_correlations(results[preset]).reset_index()
            write_whole(folder / f"correlations-{preset}.csv", csv_bytes(table))
    claims, priors = judge_claims(setups), None
    write_whole(folder / "claims.csv", csv_bytes(claims))
    if "default" in chosen:
        priors = prior_sensitivity({n: _summary(results[n]) for n in ("default", *OTHER_PRIORS)})
        write_whole(folder / "priors.csv", csv_bytes(priors))
    return Reproduction(claims, priors, results)


def _papers_genes(dataset: Dataset, genes: str | Iterable[str] | None) -> Dataset:
    complete = [(o.gene, o.group) for o in dataset if o.statistics.keys() >= set(PAPER_STATISTICS)]
    if not complete or any(dataset.groups):
        raise InputError(
            f"{dataset.name} is not Table S6 of Taniguchi et al. (2010): the study needs ungrouped"
            f" genes with {', '.join(PAPER_STATISTICS)}."
        )
    dataset = dataset.subset(complete)
    return dataset if genes is None else dataset.select(genes)


def _plan(
    presets: Iterable[str], ess: int, max_simulations: int
) -> Iterator[tuple[str, str, Settings]]:
    """Each run's setup, role and settings, the quick ones first."""
    for preset in (preset for preset in PRESETS if preset in presets):
        # No gene stops by the clock, so that the results repeat on any machine.
        main: dict[str, Any] = {"preset": preset, "ess": ess, "max_seconds": 1e6}
        side: dict[str, Any] = main | {"ess": min(ess, SIDE_ESS)}
        if preset == "paper":
            main["max_simulations"] = max_simulations
            side["max_simulations"] = min(SIDE_BUDGET, max_simulations)
        yield preset, "main", Settings(**main)
        # Without a prior in minutes, the default preset would take d_1 as the unit of time.
        priors = {"d_1": PAPER_PRIORS["d_1"]}
        statistics = [name for name in PAPER_STATISTICS if name != "mrna_lifetime"]
        yield preset, "no-lifetimes", Settings(**side, statistics=statistics, priors=priors)
        yield preset, "one-state", Settings(**side, model="one-state+extrinsic")
        if preset == "default":
            for setup, others in OTHER_PRIORS.items():
                yield setup, "main", Settings(**main, priors=others)


def _require_own_folder(folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()) and not any(folder.glob(f"runs/*/{MANIFEST}")):
        raise InputError(
            f"{folder} holds files that are not a reproduction's. Nothing was changed. Choose a new"
            " or empty folder."
        )


def _summary(result: Result) -> pd.DataFrame:
    reached = [fit.gene for fit in result.fits() if reached_data(fit)]
    return result.summary[result.summary["gene"].isin(reached)]


def _save_figures(result: Result, folder: Path) -> None:
    gene = EXAMPLE_GENE if EXAMPLE_GENE in result else next(iter(result))
    for name, _, figure in itertools.chain(
        figures.for_gene(result, gene), figures.across_genes(result)
    ):
        for suffix in ("pdf", "png"):
            save_figure(figure, folder / f"{name}.{suffix}", dpi=150)
