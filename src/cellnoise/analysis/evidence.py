"""Choosing between models by their evidence."""

import math

import numpy as np

from cellnoise.analysis.gene_fit import Table
from cellnoise.compiled.jit import kernel
from cellnoise.inference.error_model import lifetime_log_likelihood
from cellnoise.inference.problem import Problem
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

    def verdict(chosen: np.ndarray, name: str, otherwise: str) -> str:
        log_factor = np.log(chance[chosen].sum() / chance[~chosen].sum())
        return name if log_factor > DECISIVE else otherwise if log_factor < -DECISIVE else UNDECIDED

    states = verdict(np.char.startswith(models, "two"), "two", "one")
    extrinsic = verdict(np.char.endswith(models, "extrinsic"), "yes", "no")
    if species == 1 and extrinsic == "yes":  # other promoters could give the same distribution
        extrinsic = UNDECIDED
    best = f"{states}-state" + ("+extrinsic" if extrinsic == "yes" else "")
    best = UNDECIDED if UNDECIDED in (states, extrinsic) else best
    return {"best_model": best, "states": states, "extrinsic": extrinsic}, chance


def beyond_poisson(problem: Problem, log_evidence: float, rng: np.random.Generator) -> bool:
    """Whether counts decisively favour the fitted model over a constant rate of transcription."""
    counts = problem.observation.counts
    assert counts is not None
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
