"""Every fit's main numbers as packed columns, for the page's table and scatter plots."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from cellnoise.analysis.conventions import is_fraction
from cellnoise.report import words
from cellnoise.report.estimates import VERDICTS, Estimates

QUANTITIES = (
    "mrna_mean",
    "mrna_noise",
    "burst_frequency",
    "burst_size",
    "mrna_extrinsic_fraction",
    "protein_extrinsic_fraction",
    "mrna_size_fraction",
)


def table(estimates: Estimates) -> dict[str, Any]:
    """A quantity gets a column for each of its units, so that sorting never mixes them."""
    fits, numbers = estimates.fits, estimates.numbers
    fails = (fits["status"] == "ok") & (fits["check"] == "fails")
    missed = fits["check_statistic"][fails].map(lambda n: f"model misses the {words.statistic(n)}")
    species = fits["species"].str.replace("mrna", "mRNA")
    texts = {
        "Gene": fits["gene"],
        "Group": fits["group"],
        "Fit": fits["status"].mask(fails, "fails check"),
        "Measured": species if species[fits["fitted"]].nunique() > 1 else species[:0],
        "Bursting": fits["bursting"],
        "Best model": fits["best_model"],
        "Reason": fits["reason"].mask(fails, missed),
    }
    columns = []
    for quantity in QUANTITIES:
        for unit, rows in numbers[numbers["quantity"] == quantity].groupby("unit", observed=True):
            values = np.zeros((4, len(fits)), "<f4")
            with np.errstate(over="ignore"):
                values[:, rows["fit"]] = rows[["verdict", "q05", "q50", "q95"]].to_numpy().T
            columns.append(
                {
                    "quantity": quantity,
                    "label": words.label(quantity),
                    "unit": words.unit(unit),
                    "percent": is_fraction(quantity),
                    # Printing and parsing half a million numbers would take most of the time.
                    "packed": base64.b64encode(values.tobytes()).decode(),
                }
            )
    return {
        "size": len(fits),
        "noun": estimates.noun,
        "verdicts": VERDICTS,
        "texts": [_coded(name, text) for name, text in texts.items() if (text != "").any()],
        "numbers": columns,
    }


def _coded(label: str, text: pd.Series) -> dict[str, Any]:
    codes, distinct = text.factorize()
    return {"label": label, "codes": codes.tolist(), "distinct": distinct.tolist()}
