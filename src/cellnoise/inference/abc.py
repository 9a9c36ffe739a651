"""The method `abc`: Algorithm 2's target distribution, by guided importance sampling.

Markov chains sample prior × guide with no simulation. Each particle is then simulated once, and
weighted by its chance of acceptance over the guide.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cellnoise.data.observation import MOMENTS, STATISTICS
from cellnoise.errors import InputError
from cellnoise.inference import tempering
from cellnoise.inference.anchored import Anchored
from cellnoise.inference.distance import TOLERANCE, Comparison, comparison, simulate_and_compare
from cellnoise.inference.error_model import (
    ErrorModel,
    error_model,
    natural_scale,
    working_scale,
)
from cellnoise.inference.guide import ball_variance, guide, least_d_1
from cellnoise.inference.posterior import Budget, Posterior, Unfittable, effective_size
from cellnoise.inference.problem import Problem
from cellnoise.model.parameters import D_1, ETA
from cellnoise.simulation.cells import checked_events

PARTICLES = 528
GUIDE_FREEDOM = 30.0
LEAST_USEFUL_ESS = 10
HOPELESS_AFTER = 20_000
"""Particles simulated without one acceptance, after which a tolerance counts as unreachable."""


@dataclass(frozen=True)
class Judge:
    """What ABC compares.

    Attributes:
        compare: (theta, least_d_1, key) → chance of acceptance, a distance, and statistics.
        errors: The guide's idea of how far accepted statistics lie from the model's.
        cost: How many samples one comparison simulates.
    """

    compare: Callable[[np.ndarray, float, int], tuple[float, float, np.ndarray]]
    compared: Comparison
    errors: ErrorModel
    tolerance: float
    cost: int


def summary_judge(problem: Problem) -> Judge:
    compared, tolerance = comparison(problem), problem.settings.tolerance or TOLERANCE
    variance = ball_variance(problem, tolerance)
    errors = error_model(problem, variance, np.ones(len(MOMENTS)), compared.cells, GUIDE_FREEDOM)
    return Judge(
        lambda *particle: simulate_and_compare(*particle, compared, tolerance, True),
        compared,
        errors,
        tolerance,
        cost=2,
    )


def costed(
    theta: np.ndarray, compared: Comparison, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, int]]:
    """Each column with a seed, if it is within the simulator's limits."""
    keys = rng.integers(2**62, size=theta.shape[1]).tolist()
    for column, key in zip(np.ascontiguousarray(theta.T), keys, strict=True):
        try:
            checked_events(column, compared.paper, 2 * compared.cells * compared.alleles)
        except InputError as error:
            raise Unfittable("budget", f"too costly to simulate: {error}") from error
        yield column, key


def named_statistics(problem: Problem, working: np.ndarray) -> dict[str, np.ndarray]:
    return {n: natural_scale(n, working[STATISTICS.index(n)]) for n in problem.statistics}


def shortfall(problem: Problem, working: np.ndarray, weights: np.ndarray) -> str:
    """Which statistic the particles miss by most, in words."""
    reached = {name: working[STATISTICS.index(name)] @ weights for name in problem.statistics}
    name = max(reached, key=lambda n: abs(reached[n] - working_scale(n, problem.statistics[n])))
    return (
        f"{name} is furthest off: {natural_scale(name, reached[name]):.3g}"
        f" against the measured {problem.statistics[name]:.3g}"
    )


# A table of trials has a column for each simulated particle. After these rows come its statistics
# and then its point.
_FAMILY, _LOG_GUIDE, _CHANCE, _DISTANCE, _STATISTICS = range(5)
_POINT = _STATISTICS + len(STATISTICS)


def _trials(
    problem: Problem,
    judge: Judge,
    target: Anchored,
    state: tempering.State,
    rng: np.random.Generator,
    budget: Budget,
) -> np.ndarray:
    """Simulate a population of the guide, or as much of it as the budget allows."""
    population = state.population
    points = target.natural(population.points)
    theta = target.space.theta(points)
    least = np.zeros(theta.shape[1])
    if "luck" in target.space.free:
        least = least_d_1(theta[ETA + D_1], np.exp(points[-1]), judge.compared.cells)
    log_guide = population.log_base + population.log_ratio - target.space.log_prior(points)
    results = np.zeros((_POINT - _CHANCE, len(least)))
    done = 0
    for (column, key), lowest in zip(costed(theta, judge.compared, rng), least, strict=True):
        if budget.simulations_left < judge.cost:
            budget.simulations = budget.most_simulations
        if budget.exhausted():
            break
        results[0, done], results[1, done], results[2:, done] = judge.compare(column, lowest, key)
        budget.simulations += judge.cost
        done += 1
    kept = points[: len(problem.space.free)]
    return np.vstack([population.families, log_guide, results, kept])[:, :done]


def _weights(trials: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, float]:
    """Unnormalised weights, and what they are worth."""
    weights = chance * np.exp(-trials[_LOG_GUIDE])
    return weights, effective_size(trials[_POINT:], weights, trials[_FAMILY].astype(np.intp))


def fit_abc(problem: Problem, judge: Judge, rng: np.random.Generator, budget: Budget) -> Posterior:
    target = guide(problem, judge.errors)
    accepted = nearest = np.empty((_POINT + len(problem.space.free), 0))
    tried, ess = 0, 0.0
    for state in tempering.states(target, PARTICLES, rng):
        if state.power == 1:
            trials = _trials(problem, judge, target, state, rng, budget)
            trials[_LOG_GUIDE] -= state.log_evidence
            tried += trials.shape[1]
            accepted = np.hstack([accepted, trials[:, trials[_CHANCE] > 0]])
            if ess < LEAST_USEFUL_ESS:
                nearest = np.hstack([nearest, trials])
                nearest = nearest[:, np.argsort(nearest[_DISTANCE])[:500]]
            weights, ess = _weights(accepted, accepted[_CHANCE])
        hopeless = tried >= HOPELESS_AFTER and not accepted.size
        if ess >= problem.ess or hopeless or budget.exhausted():
            break
    if not tried:
        raise Unfittable("budget", f"{budget.exhausted() or 'the guide failed'} before simulating")

    status, reason, tolerance = "ok", "", judge.tolerance
    if ess < problem.ess:
        status = "unreachable" if hopeless else "budget"
        reason = f"{budget.exhausted()} at ESS {ess:.0f} of {problem.ess}"
    if ess < min(LEAST_USEFUL_ESS, problem.ess):  # keep the best population that there is
        accepted = nearest[:, : max(1, min(500, tried // 10))]
        tolerance = float(accepted[_DISTANCE].max())
        weights, ess = _weights(accepted, np.ones(accepted.shape[1]))
        cause = "the priors cannot reach the data" if hopeless else budget.exhausted()
        furthest = shortfall(problem, accepted[_STATISTICS:_POINT], weights / weights.sum())
        reason = f"{cause} at tolerance {tolerance:.3g}; {furthest}"
    return Posterior(
        accepted[_POINT:],
        weights / weights.sum(),
        ess,
        status,
        reason,
        log_evidence=math.log(weights.sum() / tried) if tolerance == judge.tolerance else math.nan,
        tolerance=tolerance,
        simulations=budget.simulations,
        statistics=named_statistics(problem, accepted[_STATISTICS:_POINT]),
    )
