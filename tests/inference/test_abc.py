import numpy as np
import pandas as pd
import pytest
from fitting import DNAK, fitted, observed, rank, summarised

import cellnoise as cn
from cellnoise.inference import abc
from cellnoise.inference.distance import comparison, sample_statistics, simulate_and_compare
from cellnoise.inference.problem import pose
from cellnoise.inference.settings import Settings


@pytest.mark.parametrize("gene", ["map", "pgk", "dnaK"])
def test_it_agrees_with_the_reference_posteriors(shared, gene):
    (observation,) = cn.read(shared / "data/taniguchi2010/TableS6.xls").select(gene)
    fit, summary = fitted(observation, preset="paper", ess=300)
    assert (fit.row["status"], fit.row["method"], fit.row["tolerance"]) == ("ok", "abc", 0.1)
    reference = pd.read_csv(shared / "reference/paper_posteriors.csv", index_col=[0, 1]).loc[gene]
    ours = summary.loc[reference.index]
    error = np.hypot(reference["error"], ours["sd"] / np.sqrt(fit.row["ess"]))
    assert ((ours["mean"] - reference["mean"]).abs() < 4 * error).all()
    assert ((ours["sd"] - reference["sd"]).abs() < 4 * error).all()
    prior_mean = (ours["prior_q05"] + ours["prior_q95"]) / 2
    assert ((prior_mean - reference["mean"]).abs() > 4 * error).sum() > 5


@pytest.mark.parametrize("copies", [2, 5])
def test_pooled_cells_give_the_chance_that_a_plain_sample_is_accepted(copies):
    gene = cn.Parameters(k_r=0.3, k_f=0.05, k_1=0.6, k_2=3, d_1=0.3, d_2=0.04, eta_k_1=0.2)
    exact = {name: getattr(cn.moments(gene), name, 1 / gene.d_1) for name in DNAK}
    compared = comparison(pose(summarised(**exact), Settings(preset="paper")))
    plain = []
    for seed in range(1500):
        cells = cn.simulate(gene, rng=seed, preset="paper")
        found = sample_statistics(np.array([cells.mrna, cells.protein]), gene.theta)
        plain.append(np.linalg.norm((found - compared.observed) * compared.fitted) < 0.1)
    pooled = [
        simulate_and_compare(gene.theta, 0.0, k, compared, 0.1, copies)[0] for k in range(1500)
    ]
    assert 0.2 < np.mean(plain) < 0.8
    assert np.mean(pooled) == pytest.approx(np.mean(plain), abs=0.045)
    assert np.var(pooled) < np.var(plain) / 2


def test_an_unreachable_gene_names_the_statistic(monkeypatch):
    monkeypatch.setattr(abc, "HOPELESS_AFTER", 1000)
    beyond = DNAK | {"mrna_fano": 0.4, "protein_mean": 100, "protein_variance": 2000}
    fit, _ = fitted(summarised(**beyond), preset="paper")
    assert fit.row["status"] == "unreachable"
    assert "mrna_fano is furthest off" in fit.row["reason"]
    assert fit.row["tolerance"] > 0.5
    assert (fit.row["check"], fit.row["check_statistic"]) == ("fails", "mrna_fano")


def test_a_budget_of_simulations_holds():
    fit, _ = fitted(summarised(**DNAK), preset="paper", max_simulations=301)
    assert (fit.row["status"], fit.row["simulations"]) == ("budget", 300)
    assert np.isfinite(fit.tables["particles"]["weight"]).all()


@pytest.mark.parametrize("options", [{}, {"distance": "hellinger", "ess": 60}])
def test_whole_distributions_with_protein_recover_the_truth(options):
    truth = {"k_on": 0.05, "k_off": 0.4, "k_1": 4, "k_2": 2, "d_2": 0.05, "eta_k_2": 0.4}
    gene = cn.Parameters(d_1=0.2, k_0=0.003, **truth)
    cells = observed(cn.simulate(gene, 600, rng=0), mrna_lifetime=5, protein_lifetime=20)
    fit, summary = fitted(cells, **options)
    assert (fit.row["status"], fit.row["check"]) == ("ok", "ok")
    assert fit.row["method"] == ("abc" if options else "moments")
    assert all(0.005 < rank(fit, name, value) < 0.995 for name, value in truth.items())
    assert summary.loc[["k_2", "burst_size"], "determined"].all()
    assert rank(fit, "k_2", 3 * truth["k_2"]) == 1
    band = fit.tables["protein_histogram"]
    assert band["observed"].sum() == 600
    assert np.mean((band["q05"] <= band["observed"]) & (band["observed"] <= band["q95"])) > 0.75


def test_one_lucky_particle_cannot_carry_the_posterior():
    even = np.random.default_rng(0).uniform(0.5, 1.5, 10_000)
    np.testing.assert_array_equal(abc.truncated(even, 10_000), even)
    capped = abc.truncated(np.append(even, 10_000), 10_000)
    assert capped[-1] == pytest.approx(200, rel=0.01)
