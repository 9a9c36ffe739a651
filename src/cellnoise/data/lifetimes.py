"""Lifetimes given beside the data, as one value or as a table joined on gene name."""

import dataclasses
import math
import numbers
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from cellnoise.data.entries import AMBIGUOUS, listed, number
from cellnoise.data.files import open_table
from cellnoise.data.observation import Observation
from cellnoise.data.options import MINUTES_IN, ReadOptions
from cellnoise.data.per_cell import gene_column
from cellnoise.data.table import Table
from cellnoise.errors import InputError

# Each option, with the time that it sets and the ratio of that mean time to the option's value.
_OPTIONS = {
    "mrna_lifetime": ("mrna_lifetime", 1.0),
    "mrna_half_life": ("mrna_lifetime", 1 / math.log(2)),
    "protein_lifetime": ("protein_lifetime", 1.0),
    "protein_half_life": ("protein_lifetime", 1 / math.log(2)),
    "doubling_time": ("dilution", 1 / math.log(2)),
}
_HEADINGS = {"lifetime": r"life_?time", "life": r"half_?li[fv]e|t_?1_2|t_?half", "time": "doubling"}

# For each of mrna_lifetime, protein_lifetime and dilution that is given: mean minutes by gene.
Lifetimes = dict[str, dict[str, float]]


def read_lifetimes(options: ReadOptions, genes: list[str], notes: list[str]) -> Lifetimes:
    lifetimes = {}
    for option, (name, factor) in _OPTIONS.items():
        if (given := getattr(options, option)) is not None:
            try:
                minutes = _minutes(given, option, options, genes, notes)
            except InputError as error:
                raise InputError(f"--{option.replace('_', '-')}: {error}") from None
            lifetimes[name] = {gene: time * factor for gene, time in minutes.items()}
    return lifetimes


def with_lifetimes(observation: Observation, lifetimes: Lifetimes) -> Observation:
    """Given lifetimes replace the input's own. Dilution adds to the rate of protein decay."""
    given = {
        n: times[observation.gene] for n, times in lifetimes.items() if observation.gene in times
    }
    if not given:
        return observation
    if dilution := given.pop("dilution", None):
        decay = {**observation.statistics, **given}.get("protein_lifetime", math.inf)
        if decay > 0:
            given["protein_lifetime"] = 1 / (1 / decay + 1 / dilution)
    return dataclasses.replace(
        observation,
        statistics={**observation.statistics, **given},
        errors={name: error for name, error in observation.errors.items() if name not in given},
    )


def _minutes(
    given: Any, option: str, options: ReadOptions, genes: list[str], notes: list[str]
) -> dict[str, float]:
    if isinstance(given, str | numbers.Real):
        typed = re.fullmatch(r"([-+\d.,e]+?)\s*([a-z]*)", str(given).strip().lower())
        if typed and (unit := typed[2] or options.time_unit) in MINUTES_IN:
            time = number(typed[1])
            if AMBIGUOUS.fullmatch(typed[1]) and "," in typed[1]:
                raise InputError(f"{given} is ambiguous. Write it without a comma.")
            if time is None or not 1e-9 < time < 1e12:
                raise InputError(f"{given} is not a positive time.")
            return dict.fromkeys(genes, time * MINUTES_IN[unit])
        if not isinstance(given, str):
            raise InputError(f"{given} is not a positive time.")
    if isinstance(given, Mapping | pd.Series):
        given = pd.Series(given).rename_axis("gene").rename(getattr(given, "name", None) or option)
    table = open_table(given, notes, decimal=options.decimal)
    label = gene_column(table, set()) or 0
    column = _time_column(table, label, option)
    units = [word for word in table.keys[column].split("_") if word in MINUTES_IN]
    unit = units[-1] if units else options.time_unit
    times = table.parse(column)[0] * MINUTES_IN[unit]

    exact, folded = defaultdict(set), defaultdict(set)
    for gene, time in zip(table.text(label), times.tolist(), strict=True):
        if 0 < time < math.inf:
            exact[gene].add(time)
            folded[gene.lower()].add(time)
    matches = {gene: exact.get(gene) or folded.get(gene.lower(), set()) for gene in genes}
    minutes = {gene: min(found) for gene, found in matches.items() if len(found) == 1}
    if not minutes:
        raise InputError(
            f"The table has no time for {listed(genes)}. If the input does not name its gene,"
            " give --gene-name."
        )
    spelled = next(name for name, length in MINUTES_IN.items() if length == MINUTES_IN[unit])
    notes.append(f"Took {option} from the column {table.names[column]!r}, in {spelled}.")
    if lacking := [gene for gene in genes if gene not in minutes]:
        notes.append(f"That column has no single positive time for {listed(lacking)}.")
    return minutes


def _time_column(table: Table, label: int, option: str) -> int:
    """The column headed as this kind of time, or else the only one with numbers."""
    columns = [c for c in range(len(table.header)) if c != label and not table.is_text(c)]
    kind, other = option.rsplit("_", 1)[1], "protein" if option.startswith("mrna") else "rna"
    headed = [c for c in columns if re.search(_HEADINGS[kind], table.keys[c])]
    headed = [c for c in headed if not re.search(r"_(se|sd|err|error)$", table.keys[c])]
    found = [c for c in headed if other not in table.keys[c]] or headed or columns
    if len(found) != 1:
        raise InputError(
            f"The table needs a column of genes and one of times, and has {listed(table.names)}."
            f" Keep only one, or head only one {option.split('_', 1)[1]!r}."
        )
    if not headed and re.search("|".join([*_HEADINGS.values(), "rate"]), table.keys[found[0]]):
        raise InputError(f"The column {table.names[found[0]]!r} holds another kind of quantity.")
    return found[0]
