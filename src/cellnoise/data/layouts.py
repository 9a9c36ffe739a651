"""Recognise a table's layout, or say that it is ambiguous."""

import re
from collections.abc import Sequence

from cellnoise.data.entries import CELL
from cellnoise.data.histograms import FREQUENCY, bin_column
from cellnoise.data.observation import STATISTICS
from cellnoise.data.per_cell import COUNT, MRNA, PROTEIN, describes_cells, gene_column
from cellnoise.data.request import Request
from cellnoise.data.summaries import is_table_s6
from cellnoise.data.table import Table
from cellnoise.errors import InputError

_STATISTIC = re.compile(r"(.*_)?(mean|variance|fano|sd|cv)(_.*)?")
_CELL_NAME = re.compile(r"[ACGT]{10,}|(?i:cell|^c\d+$|^sample|^well|^[SE]RR\d|^GSM\d)|^V?\d+$")
_GENE_NAME = re.compile(r"^(ENS[A-Z]*[GT]|FBgn|WBGene|AT\dG)\d|(?i:^gene|^g\d+$)")


def guess_layout(table: Table, request: Request) -> str:
    options, reserved = request.options, request.reserved(table)
    if is_table_s6(table) or not set(STATISTICS).isdisjoint(table.keys):
        return "summaries"
    label = gene_column(table, reserved)
    free = [c for c in range(len(table.header)) if c != label and c not in reserved]
    numeric = [column for column in free if not table.is_text(column)]
    if not numeric:
        raise InputError("No column holds numbers.")
    if _is_histogram(table, numeric):
        return "histogram"
    species = options.mrna or options.protein
    if label is not None:
        if species or any(_holds_molecules(table.keys[column]) for column in numeric):
            return "long"
        if len(numeric) < 20 and any(_STATISTIC.fullmatch(table.keys[c]) for c in numeric):
            return "summaries"
        repeated = 2 * len(set(table.text(label))) <= len(table)
        return "long" if repeated else "genes-by-cells"
    if species or options.group or options.size_column or table.find(CELL) is not None:
        return "cells-by-genes"
    if not any(table.header) and len(table.header) > 1:
        raise _ambiguous("The table has no header", "cells-by-genes", "genes-by-cells", "histogram")
    if 0 in free and table.is_text(0):
        return _by_names(table, numeric)
    names = [table.header[column] for column in numeric]
    like_cells = all(_CELL_NAME.search(name) and not name.isdecimal() for name in names)
    if like_cells and len(names) >= 5 and not options.columns:
        reason = f"Columns such as {names[-1]!r} look like cells, but no column names genes"
        raise _ambiguous(reason, "cells-by-genes", "genes-by-cells")
    first = numeric[0]
    if len(numeric) > 1 and table.counts_up(first) and table.numbers(first)[0] == 0:
        named = table.header[first] and not re.fullmatch(r"index|id|row", table.keys[first])
        if named and not options.columns and not re.match("time|frame", table.keys[first]):
            reason = f"{table.names[first]!r} may number the cells or a histogram's bins"
            raise _ambiguous(reason, "cells-by-genes", "histogram")
    return "cells-by-genes"


def _holds_molecules(key: str) -> bool:
    return any(pattern.fullmatch(key) for pattern in (MRNA, PROTEIN, COUNT))


def _is_histogram(table: Table, numeric: list[int]) -> bool:
    if not 1 < len(numeric) < 200 or (bins := bin_column(table, numeric)) is None:
        return False
    if not any(table.header):
        # Cells are numbered in the first column, never in the second.
        return numeric == [0, 1] and bins == 1 and len(table) >= 5
    if any(FREQUENCY.fullmatch(table.keys[c]) and not table.counts_up(c) for c in numeric):
        return True
    return _holds_molecules(table.keys[bins]) and table.counts_up(bins)


def _by_names(table: Table, numeric: list[int]) -> str:
    """The layout of a table whose first column holds names."""
    rows, columns = table.text(0).tolist(), [table.header[column] for column in numeric]
    if 2 * len(set(rows)) <= len(rows) or any(_holds_molecules(table.keys[c]) for c in numeric):
        return "cells-by-genes"
    evidence = _cell_likeness(rows) - _cell_likeness(columns)
    if not evidence and len(numeric) < 20:
        evidence = any(describes_cells(table, column) for column in numeric)
    if not evidence:
        reason = f"Rows such as {rows[0]!r} may be cells or genes"
        raise _ambiguous(reason, "cells-by-genes", "genes-by-cells")
    return "cells-by-genes" if evidence > 0 else "genes-by-cells"


def _cell_likeness(names: Sequence[str]) -> int:
    """1 for names that look like cells', -1 for names that look like genes', and otherwise 0."""
    sample = names[:: 1 + len(names) // 200]
    for pattern, likeness in ((_GENE_NAME, -1), (_CELL_NAME, 1)):
        if sum(bool(pattern.search(name)) for name in sample) > 0.9 * len(sample):
            return likeness
    # Many names with one beginning are a sample's cells.
    return int(len(names) >= 20 and len({name[:5] for name in sample}) == 1)


def _ambiguous(reason: str, *layouts: str) -> InputError:
    choices = " or ".join(f"--layout {layout}" for layout in layouts)
    return InputError(f"{reason}, so the layout is ambiguous. Give {choices}.")
