"""The method `abc`: Algorithm 2's target distribution, by guided importance sampling.

Prior × guide is sampled with no simulation. Each particle is then simulated once, and
weighted by its chance of acceptance over the guide.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cellnoise.data.observation import MOMENTS, STATISTICS
from cellnoise.errors import InputError
from cellnoise.inference.distance import Comparison, comparison, simulate_and_compare
from cellnoise.inference.error_model import (
    ErrorModel,
    error_model,
    natural_scale,
    working_scale,
)
from cellnoise.inference.guide import ball_variance, guide, least_d_1
from cellnoise.inference.posterior import Budget, Posterior, Unfittable, effective_size
from cellnoise.inference.problem import Problem
from cellnoise.inference.proposals import independent_draws
from cellnoise.inference.settings import TOLERANCE
from cellnoise.model.parameters import D_1, ETA
from cellnoise.simulation.cells import checked_events

GUIDE_POWER = 0.78
PILOT, RARE = 3000, 0.004
"""Acceptance is rare if its mean chance is below RARE after PILOT particles."""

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
        power: The guide's. Flattening it costs a few more rejections, and evens out the weights.
        patient: The judge to change to if acceptance turns out to be rare.
    """

    compare: Callable[[np.ndarray, float, int], tuple[float, float, np.ndarray]]
    compared: Comparison
    errors: ErrorModel
    tolerance: float
    cost: int
    power: float = GUIDE_POWER
    patient: "Judge | None" = None


def summary_judge(problem: Problem) -> Judge:
    """Genes that only sampling luck can match get more cells a particle, and a wider guide."""
    compared, tolerance = comparison(problem), problem.settings.tolerance or TOLERANCE

    def judge(copies: int, power: float, freedom: float, patient: Judge | None) -> Judge:
        variance = power * ball_variance(problem, tolerance)
        errors = error_model(problem, variance, np.ones(len(MOMENTS)), compared.cells, freedom)
        return Judge(
            lambda *particle: simulate_and_compare(*particle, compared, tolerance, copies),
            compared,
            errors,
            tolerance,
            copies,
            power,
            patient,
        )

    return judge(2, GUIDE_POWER, 200.0, patient=judge(16, 0.65, 60.0, None))


def costed(
    theta: np.ndarray, compared: Comparison, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, int]]:
    """Each column with a seed, if it is within the simulator's limits."""
    keys = np.asarray(rng.integers(0, 2**62, theta.shape[1])).tolist()
    for column, key in zip(np.ascontiguousarray(theta.T), keys, strict=True):
        try:
            checked_events(column, compared.paper, compared.cells * compared.alleles)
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
# and then its point. The weight is prior over proposal.
_LOG_WEIGHT, _CHANCE, _DISTANCE, _STATISTICS = range(4)
_POINT = _STATISTICS + len(STATISTICS)


def _trials(
    problem: Problem, judge: Judge, rng: np.random.Generator, budget: Budget
) -> Iterator[tuple[np.ndarray, float]]:
    """Simulated batches of the guide's draws, and how many proposals each stands for.

    Each batch is unbiased by itself, and counts in proportion to the cost of its particles.
    """
    target, tried, chances = guide(problem, judge.errors, judge.power), 0, 0.0
    for anchored, log_weights, proposals in independent_draws(target, rng):
        points, log_guess = target.natural_with_likelihood(anchored)
        theta = target.space.theta(points)
        least = np.zeros(theta.shape[1])
        if "luck" in target.space.free:
            least = least_d_1(theta[ETA + D_1], np.exp(points[-1]), judge.compared.cells)
        results, done = np.zeros((len(least), _POINT - _CHANCE)), 0
        for (column, key), lowest in zip(costed(theta, judge.compared, rng), least, strict=True):
            if not budget.spend(judge.cost):
                break
            results[done, 0], results[done, 1], results[done, 2:] = judge.compare(
                column, lowest, key
            )
            done += 1
        log_weights += math.log(judge.cost) - log_guess
        table = np.vstack([log_weights, results.T, points[: len(problem.space.free)]])
        yield table[:, :done], judge.cost * proposals * done / len(least)
        if budget.exhausted():
            return
        tried, chances = tried + done, chances + results[:, 0].sum()
        slow = chances < RARE * tried or tried > 100 * problem.ess
        if judge.patient and tried >= PILOT and chances and slow:
            yield from _trials(problem, judge.patient, rng, budget)
            return


def truncated(weights: np.ndarray, tried: int) -> np.ndarray:
    """No weight above 1/√tried of the sum (Ionides, 2008). The bias vanishes as trials grow.

    Otherwise one lucky acceptance, far out in the guide's tail, can undo a million simulations.
    """
    return np.minimum(weights, weights.sum() / math.sqrt(max(tried, 1)))


def _worth(problem: Problem, trials: np.ndarray, weights: np.ndarray) -> float:
    """The effective sample size, on the scale of each parameter's prior."""
    points = trials[_POINT:]
    if problem.paper:
        points = np.where(problem.space.logged[:, None], np.exp(points), points)
    return effective_size(points, weights, np.arange(len(weights)))


def fit_abc(problem: Problem, judge: Judge, rng: np.random.Generator, budget: Budget) -> Posterior:
    accepted = nearest = np.empty((_POINT + len(problem.space.free), 0))
    tried, proposals, ess, hopeless = 0, 0.0, 0.0, False
    for trials, proposed in _trials(problem, judge, rng, budget):
        tried, proposals = tried + trials.shape[1], proposals + proposed
        accepted = np.hstack([accepted, trials[:, trials[_CHANCE] > 0]])
        if ess < LEAST_USEFUL_ESS:
            nearest = np.hstack([nearest, trials])
            nearest = nearest[:, np.argsort(nearest[_DISTANCE])[:500]]
        weights = truncated(accepted[_CHANCE] * np.exp(accepted[_LOG_WEIGHT]), tried)
        ess = _worth(problem, accepted, weights)
        hopeless = tried >= HOPELESS_AFTER and not accepted.size
        if ess >= problem.ess or hopeless:
            break
    if not tried:
        raise Unfittable("budget", f"{budget.exhausted()} before simulating")

    status, reason, tolerance = "ok", "", judge.tolerance
    if ess < problem.ess:
        status = "unreachable" if hopeless else "budget"
        reason = f"{budget.exhausted()} at ESS {int(ess)} of {problem.ess}"
    if ess < min(LEAST_USEFUL_ESS, problem.ess):  # keep the best population that there is
        accepted = nearest[:, : max(1, min(500, tried // 10))]
        tolerance = float(accepted[_DISTANCE].max())
        weights = truncated(np.exp(accepted[_LOG_WEIGHT]), accepted.shape[1])
        ess = _worth(problem, accepted, weights)
        cause = "the priors cannot reach the data" if hopeless else budget.exhausted()
        furthest = shortfall(problem, accepted[_STATISTICS:_POINT], weights / weights.sum())
        reason = f"{cause} at tolerance {tolerance:.3g}; {furthest}"
    return Posterior(
        accepted[_POINT:],
        weights / weights.sum(),
        ess,
        status,
        reason,
        log_evidence=math.log(weights.sum() / proposals)
        if tolerance == judge.tolerance
        else math.nan,
        tolerance=tolerance,
        simulations=budget.simulations,
        statistics=named_statistics(problem, accepted[_STATISTICS:_POINT]),
    )
