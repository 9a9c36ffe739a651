"""The exact snapshot sampler: draw each cell's rates, walk its past, and draw its protein once.

Inside, time is measured in nominal mRNA lifetimes, which keeps every rate within single precision.
"""

import math

import numpy as np

from cellnoise.compiled.functions import exp, expm1, log, maximum, minimum
from cellnoise.compiled.jit import inline, kernel, part
from cellnoise.compiled.lanes import (
    WIDTH,
    Lanes,
    absolute,
    convert,
    count,
    full,
    load,
    padded,
    store,
    where,
)
from cellnoise.compiled.random import Stream, exponential, normal, poisson, start_stream, uniform
from cellnoise.model.parameters import (
    D_1,
    D_2,
    ETA,
    K_0,
    K_1,
    K_2,
    K_OFF,
    K_ON,
    MATURATION,
    PAPER_LIFETIMES,
)
from cellnoise.simulation import walk as w

NEVER = 1e25
"""The mean wait for an event whose rate is zero."""

MRNA_LIFETIMES, PROTEIN_LIFETIMES = 14.0, 6.0


@kernel
def expected_events(theta: np.ndarray, paper: bool) -> tuple[float, float]:
    """Roughly how many switches and how many births one cell's walk takes."""
    active = theta[K_ON] / (theta[K_ON] + theta[K_OFF])
    if paper:
        time = PAPER_LIFETIMES * (1 / theta[D_1] + 1 / theta[D_2])
    else:
        time = MRNA_LIFETIMES * (1 + theta[ETA + D_1] ** 2) / theta[D_1]
        if theta[K_2]:
            time += PROTEIN_LIFETIMES * (1 + theta[ETA + D_2] ** 2) / theta[D_2]
    transcription = theta[K_1] * (active + theta[K_0] * (1 - active))
    return 2 * active * theta[K_OFF] * time, transcription * time


@part
def _draw_rates(
    theta: np.ndarray, paper: bool, least_d_1: float, stream: Stream, rates: np.ndarray
) -> Stream:
    for row in range(len(rates)):
        eta, nominal = theta[ETA + row], theta[row] / theta[D_1]
        sigma = math.sqrt(math.log1p(eta * eta))
        least = least_d_1 if row == D_1 else 0.0
        for at in range(0, rates.shape[1], WIDTH):
            factor = full(np.float32(0 if paper else 1))
            if not paper:
                deviate, stream = normal(stream)
                factor = exp(sigma * deviate - sigma * sigma / 2)
            while paper and count(factor <= least):
                deviate, stream = normal(stream)
                factor = where(factor <= least, 1 + eta * deviate, factor)
            store(rates, (row, at), nominal * factor)
    if least_d_1:
        rates[D_1, 0] = least_d_1
    return stream


@inline
def _steady_horizon(rates: np.ndarray, at: int, k_0: float) -> Lanes:
    """How far back a cell is walked in the steady state. `docs/model.md` bounds the error."""
    k_on, k_off, k_1 = load(rates, (K_ON, at)), load(rates, (K_OFF, at)), load(rates, (K_1, at))
    k_2, d_1, d_2 = load(rates, (K_2, at)), load(rates, (D_1, at)), load(rates, (D_2, at))
    transcription = k_1 * (k_on + k_0 * k_off) / (k_on + k_off)
    mrna = transcription / d_1
    # Where bursts are rare, old ones make up all the protein of many cells. Those walks go on
    # until that is a rare case, or until under 10^−4 of a molecule is left.
    bursts = where(k_off > 0, minimum(k_on, transcription), transcription) / d_2
    until_gone = log(maximum(mrna * k_2 / d_2, 1)) + 10
    lifetimes = maximum(minimum(2 * PROTEIN_LIFETIMES / bursts, until_gone), PROTEIN_LIFETIMES)
    return (log(maximum(mrna, 1)) + MRNA_LIFETIMES) / d_1 + where(k_2 > 0, lifetimes / d_2, 0)


@part
def _fill_queue(
    rates: np.ndarray, k_0: float, horizon: float, stream: Stream, queue: np.ndarray
) -> Stream:
    for at in range(0, rates.shape[1], WIDTH):
        k_on, k_off, k_1 = load(rates, (K_ON, at)), load(rates, (K_OFF, at)), load(rates, (K_1, at))
        chance, stream = uniform(stream, np.float32)
        span, stream = exponential(stream)
        # The rarer state takes the low end of the uniform draw, where it is finely spaced.
        active = (chance * (k_on + k_off) < minimum(k_on, k_off)) ^ (k_off < k_on)
        busy, leak = minimum(1 / k_1, NEVER), minimum(1 / (k_0 * k_1), NEVER)
        on, off = minimum(1 / k_off, NEVER), minimum(1 / k_on, NEVER)
        store(queue, (w.WAIT, at), where(active, busy, leak))
        store(queue, (w.OTHER_WAIT, at), where(active, leak, busy))
        store(queue, (w.DWELL, at), where(active, on, off))
        store(queue, (w.OTHER_DWELL, at), where(active, off, on))
        store(queue, (w.FIRST_DWELL, at), span * where(active, on, off))
        store(queue, (w.LIFE, at), 1 / load(rates, (D_1, at)))
        store(queue, (w.DECAY, at), load(rates, (D_2, at)))
        back = full(np.float32(horizon)) if horizon else _steady_horizon(rates, at, k_0)
        store(queue, (w.HORIZON, at), back)
    return stream


@inline
def _older_than(horizon: Lanes, d_1: Lanes, d_2: Lanes, fading: Lanes) -> Lanes:
    """Protein left, for k_2 = 1, by births at the rate e^(−fading·u) at ages horizon + u."""
    apart = maximum(absolute(d_1 - d_2) * horizon, 1e-10)
    passed_on = exp(-minimum(d_1, d_2) * horizon) * horizon * -expm1(-apart) / apart
    return (passed_on + exp(-d_1 * horizon) / (d_1 + fading)) / (d_2 + fading)


@inline
def _expected_older_load(
    rates: np.ndarray, at: int, k_0: float, maturation: float, horizon: Lanes, last_rate: Lanes
) -> Lanes:
    """The load from before the horizon, given the promoter's transcription rate there."""
    k_on, k_off = load(rates, (K_ON, at)), load(rates, (K_OFF, at))
    d_1, d_2 = load(rates, (D_1, at)), load(rates, (D_2, at))
    usual = load(rates, (K_1, at)) * (k_on + k_0 * k_off) / (k_on + k_off)
    total = 0 * usual
    for rate, fading in (usual, total), (last_rate - usual, k_on + k_off):
        total += rate * _older_than(horizon, d_1, d_2, fading)
        if maturation:
            total -= rate * _older_than(horizon, d_1, d_2 + maturation, fading)
    return total * d_2


@kernel
def sample_cells(
    theta: np.ndarray,
    paper: bool,
    alleles: int,
    least_d_1: float,
    key: int,
    out: np.ndarray,
    first: int,
    cells: int,
) -> None:
    """Put cells into `out[reporter, species, first:first + cells]`, mRNA as species 0.

    Reporters, and the alleles of each, share their cell's rates. `least_d_1` is 0, or under the
    paper's preset conditions on the lowest d_1 among the cells, as a fraction of the nominal one:
    the first cell has that value, and the others are drawn above it.
    """
    room, k_0 = padded(cells), theta[K_0]
    delay = theta[MATURATION] * theta[D_1]
    maturation = 1 / delay if delay > 1 / NEVER else 0.0  # any quicker overflows single precision
    horizon = PAPER_LIFETIMES * (1 + theta[D_1] / theta[D_2]) if paper else 0.0
    switches, births = expected_events(theta, paper)
    steps = int(min(48.0, 4 + math.sqrt(switches + births)))

    rates = np.empty((6, room), np.float32)
    queue = np.ones((w.QUEUE_ROWS, room + WIDTH), np.float32)
    for cell in range(room + WIDTH):
        queue[w.CELL, cell] = cell
    results = np.empty((w.RESULT_ROWS, room), np.float32)
    walked = np.ones((w.RESULT_ROWS, room), np.float32)
    totals = np.empty((2, room))

    stream = _draw_rates(theta, paper, least_d_1, start_stream(key), rates)
    for reporter in range(len(out)):
        totals[:] = 0
        for _ in range(alleles):
            stream = _fill_queue(rates, k_0, horizon, stream, queue)
            stream = w.walk(queue, cells, maturation, steps, stream, results)
            for place in range(cells):
                owner = np.uint32(results[w.CELL, place])
                for row in range(1, w.RESULT_ROWS):
                    walked[row, owner] = results[row, place]
            for at in range(0, room, WIDTH):
                held = load(walked, (w.LOAD, at))
                if not paper:
                    back, last = load(queue, (w.HORIZON, at)), 1 / load(walked, (w.LAST_WAIT, at))
                    held += _expected_older_load(rates, at, k_0, maturation, back, last)
                protein = maximum(held, 0) * load(rates, (K_2, at)) / load(rates, (D_2, at))
                for species, added in enumerate((load(walked, (w.MRNA, at)), protein)):
                    total = load(totals, (species, at)) + convert(added, np.float64)
                    store(totals, (species, at), total)
        for at in range(0, room, WIDTH):
            protein, stream = poisson(load(totals, (1, at)), stream)
            store(totals, (1, at), protein)
        for species in range(2):
            for cell in range(cells):
                out[reporter, species, np.uint64(first + cell)] = totals[species, cell]
