"""The method `likelihood`: the exact distribution of mRNA counts."""

import dataclasses
import math

import numpy as np

from cellnoise.compiled.jit import kernel
from cellnoise.data.observation import Counts
from cellnoise.inference import importance, tempering
from cellnoise.inference.anchored import Anchored, anchors, steady_moments
from cellnoise.inference.error_model import lifetime_log_likelihood
from cellnoise.inference.posterior import Budget, Posterior
from cellnoise.inference.problem import Problem
from cellnoise.model.counts import Entries, count_parameters, log_likelihoods


def binned(counts: Counts) -> tuple[Entries, np.ndarray]:
    """The entries whose log probabilities, times the weights returned, make the log-likelihood.

    Sizes are not rounded, which would look like noise. A cell's log probability is interpolated,
    cubically in log size, on a grid fine enough for the gene's highest count.
    """
    values, cells = counts.values.astype(np.int64), counts.cells.astype(float)
    if counts.sizes is None:
        *entries, weights = _spread(values, cells, np.zeros(len(values)))
        return Entries(entries[0], entries[1][1:3], 0.0, 0.0), weights
    step = 1.2 / math.sqrt(min(values.max(), 4000) + 10)
    position = np.log(counts.sizes) / step
    first = math.floor(position.min())
    found, starts, weights = _spread(values, cells, position - first)
    return Entries(found, starts, (first - 1) * step, step), weights


@kernel
def _spread(
    values: np.ndarray, cells: np.ndarray, position: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    distinct = np.flatnonzero(np.bincount(values))
    table = np.zeros((int(position.max()) + 4, len(distinct)))
    for i in range(len(values)):
        node, column = int(position[i]), np.searchsorted(distinct, values[i])
        u = position[i] - node
        table[node, column] -= cells[i] * u * (u - 1) * (u - 2) / 6
        table[node + 1, column] += cells[i] * (u + 1) * (u - 1) * (u - 2) / 2
        table[node + 2, column] -= cells[i] * (u + 1) * u * (u - 2) / 2
        table[node + 3, column] += cells[i] * (u + 1) * u * (u - 1) / 6
    found, weights = np.empty(4 * len(values), np.int64), np.empty(4 * len(values))
    starts, used = np.zeros(len(table) + 1, np.int64), 0
    for node in range(len(table)):
        for column in range(len(distinct)):
            if table[node, column]:
                found[used], weights[used] = distinct[column], table[node, column]
                used += 1
        starts[node + 1] = used
    return found[:used], starts, weights[:used]


def fitted_counts(problem: Problem) -> Counts:
    """The counts after any thinning. They depend on the data alone, not on the run's seed."""
    counts = problem.observation.counts
    assert counts is not None
    if problem.thinning == 1:
        return counts
    copies = np.maximum(np.round(counts.cells), 1).astype(np.intp)
    rows = np.repeat(np.arange(len(copies)), copies)
    molecules = counts.values[rows].astype(int)
    # One seed for all would thin every gene's sorted counts with the same luck: a shared bias.
    values = np.random.default_rng(molecules.sum()).binomial(molecules, problem.thinning)
    sizes = None if counts.sizes is None else counts.sizes[rows]
    return Counts(values, (counts.cells / copies)[rows], sizes)


def rough_moments(counts: Counts) -> tuple[float, float, float, float]:
    """The mean at size 1 and its log error; the squared CV beyond Poisson and its error."""
    values, cells = counts.values.astype(float), counts.cells
    sizes = np.ones(len(values)) if counts.sizes is None else counts.sizes
    total, exposure, squares = cells @ values, cells @ sizes, cells @ sizes**2
    mean = total / exposure
    excess = cells @ (values * (values - 1)) / (mean**2 * squares) - 1
    noise = max(excess, 0)
    error = (noise + 1 / mean) * math.sqrt((2 + 3 * noise) / squares)
    return mean, math.sqrt(1 / total + noise * squares / exposure**2), excess, error


def fit_likelihood(problem: Problem, rng: np.random.Generator, budget: Budget) -> Posterior:
    """Plain two-state genes take a quicker route to the same posterior, where it converges."""
    if importance.suits(problem):
        counts = fitted_counts(problem)
        found = importance.sample(problem, *binned(counts), rough_moments(counts), rng)
        if found is not None:
            return found
    return fit_by_tempering(problem, rng, budget)


def fit_by_tempering(problem: Problem, rng: np.random.Generator, budget: Budget) -> Posterior:
    counts, settings = fitted_counts(problem), problem.settings
    entries, cells = binned(counts)
    mean, mean_error, _, _ = rough_moments(counts)
    anchored = anchors(problem, {"mrna_mean": 1.5 * mean_error, "mrna_lifetime": 0.1})
    if "k_1" in anchored:
        anchored["k_1"] = math.log(mean / problem.thinning), anchored["k_1"][1]

    def log_likelihood(theta: np.ndarray, _moments: np.ndarray) -> np.ndarray:
        table = count_parameters(theta, settings.capture * problem.thinning)
        total = log_likelihoods(table, settings.alleles, entries, cells)
        return total + lifetime_log_likelihood(problem, theta)

    target = Anchored(problem.space, anchored, steady_moments(problem, 2), log_likelihood)
    posterior = tempering.sample(target, problem.ess, rng, budget)
    return dataclasses.replace(posterior, points=target.natural(posterior.points))
