"""Random numbers on lanes. Each function returns its draw and the stream's next state."""

import math
from typing import Any

import numpy as np

from cellnoise.compiled.functions import exp, log, log1p, maximum, minimum, polynomial
from cellnoise.compiled.jit import inline, part
from cellnoise.compiled.lanes import (
    WIDTH,
    Lanes,
    absolute,
    convert,
    count,
    floor,
    full,
    load,
    sqrt,
    where,
)

Stream = tuple[Lanes, Lanes, Lanes, Lanes]
"""The state of one xoshiro128+ generator (Blackman and Vigna, 2021) in each lane."""

_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(5, -1, -1))
_BELOW_ONE = 1 - 2.0**-24


@part
def start_stream(key: int) -> Stream:
    """Expand one integer into a stream with SplitMix64, so that near keys are unrelated."""
    words = np.empty((4, WIDTH), np.uint32)
    mixed = np.uint64(key)
    for row in range(4):
        for lane in range(WIDTH):
            mixed += np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            words[row, lane] = mixed >> np.uint64(32)
    return load(words, 0), load(words, 1), load(words, 2), load(words, 3)


@inline
def bits(stream: Stream) -> tuple[Lanes, Stream]:
    a, b, c, d = stream
    c, d_b = c ^ a, d ^ b
    return a + d, (a ^ d_b, b ^ c, c ^ (b << 9), (d_b << 11) | (d_b >> 21))


@inline
def uniform(stream: Stream, dtype: Any) -> tuple[Lanes, Stream]:
    """Strictly between 0 and 1, in steps of 2^−32 as far as the type allows."""
    drawn, stream = bits(stream)
    return convert(drawn, dtype) * (_BELOW_ONE * 2.0**-32) + 2.0**-33, stream


@inline
def exponential(stream: Stream) -> tuple[Lanes, Stream]:
    """Finely spaced near zero, where it decides whether a rare event beats a frequent one."""
    drawn, stream = uniform(stream, np.float32)
    return -log1p(-drawn), stream


@inline
def normal(stream: Stream) -> tuple[Lanes, Stream]:
    """Box and Muller's method."""
    energy, stream = exponential(stream)
    turn, stream = uniform(stream, np.float32)
    angle = (turn - 0.5) * math.pi
    return sqrt(2 * energy) * angle * polynomial(angle * angle, _SINE), stream


@inline
def poisson(mean: Lanes, stream: Stream) -> tuple[Lanes, Stream]:
    """Poisson counts, in double precision like their means."""
    small, drawn = mean < 10, full(0.0)
    if count(small) < WIDTH:
        drawn, stream = _poisson_by_rejection(maximum(mean, 10), stream)
    if count(small):
        inverted, stream = _poisson_by_inversion(where(small, mean, 0), stream)
        drawn = where(small, inverted, drawn)
    return drawn, stream


@inline
def _poisson_by_inversion(mean: Lanes, stream: Stream) -> tuple[Lanes, Stream]:
    left, stream = uniform(stream, np.float64)
    term, drawn, k = exp(-mean), full(0.0), 0
    while count(left > term):
        drawn = where(left > term, drawn + 1, drawn)
        left -= term
        k += 1
        term *= mean * (1 / k)
    return drawn, stream


@inline
def _poisson_by_rejection(mean: Lanes, stream: Stream) -> tuple[Lanes, Stream]:
    """Hörmann's transformed rejection (1993), for means of 10 and more."""
    b = 0.931 + 2.53 * sqrt(mean)
    a = 0.02483 * b - 0.059
    hat = 1.1239 + 1.1328 / (b - 3.4)
    drawn = full(-1.0)
    while count(drawn < 0):
        position, stream = uniform(stream, np.float64)
        height, stream = uniform(stream, np.float64)
        from_edge = 1 / minimum(position, 1 - position)
        k = floor((2 * a * from_edge + b) * (position - 0.5) + mean + 0.43)
        # Stirling's series for k! = Γ(x).
        x = absolute(k) + 1
        inverse = 1 / x
        series = inverse * polynomial(inverse * inverse, (1 / 1260, -1 / 360, 1 / 12))
        chance = exp(k * log(mean * inverse) + (x - mean) - series) * sqrt(inverse / (2 * math.pi))
        accepted = height * hat < chance * (a * from_edge * from_edge + b)
        drawn = where((drawn < 0) & accepted, k, drawn)
    return drawn, stream
