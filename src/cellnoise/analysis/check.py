"""The posterior predictive check: could the fitted model have produced these measurements?"""

import math

import numpy as np

from cellnoise.analysis import replicates
from cellnoise.analysis.conventions import FAILS_BELOW
from cellnoise.analysis.count_replicates import from_distribution
from cellnoise.analysis.gene_fit import Table
from cellnoise.analysis.replicates import Replicates, band
from cellnoise.compiled.lanes import WIDTH
from cellnoise.data.observation import STATISTICS
from cellnoise.inference.problem import Problem


def check(
    problem: Problem, theta: np.ndarray, rng: np.random.Generator
) -> tuple[dict[str, str | float], dict[str, Table]]:
    """Entries for `genes.csv`, and tables, from shuffled posterior draws."""
    whole = problem.observation.whole_matrix
    if problem.method == "likelihood":
        # For each gene of a matrix, a quick look comes first, and a long one only if in doubt.
        for draws, repeats in ((WIDTH, 4), (4 * WIDTH, 16))[not whole :]:
            drawn = from_distribution(problem, theta[:, :draws], rng, repeats)
            table = _compared(problem, drawn)
            if table["p_value"].min() > 5 * FAILS_BELOW:
                break
    else:
        draw = (
            replicates.from_moments if problem.method == "moments" else replicates.from_simulations
        )
        drawn = draw(problem, theta, rng)
        table = _compared(problem, drawn)
    worst = np.where(table["fitted"], table["p_value"], np.inf).argmin()
    row = {
        "check": "fails" if table["p_value"][worst] < FAILS_BELOW else "ok",
        "check_statistic": str(table["statistic"][worst]),
        "check_p": float(table["p_value"][worst]),
    }
    tables = {"observed_data": table, **drawn.histograms}
    if not whole:
        kept = {name: np.resize(each, theta.shape[1]) for name, each in drawn.statistics.items()}
        tables["posterior_predictive"] = kept
    return row, tables  # type: ignore[return-value]


def _compared(problem: Problem, drawn: Replicates) -> Table:
    names = list(drawn.observed)
    observed = np.array(list(drawn.observed.values()))
    values = np.array([drawn.statistics[name] for name in names])
    above = (values >= observed[:, None] * (1 - 1e-9)).sum(axis=1)
    below = (values <= observed[:, None] * (1 + 1e-9)).sum(axis=1)
    tail = 2 * (np.minimum(above, below) + 1)
    if "histogram_distance" in names:  # only a large distance is a failure
        tail[-1] = above[-1] + 1
    return {
        "statistic": np.array(names),
        "value": observed,
        "error": np.array([problem.observation.errors.get(name, math.nan) for name in names]),
        "fitted": np.array(
            [name in problem.statistics or name not in STATISTICS for name in names]
        ),
        **band(values),
        "p_value": np.minimum(tail / (values.shape[1] + 1), 1),
    }
