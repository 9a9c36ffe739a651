"""What every method returns, and the budget that it works within."""

import math
import time
from dataclasses import dataclass, field

import numpy as np


class Unfittable(Exception):
    """A gene for which there is no posterior to give."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Posterior:
    """Weighted particles, as columns of `points` in the problem's space.

    Attributes:
        weights: They add up to one.
        status: "ok" only if the target was met. Otherwise `reason` says why not.
        statistics: For ABC, the simulated statistics with which each particle was accepted.
        populations: For abc-smc, each generation as (tolerance, points, weights).
    """

    points: np.ndarray
    weights: np.ndarray
    ess: float
    status: str = "ok"
    reason: str = ""
    log_evidence: float = math.nan
    tolerance: float = math.nan
    simulations: int = 0
    statistics: dict[str, np.ndarray] = field(default_factory=dict)
    populations: tuple[tuple[float, np.ndarray, np.ndarray], ...] = ()


class Budget:
    """Seconds and simulations that one gene may use."""

    def __init__(self, seconds: float = math.inf, simulations: int | None = None) -> None:
        self.seconds, self.most_simulations = seconds, simulations or 2**62
        self.simulations, self._short = 0, False
        self._deadline = time.monotonic() + seconds

    def spend(self, simulations: int) -> bool:
        """Count so many more simulations, unless there is no room or time for them."""
        self._short = self.simulations + simulations > self.most_simulations
        if self.exhausted():
            return False
        self.simulations += simulations
        return True

    def exhausted(self) -> str:
        """Which budget ran out, in words, or ""."""
        if self._short or self.simulations >= self.most_simulations:
            return f"the budget of {self.most_simulations:,} simulations ran out"
        if time.monotonic() > self._deadline:
            return f"the budget of {self.seconds:g} seconds ran out"
        return ""


def effective_size(points: np.ndarray, weights: np.ndarray, families: np.ndarray) -> float:
    """How many independent draws would give the worst-known coordinate's mean as precisely.

    Particles of one family descend from one ancestor, so only whole families count as
    independent (Chan and Lai, 2013). The result is never above Kish's 1/Σw², and with few families
    it is held down, since their spread is then itself unknown.
    """
    if not weights.sum() > 0:
        return 0.0
    weights = weights / weights.sum()
    family_count = 1 / np.square(np.bincount(families, weights)).sum()
    size = min(1 / np.square(weights).sum(), family_count**2)
    for coordinate in points[np.ptp(points, axis=1) > 0]:
        deviation = coordinate - coordinate @ weights
        error = np.square(np.bincount(families, weights * deviation)).sum()
        if error > 0:
            size = min(size, np.square(deviation) @ weights / error * (1 - 1 / family_count))
    return max(float(size), 1.0)


def resample(weights: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Indices of `n` equal-weight draws, by systematic resampling."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(
        cumulative, (np.arange(n) + rng.random()) * (cumulative[-1] / n), "right"
    )
