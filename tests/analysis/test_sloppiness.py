import numpy as np
import pytest
from analysis.made_up import made_up_fit, made_up_result
from hypothesis import given
from hypothesis import strategies as st

import cellnoise as cn

# Two columns with equal variance and no covariance at all.
WHITE = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])


@given(st.floats(0, 2 * np.pi), st.floats(1.5, 20), st.floats(1e-3, 1e3))
def test_an_ellipse_at_any_angle_and_in_any_unit(angle, ratio, unit):
    c, s = np.cos(angle), np.sin(angle)
    logs = np.array([[c, -s], [s, c]]) @ (WHITE * [[1], [1 / ratio]])
    draws = {"k_1": unit * np.exp(logs[0]), "d_1": np.exp(logs[1])}
    long = ratio**2 / (1 + ratio**2)
    expected = [long * abs(c) + (1 - long) * abs(s), long * abs(s) + (1 - long) * abs(c)]
    found = cn.sloppiness(made_up_result([made_up_fit("a", draws)]))
    assert found.loc["a"].tolist() == pytest.approx(expected)


def test_clusters_find_two_kinds_of_gene_and_keep_each_together():
    rng, fits = np.random.default_rng(0), []
    for number in range(20):
        logs = rng.normal(0, [1, 0.2, 0.1] if number % 2 else [0.2, 1, 0.1], (200, 3))
        fits.append(
            made_up_fit(str(number), dict(zip(("k_1", "k_2", "d_1"), np.exp(logs.T), strict=True)))
        )
    table = cn.sloppiness_clusters(result := made_up_result(fits), 2)
    assert table["cluster"].tolist() in ([1] * 10 + [2] * 10, [2] * 10 + [1] * 10)
    assert len({int(gene) % 2 for gene in table.index[:10]}) == 1
    assert table.columns[1] == "d_1"  # the optimal order puts it between the two extremes
    with pytest.raises(cn.InputError, match="Clustering needs"):
        cn.sloppiness_clusters(result, 1, genes=["0"])
