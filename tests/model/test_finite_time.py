"""The paper's preset. Half the squared difference of two reporters is the intrinsic variance."""

import itertools

import numpy as np
import pytest
from scipy import stats

import cellnoise as cn
from cellnoise.model import finite_time
from cellnoise.model.finite_time import paper_time, paper_variances, protein_yield, truncated_nodes
from cellnoise.model.parameters import ETAS
from verification.simulator import BASE, mean_p, prior_genes

LEVEL = 1e-4
WIDEST = dict(zip(ETAS, (0.5, 0.5, 0.4, 0.4, 0.4, 0.4), strict=True))
GENES = {
    "constant rates": {},
    "the prior's widest noise": WIDEST,
    "like dnaK": dict.fromkeys(ETAS, 0.15)
    | {"k_on": 0.011, "k_off": 0.1, "k_1": 0.8, "k_2": 8, "d_2": 0.0024},
    "always on": WIDEST | {"k_off": 0},
    "slow switching": WIDEST | {"k_on": 1e-5, "k_off": 1e-4},
    "d_1 = d_2": {"d_2": 0.2},
    "d_1 = 2 d_2": {"d_2": 0.1},
    "every rate alike": {"k_on": 0.1, "k_off": 0.1, "d_2": 0.2},
    "long-lived mRNA": WIDEST | {"d_1": 0.01, "k_1": 0.2},
    "maturation": WIDEST | {"maturation_time": 15},
    "maturation at the mRNA's pace": {"maturation_time": 1 / 0.15, "k_on": 0.1, "k_off": 0.1},
    "no protein": WIDEST | {"k_2": 0, "d_2": None},
}


@pytest.mark.parametrize(("name", "alleles"), [*((name, 1) for name in GENES), ("maturation", 2)])
def test_intrinsic_variances_match_two_reporters(name, alleles):
    gene = cn.Parameters(**BASE | GENES[name])
    cells = cn.simulate(gene, 300_000, rng=0, preset="paper", reporters=2, alleles=alleles)
    variances = paper_variances(gene.theta[:, None], alleles, gene.maturation_time)
    for counts, (variance,) in zip((cells.mrna, cells.protein), variances, strict=True):
        if counts.any():
            halves = (counts[:, 0] - counts[:, 1]) ** 2 / 2
            assert mean_p(halves, variance) > LEVEL > mean_p(halves, 1.25 * variance)
        else:
            assert variance == 0


def test_columns_do_not_affect_each_other():
    theta = np.column_stack([cn.Parameters(**BASE | change).theta for change in GENES.values()])
    alone = np.hstack([paper_variances(column[:, None], 1, 0) for column in theta.T])
    np.testing.assert_allclose(paper_variances(theta, 1, 0), alone, rtol=1e-6)


@pytest.mark.parametrize("maturation_time", [0, 10])
def test_two_nodes_for_the_promoter_suffice_across_the_prior(monkeypatch, maturation_time):
    genes = itertools.islice(prior_genes("paper", np.random.default_rng(0)), 8)
    theta = np.column_stack([gene.theta for gene in genes])
    found = paper_variances(theta, 1, maturation_time)
    monkeypatch.setattr(finite_time, "_compressed", lambda *every_node: every_node)
    np.testing.assert_allclose(found, paper_variances(theta, 1, maturation_time), rtol=2e-3)


@pytest.mark.parametrize("change", [{}, {"d_2": 0.2}, {"maturation_time": 30}])
def test_protein_yield_is_the_mean_count(change):
    gene = cn.Parameters(k_1=2, k_2=5, d_1=0.2, **{"d_2": 0.05} | change)
    for preset, time in ("paper", paper_time(gene.theta)), ("default", np.inf):
        mean = 10 * protein_yield(gene.d_1, gene.d_2, time, gene.maturation_time)
        protein = cn.simulate(gene, 100_000, rng=0, preset=preset).protein
        assert mean_p(protein, mean) > LEVEL > mean_p(protein, 1.01 * mean)


@pytest.mark.parametrize("least", [0.0, 0.3])
@pytest.mark.parametrize("eta", [0.01, 0.2, 0.5, 1.0])
def test_truncated_nodes_integrate_the_truncated_normal(eta, least):
    nodes, weights = truncated_nodes(np.array(eta), 32, least)
    law = stats.truncnorm((least - 1) / eta, np.inf, 1, eta)
    assert (weights * nodes).sum() == pytest.approx(law.mean(), rel=1e-4)
    assert (weights * (nodes - law.mean()) ** 2).sum() == pytest.approx(law.var(), rel=1e-3)
