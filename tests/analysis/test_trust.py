"""What a fit may and may not claim."""

import numpy as np
import pandas as pd
import pytest
from fitting import DNAK, counted, exact_summaries, fitted, summarised

import cellnoise as cn
from cellnoise.analysis.pipeline import fit_gene
from cellnoise.analysis.summary import describe
from cellnoise.inference.settings import Settings

PROTEIN = {"k_2": 4, "d_1": 0.25, "d_2": 0.025}
BURSTS = {"k_on": 0.05, "k_off": 1, "k_1": 20}
NOISE = {f"eta_{rate}": 0.25 for rate in ("k_1", "k_2", "d_2")}


def test_weighted_figures_are_those_of_repeated_values():
    rng = np.random.default_rng(0)
    values, repeats = rng.standard_normal((3, 40)), rng.integers(0, 6, 40)
    repeats[0] += 1 - repeats.sum() % 2  # so that no quantile falls between two values
    long = np.repeat(values, repeats, axis=1)
    quantiles = np.quantile(long, [0.05, 0.5, 0.95], axis=1, method="inverted_cdf")
    expected = [long.mean(axis=1), long.std(axis=1), *quantiles]
    np.testing.assert_allclose(describe(values, repeats / repeats.sum()), expected)


def test_a_lifetime_alone_does_not_determine_a_rate():
    _, summary = fitted(summarised(mrna_mean=5.0, mrna_lifetime=10.0))
    assert summary.loc[["d_1", "mrna_mean"], "determined"].all()
    assert not summary.loc[["k_on", "k_off", "k_0", "burst_frequency"], "determined"].any()
    assert summary.loc["k_on", "width_ratio"] == pytest.approx(1, abs=0.15)


def test_without_a_lifetime_rates_are_relative():
    _, timed = fitted(summarised(**DNAK))
    _, relative = fitted(summarised(**DNAK), statistics=list(DNAK)[:4])
    assert "d_1" not in relative.index
    assert (timed.loc["k_2", "unit"], relative.loc["k_2", "unit"]) == ("1/min", "d_1")
    ratio = relative.loc["k_2", "q50"] / timed.loc["k_2", "q50"]
    assert ratio == pytest.approx(DNAK["mrna_lifetime"], rel=0.3)


def test_mrna_alone_gives_no_lower_bound_on_extrinsic_noise():
    cells = cn.simulate(cn.Parameters(k_1=20, d_1=1, eta_k_1=0.5), 3000, rng=0)
    _, summary = fitted(counted(cells.mrna), ess=100)
    rows = summary.loc[["eta_k_1", "mrna_extrinsic_fraction"]]
    assert list(rows["q05"]) == [0, 0]
    assert set(rows["note"]) == {"upper bound only"}


def test_a_lower_bound_on_extrinsic_noise_needs_evidence():
    quiet, summary = fitted(exact_summaries(cn.Parameters(k_1=4, **PROTEIN)))
    assert quiet.row["extrinsic"] != "yes"
    assert summary.loc["protein_extrinsic_fraction", "q05"] == 0
    gene = cn.Parameters(k_1=4, eta_k_2=0.5, **PROTEIN)
    noisy, summary = fitted(exact_summaries(gene))
    low, high = summary.loc["protein_extrinsic_fraction", ["q05", "q95"]]
    assert noisy.row["extrinsic"] == "yes"
    assert 0.6 < low < cn.moments(gene).protein_extrinsic_fraction < high


@pytest.mark.parametrize(
    ("change", "statistic"),
    [({"mrna_fano": 0.4}, "mrna_fano"), ({"protein_variance": 1500}, "protein_fano"), ({}, None)],
)
def test_the_check_names_a_statistic_that_the_model_cannot_match(change, statistic):
    fit, _ = fitted(summarised(**DNAK | change))
    assert (fit.row["check_statistic"] if fit.row["check"] == "fails" else None) == statistic


def test_the_check_sees_the_shape_of_a_histogram():
    rng = np.random.default_rng(0)
    three, two = (counted(rng.poisson(rng.choice(m, 900))) for m in ([2, 20, 60], [2, 60]))
    fit, _ = fitted(three, ess=50)
    assert (fit.row["check"], fit.row["check_statistic"]) == ("fails", "histogram_distance")
    fit, _ = fitted(two, ess=50)
    band = fit.tables["histogram"]
    assert fit.row["check"] == "ok"
    assert band["observed"].sum() == 900
    assert np.mean((band["q05"] <= band["observed"]) & (band["observed"] <= band["q95"])) > 0.85


@pytest.mark.parametrize(
    ("truth", "verdicts"),
    [
        (BURSTS, {"states": "two", "extrinsic": "indistinguishable"}),
        (BURSTS | NOISE, {"best_model": "two-state+extrinsic"}),
        ({"k_1": 1} | NOISE, {"extrinsic": "yes", "states": "indistinguishable"}),
        ({"k_1": 1}, {"extrinsic": "no", "states": "indistinguishable"}),
    ],
)
def test_the_evidence_picks_the_true_model_where_data_allow(truth, verdicts):
    cells = cn.simulate(cn.Parameters(**truth, **PROTEIN), 20_000, rng=0)
    row = cn.read(cells).summaries().iloc[0]
    table = pd.DataFrame([{**row, "mrna_lifetime": 4, "protein_lifetime": 40}])
    (observation,) = cn.read(table.assign(mrna_lifetime_se=0.04, protein_lifetime_se=0.4))
    fit, _ = fitted(observation, model="compare", systematic_error=0, ess=100)
    assert {name: fit.row[name] for name in verdicts} == verdicts
    assert fit.tables["evidence"]["probability"].sum() == pytest.approx(1)


def test_weak_data_leave_models_indistinguishable():
    fit, _ = fitted(summarised(30, mrna_mean=2.0, mrna_fano=1.2), model="compare", ess=100)
    assert {fit.row[name] for name in ("best_model", "states", "extrinsic")} == {
        "indistinguishable"
    }


def test_depth_alone_is_neither_bursting_nor_extrinsic_noise():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(rng.lognormal(0.5, 1, 300), rng.lognormal(0, 0.5, 400)))
    table = pd.DataFrame(counts, [f"g{i}" for i in range(300)]).add_prefix("cell")

    def bursting(**options):
        genes = cn.read(table, layout="genes-by-cells", **options)
        return np.mean([fit_gene(o, Settings(), 0).row["bursting"] == "yes" for o in genes])

    assert bursting() <= 0.01
    assert bursting(depth=False) > 0.6
    brightest = table.index[counts.mean(axis=1).argmax()]
    (observation,) = cn.read(table, layout="genes-by-cells").select(brightest)
    fit, summary = fitted(observation, model="compare", ess=50)
    assert fit.row["extrinsic"] != "yes"
    assert summary.loc["eta_k_1", "q95"] < 0.1
    assert not summary.loc["burst_size", "determined"]


@pytest.mark.parametrize(("counts", "reason"), [([0] * 50, "no mRNA"), ([0] * 49 + [3], "barely")])
def test_undetected_genes_get_a_reason(counts, reason):
    fit = fit_gene(counted(counts), Settings(), 0)
    assert fit.row["status"] == "no-data"
    assert reason in fit.row["reason"]
