"""Fold changes between two conditions, from each group's posterior. `docs/comparing.md` explains.

Arrays run over genes, then quantities, then a condition's replicates. Values are logarithms.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from cellnoise.analysis.across_genes import q_values
from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.analysis.random_effects import between_replicates
from cellnoise.analysis.survey import reached_data

QUANTITIES = ("burst_frequency", "burst_size", "mrna_noise")
TAILS = np.array([0.16, 0.05, 0.01])
"""A posterior's spread to one side is measured at each quantile with this much beyond it."""

MOST_STRETCH = 3.0
"""A posterior is far from normal if its spreads to one side differ by more than this factor."""

FREEDOM = 30.0
"""Of Student's law, which allows for spreads being estimated from a few hundred draws."""

NOTES = ("", "not fitted", "not determined", "far from normal", "time units differ")
USABLE, NOT_FITTED, UNDETERMINED, NOT_NORMAL, UNITS_DIFFER = range(len(NOTES))


@dataclass(frozen=True)
class Estimates:
    """One condition's posteriors.

    Attributes:
        spread: With two more axes in front: below and above the median, then TAILS. Each is the
            standard deviation of the normal law that has the same median and that quantile.
        flaw: An index into NOTES.
        absolute: Whether rates are per minute.
    """

    median: np.ndarray
    spread: np.ndarray
    flaw: np.ndarray
    absolute: np.ndarray


def gather(
    fits: Iterable[GeneFit], genes: list[str], conditions: Mapping[str, list[str]]
) -> list[Estimates]:
    """The estimates of each condition, which is a list of groups."""
    rows = {gene: row for row, gene in enumerate(genes)}
    columns = {group: column for column, group in enumerate(itertools.chain(*conditions.values()))}
    shape = len(genes), len(QUANTITIES), len(columns)
    levels = np.array([0.5, *TAILS, *(1 - TAILS)])
    quantiles, flaw = np.zeros((len(levels), *shape)), np.full(shape, NOT_FITTED)
    absolute = np.zeros(shape, bool)

    fits = (fit for fit in fits if fit.gene in rows and fit.group in columns and reached_data(fit))
    while block := list(itertools.islice(fits, 500)):
        by_length = defaultdict(list)
        for fit in block:
            summary, draws = fit.tables["summary"], fit.tables["posterior"]
            names = summary["quantity"].tolist()
            for quantity, name in enumerate(QUANTITIES):
                if name in draws:
                    at, place = names.index(name), (rows[fit.gene], quantity, columns[fit.group])
                    # Each note of a summary says that the prior, not the data, set the interval.
                    determined = summary["determined"][at] and not summary["note"][at]
                    flaw[place] = USABLE if determined else UNDETERMINED
                    absolute[place] = summary["unit"][at] == "1/min"
                    by_length[len(draws[name])].append((place, draws[name]))
        for entries in by_length.values():
            places, stack = zip(*entries, strict=True)
            logs = np.log(np.clip(np.sort(stack), 1e-30, 1e30))
            quantiles[:, *np.transpose(places)] = np.quantile(logs, levels, axis=1)

    median, normal = quantiles[0], stats.norm.isf(TAILS).reshape(-1, 1, 1, 1)
    spread = np.maximum(abs(quantiles[1:] - median).reshape(2, -1, *shape) / normal, 1e-9)
    stretch = (spread.max(axis=1) / spread.min(axis=1)).max(axis=0)
    flaw[(flaw == USABLE) & ~(stretch <= MOST_STRETCH)] = NOT_NORMAL
    own = ([columns[group] for group in groups] for groups in conditions.values())
    return [Estimates(*(a[..., i] for a in (median, spread, flaw, absolute))) for i in own]


def fold_changes(
    genes: list[str], first: Estimates, second: Estimates, least: float, rate: float
) -> pd.DataFrame:
    """Each gene's second condition over its first, tested against a change of `least` times."""
    pair = first, second
    used = [each.flaw == USABLE for each in pair]
    flaw = np.zeros(first.flaw.shape[:2], int)
    for each, usable in zip(pair, used, strict=True):
        too_few = usable.mean(axis=-1) <= 0.5
        flaw = np.where(too_few & (flaw == USABLE), each.flaw.max(axis=-1), flaw)
    absolute, everywhere = np.dstack([each.absolute for each in pair]), np.dstack(used)
    mixed = (absolute & everywhere).any(axis=-1) & (~absolute & everywhere).any(axis=-1)
    flaw[mixed & (flaw == USABLE)] = UNITS_DIFFER

    tables = []
    for quantity, name in enumerate(QUANTITIES):
        tested = np.flatnonzero(flaw[:, quantity] == USABLE)
        table = _test(
            [each.median[tested, quantity] for each in pair],
            [each.spread[:, :, tested, quantity] for each in pair],
            [usable[tested, quantity] for usable in used],
            np.log(least),
        )
        table = table.set_index(tested).reindex(range(len(genes)))
        table["q_value"] = q_values(table["p_value"].to_numpy())
        table["changed"] = table["q_value"] <= rate
        table["note"] = np.array(NOTES)[flaw[:, quantity]]
        table.insert(0, "gene", genes)
        table.insert(1, "quantity", name)
        tables.append(table)
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def _test(
    medians: list[np.ndarray], spreads: list[np.ndarray], used: list[np.ndarray], least: float
) -> pd.DataFrame:
    """McCarthy and Smyth's test against a threshold (TREAT), with a spread for each side."""
    variances = [
        np.where(usable, spread[:, 0].mean(axis=0) ** 2, np.inf)
        for spread, usable in zip(spreads, used, strict=True)
    ]
    effects = between_replicates(medians, variances)
    before, after = ((w * m).sum(axis=-1) for w, m in zip(effects.weights, medians, strict=True))
    change = after - before

    def errors(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The change is lower if the first condition is higher, or the second lower."""
        return np.sqrt(effects.variance([first[::-1] ** 2, second**2]))

    below, above = errors(*(spread[:, 1] for spread in spreads))
    reach = stats.t.isf(TAILS[1], effects.freedom)
    # The test looks far into the tail that points to no change, so it takes its widest spread.
    error = np.where(change > 0, *errors(*(spread.max(axis=1) for spread in spreads)))
    beyond = (abs(change) + np.array([[-least], [least]])) / error
    return pd.DataFrame(
        {
            "reference": np.exp(before),
            "compared": np.exp(after),
            "fold_change": np.exp(change),
            "low": np.exp(change - reach * below),
            "high": np.exp(change + reach * above),
            "p_value": stats.t.sf(beyond, np.minimum(effects.freedom, FREEDOM)).sum(axis=0),
        }
    )
