"""The test of each of the paper's claims. A judge returns a verdict, and why."""

import functools
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from cellnoise.analysis.across_genes import (
    correlate,
    heaviest_particles,
    posterior_means,
    predicted_correlations,
    statistic_correlations,
)
from cellnoise.analysis.conventions import DECISIVE
from cellnoise.analysis.sloppiness import sloppiness, sloppiness_clusters
from cellnoise.analysis.survey import LEAST_GENES, Fitted, reached_data, survey
from cellnoise.errors import InputError
from cellnoise.model.parameters import ETAS
from cellnoise.model.priors import PAPER_PRIORS

Finding = tuple[bool, str]

PARAMETERS = list(PAPER_PRIORS)
"""Every setup is judged on the paper's 13 parameters, with the promoter as k_r and k_f."""

APART = ({"yiiU", "aceE"}, {"cspE", "map"})


def _some(genes: Iterable[str], most: int = 6) -> str:
    names = sorted(genes)
    rest = f" and {len(names) - most} more" * (len(names) > most)
    return (", ".join(names[:most]) or "none") + rest


def converge(result: Fitted) -> Finding:
    fits = list(result.fits())
    missed = [fit.gene for fit in fits if not reached_data(fit)]
    short = [fit.gene for fit in fits if reached_data(fit) and fit.row["status"] != "ok"]
    text = f"{len(fits) - len(missed)} of {len(fits)}"
    text += f"; not {_some(missed)}" * bool(missed)
    return len(missed) <= 1, text + f"; short of the target ESS: {_some(short)}" * bool(short)


def are_small(result: Fitted) -> Finding:
    means = posterior_means(result, parameters=["k_0", "k_r"])
    small = (means < 0.25).sum()
    text = ", ".join(f"{n} in {small[n]} (median {means[n].median():.2g})" for n in means)
    return (small > len(means) / 2).all(), f"{text} of {len(means)} genes"


def map_alone(result: Fitted) -> Finding:
    k_0 = posterior_means(result, parameters="k_0")["k_0"]
    _require_genes({"map"}, k_0.index)
    upper = set(k_0.index[k_0 > 0.5])
    return upper == {"map"}, f"map has {k_0['map']:.2f}; above 0.5: {_some(upper)}"


def _signs(result: Fitted, expected: Mapping[tuple[str, str, str], int]) -> Finding:
    """`expected` gives +1, −1 or 0 for a moment, a parameter and a statistic."""
    index, tables, held = ["moment", "parameter", "statistic"], [], []
    for method in ("spearman", "pearson"):
        table = statistic_correlations(result, method=method).set_index(index).loc[list(expected)]
        held.append(np.sign(table["correlation"]) * table["significant"] == [*expected.values()])
        tables.append(table.reset_index())
    agrees = held[0].all()
    values = ", ".join(
        f"{row.moment} {row.parameter} with {row.statistic} {row.correlation:+.2f}"
        + " (not significant)" * (not row.significant)
        for row in (tables[0][:2] if agrees else tables[0][~held[0].to_numpy()]).itertuples()
    )
    counts = f"{held[0].sum()} of {len(expected)} hold ({held[1].sum()} by Pearson)"
    return agrees, f"{counts}, {'such as' if agrees else 'but'} {values}"


def expect(*entries: tuple[str, str, str, int]) -> Callable[[Fitted], Finding]:
    """Each entry has moments, parameters and statistics, separated by spaces, and their sign."""
    expected = {
        (moment, parameter, statistic): sign
        for moments, parameters, statistics, sign in entries
        for moment in moments.split()
        for parameter in parameters.split()
        for statistic in statistics.split()
    }
    return functools.partial(_signs, expected=expected)


def _mean_sloppiness(result: Fitted) -> pd.Series:
    return sloppiness(result, parameters=PARAMETERS).mean().sort_values()


def _ranked(values: pd.Series) -> str:
    return ", ".join(f"{name} {value:.2g}" for name, value in values.items())


def stiffest(result: Fitted) -> Finding:
    mean = _mean_sloppiness(result)
    return mean.index[0] == "d_1", f"stiffest: {_ranked(mean[:2])}"


def sloppiest_rate(result: Fitted) -> Finding:
    mean = _mean_sloppiness(result).drop(list(ETAS))[::-1]
    return mean.index[0] == "k_0", f"sloppiest: {_ranked(mean[:3])}"


def noise_sloppier(result: Fitted) -> Finding:
    mean = _mean_sloppiness(result)
    noise, rates = mean[list(ETAS)].mean(), mean.drop(list(ETAS)).mean()
    return noise > rates, f"noise parameters {noise:.2f}, rates {rates:.2f}"


def noise_limited(result: Fitted) -> Finding:
    under = (heaviest_particles(result, parameters=ETAS) < 0.2).mean()
    text = f"{under.mean():.0%}; from {under.min():.0%} for {under.idxmin()}"
    return under.mean() > 0.5, f"{text} to {under.max():.0%} for {under.idxmax()}"


def noise_correlated(result: Fitted) -> Finding:
    survey(result).require(LEAST_GENES)
    tables = (correlate(f(result, parameters=ETAS)) for f in (posterior_means, heaviest_particles))
    means, heaviest = (
        (table["significant"] & (table["correlation"] > 0)).sum() for table in tables
    )
    return means > 7 and heaviest <= 3, f"of 15 pairs, {means} in means and {heaviest} in particles"


def rates_trade_off(result: Fitted) -> Finding:
    found, agrees, parts = survey(result), True, []
    for pair in ["k_1", "d_1"], ["k_2", "d_2"]:
        covariance = found.log_covariances(pair)
        r = covariance[:, 0, 1] / np.sqrt(covariance[:, 0, 0] * covariance[:, 1, 1])
        agrees &= (r > 0.3).mean() > 0.5
        parts.append(f"{' with '.join(pair)} in {(r > 0.3).sum()} (median {np.median(r):.2f})")
    return agrees, f"{', '.join(parts)} of {len(found.genes)} genes"


def _clusters(result: Fitted) -> list[pd.DataFrame]:
    """The four clusters, the smallest first."""
    survey(result).require(LEAST_GENES)
    table = sloppiness_clusters(result, 4, parameters=PARAMETERS)
    return sorted((part[PARAMETERS] for _, part in table.groupby("cluster")), key=len)


def pairs_apart(result: Fitted) -> Finding:
    clusters = _clusters(result)
    table, named = pd.concat(clusters), sorted(APART[0] | APART[1])
    _require_genes(named, table.index)
    rank = np.square(table - table.mean()).sum(axis=1).rank(ascending=False)
    small = " and ".join(f"[{_some(cluster.index)}]" for cluster in clusters[:2])
    return (
        all(pair in [set(cluster.index) for cluster in clusters] for pair in APART),
        f"smallest clusters {small}; rank by distance from the mean gene: {_ranked(rank[named])}",
    )


def main_clusters(result: Fitted) -> Finding:
    smaller, larger = _clusters(result)[-2:]
    difference = abs(larger.mean() - smaller.mean()).sort_values(ascending=False)
    text = f"clusters of {len(larger)} and {len(smaller)} genes differ in {_ranked(difference[:3])}"
    return difference.index[0] == "k_0", text


def one_state_fails(one_state: Fitted, two_state: Fitted) -> Finding:
    fits = list(one_state.fits())
    if one_state.provenance["settings"]["preset"] == "paper":
        reached = [fit.gene for fit in fits if reached_data(fit)]
        others = pd.Series(
            [f.row.get("tolerance") for f in fits if not reached_data(f)], dtype=float
        )
        text = f"{len(reached)} of {len(fits)} reach 0.1 ({_some(reached)})"
        text += f"; the others stop at a median of {others.median():.2f}" * bool(others.count())
        return len(reached) < len(fits) / 2, text
    one, two = (
        pd.Series({f.gene: f.row["log_evidence"] for f in result.fits() if reached_data(f)})
        for result in (one_state, two_state)
    )
    beaten, failing = (two - one > DECISIVE).sum(), sum(f.row.get("check") == "fails" for f in fits)
    text = f"two states win for {beaten} of {len(fits)} and lose for {(one - two > DECISIVE).sum()}"
    return beaten > len(fits) / 2, f"{text}; one state fails the predictive check for {failing}"


def correlation_predicted(result: Fitted) -> Finding:
    survey(result).require(LEAST_GENES)
    table = predicted_correlations(result)
    measured, predicted = table["measured"], table["q50"]
    below, above = (measured < table["q05"]).sum(), (measured > table["q95"]).sum()
    excess = predicted - measured
    return (
        abs(excess.mean()) < 3 * excess.sem(),
        f"mean predicted {predicted.mean():.3f}, measured {measured.mean():.3f} (the difference has"
        f" a standard error of {excess.sem():.3f}); of {len(table)} measurements, {below} lie below"
        f" their 90% interval and {above} above",
    )


def _require_genes(wanted: Iterable[str], present: pd.Index) -> None:
    if missing := set(wanted) - set(present):
        raise InputError(f"There is no posterior for {_some(missing)}.")
