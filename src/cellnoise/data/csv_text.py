"""Write tables so that a spreadsheet shows users' text as text."""

from pathlib import Path
from typing import TextIO

import pandas as pd

# Spreadsheets run an entry that starts like this as a formula, and readers take # for a comment.
# A leading apostrophe stops both.
FORMULA_START = r"^(?='*[=+\-@#\t\r])"


def write_csv(table: pd.DataFrame, destination: Path | TextIO) -> None:
    """Write a table as CSV, with ten significant digits."""
    guarded = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        guarded[name] = table[name].replace(FORMULA_START, "'", regex=True)
    guarded.to_csv(destination, index=False, float_format="%.10g", lineterminator="\n")
