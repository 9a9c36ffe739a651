"""Neither single precision nor the steady state's horizon may show in the cells."""

import itertools

import numba
import numpy as np
import pytest
from scipy import linalg, stats

import cellnoise as cn
from cellnoise.compiled.lanes import WIDTH, store
from cellnoise.simulation.snapshot import _steady_horizon
from verification.simulator import BASE, joint_p, mean_p, moments_p

LEVEL = 1e-4
EXTREMES = {
    "0.001 mRNAs, 10^11 proteins": ({"k_1": 1e-3, "k_2": 1e10, "d_2": 1e-4}, 10**6),
    "protein outlives mRNA 10^11 times": ({"k_1": 1e-10, "k_2": 10, "d_2": 1e-11}, 10**5),
    "mRNA outlives protein 10^11 times": ({"k_1": 3, "k_2": 1e12, "d_2": 1e11}, 10**5),
    "on for 10^−11 of the time": ({"k_on": 1, "k_off": 1e11, "k_1": 1e6, "k_0": 1e-6}, 10**5),
    "off for 10^−11 of the time": ({"k_on": 1e11, "k_off": 1, "k_1": 3}, 10**5),
    "a birth in 10^4 switches": ({"k_on": 1e4, "k_off": 1e4, "k_1": 1}, 2000),
    "a frozen promoter": ({"k_on": 1e-12, "k_off": 1e-12, "k_0": 0.1, "k_1": 30}, 10**5),
    "d_1 a hair from d_2": ({"k_1": 100, "k_2": 1e4, "d_2": 1 + 1e-7}, 10**5),
    "the slowest maturation": ({"k_1": 100, "k_2": 1e6, "d_2": 1, "maturation_time": 100}, 10**5),
    "quick maturation": ({"k_1": 10, "k_2": 10, "d_2": 1, "maturation_time": 2e-25}, 10**5),
    "instant maturation": ({"k_1": 10, "k_2": 10, "d_2": 1, "maturation_time": 1e-60}, 10**5),
}


@pytest.mark.parametrize("name", EXTREMES)
def test_moments_hold_at_the_limits(name):
    rates, n_cells = EXTREMES[name]
    gene = cn.Parameters(d_1=1, **rates)
    assert moments_p(cn.simulate(gene, n_cells, rng=0), cn.moments(gene)) > LEVEL


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_tens_of_millions_of_events_in_a_cell_add_up(preset):
    """A single-precision clock would stop here: a step is under its last digit."""
    gene = cn.Parameters(k_1=1e6, k_2=1e3, d_1=1, d_2=0.2)
    cells, exact = cn.simulate(gene, 16, rng=0, preset=preset), cn.moments(gene)
    short = np.exp(-6) / 0.8 if preset == "paper" else 0  # the paper's cells are still filling
    for counts, mean, variance in (
        (cells.mrna, exact.mrna_mean, exact.mrna_variance),
        (cells.protein, exact.protein_mean * (1 - short), exact.protein_variance),
    ):
        assert abs(counts.mean() - mean) < 4 * (variance / 16) ** 0.5 < 1.1e-3 * mean
        assert LEVEL < stats.chi2.cdf(((counts - mean) ** 2).sum() / variance, 16) < 1 - LEVEL


def test_the_last_digits_of_huge_counts_are_random():
    protein = cn.simulate(cn.Parameters(k_1=10, k_2=1e9, d_1=1, d_2=0.1), 20_000, rng=0).protein
    assert stats.chisquare(np.bincount(protein % 64)).pvalue > LEVEL
    rounded = protein.astype(np.float32).astype(np.int64)
    assert stats.chisquare(np.bincount(rounded % 64, minlength=64)).pvalue < LEVEL


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_unit_of_time_does_not_matter(scale):
    scaled = {name: value * (1 if name == "k_0" else scale) for name, value in BASE.items()}
    one, other = cn.Parameters(**BASE), cn.Parameters(**scaled)
    assert joint_p(cn.simulate(one, 50_000, rng=0), cn.simulate(other, 50_000, rng=1)) > LEVEL


@pytest.mark.parametrize("maturation_time", [0, 300])
@pytest.mark.parametrize("k_on", [1e-6, 1])
def test_history_past_the_horizon_is_added_back(k_on, maturation_time):
    """It holds e^−6 of the protein or more, and the test sees half of that."""
    rates = {"k_on": k_on, "k_off": 1e-12, "k_1": 100, "k_2": 1e3, "d_1": 1, "d_2": 0.01}
    gene = cn.Parameters(**rates, maturation_time=maturation_time)
    protein, mean = cn.simulate(gene, 3000, rng=0).protein, cn.moments(gene).protein_mean
    assert mean_p(protein, mean) > LEVEL > mean_p(protein, mean * (1 - np.exp(-6) / 2))


@numba.njit
def horizons(rates, k_0):
    out = np.empty(WIDTH, np.float32)
    store(out, 0, _steady_horizon(rates, 0, k_0))
    return out


def older_variance(gene, horizon):
    """The variance of the protein's Poisson mean that is due to mRNAs born before `horizon`.

    That part starts in the steady state and then runs without transcription. The state is
    (promoter, mRNA, immature, mature), where only the first two have noise of their own.
    """
    maturing = 1 / gene.maturation_time if gene.maturation_time else 1e4 * max(gene.d_2, 1)
    drift = np.diag([-gene.k_on - gene.k_off, -gene.d_1, -gene.d_2 - maturing, -gene.d_2])
    drift += np.diag([gene.k_1 * (1 - gene.k_0), gene.k_2, maturing], -1)
    mrna = cn.moments(gene).mrna_mean
    noise = np.diag([2 * gene.k_off * gene.k_r, 2 * gene.d_1 * mrna, 0, 0])
    start = linalg.solve_continuous_lyapunov(drift, -noise)[1:, 1:]
    drift, flow = drift[1:, 1:], linalg.expm(drift[1:, 1:] * horizon)
    # The deaths of the mRNAs that are left add noise, at a rate that falls as e^(−d_1·t).
    moment_drift = np.zeros((10, 10))
    moment_drift[:9, :9] = np.kron(drift, np.eye(3)) + np.kron(np.eye(3), drift)
    moment_drift[0, 9], moment_drift[9, 9] = gene.d_1, -gene.d_1
    return (flow @ start @ flow.T)[2, 2] + mrna * linalg.expm(moment_drift * horizon)[8, 9]


@pytest.mark.parametrize(("maturation", "bound"), [(0, 6.2e-6), (1, 1e-4), (100, 5.3e-4)])
def test_the_horizon_keeps_its_stated_bound(maturation, bound):
    """Replacing old history by its expectation loses at most that history's variance."""
    losses = []
    for speed, d_2, k_1 in itertools.product(
        (1e-6, 1e-3, 1e-1, 10), (1e-3, 0.03, 0.9, 1, 30, 1e3), (0.1, 1e4)
    ):
        rates = {"k_on": speed, "k_off": speed, "k_1": k_1, "k_2": 1e3 * d_2, "d_1": 1, "d_2": d_2}
        gene = cn.Parameters(**rates, k_0=0.01, maturation_time=maturation / d_2)
        lanes = np.repeat(gene.theta[:6, None], WIDTH, axis=1).astype(np.float32)
        horizon, exact = float(horizons(lanes, gene.k_0)[0]), cn.moments(gene)
        whole = exact.protein_variance - exact.protein_mean
        assert older_variance(gene, 0) == pytest.approx(whole, rel=1e-3)
        losses.append(older_variance(gene, horizon) / whole)
        assert max(exact.mrna_mean, 1) * np.exp(-horizon) < 1e-6
    assert bound / 10 < max(losses) < bound
