"""Walk cells backwards from the measurement, WIDTH at a time.

The stationary promoter is reversible, so its past can be drawn as a future. An mRNA born `age`
ago, that `lived` for part of that time and has been `dead` for the rest, leaves a Poisson number
of proteins with mean k_2/d_2 · e^(−d_2·dead) · (1 − e^(−d_2·lived)). The walk sums the last two
factors into a cell's `load`, and counts the mRNAs that are still alive.

Events are drawn in single precision, in short rounds. Each round is added to clocks and sums kept
in double precision, so rounding does not grow with the number of events.
"""

import math

import numpy as np

from cellnoise.compiled.functions import exp2, exp2m1, minimum
from cellnoise.compiled.jit import inline, part
from cellnoise.compiled.lanes import (
    Lanes,
    aligned_rows,
    convert,
    count,
    full,
    load,
    load_into,
    store,
    store_from,
    where,
)
from cellnoise.compiled.random import Stream, exponential

# Rows of the queue of cells. WAIT is the mean time between births and DWELL the mean time between
# switches, in the promoter's state at the measurement and in its other state.
CELL, WAIT, OTHER_WAIT, DWELL, OTHER_DWELL, FIRST_DWELL, LIFE, DECAY, HORIZON = range(9)
QUEUE_ROWS = 9

# Rows of the results, after CELL. They come in the order in which cells finish.
MRNA, LOAD, LAST_WAIT = 1, 2, 3
RESULT_ROWS = 4


@inline
def _load(times: np.ndarray, steps: int, decay: Lanes) -> Lanes:
    """The load of a round's mRNAs, from rows of their times dead and then of their times lived."""
    total, twos = 0 * decay, decay * (-1 / math.log(2))
    for step in range(steps):
        total -= exp2(twos * load(times, step)) * exp2m1(twos * load(times, steps + step))
    return total


@part
def walk(
    queue: np.ndarray,
    cells: int,
    maturation: float,
    steps: int,
    stream: Stream,
    results: np.ndarray,
) -> Stream:
    """Walk the first `cells` of the queue, `steps` events to a round.

    A lane takes the next cell as soon as its own has finished, so the queue must have WIDTH spare
    columns. `maturation` is the rate at which protein becomes visible, or 0 for at once.
    """
    deviates, times = aligned_rows(2 * steps, np.float32), aligned_rows(2 * steps, np.float32)
    for row in range(2 * steps):
        drawn, stream = exponential(stream)
        store(deviates, row, drawn)
    zero = full(np.float32(0))
    cell = zero + cells
    wait = last_wait = other_wait = dwell = other_dwell = life = decay = horizon = zero
    age = until_switch = total_mrna = total_load = full(0.0)
    free = zero < 1
    started = finished = 0
    while finished < cells:
        if count(free):
            cell = load_into(queue, (CELL, started), free, cell)
            wait = load_into(queue, (WAIT, started), free, wait)
            other_wait = load_into(queue, (OTHER_WAIT, started), free, other_wait)
            dwell = load_into(queue, (DWELL, started), free, dwell)
            other_dwell = load_into(queue, (OTHER_DWELL, started), free, other_dwell)
            life = load_into(queue, (LIFE, started), free, life)
            decay = load_into(queue, (DECAY, started), free, decay)
            horizon = load_into(queue, (HORIZON, started), free, horizon)
            first = load_into(queue, (FIRST_DWELL, started), free, zero)
            until_switch = where(free, convert(first, np.float64), until_switch)
            age = where(free, 0, age)
            total_mrna, total_load = where(free, 0, total_mrna), where(free, 0, total_load)
            started += count(free)

        start = convert(age, np.float32)
        left = convert(convert(horizon, np.float64) - age, np.float32)
        stay = convert(until_switch, np.float32)
        elapsed = stayed = mrna = zero
        switched = zero > 1
        for step in range(steps):
            gap = load(deviates, step) * wait
            span = load(deviates, steps + step)  # the mRNA's life, or else the next dwell
            birth = stayed + gap < stay
            last_wait = where(elapsed < left, wait, last_wait)
            elapsed += where(birth, gap, stay - stayed)

            born_ago = start + elapsed
            lived = where(birth & (elapsed < left), minimum(span * life, born_ago), 0)
            store(times, step, born_ago - lived)
            store(times, steps + step, lived)
            mrna = where(lived >= born_ago, mrna + 1, mrna)

            stayed = where(birth, stayed + gap, 0)
            stay = where(birth, stay, span * other_dwell)
            wait, other_wait = where(birth, wait, other_wait), where(birth, other_wait, wait)
            dwell, other_dwell = where(birth, dwell, other_dwell), where(birth, other_dwell, dwell)
            switched |= ~birth

            # The next round's draws keep the processor busy while it waits on the chain above.
            for row in step, steps + step:
                drawn, stream = exponential(stream)
                store(deviates, row, drawn)
        new_load = _load(times, steps, decay)
        if maturation:  # take away what has neither decayed nor matured
            new_load -= decay / (decay + maturation) * _load(times, steps, decay + maturation)

        age += convert(elapsed, np.float64)
        until_switch = where(switched, convert(stay, np.float64), until_switch)
        until_switch -= convert(stayed, np.float64)
        total_mrna += convert(mrna, np.float64)
        total_load += convert(new_load, np.float64)
        free = (elapsed >= left) & (cell < cells)
        if count(free):
            store_from(results, (CELL, finished), free, cell)
            store_from(results, (MRNA, finished), free, convert(total_mrna, np.float32))
            store_from(results, (LOAD, finished), free, convert(total_load, np.float32))
            store_from(results, (LAST_WAIT, finished), free, last_wait)
            finished += count(free)
    return stream
