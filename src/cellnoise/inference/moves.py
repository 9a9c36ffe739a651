"""Metropolis moves for a whole population: steps along it, and jumps across it.

A step is a scaled difference of two members of a frozen population, on a subset of coordinates, so
it follows the target's shape however correlated. A jump is a fresh draw from a mixture fitted to
that population, which carries particles between modes and along curved ridges.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cellnoise.compiled.jit import kernel
from cellnoise.inference.mixture import Mixture
from cellnoise.inference.posterior import Budget

# A kind of step has one of these scales, and moves a leading coordinate together with none, an
# eighth, half or all of the others.
_SCALES = np.array([1.0, 0.35, 0.12, 0.04, 0.01])
_KINDS = 4 * len(_SCALES)
_MENU = 256
MOST_COMPONENTS = 6


class Target(Protocol):
    """A density base · ratio, where the base is normalised and easy to draw from."""

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray: ...

    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logarithms of the base and of the ratio. Either may be −inf; neither is NaN."""
        ...


@dataclass(frozen=True)
class Population:
    """Equal-weight particles."""

    points: np.ndarray
    log_base: np.ndarray
    log_ratio: np.ndarray

    def take(self, chosen: np.ndarray) -> "Population":
        return Population(*(part.take(chosen, axis=-1) for part in vars(self).values()))


class Mover:
    """Moves populations, and learns which kinds of step carry the slowest coordinates furthest."""

    def __init__(
        self, target: Target, dimensions: int, rng: np.random.Generator, budget: Budget
    ) -> None:
        self.target, self.rng, self.budget, self.sweeps = target, rng, budget, 0
        self._tried, self._jumping = np.ones(_KINDS), 1.0
        self._travelled = np.full((_KINDS, dimensions), 0.01)

    def decorrelate(
        self, start: Population, power: float, correlation: float, most_sweeps: int
    ) -> Population:
        """Move under base · ratio^power until no coordinate is that correlated with its start."""
        moved = start.take(np.arange(len(start.log_base)))
        spread = np.maximum(start.points.std(axis=1), 1e-12)
        # A mixture that had seen a particle would draw it out of the tails, so halves swap theirs.
        mixtures = [self._fitted(half, spread) for half in np.hsplit(start.points, 2)[::-1]]
        self._tried *= 0.3
        self._travelled *= 0.3
        left, goal = np.ones(len(spread)), self.sweeps + most_sweeps
        while self.sweeps < goal and left.max() > correlation and not self.budget.exhausted():
            urgency = np.maximum(left, 0.2) ** 2
            gain = (self._travelled / (self._tried[:, None] + 1e-9)) @ (
                urgency / (self._travelled.sum(axis=0) + 1e-9)
            )
            kinds, leads = _menu(gain + 0.02 * gain.max() + 1e-30), _menu(urgency)
            for _ in range(1 if self._jumping > 0.15 else 4):
                self._sweep(moved, start.points, spread, kinds, leads, power)
            for _ in range(3 if self._jumping > 0.05 else 1):
                self._jump(moved, mixtures, power)
            left = correlations(start.points, moved.points)
        return moved

    def _sweep(
        self,
        state: Population,
        guide: np.ndarray,
        spread: np.ndarray,
        kinds: np.ndarray,
        leads: np.ndarray,
        power: float,
    ) -> None:
        n = len(state.log_base)
        proposed, used = _propose(
            state.points, guide, kinds, leads, self.rng.bit_generator.random_raw((2, n))
        )
        accepted = self._decide(state, proposed, power, 0.0)
        _accept(state.points, proposed, accepted, used, spread, self._tried, self._travelled)

    def _fitted(self, points: np.ndarray, spread: np.ndarray) -> Mixture:
        size, n = points.shape
        seeds = points[:, self.rng.choice(n, max(2, min(MOST_COMPONENTS, 2 * n // size**2)))]
        return Mixture.around(seeds, spread / 2).refitted(points, np.ones(n), steps=5)

    def _jump(self, state: Population, mixtures: list[Mixture], power: float) -> None:
        n, drawn, ratios = len(state.log_base) // 2, [], []
        for half, mixture in enumerate(mixtures):
            drawn.append(mixture.draw(n, self.rng))
            both = np.hstack([state.points[:, half * n : (half + 1) * n], drawn[-1]])
            density = mixture.densities(both).sum(axis=0)
            ratios.append(density[:n] / density[n:])
        proposed = np.hstack(drawn)
        accepted = self._decide(state, proposed, power, np.log(np.concatenate(ratios)))
        np.copyto(state.points, proposed, where=accepted)
        self._jumping = accepted.mean()

    def _decide(
        self, state: Population, proposed: np.ndarray, power: float, correction: np.ndarray | float
    ) -> np.ndarray:
        """Which proposals Metropolis and Hastings accept. Their densities go into the state."""
        log_base, log_ratio = self.target.evaluate(proposed)
        gain = log_base - state.log_base + power * (log_ratio - state.log_ratio) + correction
        accepted = gain > -self.rng.standard_exponential(len(gain))
        np.copyto(state.log_base, log_base, where=accepted)
        np.copyto(state.log_ratio, log_ratio, where=accepted)
        self.sweeps += 1
        return accepted


@kernel
def correlations(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Each row's correlation between two populations; 0 where it does not vary."""
    found = np.empty(len(before))
    for row in range(len(before)):
        x_mean, y_mean, xx, yy, xy = before[row].mean(), after[row].mean(), 1e-100, 1e-100, 0.0
        for i in range(before.shape[1]):
            x, y = before[row, i] - x_mean, after[row, i] - y_mean
            xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
        found[row] = xy / np.sqrt(xx * yy)
    return found


def _menu(weights: np.ndarray) -> np.ndarray:
    """_MENU indices, each about as often as its weight says."""
    return np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(_MENU) + 0.5) / _MENU)


@kernel
def _propose(
    points: np.ndarray, guide: np.ndarray, kinds: np.ndarray, leads: np.ndarray, bits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    dimensions, n = points.shape
    proposed, used = points.copy(), np.empty(n, np.int64)
    for i in range(n):
        first, second = np.int64(bits[0, i] >> np.uint64(1)), np.int64(bits[1, i] >> np.uint64(1))
        a, b = (first & 0xFFFFFF) * n >> 24, (first >> 24 & 0xFFFFFF) * n >> 24
        used[i] = kind = kinds[first >> 48 & 0xFF]
        others = (0, second & second >> 16 & second >> 32, second, -1)[kind & 3]
        mask = others | 1 << leads[second >> 48 & 0xFF]
        scale = _SCALES[kind >> 2] * (0.5 + (first >> 56) / 128)
        for row in range(dimensions):
            proposed[row, i] += (mask >> row & 1) * scale * (guide[row, a] - guide[row, b])
    return proposed, used


@kernel
def _accept(
    points: np.ndarray,
    proposed: np.ndarray,
    accepted: np.ndarray,
    used: np.ndarray,
    spread: np.ndarray,
    tried: np.ndarray,
    travelled: np.ndarray,
) -> None:
    precision = 1 / spread**2
    for i in range(len(used)):
        tried[used[i]] += 1
        if accepted[i]:
            for row in range(len(points)):
                travelled[used[i], row] += (proposed[row, i] - points[row, i]) ** 2 * precision[row]
                points[row, i] = proposed[row, i]
