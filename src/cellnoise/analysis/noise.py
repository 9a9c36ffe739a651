"""The noise split: how much of each species' variance is extrinsic, and where that enters.

Given its rates, a cell's expected count is a product of independent factors: k_1, the promoter's
activity, and what decay leaves. A rate's share of the extrinsic variance is the variance of the
count expected from that rate alone (its first-order Sobol variance), over the sum for all rates.
"""

import numpy as np

from cellnoise.analysis.gene_fit import Table
from cellnoise.inference.problem import Problem
from cellnoise.model.finite_time import (
    decayed,
    paper_rates,
    paper_time,
    paper_variances,
    protein_yield,
)
from cellnoise.model.moments import (
    MRNA_EXTRINSIC,
    MRNA_FANO,
    MRNA_MEAN,
    PROTEIN_EXTRINSIC,
    hermite_rule,
    moment_rows,
)
from cellnoise.model.parameters import D_1, D_2, ETA, K_0, K_1, K_2, K_OFF, K_ON, RATES

Rule = tuple[np.ndarray, np.ndarray]
"""A rate's nodes and weights, with a row for each draw."""


def size_moments(problem: Problem) -> tuple[float, float] | None:
    """The mean and variance of measured cell sizes. Sequencing depth is no noise of the gene's."""
    counts = problem.observation.counts
    if counts is None or counts.sizes is None or problem.observation.whole_matrix:
        return None
    mean = np.average(counts.sizes, weights=counts.cells)
    return mean, np.average((counts.sizes - mean) ** 2, weights=counts.cells)


def noise_split(problem: Problem, theta: np.ndarray, sizes: tuple[float, float] | None) -> Table:
    """Extrinsic fractions and shares, for each column of `theta`."""
    settings, priors = problem.settings, dict(problem.space.priors)
    varying = [
        row
        for row, rate in enumerate(RATES)
        if f"eta_{rate}" in problem.space.free or (f"eta_{rate}" in priors and theta[ETA + row, 0])
    ]
    if not varying and not sizes:
        return {}
    rules = paper_rates(theta) if problem.paper else _lognormal_rates(theta)
    expected = _expected_counts(problem, theta, rules)
    if problem.paper:
        intrinsic = paper_variances(theta, settings.alleles, problem.space.maturation_time)
        between = [(settings.alleles * mean) ** 2 * noise for mean, noise, _ in expected]
        fractions = [part / (part + rest) for part, rest in zip(between, intrinsic, strict=False)]
    else:
        moments = moment_rows(theta, alleles=settings.alleles, capture=settings.capture)
        fractions = [moments[MRNA_EXTRINSIC], moments[PROTEIN_EXTRINSIC]]

    split = {}
    for species, (_, noise, alone), fraction in zip(
        ("mrna", "protein"), expected, fractions, strict=False
    ):
        parts = {RATES[row]: alone[row] + 1e-300 for row in varying if row in alone}
        if sizes:
            mean, parts["size"] = (
                sizes[0] * moments[MRNA_MEAN],
                0 * noise + sizes[1] / sizes[0] ** 2,
            )
            excess, spread = (moments[MRNA_FANO] - 1) / moments[MRNA_MEAN], 1 + parts["size"]
            total = 1 / mean + spread * excess + parts["size"]
            split["mrna_size_fraction"] = parts["size"] / total
            fraction = (parts["size"] + spread * noise) / total
        split[f"{species}_extrinsic_fraction"] = fraction
        split |= {f"{species}_share_{name}": p / sum(parts.values()) for name, p in parts.items()}
    return split


def _lognormal_rates(theta: np.ndarray) -> list[Rule]:
    points, weights = hermite_rule(8)
    variance = np.log1p(theta[ETA : 2 * ETA, :, None] ** 2)
    nodes = theta[:ETA, :, None] * np.exp(np.sqrt(variance) * points - variance / 2)
    return [(each, np.broadcast_to(weights, each.shape)) for each in nodes]


def _expected_counts(
    problem: Problem, theta: np.ndarray, rules: list[Rule]
) -> list[tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]]:
    """For each species' expected count: its mean, its squared CV, and that due to each rate."""
    on, off = rules[K_ON][0][:, :, None], rules[K_OFF][0][:, None, :]
    d_1, d_2 = rules[D_1][0], rules[D_2][0]
    time = paper_time(theta)[:, None] if problem.paper else np.inf
    made = {
        (K_1,): rules[K_1][0],
        (K_ON, K_OFF): (on + theta[K_0, :, None, None] * off) / (on + off),
    }
    products = [made | {(D_1,): decayed(d_1, time)}]
    if "protein" in problem.species:
        time = time if time is np.inf else np.expand_dims(time, 2)
        left = protein_yield(d_1[:, :, None], d_2[:, None, :], time, problem.space.maturation_time)
        products.append(made | {(K_2,): rules[K_2][0], (D_1, D_2): left})
    return [_product_moments(factors, rules) for factors in products]


def _product_moments(
    factors: dict[tuple[int, ...], np.ndarray], rules: list[Rule]
) -> tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]:
    """A factor has an axis for draws, and then one for the nodes of each rate that it names."""
    mean, log_spread, alone = np.ones(1), np.zeros(1), {}
    for rows, values in factors.items():
        values = values.reshape(*values.shape[:2], -1)
        first = rules[rows[0]][1]
        second = rules[rows[1]][1] if len(rows) > 1 else np.ones((len(values), 1))
        average = np.einsum("nab,na,nb->n", values, first, second)
        deviation = values / average[:, None, None] - 1
        mean = mean * average
        log_spread = log_spread + np.log1p(np.einsum("nab,na,nb->n", deviation**2, first, second))
        given = (
            np.einsum("nab,nb->na", deviation, second),
            np.einsum("nab,na->nb", deviation, first),
        )
        for row, conditional, weights in zip(rows, given, (first, second), strict=False):
            alone[row] = (conditional**2 * weights).sum(axis=1)
    return mean, np.expm1(log_spread), alone
