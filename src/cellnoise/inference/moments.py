"""The method `moments`: exact moments under an error model, with no simulation."""

import dataclasses

import numpy as np

from cellnoise.inference import tempering
from cellnoise.inference.anchored import Anchored, anchors, steady_moments
from cellnoise.inference.error_model import measurement_error
from cellnoise.inference.posterior import Budget, Posterior
from cellnoise.inference.problem import Problem


def moments_target(problem: Problem) -> Anchored:
    errors = measurement_error(problem)
    rough = errors.rough_errors(problem.statistics)
    nodes = 4 if problem.settings.systematic_error >= 0.02 or errors.cells <= 3000 else 5
    return Anchored(
        problem.space,
        anchors(problem, rough),
        steady_moments(problem, nodes),
        errors.log_likelihood,
    )


def fit_moments(problem: Problem, rng: np.random.Generator, budget: Budget) -> Posterior:
    target = moments_target(problem)
    posterior = tempering.sample(target, problem.ess, rng, budget)
    return dataclasses.replace(posterior, points=target.natural(posterior.points))
