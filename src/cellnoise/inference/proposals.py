"""Independent draws from a cheap target, by adaptive importance sampling with partial rejection.

The work is done in normal scores of the target's base, where no coordinate has an edge. A mixture
of Student laws is fitted to ever less flattened weights, until it follows the target.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from cellnoise.inference.anchored import Anchored
from cellnoise.inference.posterior import Unfittable

BATCH = 4112
COMPONENTS, FREEDOM = 3, 8.0
CHOOSINESS = 1.2
"""A draw is sure to be kept if its log weight is this far above a typical one of the target."""

MOST_ADAPTATIONS = 60
LEAST_FITTED = 150.0
"""Weights are flattened until they are worth this many draws, before a mixture is fitted."""


@dataclass(frozen=True)
class Mixture:
    """Each component's share, centre (k, d, 1) and Cholesky factor (k, d, d)."""

    shares: np.ndarray
    centres: np.ndarray
    factors: np.ndarray

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        noise = rng.standard_normal((self.centres.shape[1], n))
        noise *= np.sqrt(FREEDOM / rng.chisquare(FREEDOM, n))
        parts = np.split(noise, rng.multinomial(n, self.shares).cumsum()[:-1], axis=1)
        return np.hstack(
            [c + f @ p for c, f, p in zip(self.centres, self.factors, parts, strict=True)]
        )

    def densities(self, scores: np.ndarray) -> np.ndarray:
        """Share × density, with a row for each component."""
        size, inverses = len(scores), np.linalg.inv(self.factors)
        distances = np.empty((len(self.shares), scores.shape[1]))
        for row, (inverse, centre) in enumerate(zip(inverses, self.centres, strict=True)):
            whitened = inverse @ (scores - centre)
            distances[row] = np.einsum("dn,dn->n", whitened, whitened)
        constant = math.lgamma((FREEDOM + size) / 2) - math.lgamma(FREEDOM / 2)
        heights = self.shares * inverses.diagonal(axis1=1, axis2=2).prod(axis=1)
        heights *= math.exp(constant) / (FREEDOM * math.pi) ** (size / 2)
        return heights[:, None] * (1 + distances / FREEDOM) ** (-(FREEDOM + size) / 2)


def _fitted(scores: np.ndarray, weights: np.ndarray, memberships: np.ndarray) -> Mixture:
    """One step of expectation–maximisation. Small components borrow from the whole."""
    mean = scores @ weights
    whole = ((scores - mean[:, None]) * weights) @ (scores - mean[:, None]).T
    shares, centres, covariances = [], [], []
    for own in weights * (memberships / memberships.sum(axis=0) + 1e-6):
        shares.append(own.sum())
        own = own / own.sum()
        centres.append((scores @ own)[:, None])
        borrowed = 1 / (1 + 1 / (own @ own) / len(scores))
        spread = ((scores - centres[-1]) * own) @ (scores - centres[-1]).T
        covariances.append((1 - borrowed) * spread + borrowed * whole + 1e-9 * np.eye(len(scores)))
    evened = np.array(shares) + 0.2 / len(shares)
    return Mixture(evened / evened.sum(), np.array(centres), np.linalg.cholesky(covariances))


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
    start = 0.3 * rng.standard_normal((COMPONENTS, size, 1))
    mixture = Mixture(
        np.full(COMPONENTS, 1 / COMPONENTS), start, np.tile(np.eye(size), (COMPONENTS, 1, 1))
    )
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
            kept = rng.permutation(
                np.flatnonzero(log_weights - level > -rng.standard_exponential(len(inside)))
            )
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
        chosen = pool[:-1].take(useful, axis=1)
        for _ in range(2):
            mixture = _fitted(
                chosen, weights[useful] / weights[useful].sum(), mixture.densities(chosen)
            )
        if power == 1 or batch > MOST_ADAPTATIONS:
            settled, level = settled + 1, float(weights @ pool[-1]) + CHOOSINESS
        pool = pool[:, -BATCH * (1 + settled) :]
