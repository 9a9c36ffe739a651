"""Everything that was read from an input."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cellnoise.data.lifetimes import Lifetimes, with_lifetimes
from cellnoise.data.matrix import Matrix
from cellnoise.data.observation import Key, Observation
from cellnoise.data.summaries import summary_table
from cellnoise.options import chosen_genes


@dataclass(frozen=True)
class Listed:
    """Observations that are few or small enough to hold all at once."""

    held: Sequence[Observation]

    @property
    def keys(self) -> list[Key]:
        return [(observation.gene, observation.group) for observation in self.held]

    def observations(self, wanted: Set[Key]) -> Iterator[Observation]:
        return (o for o in self.held if (o.gene, o.group) in wanted)

    def content(self) -> Iterator[Any]:
        for o in self.held:
            yield o.gene, o.group, o.cells, o.protein_unit, o.problem, sorted(o.held_out)
            yield sorted(o.statistics.items()), sorted(o.errors.items())
            yield from (o.mrna, o.protein)
            if o.counts is not None:
                yield from (o.counts.values, o.counts.cells, o.counts.sizes)


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """The observations of each gene in each group. Iterating makes them one block at a time.

    Attributes:
        name: The name of the input.
        keys: Each (gene, group), in the order of the input and of iteration.
        conditions: The condition of each group. They differ only where there are replicates.
        notes: What was assumed or left out, in sentences.
    """

    name: str
    keys: list[Key]
    conditions: Mapping[str, str]
    notes: list[str]
    _parts: Sequence[Matrix | Listed]
    _lifetimes: Lifetimes
    # Shared by every selection from one input.
    _remembered: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[Observation]:
        wanted = set(self.keys)
        for part in self._parts:
            for observation in part.observations(wanted):
                yield with_lifetimes(observation, self._lifetimes)

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {len(self.genes):,} genes, {len(self.groups):,} groups>"

    @property
    def genes(self) -> list[str]:
        return list(dict.fromkeys(gene for gene, _ in self.keys))

    @property
    def groups(self) -> list[str]:
        """The groups' labels; [""] if the cells are not grouped."""
        return list(dict.fromkeys(group for _, group in self.keys))

    @property
    def whole_matrix(self) -> bool:
        return all(isinstance(part, Matrix) and part.whole for part in self._parts)

    @property
    def checksum(self) -> str:
        """SHA-256 of what was read, after the options and before any genes were selected."""
        if not self._remembered:
            digest = hashlib.sha256(repr((self.conditions, self._lifetimes)).encode())
            for part in self._parts:
                for item in part.content():
                    is_array = isinstance(item, np.ndarray)
                    digest.update(
                        np.ascontiguousarray(item).data if is_array else repr(item).encode()
                    )
            self._remembered["checksum"] = digest.hexdigest()
        return self._remembered["checksum"]

    def select(self, genes: str | Iterable[str]) -> "Dataset":
        """Only these genes, in the input's order. Depths stay those taken from all genes."""
        chosen = chosen_genes(genes, self.genes)
        return self._where(lambda key: key[0] in chosen)

    def subset(self, keys: Iterable[Key]) -> "Dataset":
        """Only these pairs of gene and group, in the input's order."""
        return self._where({(gene, group) for gene, group in keys}.__contains__)

    def summaries(self) -> pd.DataFrame:
        """A row of statistics for each gene and group. `read` accepts this table."""
        return summary_table(self)

    def _where(self, keep: Callable[[Key], bool]) -> "Dataset":
        return dataclasses.replace(self, keys=list(filter(keep, self.keys)))
