"""How far measured statistics may lie from the model's: a Student law on their working scale.

That scale is the logarithm, or artanh for the correlation. Rows follow STATISTICS.
"""

import math
from dataclasses import dataclass

import numpy as np

from cellnoise.compiled.functions import log, log1p, maximum
from cellnoise.compiled.jit import kernel
from cellnoise.compiled.lanes import WIDTH, aligned_rows, full, load, sqrt, store
from cellnoise.data.observation import MOMENTS, STATISTICS
from cellnoise.inference.problem import Problem
from cellnoise.model.moments import CORRELATION, MRNA_FANO, MRNA_MEAN
from cellnoise.model.parameters import D_1, D_2
from cellnoise.model.sampling_error import sampling_error

ASSUMED_CELLS = 1000
ASSUMED_LIFETIME_ERROR = 0.1
LEAST_CELLS_FOR_COVARIANCE = 20

_UNKNOWN_SCALE = np.array([0, 0, 30.0, 60.0, 0, 0, 0])
"""A change of protein's unit moves log mean and log variance together. This much is left free."""


def working_scale(name: str, value: float) -> float:
    return math.atanh(value) if name == "correlation" else math.log(value)


def natural_scale(name: str, value: np.ndarray) -> np.ndarray:
    return np.tanh(value) if name == "correlation" else np.exp(value)


def predicted_statistics(theta: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The model's value of each of STATISTICS, on the working scale."""
    out = np.empty((len(STATISTICS), theta.shape[1]))
    np.maximum(moments[:CORRELATION], 1e-300, out=out[:CORRELATION])
    out[CORRELATION] = (1 + moments[CORRELATION]) / np.maximum(1 - moments[CORRELATION], 1e-12)
    np.reciprocal(theta[D_1 : D_2 + 1], out=out[CORRELATION + 1 :])
    np.log(out, out=out)
    out[CORRELATION] /= 2
    return out


@dataclass(frozen=True)
class ErrorModel:
    """The law of the fitted statistics given the parameters.

    Attributes:
        rows, observed: Which of STATISTICS are fitted, and their values on the working scale.
        bias, covariance: The part of the error that does not depend on the parameters.
        modelled: 1 for each of MOMENTS whose sampling error is that of `cells` cells of the model.
        freedom: Degrees of freedom of the Student law.
    """

    rows: np.ndarray
    observed: np.ndarray
    bias: np.ndarray
    covariance: np.ndarray
    modelled: np.ndarray
    cells: int
    freedom: float
    alleles: int
    capture: float

    def law(self, theta: np.ndarray, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre of each statistic, and the modelled part of the covariance if any."""
        centre = predicted_statistics(theta, moments) + self.bias[:, None]
        if not self.modelled.any():
            return centre, np.empty((0, 0, 0))
        bias, covariance = sampling_error(theta, moments, self.alleles, self.capture, self.cells)
        centre[: len(MOMENTS)] += bias * self.modelled[:, None]
        return centre, covariance

    def log_density(self, centre: np.ndarray, varying: np.ndarray) -> np.ndarray:
        return _student(
            self.observed, self.rows, centre, self.covariance, varying, self.modelled, self.freedom
        )

    def log_likelihood(self, theta: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return self.log_density(*self.law(theta, moments))

    def replicate(
        self, theta: np.ndarray, moments: np.ndarray, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """A new measurement of each fitted statistic for each column of `theta`."""
        centre, varying = self.law(theta, moments)
        covariance = np.tile(self.covariance, (theta.shape[1], 1, 1))
        if varying.size:
            covariance[:, :5, :5] += varying.T * np.outer(self.modelled, self.modelled)
        variances, axes = np.linalg.eigh(covariance[:, self.rows][:, :, self.rows])
        noise = np.sqrt(variances.clip(0)) * rng.standard_normal(variances.shape)
        noise /= np.sqrt(rng.chisquare(self.freedom, (len(noise), 1)) / self.freedom)
        drawn = centre[self.rows] + np.einsum("nij,nj->in", axes, noise)
        return {
            STATISTICS[row]: natural_scale(STATISTICS[row], values)
            for row, values in zip(self.rows, drawn, strict=True)
        }

    def rough_errors(self, statistics: dict[str, float]) -> dict[str, float]:
        """Each statistic's error as far as the data alone tell it, to start a sampler from."""
        variance = np.diag(self.covariance).copy()
        mrna = statistics.get("mrna_fano", 2) / statistics.get("mrna_mean", 1)
        protein = statistics.get("protein_variance", 0) / statistics.get("protein_mean", 1) ** 2
        variance[[0, 2]] += self.modelled[[0, 2]] * np.log1p(
            np.array([mrna, protein or 1]) / self.cells
        )
        return {STATISTICS[row]: math.sqrt(variance[row]) for row in self.rows}


def error_model(
    problem: Problem, added_variance: np.ndarray, modelled: np.ndarray, cells: int, freedom: float
) -> ErrorModel:
    """Independent errors of the given variances, beside the model's own sampling error."""
    covariance = np.diag(added_variance)
    if problem.unscaled:
        covariance += np.outer(_UNKNOWN_SCALE, _UNKNOWN_SCALE)
    # No rates give less than Poisson noise. A value far below it says no more than one just below,
    # and would only draw the fit to rates whose sampling error is absurdly large.
    observed = {name: working_scale(name, value) for name, value in problem.statistics.items()}
    poisson = {"mrna_fano": 0.0}
    if "protein_mean" in observed and not problem.unscaled:
        poisson["protein_variance"] = observed["protein_mean"]
    for name in poisson.keys() & observed:
        error = math.sqrt(added_variance[STATISTICS.index(name)] + 2 / max(cells, 2))
        observed[name] = max(observed[name], poisson[name] - 2.5 * error)
    return ErrorModel(
        rows=np.array([STATISTICS.index(name) for name in observed]),
        observed=np.array(list(observed.values())),
        bias=np.zeros(len(STATISTICS)),
        covariance=covariance,
        modelled=modelled,
        cells=max(cells, 2),
        freedom=freedom,
        alleles=problem.settings.alleles,
        capture=problem.settings.capture,
    )


def stated_variance(problem: Problem, name: str) -> float | None:
    """A statistic's variance on the working scale, if stated. A lifetime's is assumed if not."""
    value, error = problem.statistics[name], problem.observation.errors.get(name, math.nan)
    if not 0 < error < math.inf:
        return None if name in MOMENTS else ASSUMED_LIFETIME_ERROR**2
    if name == "correlation":
        return (error / (1 - value**2)) ** 2
    return math.log1p((error / value) ** 2)


def lifetime_error(problem: Problem, name: str) -> float:
    return math.sqrt((stated_variance(problem, name) or 0) + problem.settings.systematic_error**2)


def lifetime_log_likelihood(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """For methods that compare whole distributions: measured lifetimes as lognormal."""
    total = np.zeros(theta.shape[1])
    for name, row in ("mrna_lifetime", D_1), ("protein_lifetime", D_2):
        if name in problem.statistics:
            error = lifetime_error(problem, name)
            total -= (np.log(theta[row] * problem.statistics[name]) / error) ** 2 / 2
            total -= math.log(error * math.sqrt(2 * math.pi))
    return total


def measurement_error(problem: Problem) -> ErrorModel:
    """Errors from the cells, else from standard errors, else from the number of cells."""
    observation = problem.observation
    cells = observation.cells or ASSUMED_CELLS
    variance = np.full(len(STATISTICS), problem.settings.systematic_error**2, float)
    modelled = np.zeros(len(MOMENTS))
    from_cells = observation.protein is not None and cells >= LEAST_CELLS_FOR_COVARIANCE
    for name in problem.statistics:
        if from_cells and name in MOMENTS:
            continue
        if (stated := stated_variance(problem, name)) is None:
            modelled[STATISTICS.index(name)] = 1
        else:
            variance[STATISTICS.index(name)] += stated
    freedom = min(max(cells / 10, 5), 100)
    if observation.protein is None or not from_cells:
        return error_model(problem, variance, modelled, cells, freedom)
    bias, covariance, informative = _from_cells(observation.mrna, observation.protein)
    errors = error_model(problem, variance, modelled, cells, min(freedom, informative))
    errors.bias[:5] += bias
    errors.covariance[:5, :5] += covariance
    return errors


def _from_cells(
    mrna: np.ndarray | None, protein: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Bias and covariance from each cell's influence, and how many cells that rests on."""
    counts = np.array([protein if mrna is None else mrna, protein], float)
    relative = counts / np.maximum(counts.mean(axis=1, keepdims=True), 1e-300) - 1
    x, y = relative / np.maximum(relative.std(axis=1, keepdims=True), 1e-300)
    correlation, n = (x * y).mean(), len(x)
    crossed = (x * y - correlation * (x * x + y * y) / 2) / max(1 - correlation**2, 1e-6)
    influence = np.array([relative[0], x * x - 1, relative[1], y * y - 1, crossed])
    bias = -np.square(influence).mean(axis=1) / (2 * n)
    bias[CORRELATION] = 0
    for values in influence, bias:
        values[MRNA_FANO] -= values[MRNA_MEAN]
    squares = np.square(influence) + 1e-100
    informative = (squares.sum(axis=1) ** 2 / np.square(squares).sum(axis=1)).min()
    covariance = influence @ influence.T / (n * (n - 5)) + np.eye(5) / n**2
    return bias, covariance, max(informative, 2.0)


@kernel
def _student(
    observed: np.ndarray,
    rows: np.ndarray,
    centre: np.ndarray,
    constant: np.ndarray,
    varying: np.ndarray,
    modelled: np.ndarray,
    freedom: float,
) -> np.ndarray:
    size, out = len(rows), np.empty(centre.shape[1])
    factor, whitened = aligned_rows(size * size, np.float64), aligned_rows(size, np.float64)
    normaliser = math.lgamma((freedom + size) / 2) - math.lgamma(freedom / 2)
    normaliser -= size / 2 * math.log(freedom * math.pi)
    for at in range(0, len(out), WIDTH):
        distance, determinant = full(0.0), full(1.0)
        for i, a in enumerate(rows):  # Cholesky's factor, with its diagonal inverted
            residual = observed[i] - load(centre, (a, at))
            for j, b in enumerate(rows[: i + 1]):
                entry = full(constant[a, b])
                if a < len(varying) and modelled[a] and modelled[b]:
                    entry += load(varying, (a, b, at))
                whole = entry
                for k in range(j):
                    entry -= load(factor, i * size + k) * load(factor, j * size + k)
                if j < i:
                    store(factor, i * size + j, entry * load(factor, j * size + j))
                    residual -= load(factor, i * size + j) * load(whitened, j)
                else:
                    pivot = maximum(entry, 1e-12 * whole + 1e-12)
                    determinant *= pivot
                    store(factor, i * size + i, 1 / sqrt(pivot))
            residual *= load(factor, i * size + i)
            store(whitened, i, residual)
            distance += residual * residual
        tail = (freedom + size) / 2 * log1p(distance / freedom)
        store(out, at, normaliser - 0.5 * log(determinant) - tail + 0 * distance)
    return out
