"""Independent draws from a cheap target, by adaptive importance sampling with partial rejection.

The work is done in normal scores of the target's base, where no coordinate has an edge. A mixture
of Student laws is fitted to ever less flattened weights, until it follows the target.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from cellnoise.inference.anchored import Anchored
from cellnoise.inference.mixture import Mixture
from cellnoise.inference.posterior import Unfittable

BATCH = 4112
COMPONENTS = 3
CHOOSINESS = 1.2
"""A draw is sure to be kept if its log weight is this far above a typical one of the target."""

MOST_ADAPTATIONS = 60
LEAST_FITTED = 150.0
"""Weights are flattened until they are worth this many draws, before a mixture is fitted."""


def _flattened(log_weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Normalised weights raised to a power that makes them worth LEAST_FITTED, and that power."""
    relative, power = log_weights - log_weights.max(), 1.0
    while (weights := np.exp(power * relative)).sum() ** 2 < LEAST_FITTED * (weights @ weights):
        if (power := 0.7 * power) < 1e-6:
            break
    return weights / weights.sum(), power


def independent_draws(
    target: Anchored, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Batches of points, with the log of target/proposal, and the draws they cost.

    A draw of low weight is kept only by chance, and then weighted up, so that those kept have
    nearly equal weights. Their sum over the draws they cost estimates the target's integral.
    """
    size = len(target.space.free)
    mixture = Mixture.around(0.3 * rng.standard_normal((size, COMPONENTS)), np.ones(size))
    pool, settled, level, cost = np.empty((size + 1, 0)), 0, 0.0, 0
    for batch in range(2**62):
        scores = mixture.draw(BATCH, rng).clip(-8, 8)
        points = target.at_quantiles(ndtr(scores))
        log_ratio = target.evaluate(points)[1]
        inside = np.flatnonzero(log_ratio > -np.inf)
        scores, points, log_ratio = (
            scores.take(inside, 1),
            points.take(inside, 1),
            log_ratio[inside],
        )
        log_weights = log_ratio - np.log(mixture.densities(scores).sum(axis=0))
        log_weights -= (np.einsum("dn,dn->n", scores, scores) + size * math.log(2 * math.pi)) / 2
        if settled >= 2:
            kept = np.flatnonzero(log_weights - level > -rng.standard_exponential(len(inside)))
            cost += BATCH
            if len(kept):
                yield points.take(kept, axis=1), np.maximum(log_weights[kept], level), cost
                cost = 0
        if settled >= 8:
            continue
        pool = np.hstack([pool, np.vstack([scores, log_weights])])
        if pool.shape[1] < LEAST_FITTED:
            if batch > MOST_ADAPTATIONS:
                raise Unfittable("unreachable", "the priors cannot reach the measured means")
            continue
        weights, power = _flattened(pool[-1])
        useful = np.flatnonzero(weights > 0.05 * (weights @ weights))
        mixture = mixture.refitted(pool[:-1].take(useful, axis=1), weights[useful], steps=2)
        if power == 1 or batch > MOST_ADAPTATIONS:
            settled, level = settled + 1, float(weights @ pool[-1]) + CHOOSINESS
        pool = pool[:, -BATCH * (1 + settled) :]
