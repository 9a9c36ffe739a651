"""Choosing between models by their evidence."""

import dataclasses
import math

import numpy as np

from cellnoise.analysis.gene_fit import Table
from cellnoise.compiled.jit import kernel
from cellnoise.inference.error_model import lifetime_log_likelihood
from cellnoise.inference.likelihood import fitted_counts
from cellnoise.inference.methods import infer
from cellnoise.inference.posterior import Budget, Unfittable
from cellnoise.inference.problem import Problem, pose
from cellnoise.model.priors import DEFAULT_PRIORS

DECISIVE = math.log(10)
"""The log Bayes factor below which two answers are indistinguishable."""

UNDECIDED = "indistinguishable"


def model_choice(table: Table, species: int) -> tuple[dict[str, str], np.ndarray]:
    """Verdicts, and each model's probability if all were equally likely beforehand.

    A model that cannot reach the data has no evidence. One that did not converge has an unknown
    evidence, which leaves everything undecided.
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


def extrinsic_verdict(problem: Problem, log_evidence: float, rng: np.random.Generator) -> str:
    """Whether the moments of mRNA and protein call for extrinsic noise at all.

    Six etas are seldom all near zero under their priors, so an interval alone cannot say.
    """
    settings = dataclasses.replace(problem.settings, method="moments", distance=None, ess=50)

    def evidence(model: str) -> float:
        try:
            posed = pose(problem.observation, settings, model)
            return infer(posed, rng, Budget(settings.max_seconds / 4)).log_evidence
        except Unfittable as error:
            return -math.inf if error.status == "unreachable" else math.nan

    if problem.method != "moments":
        log_evidence = evidence(problem.model)
    return _verdict(log_evidence - evidence(problem.model.removesuffix("+extrinsic")), "yes", "no")


def beyond_poisson(problem: Problem, log_evidence: float, rng: np.random.Generator) -> bool:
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
