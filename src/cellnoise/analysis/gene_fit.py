"""Everything that is kept of one gene's fit, as plain values that any process can store."""

from dataclasses import dataclass, field

import numpy as np

Table = dict[str, np.ndarray]
"""Named one-dimensional columns of one length."""


@dataclass(frozen=True)
class GeneFit:
    """One gene in one group.

    Attributes:
        row: Its entries in `genes.csv`: always `status` and `reason`, and where they apply `ess`,
            `tolerance`, `simulations`, `seconds`, `method`, `model` and further columns.
        tables: Any of these, and others that a method adds:
            `summary`: `quantity`, `mean`, `sd`, `q05`, `q50`, `q95`, `unit` and further columns;
            `posterior`: equal-weight draws, a column a quantity;
            `particles`: a column a parameter, and `weight`;
            `observed_data`: `statistic`, `value`, `error`, and how the model predicts each;
            `histogram`: observed and predicted numbers of cells by mRNA count.
    """

    gene: str
    group: str
    row: dict[str, str | float | int]
    tables: dict[str, Table] = field(default_factory=dict)
