"""A table with named columns, whose entries are read on demand as names or as numbers."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cellnoise.data import entries
from cellnoise.data.csv_text import FORMULA_START
from cellnoise.errors import InputError, unknown

_GUARD = re.compile("^'" + FORMULA_START.removeprefix("^"))


@dataclass(frozen=True)
class Table:
    """Columns are addressed by position, since names may repeat.

    Attributes:
        header: Each column's name, or "".
        body: The entries. Its index holds the row numbers that the user sees.
        decimal: The decimal mark, if it is known.
        doubtful_marks: Marks that may separate either decimals or thousands in this file.
    """

    header: list[str]
    body: pd.DataFrame
    decimal: str | None = None
    doubtful_marks: str = ","

    def __len__(self) -> int:
        return len(self.body)

    @cached_property
    def keys(self) -> list[str]:
        return [entries.key(name) for name in self.header]

    @cached_property
    def names(self) -> list[str]:
        return [name or f"column {position + 1}" for position, name in enumerate(self.header)]

    @cached_property
    def _typed(self) -> list[bool]:
        return [dtype.kind in "iuf" for dtype in self.body.dtypes]

    def place(self, row: int, column: int) -> str:
        name = repr(self.header[column]) if self.header[column] else column + 1
        return f"Row {self.body.index[row]}, column {name}"

    def find(self, pattern: str | re.Pattern[str]) -> int | None:
        """The first column whose key matches."""
        matches = re.compile(pattern).fullmatch
        return next((column for column, key in enumerate(self.keys) if matches(key)), None)

    def column(self, name: str) -> int:
        """The column that a user means, by its name in any case or its position from 1."""
        name = str(name)
        if name in self.names:
            return self.names.index(name)
        if (key := entries.key(name)) and key in self.keys:
            return self.keys.index(key)
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        raise unknown("column", name, self.names)

    def text(self, column: int) -> np.ndarray:
        """A column's entries as names, with "" for empty ones."""
        codes, distinct = self._distinct(column)
        names = [_GUARD.sub("", entries.label(entry)) for entry in distinct]
        return np.array([*names, ""], dtype=object)[codes]

    def parse(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """A column's numbers, with NaN for gaps and for text, and a mask of the text."""
        if self._typed[column]:
            values = self.body.iloc[:, column].to_numpy(float, na_value=np.nan)
            return values, np.zeros(len(self), bool)
        codes, distinct = self._distinct(column)
        texts = {i: str(e).strip() for i, e in enumerate(distinct) if type(e) not in (int, float)}
        decimal = self.decimal or entries.decimal_mark(texts.values())
        for code, text in texts.items():
            if (
                not decimal
                and entries.AMBIGUOUS.fullmatch(text)
                and text[-4] in self.doubtful_marks
            ):
                raise InputError(
                    f"{self.place(int(np.argmax(codes == code)), column)}: {text} may have decimals"
                    " or thousands. Give the decimal mark with --decimal . or --decimal ,"
                )
            distinct[code] = entries.number(text, decimal or ".")
        is_text = np.array([*(value is None for value in distinct), False])
        return np.array([*distinct, np.nan], dtype=float)[codes], is_text[codes]

    def is_text(self, column: int) -> bool:
        """Whether a column holds mostly words, unlike numbers with a slip among them."""
        if self._typed[column]:
            return False
        values, is_text = self.parse(column)
        return bool(is_text.sum() > np.isfinite(values).sum())

    def numbers(self, column: int) -> np.ndarray:
        """A column's numbers, with NaN for gaps."""
        values, is_text = self.parse(column)
        if is_text.any():
            row = int(is_text.argmax())
            raise InputError(
                f"{self.place(row, column)}: {self.text(column)[row]!r} is not a number."
                " Leave the entry empty if it is missing, or leave the column out with --ignore."
            )
        return values

    def matrix(self, columns: list[int]) -> np.ndarray:
        """Several columns' numbers, side by side."""
        if all(self._typed[column] for column in columns):
            return self.body.iloc[:, columns].to_numpy(float, na_value=np.nan)
        return np.array([self.numbers(column) for column in columns]).T

    def counts_up(self, column: int) -> bool:
        """Whether a column runs 0, 1, 2, … or 1, 2, 3, …, as row numbers and histogram bins do."""
        values, _ = self.parse(column)
        return len(values) >= 5 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())

    def _distinct(self, column: int) -> tuple[np.ndarray, list[Any]]:
        """Each row's position in a list of the column's distinct entries, or -1 for a gap."""
        codes, distinct = pd.factorize(self.body.iloc[:, column])
        return codes, distinct.tolist()
