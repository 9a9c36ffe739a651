"""ABC on whole distributions: the Hellinger distance between histograms of cells."""

import math

import numpy as np
from scipy.special import chdtri

from cellnoise.data.observation import MOMENTS, STATISTICS
from cellnoise.inference.abc import Judge
from cellnoise.inference.distance import Comparison, sample_statistics
from cellnoise.inference.error_model import error_model, lifetime_error, lifetime_log_likelihood
from cellnoise.inference.posterior import Unfittable
from cellnoise.inference.problem import LIFETIMES, Problem
from cellnoise.simulation.snapshot import sample_cells

REJECTED_BY_CHANCE = 0.3
"""How often two samples of one population lie further apart than the default tolerance."""

_QUANTILES = {1: (0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97), 2: (0.1, 0.35, 0.65, 0.9)}
_SLACK = 2.0  # accepted moments stray by about this many sampling variances


def _measured_cells(problem: Problem) -> dict[int, np.ndarray]:
    """Each fitted species' values, keyed by its row in the simulator's output."""
    observation, counts = problem.observation, problem.observation.counts
    mrna = observation.mrna
    if mrna is None and counts is not None:
        mrna = np.repeat(counts.values, np.round(counts.cells).astype(int))
    found = {}
    for row, (species, values) in enumerate({"mrna": mrna, "protein": observation.protein}.items()):
        if species in problem.species:
            if values is None:
                raise Unfittable("no-data", "the Hellinger distance needs each cell's values")
            found[row] = values
    return found


def hellinger_judge(problem: Problem) -> Judge:
    measured, statistics = _measured_cells(problem), problem.statistics
    n = len(next(iter(measured.values())))
    if problem.unscaled:
        raise Unfittable("no-data", "ABC needs protein in molecules; give its scale")
    # Whole-number edges put continuous fluorescence in the same bins as simulated counts.
    edges = {
        row: np.unique(np.floor(np.quantile(values, _QUANTILES[len(measured)]) + 0.5)) + 0.5
        for row, values in measured.items()
    }
    bins = math.prod(len(cuts) + 1 for cuts in edges.values())

    def root_histogram(cells: dict[int, np.ndarray] | np.ndarray) -> np.ndarray:
        index = np.zeros(n, np.intp)
        for row, cuts in edges.items():
            index = index * (len(cuts) + 1) + np.searchsorted(cuts, cells[row])
        return np.sqrt(np.bincount(index, minlength=bins) / n)

    observed = root_histogram(measured)
    # Between two samples of n cells, 4n times the squared distance follows a χ² law.
    freedom = max(np.count_nonzero(observed) - 1, 1)
    tolerance = problem.settings.tolerance or math.sqrt(
        chdtri(freedom, REJECTED_BY_CHANCE) / (4 * n)
    )
    compared = Comparison(np.empty(0), np.empty(0), n, problem.paper, problem.settings.alleles)

    def compare(theta: np.ndarray, least_d_1: float, key: int) -> tuple[float, float, np.ndarray]:
        out = np.empty((1, 2, n), np.int64)
        sample_cells(theta, compared.paper, compared.alleles, least_d_1, key, out, 0, n)
        distance = math.sqrt(max(1 - observed @ root_histogram(out[0]), 0))
        working = sample_statistics(out[0], theta)
        if distance >= tolerance:
            return 0.0, distance, working
        return math.exp(lifetime_log_likelihood(problem, theta[:, None])[0]), distance, working

    variance = np.zeros(len(STATISTICS))
    for name in statistics.keys() & LIFETIMES:
        variance[STATISTICS.index(name)] = lifetime_error(problem, name) ** 2
    slack = _SLACK * tolerance**2 * 4 * n / chdtri(freedom, REJECTED_BY_CHANCE)
    errors = error_model(problem, variance, np.ones(len(MOMENTS)), int(n / slack), 30.0)
    return Judge(compare, compared, errors, tolerance, cost=1)
