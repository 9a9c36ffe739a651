import numpy as np
import pandas as pd
import pytest
from analysis.made_up import made_up_fit, made_up_result
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

import cellnoise as cn
from cellnoise.analysis.fold_change import QUANTITIES
from cellnoise.analysis.random_effects import between_replicates
from cellnoise.cli.main import app
from verification import conditions

NORMAL = stats.norm.ppf(np.linspace(0, 1, 1001).clip(1e-4, 1 - 1e-4))


def pair(first, second, **flaws):
    """A gene whose quantities all have these log draws in the groups a and b."""
    a = made_up_fit("g", dict.fromkeys(QUANTITIES, np.exp(first)), group="a", **flaws)
    return made_up_result(
        [a, made_up_fit("g", dict.fromkeys(QUANTITIES, np.exp(second)), group="b")]
    )


def replicated(logs, error):
    """`logs` has axes of genes, two conditions and replicates."""
    fits = [
        made_up_fit(f"g{g}", {"burst_size": np.exp(log + error * NORMAL[5::10])}, group=f"{c}/{r}")
        for (g, c, r), log in np.ndenumerate(logs)
    ]
    table = cn.compare(made_up_result(fits, {fit.group: fit.group[0] for fit in fits}))
    return table[table["quantity"] == "burst_size"]


def test_normal_posteriors_give_the_closed_form():
    row = cn.compare(pair(0.3 * NORMAL, 2 + 0.4 * NORMAL), min_fold_change=2).iloc[0]
    interval = np.exp(2 + 0.5 * stats.norm.ppf([0.05, 0.5, 0.95]))
    assert row[["low", "fold_change", "high"]].tolist() == pytest.approx(interval, rel=1e-3)
    expected = stats.t.sf((2 - np.log(2)) / 0.5, 30) + stats.t.sf((2 + np.log(2)) / 0.5, 30)
    assert row["p_value"] == pytest.approx(expected, rel=1e-3)
    assert row[["changed", "comparison", "covers"]].tolist() == [True, "b / a", "cells only"]


@given(st.floats(-3, 3), st.floats(0.05, 1), st.floats(-0.2, 0.2))
def test_swapping_the_conditions_inverts_the_change(shift, width, skew):
    result = pair(width * (NORMAL + skew * NORMAL**2 / 2), shift + 0.2 * NORMAL)
    there, back = (cn.compare(result, conditions=order).iloc[0] for order in ("a,b", "b,a"))
    assert there["low"] * back["high"] == pytest.approx(1)
    assert there["p_value"] == pytest.approx(back["p_value"], rel=1e-5)


def test_a_sure_change_below_the_threshold_is_no_discovery():
    result = pair(0.01 * NORMAL, np.log(1.4) + 0.01 * NORMAL)
    assert not cn.compare(result)["changed"].any()
    assert cn.compare(result, min_fold_change=1.2)["changed"].all()


def test_only_a_tail_towards_no_change_weakens_the_test():
    skewed = np.where(NORMAL > 0, 0.6, 0.1) * NORMAL
    towards, away = (cn.compare(pair(s * skewed, 1.2 + 0.1 * NORMAL)).iloc[0] for s in (1, -1))
    assert away["changed"] and not towards["changed"]


@pytest.mark.parametrize(
    ("first", "flaws", "note"),
    [
        (0.1 * NORMAL, {"determined": False}, "not determined"),
        (0.1 * NORMAL, {"note": "reaches the prior's upper limit"}, "not determined"),
        (0.1 * NORMAL, {"status": "unconverged"}, "not fitted"),
        (0.1 * NORMAL, {"unit": "d_1"}, "time units differ"),
        (0.1 * NORMAL - 3 * (NORMAL < -2), {}, "far from normal"),
    ],
)
def test_doubtful_posteriors_give_neither_a_number_nor_a_discovery(first, flaws, note):
    row = cn.compare(pair(first, 5 + 0.1 * NORMAL, **flaws)).iloc[0]
    assert (row["note"], row["changed"]) == (note, False)
    assert row[["fold_change", "low", "p_value"]].isna().all()


def test_with_exact_replicates_one_gene_gets_students_interval():
    logs = np.array([[[0.1, -0.3, 0.4], [1.0, 1.9, 1.2]]])
    row = replicated(logs, 1e-4).iloc[0]
    expected = stats.ttest_ind(logs[0, 1], logs[0, 0]).confidence_interval(0.9)
    assert np.log(row[["low", "high"]].tolist()) == pytest.approx(list(expected), rel=1e-3)
    assert row["covers"] == "cells and replicates"


def test_replicates_that_agree_by_luck_leave_the_sampling_error():
    row = replicated(np.zeros((1, 2, 4)), 0.2).iloc[0]
    assert np.log(row["high"]) >= 1.645 * 0.2 * np.sqrt(2 / 4) * 0.99


def test_many_genes_learn_how_their_variation_is_spread():
    rng = np.random.default_rng(0)
    spread = 0.3 * np.sqrt(8 / rng.chisquare(8, (5000, 1)))
    within = [np.full((5000, 3), 1e-4)] * 2
    values = [rng.normal(0, spread, (5000, 3)) for _ in range(2)]
    effects = between_replicates(values, within)
    assert effects.freedom[0] == pytest.approx(8 + 4, rel=0.15)
    t = (values[1] - values[0]).mean(axis=1) / np.sqrt(effects.variance(within))
    assert stats.kstest(t, stats.t(12).cdf).pvalue > 0.01
    assert stats.kstest(1.2 * t, stats.t(12).cdf).pvalue < 0.01


@pytest.fixture(scope="module")
def sample():
    """Enough genes for a whole matrix, of which a few are fitted."""
    rng = np.random.default_rng(0)
    genes = conditions.draw_genes(200, rng)
    options = {"genes": list(genes.index[:40]), "rng": 0, "jobs": 1}
    return genes, conditions.draw_cells(genes, 600, rng), options


def test_random_halves_give_no_discoveries(sample):
    _, cells, options = sample
    score = conditions.score(conditions.compare(cells[::2], cells[1::2], **options))
    assert score["tested"] > 90 and score["false"] == 0 and score["covered"] > 0.8


def test_planted_changes_are_found_through_a_change_in_depth(sample):
    genes, cells, options = sample
    changed = conditions.plant(genes, 4, 4)
    folds = conditions.truth(changed) / conditions.truth(genes)
    deeper = conditions.draw_cells(changed, 600, np.random.default_rng(1), depth=3)
    score = conditions.score(conditions.compare(cells, deeper, **options), folds)
    assert score["found"] > score["real"] / 2 > 8 and score["false"] == 0
    naive = conditions.score(conditions.compare(cells, deeper, depth=False, **options), folds)
    assert naive["false"] > 10


def test_replicates_widen_the_intervals_enough(sample):
    genes, _, options = sample
    rng, options = np.random.default_rng(2), options | {"genes": options["genes"][:20]}
    mice = [conditions.draw_replicates(genes, 400, 3, 0.5, rng) for _ in range(2)]
    aware = conditions.score(conditions.compare(*mice, replicate="mouse", **options))
    pooled = conditions.score(conditions.compare(*mice, ignore="mouse", **options))
    assert aware["false"] == 0 < pooled["false"]
    assert aware["covered"] > 0.8 > pooled["covered"]


def test_the_command_on_jones_and_again_on_its_folder(shared, tmp_path):
    source = shared / "data/jones2014/jones_brewster_regulated_2014.csv"
    options = "--mrna mRNA_cell --group experiment --gene-name =1+1 --seed 0 --jobs 1"
    quick = "--model two-state --no-leak --ess 200"
    arguments = ["compare", str(source), "-o", str(tmp_path), *f"{options} {quick}".split()]
    ran = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "cover only the sampling of cells" in ran.stdout
    table = pd.read_csv(tmp_path / "fold_changes.csv", index_col="quantity")
    assert set(table["gene"]) == {"'=1+1"}
    # (variance − mean)/mean² of each condition, from the published counts
    measured = ((196.85 - 17.580) / 17.580**2) / ((109.03 - 17.318) / 17.318**2)
    assert table.loc["mrna_noise", "low"] < measured < table.loc["mrna_noise", "high"]
    assert table.loc["burst_frequency", "high"] < 1 < table.loc["burst_size", "low"]

    again = ["compare", str(tmp_path), "--conditions", "Oid_0p5ngmL,O3_10ngmL"]
    CliRunner().invoke(app, again, catch_exceptions=False)
    inverse = pd.read_csv(tmp_path / "fold_changes.csv", index_col="quantity")
    np.testing.assert_allclose(inverse["fold_change"] * table["fold_change"], 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "kind,mouse"}, "two conditions"),
        ({"group": "kind"}, "Choose two"),
        ({"group": "kind", "conditions": "a,a"}, "Choose two"),
        ({"group": "kind", "conditions": "a,z"}, "Unknown condition 'z'"),
        ({"group": "kind", "conditions": "a,c", "replicate": "mouse"}, "'c' has one replicate"),
        ({"group": "kind", "conditions": "a,b", "preset": "paper"}, "default preset"),
        ({"min_fold_change": 0.5}, "between 1 and"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(options, message, tmp_path):
    cells = pd.DataFrame(
        {"kind": [*"aabbcc"] * 5, "mouse": [*"xyxyxx"] * 5, "mrna": [3, 0, 8] * 10}
    )
    with pytest.raises(cn.InputError, match=message):
        cn.compare(cells, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_options_that_cannot_change_a_finished_result_are_refused():
    with pytest.raises(cn.InputError, match="already fitted"):
        cn.compare(pair(NORMAL, NORMAL), replicate="mouse")
