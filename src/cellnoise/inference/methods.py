"""Run a problem's method."""

import numpy as np

from cellnoise.inference.likelihood import fit_likelihood
from cellnoise.inference.moments import fit_moments
from cellnoise.inference.posterior import Budget, Posterior
from cellnoise.inference.problem import Problem


def infer(problem: Problem, rng: np.random.Generator, budget: Budget) -> Posterior:
    """Raises Unfittable where there is no posterior."""
    if problem.method == "likelihood":
        return fit_likelihood(problem, rng, budget)
    if problem.method == "moments":
        return fit_moments(problem, rng, budget)
    # These load SciPy's special functions, which would slow every other method's start.
    from cellnoise.inference.abc import fit_abc, summary_judge
    from cellnoise.inference.abc_smc import fit_abc_smc
    from cellnoise.inference.hellinger import hellinger_judge

    if problem.method == "abc-smc":
        return fit_abc_smc(problem, rng, budget)
    judge = hellinger_judge if problem.settings.distance == "hellinger" else summary_judge
    return fit_abc(problem, judge(problem), rng, budget)
