import numpy as np
import pytest
from fitting import counted, fitted, observed, rank
from scipy import optimize

import cellnoise as cn
from cellnoise.compiled.lanes import widened
from cellnoise.data.observation import Counts, Observation
from cellnoise.inference import importance
from cellnoise.inference.likelihood import binned, fit_by_tempering, fitted_counts, rough_moments
from cellnoise.inference.posterior import Budget
from cellnoise.inference.problem import pose
from cellnoise.inference.settings import Settings
from cellnoise.model.counts import count_parameters, log_likelihoods


def log_likelihood(counts, gene, alleles=1):
    table = widened(count_parameters(gene.theta[:, None], 1.0))
    return log_likelihoods(table, alleles, *binned(counts))[0]


def maximum(counts, start, alleles=1, **fixed):
    def cost(logs):
        rates = dict(zip(start, np.exp(logs), strict=True))
        return -log_likelihood(counts, cn.Parameters(**rates, **fixed), alleles)

    options = {"xatol": 1e-5, "fatol": 1e-7}
    best = optimize.minimize(cost, np.log([*start.values()]), method="Nelder-Mead", options=options)
    return np.exp(best.x), best.fun


def test_its_maximum_for_myc_is_the_known_one(shared):
    myc = observed(shared / "data/hct116/MYC_MOCK.txt", mrna_half_life="0.3562h")
    rates, cost = maximum(myc.counts, {"k_on": 0.05, "k_off": 0.05, "k_1": 1}, 2, d_1=0.03243)
    np.testing.assert_allclose(rates, [0.02097, 0.1420, 1.101], rtol=0.01)
    assert cost == pytest.approx(21755.30, abs=0.05)
    fit, summary = fitted(myc, alleles=2, model="two-state", leak=False)
    assert summary.loc["k_on", "unit"] == "1/min"
    assert 0.2 < rank(fit, "k_on", 0.02097) < 0.8
    assert 0.1 < rank(fit, "burst_size", 1.101 / 0.1420) < 0.9


def test_its_maxima_for_rest_are_the_known_ones(shared):
    (rest,) = cn.read(shared / "data/singer2014/singer_transcript_counts.csv").select("Rest")
    (k_on, k_1), _ = maximum(rest.counts, {"k_on": 3, "k_1": 2e5}, k_off=1e4, d_1=1)
    assert (k_on, k_1 / 1e4) == pytest.approx((4.53, 16.54), rel=0.005)
    (k_on, k_off, k_1), _ = maximum(rest.counts, {"k_on": 3, "k_off": 10, "k_1": 300}, d_1=1)
    assert (k_on, k_1 / k_off) == pytest.approx((3.74, 24.6), rel=0.01)


@pytest.mark.parametrize("alleles", [1, 2])
@pytest.mark.parametrize("eta", [0.0, 0.03, 0.4])
def test_the_samplers_likelihood_is_the_exact_distributions(alleles, eta):
    def gene(size):
        return cn.Parameters(k_on=0.7, k_off=0.4, k_0=0.05, k_1=90 * size, d_1=1, eta_k_1=eta)

    sizes = np.repeat([0.6, 1.03, 1.5], 100)
    values = np.hstack(
        [cn.simulate(gene(s), 100, rng=0, alleles=alleles).mrna for s in sizes[::100]]
    )
    laws = {s: cn.count_distribution(gene(s), values.max(), alleles=alleles) for s in sizes[::100]}
    exact = np.log([laws[size][value] for size, value in zip(sizes, values, strict=True)])
    sized = Counts(values, np.ones(300), sizes)
    assert log_likelihood(sized, gene(1), alleles) == pytest.approx(exact.sum(), abs=300e-3)
    plain = Counts(values[:100], np.ones(100))
    assert log_likelihood(plain, gene(0.6), alleles) == pytest.approx(exact[:100].sum(), abs=0.02)


@pytest.mark.parametrize(
    ("k_on", "k_off", "k_1", "cells"),
    [(0.5, 20, 40, 100), (1, 1, 30, 20_000), (2, 5, 3000, 300), (50, 1, 2, 200)],
    ids=["vague", "narrow", "high", "Poisson"],
)
def test_the_fast_path_agrees_with_the_tempered_sampler(k_on, k_off, k_1, cells):
    gene, rng = cn.Parameters(k_on=k_on, k_off=k_off, k_1=k_1, d_1=1), np.random.default_rng(0)
    counts = counted(cn.simulate(gene, cells, rng=0).mrna).counts
    statistics = {"mrna_mean": counts.values @ counts.cells / cells}
    problem = pose(Observation("g", "", statistics, counts=counts, whole_matrix=True), Settings())
    fast = importance.sample(problem, *binned(counts), rough_moments(counts), rng)
    slow = fit_by_tempering(problem, rng, Budget())
    sd, error = slow.points.std(axis=1), np.sqrt(1 / fast.ess + 1 / slow.ess)
    mean = fast.points @ fast.weights
    assert (np.abs(mean - slow.points.mean(axis=1)) < 4 * error * sd).all()
    for level in 0.05, 0.25, 0.5, 0.75, 0.95:
        below = (fast.points < np.quantile(slow.points, level, axis=1)[:, None]) @ fast.weights
        np.testing.assert_allclose(below, level, atol=4 * error * np.sqrt(level * (1 - level)))
    assert fast.log_evidence == pytest.approx(slow.log_evidence, abs=0.5)


def test_high_counts_are_thinned_and_still_give_the_truth():
    gene = cn.Parameters(k_on=0.5, k_off=2, k_0=0.02, k_1=20_000, d_1=1, eta_k_1=0.2)
    counts = cn.simulate(gene, 200, rng=0).mrna
    fit, summary = fitted(counted(counts), ess=50)
    assert (fit.row["status"], fit.row["check"]) == ("ok", "ok")
    assert fit.row["thinning"] < 0.05
    assert all(0.01 < rank(fit, n, getattr(gene, n)) < 0.99 for n in ("k_on", "k_0", "k_1"))
    assert summary.loc["mrna_mean", "q50"] == pytest.approx(counts.mean(), rel=0.05)
    assert fit.tables["histogram"]["high"][-1] > counts.max()


def test_genes_do_not_share_their_luck_in_thinning():
    rng, scores = np.random.default_rng(0), []
    for _ in range(100):
        counts = np.sort(rng.poisson(2000, 50))
        problem = pose(counted(counts), Settings())
        expected = counts * problem.thinning
        spread = np.sqrt(expected * (1 - problem.thinning))
        scores.append((fitted_counts(problem).values - expected) / spread)
    assert np.std(scores) == pytest.approx(1, abs=0.05)
    assert np.mean(scores, axis=0).std() == pytest.approx(0.1, abs=0.04)


def test_noise_that_the_likelihood_lacks_is_never_dropped():
    counts, priors = counted([0, 1, 5, 2, 0, 9]), {"eta_d_1": 0.3}
    assert pose(counts, Settings(priors=priors)).method == "moments"
    assert pose(counts, Settings(priors={"eta_d_1": 0})).method == "likelihood"
    with pytest.raises(cn.InputError, match="eta_d_1"):
        Settings(method="likelihood", priors=priors)


def test_capture_scales_burst_size_back_to_molecules():
    gene, rng = cn.Parameters(k_on=0.5, k_off=3, k_1=150, d_1=1), np.random.default_rng(0)
    detected = counted(rng.binomial(cn.simulate(gene, 3000, rng=0).mrna, 0.2))
    for capture, size in (0.2, 50), (1.0, 10):
        _, summary = fitted(detected, capture=capture, model="two-state", leak=False)
        assert summary.loc["burst_size", "q50"] == pytest.approx(size, rel=0.15)
