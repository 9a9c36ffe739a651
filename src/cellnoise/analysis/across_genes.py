"""The paper's tables across genes: the numbers behind its Figures 3, 4, 5 and 8.

Each has a row for every comparable gene (see `survey`). `genes` chooses among them. `parameters`
defaults to those that were sampled; the promoter may be named either way.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from cellnoise.analysis.survey import LEAST_GENES, Fitted, survey
from cellnoise.errors import InputError
from cellnoise.options import require_choice, require_range

Names = str | Iterable[str] | None
DECAY_RATES = {"mrna_lifetime": "mrna_decay_rate", "protein_lifetime": "protein_decay_rate"}


def posterior_means(
    result: Fitted, *, genes: Names = None, parameters: Names = None
) -> pd.DataFrame:
    """Each parameter's posterior mean, a row a gene."""
    return survey(result, genes).table("mean", parameters)


def heaviest_particles(
    result: Fitted, *, genes: Names = None, parameters: Names = None
) -> pd.DataFrame:
    """The parameters of the particle with the highest weight, a row a gene.

    Where all weights are equal, as under `moments`, one draw from the posterior stands in for it.
    """
    return survey(result, genes).table("heaviest", parameters)


def measured_statistics(result: Fitted, *, genes: Names = None) -> pd.DataFrame:
    """The statistics that were fitted, a row a gene."""
    found = survey(result, genes)
    return pd.DataFrame([gene.fitted for gene in found.genes], found.index)


def statistic_correlations(
    result: Fitted,
    *,
    genes: Names = None,
    parameters: Names = None,
    method: str = "spearman",
    false_discovery_rate: float = 0.05,
) -> pd.DataFrame:
    """How each parameter's posterior mean and variance follow the measured statistics.

    A lifetime enters as its decay rate. `method` is "spearman" or "pearson".

    Returns:
        `moment` ("mean" or "variance"), `parameter`, `statistic`, `correlation`, `p_value`, and
        `q_value` and `significant` by Benjamini and Hochberg's method within each moment.
    """
    found = survey(result, genes).require(LEAST_GENES)
    measured = measured_statistics(result, genes=genes)
    for lifetime in measured.columns.intersection(list(DECAY_RATES)):
        measured[DECAY_RATES[lifetime]] = 1 / measured.pop(lifetime)
    wanted = list(found.genes[0].mean) if parameters is None else parameters
    tables = {
        moment: correlate(found.table(moment, wanted), measured, method, false_discovery_rate)
        for moment in ("mean", "variance")
    }
    table = pd.concat(tables, names=["moment"]).reset_index("moment").reset_index(drop=True)
    return table.rename(columns={"first": "parameter", "second": "statistic"})


def correlate(
    first: pd.DataFrame,
    second: pd.DataFrame | None = None,
    method: str = "spearman",
    false_discovery_rate: float = 0.05,
) -> pd.DataFrame:
    """Each column of `first` against each of `second`, or each pair of columns of `first`."""
    require_choice("method", method, ("spearman", "pearson"))
    require_range("false_discovery_rate", false_discovery_rate, 0, 1)
    other = first if second is None else second
    rows, columns = np.indices((first.shape[1], other.shape[1])).reshape(2, -1)
    if second is None:
        rows, columns = rows[rows < columns], columns[rows < columns]
    matrix = pd.concat([first, other], axis=1).corr(method).to_numpy()
    correlation, freedom = matrix[rows, first.shape[1] + columns], len(first) - 2
    t = abs(correlation) * np.sqrt(freedom / np.maximum(1 - correlation**2, 1e-30))
    p_value = 2 * stats.t.sf(t, freedom)
    q_value = q_values(p_value)
    return pd.DataFrame(
        {
            "first": first.columns[rows],
            "second": other.columns[columns],
            "correlation": correlation,
            "p_value": p_value,
            "q_value": q_value,
            "significant": q_value <= false_discovery_rate,
        }
    )


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjustment. A NaN is a test that was not made."""
    adjusted, tested = np.full(len(p_values), np.nan), ~np.isnan(p_values)
    adjusted[tested] = stats.false_discovery_control(np.minimum(p_values[tested], 1))
    return adjusted


def predicted_correlations(result: Fitted, *, genes: Names = None) -> pd.DataFrame:
    """The mRNA–protein correlation that the model predicts, beside the measured, unfitted one.

    Returns:
        A row a gene: `measured`, its `error`, the prediction's `q05`, `q50` and `q95`, and a
        two-sided `p_value`.
    """
    found = survey(result, genes)
    rows = {
        position: {name: column[row] for name, column in gene.observed.items()}
        for position, gene in enumerate(found.genes)
        for row in np.flatnonzero(gene.observed["statistic"] == "correlation")
        if not gene.observed["fitted"][row] and np.isfinite(gene.observed["q50"][row])
    }
    if not rows:
        raise InputError("This result has no mRNA–protein correlation that was left unfitted.")
    table = pd.DataFrame(rows.values(), found.index[list(rows)])
    columns = ["measured", "error", "q05", "q50", "q95", "p_value"]
    return table.rename(columns={"value": "measured"})[columns]
