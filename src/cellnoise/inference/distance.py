"""The paper's distance: Euclidean, between the logarithms of simulated and measured statistics."""

import math
from typing import NamedTuple

import numpy as np

from cellnoise.compiled.functions import log, maximum, minimum
from cellnoise.compiled.jit import inline, kernel, part
from cellnoise.compiled.lanes import (
    WIDTH,
    Lanes,
    aligned_rows,
    count,
    full,
    sqrt,
    store,
    where,
)
from cellnoise.compiled.random import bits, start_stream
from cellnoise.data.observation import STATISTICS
from cellnoise.inference.error_model import ASSUMED_CELLS, working_scale
from cellnoise.inference.posterior import Unfittable
from cellnoise.inference.problem import PAPER_CELLS, Problem
from cellnoise.model.parameters import D_1, D_2
from cellnoise.simulation.snapshot import sample_cells

BLOCKS = 32
SUBSAMPLES = 1024
"""Choices of blocks that are tried, for each copy."""


class Comparison(NamedTuple):
    """Measured STATISTICS on the working scale, 1 for each that is fitted, and what to simulate."""

    observed: np.ndarray
    fitted: np.ndarray
    cells: int
    paper: bool
    alleles: int


def sample_size(problem: Problem) -> int:
    """How many cells ABC simulates for one comparison."""
    if problem.paper and problem.settings.distance != "hellinger":
        return PAPER_CELLS
    return problem.observation.cells or ASSUMED_CELLS


def sample_statistics(cells: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """STATISTICS on the working scale, of a row of mRNA counts and a row of protein counts."""
    mean = cells.mean(axis=1)
    centred = cells - mean[:, None]
    (xx, xy), (_, yy) = centred @ centred.T / (cells.shape[1] - 1) + 1e-9 * np.eye(2)
    r, (mrna, protein) = 0.99999 * xy / math.sqrt(xx * yy), mean + 1e-9
    odds = math.sqrt((1 + r) / (1 - r))
    return np.log([mrna, xx / mrna, protein, yy, odds, 1 / theta[D_1], 1 / theta[D_2]])


def comparison(problem: Problem) -> Comparison:
    if problem.unscaled:
        raise Unfittable("no-data", "the paper's distance needs protein in molecules")
    statistics = problem.statistics
    return Comparison(
        np.array([working_scale(n, statistics[n]) if n in statistics else 0 for n in STATISTICS]),
        np.array([name in statistics for name in STATISTICS], float),
        sample_size(problem),
        problem.paper,
        problem.settings.alleles,
    )


@part
def _sums(cells: np.ndarray, first: int, last: int, centre: np.ndarray) -> np.ndarray:
    """Σx, Σx², Σy, Σy² and Σxy of mRNA and protein, each measured from its centre."""
    x_sum = xx = y_sum = yy = xy = 0.0
    for cell in range(first, last):
        x, y = cells[0, 0, cell] - centre[0], cells[0, 1, cell] - centre[1]
        x_sum, xx, y_sum, yy, xy = x_sum + x, xx + x * x, y_sum + y, yy + y * y, xy + x * y
    return np.array((x_sum, xx, y_sum, yy, xy))


@inline
def _statistics(
    sums: tuple[Lanes, ...], centre: np.ndarray, compared: Comparison, out: np.ndarray
) -> Lanes:
    """Put the five moments' working values in `out`, and return their squared distance."""
    x, xx, y, yy, xy = sums
    n = compared.cells
    mrna, protein = maximum(x / n + centre[0], 1e-9), maximum(y / n + centre[1], 1e-9)
    xx, yy = maximum((xx - x * x / n) / (n - 1), 1e-18), maximum((yy - y * y / n) / (n - 1), 1e-18)
    r = maximum(minimum((xy - x * y / n) / (n - 1) / (sqrt(xx) * sqrt(yy)), 0.99999), -0.99999)
    distance = 0 * x
    for row, value in enumerate((mrna, xx / mrna, protein, yy, (1 + r) / (1 - r))):
        if compared.fitted[row]:
            working = log(value) * (0.5 if row == 4 else 1.0)
            store(out, row, working)
            distance += (working - compared.observed[row]) * (working - compared.observed[row])
    return distance


@kernel
def simulate_and_compare(
    theta: np.ndarray,
    least_d_1: float,
    key: int,
    compared: Comparison,
    tolerance: float,
    copies: int,
) -> tuple[float, float, np.ndarray]:
    """The chance of coming within the tolerance, one sample's distance, and statistics.

    With one copy, this is the paper's step: one sample, and a chance of 0 or 1. With more, each of
    BLOCKS blocks of cells is simulated so many times. Any choice of one copy of each block is an
    exact sample, so the share of such choices that are accepted is an unbiased chance, and a far
    steadier one. The statistics are those of an accepted sample, if there is one.
    """
    n, statistics = compared.cells, np.zeros(len(compared.observed))
    statistics[5], statistics[6] = -math.log(theta[D_1]), -math.log(theta[D_2])
    known = 0.0
    for row in 5, 6:
        known += compared.fitted[row] * (statistics[row] - compared.observed[row]) ** 2

    total = 1 + copies * (n - 1)  # the first cell, which may be conditioned on, is shared
    cells = np.empty((1, 2, total), np.int64)
    sample_cells(theta, compared.paper, compared.alleles, least_d_1, key, cells, 0, total)
    centre = _sums(cells, 0, n, np.zeros(2))[::2].copy() / n
    shared, blocks = _sums(cells, 0, 1, centre), np.empty((copies, BLOCKS, 5), np.float32)
    for copy in range(copies):
        for block in range(BLOCKS):
            first = 1 + copy * (n - 1) + block * (n - 1) // BLOCKS
            last = 1 + copy * (n - 1) + (block + 1) * (n - 1) // BLOCKS
            sums = _sums(cells, first, last, centre)
            for column in range(5):
                blocks[copy, block, column] = sums[column]

    found, stream = aligned_rows(6, np.float32), start_stream(~key)
    found[:] = 0
    rounds, accepted, distance = copies * SUBSAMPLES // WIDTH if copies > 1 else 1, 0, 0.0
    zero, within, state = full(np.float32(0)), tolerance**2 - known, key
    for attempt in range(rounds):
        choice, stream = bits(stream)
        x, xx, y, yy = zero + shared[0], zero + shared[1], zero + shared[2], zero + shared[3]
        xy = zero + shared[4]
        for block in range(BLOCKS):  # a round takes two copies at random, and each lane one of them
            state = state * 6364136223846793005 + 1442695040888963407
            one = (state >> 40 & 0xFFFF) * copies >> 16
            two, takes_one = one + 1 if one + 1 < copies else 0, (choice & (1 << block)) > 0
            x += where(takes_one, zero + blocks[one, block, 0], blocks[two, block, 0])
            xx += where(takes_one, zero + blocks[one, block, 1], blocks[two, block, 1])
            y += where(takes_one, zero + blocks[one, block, 2], blocks[two, block, 2])
            yy += where(takes_one, zero + blocks[one, block, 3], blocks[two, block, 3])
            xy += where(takes_one, zero + blocks[one, block, 4], blocks[two, block, 4])
        squared = _statistics((x, xx, y, yy, xy), centre, compared, found)
        hits = count(squared < within)
        if attempt == 0 or (hits and not accepted):
            store(found, 5, squared)
            lane = 0
            while hits and not found[5, lane] < np.float32(within):
                lane += 1
            for row in range(5):
                statistics[row] = found[row, lane]
            if attempt == 0:
                distance = math.sqrt(known + found[5, 0])
        accepted += hits
    return accepted / (rounds * WIDTH), distance, statistics
