"""The paper's analyses and figures, as `cellnoise` offers them."""

from cellnoise.analysis.across_genes import (
    heaviest_particles,
    measured_statistics,
    posterior_means,
    predicted_correlations,
    statistic_correlations,
)
from cellnoise.analysis.sloppiness import sloppiness, sloppiness_clusters
from cellnoise.report import figures

__all__ = [
    "figures",
    "heaviest_particles",
    "measured_statistics",
    "posterior_means",
    "predicted_correlations",
    "sloppiness",
    "sloppiness_clusters",
    "statistic_correlations",
]
