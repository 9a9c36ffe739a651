"""Adaptive importance sampling for the plain two-state model: a posterior in about a millisecond.

Coordinates are the logarithms of the mean, of the squared CV beyond Poisson, and of k_off. Counts
fix them in that order, so a few Student components can follow the posterior, however narrow.
"""

import math

import numpy as np

from cellnoise.compiled.jit import inline, kernel, part
from cellnoise.inference.error_model import lifetime_error
from cellnoise.inference.posterior import Posterior
from cellnoise.inference.problem import Problem
from cellnoise.model.counts import OFF, ON, PEAK, Entries, log_likelihoods
from cellnoise.model.priors import DEFAULT_PRIORS

_RATES = ("k_on", "k_off", "k_1")
_BATCH, _MOST_ADAPTATIONS, _LEAST_EFFICIENCY = 192, 15, 0.04
_FREEDOM = 5
_STUDENT = math.gamma(4) / math.gamma(2.5) / (_FREEDOM * math.pi) ** 1.5

# A mixture has a row for each component: its share, its centre, and its Cholesky factor.
_SHARE, _CENTRE, _FACTOR, _COLUMNS = 0, 1, 4, 10


def suits(problem: Problem) -> bool:
    """Whether just the three rates are to be found, each log-uniform on its ratio to d_1."""
    priors = dict(problem.space.priors)
    timed = "d_1" not in priors or "mrna_lifetime" in problem.statistics
    return (
        timed
        and priors.pop("d_1", DEFAULT_PRIORS["d_1"]) == DEFAULT_PRIORS["d_1"]
        and tuple(priors) == _RATES
        and all(prior.family == "loguniform" and prior.relative for prior in priors.values())
    )


def sample(
    problem: Problem,
    entries: Entries,
    cells: np.ndarray,
    rough: tuple[float, float, float, float],
    rng: np.random.Generator,
) -> Posterior | None:
    """The posterior, or None if the proposal did not come to fit it."""
    settings, free = problem.settings, problem.space.free
    box = np.array([free[name].arguments for name in _RATES], float)
    box[PEAK] *= settings.capture * problem.thinning
    rates, weights, log_evidence = _sample(
        box, settings.alleles, entries, cells, *rough, float(problem.ess), rng
    )
    if not len(weights):
        return None
    rates[PEAK] /= settings.capture * problem.thinning
    points = np.log(rates)
    if "d_1" in free:  # counts say nothing of d_1, so its posterior is the lifetime's own error
        centre = -math.log(problem.statistics["mrna_lifetime"])
        d_1 = rng.normal(centre, lifetime_error(problem, "mrna_lifetime"), len(weights))
        points = np.vstack([points, d_1])
        log_evidence += free["d_1"].closed_form()[2]  # type: ignore[index]
    return Posterior(points, weights, 1 / (weights @ weights), log_evidence=log_evidence)


@part
def _first_mixture(mean: float, mean_error: float, excess: float, error: float) -> np.ndarray:
    """Slow, middling and fast switching at the measured noise, and noise too low to measure."""
    mixture = np.zeros((5, _COLUMNS))
    noise = max(excess, error)
    for k, log_off in enumerate((-3.5, 0.5, 4.5)):
        mixture[k, :_FACTOR] = 0.25, math.log(mean), math.log(noise), log_off
        mixture[k, _FACTOR + 2], mixture[k, _FACTOR + 5] = 1.2 * min(error / noise, 1.0), 1.8
    for k, log_off in enumerate((-3.5, 2.5)):
        mixture[3 + k, :_FACTOR] = 0.125, math.log(mean), math.log(noise) - 3.5, log_off
        mixture[3 + k, _FACTOR + 2] = mixture[3 + k, _FACTOR + 5] = 2.5
    mixture[:, _FACTOR] = 1.1 * mean_error
    return mixture


@inline
def _density(mixture: np.ndarray, x: float, y: float, z: float) -> float:
    total = 0.0
    for k in range(len(mixture)):
        share, cx, cy, cz, xx, yx, yy, zx, zy, zz = mixture[k]
        u = (x - cx) / xx
        v = (y - cy - yx * u) / yy
        w = (z - cz - zx * u - zy * v) / zz
        spread = (1 + (u * u + v * v + w * w) / _FREEDOM) ** 2
        total += share / (xx * yy * zz * spread * spread)
    return total * _STUDENT


@part
def _draw(
    mixture: np.ndarray,
    box: np.ndarray,
    alleles: int,
    rng: np.random.Generator,
    out: np.ndarray,
    table: np.ndarray,
) -> int:
    """Fill `out` with coordinates and log(prior/proposal), and `table` with their rates.

    Draws outside the prior are dropped. Returns how many were drawn in all, or 0 to give up.
    """
    log_prior = 0.0
    for low, high in box:
        log_prior -= math.log(math.log(high / low))
    kept = 0
    for drawn in range(1, 50 * out.shape[1]):
        k, left = 0, rng.random()
        while k < len(mixture) - 1 and left > mixture[k, _SHARE]:
            left -= mixture[k, _SHARE]
            k += 1
        _, cx, cy, cz, xx, yx, yy, zx, zy, zz = mixture[k]
        chi_squared = 2 * (rng.standard_exponential() + rng.standard_exponential())
        stretch = math.sqrt(_FREEDOM / (chi_squared + rng.standard_normal() ** 2))
        u, v = stretch * rng.standard_normal(), stretch * rng.standard_normal()
        x, y = cx + xx * u, cy + yx * u + yy * v
        z = cz + zx * u + zy * v + zz * stretch * rng.standard_normal()
        # The squared CV is off / (alleles · on · (on + off + 1)): solve it for on.
        off, product = math.exp(z), math.exp(z - y) / alleles
        on = 2 * product / (off + 1 + math.sqrt((off + 1) ** 2 + 4 * product))
        peak = math.exp(x) * (on + off) / (on * alleles)
        inside = box[ON, 0] < on < box[ON, 1] and box[OFF, 0] < off < box[OFF, 1]
        if inside and box[PEAK, 0] < peak < box[PEAK, 1]:
            out[0, kept], out[1, kept], out[2, kept] = x, y, z
            jacobian = 1 + on / (on + off + 1)
            out[3, kept] = log_prior - math.log(jacobian * _density(mixture, x, y, z))
            table[ON, kept], table[OFF, kept], table[PEAK, kept] = on, off, peak
            kept += 1
            if kept == out.shape[1]:
                return drawn
    return 0


@part
def _tempered(log_weights: np.ndarray, least_size: float) -> tuple[np.ndarray, bool]:
    """Normalised weights, flattened until worth that many draws, and whether they were not."""
    top, power, weights = log_weights.max(), 1.0, np.empty(len(log_weights))
    while True:
        total = squares = 0.0
        for i in range(len(weights)):
            weights[i] = math.exp(power * (log_weights[i] - top))
            total, squares = total + weights[i], squares + weights[i] ** 2
        if not total * total < least_size * squares:
            return weights / total, power == 1
        power *= 0.6


@part
def _fit_component(
    points: np.ndarray, weights: np.ndarray, borrowed: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Set a component's centre and factor. Its covariance, returned, takes in `borrowed`."""
    total, covariance = weights.sum(), borrowed.copy()
    for a in range(3):
        out[_CENTRE + a] = 0
        for i in range(len(weights)):
            out[_CENTRE + a] += weights[i] * points[a, i] / total
        for b in range(a + 1):
            centre_a, centre_b, spread = out[_CENTRE + a], out[_CENTRE + b], 0.0
            for i in range(len(weights)):
                spread += weights[i] * (points[a, i] - centre_a) * (points[b, i] - centre_b)
            covariance[a, b] += spread / total
    xx = math.sqrt(covariance[0, 0] + 1e-12)
    yx, zx = covariance[1, 0] / xx, covariance[2, 0] / xx
    yy = math.sqrt(max(covariance[1, 1] - yx * yx, 1e-12))
    zy = (covariance[2, 1] - zx * yx) / yy
    zz = math.sqrt(max(covariance[2, 2] - zx * zx - zy * zy, 1e-12))
    for column, entry in enumerate((xx, yx, yy, zx, zy, zz)):
        out[_FACTOR + column] = entry
    return covariance


@part
def _halves(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, split softly at the weighted mean of the values."""
    centre = (values * weights).sum() / weights.sum()
    below = weights * np.where(values < centre, 0.999, 0.001)
    return below, weights - below


@part
def _refit(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A component for each quarter of the points, and a wide one over them all as a guard."""
    mixture = np.empty((5, _COLUMNS))
    whole = _fit_component(points, weights, np.zeros((3, 3)), mixture[4])
    mixture[4, _SHARE] = 0.2
    mixture[4, _FACTOR:] *= 1.5
    k = 0
    for half in _halves(points[2, : len(weights)], weights):
        for quarter in _halves(points[1, : len(weights)], half):
            size = quarter.sum() ** 2 / (quarter * quarter).sum()
            _fit_component(points, quarter, whole * (1 / (1 + size)), mixture[k])
            mixture[k, _SHARE] = 0.7 * quarter.sum() + 0.025
            k += 1
    return mixture


@kernel
def _sample(
    box: np.ndarray,
    alleles: int,
    entries: Entries,
    cells: np.ndarray,
    mean: float,
    mean_error: float,
    excess: float,
    error: float,
    ess: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Rates (3, n), their weights and the log evidence; no rates if it failed."""
    mixture = _first_mixture(mean, mean_error, excess, error)
    batch, table = np.empty((4, _BATCH)), np.zeros((5, _BATCH))
    kept = np.empty((7, int(ess / _LEAST_EFFICIENCY) + _BATCH))  # the batch's rows, then rates
    adaptations = used = drawn = 0
    adapted = False
    while adaptations < _MOST_ADAPTATIONS and used + _BATCH <= kept.shape[1]:
        attempts = _draw(mixture, box, alleles, rng, batch, table)
        if not attempts:
            break
        batch[3] += log_likelihoods(table, alleles, entries, cells)
        if not adapted:
            weights, adapted = _tempered(batch[3], 30.0)
            mixture = _refit(batch, weights)
            adaptations += 1
            continue
        # Each draw is weighted against the proposal that made it, so all batches can be pooled.
        for i in range(_BATCH):
            for row in range(7):
                kept[row, used + i] = batch[row, i] if row < 4 else table[row - 4, i]
        used, drawn = used + _BATCH, drawn + attempts
        weights, _ = _tempered(kept[3, :used], 0.0)
        if 1 / (weights * weights).sum() >= ess:
            log_evidence = kept[3, :used].max() - math.log(weights.max() * drawn)
            return kept[4:, :used].copy(), weights, log_evidence
        mixture = _refit(kept, _tempered(kept[3, :used], 30.0)[0])
    return np.empty((3, 0)), np.empty(0), math.nan
