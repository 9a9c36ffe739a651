"""The exact steady-state distribution of mRNA counts, with extrinsic noise on transcription.

One allele's count is a Poisson–beta variable plus an independent Poisson leak. Rates here are
relative to d_1, and each lane holds another set of them.
"""

import math
from typing import NamedTuple

import numpy as np

from cellnoise.compiled.functions import exp, log, log1p, maximum, minimum
from cellnoise.compiled.jit import inline, kernel, part
from cellnoise.compiled.lanes import (
    WIDTH,
    Lanes,
    aligned_rows,
    count,
    full,
    load,
    sqrt,
    store,
    where,
    widened,
)
from cellnoise.errors import InputError
from cellnoise.model.parameters import D_1, ETA, ETAS, K_0, K_1, K_OFF, K_ON, Parameters
from cellnoise.options import require_range

ON, OFF, PEAK, LEAK, SPREAD = range(5)
"""Rows of a table of count parameters: k_on, k_off, k_1 (as detected), k_0 and eta_k_1."""

_TINY = 1e-150  # squares of probabilities stay normal numbers

_EXACT, _AMPLE = (6.5, 1.0, 1e-40), (5.0, 1.7, 1e-12)
"""Standard deviations of extrinsic noise that are summed, the grid's step in widths of a Poisson
law, and the least probability that is convolved. Samplers need less than the far tails do."""


class Entries(NamedTuple):
    """Counts whose probabilities are wanted, in cells of evenly spaced log sizes.

    The counts `values[starts[i]:starts[i + 1]]` rise. Their cells have log size `first + i·step`.
    """

    values: np.ndarray
    starts: np.ndarray
    first: float
    step: float


def count_distribution(
    parameters: Parameters, max_count: int, *, alleles: int = 1, capture: float = 1.0
) -> np.ndarray:
    """The probabilities of detecting 0, 1, … `max_count` mRNAs, under the default preset."""
    require_range("max_count", max_count, 0, 10**6)
    require_range("alleles", alleles, 1, 16)
    require_range("capture", capture, 0, 1)
    for name in ETAS:
        if name in ("eta_k_on", "eta_k_off", "eta_d_1") and getattr(parameters, name):
            raise InputError(f"The exact distribution allows noise on k_1 only, not {name}.")
    table = count_parameters(parameters.theta[:, None], capture)
    entries = Entries(np.arange(max_count + 1), np.array([0, max_count + 1]), 0.0, 0.0)
    return probabilities(widened(table), alleles, entries)[:, 0].copy()


def count_parameters(theta: np.ndarray, capture: float) -> np.ndarray:
    rates = theta[[K_ON, K_OFF, K_1]] / theta[D_1]
    rates[PEAK] *= capture
    return np.vstack([rates, theta[[K_0, ETA + K_1]]])


@inline
def _reach(on: Lanes, off: Lanes, peak: Lanes) -> Lanes:
    """A count that a Poisson–beta variable passes with a chance of about 10^−9 at most."""
    intensity = peak * minimum((on + 6.5 * sqrt(on) + 20) / (on + off), 1)
    return intensity + 6.5 * sqrt(intensity) + 8


@inline
def _largest(lanes: Lanes, scratch: np.ndarray) -> float:
    store(scratch, 0, lanes)
    largest = scratch[0, 0]
    for lane in range(1, WIDTH):
        largest = max(largest, scratch[0, lane])
    return largest


@part
def _chance_of_none(on: float, off: float, peak: float) -> float:
    """Kummer's series for a large `peak`: Σ Poisson(k; peak) · (off)_k / (on + off)_k.

    Its terms form a smooth bump, so a few of them, a width apart, sum it to ten digits.
    """
    if off == 0:
        return 0.0
    half = (peak - on - off) / 2
    centre = half + math.sqrt(half * half + peak * off)
    width = 1 / math.sqrt(1 / centre + 1 / (on + off + centre) - 1 / (off + centre))
    constant = math.lgamma(on + off) - math.lgamma(off) - peak
    total = 0.0
    for node in range(-7, 9):
        k = centre + 0.9 * width * node
        if k > 0:
            ratio = math.lgamma(off + k) - math.lgamma(on + off + k) - math.lgamma(k + 1)
            total += math.exp(constant + ratio + k * math.log(peak))
    return 0.9 * width * total


@part
def _poisson_beta(
    on: Lanes, off: Lanes, peak: Lanes, top: int, out: np.ndarray, scratch: np.ndarray
) -> None:
    """Fill rows 0 to `top` of `out` with probabilities.

    P(n + 1)/P(n) is a continued fraction that converges downwards from the tail. It is written
    with positive terms only, so nothing cancels. `out` and `scratch` need `top` + 4 rows.
    """
    needed = _reach(on, off, peak)
    distant = needed > 4 * top + 1000  # too long a tail to sum: normalise by P(0) instead
    start = top + int(6 * math.sqrt(top)) + (50 if count(distant) else 6)
    start = max(start, int(_largest(where(distant, 0, needed), scratch)))
    fraction, tail = off, full(1.0)  # tail = P(count ≥ n) / P(n)
    for n in range(start, top, -1):
        inverse = peak / (on + n + fraction)
        tail = minimum(1 + tail * inverse * (on + n) * (1 / (n + 1)), 1 / _TINY)
        fraction = off + fraction * inverse
    hazard = 1 / tail
    for n in range(top, -1, -1):
        inverse = peak / (on + n + fraction)
        ratio = inverse * (on + n) * (1 / (n + 1))
        fraction = off + fraction * inverse
        share = 1 / (hazard + ratio)
        hazard = maximum(hazard * share, _TINY)
        store(out, n, where(distant, 1, hazard))
        store(scratch, n + 3, where(distant, ratio, ratio * share))

    left = full(1.0)
    if count(distant):
        for row, lanes in enumerate((on, off, where(distant, peak, 0))):
            store(scratch, row, lanes)
        for lane in range(WIDTH):
            a, b, c = scratch[0, lane], scratch[1, lane], scratch[2, lane]
            scratch[0, lane] = _chance_of_none(a, b, c) if c else 1.0
        left = load(scratch, 0)
    for n in range(top + 1):
        store(out, n, maximum(load(out, n) * left, _TINY))
        left = where(left > _TINY, left * load(scratch, n + 3), 0)


@part
def _support(law: np.ndarray, top: int, least: float) -> tuple[int, int]:
    low, high = 0, top
    while high > 0 and not count(load(law, high) > least):
        high -= 1
    while low < high and not count(load(law, low) > least):
        low += 1
    return low, high


@part
def _convolve(out: np.ndarray, other: np.ndarray, wanted: np.ndarray, least: float) -> None:
    """Add an independent count, in place, for the rising counts that are `wanted`."""
    low, high = _support(other, wanted[-1], least)
    own_low, own_high = _support(out, wanted[-1], least)
    for n in wanted[::-1]:
        even = odd = full(_TINY)
        first, last = max(low, n - own_high), min(n - own_low, high)
        for k in range(first, last, 2):
            even += load(other, k) * load(out, n - k)
            odd += load(other, k + 1) * load(out, n - k - 1)
        if last >= first and (last - first) % 2 == 0:
            even += load(other, last) * load(out, n - last)
        store(out, n, even + odd)


@inline
def _gaussian_weight(nodes_away: int, variance: Lanes) -> Lanes:
    """A normal law on a grid of unit step. A narrow one takes three points with its variance."""
    wide = exp(-0.5 * nodes_away**2 / maximum(variance, 0.4)) / sqrt(2 * math.pi * variance)
    narrow = 1 - variance if nodes_away == 0 else variance * (0.5 if abs(nodes_away) == 1 else 0.0)
    return where(variance > 0.4, wide, narrow)


@part
def _fill_entries(
    table: np.ndarray,
    at: int,
    alleles: int,
    entries: Entries,
    precision: tuple[float, float, float],
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """The probability of each entry, for the lanes of `table` from `at`."""
    law, other, scratch = work[0], work[1], work[2]
    values, starts, sizes = entries.values, entries.starts, len(entries.starts) - 1
    on, off, leak = load(table, (ON, at)), load(table, (OFF, at)), load(table, (LEAK, at))
    variance = log1p(load(table, (SPREAD, at)) * load(table, (SPREAD, at)))
    peak = load(table, (PEAK, at)) * exp(-0.5 * variance)
    # Lognormal noise and cell size both scale transcription, so they share one grid. The
    # trapezoid rule on it converges geometrically.
    widest = _largest(variance, scratch)
    sigmas, coarseness, least = precision
    step = entries.step or 1 / math.sqrt((len(law) + 3) / coarseness**2 + 1 / max(widest, 1e-12))
    margin = math.ceil(sigmas * math.sqrt(widest) / step)
    every, leaks = np.arange(len(law)), count(leak > 0)
    out[:] = 0
    for node in range(-margin, sizes + margin):
        near = range(max(node - margin, 0), min(node + margin + 1, sizes))
        top = -1
        for size in near:
            if starts[size + 1] > starts[size]:
                top = max(top, values[starts[size + 1] - 1])
        if top < 0:
            continue
        scaled = peak * math.exp(entries.first + node * step)
        if margin:  # a faint node adds nothing to high counts
            brightest = alleles * _largest(scaled, scratch)
            top = min(top, int(brightest + 1.5 * sigmas * math.sqrt(brightest) + 5 * sigmas))
        wanted = values[: np.searchsorted(values, top, "right")] if sizes == 1 else every[: top + 1]
        if not len(wanted):
            continue
        _poisson_beta(on, off, scaled * (1 - leak), top, law, scratch)
        for allele in range(1, alleles):
            if allele == 1:
                for n in range(top + 1):
                    store(other, n, load(law, n))
            _convolve(
                law, other, every[: top + 1] if leaks or allele < alleles - 1 else wanted, least
            )
        if leaks:
            _poisson_beta(on, full(0.0), alleles * scaled * leak, top, other, scratch)
            _convolve(law, other, wanted, least)
        for size in near:
            weight = _gaussian_weight(node - size, variance / step**2) if margin else full(1.0)
            for entry in range(starts[size], starts[size + 1]):
                if values[entry] > top:
                    break
                store(out, entry, load(out, entry) + weight * load(law, values[entry]))


@part
def _work_space(entries: Entries) -> tuple[np.ndarray, np.ndarray]:
    rows = entries.values.max() + 4
    work = aligned_rows(3 * rows, np.float64).reshape(3, rows, WIDTH)
    return work, aligned_rows(len(entries.values), np.float64)


@kernel
def probabilities(table: np.ndarray, alleles: int, entries: Entries) -> np.ndarray:
    """A row for each entry, and a column for each column of `table`, which is whole lanes."""
    work, found = _work_space(entries)
    out = np.empty((len(found), table.shape[1]))
    for at in range(0, table.shape[1], WIDTH):
        _fill_entries(table, at, alleles, entries, _EXACT, work, found)
        for entry in range(len(found)):
            store(out, (entry, at), load(found, entry))
    return out


@kernel
def log_likelihoods(
    table: np.ndarray, alleles: int, entries: Entries, cells: np.ndarray
) -> np.ndarray:
    """Σ cells · log probability over the entries, for each column of `table`."""
    work, found = _work_space(entries)
    columns = table.shape[1]
    # Lanes run as long as their slowest, so columns of like cost go together.
    cost = np.empty(columns)
    for column in range(columns):
        on, off, peak, _, spread = table[:, column]
        cost[column] = spread if spread else -1 / (peak * min(1.0, (on + 25) / (on + off)))
    order = np.argsort(cost)
    group, out = aligned_rows(5, np.float64), np.empty(columns)
    for at in range(0, columns, WIDTH):
        for row in range(5):
            for lane in range(WIDTH):
                group[row, lane] = table[row, order[min(at + lane, columns - 1)]]
        _fill_entries(group, 0, alleles, entries, _AMPLE, work, found)
        total = full(0.0)
        for entry in range(len(found)):
            total += cells[entry] * log(maximum(load(found, entry), _TINY))
        store(group, 0, total)
        for lane in range(min(WIDTH, columns - at)):
            out[order[at + lane]] = group[0, lane]
    return out
