"""Walk a dense or sparse matrix in blocks of columns, at a cost in step with what it stores."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

# Entries in a block. The working memory is some hundred bytes for each.
BLOCK = 500_000


def column_ranges(matrix: Any, overhead: int = 1) -> Iterator[tuple[int, int]]:
    """Split the columns into runs of about one block, counting `overhead` more entries for each."""
    n_rows, n_columns = matrix.shape
    budget = BLOCK
    if isinstance(matrix, np.ndarray):
        stored = np.full(n_columns, n_rows)
    elif matrix.format == "csc":
        stored = np.diff(matrix.indptr)
    else:
        stored = np.zeros(n_columns, np.int64)
        for start in range(0, matrix.nnz, BLOCK):
            stored += np.bincount(matrix.indices[start : start + BLOCK], minlength=n_columns)
        # Each block searches every row, which must stay a small share of its work.
        budget = min(max(BLOCK, 20 * n_rows), 8 * BLOCK)
    block = (np.cumsum(stored.astype(np.int64) + overhead) - 1) // budget
    bounds = [0, *(np.flatnonzero(np.diff(block)) + 1).tolist(), n_columns]
    return pairwise(bounds)


def nonzeros(matrix: Any, start: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row, column and value of each entry in columns start:stop that is not zero.

    A sparse matrix is CSR or CSC with sorted indices.
    """
    if isinstance(matrix, np.ndarray):
        columns, rows = np.nonzero(matrix[:, start:stop].T != 0)
        columns += start
        return rows, columns, matrix[rows, columns]
    if matrix.format == "csc":
        stored: Any = slice(matrix.indptr[start], matrix.indptr[stop])
        rows = matrix.indices[stored]
        columns = np.repeat(np.arange(start, stop), np.diff(matrix.indptr[start : stop + 1]))
    else:
        # SciPy's column slice reads the whole matrix each time, which is quadratic over all blocks.
        first = _first_from(matrix, start)
        lengths = _first_from(matrix, stop) - first
        rows = np.repeat(np.arange(len(first)), lengths)
        stored = np.repeat(first - (np.cumsum(lengths) - lengths), lengths) + np.arange(len(rows))
        columns = matrix.indices[stored]
    found = rows.astype(np.int64, copy=False), columns.astype(np.int64), matrix.data[stored]
    if found[2].all():
        return found
    kept = found[2] != 0
    return found[0][kept], found[1][kept], found[2][kept]


def by_rows(matrix: Any) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Row, column and value of every entry that is not zero, in blocks of whole rows."""
    flipped = matrix.T
    for start, stop in column_ranges(flipped):
        columns, rows, values = nonzeros(flipped, start, stop)
        yield rows, columns, values


def _first_from(matrix: Any, column: int) -> np.ndarray:
    """Where each row of a CSR matrix reaches a column: a binary search of all rows at once."""
    position, ends = matrix.indptr[:-1].astype(np.int64), matrix.indptr[1:]
    for power in reversed(range(int(np.diff(matrix.indptr).max()).bit_length())):
        ahead = position + (1 << power)
        before = (ahead <= ends) & (matrix.indices.take(ahead - 1, mode="clip") < column)
        position = np.where(before, ahead, position)
    return position
