"""Two reporters of one promoter, measured in the same cells."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cellnoise.data.entries import listed
from cellnoise.data.files import open_table
from cellnoise.data.options import ReadOptions
from cellnoise.data.per_cell import describes_cells
from cellnoise.data.request import Request
from cellnoise.errors import InputError


def read_reporters(
    source: Any,
    *,
    columns: str | Iterable[str] | None = None,
    group: str | Iterable[str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> dict[str, np.ndarray]:
    """Read a table with a row a cell and a column for each of two reporters.

    Args:
        source: A path or a DataFrame.
        columns: The two reporters, if other columns hold measurements too.
        group: The columns that name each cell's group. Default: a lone column of repeated names.
        sheet, decimal: As for `read`.

    Returns:
        For each group ("" if there are none), an array of shape (cells, 2). Cells that lack either
        value are left out.
    """
    options = ReadOptions(columns=columns, group=group, sheet=sheet, decimal=decimal)
    table = open_table(source, [], sheet=sheet, decimal=decimal)
    everything = range(len(table.header))
    if not options.group:
        worded = filter(table.is_text, everything)
        repeating = [c for c in worded if 2 * len(set(table.text(c))) <= len(table)]
        if len(repeating) > 1:
            names = listed(table.names[column] for column in repeating)
            raise InputError(f"The cells may be grouped by {names}. Choose with --group.")
        options = ReadOptions(columns=options.columns, group=[table.names[c] for c in repeating])
    request = Request(options)
    chosen = [table.column(name) for name in options.columns]
    if not chosen:
        chosen = [
            c for c in everything if c not in request.reserved(table) and not table.is_text(c)
        ]
        if len(chosen) > 2:
            chosen = [column for column in chosen if not describes_cells(table, column)]
    if len(set(chosen)) != 2 or len(chosen) != 2:
        raise InputError(f"Name the two reporters with --columns, from {listed(table.names, 16)}.")
    values, groups = table.matrix(chosen), request.groups(table)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"{table.place(row, chosen[column])} is infinite.")
    complete = ~np.isnan(values).any(axis=1)
    return {name: values[complete & (groups.codes == i)] for i, name in enumerate(groups.labels)}
