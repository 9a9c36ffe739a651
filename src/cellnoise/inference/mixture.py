"""A mixture of Student laws that is fitted to particles, and proposes new ones."""

import math
from dataclasses import dataclass

import numpy as np

from cellnoise.compiled.functions import exp, log1p
from cellnoise.compiled.jit import kernel
from cellnoise.compiled.lanes import WIDTH, aligned_rows, full, load, store, widened

FREEDOM = 8.0
WIDE_SHARE, WIDENING = 0.25, 5.0
"""So many draws are stretched by 1 + WIDENING/dimensions, to reach tails that particles missed."""


@dataclass(frozen=True)
class Mixture:
    """Each component's share, centre (k, d, 1) and Cholesky factor (k, d, d)."""

    shares: np.ndarray
    centres: np.ndarray
    factors: np.ndarray

    @classmethod
    def around(cls, centres: np.ndarray, spread: np.ndarray) -> "Mixture":
        """Equal components at these columns, to start fitting from."""
        k = centres.shape[1]
        return cls(
            np.full(k, 1 / k), centres.T[:, :, None].copy(), np.tile(np.diag(spread), (k, 1, 1))
        )

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        size = self.centres.shape[1]
        stretch = np.sqrt(FREEDOM / rng.chisquare(FREEDOM, n))
        stretch[rng.random(n) < WIDE_SHARE] *= 1 + WIDENING / size
        owners = np.searchsorted(self.shares.cumsum()[:-1], rng.random(n))
        return _placed(rng.standard_normal((n, size)), stretch, owners, self.centres, self.factors)

    def densities(self, points: np.ndarray) -> np.ndarray:
        """Share × density, with a row for each component."""
        found = _densities(widened(points), self.shares, self.centres, self.factors)
        return found[:, : points.shape[1]]

    def refitted(self, points: np.ndarray, weights: np.ndarray, steps: int) -> "Mixture":
        """Steps of expectation–maximisation. Small components borrow from the whole."""
        weights, size = weights / weights.sum(), len(points)
        memberships = self.densities(points) + 1e-300
        own = weights * (memberships / memberships.sum(axis=0) + 1e-6)
        shares = own.sum(axis=1)
        own /= shares[:, None]
        centres = (own @ points.T).reshape(-1, size, 1)
        deviations = points - centres
        spreads = (deviations * own[:, None]) @ deviations.mT
        apart = centres[:, :, 0] - points @ weights
        whole = np.tensordot(shares, spreads, 1) + (apart.T * shares) @ apart
        borrowed = 1 / (1 + 1 / np.square(own).sum(axis=1)[:, None, None] / size)
        covariances = spreads + borrowed * (whole - spreads) + 1e-10 * np.eye(size)
        shares += 0.2 / len(shares)
        fitted = Mixture(shares / shares.sum(), centres, np.linalg.cholesky(covariances))
        return fitted.refitted(points, weights, steps - 1) if steps > 1 else fitted


@kernel
def _placed(
    noise: np.ndarray,
    stretch: np.ndarray,
    owners: np.ndarray,
    centres: np.ndarray,
    factors: np.ndarray,
) -> np.ndarray:
    points = np.empty(noise.shape[::-1])
    for i, k in enumerate(owners):
        for a in range(len(points)):
            offset = 0.0
            for b in range(a + 1):
                offset += factors[k, a, b] * noise[i, b]
            points[a, i] = centres[k, a, 0] + stretch[i] * offset
    return points


@kernel
def _densities(
    points: np.ndarray, shares: np.ndarray, centres: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    size, power = len(points), (FREEDOM + len(points)) / 2
    out, whitened = np.empty((len(shares), points.shape[1])), aligned_rows(size, np.float64)
    wide = 1 + WIDENING / size
    wide_share = WIDE_SHARE * math.pow(wide, -size)
    for k in range(len(shares)):
        height = shares[k] * math.exp(math.lgamma(power) - math.lgamma(FREEDOM / 2))
        for a in range(size):
            height /= factors[k, a, a] * math.sqrt(FREEDOM * math.pi)
        for at in range(0, points.shape[1], WIDTH):
            distance = full(0.0)
            for a in range(size):
                residual = load(points, (a, at)) - centres[k, a, 0]
                for b in range(a):
                    residual -= factors[k, a, b] * load(whitened, b)
                residual *= 1 / factors[k, a, a]
                store(whitened, a, residual)
                distance += residual * residual * (1 / FREEDOM)
            density = (1 - WIDE_SHARE) * exp(-power * log1p(distance))
            density += wide_share * exp(-power * log1p(distance * (1 / (wide * wide))))
            store(out, (k, at), height * density)
    return out
