"""How the five statistics of a sample of cells scatter around the population's.

That takes joint moments up to the fourth. They are exact at the nominal rates. Extrinsic noise is
then added as two lognormal factors, on mRNA and on protein, that give the exact second moments.
"""

import math

import numpy as np

from cellnoise.compiled.functions import exp, log, log1p, maximum, minimum
from cellnoise.compiled.jit import inline, kernel
from cellnoise.compiled.lanes import WIDTH, Lanes, aligned_rows, full, load, sqrt, store
from cellnoise.model.moments import (
    CORRELATION,
    MRNA_FANO,
    MRNA_MEAN,
    PROTEIN_MEAN,
    PROTEIN_VARIANCE,
)
from cellnoise.model.parameters import D_1, D_2, K_0, K_OFF, K_ON

# A table of moments has order i in mRNA and j in protein at row 5i + j, for i + j ≤ 4.
_CHOOSE = np.array([[math.comb(n, k) for k in range(5)] for n in range(5)], float)
_STIRLING = np.array(
    [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 1, 1, 0, 0], [0, 1, 3, 1, 0], [0, 1, 7, 6, 1]], float
)
_STATISTIC_ROWS = (5, 10, 1, 2, 6)


@inline
def _factorial_moments(
    theta: np.ndarray, at: int, mrna: Lanes, off: np.ndarray, on: np.ndarray, table: np.ndarray
) -> None:
    """One allele's joint factorial moments over its means, by promoter state and in all."""
    d_1, k_0 = load(theta, (D_1, at)), load(theta, (K_0, at))
    k_on, k_off = load(theta, (K_ON, at)) / d_1, load(theta, (K_OFF, at)) / d_1
    d_2, speed = load(theta, (D_2, at)) / d_1, k_on + k_off
    k_1 = speed / (k_on + k_0 * k_off)
    store(off, 0, k_off / speed)
    store(on, 0, k_on / speed)
    store(table, 0, full(1.0))
    for j in range(5):
        for i in range(0 if j else 1, 5 - j):
            row = 5 * i + j
            into_off = into_on = full(0.0)
            if i:
                into_off = i * k_0 * k_1 * load(off, row - 5)
                into_on = i * k_1 * load(on, row - 5)
            if j:
                into_off += j * d_2 * (load(off, row + 4) + i / mrna * load(off, row - 1))
                into_on += j * d_2 * (load(on, row + 4) + i / mrna * load(on, row - 1))
            loss = i + j * d_2
            total, mixing = (into_off + into_on) / loss, 1 / (loss + speed)
            store(off, row, (into_off + k_off * total) * mixing)
            store(on, row, (into_on + k_on * total) * mixing)
            store(table, row, total)


@inline
def _add_alleles(table: np.ndarray, alleles: int, one: np.ndarray) -> None:
    for row in range(25):
        store(one, row, load(table, row) * (1 / alleles) ** (row // 5 + row % 5))
        store(table, row, load(one, row))
    for _ in range(alleles - 1):
        for i in range(4, -1, -1):
            for j in range(4 - i, -1, -1):
                total = full(0.0)
                for a in range(i + 1):
                    for b in range(j + 1):
                        pair = load(table, 5 * a + b) * load(one, 5 * (i - a) + j - b)
                        total += _CHOOSE[i, a] * _CHOOSE[j, b] * pair
                store(table, 5 * i + j, total)


@inline
def _standardise(table: np.ndarray, stride: int, mean: Lanes) -> None:
    """Turn one species' factorial moments into standardised central ones, in place."""
    inverse, across = 1 / mean, 6 - stride
    for other in range(4):
        first = other * across
        for order in range(4 - other, 1, -1):
            raw = full(0.0)
            for lower in range(1, order + 1):
                raw = raw * inverse + _STIRLING[order, lower] * load(table, first + lower * stride)
            store(table, first + order * stride, raw)
        for done in range(4 - other):  # repeated differences centre the moments on 1
            for order in range(4 - other, done, -1):
                row = first + order * stride
                store(table, row, load(table, row) - load(table, row - stride))
    step, scale = 1 / sqrt(maximum(load(table, 2 * stride), 1e-12)), full(1.0)
    for order in range(1, 5):
        scale *= step
        for other in range(5 - order):
            row = other * across + order * stride
            store(table, row, load(table, row) * scale)


@kernel
def sampling_error(
    theta: np.ndarray, moments: np.ndarray, alleles: int, capture: float, cells: int
) -> tuple[np.ndarray, np.ndarray]:
    """Bias (5, n) and covariance (5, 5, n) of the log statistics and of artanh(correlation).

    Each mean and variance is taken as lognormal around its true value, which gives a variance
    from few cells its skew.
    """
    bias, covariance = np.zeros((5, theta.shape[1])), np.empty((5, 5, theta.shape[1]))
    off, on = aligned_rows(25, np.float64), aligned_rows(25, np.float64)
    table, scale = aligned_rows(25, np.float64), aligned_rows(5, np.float64)
    table[:] = 0
    for at in range(0, theta.shape[1], WIDTH):
        mrna, protein = load(moments, (MRNA_MEAN, at)), load(moments, (PROTEIN_MEAN, at))
        protein = maximum(protein, 1e-9)
        mrna_cv = sqrt(load(moments, (MRNA_FANO, at)) / mrna)
        protein_cv = sqrt(maximum(load(moments, (PROTEIN_VARIANCE, at)), protein)) / protein
        _factorial_moments(theta, at, mrna / (capture * alleles), off, on, table)
        if alleles > 1:
            _add_alleles(table, alleles, off)

        crossed = 1 + load(moments, (CORRELATION, at)) * mrna_cv * protein_cv
        on_mrna = log(maximum((1 + mrna_cv * mrna_cv - 1 / mrna) / load(table, 10), 1))
        on_protein = log(maximum((1 + protein_cv * protein_cv - 1 / protein) / load(table, 2), 1))
        on_both = minimum(log(maximum(crossed / load(table, 6), 1)), sqrt(on_mrna * on_protein))
        for i in range(5):
            for j in range(5 - i):
                power = i * (i - 1) / 2 * on_mrna + j * (j - 1) / 2 * on_protein + i * j * on_both
                store(table, 5 * i + j, load(table, 5 * i + j) * exp(power))
        _standardise(table, 5, mrna)
        _standardise(table, 1, protein)

        # The covariance of the standardised means, variances and covariance, times the cells.
        for a, first in enumerate(_STATISTIC_ROWS):
            for b, second in enumerate(_STATISTIC_ROWS):
                product = load(table, first) * load(table, second)
                store(covariance, (a, b, at), load(table, first + second) - product)
        for a in MRNA_FANO, PROTEIN_VARIANCE:
            store(
                covariance, (a, a, at), maximum(load(covariance, (a, a, at)), 0) + 2 / (cells - 1)
            )
        correlation = load(table, 6)
        _subtract(covariance, at, CORRELATION, MRNA_FANO, correlation / 2)
        _subtract(covariance, at, CORRELATION, PROTEIN_VARIANCE, correlation / 2)

        unexplained = maximum(1 - correlation * correlation, 1e-6)
        for a, slope in enumerate((mrna_cv, full(1.0), protein_cv, full(1.0), 1 / unexplained)):
            variance = maximum(load(covariance, (a, a, at)), 1e-9)
            logged = log1p(variance * slope * slope / cells)
            store(scale, a, sqrt(logged / variance))
            if a != CORRELATION:
                store(bias, (a, at), -logged / 2)
        for a in range(5):
            for b in range(5):
                entry = load(covariance, (a, b, at))
                store(covariance, (a, b, at), entry * load(scale, a) * load(scale, b))
        _subtract(covariance, at, MRNA_FANO, MRNA_MEAN, full(1.0))
        store(bias, (MRNA_FANO, at), load(bias, (MRNA_FANO, at)) - load(bias, (MRNA_MEAN, at)))
    return bias, covariance


@inline
def _subtract(covariance: np.ndarray, at: int, target: int, source: int, times: Lanes) -> None:
    """Update a covariance for: statistic `target` −= `times` · statistic `source`."""
    for b in range(5):
        change = times * load(covariance, (source, b, at))
        store(covariance, (target, b, at), load(covariance, (target, b, at)) - change)
    for a in range(5):
        change = times * load(covariance, (a, source, at))
        store(covariance, (a, target, at), load(covariance, (a, target, at)) - change)
