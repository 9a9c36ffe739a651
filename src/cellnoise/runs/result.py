"""A run's results, in memory or in a folder."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.data.observation import Key
from cellnoise.errors import InputError, unknown
from cellnoise.runs.annotate import annotate
from cellnoise.runs.batch import Batch
from cellnoise.runs.batch_file import open_batch
from cellnoise.runs.folder import Writer, batch_paths, claim, read_manifest
from cellnoise.runs.provenance import Provenance
from cellnoise.runs.writing import csv_bytes

if TYPE_CHECKING:
    import xarray as xr

SUMMARY_COLUMNS = ("gene", "quantity", "mean", "sd", "q05", "q50", "q95")
GENES_COLUMNS = ("gene", "status", "reason", "ess", "tolerance", "simulations", "seconds")
GENES_AT_ONCE = 500


def load(folder: str | PathLike) -> "Result":
    """Open a result folder, finished or not. Posteriors stay on disk until they are asked for."""
    path = Path(folder).absolute()
    return Result(*read_manifest(Path(folder)), batch_paths(path), path)


class Result:
    """The fits of a run's genes. `result["dnaK"]` is one gene's, in ArviZ's layout.

    Attributes:
        provenance: How it was made: `settings`, `seed`, `input`, `checksum`, `notes`,
            `conditions`, `time_unit`, `package_version` and `format_version`.
        keys: The finished (gene, group) pairs, in the input's order. The group is "" if none.
        pending: The pairs that were asked for but are not finished.
        folder: Where it is saved, or None.
    """

    def __init__(
        self,
        provenance: Provenance,
        asked: Sequence[Key],
        batches: Sequence[Batch | Path],
        folder: Path | None = None,
    ) -> None:
        self.provenance, self.folder, self._batches = provenance, folder, batches
        self._records: dict[Key, dict[str, Any]] = {}
        self._places: dict[Key, tuple[int, int]] = {}
        for number in range(len(batches)):
            with self._open(number, tables=()) as batch:
                records = json.loads(f"[{','.join(batch.records)}]")
            for position, record in enumerate(records):
                key = record["gene"], record["group"]
                self._records[key], self._places[key] = record, (number, position)
        self.keys = [key for key in asked if key in self._records]
        self.pending = [key for key in asked if key not in self._records]
        self._grouped = any(group for _, group in asked)

    def __repr__(self) -> str:
        counts = {**self.genes["status"].value_counts(), "pending": len(self.pending)}
        statuses = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
        return f"<cellnoise result of {self.provenance['input']}: {statuses}>"

    @cached_property
    def genes(self) -> pd.DataFrame:
        """Each finished gene's status and diagnostics, as in `genes.csv`."""
        records = [self._records[key] for key in self.keys]
        table = pd.DataFrame([record["row"] for record in records])
        table["seed"] = np.array([record["seed"] for record in records], np.int64)
        return self._labelled(table, np.arange(len(records)), GENES_COLUMNS)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each gene and quantity, as in `summary.csv`."""
        parts = []
        for indices, batch in self._gather(self.keys, tables={"summary"}):
            for layout, stack in batch.stacks.items():
                columns = dict(zip(layout.columns, stack.columns, strict=True))
                parts.append(pd.DataFrame(columns, np.repeat(indices[stack.genes], stack.lengths)))
        # Sorted by first gene, so that the order of columns does not depend on who finished first.
        parts = sorted((part for part in parts if len(part)), key=lambda part: part.index.min())
        table = pd.concat(parts or [pd.DataFrame()]).sort_index(kind="stable")
        return self._labelled(table, table.index.to_numpy(int), SUMMARY_COLUMNS)

    def fit(self, gene: str, group: str | None = None) -> GeneFit:
        """All that is kept of one gene. The group is needed only if the gene is in several."""
        ((_, batch),) = self._gather([self._find(gene, group)])
        return next(batch.fits())

    def fits(self) -> Iterator[GeneFit]:
        """Every finished gene in order, with a few hundred in memory at a time."""
        for keys in _in_parts(self.keys):
            found: dict[int, GeneFit] = {}
            for indices, batch in self._gather(keys):
                found.update(zip(indices.tolist(), batch.fits(), strict=True))
            yield from (found[index] for index in range(len(keys)))

    def __getitem__(self, name: str | Key) -> "xr.DataTree":
        from cellnoise.runs.datatree import to_datatree

        fit = self.fit(*name) if isinstance(name, tuple) else self.fit(name)
        return to_datatree(fit, self._records[fit.gene, fit.group]["seed"], self.provenance)

    def __iter__(self) -> Iterator[str]:
        """The finished genes' names, each once."""
        return iter(dict.fromkeys(gene for gene, _ in self.keys))

    def annotate(self, adata: Any) -> None:
        """Write estimates and statuses into `adata.var`, and the provenance into `adata.uns`."""
        annotate(adata, self.genes, self.summary, self.provenance)

    def save(self, folder: str | PathLike) -> None:
        """Write the result to a new folder, or add it to a folder of the same run."""
        with claim(Path(folder), self.provenance, [*self.keys, *self.pending]) as writer:
            there = set(load(folder).keys)
            with writer:
                for keys in _in_parts([key for key in self.keys if key not in there]):
                    writer.add([batch for _, batch in self._gather(keys)])
            load(folder).write_tables(writer)
        self.folder = Path(folder).absolute()

    def write_tables(self, writer: Writer) -> None:
        for name, table in ("summary.csv", self.summary), ("genes.csv", self.genes):
            writer.write(name, csv_bytes(table))

    def _open(self, number: int, tables: Collection[str] | None) -> AbstractContextManager[Batch]:
        if isinstance(batch := self._batches[number], Path):
            return open_batch(batch, self.provenance, tables)
        return nullcontext(batch)

    def _gather(
        self, keys: Sequence[Key], tables: Collection[str] | None = None
    ) -> Iterator[tuple[np.ndarray, Batch]]:
        """These genes, a batch at a time, with their indices in `keys`."""
        wanted = defaultdict(list)
        for index, key in enumerate(keys):
            number, position = self._places[key]
            wanted[number].append((position, index))
        for number, pairs in wanted.items():
            positions, indices = zip(*sorted(pairs), strict=True)
            with self._open(number, tables) as batch:
                chosen = batch.select(positions, tables)
            yield np.array(indices), chosen

    def _labelled(
        self, table: pd.DataFrame, indices: np.ndarray, first: Sequence[str]
    ) -> pd.DataFrame:
        """The table with each row's gene and group, and with the fixed columns first."""
        genes, groups = np.array(self.keys, object).reshape(-1, 2)[indices].T
        labels = {"gene": genes, "group": groups} if self._grouped else {"gene": genes}
        table = table.reset_index(drop=True).assign(**labels)
        return table.reindex(columns=list(dict.fromkeys([*first, *labels, *table.columns])))

    def _find(self, gene: str, group: str | None) -> Key:
        if (key := (gene, group or "")) in self._records:
            return key
        asked = [*self.keys, *self.pending]
        groups = [each for name, each in asked if name == gene]
        if not groups:
            raise unknown("gene", gene, (name for name, _ in asked))
        if group is None and len(groups) > 1:
            raise InputError(
                f"{gene!r} was fitted in {len(groups)} groups. Name one, as in"
                f" result[{gene!r}, {groups[0]!r}]."
            )
        if group is not None and group not in groups:
            raise unknown("group", group, groups)
        if (key := (gene, group or groups[0])) not in self._records:
            raise InputError(f"{gene!r} is not finished. The run's command resumes it.")
        return key


def _in_parts(keys: Sequence[Key]) -> Iterator[Sequence[Key]]:
    return (keys[start : start + GENES_AT_ONCE] for start in range(0, len(keys), GENES_AT_ONCE))
