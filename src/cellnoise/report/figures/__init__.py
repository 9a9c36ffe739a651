"""The paper's figures, public as `cellnoise.figures`. Each function returns a Matplotlib figure."""

from cellnoise.report.figures.catalogue import across_genes, for_gene
from cellnoise.report.figures.many_genes import (
    heaviest_particles,
    measured_statistics,
    posterior_means,
    predicted_correlations,
    sloppiness,
    statistic_correlations,
)
from cellnoise.report.figures.one_gene import cell_history, parameter_contours, statistic_contours

__all__ = [
    "across_genes",
    "cell_history",
    "for_gene",
    "heaviest_particles",
    "measured_statistics",
    "parameter_contours",
    "posterior_means",
    "predicted_correlations",
    "sloppiness",
    "statistic_contours",
    "statistic_correlations",
]
