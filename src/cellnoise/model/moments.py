"""Exact steady-state moments under lognormal rates. `docs/model.md` derives them.

k_1 and k_2 factor out in closed form, and so do the means of 1/d and 1/d². What is left is smooth
and bounded, and is averaged over k_on, k_off, d_1 and d_2 by Gauss–Hermite quadrature.
"""

import functools
from dataclasses import dataclass

import numpy as np

from cellnoise.compiled.functions import exp, log1p, maximum
from cellnoise.compiled.jit import inline, kernel
from cellnoise.compiled.lanes import (
    WIDTH,
    Lanes,
    aligned_rows,
    full,
    load,
    sqrt,
    store,
    where,
    widened,
)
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
    Parameters,
)
from cellnoise.options import require_range

MRNA_MEAN, MRNA_FANO, PROTEIN_MEAN, PROTEIN_VARIANCE, CORRELATION = range(5)
MRNA_EXTRINSIC, PROTEIN_EXTRINSIC = 5, 6


@dataclass(frozen=True)
class Moments:
    """Moments over cells. An extrinsic fraction is the share of a variance due to their rates."""

    mrna_mean: float
    mrna_fano: float
    protein_mean: float
    protein_variance: float
    correlation: float
    mrna_extrinsic_fraction: float
    protein_extrinsic_fraction: float

    @property
    def mrna_variance(self) -> float:
        return self.mrna_mean * self.mrna_fano


def moments(parameters: Parameters, *, alleles: int = 1) -> Moments:
    """The exact moments of mRNA and protein counts under the default preset."""
    require_range("alleles", alleles, 1, 16)
    rows = moment_rows(parameters.theta[:, None], alleles=alleles, nodes=28)
    return Moments(*rows[:, 0].tolist())


def moment_rows(
    theta: np.ndarray, *, alleles: int = 1, capture: float = 1.0, nodes: int = 6
) -> np.ndarray:
    """The fields of Moments as rows, with a column for each column of `theta`."""
    rows = fill_moments(widened(theta), hermite_rule(nodes), alleles, capture, False, False)
    return rows[:, : theta.shape[1]]


@functools.cache
def hermite_rule(nodes: int) -> np.ndarray:
    """A row of nodes and a row of weights for averages over a standard normal variable."""
    points, weights = np.polynomial.hermite_e.hermegauss(nodes)
    return np.array([points, weights / weights.sum()])


@inline
def _spread_rate(
    theta: np.ndarray, row: int, at: int, rule: np.ndarray, tilt: float, out: np.ndarray
) -> Lanes:
    """Fill `out` with a rate's nodes, under its law weighted by rate^−tilt. Returns 1 + eta²."""
    eta = load(theta, (ETA + row, at))
    variance = log1p(eta * eta)
    sigma, nominal = sqrt(variance), load(theta, (row, at))
    for node in range(rule.shape[1]):
        store(out, node, nominal * exp(sigma * rule[0, node] - (0.5 + tilt) * variance))
    return 1 + eta * eta


@kernel
def fill_moments(
    theta: np.ndarray,
    rule: np.ndarray,
    alleles: int,
    capture: float,
    solve_k_1: bool,
    solve_k_2: bool,
) -> np.ndarray:
    """`moment_rows` for a `theta` of whole lanes.

    With `solve_k_1`, that row of `theta` holds the mean mRNA count, and is overwritten by the k_1
    that gives it. `solve_k_2` does the same for the mean protein count.
    """
    out = np.empty((7, theta.shape[1]))
    nodes, weight = rule.shape[1], rule[1]
    # Mature protein is all protein less the immature, which leaves at d_2 + 1/maturation_time.
    exits = 2 * nodes if theta[MATURATION, 0] else nodes
    on, off = aligned_rows(nodes, np.float64), aligned_rows(nodes, np.float64)
    d_1, mrna_filter = aligned_rows(nodes, np.float64), aligned_rows(nodes, np.float64)
    exit_rate, inverse_sum = (
        aligned_rows(exits, np.float64),
        aligned_rows(exits * nodes, np.float64),
    )
    in_variance, in_covariance = aligned_rows(exits, np.float64), aligned_rows(exits, np.float64)
    zero = full(0.0)
    for at in range(0, theta.shape[1], WIDTH):
        _spread_rate(theta, K_ON, at, rule, 0.0, on)
        _spread_rate(theta, K_OFF, at, rule, 0.0, off)
        d_1_spread = _spread_rate(theta, D_1, at, rule, 1.0, d_1)
        d_2_spread = _spread_rate(theta, D_2, at, rule, 1.0, exit_rate)
        mrna_life = d_1_spread / load(theta, (D_1, at))
        protein_life = d_2_spread / load(theta, (D_2, at))
        k_0, maturation = load(theta, (K_0, at)), load(theta, (MATURATION, at))

        visible = squared = plain = zero
        for j in range(nodes):
            d_2 = load(exit_rate, j)
            mature, share = 1 / (1 + d_2 * maturation), weight[j] / (1 + 2 * d_2 * maturation)
            visible += weight[j] * mature
            squared, plain = squared + weight[j] * mature * mature / d_2, plain + weight[j] / d_2
            store(in_variance, j, share)
            store(in_covariance, j, weight[j] * d_2)
            if exits > nodes:
                store(exit_rate, nodes + j, d_2 + 1 / maturation)
                store(in_variance, nodes + j, -share * (1 - mature))
                store(in_covariance, nodes + j, -weight[j] * d_2)

        # What the births and deaths of single mRNAs pass on to protein.
        shot_variance = shot_covariance = zero
        for j in range(exits):
            for i in range(nodes):
                inverse = 1 / (load(d_1, i) + load(exit_rate, j))
                store(inverse_sum, j * nodes + i, inverse)
                shot_variance += weight[i] * inverse * load(in_variance, j)
                shot_covariance += weight[i] * inverse * load(in_covariance, j)

        # What the promoter's switching passes on to mRNA and to protein.
        activity = activity_squared = to_mrna = to_variance = to_covariance = zero
        for a in range(nodes):
            for b in range(nodes):
                speed = load(on, a) + load(off, b)
                active, inactive = load(on, a) / speed, load(off, b) / speed
                level, chance = active + k_0 * inactive, weight[a] * weight[b]
                activity += chance * level
                activity_squared += chance * level * level
                swing, through_mrna = chance * active * inactive, zero
                for i in range(nodes):
                    filtered = swing * weight[i] / (load(d_1, i) + speed)
                    store(mrna_filter, i, filtered)
                    through_mrna += filtered
                to_mrna += through_mrna
                for j in range(exits):
                    crossed = zero
                    for i in range(nodes):
                        crossed += load(mrna_filter, i) * load(inverse_sum, j * nodes + i)
                    through_both = (through_mrna + speed * crossed) / (load(exit_rate, j) + speed)
                    to_variance += through_both * load(in_variance, j)
                    to_covariance += through_both * load(in_covariance, j)

        mrna = load(theta, (K_1, at)) / capture
        if solve_k_1:
            store(theta, (K_1, at), mrna / (alleles * activity * mrna_life))
        else:
            mrna *= capture * alleles * activity * mrna_life
        protein = load(theta, (K_2, at))
        if solve_k_2:
            store(theta, (K_2, at), protein / (mrna * protein_life * visible))
        else:
            protein *= mrna * protein_life * visible

        # From here on, variances are relative to squared means.
        eta_k_1, eta_k_2 = load(theta, (ETA + K_1, at)), load(theta, (ETA + K_2, at))
        k_1_spread, k_2_spread = 1 + eta_k_1 * eta_k_1, 1 + eta_k_2 * eta_k_2
        shared = k_1_spread * d_1_spread * activity_squared / (activity * activity)
        switching = k_1_spread * (1 - k_0) * (1 - k_0) / (alleles * activity * activity * mrna_life)
        own = k_2_spread / (visible * visible)
        protein_extrinsic = shared * own * d_2_spread * squared / plain - 1
        protein_intrinsic = own / protein_life * (shot_variance / mrna + switching * to_variance)
        mrna_noise = 1 / (capture * mrna) + switching * to_mrna + (shared - 1)
        protein_noise = 1 / protein + protein_intrinsic + protein_extrinsic
        covariance = (shot_covariance / mrna + switching * to_covariance) / visible + (shared - 1)

        store(out, (MRNA_MEAN, at), capture * mrna)
        store(out, (MRNA_FANO, at), capture * mrna * mrna_noise)
        store(out, (PROTEIN_MEAN, at), protein)
        store(out, (PROTEIN_VARIANCE, at), where(protein > 0, protein * protein * protein_noise, 0))
        store(out, (CORRELATION, at), covariance / sqrt(mrna_noise * protein_noise))
        store(out, (MRNA_EXTRINSIC, at), maximum(shared - 1, 0) / mrna_noise)
        store(out, (PROTEIN_EXTRINSIC, at), maximum(protein_extrinsic, 0) / protein_noise)
    return out
