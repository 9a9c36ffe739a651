import numpy as np
import pandas as pd
import pytest
from fitting import DNAK, exact_summaries, fitted, observed, rank, summarised
from hypothesis import given, settings
from hypothesis import strategies as st

import cellnoise as cn
from cellnoise.analysis.pipeline import fit_gene
from cellnoise.data.observation import STATISTICS
from cellnoise.inference.settings import Settings

ONE_STATE = cn.Parameters(k_1=2, k_2=4, d_1=0.2, d_2=0.02)


def test_one_free_rate_has_its_closed_form_posterior():
    """With a log-uniform prior, log k_1 is the log mean ± its 10% error, with Student's tails."""
    fit, summary = fitted(summarised(10**8, mrna_mean=50.0), model="one-state", ess=3000)
    logs = np.log(fit.tables["posterior"]["k_1"])
    assert (logs.mean(), logs.std()) == pytest.approx((np.log(50), 0.101), abs=0.007)
    assert fit.row["log_evidence"] == pytest.approx(-np.log(np.log(1e7)), abs=0.05)
    assert summary.loc["k_1", "unit"] == "d_1"


@settings(max_examples=12)
@given(st.sets(st.sampled_from(STATISTICS), min_size=1))
def test_any_subset_of_statistics_gives_a_fit_or_a_reason(chosen):
    every = DNAK | {"correlation": 0.1, "protein_lifetime": 100.0}
    fit = fit_gene(summarised(**{name: every[name] for name in chosen}), Settings(ess=50), 0)
    assert fit.row["status"] == ("ok" if chosen & set(STATISTICS[:5]) else "no-data")
    for table in {"posterior", "particles"} & fit.tables.keys():
        assert np.isfinite(list(fit.tables[table].values())).all()


def test_mammalian_scales_need_no_options():
    gene = cn.Parameters(k_on=0.01, k_off=0.05, k_1=20, k_2=1, d_1=1 / 300, d_2=1e-3, eta_k_2=0.3)
    assert (cn.moments(gene).mrna_mean, cn.moments(gene).protein_mean) == pytest.approx((1e3, 1e6))
    fit, summary = fitted(exact_summaries(gene))
    assert (fit.row["status"], fit.row["check"]) == ("ok", "ok")
    assert summary.loc["k_2", "q50"] == pytest.approx(1, rel=0.25)


def test_fixed_parameters_and_priors_are_kept_to(tmp_path):
    (tmp_path / "p.toml").write_text("k_0 = 0\nd_2 = 0.002\nk_off = {uniform = [0.1, 0.5]}\n")
    fit, summary = fitted(summarised(**DNAK), priors=tmp_path / "p.toml")
    draws = fit.tables["posterior"]
    assert fit.row["status"] == "ok"
    assert (set(draws["k_0"]), set(draws["d_2"])) == ({0}, {0.002})
    assert 0.1 <= draws["k_off"].min() < draws["k_off"].max() <= 0.5
    assert summary.loc["d_2", "note"] == "fixed"


def test_errors_come_from_the_cells_and_the_systematic_error():
    def width(cells, error):
        observation = exact_summaries(ONE_STATE, cells)
        fit, _ = fitted(
            observation, model="one-state", systematic_error=error, statistics="mrna_mean"
        )
        return np.log(fit.tables["posterior"]["mrna_mean"]).std()

    assert width(1000, 0) == pytest.approx(0.01, rel=0.15)  # 1/√(cells × mean)
    assert width(100_000, 0) == pytest.approx(0.001, rel=0.15)
    assert width(100_000, 0.2) == pytest.approx(0.2, rel=0.15)


def test_maturation_is_fitted():
    gene = cn.Parameters(k_1=2, k_2=4, d_1=0.2, d_2=0.02, maturation_time=50)
    aware, _ = fitted(exact_summaries(gene), model="one-state", maturation_time=50)
    unaware, _ = fitted(exact_summaries(gene), model="one-state")
    assert 0.1 < rank(aware, "k_2", 4) < 0.9
    assert rank(unaware, "k_2", 4) > 0.99


def test_fluorescence_of_unknown_scale_gives_the_same_noise_in_any_unit():
    gene = cn.Parameters(k_on=1, k_off=1, k_1=8, k_2=4, d_1=0.25, d_2=0.025, eta_k_2=0.5)
    cells, medians = cn.simulate(gene, 1000, rng=0), []
    for scale in 1e-3, 70.0:
        table = pd.DataFrame({"mrna": cells.mrna, "protein": scale * cells.protein})
        options = {"protein_scale": "unknown", "mrna_lifetime": 4, "protein_lifetime": 40}
        fit, summary = fitted(observed(table, **options))
        assert fit.row["check"] == "ok"
        assert not summary.loc["k_2", "determined"]
        medians.append(summary.loc["protein_extrinsic_fraction", "q50"])
    assert medians == pytest.approx([cn.moments(gene).protein_extrinsic_fraction] * 2, abs=0.08)
