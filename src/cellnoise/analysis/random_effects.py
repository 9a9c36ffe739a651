"""Variation between replicates beyond the sampling of cells, as a normal random effect.

Each list has an array for each condition, with a row a gene and a column a replicate. A replicate
with an infinite variance is left out.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

MANY_GENES = 50
"""From this many genes on, they inform each other's variation."""


@dataclass(frozen=True)
class Effects:
    """How to average each condition's replicates, and what the averages are worth.

    Attributes:
        weights: They add up to one within a gene and condition.
        between: The variance between replicates, as a column.
        scale: How much more each gene's replicates scatter than their variances say.
        freedom: The degrees of freedom of that scale.
    """

    weights: list[np.ndarray]
    between: np.ndarray
    scale: np.ndarray
    freedom: np.ndarray

    def variance(self, within: list[np.ndarray]) -> np.ndarray:
        """Of the difference between the conditions. Replicates that agree by luck do not help."""
        pairs = list(zip(self.weights, within, strict=True))
        sampling = sum((weights**2 * own).sum(axis=-1) for weights, own in pairs)
        between = sum((weights**2 * self.between).sum(axis=-1) for weights in self.weights)
        return np.maximum(self.scale * (sampling + between), sampling)


def between_replicates(values: list[np.ndarray], variances: list[np.ndarray]) -> Effects:
    """Paule and Mandel's variance, with Hartung and Knapp's scale, moderated as in limma."""
    genes = len(values[0])
    freedom = np.sum([np.isfinite(each).sum(axis=1) - 1 for each in variances], axis=0)

    def weighted(between: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The weights, and the weighted sum of squares about each condition's mean."""
        weights, squares = [], np.zeros(genes)
        for value, variance in zip(values, variances, strict=True):
            precision = 1 / (variance + between[:, None])
            weights.append(precision / precision.sum(axis=1, keepdims=True))
            mean = (weights[-1] * value).sum(axis=1, keepdims=True)
            squares += (precision * (value - mean) ** 2).sum(axis=1)
        return weights, squares

    if not freedom.any():
        none = np.zeros(genes)
        return Effects(weighted(none)[0], none[:, None], none + 1, none + np.inf)

    # Bisect for the variance at which the squares match their expectation: a gene's own, or that
    # of all genes together if there are many.
    low, high = np.zeros(genes), np.full(genes, 10.0)
    for _ in range(20):
        middle = (low + high) / 2
        excess = weighted(middle**2)[1] - freedom
        short = (excess.sum() if genes >= MANY_GENES else excess) > 0
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    weights, squares = weighted(low**2)
    scale = squares / freedom
    if genes >= MANY_GENES:
        prior_scale, prior_freedom = _prior_of_scales(scale, freedom)
        freedom = freedom + prior_freedom
        scale = (prior_freedom * prior_scale + squares) / freedom
    return Effects(weights, low[:, None] ** 2, scale, freedom)


def _prior_of_scales(scale: np.ndarray, freedom: np.ndarray) -> tuple[float, float]:
    """The scaled inverse chi-squared law that matches the logarithms' moments (Smyth, 2004)."""
    logs = np.log(np.maximum(scale, 1e-5)) - special.digamma(freedom / 2) + np.log(freedom / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, freedom / 2).mean()
    # The prior cannot be worth more than all the genes that it was learned from.
    half = freedom.sum() / 2
    if excess > special.polygamma(1, half):
        half = optimize.brentq(lambda x: special.polygamma(1, x) - excess, 1e-3, half)
    return float(np.exp(logs.mean() + special.digamma(half) - np.log(half))), 2 * half
