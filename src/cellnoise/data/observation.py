"""What was measured for one gene in one group of cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

MOMENTS = ("mrna_mean", "mrna_fano", "protein_mean", "protein_variance", "correlation")
STATISTICS = (*MOMENTS, "mrna_lifetime", "protein_lifetime")

Key = tuple[str, str]
"""A gene and its group."""


@dataclass(frozen=True)
class Counts:
    """A histogram of mRNA counts: `cells[i]` cells hold `values[i]` molecules each.

    With `sizes`, those cells also share the size or sequencing depth `sizes[i]`, relative to the
    mean over the whole input (all groups together). A value may then appear more than once.
    """

    values: np.ndarray
    cells: np.ndarray
    sizes: np.ndarray | None = None


@dataclass(frozen=True)
class Observation:
    """One gene in one group.

    Attributes:
        statistics: The measured ones of STATISTICS. Variances use n − 1; lifetimes are mean times
            in minutes.
        errors: Standard errors of those statistics, where the input gives them.
        held_out: Statistics that are measured but fitted only on request.
        cells: How many cells were measured, if known.
        counts: The mRNA counts, if the input has each cell's or a histogram.
        mrna, protein: One entry a cell, if the input has each cell's protein. Where both are
            present they are the same cells.
        protein_unit: "molecules" for counts; "fluorescence" for a continuous signal already
            divided by its known scale; "arbitrary" for fluorescence of unknown scale.
        whole_matrix: The gene is one of a whole transcriptome, and any sizes are sequencing depths.
        problem: Why this gene cannot be fitted, or "".
    """

    gene: str
    group: str = ""
    statistics: Mapping[str, float] = field(default_factory=dict)
    errors: Mapping[str, float] = field(default_factory=dict)
    held_out: frozenset[str] = frozenset()
    cells: int | None = None
    counts: Counts | None = None
    mrna: np.ndarray | None = None
    protein: np.ndarray | None = None
    protein_unit: str = "molecules"
    whole_matrix: bool = False
    problem: str = ""
