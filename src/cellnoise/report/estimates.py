"""What may be said of each number. Every part of the page takes its verdicts from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cellnoise.analysis.conventions import is_fraction, on_log_scale
from cellnoise.report import words
from cellnoise.runs.result import Result

VERDICTS = ("absent", "undetermined", "determined", "at most", "at least", "fixed")
ABSENT, UNDETERMINED, DETERMINED, AT_MOST, AT_LEAST, FIXED = range(len(VERDICTS))

LOOSE = 100
"""Priors span many decades, so a determined interval can still be this many fold wide. Words then
give its ends alone."""

_IF_NARROW = {
    "": DETERMINED,
    "upper bound only": AT_MOST,
    "reaches the prior's lower limit": AT_MOST,
    "reaches the prior's upper limit": AT_LEAST,
}
_FIT_TEXTS = (
    *("gene", "group", "status", "reason", "method", "model", "species"),
    *("check", "check_statistic", "bursting", "best_model", "states", "extrinsic"),
)
_REPEATED = ("quantity", "unit", "note")
_NUMBERS = ("q05", "q50", "q95", "prior_q05", "prior_q95", "determined")

Rows = dict[str, Any]
"""One fit's rows of `Estimates.numbers`, by quantity."""


@dataclass(frozen=True)
class Estimates:
    """A result's two tables, with every column that the report reads.

    Attributes:
        fits: A row for each gene and group. `fitted` says that it has a posterior, and `sound` that
            it also met its target and passed the predictive check.
        numbers: A row for each quantity of each fit, with its `verdict` and its row `fit`.
    """

    fits: pd.DataFrame
    numbers: pd.DataFrame

    @cached_property
    def sound(self) -> pd.DataFrame:
        return self.fits[self.fits["sound"]]

    @cached_property
    def noun(self) -> str:
        return "fit" if (self.fits["group"] != "").any() else "gene"

    def across(self, quantity: str) -> pd.DataFrame:
        """The sound fits' rows of `numbers` for one quantity."""
        return self.numbers[(self.numbers["quantity"] == quantity) & self.numbers["sound"]]

    def of(self, fit: int) -> Rows:
        """One fit's rows, in the report's order."""
        start, end = self.numbers["fit"].searchsorted([fit, fit + 1])
        rows = {row.quantity: row for row in self.numbers.iloc[start:end].itertuples()}
        return {name: rows[name] for name in words.QUANTITIES | rows if name in rows}


def assess(result: Result) -> Estimates:
    fits = _only(result.genes, _FIT_TEXTS, ("cells", "check_p", "whole_matrix", "thinning"))
    numbers = _only(result.summary, ("gene", "group", *_REPEATED), _NUMBERS)
    numbers = numbers.astype(dict.fromkeys(_REPEATED, "category"))
    keys = [pd.MultiIndex.from_frame(table[["gene", "group"]]) for table in (fits, numbers)]
    numbers["fit"] = keys[0].get_indexer(keys[1])
    numbers["verdict"] = _verdicts(numbers)
    fits["title"] = [words.title(*key) for key in result.keys]
    fits["fitted"] = np.bincount(numbers["fit"], minlength=len(fits)) > 0
    fits["sound"] = fits["fitted"] & (fits["status"] == "ok") & (fits["check"] != "fails")
    numbers["sound"] = fits["sound"].to_numpy()[numbers["fit"]]
    return Estimates(fits, numbers)


def _only(table: pd.DataFrame, texts: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    """These columns, even if no gene had them."""
    columns = {n: table[n].to_numpy(object, na_value="") if n in table else "" for n in texts}
    found = pd.DataFrame(columns, table.index, dtype=object)
    return found.join(table.reindex(columns=list(numbers)).astype(float))


def _verdicts(numbers: pd.DataFrame) -> np.ndarray:
    """A narrow interval counts only on the sides that the data set, and not the prior."""
    note = numbers["note"]
    narrow = note.map(lambda text: _IF_NARROW.get(text, UNDETERMINED), None).to_numpy(int)
    return np.select([note == "fixed", numbers["determined"] == 1], [FIXED, narrow], UNDETERMINED)


def spell(row: Any, with_unit: bool = True) -> str:
    """A row of `numbers` in words, with no more than its verdict allows."""
    percent = is_fraction(row.quantity)
    low, middle, high = (words.number(value, percent) for value in (row.q05, row.q50, row.q95))
    unit = f" {words.unit(row.unit)}" if row.unit and with_unit else ""
    loose = on_log_scale(row.quantity) and row.q95 > LOOSE * row.q05
    return {
        DETERMINED: f"between {low} and {high}{unit}"
        if loose
        else f"{middle}{unit} ({low.rstrip('%')}–{high})",
        AT_MOST: f"at most {high.replace('<', '')}{unit}",
        AT_LEAST: f"at least {low.replace('>', '')}{unit}",
        FIXED: f"fixed at {middle}{unit}",
    }.get(row.verdict, "not determined")
