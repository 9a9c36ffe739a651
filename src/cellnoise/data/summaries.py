"""Tables with a row of statistics for each gene: cellnoise's own, and Taniguchi's Table S6."""

import dataclasses
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from cellnoise.data.limits import MAX_CELLS, MAX_OBSERVATIONS, require_at_most
from cellnoise.data.observation import MOMENTS, STATISTICS, Observation
from cellnoise.data.options import MINUTES_IN, ReadOptions
from cellnoise.data.per_cell import gene_column, gene_names
from cellnoise.data.request import Request
from cellnoise.data.table import Table
from cellnoise.errors import InputError

ERRORS = tuple(f"{name}_se" for name in STATISTICS)
# Columns that only some inputs need, with the value that an empty entry stands for.
_REMARKS = {"held_out": "", "protein_unit": "molecules", "problem": ""}
# In Table S6 the two columns for the variance hold a standard deviation and its error.
_TABLE_S6 = {
    "mrna_mean": "mean_rna_fish",
    "mrna_mean_se": "mean_err_rna_fish",
    "mrna_fano": "fano_rna_fish",
    "mrna_fano_se": "fano_err_rna_fish",
    "protein_mean": "mean_protein",
    "protein_mean_se": "mean_err_protein",
    "protein_variance": "sd_protein",
    "protein_variance_se": "sd_err_protein",
    "correlation": "correlation_rna_and_protein",
    "correlation_se": "correlation_err_rna_and_protein",
    "mrna_lifetime": "life_time_rnaseq",
}


def is_table_s6(table: Table) -> bool:
    return {"mean_protein", "sd_protein"} <= set(table.keys)


def read_summaries(table: Table, request: Request) -> list[Observation]:
    request.refuse("a table of summaries", "size_column", "depth", "mrna", "protein", "columns")
    require_at_most(len(table), MAX_OBSERVATIONS, "rows of summaries")
    reserved = request.reserved(table)
    if "group" in table.keys and not request.options.group:
        if (column := table.column("group")) not in reserved and (table.text(column) != "").any():
            options = dataclasses.replace(request.options, group="group")
            request = dataclasses.replace(request, options=options)
        reserved.add(column)
    options = request.options
    label, columns = _find_columns(table, request, reserved)
    remarks = {name: table.text(columns.pop(name)) for name in _REMARKS if name in columns}
    if is_table_s6(table):
        remarks["held_out"] = np.full(len(table), "correlation")
    values, problems = _checked_numbers(table, columns)
    numbers = _converted(values, options, is_table_s6(table))

    groups, genes = request.groups(table), gene_names(table, label, request)
    kept = (groups.codes >= 0) & (genes != "")
    for code in range(len(groups.labels)):
        own = kept & (groups.codes == code)
        genes[own] = request.unique_genes(genes[own].tolist())
    observations = []
    for row in np.flatnonzero(kept).tolist():
        found = {name: v[row] for name, v in numbers.items() if math.isfinite(v[row])}
        said = _REMARKS | {name: text[row] for name, text in remarks.items() if text[row]}
        statistics = {name: found[name] for name in STATISTICS if name in found}
        problem = said["problem"] or problems[row]
        if not problem and statistics.keys().isdisjoint(MOMENTS):
            problem = "no statistic is given"
        unit = options.protein_unit if options.protein_scale else said["protein_unit"].lower()
        if unit not in ("molecules", "fluorescence", "arbitrary"):
            problem = f"protein_unit is {unit!r}, not molecules, fluorescence or arbitrary"
        observations.append(
            Observation(
                genes[row],
                groups.labels[groups.codes[row]],
                statistics,
                errors={name: found[f"{name}_se"] for name in statistics if f"{name}_se" in found},
                held_out=frozenset(said["held_out"].lower().split()) & frozenset(statistics),
                cells=int(found["cells"]) if "cells" in found else options.cells,
                protein_unit=unit,
                problem=problem,
            )
        )
    return observations


def _find_columns(
    table: Table, request: Request, reserved: set[int]
) -> tuple[int | None, dict[str, int]]:
    """The column of genes, and the others by their names in our own table."""
    table_s6 = is_table_s6(table)
    spelled = _TABLE_S6 if table_s6 else {n: n for n in ("cells", *STATISTICS, *ERRORS, *_REMARKS)}
    keys = ["" if column in reserved else key for column, key in enumerate(table.keys)]
    if twice := [key for key in spelled.values() if keys.count(key) > 1]:
        raise InputError(f"Two columns are named {twice[0]!r}. Remove one.")
    columns = {name: keys.index(key) for name, key in spelled.items() if key in keys}
    label = gene_column(table, reserved)
    if label is None and not table.header[0] and table.is_text(0):
        label = 0
    if columns.keys().isdisjoint(MOMENTS) or (label is None and len(table) > 1):
        raise InputError(
            f"A table of summaries needs the column gene and some of {', '.join(MOMENTS)}."
            f" This one has: {', '.join(table.names[:16])}. For other layouts, give --layout."
        )
    if not table_s6:
        used = {*columns.values(), *reserved, label}
        unused = [column for column in range(len(keys)) if column not in used]
        request.leave_out(table, unused, ": not among the names of statistics")
    return label, columns


def _converted(
    values: dict[str, np.ndarray], options: ReadOptions, table_s6: bool
) -> dict[str, list[float]]:
    """The columns in molecules and minutes, with variances for Table S6's standard deviations."""
    if table_s6 and "protein_variance" in values:
        deviation = values["protein_variance"]
        values["protein_variance"] = deviation**2
        if "protein_variance_se" in values:
            values["protein_variance_se"] *= 2 * deviation
    minutes, scale = 1 if table_s6 else MINUTES_IN[options.time_unit], options.units_per_protein
    factors = {"protein_mean": 1 / scale, "protein_variance": scale**-2}
    factors |= {"mrna_lifetime": minutes, "protein_lifetime": minutes}
    return {n: (v * factors.get(n.removesuffix("_se"), 1)).tolist() for n, v in values.items()}


def summary_table(observations: Iterable[Observation]) -> pd.DataFrame:
    """The table that `read_summaries` reads. Columns past the statistics appear only if used."""
    rows = [
        {"gene": o.gene, "group": o.group, "cells": o.cells, **o.statistics}
        | {f"{name}_se": error for name, error in o.errors.items()}
        | {"held_out": " ".join(sorted(o.held_out)), "protein_unit": o.protein_unit}
        | {"problem": o.problem}
        for o in observations
    ]
    table = pd.DataFrame(rows, columns=["gene", "group", "cells", *STATISTICS, *ERRORS, *_REMARKS])
    unused = [name for name in ERRORS if table[name].isna().all()]
    unused += [
        name for name, usual in {"group": "", **_REMARKS}.items() if all(table[name] == usual)
    ]
    return table.astype({"cells": "Int64", **dict.fromkeys(STATISTICS, float)}).drop(columns=unused)


def _checked_numbers(
    table: Table, columns: dict[str, int]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The numbers in each column, and for each row what is impossible about it."""
    values, problems = {}, [""] * len(table)
    for name, column in columns.items():
        numbers, is_text = table.parse(column)
        if name == "cells":
            need = f"a whole number from 2 to {MAX_CELLS:,}"
            bad = (numbers < 2) | (numbers > MAX_CELLS) | (numbers > np.floor(numbers))
        elif name == "correlation":
            need, bad = "between -1 and 1", abs(numbers) > 1
        elif name.endswith(("mean", "lifetime")):
            need, bad = "a positive number", numbers <= 0
        else:
            need, bad = "a number of at least 0", numbers < 0
        bad |= is_text | (abs(numbers) > 1e100)
        if bad.any():
            shown = table.text(column)
            for row in np.flatnonzero(bad):
                entry = repr(shown[row]) if is_text[row] else f"{numbers[row]:g}"
                problems[row] = problems[row] or f"{name} is {entry}, but must be {need}"
        values[name] = np.where(abs(numbers) > 1e100, np.nan, numbers)
    return values, problems
