"""A cheap guess at the chance that ABC accepts a particle. It steers proposals, and only costs time
where it is wrong, since weights divide by it.

Under the paper's preset a cell whose d_1 is nearly zero can decide a variance on its own. So the
lowest d_1 of the sample is made a parameter, `luck`, that the guide can ask for: minus the log of
the chance that all cells lie above that value, which has a standard exponential prior.
"""

import dataclasses
import functools

import numpy as np
from scipy.special import ndtr, ndtri

from cellnoise.data.observation import MOMENTS, STATISTICS
from cellnoise.inference.anchored import Anchored, anchors, steady_moments
from cellnoise.inference.error_model import ErrorModel
from cellnoise.inference.problem import Problem
from cellnoise.model.finite_time import decayed, truncated_nodes
from cellnoise.model.moments import MRNA_FANO, MRNA_MEAN, PROTEIN_MEAN, PROTEIN_VARIANCE
from cellnoise.model.parameters import D_1, D_2, ETA, K_1, K_2, K_OFF, K_ON, PAPER_LIFETIMES
from cellnoise.model.priors import Prior

MOST_BIAS = 0.3
_ETA_STEPS, _LUCK_STEPS, _MOST_LUCK = 200, 8, 4
_ODDS = np.geomspace(1e-3, 30, 60)
_OUTLIER_ROWS = slice(7, 11)


def least_d_1(eta: np.ndarray, luck: np.ndarray, cells: int) -> np.ndarray:
    """The lowest d_1 among the cells, over the nominal one; 0 for no conditioning."""
    below_zero = ndtr(-1 / np.maximum(eta, 1e-3))
    least = 1 + eta * ndtri(below_zero - (1 - below_zero) * np.expm1(-luck / cells))
    return np.where(eta >= 1e-3, least.clip(1e-7, None), 0)


def guide(problem: Problem, errors: ErrorModel, power: float) -> Anchored:
    """Prior × guess^power. Its last row is `luck` where that applies."""
    space, steady = problem.space, steady_moments(problem, 3)
    anchored = anchors(problem, errors.rough_errors(problem.statistics))
    capped = functools.partial(_capped_guess, problem, errors, power)
    if not problem.paper:
        return Anchored(
            space, anchored, steady, lambda *both: capped(*errors.law(*both), both[1], 0)
        )
    lucky = "eta_d_1" in dict(space.priors)
    if lucky:
        priors = (*space.priors, ("luck", Prior("exponential", (1.0,))))
        space = dataclasses.replace(space, priors=priors)

    def predict(theta: np.ndarray, points: np.ndarray, *solve: bool) -> np.ndarray:
        """Moments of lognormal rates that stand in for all cells but one; that one's effect."""
        luck = np.exp(points[-1]) if lucky else np.ones(theta.shape[1])
        factors, etas = _stand_ins(theta, luck)
        stand_in = theta.copy()
        stand_in[:ETA] *= factors
        stand_in[ETA : 2 * ETA] = etas
        solved = [row for row, solving in zip((K_1, K_2), solve, strict=True) if solving]
        stand_in[solved] = theta[solved]
        moments = steady(stand_in, points, *solve)
        theta[solved] = stand_in[solved] / factors[solved]
        return np.vstack([moments, _outlier(theta, moments, luck, errors.cells), stand_in])

    def log_guess(theta: np.ndarray, rows: np.ndarray) -> np.ndarray:
        centre, varying = errors.law(rows[_OUTLIER_ROWS.stop :], rows)
        centre[5:] = -np.log(theta[D_1 : D_2 + 1])
        shift = rows[_OUTLIER_ROWS]
        centre[:4] += shift
        # The outlier's own size is uncertain, partly in common for mRNA and protein.
        doubt = -np.expm1(-np.abs(shift)) * np.array([[0.3], [0.5], [0.4], [0.8]])
        varying[:4, :4] += doubt[:, None] * doubt * (0.5 + 0.5 * np.eye(4))[..., None]
        return capped(centre, varying, rows, shift)

    return Anchored(space, anchored, predict, log_guess)


def _capped_guess(
    problem: Problem,
    errors: ErrorModel,
    power: float,
    centre: np.ndarray,
    varying: np.ndarray,
    moments: np.ndarray,
    shift: np.ndarray | float,
) -> np.ndarray:
    """Rare cells can raise a sample's variance without limit, but cannot lower it far.

    Left symmetric, their huge errors would let any hopeless corner of the prior seem to fit.
    """
    centre[:4] = np.fmax(centre[:4], np.log(moments[:4]) + shift - MOST_BIAS)
    measured = problem.statistics
    noise = measured.get("protein_variance", 0) / measured.get("protein_mean", np.inf) ** 2
    for row, most in (MRNA_FANO, 0.5), (PROTEIN_VARIANCE, 0.2 + 0.6 * noise):
        if MOMENTS[row] in measured:
            too_high = centre[row] > np.log(measured[MOMENTS[row]])
            shrink = np.where(too_high, np.fmin(most / np.sqrt(varying[row, row]), 1), 1)
            varying[row] *= shrink
            varying[:, row] *= shrink
    return power * errors.log_density(centre, varying)


def ball_variance(problem: Problem, tolerance: float) -> np.ndarray:
    """The variance of each coordinate of a point drawn evenly from the tolerance ball."""
    variance = np.full(len(STATISTICS), tolerance**2 / (len(problem.statistics) + 2))
    variance[len(MOMENTS) :] *= 0.7  # nothing blurs a lifetime's edge
    return variance


@functools.cache
def _tables() -> tuple[np.ndarray, ...]:
    """A factor on the nominal rate, and an eta, that make a lognormal rate act like the paper's.

    They are for production rates by eta, for k_off by eta and by k_on/k_off, for d_2 by eta, and
    for d_1 by eta and by luck. Decay rates match the first two moments of what they leave after
    the paper's time.
    """
    eta = (np.arange(_ETA_STEPS + 1) + 0.5) / _ETA_STEPS

    def matched(values: np.ndarray, weights: np.ndarray, decay: bool) -> np.ndarray:
        mean = (values * weights).sum(axis=-1)
        spread = (values**2 * weights).sum(axis=-1) / mean**2
        return np.array([spread / mean if decay else mean, np.sqrt(np.maximum(spread - 1, 0))])

    nodes, weights = truncated_nodes(eta, 32)
    # A typical sample has no cell much below its second lowest.
    luck = np.arange(_LUCK_STEPS * _MOST_LUCK + 1) / _LUCK_STEPS + 0.7
    bulk, bulk_weights = truncated_nodes(eta[:, None], 32, least_d_1(eta[:, None], luck, 1000))
    # Activity goes as 1/(odds + k_off), so that sum acts as a decay rate does.
    usual, usual_weights = truncated_nodes(eta, 32, least_d_1(eta, np.ones(1), 1000))
    mean, spread = matched(1 / (_ODDS[:, None] + usual[:, None]), usual_weights[:, None], True)
    return (
        matched(nodes, weights, False),
        np.array([mean - _ODDS, spread * mean / (mean - _ODDS)]),
        matched(decayed(nodes, 1.05 * PAPER_LIFETIMES), weights, True),
        matched(decayed(bulk, 200.0), bulk_weights, True),
    )


def _stand_ins(theta: np.ndarray, luck: np.ndarray) -> np.ndarray:
    plain, for_k_off, for_d_2, for_d_1 = _tables()
    index = (np.minimum(theta[ETA : 2 * ETA], 1) * _ETA_STEPS).astype(np.intp)
    found = plain.take(index, axis=1)
    odds = np.searchsorted(_ODDS[1:], theta[K_ON] / theta[K_OFF])
    found[:, K_OFF] = for_k_off[:, index[K_OFF], odds]
    found[:, D_2] = for_d_2.take(index[D_2], axis=1)
    found[:, D_1] = for_d_1[:, index[D_1], (np.minimum(luck, _MOST_LUCK) * _LUCK_STEPS).astype(int)]
    brief = theta[D_2] > 10 * theta[D_1]  # with no slow protein, the time is five mRNA lifetimes
    found[:, D_1, brief] = for_d_2.take(index[D_1, brief], axis=1)
    return found


def _outlier(theta: np.ndarray, moments: np.ndarray, luck: np.ndarray, cells: int) -> np.ndarray:
    """What the cell with the lowest d_1 adds to the logarithm of each of the first four moments."""
    least = least_d_1(theta[ETA + D_1], luck, cells)
    d_1, d_2 = np.where(least > 0, least, 1), theta[D_2] / theta[D_1]
    time = PAPER_LIFETIMES * (1 + 1 / d_2)
    mrna = decayed(d_1, time)
    protein = np.abs(d_2 * (decayed(d_2, time) - mrna)) / (np.abs(d_1 - d_2) + 1e-12)
    shift = np.empty((4, len(least)))
    shift[MRNA_MEAN], shift[PROTEIN_MEAN] = (mrna - 1) / cells, (protein - 1) / cells
    shift[MRNA_FANO] = ((mrna - 1) ** 2 * moments[MRNA_MEAN] / moments[MRNA_FANO] + mrna) / cells
    noise = (moments[PROTEIN_VARIANCE] + 1e-9) / (moments[PROTEIN_MEAN] + 1e-9) ** 2
    shift[PROTEIN_VARIANCE] = ((protein - 1) ** 2 / noise + protein**2 - 1) / cells
    np.log1p(shift, out=shift)
    shift[MRNA_FANO] -= shift[MRNA_MEAN]
    return shift
