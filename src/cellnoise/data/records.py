"""Measurements that come a row at a time: long tables, and cells with protein."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellnoise.data.counts import histogram, observe_counts, observe_protein
from cellnoise.data.limits import MAX_GENES, require_at_most
from cellnoise.data.observation import Observation
from cellnoise.data.request import Groups


@dataclass(frozen=True)
class Records:
    """Row i measures the gene `genes[i]` in one cell. NaN is missing."""

    genes: np.ndarray
    mrna: np.ndarray | None
    protein: np.ndarray | None
    protein_unit: str
    groups: Groups
    sizes: np.ndarray | None

    def observations(self) -> Iterator[Observation]:
        for gene, group, rows in rows_by_gene(self.genes, self.groups):
            if self.sizes is not None:
                rows = rows[self.sizes[rows] > 0]
            mrna, protein = (_measured(values, rows) for values in (self.mrna, self.protein))
            for values in (mrna, protein):
                if values is not None:
                    rows = rows[~np.isnan(values[rows])]
            observation = Observation(gene, group)
            if mrna is not None or protein is None:
                counts = histogram(
                    np.empty(0) if mrna is None else mrna[rows],
                    None if self.sizes is None else self.sizes[rows],
                )
                observation = observe_counts(gene, group, counts)
            if protein is not None:
                paired = None if mrna is None else mrna[rows]
                observation = observe_protein(observation, paired, protein[rows], self.protein_unit)
            yield observation


def rows_by_gene(genes: np.ndarray, groups: Groups) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each gene and group that occurs, with its rows. Rows that lack either are passed over."""
    codes, names = pd.factorize(genes)
    require_at_most(len(names), MAX_GENES, "genes")
    rows = np.flatnonzero((groups.codes >= 0) & (genes != ""))
    pairs = codes[rows] * len(groups.labels) + groups.codes[rows]
    order = np.argsort(pairs, kind="stable")
    for own in np.split(rows[order], np.flatnonzero(np.diff(pairs[order])) + 1):
        if len(own):
            yield genes[own[0]], groups.labels[groups.codes[own[0]]], own


def _measured(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    """The values, unless this species was measured in none of the rows."""
    return None if values is None or np.isnan(values[rows]).all() else values
