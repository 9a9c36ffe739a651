import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import cellnoise as cn


def master_equation(k_on, k_off, k_0, k_1):
    """The stationary law on a truncated lattice, by Gaussian elimination without subtraction.

    That is the method of Grassmann, Taksar and Heyman, which keeps tiny probabilities accurate.
    State 2n + s has n mRNAs and the promoter in state s, so rates reach two states at most.
    """
    states = 2 * int(k_1 + 15 * k_1**0.5 + 60)
    rate = {}
    for state in range(states):
        rate[state, state ^ 1] = k_off if state % 2 else k_on
        rate[state, state + 2] = k_1 if state % 2 else k_0 * k_1
        rate[state, state - 2] = state // 2
    out = np.ones(states)
    for state in range(states - 1, 0, -1):
        lower = [other for other in (state - 1, state - 2) if other >= 0]
        out[state] = sum(rate.get((state, other), 0) for other in lower)
        for a, b in itertools.permutations(lower, 2):
            detour = rate.get((a, state), 0) * rate.get((state, b), 0) / out[state]
            rate[a, b] = rate.get((a, b), 0) + detour
    law = np.ones(states)
    for state in range(1, states):
        lower = [other for other in (state - 1, state - 2) if other >= 0]
        law[state] = sum(law[a] * rate.get((a, state), 0) for a in lower) / out[state]
        if law[state] > 1e100:
            law[: state + 1] *= 1e-100
    return law.reshape(-1, 2).sum(axis=1) / law.sum()


def assert_close_where_visible(found, exact, rtol=1e-6):
    exact = np.pad(exact, (0, max(0, len(found) - len(exact))))[: len(found)]
    np.testing.assert_allclose(found[exact > 1e-12], exact[exact > 1e-12], rtol=rtol)
    assert (found[exact <= 1e-12] < 2e-12).all()


@pytest.mark.parametrize("k_1", [0.05, 30, 4500])
@pytest.mark.parametrize("k_0", [0, 0.03])
def test_probabilities_solve_the_master_equation(k_1, k_0):
    for k_on, k_off in itertools.product([1e-3, 0.7, 1e3], repeat=2):
        rates = {"k_on": k_on, "k_off": k_off, "k_0": k_0, "k_1": k_1}
        exact = master_equation(**rates)
        for top in 3, 200, 5000:
            found = cn.count_distribution(cn.Parameters(**rates, d_1=1), top)
            assert_close_where_visible(found, exact)


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(0, 1), st.floats(-2, 4.3), st.integers(0, 900))
def test_any_rates_solve_the_master_equation(on, off, k_0, peak, top):
    rates = {"k_on": 10**on, "k_off": 10**off, "k_0": k_0**6, "k_1": 10**peak}
    found = cn.count_distribution(cn.Parameters(**rates, d_1=1), top)
    assert_close_where_visible(found, master_equation(**rates))


def test_an_always_active_promoter_is_poisson():
    found = cn.count_distribution(cn.Parameters(k_1=900, d_1=0.3), 4000)
    assert_close_where_visible(found, stats.poisson.pmf(np.arange(4001), 3000))


def test_alleles_add_and_capture_thins():
    one = master_equation(0.4, 2, 0.05, 40)
    three = np.convolve(np.convolve(one, one), one)
    thinned = stats.binom.pmf(np.arange(80)[:, None], np.arange(len(three)), 0.3) @ three
    gene = cn.Parameters(k_on=0.8, k_off=4, k_0=0.05, k_1=80, d_1=2)
    assert_close_where_visible(cn.count_distribution(gene, 79, alleles=3, capture=0.3), thinned)


@pytest.mark.parametrize("eta", [0.003, 0.2, 1.0])
def test_noise_on_transcription_mixes_the_law(eta):
    sigma = np.log1p(eta**2) ** 0.5
    rates = {"k_on": 2, "k_off": 0.3, "k_0": 0.1, "d_1": 1}

    def weighted(z):
        gene = cn.Parameters(**rates, k_1=60 * np.exp(sigma * z - sigma**2 / 2))
        return stats.norm.pdf(z) * cn.count_distribution(gene, 150)

    mixed = integrate.quad_vec(weighted, -8, 8, epsabs=1e-13)[0]
    found = cn.count_distribution(cn.Parameters(**rates, k_1=60, eta_k_1=eta), 150)
    np.testing.assert_allclose(found, mixed, rtol=1e-6, atol=1e-11)


def test_other_noise_is_refused_by_name():
    with pytest.raises(cn.InputError, match="eta_d_1"):
        cn.count_distribution(cn.Parameters(k_1=1, d_1=1, eta_d_1=0.1), 5)
