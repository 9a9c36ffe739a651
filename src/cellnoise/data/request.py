"""What a reader is asked for, and the groups that it sorts rows into."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cellnoise.data.entries import listed, lookalikes, unique
from cellnoise.data.limits import MAX_GROUPS, require_at_most
from cellnoise.data.options import ReadOptions
from cellnoise.data.table import Table
from cellnoise.errors import InputError


@dataclass(frozen=True)
class Groups:
    """Row i belongs to the group `labels[codes[i]]`, or to none if its code is -1."""

    codes: np.ndarray
    labels: list[str]


@dataclass(frozen=True)
class Request:
    """The reading of one source.

    Attributes:
        gene: The name for a gene that the source does not name.
        condition: The source's name, where it is one of several.
        notes, conditions: Filled by the readers; see Dataset.
    """

    options: ReadOptions
    gene: str = "gene"
    condition: str = ""
    notes: list[str] = field(default_factory=list)
    conditions: dict[str, str] = field(default_factory=dict)

    def refuse(self, kind: str, *unusable: str) -> None:
        """Stop if an option was given that would have no effect."""
        for name in unusable:
            if getattr(self.options, name):
                raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}.")

    def reserved(self, table: Table) -> set[int]:
        """The columns that options have given another job than holding counts."""
        options = self.options
        named = (*options.group, *options.ignore, options.replicate, options.size_column)
        return {table.column(name) for name in named if name}

    def leave_out(self, table: Table, columns: list[int], advice: str = "") -> None:
        if columns:
            names = listed(table.names[column] for column in columns)
            self.notes.append(f"Left out the column{'s' * (len(columns) > 1)} {names}{advice}.")

    def unique_genes(self, genes: list[str]) -> list[str]:
        renamed = unique(genes)
        if changed := [new for new, old in zip(renamed, genes, strict=True) if new != old]:
            self.notes.append(f"Repeated gene names were kept apart as {listed(changed)}.")
        return renamed

    def mention_lookalikes(self, kind: str, names: Iterable[str]) -> None:
        if alike := lookalikes(names):
            self.notes.append(f"The {kind} {listed(alike)} are spelled alike, but kept apart.")

    def one_group(self, rows: int) -> Groups:
        self.conditions[self.condition] = self.condition
        return Groups(np.zeros(rows, np.int64), [self.condition])

    def groups(self, table: Table) -> Groups:
        """Sort rows by the columns of --group and --replicate, in order of first appearance."""
        options = self.options
        names = [*options.group, *([options.replicate] if options.replicate else [])]
        if not names:
            return self.one_group(len(table))
        parts = pd.DataFrame(dict(enumerate(table.text(table.column(name)) for name in names)))
        named = (parts != "").all(axis=1).to_numpy()
        if not named.any():
            raise InputError(f"No row has an entry in {listed(names)}.")
        if not named.all():
            self.notes.append(
                f"Left out {(~named).sum():,} of the rows for lack of {listed(names)}"
                f" (first: row {table.body.index[named.argmin()]})."
            )
        codes = np.full(len(table), -1)
        codes[named], found = pd.MultiIndex.from_frame(parts[named]).factorize()
        require_at_most(len(found), MAX_GROUPS, "groups")
        split = len(options.group)
        conditions = [_path(self.condition, ":".join(entry[:split])) for entry in found]
        labels = unique(
            _path(c, *entry[split:]) for c, entry in zip(conditions, found, strict=True)
        )
        self.conditions.update(zip(labels, conditions, strict=True))
        self.mention_lookalikes("groups", labels)
        return Groups(codes, labels)

    def sizes(self, table: Table) -> np.ndarray | None:
        """The entries of --size-column, with NaN for gaps."""
        if not self.options.size_column:
            return None
        column = table.column(self.options.size_column)
        sizes = table.numbers(column)
        if (bad := (sizes <= 0) | np.isinf(sizes)).any():
            row = int(bad.argmax())
            raise InputError(f"{table.place(row, column)}: {sizes[row]:g} is not a cell's size.")
        return sizes


def _path(*parts: str) -> str:
    return "/".join(filter(None, parts))
