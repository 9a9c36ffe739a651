"""Intrinsic and extrinsic noise from two reporters in the same cells (Elowitz et al., 2002)."""

import numpy as np
import pandas as pd
from scipy import stats

from cellnoise.errors import InputError

LEAST_CELLS = 10
QUANTITIES = ("intrinsic_noise", "extrinsic_noise", "total_noise", "extrinsic_fraction")


def two_reporter_noise(values: np.ndarray, level: float = 0.9) -> pd.DataFrame:
    """Estimates and intervals from an array with a row a cell and a column a reporter.

    With each reporter divided by its mean, intrinsic noise is ⟨(x − y)²⟩/2 and extrinsic noise is
    ⟨xy⟩ − 1. Both are squared coefficients of variation, and add up to the total.
    """
    cells = len(values)
    if cells < LEAST_CELLS:
        raise InputError(f"{cells} cells have both reporters; at least {LEAST_CELLS} are needed.")
    if (values.mean(axis=0) <= 0).any() or (np.ptp(values, axis=0) == 0).any():
        raise InputError(
            "Each reporter must vary between cells and have a mean above zero. Give counts or"
            " fluorescence less its background, not logarithms or centred values."
        )
    x, y = (values / values.mean(axis=0)).T - 1
    total, extrinsic = np.mean(x * x + y * y) / 2, np.mean(x * y)

    # Each cell's influence on an estimate, through the two means as well.
    on_total = (x * x + y * y) / 2 - total - x * np.mean(x * x) - y * np.mean(y * y)
    on_extrinsic = x * y - extrinsic - (x + y) * extrinsic
    on_fraction = (on_extrinsic - extrinsic / total * on_total) / total
    influence = np.array([on_total - on_extrinsic, on_extrinsic, on_total, on_fraction])
    estimate = np.array([np.mean((x - y) ** 2) / 2, extrinsic, total, extrinsic / total])

    low, high = estimate + _interval_offsets(influence, level)
    return pd.DataFrame(
        {
            "quantity": QUANTITIES,
            "estimate": estimate,
            "low": np.maximum(low, [0, -np.inf, 0, -1]),
            "high": np.minimum(high, [np.inf, np.inf, np.inf, 1]),
            "cells": cells,
        }
    )


def _interval_offsets(influence: np.ndarray, level: float) -> np.ndarray:
    """Student's interval about each estimate, corrected for skewness by Hall's transformation."""
    cells = influence.shape[1]
    spread = influence.std(axis=1, ddof=1) + 1e-100
    bend = np.mean(influence**3, axis=1) / spread**3 / np.sqrt(cells)
    t = stats.t.isf((1 - level) / 2, cells - 1) * np.array([[1], [-1]]) - bend / 6
    # The inverse of t + bend·t²/3 + bend²·t³/27, written so that it holds at zero bend too.
    root = np.cbrt(1 + bend * t)
    return -3 * t / (root * root + root + 1) * spread / np.sqrt(cells)
