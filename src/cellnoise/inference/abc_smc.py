"""The method `abc-smc`: the paper's Algorithm 2, as printed."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cellnoise.compiled.jit import kernel
from cellnoise.inference.abc import costed, named_statistics, shortfall
from cellnoise.inference.distance import comparison, simulate_and_compare
from cellnoise.inference.posterior import Budget, Posterior, Unfittable, effective_size
from cellnoise.inference.problem import Problem
from cellnoise.inference.settings import TOLERANCE
from cellnoise.model.space import Space

QUANTILES = (0.01, 0.05, 0.25)
LATER_QUANTILE = 0.75

Measure = Callable[[np.ndarray], Iterator[tuple[float, np.ndarray]]]
"""Simulates each column in turn, and yields its distance and its statistics."""


@dataclass(frozen=True)
class Generation:
    tolerance: float
    points: np.ndarray
    weights: np.ndarray
    distances: np.ndarray
    statistics: np.ndarray


def generations(
    prior: Space, measure: Measure, n: int, final: float, rng: np.random.Generator, budget: Budget
) -> Iterator[Generation]:
    """Each population in turn. If the budget runs out, only a first one is given unfinished."""
    previous, tolerance = None, math.inf
    for quantile in itertools.chain(QUANTILES, itertools.repeat(LATER_QUANTILE)):
        accepted: list[tuple[np.ndarray, float, np.ndarray]] = []
        while len(accepted) < n and not budget.exhausted():
            proposed = prior.draw(n, rng) if previous is None else _perturbed(previous, prior, rng)
            for point, (distance, statistics) in zip(proposed.T, measure(proposed), strict=True):
                budget.simulations += 1
                if distance < tolerance:
                    accepted.append((point.copy(), distance, statistics))
                if len(accepted) == n or budget.exhausted():
                    break
        if len(accepted) < n and (previous is not None or not accepted):
            return
        points, distances, statistics = (np.array(part).T for part in zip(*accepted, strict=True))
        points, weights = np.ascontiguousarray(points), np.ones(len(distances))
        if previous is not None:
            log_prior = prior.log_prior(points)
            reach = _reach(points, previous.points, previous.weights, _half_widths(previous))
            weights = np.exp(log_prior - log_prior.max()) / reach
        previous = Generation(tolerance, points, weights / weights.sum(), distances, statistics)
        yield previous
        if tolerance == final:
            return
        tolerance = max(float(np.quantile(distances, quantile)), final)


def _half_widths(generation: Generation) -> np.ndarray:
    centred = generation.points - (generation.points @ generation.weights)[:, None]
    return np.sqrt(np.square(centred) @ generation.weights)


def _perturbed(previous: Generation, prior: Space, rng: np.random.Generator) -> np.ndarray:
    """Proposals from the uniform kernel, less those that the prior rules out."""
    parents = previous.points.take(rng.choice(len(previous.weights), 2000, p=previous.weights), 1)
    moved = parents + _half_widths(previous)[:, None] * rng.uniform(-1, 1, parents.shape)
    return moved.compress(prior.log_prior(moved) > -np.inf, axis=1)


@kernel
def _reach(
    points: np.ndarray, parents: np.ndarray, weights: np.ndarray, half_widths: np.ndarray
) -> np.ndarray:
    """Σ weight · kernel over the parents, up to the kernel's constant height."""
    total = np.zeros(points.shape[1])
    for i in range(len(total)):
        for j in range(len(weights)):
            for row in range(len(points)):
                slack = 1e-12 * abs(points[row, i])
                if abs(points[row, i] - parents[row, j]) > half_widths[row] + slack:
                    break
            else:
                total[i] += weights[j]
    return total


def fit_abc_smc(problem: Problem, rng: np.random.Generator, budget: Budget) -> Posterior:
    compared, final = comparison(problem), problem.settings.tolerance or TOLERANCE

    def measure(points: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        for theta, key in costed(problem.space.theta(points), compared, rng):
            yield simulate_and_compare(theta, 0.0, key, compared, final, 1)[1:]

    n = problem.settings.particles
    found = list(generations(problem.space, measure, n, final, rng, budget))
    if not found:
        raise Unfittable("budget", f"{budget.exhausted()} before any simulation")
    last = found[-1]
    statistics = named_statistics(problem, last.statistics)
    reached = last.tolerance if len(found) > 1 else float(last.distances.max())
    reason = ""
    if last.tolerance > final:
        furthest = shortfall(problem, last.statistics, last.weights)
        reason = f"{budget.exhausted()} at tolerance {reached:.3g}; {furthest}"
    ess = effective_size(last.points, last.weights, np.arange(len(last.weights)))
    if not reason and ess < max(10, n / 50):
        reason = f"the weights collapsed: ESS {ess:.0f} of {n} particles"
    return Posterior(
        last.points,
        last.weights,
        ess,
        status="budget" if last.tolerance > final else "unconverged" if reason else "ok",
        reason=reason,
        tolerance=reached,
        simulations=budget.simulations,
        statistics=statistics,
        populations=tuple((each.tolerance, each.points, each.weights) for each in found),
    )
