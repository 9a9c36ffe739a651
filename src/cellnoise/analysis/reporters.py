"""Intrinsic and extrinsic noise from two reporters in the same cells (Elowitz et al., 2002)."""

import numpy as np
import pandas as pd
from scipy import special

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
    rest = np.sort(values, axis=0)[:-1]  # The jackknife leaves out each cell in turn.
    if (rest.mean(axis=0) <= 0).any() or (np.ptp(rest[1:], axis=0) == 0).any():
        raise InputError(
            "Each reporter must vary between cells and have a mean above zero. Give counts or"
            " fluorescence less its background, not logarithms or centred values."
        )
    x, y = (values / values.mean(axis=0)).T - 1
    terms = np.array([x, y, x * x, y * y, x * y])
    sums = terms.sum(axis=1, keepdims=True)
    estimate, left_out = _split(sums / cells)[:, 0], _split((sums - terms) / (cells - 1))

    below, above = _interval_offsets(cells * (left_out.mean(axis=1)[:, None] - left_out), level)
    # A sample that lacks the rare bright cells has too little noise, and too small an error for it.
    # The upper ends of the three noises are therefore taken on the log scale.
    scale = estimate[[0, 2, 2]] + 1e-100
    above[:3] = scale * np.expm1(np.minimum(above[:3] / scale, 3))
    low, high = estimate + below, estimate + above
    return pd.DataFrame(
        {
            "quantity": QUANTITIES,
            "estimate": estimate,
            "low": np.maximum(low, [0, -np.inf, 0, -1]),
            "high": np.minimum(high, [np.inf, np.inf, np.inf, 1]),
            "cells": cells,
        }
    )


def _split(means: np.ndarray) -> np.ndarray:
    """QUANTITIES from the means of x, y, x², y² and xy, where x and y are measured from 1."""
    x, y, xx, yy, xy = means
    total = ((xx - x * x) / (1 + x) ** 2 + (yy - y * y) / (1 + y) ** 2) / 2
    extrinsic = (xy - x * y) / ((1 + x) * (1 + y))
    return np.array([np.maximum(total - extrinsic, 0), extrinsic, total, extrinsic / total])


def _interval_offsets(influence: np.ndarray, level: float) -> np.ndarray:
    """Student's interval about each estimate, corrected for skewness by Hall's transformation."""
    cells = influence.shape[1]
    spread = influence.std(axis=1, ddof=1) + 1e-50
    scores = influence / spread[:, None]
    squares = scores * scores
    bend = (squares * scores).mean(axis=1) / np.sqrt(cells)
    # Half of Satterthwaite's degrees of freedom, since a sample understates its own kurtosis.
    freedom = np.clip(cells / np.maximum((squares * squares).mean(axis=1) - 1, 1), 1.5, cells - 1)
    t = special.stdtrit(freedom, (1 + level) / 2) * np.array([[1], [-1]]) - bend / 6
    # The inverse of t + bend·t²/3 + bend²·t³/27, written so that it holds at zero bend too.
    root = np.cbrt(1 + bend * t)
    return -3 * t / (root * root + root + 1) * spread / np.sqrt(cells)
