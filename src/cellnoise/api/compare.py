"""`compare`: two conditions in, each gene's fold changes out."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from cellnoise.analysis.fold_change import fold_changes, gather
from cellnoise.api.fit import prepare
from cellnoise.data.entries import listed
from cellnoise.errors import InputError, unknown
from cellnoise.options import chosen_genes, names, require_range
from cellnoise.runs.folder import MANIFEST
from cellnoise.runs.result import Result, load
from cellnoise.runs.run import run
from cellnoise.runs.writing import csv_bytes, write_whole

TABLE = "fold_changes.csv"
_RUNNING = ("jobs", "executor", "scheduler", "progress")


def compare(
    source: Any,
    *,
    conditions: str | Iterable[str] | None = None,
    min_fold_change: float = 1.5,
    false_discovery_rate: float = 0.05,
    genes: str | Iterable[str] | None = None,
    rng: Any = None,
    out: str | PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Find the genes whose burst frequency, burst size or noise differs between two conditions.

    Args:
        source: A result or its folder, or anything that `fit` takes, which is then fitted. The
            conditions come from `group=`, or from a list or a dict of two sources.
        conditions: The reference and the condition to compare with it. Default: the only two, in
            the input's order.
        min_fold_change: The smallest change, up or down, that counts as one.
        false_discovery_rate: The expected share of false discoveries, for each quantity.
        genes, rng, **options: As for `fit`. With `replicate=`, the intervals cover the variation
            between replicates too.
        out: A folder for `fold_changes.csv`, and for the fits, which the same call resumes.

    Returns:
        A row for each gene and quantity: its value in the `reference` and the `compared` condition,
        their `fold_change` with the 90% interval `low` to `high`, `p_value`, `q_value`, `changed`,
        a `note` if it was not tested, the `comparison`, and what the interval `covers`.
    """
    require_range("min_fold_change", min_fold_change, 1, 1000)
    require_range("false_discovery_rate", false_discovery_rate, 1e-9, 0.5)
    result = load(source) if is_result_folder(source) else source
    if isinstance(result, Result):
        if given := [*options.keys() - set(_RUNNING), *["a seed"] * (rng is not None)]:
            raise InputError(f"This input is already fitted, so {min(given)} would have no effect.")
        _require_steady_state(result.provenance["settings"]["preset"])
        if result.pending:
            raise InputError("This result is not finished. The command that began it resumes it.")
        groups = _groups(result.provenance["conditions"], result.keys, conditions)
        wanted = set(result) if genes is None else chosen_genes(genes, result)
        chosen = [gene for gene in result if gene in wanted]
    else:
        running = {name: options.pop(name) for name in _RUNNING if name in options}
        dataset, settings = prepare(source, genes, options)
        _require_steady_state(settings.preset)
        groups = _groups(dataset.conditions, dataset.keys, conditions)
        wanted = {group for own in groups.values() for group in own}
        dataset = dataset.subset(key for key in dataset.keys if key[1] in wanted)
        result, chosen = run(dataset, settings, out=out, seed=rng, **running), dataset.genes

    first, second = gather(result.fits(), chosen, groups)
    table = fold_changes(chosen, first, second, min_fold_change, false_discovery_rate)
    table["comparison"] = " / ".join(reversed(groups))
    table["covers"] = "cells and replicates" if first.median.shape[-1] > 1 else "cells only"
    if out is not None:
        with suppress(OSError):  # Writing then fails too, and names the cause.
            Path(out).mkdir(parents=True)
        write_whole(Path(out) / TABLE, csv_bytes(table))
    return table


def is_result_folder(source: Any) -> bool:
    return isinstance(source, str | PathLike) and (Path(source) / MANIFEST).is_file()


def _require_steady_state(preset: str) -> None:
    if preset == "paper":
        raise InputError(
            "Comparing needs the default preset: the paper's priors suit only its own genes, and"
            " its fixed tolerance ignores how many cells were measured."
        )


def _groups(
    condition_of: Mapping[str, str],
    keys: list[tuple[str, str]],
    conditions: str | Iterable[str] | None,
) -> dict[str, list[str]]:
    """The two conditions, the reference first, each with its replicates' groups."""
    found: dict[str, list[str]] = {}
    for group in dict.fromkeys(group for _, group in keys):
        found.setdefault(condition_of.get(group, group), []).append(group)
    if len(found) < 2:
        raise InputError(
            "Comparing needs two conditions, and this input has one. Give --group COLUMN, or a"
            " file for each."
        )
    chosen = tuple(found) if conditions is None else names(conditions)
    for name in set(chosen) - set(found):
        raise unknown("condition", name, found)
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(f"Choose two of {listed(found, 16)} with --conditions REFERENCE,OTHER.")
    groups = {name: found[name] for name in chosen}
    replicated = any(group != name for name in chosen for group in groups[name])
    if replicated and (lone := [name for name in chosen if len(groups[name]) < 2]):
        raise InputError(
            f"{lone[0]!r} has one replicate, so its variation cannot be measured. Leave out"
            " --replicate to compare the cells alone."
        )
    return groups
