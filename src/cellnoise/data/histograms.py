"""Histograms: how many cells, or what fraction of them, hold each count."""

import dataclasses
import re
from functools import partial

import numpy as np

from cellnoise.data.counts import observe_counts, observe_protein, require_counts
from cellnoise.data.limits import MAX_CELLS, require_at_most
from cellnoise.data.observation import Counts, Observation
from cellnoise.data.per_cell import COUNT, MRNA, PROTEIN, gene_column, gene_names, protein_values
from cellnoise.data.records import rows_by_gene
from cellnoise.data.request import Request
from cellnoise.data.table import Table
from cellnoise.errors import InputError

FREQUENCY = re.compile(
    r"((n|no|num|number|fraction|percent)_?(of_)?)?cells|cell_counts?|freq(uency)?|fraction"
    r"|proportion|prob(ability)?|percent(age)?|density"
)


def read_histogram(table: Table, request: Request) -> list[Observation]:
    options = request.options
    request.refuse("a histogram", "size_column", "depth")
    reserved = request.reserved(table)
    label = gene_column(table, reserved)
    free = [c for c in range(len(table.header)) if c != label and c not in reserved]
    numeric = [column for column in free if not table.is_text(column)]
    chosen = options.mrna or options.protein
    bins = table.column(chosen[0]) if chosen else bin_column(table, numeric)
    heights = [table.column(name) for name in options.columns]
    others = [column for column in numeric if column != bins]
    heights = heights or [c for c in others if FREQUENCY.fullmatch(table.keys[c])][:1]
    heights = heights or [column for column in others if table.header[column]] or others
    if bins is None or not heights or (label is not None and len(heights) > 1):
        raise InputError(
            "A histogram needs a column of counts and a column of cells. Head them 'count' and"
            " 'cells', or give the counts' column with --mrna, by name or as 1 or 2."
        )
    request.leave_out(table, [c for c in free if c not in (bins, *heights)], " (see --group)")
    if not table.header[bins]:
        request.notes.append(f"Read as a histogram, with the counts in column {bins + 1}.")

    is_protein = bool(options.protein or PROTEIN.fullmatch(table.keys[bins]))
    if is_protein:
        values = protein_values(table, bins, request)
    else:
        request.refuse("a histogram of mRNA", "protein_scale")
        values = table.numbers(bins)
        require_counts(values, partial(table.place, column=bins))

    groups, genes = request.groups(table), gene_names(table, label, request)
    names = request.unique_genes([table.names[column] for column in heights])
    observations = []
    for column, name in zip(heights, names, strict=True):
        weights = table.numbers(column)
        if (bad := (weights < 0) | ((weights > 0) & np.isnan(values))).any():
            raise InputError(
                f"{table.place(int(bad.argmax()), column)}: a histogram's row needs a count, and"
                " a number of cells that is not negative."
            )
        for gene, group, rows in rows_by_gene(genes, groups):
            empty = Observation(name if len(heights) > 1 else gene, group)
            filled = rows[weights[rows] > 0]
            filled = filled[np.argsort(values[filled], kind="stable")]
            if (again := np.diff(values[filled]) == 0).any():
                raise InputError(
                    f"{table.place(filled[again.argmax() + 1], bins)} repeats a count. Give --group"
                    " for several histograms, or --layout cells-by-genes if a row is a cell."
                )
            # A column may end early, but a gap within it leaves the histogram unknown.
            gaps = rows[np.isnan(weights[rows]) & (values[rows] < values[filled].max(initial=0))]
            if len(gaps):
                problem = f"{table.place(gaps[0], column)} is empty; write 0 for no cells"
                observations.append(dataclasses.replace(empty, problem=problem))
                continue
            cells = _whole_cells(weights[filled], options.cells, table.names[column])
            if is_protein:
                levels = np.repeat(values[filled], cells)
                observations.append(observe_protein(empty, None, levels, options.protein_unit))
            else:
                counts = Counts(values[filled][cells > 0].astype(np.int64), cells[cells > 0])
                observations.append(observe_counts(empty.gene, group, counts))
    return observations


def bin_column(table: Table, columns: list[int]) -> int | None:
    """The column of molecule counts: the one so named, or else the only one that always rises."""
    for pattern in (MRNA, PROTEIN, COUNT):
        if named := [column for column in columns if pattern.fullmatch(table.keys[column])]:
            # A column headed "count" may count cells, so one that rises instead is preferred.
            rivals = [c for c in columns if table.header[c] and _rises(table, c)]
            doubtful = pattern is COUNT and not _rises(table, named[0]) and len(rivals) == 1
            return rivals[0] if doubtful and table.find(FREQUENCY) is None else named[0]
    rising = [c for c in columns if _rises(table, c) and not FREQUENCY.fullmatch(table.keys[c])]
    return rising[0] if len(rising) == 1 else None


def _rises(table: Table, column: int) -> bool:
    return bool((np.diff(table.parse(column)[0]) > 0).all())


def _whole_cells(weights: np.ndarray, cells: int | None, name: str) -> np.ndarray:
    """Numbers of cells, from numbers of cells or from fractions or percentages of `cells`."""
    total = weights.sum()
    require_at_most(total, MAX_CELLS, "cells")
    whole = (weights == np.floor(weights)).all() and "percent" not in name.lower()
    if not len(weights) or (whole and cells in (None, total)):
        return weights.astype(np.int64)
    if not (abs(total - 1) < 0.05 or abs(total - 100) < 5):
        raise InputError(
            f"{name!r} adds up to {total:g}. It must hold whole numbers of cells (see --decimal"
            " for 1.234), or else, with --cells, fractions or percentages."
        )
    if cells is None:
        raise InputError(f"{name!r} holds fractions. Give the number of cells with --cells.")
    # Rounding the running total keeps the number of cells exact, and a thin tail in place.
    return np.diff(np.round(np.cumsum(weights) / total * cells), prepend=0).astype(np.int64)
