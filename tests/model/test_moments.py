import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

import cellnoise as cn
from cellnoise.compiled.lanes import widened
from cellnoise.model.moments import moment_rows
from cellnoise.model.parameters import RATES
from cellnoise.model.sampling_error import sampling_error

GENE = {"k_on": 0.05, "k_off": 0.3, "k_0": 0.04, "k_1": 3, "k_2": 2, "d_1": 0.2, "d_2": 0.03}
NOISE = dict(zip((f"eta_{rate}" for rate in RATES), (0.5, 0.4, 0.2, 0.3, 0.25, 0.35), strict=True))


def lyapunov(k_on, k_off, k_0, k_1, k_2, d_1, d_2, maturation_time=1e-7):
    """Means and covariance of (mRNA, mature protein). Exact, since propensities are linear."""
    rho = 1 / maturation_time
    drift = np.array(
        [
            [-k_on - k_off, 0, 0, 0],
            [k_1 * (1 - k_0), -d_1, 0, 0],
            [0, k_2, -d_2 - rho, 0],
            [0, 0, rho, -d_2],
        ]
    )
    active, mrna, immature, mature = np.linalg.solve(drift, [-k_on, -k_0 * k_1, 0, 0])
    noise = np.diag([2 * k_off * active, 2 * d_1 * mrna, 2 * k_2 * mrna, 2 * d_2 * mature])
    noise[2, 3] = noise[3, 2] = -rho * immature
    return np.array([mrna, mature]), linalg.solve_continuous_lyapunov(drift, -noise)[1::2, 1::2]


def statistics(mean, covariance):
    variances = np.diag(covariance)
    correlation = covariance[0, 1] / variances.prod() ** 0.5
    return [mean[0], variances[0] / mean[0], mean[1], variances[1], correlation]


def five(exact):
    return list(vars(exact).values())[:5]


@given(st.lists(st.floats(-2, 2), min_size=7, max_size=7), st.floats(0, 1), st.booleans())
def test_constant_rates_match_the_lyapunov_equation(logs, k_0, matures):
    rates = dict(zip(RATES, 10 ** np.array(logs[:6]), strict=True), k_0=k_0)
    if matures:
        rates["maturation_time"] = 10 ** (logs[6] / 2) / rates["d_2"]
    found = five(cn.moments(cn.Parameters(**rates)))
    np.testing.assert_allclose(found, statistics(*lyapunov(**rates)), rtol=1e-4)


@pytest.mark.parametrize("maturation", [{}, {"maturation_time": 20.0}])
def test_noisy_rates_match_an_average_over_cells(maturation):
    sigma = np.log1p(np.array(list(NOISE.values())) ** 2) ** 0.5
    deviates = stats.norm.ppf(stats.qmc.Sobol(6, seed=0).random(2**13))
    nominal = np.array([GENE[rate] for rate in RATES])
    cells = [
        lyapunov(**dict(zip(RATES, rates, strict=True)), k_0=GENE["k_0"], **maturation)
        for rates in nominal * np.exp(sigma * deviates - sigma**2 / 2)
    ]
    means, intrinsic = map(np.array, zip(*cells, strict=True))
    extrinsic = np.cov(means.T)
    total = intrinsic.mean(axis=0) + extrinsic
    expected = [*statistics(means.mean(axis=0), total), *np.diag(extrinsic / total)]
    exact = cn.moments(cn.Parameters(**GENE, **NOISE, **maturation))
    np.testing.assert_allclose(list(vars(exact).values()), expected, rtol=0.015)


def test_few_nodes_suffice_for_fitting():
    gene = cn.Parameters(**GENE, **NOISE)
    exact = five(cn.moments(gene))
    np.testing.assert_allclose(moment_rows(gene.theta[:, None], nodes=4)[:5, 0], exact, rtol=5e-4)


def test_a_gene_without_protein_has_none():
    exact = cn.moments(cn.Parameters(k_1=2, d_1=0.5, eta_k_1=0.5))
    assert five(exact)[:4] == pytest.approx([4, 2, 0, 0])


@pytest.mark.parametrize(
    ("noise", "alleles", "rtol"), [({}, 1, 0.06), ({}, 2, 0.06), (NOISE, 1, 0.3)]
)
def test_sampling_error_predicts_the_scatter_of_samples(noise, alleles, rtol):
    gene = cn.Parameters(**GENE, **noise)
    cells = cn.simulate(gene, 2000 * 2000, rng=0, alleles=alleles)
    samples = np.array([cells.mrna, cells.protein]).reshape(2, 2000, 2000).swapaxes(0, 1)
    found = np.array([statistics(pair.mean(axis=1), np.cov(pair)) for pair in samples])
    found = np.column_stack([np.log(found[:, :4]), np.arctanh(found[:, 4])])
    theta = widened(gene.theta[:, None])
    covariance = sampling_error(theta, moment_rows(theta, alleles=alleles), alleles, 1.0, 2000)[1]
    sd = np.diag(covariance[..., 0]) ** 0.5
    np.testing.assert_allclose(sd, found.std(axis=0), rtol=rtol)
    np.testing.assert_allclose(
        covariance[..., 0] / np.outer(sd, sd), np.corrcoef(found.T), atol=rtol
    )
