"""Adaptive tempered sequential Monte Carlo, from base to base · ratio, with the evidence."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cellnoise.inference.moves import Mover, Population, Target, correlations
from cellnoise.inference.posterior import Budget, Posterior, Unfittable, effective_size, resample

KEPT_SHARE = 0.6
"""Each step raises the power until the weights are worth this share of the particles."""

FORGOTTEN = 0.25
MOST_SWEEPS = 40_000
MOST_FIRST_DRAWS = 400
MOST_RUNS = 30


@dataclass(frozen=True)
class State:
    """`lineage` has each earlier population's points, and each particle's ancestor among them."""

    population: Population
    power: float
    log_evidence: float
    lineage: tuple[tuple[np.ndarray, np.ndarray], ...]

    def families(self) -> np.ndarray:
        """Each particle's latest ancestor that the moves since have made it forget.

        Particles of different families are as good as independent. Going back no further keeps
        the families many (Olsson and Douc, 2019).
        """
        now = self.population.points
        for points, ancestors in reversed(self.lineage):
            if correlations(points.take(ancestors, axis=1), now).max() < FORGOTTEN:
                break
        return ancestors


@dataclass(frozen=True)
class Run:
    """One run's populations at power 1. A particle keeps its place in them, and so its family."""

    log_evidence: float
    families: np.ndarray
    populations: list[np.ndarray]


def first_population(target: Target, n: int, rng: np.random.Generator) -> State:
    """Draws from the base where the ratio is not zero."""
    found, total = [], 0
    for _ in range(MOST_FIRST_DRAWS):
        points = target.draw(n, rng)
        log_base, log_ratio = target.evaluate(points)
        found.append(np.vstack([points, log_base, log_ratio])[:, np.isfinite(log_base + log_ratio)])
        if (total := total + found[-1].shape[1]) >= n:
            kept = np.ascontiguousarray(np.hstack(found)[:, :n])
            population = Population(kept[:-2], kept[-2], kept[-1])
            return State(population, 0.0, math.log(total / (n * len(found))), ())
    raise Unfittable("unreachable", "the priors cannot reach the measured means or lifetimes")


def next_power(log_ratio: np.ndarray, power: float) -> float:
    relative, low, high, step = log_ratio - log_ratio.max(), 1e-15, 1 - power, 1 - power
    for _ in range(12):
        weights = np.exp(step * relative)
        if weights.sum() ** 2 < KEPT_SHARE * len(weights) * (weights @ weights):
            high = step
        elif step == 1 - power:
            return 1.0
        else:
            low = step
        step = math.sqrt(low * high)
    return power + low


def temper_step(state: State, mover: Mover) -> State:
    """Reweight, resample, move."""
    log_ratio = state.population.log_ratio
    power = next_power(log_ratio, state.power)
    step, top = power - state.power, log_ratio.max()
    weights = np.exp(step * (log_ratio - top))
    chosen = resample(weights, len(weights), mover.rng)
    moved = mover.decorrelate(state.population.take(chosen), power, 0.6, most_sweeps=120)
    lineage = [(points, ancestors[chosen]) for points, ancestors in state.lineage]
    log_evidence = state.log_evidence + step * top + math.log(weights.mean())
    return State(moved, power, log_evidence, (*lineage, (state.population.points, chosen)))


def states(target: Target, n: int, rng: np.random.Generator, budget: Budget) -> Iterator[State]:
    """Each step towards power 1, for at most MOST_SWEEPS, and then as many moves again there."""
    state = first_population(target, n, rng)
    mover = Mover(target, len(state.population.points), rng, budget)
    while state.power < 1 and mover.sweeps < MOST_SWEEPS:
        yield (state := temper_step(state, mover))
    last_sweep = 2 * mover.sweeps
    while state.power == 1 and mover.sweeps < last_sweep:
        moved = mover.decorrelate(state.population, 1.0, correlation=0.5, most_sweeps=160)
        yield (state := State(moved, 1.0, state.log_evidence, state.lineage))


def population_size(ess: float) -> int:
    """Whole lanes, but no power of two, whose rows would collide in the processor's cache."""
    return 16 * (min(max(int(ess / 8), 32), 256) | 1)


def evidence(target: Target, rng: np.random.Generator, budget: Budget) -> float:
    """The log evidence alone, which is settled on reaching power 1; NaN if that is not reached."""
    for state in states(target, population_size(0), rng, budget):
        if state.power == 1:
            return state.log_evidence
        if budget.exhausted():
            break
    return math.nan


def pooled(runs: list[Run], most_points: float) -> Posterior:
    """Independent runs as one sample, in which each weighs as much as its evidence."""
    n = len(runs[0].families)
    stride = 1 + int(n * sum(len(run.populations) for run in runs) // most_points)
    kept = [run.populations[::-stride] for run in runs]
    copies = np.array([len(populations) for populations in kept])
    log_evidence = np.array([run.log_evidence for run in runs])
    relative = np.exp(log_evidence - log_evidence.max())
    points = np.hstack([points for populations in kept for points in populations])
    weights = np.repeat(relative / (relative.sum() * n * copies), n * copies)
    families = np.repeat([run.families + n * i for i, run in enumerate(runs)], copies, axis=0)
    ess = effective_size(points, weights, families.ravel())
    return Posterior(
        points, weights, ess, log_evidence=log_evidence.max() + np.log(relative.mean())
    )


def sample(target: Target, ess: float, rng: np.random.Generator, budget: Budget) -> Posterior:
    """Pool populations at power 1 until they are worth `ess` independent draws.

    Where moves mix slowly, more of them add little, so the sampler then starts afresh.
    """
    n, found = population_size(ess), None
    runs: list[Run] = []
    for number in range(int(MOST_RUNS * max(1, ess / n))):
        for state in states(target, n, rng, budget):
            if state.power == 1:
                if len(runs) == number:
                    runs.append(Run(state.log_evidence, state.families(), []))
                runs[-1].populations.append(state.population.points)
                if (found := pooled(runs, 16 * max(ess, n))).ess >= ess:
                    return found
            if budget.exhausted():
                break
        if state.power < 1 or budget.exhausted():
            break
    found = found or Posterior(state.population.points, np.full(n, 1 / n), 1.0)
    reached = f"ESS {int(found.ess)} of {ess:.0f}"
    if spent := budget.exhausted():
        return replace(found, status="budget", reason=f"{spent} at {reached}")
    fault = f"mixed too slowly: {reached}" if runs else "did not reach the posterior"
    return replace(found, status="unconverged", reason=f"the sampler {fault}")
