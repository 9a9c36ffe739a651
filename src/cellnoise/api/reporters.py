"""`reporters`: two-colour measurements in, intrinsic and extrinsic noise out."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cellnoise.analysis.reporters import two_reporter_noise
from cellnoise.data.reporters import read_reporters
from cellnoise.errors import InputError
from cellnoise.options import require_range


def reporters(
    source: Any,
    *,
    columns: str | Iterable[str] | None = None,
    group: str | Iterable[str] | None = None,
    level: float = 0.9,
    sheet: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Split the noise of two identically regulated reporters that were measured in the same cells.

    Args:
        source: A path, a DataFrame or an array, with a row a cell and a column a reporter.
        columns: The two reporters, if other columns hold measurements too.
        group: The columns that name each cell's group. Default: a lone column of repeated names.
        level: The intervals' coverage.
        sheet, decimal: As for `read`.

    Returns:
        `group` if there are groups, `quantity`, `estimate`, `low`, `high` and `cells`. The
        quantities are `intrinsic_noise`, `extrinsic_noise` and `total_noise`, each a squared
        coefficient of variation, and `extrinsic_fraction`.
    """
    require_range("level", level, 0.5, 0.999)
    if isinstance(source, np.ndarray):
        if source.shape[1:] != (2,):
            raise InputError(f"An array of reporters has the shape (cells, 2), not {source.shape}.")
        source = pd.DataFrame(source, columns=["first", "second"])
    groups = read_reporters(source, columns=columns, group=group, sheet=sheet, decimal=decimal)
    tables = {}
    for name, values in groups.items():
        try:
            tables[name] = two_reporter_noise(values, level)
        except InputError as error:
            raise InputError(f"{name}: {error}" if name else error) from None
    table = pd.concat(tables, names=["group"])
    return table.reset_index("group", drop=not any(groups)).reset_index(drop=True)
