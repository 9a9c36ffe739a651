"""The paper's preset: truncated normal rates, and cells that start empty a finite time ago."""

import functools
from collections.abc import Callable

import numpy as np

from cellnoise.model.parameters import D_1, D_2, ETA, K_0, K_1, K_2, K_OFF, K_ON, PAPER_LIFETIMES

Array = np.ndarray


@functools.cache
def _legendre(nodes: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss(nodes)
    return (points + 1) / 2, weights


def truncated_nodes(eta: Array, nodes: int, least: Array | float = 0.0) -> tuple[Array, Array]:
    """Nodes and weights, along a new last axis, for a normal(1, eta) factor kept above `least`.

    The nodes crowd towards zero, where a decay rate's rare low values have a large effect.
    """
    eta = np.maximum(eta, 1e-9)[..., None]
    low = np.maximum(1 - 5.5 * eta, np.asarray(least)[..., None]) ** (1 / 3)
    points, weights = _legendre(nodes)
    root = low + ((1 + 5 * eta) ** (1 / 3) - low) * points
    weights = weights * root**2 * np.exp(-0.5 * ((root**3 - 1) / eta) ** 2)
    return root**3, weights / weights.sum(axis=-1, keepdims=True)


def _compressed(values: Array, weights: Array) -> tuple[Array, Array]:
    """The two-point rule with the same first three moments of the logarithm.

    On the plain scale it would average a reciprocal up to 3% too low; this way, within 0.2%.
    """
    values = np.log(values)
    mean = (values * weights).sum(axis=-1, keepdims=True)
    sd = np.sqrt(((values - mean) ** 2 * weights).sum(axis=-1, keepdims=True)) + 1e-9
    half_skew = (((values - mean) / sd) ** 3 * weights).sum(axis=-1, keepdims=True) / 2
    deviates = half_skew + np.sqrt(1 + half_skew**2) * np.array([-1, 1])
    return np.exp(mean + sd * deviates), 1 / (1 + deviates**2)


def decayed(rate: Array, time: Array | float) -> Array:
    """∫ e^(−rate·age) over ages up to `time`."""
    return -np.expm1(-rate * time) / rate


def paper_rates(theta: Array) -> list[tuple[Array, Array]]:
    """Each rate's nodes and weights, with a row for each column of `theta`."""
    rules = [truncated_nodes(theta[ETA + row], 32 if row == D_1 else 20) for row in range(ETA)]
    return [(theta[row, :, None] * rule[0], rule[1]) for row, rule in enumerate(rules)]


def paper_time(theta: Array) -> Array:
    return PAPER_LIFETIMES * (1 / theta[D_1] + 1 / theta[D_2])


def _visible(of_exit: Callable[[Array], Array], d_2: Array, maturation_time: float) -> Array:
    """All protein less the immature, for a quantity that is linear in protein."""
    return of_exit(d_2) - of_exit(d_2 + 1 / maturation_time) if maturation_time else of_exit(d_2)


def protein_yield(d_1: Array, d_2: Array, time: Array | float, maturation_time: float) -> Array:
    """The mean protein count, for unit rates of transcription and translation."""
    if time is np.inf:
        return _visible(lambda rate: 1 / (d_1 * rate), d_2, maturation_time)
    d_2 = d_2 * (1 + 1e-4)  # off the removable singularities at d_1 = d_2 and d_1 = 2·d_2
    return _visible(
        lambda rate: (decayed(rate, time) - decayed(d_1, time)) / (d_1 - rate), d_2, maturation_time
    )


def paper_variances(theta: Array, alleles: int, maturation_time: float) -> tuple[Array, Array]:
    """The intrinsic variances of mRNA and of protein, for each column of `theta`.

    Given its rates, a cell's variance is the counting noise, plus for protein the shot noise of
    single mRNAs, plus the promoter's autocovariance seen through each species' response.
    """
    rules = paper_rates(theta)
    (on, on_weights), (off, off_weights) = rules[K_ON], rules[K_OFF]
    speed = on[:, :, None] + off[:, None, :]
    active, chance = on[:, :, None] / speed, on_weights[:, :, None] * off_weights[:, None, :]
    swing = (chance * active * (1 - active)).reshape(len(on), -1) + 1e-300
    activity = theta[K_0] + (1 - theta[K_0]) * (chance * active).sum(axis=(1, 2))
    speed, weights = _compressed(speed.reshape(swing.shape), swing / swing.sum(1, keepdims=True))

    # The axes are: particle, d_1, d_2, and the promoter's speed.
    time, speed = paper_time(theta)[:, None, None, None], speed[:, None, None, :] * (1 + 3e-4)
    d_1, d_2 = rules[D_1][0][:, :, None, None], rules[D_2][0][:, None, :, None] * (1 + 1e-4)
    joint = rules[D_1][1][:, :, None, None] * rules[D_2][1][:, None, :, None]
    joint = joint * weights[:, None, None, :]

    def average(values: Array) -> Array:
        return (values * joint).sum(axis=(1, 2, 3))

    def switching(x: Array, y: Array) -> Array:
        """∬ e^(−x·a − y·b − speed·|a − b|) over both ages."""
        both = decayed(x + y, time)
        halves = [(both - decayed(a + speed, time)) / (speed - b) for a, b in ((x, y), (y, x))]
        return halves[0] + halves[1]

    def shot(x: Array, y: Array) -> Array:
        """∫ E[what one mRNA leaves under exit rate x · the same under y] over its age."""
        both = decayed(x + y, time)
        alive = (decayed(d_1, time) - both) / (x + y - d_1)
        pairs = ((x, y), (y, x))
        halves = [(alive - (decayed(d_1 + a, time) - both) / (b - d_1)) / a for a, b in pairs]
        return halves[0] + halves[1]

    def responses(x: Array, y: Array) -> Array:
        crossed = switching(x, y) - switching(x, d_1) - switching(d_1, y) + switching(d_1, d_1)
        return crossed / ((d_1 - x) * (d_1 - y))

    def mature(term: Callable[[Array, Array], Array]) -> Array:
        both = _visible(
            lambda x: _visible(lambda y: term(x, y), d_2, maturation_time), d_2, maturation_time
        )
        return average(both)

    def moment(row: int, order: int) -> Array:
        return (rules[row][0] ** order * rules[row][1]).sum(axis=1)

    births = alleles * moment(K_1, 1) * activity
    bursts = alleles * moment(K_1, 2) * (1 - theta[K_0]) ** 2 * swing.sum(axis=1)
    mrna = births * average(decayed(d_1, time)) + bursts * average(switching(d_1, d_1))
    protein = births * moment(K_2, 1) * average(protein_yield(d_1, d_2, time, maturation_time))
    return mrna, protein + moment(K_2, 2) * (births * mature(shot) + bursts * mature(responses))
