"""The law of the simulated cells, against both oracles and closed forms."""

import itertools

import numpy as np
import pytest
from scipy import stats

import cellnoise as cn
from cellnoise.options import PRESETS
from cellnoise.simulation.cells import Cells
from cellnoise.simulation.oracles import algorithm_1, gillespie, simulate_plainly
from cellnoise.simulation.snapshot import sample_cells
from verification.simulator import (
    BASE,
    EDGES,
    against_oracle,
    compare,
    edge,
    joint_p,
    law_p,
    mean_p,
    moments_p,
    prior_genes,
)

LEVEL = 1e-5  # this file makes about 200 comparisons
NOISY = BASE | {"eta_k_on": 0.4, "eta_k_1": 0.3, "eta_k_2": 0.3, "eta_d_1": 0.2, "eta_d_2": 0.2}


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("seed", "name"), list(enumerate(EDGES)))
def test_edges(name, preset, seed):
    assert min(compare(edge(name), preset, seed).values()) > LEVEL


@pytest.mark.parametrize("preset", PRESETS)
def test_across_the_prior(preset):
    genes = itertools.islice(prior_genes(preset, np.random.default_rng(0)), 8)
    found = [p for seed, g in enumerate(genes) for p in compare(g, preset, seed, 0.5).values()]
    assert len(found) >= 8
    assert min(found) > LEVEL


@pytest.mark.parametrize("method", [algorithm_1, gillespie])
def test_an_oracle_notices_a_wrong_rate(method):
    wrong = cn.Parameters(**BASE | {"k_2": 1.1 * BASE["k_2"]})
    assert against_oracle(method, edge("plain"), "paper", 0, simulated=wrong) < LEVEL


def test_the_comparisons_notice_a_wrong_joint_law_and_a_wrong_preset():
    gene = edge("eta_k_1 = 1")
    one, other = (cn.simulate(gene, 20_000, rng=seed) for seed in (0, 1))
    unpaired = Cells(one.mrna, other.protein)
    assert joint_p(unpaired, cn.simulate(gene, 3000, rng=2)) < LEVEL
    assert joint_p(one, cn.simulate(gene, 3000, rng=2, preset="paper")) < LEVEL


def test_moments_notice_a_wrong_correlation_and_missing_protein():
    exact, cells = cn.moments(edge("plain")), cn.simulate(edge("plain"), 20_000, rng=0)
    assert moments_p(Cells(cells.mrna, cells.protein[::-1]), exact) < LEVEL
    assert moments_p(Cells(cells.mrna, 0 * cells.protein), exact) < LEVEL


@pytest.mark.parametrize("alleles", [1, 2])
@pytest.mark.parametrize(("k_on", "k_off"), [(1e-3, 1e-3), (0.5, 2), (3, 1e3), (100, 300)])
def test_mrna_is_poisson_beta(k_on, k_off, alleles):
    k_1, counts = 5 * (k_on + k_off) / k_on, np.arange(150)
    # A Poisson law whose mean is k_1 times a beta variable, by the midpoint rule in its quantiles.
    activity = stats.beta.ppf((np.arange(4000) + 0.5) / 4000, k_on, k_off)
    law = stats.poisson.pmf(counts[:, None], k_1 * activity).mean(axis=1)
    law = np.convolve(law, law)[: len(counts)] if alleles == 2 else law

    def p(k_1):
        gene = cn.Parameters(k_on=k_on, k_off=k_off, k_1=k_1, d_1=1)
        return law_p(cn.simulate(gene, 40_000, rng=0, alleles=alleles).mrna, law)

    assert p(k_1) > LEVEL > p(1.05 * k_1)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("maturation_time", [0, 0.1, 1, 20])
def test_maturation_follows_the_appendix(preset, maturation_time):
    """X is made at a steady rate, and decays or turns into Y. Then Y is Poisson.

    Many short-lived mRNAs that are seldom translated are such a source.
    """
    rate, time = 4, 5 * (1 + 1e-4) if preset == "paper" else np.inf
    surviving = rate * -np.expm1(-time)
    leaving = 1 + 1 / maturation_time if maturation_time else np.inf
    immature = rate * -np.expm1(-leaving * time) / leaving
    gene = cn.Parameters(k_1=100 * rate, k_2=100, d_1=1e4, d_2=1, maturation_time=maturation_time)
    protein = cn.simulate(gene, 30_000, rng=0, preset=preset).protein
    assert law_p(protein, stats.poisson.pmf(range(30), surviving - immature)) > LEVEL
    assert law_p(protein, stats.poisson.pmf(range(30), 1.2 * (surviving - immature))) < LEVEL


def test_gillespie_notices_a_wrong_maturation_time():
    wrong = cn.Parameters(**BASE | EDGES["maturation"] | {"maturation_time": 14})
    assert against_oracle(gillespie, edge("maturation"), "paper", 0, simulated=wrong) < LEVEL


def test_alleles_switch_apart_and_share_their_rates():
    gene = cn.Parameters(**NOISY)
    three = cn.simulate(gene, 100_000, rng=0, alleles=3)
    assert moments_p(three, cn.moments(gene, alleles=3)) > LEVEL
    one = cn.simulate(gene, 300_000, rng=0)
    unrelated = Cells(one.mrna.reshape(3, -1).sum(axis=0), one.protein.reshape(3, -1).sum(axis=0))
    assert moments_p(unrelated, cn.moments(gene, alleles=3)) < LEVEL


@pytest.mark.parametrize("alleles", [1, 2])
def test_two_reporters_covary_by_the_extrinsic_variance(alleles):
    gene = cn.Parameters(**NOISY, maturation_time=5)
    cells = cn.simulate(gene, 200_000, rng=0, reporters=2, alleles=alleles)
    exact = cn.moments(gene, alleles=alleles)
    for reporter in range(2):
        assert moments_p(Cells(cells.mrna[:, reporter], cells.protein[:, reporter]), exact) > LEVEL
    for species in "mrna", "protein":
        mean, variance, fraction = (
            getattr(exact, f"{species}_{name}")
            for name in ("mean", "variance", "extrinsic_fraction")
        )
        products = (getattr(cells, species) - mean).prod(axis=1)
        assert mean_p(products, fraction * variance) > LEVEL
        assert mean_p(products, 1.2 * fraction * variance) < LEVEL


def conditioned(gene, least_d_1s, cells):
    """A row of cells for each lowest d_1."""
    out = np.empty((1, 2, len(least_d_1s) * cells), np.int64)
    for row, least in enumerate(least_d_1s):
        sample_cells(gene.theta, True, 1, least, row, out, row * cells, cells)
    return out[0].reshape(2, -1, cells)


def test_the_first_cell_has_the_least_d_1_and_the_others_lie_above_it():
    gene, least = cn.Parameters(k_1=5, d_1=1, eta_d_1=0.5), 0.4
    mrna = conditioned(gene, [least] * 5000, 20)[0]

    def law(above, chances):
        d_1 = stats.truncnorm.ppf(chances, (above - 1) / 0.5, np.inf, 1, 0.5)
        return stats.poisson.pmf(np.arange(60)[:, None], 5 * -np.expm1(-5 * d_1) / d_1).mean(axis=1)

    spread = (np.arange(2000) + 0.5) / 2000
    assert law_p(mrna[:, 0], law(least, [0])) > LEVEL
    assert law_p(mrna[:, 1:].ravel(), law(least, spread)) > LEVEL
    assert law_p(mrna[:, 1:].ravel(), law(0, spread)) < LEVEL


def test_drawing_the_least_d_1_from_its_law_undoes_the_conditioning():
    gene, rng = cn.Parameters(**BASE, eta_d_1=0.6), np.random.default_rng(0)
    least = stats.truncnorm.rvs(-1 / 0.6, np.inf, 1, 0.6, (10_000, 5), random_state=rng).min(axis=1)
    plain = simulate_plainly(algorithm_1, gene, 5000, rng, "paper")
    assert joint_p(plain, Cells(*conditioned(gene, least, 5).reshape(2, -1))) > LEVEL
    assert joint_p(plain, Cells(*conditioned(gene, least / 2, 5).reshape(2, -1))) < LEVEL
