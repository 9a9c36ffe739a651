"""Each quantity's estimate and interval, and how far the data narrowed its prior."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cellnoise.analysis.conventions import on_log_scale
from cellnoise.analysis.gene_fit import Table
from cellnoise.analysis.noise import noise_split
from cellnoise.analysis.quantities import BURSTS, PER_TIME, quantities, unit
from cellnoise.inference.problem import Problem
from cellnoise.model.parameters import D_1, ETAS

LEVELS = np.array([0.05, 0.5, 0.95])
WIDEST_DETERMINED = 0.5
PRIOR_DRAWS = 2000
NEAR_A_LIMIT = 0.03
"""An interval reaches a prior's limit if it ends within this share of the prior's range of it."""


def describe(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows of mean, sd and the quantiles at LEVELS, with a column for each row of `values`."""
    mean = values @ weights
    sd = np.sqrt(np.square(values - mean[:, None]) @ weights)
    order, rows = values.argsort(axis=1), np.arange(len(values))
    places = (weights[order].cumsum(axis=1) >= LEVELS[:, None, None]).argmax(axis=2)
    return np.array([mean, sd, *values[rows, order[rows, places]]])


@dataclass(frozen=True)
class _Shape:
    """A problem as a key that ignores the data, since genes of one shape share their priors."""

    key: tuple
    problem: Problem = field(compare=False)
    sizes: tuple[float, float] | None


@dataclass(frozen=True)
class _Priors:
    """A column for each quantity. Those `relative` are ratios to d_1, as their priors are."""

    names: np.ndarray
    units: np.ndarray
    logged: np.ndarray
    relative: np.ndarray
    fixed: np.ndarray
    interval: np.ndarray
    limits: np.ndarray
    bursts: np.ndarray
    extrinsic: np.ndarray
    shares: np.ndarray

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.logged, np.log(np.maximum(values, 1e-300)), values)


@functools.lru_cache(maxsize=64)
def _priors(shape: _Shape) -> _Priors:
    problem, space = shape.problem, shape.problem.space
    points = space.draw(PRIOR_DRAWS, np.random.default_rng(0))
    theta = space.theta(points)
    drawn = quantities(problem, points, theta)
    drawn |= noise_split(problem, theta[:, : PRIOR_DRAWS // 4], shape.sizes)
    laws = dict(space.priors)

    def is_relative(name: str) -> bool:
        law = laws.get(name) or laws.get("k_on")
        return name in PER_TIME and "d_1" in drawn and law is not None and law.relative

    interval, limits = np.empty((2, len(drawn))), np.full((2, len(drawn)), np.nan)
    for column, (name, values) in enumerate(drawn.items()):
        values = values / theta[D_1] if is_relative(name) else values
        interval[:, column] = np.quantile(values, LEVELS[::2])
        if name in space.free and laws[name].family == "loguniform":
            limits[:, column] = np.log(laws[name].arguments)
    return _Priors(
        names=np.array(list(drawn)),
        units=np.array([unit(name, problem.absolute) for name in drawn]),
        logged=np.array([on_log_scale(name) for name in drawn]),
        relative=np.array([is_relative(name) for name in drawn]),
        fixed=np.isclose(interval[0], interval[1], rtol=1e-9, atol=1e-300),
        interval=interval,
        limits=limits + NEAR_A_LIMIT * (limits[::-1] - limits),
        bursts=np.isin(list(drawn), BURSTS),
        extrinsic=np.array([name in ETAS or "extrinsic" in name for name in drawn]),
        shares=np.array(["_share_" in name for name in drawn]),
    )


def summarise(
    problem: Problem,
    found: Table,
    weights: np.ndarray,
    split: Table,
    sizes: tuple[float, float] | None,
    verdicts: Mapping[str, Any],
) -> Table:
    """The rows of `summary.csv`, from weighted quantities and equal-weight draws of the split."""
    settings, whole = problem.settings, problem.observation.whole_matrix
    key = problem.space, problem.absolute, problem.paper, whole, settings.alleles, settings.capture
    priors = _priors(_Shape(key, problem, sizes))
    values = np.array(list(found.values()))
    figures = describe(values, weights)
    if split:
        draws = np.array(list(split.values()))
        figures = np.hstack([figures, describe(draws, np.full(draws.shape[1], 1 / draws.shape[1]))])
    mean, sd, q05, q50, q95 = figures

    note = np.zeros(len(mean), "U31")
    # One species cannot tell extrinsic noise from bursts, though a measured size shows a part.
    unproven = len(problem.species) == 1 or verdicts.get("extrinsic", "yes") != "yes"
    one_sided = priors.extrinsic & ~priors.fixed & unproven
    if one_sided.any():
        least = q05[priors.names == "mrna_size_fraction"].sum()
        q05[one_sided] = np.where(priors.names == "mrna_extrinsic_fraction", least, 0)[one_sided]
    interval, prior = figures[2::2].copy(), priors.interval.copy()
    if priors.relative.any():
        ratios = values[priors.relative[: len(values)]] / found["d_1"]
        interval[:, priors.relative] = describe(ratios, weights)[2::2]
        prior[:, priors.relative] *= q50[priors.names == "d_1"]
    (low, high), (prior_low, prior_high) = priors.scaled(interval), priors.scaled(priors.interval)
    width_ratio = np.where(priors.fixed, np.nan, (high - low) / (prior_high - prior_low))
    determined = (width_ratio <= WIDEST_DETERMINED) & ~(priors.shares & unproven)

    note[low < priors.limits[0]] = "reaches the prior's lower limit"
    note[high > priors.limits[1]] = "reaches the prior's upper limit"
    note[~determined] = ""
    note[one_sided & (q05 == 0)] = "upper bound only"
    if verdicts.get("bursting") == "not shown" or verdicts.get("states") == "one":
        note[priors.bursts], determined[priors.bursts] = "no bursting shown", False
    if problem.unscaled:
        note[priors.names == "k_2"] = "unknown protein scale"
        determined[priors.names == "k_2"] = False
    note[priors.fixed] = "fixed"
    return {
        "quantity": priors.names,
        "mean": mean,
        "sd": sd,
        "q05": q05,
        "q50": q50,
        "q95": q95,
        "unit": priors.units,
        "prior_q05": prior[0],
        "prior_q95": prior[1],
        "width_ratio": width_ratio,
        "determined": determined,
        "note": note,
    }
