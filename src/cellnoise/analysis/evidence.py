"""Choosing between models by their evidence."""

import dataclasses
import math

import numpy as np

from cellnoise.analysis.conventions import DECISIVE
from cellnoise.analysis.gene_fit import Table
from cellnoise.compiled.jit import kernel
from cellnoise.data.observation import Observation
from cellnoise.inference import tempering
from cellnoise.inference.error_model import lifetime_log_likelihood
from cellnoise.inference.likelihood import fitted_counts
from cellnoise.inference.methods import infer
from cellnoise.inference.moments import moments_target
from cellnoise.inference.posterior import Budget, Posterior, Unfittable
from cellnoise.inference.problem import Problem, pose
from cellnoise.inference.settings import MODELS, Settings
from cellnoise.model.priors import DEFAULT_PRIORS

UNDECIDED = "indistinguishable"


def fit_all_models(
    observation: Observation, settings: Settings, rng: np.random.Generator
) -> tuple[Problem, Posterior, Table]:
    """The last model's fit, since it holds the others, and a row of evidence for each model.

    Each gets an equal part of the budget. The posterior's `simulations` are those of all.
    """
    entries, simulations = [], 0
    most = settings.max_simulations and max(settings.max_simulations // len(MODELS), 1)
    for model in MODELS:
        problem = pose(observation, settings, model)
        budget = Budget(settings.max_seconds / len(MODELS), most)
        try:
            posterior = infer(problem, rng, budget)
            log_evidence = _evidence(posterior.status, posterior.log_evidence)
            entries.append((model, log_evidence, posterior.tolerance, posterior.status))
        except Unfittable as error:
            if model == MODELS[-1]:
                raise
            entries.append((model, _evidence(error.status), math.nan, error.status))
        simulations += budget.simulations
    names = ("model", "log_evidence", "tolerance", "status")
    table = dict(zip(names, map(np.array, zip(*entries, strict=True)), strict=True))
    return problem, dataclasses.replace(posterior, simulations=simulations), table


def _evidence(status: str, found: float = math.nan) -> float:
    """A model that cannot reach the data has none. One that did not converge has an unknown one."""
    return -math.inf if status == "unreachable" else found


def model_choice(table: Table, species: int) -> tuple[dict[str, str], np.ndarray]:
    """Verdicts, and each model's probability if all were equally likely beforehand.

    An unknown evidence leaves everything undecided.
    """
    models, log_evidence = table["model"], table["log_evidence"]
    chance = np.exp(log_evidence - log_evidence.max())
    chance /= chance.sum()

    def log_factor(chosen: np.ndarray) -> float:
        return np.log(chance[chosen].sum() / chance[~chosen].sum())

    states = _verdict(log_factor(np.char.startswith(models, "two")), "two", "one")
    extrinsic = _verdict(log_factor(np.char.endswith(models, "extrinsic")), "yes", "no")
    if species == 1 and extrinsic == "yes":  # other promoters could give the same distribution
        extrinsic = UNDECIDED
    best = f"{states}-state" + ("+extrinsic" if extrinsic == "yes" else "")
    best = UNDECIDED if UNDECIDED in (states, extrinsic) else best
    return {"best_model": best, "states": states, "extrinsic": extrinsic}, chance


def _verdict(log_factor: float, favoured: str, otherwise: str) -> str:
    return favoured if log_factor > DECISIVE else otherwise if log_factor < -DECISIVE else UNDECIDED


def further_verdicts(
    problem: Problem, log_evidence: float, given: dict[str, str], rng: np.random.Generator
) -> dict[str, str]:
    """Whether there is extrinsic noise, and bursting, where the data can say and none is given."""
    verdicts, free = dict(given), problem.space.free
    if len(problem.species) == 2 and "extrinsic" in problem.model and not (given or problem.paper):
        verdicts["extrinsic"] = _extrinsic_verdict(problem, log_evidence, rng)
    if problem.method == "likelihood" and "k_on" in free:
        if not _beyond_poisson(problem, log_evidence, rng):
            verdicts["bursting"] = "not shown"
        elif "eta_k_1" not in free:  # which could explain the excess as well
            verdicts["bursting"] = "yes"
    return verdicts


def _extrinsic_verdict(problem: Problem, log_evidence: float, rng: np.random.Generator) -> str:
    """Whether the moments of mRNA and protein call for extrinsic noise at all.

    Six etas are seldom all near zero under their priors, so an interval alone cannot say.
    """
    settings = dataclasses.replace(problem.settings, method="moments", distance=None)

    def evidence(model: str) -> float:
        try:
            target = moments_target(pose(problem.observation, settings, model))
            return tempering.evidence(target, rng, Budget(settings.max_seconds / 4))
        except Unfittable as error:
            return _evidence(error.status)

    if problem.method != "moments":
        log_evidence = evidence(problem.model)
    return _verdict(log_evidence - evidence(problem.model.removesuffix("+extrinsic")), "yes", "no")


def _beyond_poisson(problem: Problem, log_evidence: float, rng: np.random.Generator) -> bool:
    """Whether counts decisively favour the fitted model over a constant rate of transcription."""
    counts = fitted_counts(problem)
    sizes = np.ones(len(counts.cells)) if counts.sizes is None else counts.sizes
    low, high = DEFAULT_PRIORS["k_1"].arguments
    poisson = _poisson_integral(counts.values.astype(float), counts.cells.astype(float), sizes)
    poisson -= math.log(math.log(high / low))
    if "mrna_lifetime" in problem.statistics:  # the lifetime's part is the same for both models
        theta = problem.space.theta(problem.space.draw(2000, rng))
        poisson += np.log(np.exp(lifetime_log_likelihood(problem, theta)).mean())
    return log_evidence - poisson > DECISIVE


@kernel
def _poisson_integral(values: np.ndarray, cells: np.ndarray, sizes: np.ndarray) -> float:
    """The logarithm of the Poisson likelihood, integrated over the logarithm of its mean."""
    molecules = exposure = total = 0.0
    for i in range(len(values)):
        molecules, exposure = molecules + cells[i] * values[i], exposure + cells[i] * sizes[i]
        if values[i]:
            total += cells[i] * (values[i] * math.log(sizes[i]) - math.lgamma(values[i] + 1))
    return total + math.lgamma(molecules) - molecules * math.log(exposure)
