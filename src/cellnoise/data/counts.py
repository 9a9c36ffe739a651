"""The checks on a gene's counts, and the statistics that follow from them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cellnoise.data.limits import MAX_MRNA
from cellnoise.data.observation import Counts, Observation
from cellnoise.errors import InputError


class NotCountsError(InputError):
    """Values that cannot be numbers of molecules."""


def require_counts(
    values: np.ndarray, place: Callable[[int], str], advice: str = "", limit: int = MAX_MRNA
) -> None:
    """Refuse anything but gaps and whole numbers up to the limit. `place` words a position."""
    bad = (values < 0) | (values > limit)
    if values.dtype.kind == "f":
        bad |= values > np.floor(values)
    if not bad.any():
        return
    position = int(bad.argmax())
    value = float(values[position])
    if value > limit:
        cause = f"is above the limit of {limit:,} molecules in a cell."
    else:
        cause = "is negative" if value < 0 else "is not a whole number"
        cause += ". Raw counts are needed, not normalised, scaled or log-transformed values."
    raise NotCountsError(f"{place(position)}: {value:.10g} {cause} {advice}".strip())


def histogram(values: np.ndarray, sizes: np.ndarray | None) -> Counts:
    """Count the cells that share a value and, if there are sizes, a size."""
    if sizes is None:
        return Counts(*np.unique(values.astype(np.int64), return_counts=True))
    pairs, cells = np.unique(np.column_stack([sizes, values]), axis=0, return_counts=True)
    return Counts(pairs[:, 1].astype(np.int64), cells, pairs[:, 0].copy())


def moments(
    values: np.ndarray, cells: np.ndarray, owners: np.ndarray, n_owners: int
) -> list[tuple[int, float, float]]:
    """Number of cells, mean and variance of many histograms. Bin i is in histogram `owners[i]`."""
    total = np.bincount(owners, cells, n_owners)
    mean = np.bincount(owners, cells * values, n_owners) / np.maximum(total, 1)
    squares = np.bincount(owners, cells * (values - mean[owners]) ** 2, n_owners)
    variance = squares / np.maximum(total - 1, 1)
    return list(zip(total.astype(int).tolist(), mean.tolist(), variance.tolist(), strict=True))


def describe_mrna(cells: int, mean: float, variance: float) -> dict[str, Any]:
    """The fields of an Observation that its mRNA counts decide."""
    statistics = {"mrna_mean": mean} if cells else {}
    problem = ""
    if cells < 2:
        problem = "fewer than 2 cells were measured"
    elif mean == 0:
        problem = "no mRNA was detected in any cell"
    else:
        statistics["mrna_fano"] = variance / mean
    return {"cells": cells, "statistics": statistics, "problem": problem}


def observe_counts(gene: str, group: str, counts: Counts) -> Observation:
    [summary] = moments(counts.values, counts.cells, np.zeros(len(counts.values), int), 1)
    return Observation(gene, group, counts=counts, **describe_mrna(*summary))


def observe_protein(
    mrna: Observation, mrna_values: np.ndarray | None, protein: np.ndarray, unit: str
) -> Observation:
    """Add each cell's protein to what is known of a gene's mRNA, which may be nothing."""
    statistics, problem = dict(mrna.statistics), mrna.problem
    if len(protein) < 2:
        problem = "fewer than 2 cells were measured"
    else:
        mean, variance = float(protein.mean()), float(protein.var(ddof=1))
        statistics |= {"protein_mean": mean, "protein_variance": variance}
        if mean <= 0:
            problem = problem or "the mean protein level is not positive"
        if mrna_values is not None and variance > 0 and statistics.get("mrna_fano"):
            statistics["correlation"] = float(np.corrcoef(mrna_values, protein)[0, 1])
    return Observation(
        mrna.gene,
        mrna.group,
        statistics,
        cells=len(protein),
        counts=mrna.counts,
        mrna=None if mrna_values is None else mrna_values.astype(np.int64),
        protein=protein.astype(np.int64) if unit == "molecules" else protein,
        protein_unit=unit,
        problem=problem,
    )
