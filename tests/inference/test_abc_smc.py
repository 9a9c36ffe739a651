import numpy as np
import pytest
from fitting import DNAK, fitted, summarised
from scipy import stats

from cellnoise.inference import abc_smc
from cellnoise.inference.posterior import Budget
from cellnoise.model.priors import Prior
from cellnoise.model.space import Space

TOY = Space((("k_1", Prior("uniform", (0, 10))),), linear=True)


def toy_generations(budget):
    """x is normal around k_1 with SD 0.5, and 4 was observed."""
    rng = np.random.default_rng(0)

    def measure(points):
        return ((abs(x - 4), x) for x in rng.normal(points[0], 0.5))

    return list(abc_smc.generations(TOY, measure, 2000, 0.02, rng, budget))


def test_it_finds_a_known_abc_posterior():
    populations = toy_generations(Budget())
    tolerances = [each.tolerance for each in populations]
    assert tolerances == sorted(tolerances, reverse=True)
    assert tolerances[1] == np.quantile(populations[0].distances, 0.01)
    assert tolerances[-1] == 0.02
    # The ABC posterior is the normal law blurred by a uniform one over the tolerance.
    last, law = populations[-1], stats.norm(4, np.sqrt(0.25 + 0.02**2 / 3))
    grid = law.ppf(np.linspace(0.02, 0.98, 25))
    below = last.points[0] < grid[:, None]
    assert np.abs(below @ last.weights - law.cdf(grid)).max() < 0.04
    assert np.sqrt((last.points[0] - 4) ** 2 @ last.weights) == pytest.approx(0.5, rel=0.06)
    assert last.points[0].std() < 0.45  # without its weights, the population is too narrow


def test_a_budget_holds_inside_a_generation():
    budget = Budget(simulations=5000)
    assert len(toy_generations(budget)) == 1
    assert budget.simulations == 5000


def test_a_gene_that_runs_out_keeps_its_best_population():
    fit, _ = fitted(summarised(**DNAK), method="abc-smc", particles=20, max_simulations=3000)
    assert (fit.row["status"], fit.row["simulations"]) == ("budget", 3000)
    assert "3,000 simulations ran out at tolerance" in fit.row["reason"]
    assert fit.row["tolerance"] == fit.tables["populations"]["tolerance"][-1] > 0.1
    assert len(fit.tables["particles"]["weight"]) == 20
