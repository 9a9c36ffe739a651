"""Which parameters the data hold stiffly, and which genes are alike in that (Figure 6)."""

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from cellnoise.analysis.across_genes import Names
from cellnoise.analysis.survey import Fitted, survey
from cellnoise.errors import InputError
from cellnoise.options import require_range

MOST_CLUSTERED = 2000
"""Ordering the leaves optimally takes time that grows as the cube of their number."""


def sloppiness(result: Fitted, *, genes: Names = None, parameters: Names = None) -> pd.DataFrame:
    """Each parameter's sloppiness, a row a gene: near 0 if stiff, and about 1 at the most.

    It is the sum of the parameter's absolute projections on the principal components of the log
    posterior, each weighted by that component's share of the variance.
    """
    found = survey(result, genes)
    chosen = found.parameters(parameters)
    variances, components = np.linalg.eigh(found.log_covariances(chosen))
    shares = variances / variances.sum(axis=1, keepdims=True)
    return pd.DataFrame(np.einsum("gij,gj->gi", abs(components), shares), found.index, chosen)


def sloppiness_clusters(
    result: Fitted, clusters: int = 4, *, genes: Names = None, parameters: Names = None
) -> pd.DataFrame:
    """The table of `sloppiness` with rows and columns in the clustergram's order.

    A last column, `cluster`, numbers from 1 the branches left when the genes' tree is cut into
    `clusters`.
    """
    table = sloppiness(result, genes=genes, parameters=parameters)
    require_range("clusters", clusters, 1, len(table))
    rows, columns = tree(table), tree(table.T)
    table = table.iloc[:, hierarchy.leaves_list(columns)]
    table = table.assign(cluster=hierarchy.fcluster(rows, clusters, "maxclust"))
    return table.iloc[hierarchy.leaves_list(rows)]


def tree(table: pd.DataFrame) -> np.ndarray:
    """SciPy's linkage of the rows: Euclidean, average, with optimal leaf ordering."""
    if not 2 <= len(table) <= MOST_CLUSTERED:
        raise InputError(
            f"Clustering needs from 2 to {MOST_CLUSTERED:,} genes, and at least 2 parameters."
            " Choose some with genes= or parameters=."
        )
    return hierarchy.linkage(table.to_numpy(), "average", optimal_ordering=True)
