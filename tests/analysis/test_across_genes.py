import numpy as np
import pytest
from analysis.made_up import made_up_fit, made_up_result, planted
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cellnoise as cn
from cellnoise.analysis.across_genes import q_values
from cellnoise.analysis.gene_fit import GeneFit

GENES = [f"g{number}" for number in range(40)]


def test_means_and_heaviest_particles_with_the_promoter_either_way():
    draws = {"k_r": [0.2, 0.5, 0.8], "k_f": [0.08, 0.02, 0.02], "k_1": [1, 1, 1]}
    result = made_up_result([made_up_fit("a", draws, weights=np.array([0.6, 0.3, 0.1]))])
    assert cn.posterior_means(result).loc["a"].to_dict() == pytest.approx({"k_r": 0.5, "k_f": 0.04})
    heaviest = cn.heaviest_particles(result, parameters="k_on,k_off")
    assert heaviest.loc["a"].tolist() == pytest.approx([0.05, 0.2])
    with pytest.raises(cn.InputError, match="fitted parameter 'k_1'"):
        cn.posterior_means(result, parameters=["k_1"])


def test_one_whole_draw_stands_in_among_equal_weights():
    result = made_up_result([made_up_fit("a", {"k_1": [1, 2, 9], "d_1": [10, 20, 90]})])
    assert cn.heaviest_particles(result).loc["a"].tolist() == [2, 20]


@pytest.mark.parametrize("method", ["spearman", "pearson"])
def test_correlations_are_scipys_and_only_the_planted_are_significant(method):
    result = made_up_result(planted(GENES))
    table = cn.statistic_correlations(result, method=method, false_discovery_rate=0.01)
    table = table[table["moment"] == "mean"].set_index(["parameter", "statistic"])
    assert set(table.index[table["significant"]]) == {
        ("k_1", "mrna_mean"),
        ("d_1", "mrna_decay_rate"),
    }
    expected = getattr(stats, f"{method}r")(
        cn.posterior_means(result)["k_0"], cn.measured_statistics(result)["mrna_fano"]
    )
    found = table.loc[("k_0", "mrna_fano"), ["correlation", "p_value"]]
    assert found.tolist() == pytest.approx(list(expected))


@given(st.lists(st.floats(0, 1) | st.just(np.nan), max_size=12))
def test_q_values_follow_their_definition(p_values):
    tested = [p for p in p_values if not np.isnan(p)]
    expected = [
        min((t * len(tested) / sum(u <= t for u in tested) for t in tested if t >= p), default=p)
        for p in p_values
    ]
    np.testing.assert_allclose(q_values(np.array(p_values)), expected, atol=1e-300)


def test_only_comparable_genes_with_their_posterior_are_surveyed():
    poorer = [made_up_fit(f"p{n}", {"k_1": [1, 2]}, unit="d_1") for n in range(30)]
    unfinished = [
        made_up_fit("far", {"k_1": [1, 2]}, unit="d_1", status="budget", log_evidence=np.nan),
        made_up_fit("few", {"k_1": [1, 2]}, unit="d_1", status="budget", log_evidence=-3.0),
        GeneFit("empty", "", {"status": "no-data", "reason": "all zero"}),
    ]
    result = made_up_result([*planted(GENES[:10]), *poorer, *unfinished])
    assert cn.posterior_means(result).index.tolist() == GENES[:10]
    assert cn.posterior_means(result, genes="g0,p1,few").index.tolist() == ["p1", "few"]
    with pytest.raises(cn.InputError, match="posterior 'far'"):
        cn.posterior_means(result, genes=["far"])
    with pytest.raises(cn.InputError, match="at least 10 genes"):
        cn.statistic_correlations(result, genes=GENES[:9])
    with pytest.raises(cn.InputError, match="left unfitted"):
        cn.predicted_correlations(result, genes=["p1"])
    with pytest.raises(cn.InputError, match="No gene"):
        cn.sloppiness(made_up_result(unfinished[2:]))


def test_groups_stay_apart():
    fits = [made_up_fit("a", {"k_1": [n, n + 2]}, group=f"t{n}") for n in (1, 5)]
    means = cn.posterior_means(made_up_result(fits))["k_1"]
    assert means.to_dict() == {("a", "t1"): 2, ("a", "t5"): 6}
