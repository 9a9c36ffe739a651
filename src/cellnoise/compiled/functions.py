"""Elementary functions on lanes, to the precision of their type. Arguments must be finite."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from cellnoise.compiled.jit import inline
from cellnoise.compiled.lanes import Lanes, absolute, convert, reinterpret, where

_LOG_2 = math.log(2)


@inline
def minimum(left: Lanes, right: Any) -> Lanes:
    return where(left < right, left, right)


@inline
def maximum(left: Lanes, right: Any) -> Lanes:
    return where(left > right, left, right)


@inline
def polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """Horner's rule, highest power first."""
    total = x * coefficients[0] + coefficients[1]
    for power in range(2, len(coefficients)):
        total = total * x + coefficients[power]
    return total


def _layout(lanes: Any) -> tuple[Any, Any, int, int]:
    """A float's NumPy type, the integer type of its bits, its mantissa's length and its bias."""
    if lanes.dtype == types.float32:
        return np.float32, np.uint32, 23, 127
    return np.float64, np.uint64, 52, 1023


def _economised(taylor: list[float], span: tuple[float, float], terms: int) -> tuple[float, ...]:
    """A series cut to a few terms in Chebyshev's basis, which spreads the error over the span."""
    series = np.polynomial.Polynomial(taylor).convert(span, np.polynomial.Chebyshev)
    return tuple(series.truncate(terms).convert(kind=np.polynomial.Polynomial).coef[::-1].tolist())


def _exp_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """A power of two and a small `rest`, where 2^x = power · (1 + rest)."""
    raise TypeError("only for compiled code")


@overload(_exp_parts, jit_options={"forceinline": True}, strict=False)
def _compile_exp_parts(x: Any) -> Any:
    real, whole, mantissa, bias = _layout(x)
    series = _economised(
        [_LOG_2**k / math.factorial(k) for k in range(1, 20)],
        (-0.5, 0.5),
        terms=5 if real is np.float32 else 11,
    )
    # Adding this rounds to a whole number, and leaves that number plus the bias in the low bits.
    rounder = 1.5 * 2.0**mantissa + bias
    # Stopping short of the smallest number keeps products clear of slow subnormal numbers.
    lowest = -0.4 * bias

    def exp_parts(x: Lanes) -> tuple[Lanes, Lanes]:
        twos = maximum(x, lowest)
        rounded = twos + rounder
        fraction = twos - (rounded - rounder)
        power = reinterpret(reinterpret(rounded, whole) << mantissa, real)
        return power, fraction * polynomial(fraction, series)

    return exp_parts


@inline
def exp2(x: Lanes) -> Lanes:
    """2^x, but at least 5e-16 in single precision and 1e-123 in double. It must not overflow."""
    power, rest = _exp_parts(x)
    return power * rest + power


@inline
def exp2m1(x: Lanes) -> Lanes:
    power, rest = _exp_parts(x)
    return power * rest + (power - 1)


@inline
def exp(x: Lanes) -> Lanes:
    return exp2(x * (1 / _LOG_2))


@inline
def expm1(x: Lanes) -> Lanes:
    return exp2m1(x * (1 / _LOG_2))


def _log_near(x: Lanes, excess: Lanes) -> Lanes:
    """log x, given x − 1 to full precision."""
    raise TypeError("only for compiled code")


@overload(_log_near, jit_options={"forceinline": True}, strict=False)
def _compile_log_near(x: Any, excess: Any) -> Any:
    real, whole, mantissa, bias = _layout(x)
    series = _economised(
        [2 / (2 * k + 1) for k in range(16)], (0, 0.03), terms=3 if real is np.float32 else 7
    )
    offset = int(real(1).view(whole)) - int(real(math.sqrt(0.5)).view(whole))

    def log_near(x: Lanes, excess: Lanes) -> Lanes:
        # x = 2^twos · m with m within √2 of 1, and log m = 2 artanh((m − 1) / (m + 1)).
        biased = (reinterpret(x, whole) + offset) >> mantissa
        twos = convert(biased, real) - bias
        shrink = reinterpret((2 * bias - biased) << mantissa, real)
        above = where(absolute(excess) < 0.25, excess, x * shrink - 1)
        ratio = above / (above + 2)
        return ratio * polynomial(ratio * ratio, series) + twos * _LOG_2

    return log_near


@inline
def log1p(x: Lanes) -> Lanes:
    return _log_near(x + 1, x)


@inline
def log(x: Lanes) -> Lanes:
    """The logarithm of a positive, normal number."""
    return _log_near(x, x - 1)
