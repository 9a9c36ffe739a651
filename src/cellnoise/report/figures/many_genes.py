"""Figures across genes: the paper's 3, 4, 5, 6 and 8. Options are those of the matching tables."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from cellnoise.analysis import across_genes
from cellnoise.analysis.across_genes import Names
from cellnoise.analysis.sloppiness import sloppiness as sloppiness_table
from cellnoise.analysis.sloppiness import tree
from cellnoise.analysis.survey import LEAST_GENES, survey
from cellnoise.report.figures.pairs import scatter_pairs
from cellnoise.report.figures.style import BLUE, GREY, SKY, gene_label, label, new_figure
from cellnoise.runs.result import Result

MOST_NAMED = 150


def posterior_means(result: Result, *, genes: Names = None, parameters: Names = None) -> Figure:
    """Figure 3: posterior means of each pair of parameters, a point a gene."""
    found = survey(result, genes).require(LEAST_GENES)
    title = f"Posterior means of {len(found.genes):,} genes"
    return scatter_pairs(found.table("mean", parameters), found.genes[0].units, title)


def heaviest_particles(result: Result, *, genes: Names = None, parameters: Names = None) -> Figure:
    """Figure 4: the same for each gene's heaviest particle, or one draw if weights are equal."""
    found = survey(result, genes).require(LEAST_GENES)
    what = "The heaviest particle" if found.genes[0].weighted else "One posterior draw"
    title = f"{what} of each of {len(found.genes):,} genes"
    return scatter_pairs(found.table("heaviest", parameters), found.genes[0].units, title)


def statistic_correlations(result: Result, **options: Any) -> Figure:
    """Figure 5: correlations of posterior means and variances with the measured statistics."""
    table = across_genes.statistic_correlations(result, **options)
    parameters, statistics = table["parameter"].unique(), table["statistic"].unique()
    figure = new_figure(
        3.5 + 0.45 * len(parameters),
        2.6 + 0.7 * len(statistics),
        "Correlations across genes\n(blank where not significant)",
    )
    panels = figure.subplots(2, sharex=True)
    for axes, (moment, part) in zip(panels, table.groupby("moment"), strict=True):
        masked = part["correlation"].where(part["significant"], 0).to_numpy()
        values = masked.reshape(len(parameters), len(statistics)).T
        image = axes.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
        for row, column in np.argwhere(values):
            value = values[row, column]
            colour = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=8)
        axes.set_title(f"posterior {moment}", fontsize=10)
        axes.set_yticks(range(len(statistics)), map(label, statistics), fontsize=8)
    panels[-1].set_xticks(range(len(parameters)), parameters, rotation=90, fontsize=9)
    method = options.get("method", "spearman").title()
    figure.colorbar(image, ax=panels, label=f"{method}'s correlation", shrink=0.7)
    return figure


def sloppiness(result: Result, *, genes: Names = None, parameters: Names = None) -> Figure:
    """Figure 6: sloppiness, with genes and parameters clustered. Up to 150 genes are named."""
    table = sloppiness_table(result, genes=genes, parameters=parameters)
    rows, columns = tree(table), tree(table.T)
    table = table.iloc[hierarchy.leaves_list(rows), hierarchy.leaves_list(columns)]
    named = len(table) <= MOST_NAMED
    height = max(0.115 * len(table), 3) if named else 8
    figure = new_figure(8, height + 2.2, f"Sloppiness of the parameters in {len(table):,} genes")
    panels = figure.subplot_mosaic(
        [[".", "top"], ["left", "map"]], width_ratios=[1, 4], height_ratios=[0.9, height]
    )
    heat_map = panels["map"]
    image = heat_map.imshow(table, cmap="viridis", vmin=0, aspect="auto", interpolation="nearest")
    heat_map.set_xticks(range(table.shape[1]), table.columns, rotation=90, fontsize=9)
    heat_map.yaxis.tick_right()
    keys = [key if isinstance(key, tuple) else (key,) for key in table.index] if named else []
    names = [gene_label(*key) for key in keys]
    heat_map.set_yticks(range(len(names)), names, fontsize=7, parse_math=False)
    heat_map.tick_params(length=0)
    _dendrogram(panels["top"], columns, sideways=False)
    _dendrogram(panels["left"], rows, sideways=True)
    figure.colorbar(image, ax=heat_map, label="sloppiness (0 is stiff)", shrink=0.4)
    return figure


def _dendrogram(axes: Axes, linkage: np.ndarray, *, sideways: bool) -> None:
    """SciPy's own drawing goes through pyplot, and recurses once for each level of the tree."""
    leaves = len(linkage) + 1
    places, heights = np.argsort(hierarchy.leaves_list(linkage)).tolist(), [0.0] * leaves
    links = []
    for first, second, height, _ in linkage:
        (a, under_a), (b, under_b) = ((places[int(i)], heights[int(i)]) for i in (first, second))
        links.append([(a, under_a), (a, height), (b, height), (b, under_b)])
        places.append((a + b) / 2)
        heights.append(height)
    segments = np.array(links)[..., :: -1 if sideways else 1]
    axes.add_collection(LineCollection(list(segments), colors="black", linewidths=0.6))
    top = 1.02 * heights[-1] or 1
    if sideways:
        axes.set(xlim=(top, 0), ylim=(leaves - 0.5, -0.5))
    else:
        axes.set(xlim=(-0.5, leaves - 0.5), ylim=(0, top))
    axes.set_axis_off()


def measured_statistics(result: Result, *, genes: Names = None) -> Figure:
    """Figure 8: each pair of the measured statistics, a point a gene."""
    survey(result, genes).require(LEAST_GENES)
    table = across_genes.measured_statistics(result, genes=genes)
    return scatter_pairs(table, {}, f"Measured statistics of {len(table):,} genes")


def predicted_correlations(result: Result, *, genes: Names = None) -> Figure:
    """The mRNA–protein correlation that the model predicts, against the measured one."""
    table = across_genes.predicted_correlations(result, genes=genes)
    figure = new_figure(6, 5, f"mRNA–protein correlation of {len(table):,} genes, not fitted")
    axes = figure.add_subplot(xlabel="measured", ylabel="predicted")
    axes.vlines(table["measured"], table["q05"], table["q95"], SKY, lw=0.8, label="90% interval")
    axes.plot(table["measured"], table["q50"], "o", color=BLUE, markersize=4, label="median")
    axes.axline((0, 0), slope=1, color=GREY, linestyle="--", linewidth=1, label="agreement")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
