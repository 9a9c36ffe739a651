"""A matrix of mRNA counts, turned into each gene's histogram a block of genes at a time."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from cellnoise.data import blocks
from cellnoise.data.counts import describe_mrna, moments, require_counts
from cellnoise.data.limits import MAX_MRNA, MAX_OBSERVATIONS, require_at_most
from cellnoise.data.observation import Counts, Observation
from cellnoise.data.request import Groups, Request
from cellnoise.errors import InputError

# A table with this many genes is taken for a whole transcriptome.
WHOLE_MATRIX_GENES = 200
# A count is packed into the low bits of an integer. With all of them set, it is missing.
_BITS = (MAX_MRNA + 1).bit_length()
_GAP = (1 << _BITS) - 1


@dataclass(frozen=True)
class Matrix:
    """`values` has a row a cell and a column a gene. It is dense, CSR or CSC; NaN is missing."""

    genes: list[str]
    values: Any
    groups: Groups
    sizes: np.ndarray | None
    whole: bool

    @property
    def keys(self) -> list[tuple[str, str]]:
        return [(gene, label) for gene in self.genes for label in self.groups.labels]

    def content(self) -> Iterator[Any]:
        """What a checksum covers. It is the same however the matrix is stored."""
        yield from (self.genes, self.groups.labels, self.groups.codes, self.sizes, self.whole)
        for rows, columns, values in blocks.by_rows(self.values):
            yield np.sort(_pack(rows * len(self.genes) + columns, values))

    def observations(self, wanted: Set[tuple[str, str]]) -> Iterator[Observation]:
        strata = _Strata.of(self.groups, self.sizes)
        labels = self.groups.labels
        genes = {gene for gene, _ in wanted}
        is_wanted = np.array([gene in genes for gene in self.genes])
        for start, stop in blocks.column_ranges(self.values, len(strata.cells) + len(labels)):
            chosen = start + np.flatnonzero(is_wanted[start:stop])
            if not len(chosen):
                continue
            start, stop = int(chosen[0]), int(chosen[-1]) + 1
            gene, stratum, values, cells = _tally(self.values, start, stop, strata)
            owners = gene * len(labels) + strata.groups[stratum]
            summaries = moments(values, cells, owners, (stop - start) * len(labels))
            edges = np.searchsorted(owners, np.arange(len(summaries) + 1)).tolist()
            sizes = None if self.sizes is None else strata.sizes[stratum]
            for owner, summary in enumerate(summaries):
                key = self.genes[start + owner // len(labels)], labels[owner % len(labels)]
                if key in wanted:
                    own = slice(edges[owner], edges[owner + 1])
                    counts = Counts(
                        values[own].copy(),
                        cells[own].copy(),
                        None if sizes is None else sizes[own].copy(),
                    )
                    yield Observation(
                        *key, counts=counts, whole_matrix=self.whole, **describe_mrna(*summary)
                    )


def make_matrix(
    request: Request,
    genes: list[str],
    values: Any,
    groups: Groups,
    sizes: np.ndarray | None,
    *,
    place: Callable[[int, int], str],
    advice: str = "",
    whole: bool = False,
) -> Matrix:
    """Check that the values are counts, and measure depth if it is wanted."""
    require_at_most(len(genes) * len(groups.labels), MAX_OBSERVATIONS, "pairs of gene and group")
    whole = whole or len(genes) >= WHOLE_MATRIX_GENES
    depths = check_and_measure(values, place, advice)
    if sizes is None and (whole if request.options.depth is None else request.options.depth):
        if len(genes) < 2:
            raise InputError("Depth cannot be taken from a single gene. Give --no-depth.")
        sizes = depths
        request.notes.append(
            f"Each cell's depth is taken from all {len(genes):,} genes; --no-depth turns this off."
        )
    return Matrix(request.unique_genes(genes), values, groups, sizes, whole)


def check_and_measure(matrix: Any, place: Callable[[int, int], str], advice: str) -> np.ndarray:
    """Refuse a matrix that does not hold counts, and return each cell's depth.

    Depth is the cell's total count, divided by the share of an average cell's total that falls on
    the genes observed in it.
    """
    n_cells, n_genes = matrix.shape
    totals, gene_totals = np.zeros(n_cells), np.zeros(n_genes)
    gaps = []
    for rows, columns, values in blocks.by_rows(matrix):
        require_counts(values, lambda i: place(rows[i], columns[i]), advice)  # noqa: B023
        if (missing := np.isnan(values)).any():
            gaps.append((rows[missing], columns[missing]))
            values = np.where(missing, 0, values)
        totals += np.bincount(rows, values, n_cells)
        gene_totals += np.bincount(columns, values, n_genes)
    if not gaps or not totals.any():
        return totals
    rows, columns = map(np.concatenate, zip(*gaps, strict=True))
    means = gene_totals / np.maximum(n_cells - np.bincount(columns, minlength=n_genes), 1)
    share = 1 - np.bincount(rows, means[columns], n_cells) / means.sum()
    return np.divide(totals, share, out=np.zeros(n_cells), where=totals > 0)


@dataclass(frozen=True)
class _Strata:
    """Cells that share a group and a size. `codes` gives each cell's stratum, or -1."""

    codes: np.ndarray
    cells: np.ndarray
    groups: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, groups: Groups, sizes: np.ndarray | None) -> "_Strata":
        sizes = np.ones(len(groups.codes)) if sizes is None else sizes
        kept = (groups.codes >= 0) & (sizes > 0)
        levels, level = np.unique(sizes[kept], return_inverse=True)
        codes = np.full(len(sizes), -1)
        found, codes[kept], cells = np.unique(
            groups.codes[kept] * len(levels) + level, return_inverse=True, return_counts=True
        )
        return cls(codes, cells, found // len(levels), levels[found % len(levels)])


def _pack(slots: np.ndarray, values: np.ndarray) -> np.ndarray:
    if (missing := np.isnan(values)).any():
        values = np.where(missing, np.float32(_GAP), values)
    return slots << _BITS | values.astype(np.int64)


def _tally(matrix: Any, start: int, stop: int, strata: _Strata) -> tuple[np.ndarray, ...]:
    """Gene (from `start`), stratum, value and number of cells of each bin, sorted in that order."""
    rows, columns, values = blocks.nonzeros(matrix, start, stop)
    n_strata = len(strata.cells)
    stratum = strata.codes[rows]
    packed = _pack((columns - start) * n_strata + stratum, values)
    bins, cells = np.unique(packed[stratum >= 0], return_counts=True)

    # The cells of a stratum that hold neither a count nor a gap hold zero.
    zeros = np.tile(strata.cells, stop - start)
    zeros -= np.bincount(bins >> _BITS, cells, len(zeros)).astype(np.int64)
    slots = np.flatnonzero(zeros)
    measured = bins & _GAP != _GAP
    bins = np.concatenate([slots << _BITS, bins[measured]])
    cells = np.concatenate([zeros[slots], cells[measured]])
    order = np.argsort(bins, kind="stable")
    bins = bins[order]
    return *np.divmod(bins >> _BITS, n_strata), bins & _GAP, cells[order]
