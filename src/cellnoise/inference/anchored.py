"""A posterior in coordinates that suit it: mean counts stand in for k_1 and k_2.

Data pin down the means first, and in terms of rates that is a thin curved sheet. Each mean is
proportional to its production rate, so on the log scale the swap is a shear with Jacobian 1.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cellnoise.compiled.lanes import widened
from cellnoise.inference.problem import Problem
from cellnoise.model.moments import fill_moments, hermite_rule
from cellnoise.model.parameters import D_1, K_1, K_2
from cellnoise.model.space import Space

Predict = Callable[[np.ndarray, np.ndarray, bool, bool], np.ndarray]
"""(theta, points, solve_k_1, solve_k_2) → moment rows, with the contract of `fill_moments`."""

_ANCHORS = {"k_1": "mrna_mean", "k_2": "protein_mean", "d_1": "mrna_lifetime"}


def steady_moments(problem: Problem, nodes: int) -> Predict:
    rule, settings = hermite_rule(nodes), problem.settings
    return lambda theta, _points, *solve: fill_moments(
        theta, rule, settings.alleles, settings.capture, *solve
    )


def anchors(problem: Problem, errors: dict[str, float]) -> dict[str, tuple[float, float]]:
    """The centre and width of each coordinate that a statistic, with that log error, measures."""
    return {
        name: (math.log(problem.statistics[statistic]) * (-1 if name == "d_1" else 1), error)
        for name, statistic in _ANCHORS.items()
        if name in problem.space.free
        and statistic in problem.statistics
        and (error := errors.get(statistic))
        and not (name == "k_2" and problem.unscaled)
    }


@dataclass(frozen=True)
class Anchored:
    """A Target whose base draws anchored coordinates near the data, and the rest from the prior.

    `log_likelihood` takes `theta` and its moment rows, both whole lanes.
    """

    space: Space
    anchors: dict[str, tuple[float, float]]
    predict: Predict
    log_likelihood: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        points = self.space.draw(n, rng)
        for name, (centre, width) in self.anchors.items():
            points[self.space.row[name]] = rng.laplace(centre, width, n)
        return points

    def at_quantiles(self, chances: np.ndarray) -> np.ndarray:
        """The base's points whose coordinates have those quantiles."""
        points = np.array(
            [p.quantile(u) for p, u in zip(self.space.free.values(), chances, strict=True)]
        )
        points[self.space.logged] = np.log(points[self.space.logged])
        for name, (centre, width) in self.anchors.items():
            off = 2 * chances[row := self.space.row[name]] - 1
            points[row] = centre - width * np.sign(off) * np.log1p(-np.abs(off))
        return points

    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = tuple(self.space.row[name] for name in self.anchors)
        log_base = self.space.log_prior(points, without=rows)
        for row, (centre, width) in zip(rows, self.anchors.values(), strict=True):
            log_base -= np.abs(points[row] - centre) / width + math.log(2 * width)
        log_ratio = np.full(len(log_base), -np.inf)
        inside = np.flatnonzero(log_base > -np.inf)
        if len(inside):
            inside = widened(inside)
            natural, theta, moments = self._unshear(points.take(inside, axis=1))
            log_prior = self.space.log_prior(natural)
            possible = log_prior > -np.inf
            if not possible.all():  # stand-ins, so that no time goes on absurd rates
                spare = np.where(possible, np.arange(len(inside)), possible.argmax())
                theta, moments = theta.take(spare, axis=1), moments.take(spare, axis=1)
            if possible.any():
                total = log_prior + self.log_likelihood(theta, moments) - log_base[inside]
                log_ratio[inside] = np.fmax(total, -np.inf)
        return log_base, log_ratio

    def natural(self, points: np.ndarray) -> np.ndarray:
        """The same particles as points of the space."""
        return self._unshear(widened(points))[0][:, : points.shape[1]]

    def natural_with_likelihood(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        natural, theta, moments = self._unshear(widened(points))
        return natural[:, : points.shape[1]], self.log_likelihood(theta, moments)[: points.shape[1]]

    def _unshear(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        theta = self.space.theta(points)
        solved = {n: row for n, row in (("k_1", K_1), ("k_2", K_2)) if n in self.anchors}
        for name, row in solved.items():
            theta[row] = np.exp(points[self.space.row[name]])
        moments = self.predict(theta, points, "k_1" in solved, "k_2" in solved)
        for name, row in solved.items():
            unit = theta[D_1] if self.space.free[name].relative else 1
            points[self.space.row[name]] = np.log(theta[row] / unit)
        return points, theta, moments
