"""Many genes' fits as a few long columns, which are quick to send, store and search."""

import json
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cellnoise.analysis.gene_fit import GeneFit


class Layout(NamedTuple):
    """What genes' tables must share to be stacked. Text of any width has the dtype "U"."""

    table: str
    columns: tuple[str, ...]
    dtypes: tuple[str, ...]


@dataclass(frozen=True)
class Stack:
    """Tables of one layout, end to end: the batch's gene `genes[i]` has `lengths[i]` rows.

    `genes` ascends. A column is an array, or anything that gives one when sliced.
    """

    genes: np.ndarray
    lengths: np.ndarray
    columns: Sequence[Any]


@dataclass(frozen=True)
class Batch:
    """Fits of several genes. Each record is the JSON of a gene's name, group, seed and row."""

    records: list[str]
    stacks: dict[Layout, Stack]

    def __len__(self) -> int:
        return len(self.records)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for stack in self.stacks.values() for column in stack.columns)

    def select(self, genes: Sequence[int], tables: Container[str] | None = None) -> "Batch":
        """A copy of the genes at these ascending positions, reading only the span they cover."""
        stacks = {}
        for layout, stack in self.stacks.items():
            chosen = np.isin(stack.genes, genes)
            if not chosen.any() or (tables is not None and layout.table not in tables):
                continue
            first, last = np.flatnonzero(chosen)[[0, -1]]
            span = slice(stack.lengths[:first].sum(), stack.lengths[: last + 1].sum())
            rows = np.repeat(chosen[first : last + 1], stack.lengths[first : last + 1])
            stacks[layout] = Stack(
                np.searchsorted(genes, stack.genes[chosen]),
                stack.lengths[chosen],
                [column[span][rows] for column in stack.columns],
            )
        return Batch([self.records[gene] for gene in genes], stacks)

    def fits(self) -> Iterator[GeneFit]:
        tables: list[dict] = [{} for _ in self.records]
        for layout, stack in self.stacks.items():
            named = list(zip(layout.columns, stack.columns, strict=True))
            start = 0
            for gene, length in zip(stack.genes.tolist(), stack.lengths.tolist(), strict=True):
                rows = slice(start, start := start + length)
                tables[gene][layout.table] = {name: column[rows] for name, column in named}
        for record, own in zip(map(json.loads, self.records), tables, strict=True):
            yield GeneFit(record["gene"], record["group"], record["row"], own)


class Packer:
    """Collects fits, or whole batches, into one batch."""

    def __init__(self) -> None:
        self.records: list[str] = []
        self._parts: dict[Layout, list[tuple[Any, Any, Sequence]]] = defaultdict(list)
        self._layouts: dict[tuple, Layout] = {}

    def add_fit(self, fit: GeneFit, seed: int) -> None:
        """Add one gene. A fit that cannot be stored raises, and leaves nothing behind."""
        record = _to_json({"gene": fit.gene, "group": fit.group, "seed": seed, "row": fit.row})
        parts = []
        for name, table in fit.tables.items():
            columns = list(table.values())
            shapes = {column.shape for column in columns} or {(0,)}
            if len(shapes) > 1 or len(length := shapes.pop()) != 1:
                raise ValueError(f"the columns of {name!r} are not vectors of one length")
            kind = (name, tuple(table), tuple([column.dtype for column in columns]))
            layout = self._layouts.get(kind) or self._layouts.setdefault(kind, _layout(*kind))
            parts.append((layout, length, columns))
        for layout, length, columns in parts:
            self._parts[layout].append(((len(self.records),), length, columns))
        self.records.append(record)

    def add_batch(self, batch: Batch) -> None:
        for layout, stack in batch.stacks.items():
            part = (stack.genes + len(self.records), stack.lengths, stack.columns)
            self._parts[layout].append(part)
        self.records += batch.records

    def pack(self) -> Batch:
        stacks = {}
        for layout, parts in self._parts.items():
            genes, lengths, tables = zip(*parts, strict=True)
            columns = [np.concatenate(pieces) for pieces in zip(*tables, strict=True)]
            stacks[layout] = Stack(np.concatenate(genes), np.concatenate(lengths), columns)
        return Batch(self.records, stacks)


_to_json = json.JSONEncoder(default=lambda number: number.item()).encode


def _layout(table: str, columns: tuple[str, ...], dtypes: tuple[np.dtype, ...]) -> Layout:
    for name, dtype in zip(columns, dtypes, strict=True):
        if dtype.kind not in "biufUO":
            raise TypeError(f"the column {name!r} of {table!r} holds {dtype}, not numbers or text")
    return Layout(table, columns, tuple("U" if each.kind == "U" else each.name for each in dtypes))
