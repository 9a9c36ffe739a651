"""Run a problem's method."""

import numpy as np

from cellnoise.inference.posterior import Budget, Posterior
from cellnoise.inference.problem import Problem


def infer(problem: Problem, rng: np.random.Generator, budget: Budget) -> Posterior:
    """Raises Unfittable where there is no posterior. Each method loads only when it is needed."""
    with np.errstate(all="ignore"):  # far corners of a prior overflow; they get no weight
        if problem.method == "likelihood":
            from cellnoise.inference.likelihood import fit_likelihood

            return fit_likelihood(problem, rng, budget)
        if problem.method == "moments":
            from cellnoise.inference.moments import fit_moments

            return fit_moments(problem, rng, budget)
        if problem.method == "abc-smc":
            from cellnoise.inference.abc_smc import fit_abc_smc

            return fit_abc_smc(problem, rng, budget)
        from cellnoise.inference.abc import fit_abc, summary_judge
        from cellnoise.inference.hellinger import hellinger_judge

        judge = hellinger_judge if problem.settings.distance == "hellinger" else summary_judge
        return fit_abc(problem, judge(problem), rng, budget)
