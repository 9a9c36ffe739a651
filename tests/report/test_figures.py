import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from analysis.made_up import made_up_fit, made_up_result, planted
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import rc_context
from matplotlib.contour import ContourSet
from scipy.cluster import hierarchy

import cellnoise as cn
from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.analysis.sloppiness import tree
from cellnoise.report.figures.pairs import Scale, contour_pairs

GENES = ["$x^$", "<script>", *(f"g{number}" for number in range(18))]


@pytest.fixture(scope="module")
def result():
    return made_up_result(planted(GENES))


def saved(figure, file_format):
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer := io.BytesIO(), format=file_format, dpi=40)
    return buffer.getvalue()


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_real_fit_has_its_three_figures(shared, preset):
    source = shared / "data/taniguchi2010/TableS6.xls"
    fitted = cn.fit(source, genes=["map"], preset=preset, ess=30, rng=0, jobs=1)
    figures = {name: figure for name, _, figure in cn.figures.for_gene(fitted, "map")}
    assert list(figures) == ["statistic_contours", "parameter_contours", "cell_history"]
    starts = {"pdf": b"%PDF", "png": b"\x89PNG", "svg": b"<?xml"}
    for figure, (file_format, start) in zip(figures.values(), starts.items(), strict=True):
        assert saved(figure, file_format).startswith(start)
    labels = {text.get_text() for text in figures["parameter_contours"].axes[0].texts}
    assert len(labels) == 13 and "d_1\n(1/min)" in labels
    assert list(cn.figures.across_genes(fitted)) == []


def test_figures_across_genes_save_and_keep_names_as_text(result):
    pictures = {name: saved(figure, "svg") for name, _, figure in cn.figures.across_genes(result)}
    assert len(pictures) == 6
    assert b">$x^$<" in pictures["sloppiness"] and b"&lt;script&gt;" in pictures["sloppiness"]
    assert b">$x^$: " in saved(cn.figures.parameter_contours(result, "$x^$"), "svg")
    assert b"One posterior draw" in pictures["heaviest_particles"]


def test_each_contour_holds_its_share_of_fresh_draws():
    draws = np.random.default_rng(0).multivariate_normal([0, 9], [[1, 1.2], [1.2, 4]], 8000)
    table = pd.DataFrame(draws, columns=["x", "y"])
    axes = contour_pairs(table[:4000], {}, "", {}).axes[0]
    placed = [Scale.of(n, table[n][:4000].to_numpy()).place(table[n][4000:]) for n in table]
    (contours,) = (each for each in axes.collections if isinstance(each, ContourSet))
    inside = [path.contains_points(np.transpose(placed)).mean() for path in contours.get_paths()]
    assert inside == pytest.approx([0.5, 0.8, 0.95], abs=0.03)


@given(st.floats(1e-9, 1e9), st.floats(1.01, 1e9))
def test_every_panel_has_ticks_that_say_where_they_are(low, ratio):
    scale = Scale.of("k_1", np.array([low, low * ratio]))
    ticks = scale.ticks()
    assert 1 <= len(ticks) <= 3
    assert [scale.place(float(text)) for text in ticks.values()] == pytest.approx(list(ticks))


def test_heat_maps_show_their_tables(result):
    mean = cn.figures.statistic_correlations(result, false_discovery_rate=0.001).axes[0]
    # Rows are the mean, the Fano factor and the decay rate; columns are k_0, k_1 and d_1.
    assert np.argwhere(mean.images[0].get_array()).tolist() == [[0, 1], [2, 2]]

    _, left, heat_map, _ = cn.figures.sloppiness(result).axes
    table = cn.sloppiness(result)
    genes = [label.get_text() for label in heat_map.get_yticklabels()]
    parameters = [label.get_text() for label in heat_map.get_xticklabels()]
    np.testing.assert_allclose(heat_map.images[0].get_array(), table.loc[genes, parameters])
    expected = hierarchy.dendrogram(tree(table), no_plot=True)["icoord"]
    drawn = [(10 * link[:, 1] + 5).tolist() for link in left.collections[0].get_segments()]
    assert sorted(drawn) == sorted(expected)


def test_figures_that_do_not_apply_say_why_or_are_left_out():
    genes = [made_up_fit(gene, {"k_1": [1, 2, 3]}, whole_matrix=True) for gene in GENES]
    result = made_up_result([*genes, GeneFit("z", "", {"status": "no-data", "reason": "all zero"})])
    assert list(cn.figures.across_genes(result)) == list(cn.figures.for_gene(result, "z")) == []
    with pytest.raises(cn.InputError, match="all zero"):
        cn.figures.parameter_contours(result, "z")
    with pytest.raises(cn.InputError, match="no simulated statistics"):
        cn.figures.statistic_contours(result, "g0")
    with pytest.raises(cn.InputError, match="at least 10 genes"):
        cn.figures.posterior_means(result, genes=["g0"])
    with pytest.raises(cn.InputError, match="Unknown gene"):
        cn.figures.for_gene(result, "absent")


def test_drawing_leaves_pyplot_alone():
    script = """import sys, cellnoise as cn
cn.figures.cell_history(cn.Parameters(k_1=1, d_1=0.2)).savefig(sys.stdout.buffer, format="svg")
sys.exit("matplotlib.pyplot" in sys.modules)"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"</svg>" in ran.stdout
