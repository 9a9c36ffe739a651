"""New data sets drawn from a posterior, as each method's own model would measure them."""

import dataclasses
import math
from dataclasses import dataclass, field

import numpy as np

from cellnoise.analysis.gene_fit import Table
from cellnoise.compiled.lanes import WIDTH, widened
from cellnoise.data.observation import MOMENTS, STATISTICS
from cellnoise.inference.distance import sample_size, sample_statistics
from cellnoise.inference.error_model import (
    lifetime_error,
    measurement_error,
    natural_scale,
    stated_variance,
)
from cellnoise.inference.problem import LIFETIMES, Problem, is_possible
from cellnoise.inference.settings import TOLERANCE
from cellnoise.model.moments import moment_rows
from cellnoise.simulation.snapshot import expected_events, sample_cells

MOST_BINS = 40
SIMULATED_SAMPLES = 200
HISTOGRAM_SAMPLES, HISTOGRAM_EVENTS = 40, 1e9


@dataclass(frozen=True)
class Replicates:
    """Measured statistics, many replicates of each, and histograms with their predicted bands."""

    observed: dict[str, float]
    statistics: Table
    histograms: dict[str, Table] = field(default_factory=dict)


def band(replicates: np.ndarray) -> Table:
    """The 5%, 50% and 95% points of each row."""
    ordered, last = np.sort(replicates, axis=1), replicates.shape[1] - 1
    return {f"q{level:02}": ordered[:, round(last * level / 100)] for level in (5, 50, 95)}


def _predictable(problem: Problem) -> dict[str, float]:
    """The fitted statistics, and those left out that the model predicts."""
    return {
        name: value
        for name in STATISTICS
        if is_possible(name, value := problem.observation.statistics.get(name, math.nan))
        and (name in MOMENTS or problem.absolute)
        and (name.startswith("mrna") or "protein" in problem.species)
    }


def _has_protein_noise(problem: Problem) -> bool:
    return {"protein_mean", "protein_variance"} <= problem.statistics.keys()


def _add_protein_noise(problem: Problem, observed: dict, drawn: Table, sampled: Table) -> None:
    """Add the ratio of variance to mean. In unknown units, only the squared CV says anything.

    No rates give a variance below the mean, so only sampling error, in `sampled`, may excuse one.
    """
    name, power = ("protein_cv2", 2) if problem.unscaled else ("protein_fano", 1)
    for values, source in (observed, observed), (drawn, sampled):
        values[name] = source["protein_variance"] / source["protein_mean"] ** power
        if problem.unscaled:
            del values["protein_mean"], values["protein_variance"]


def from_moments(problem: Problem, theta: np.ndarray, rng: np.random.Generator) -> Replicates:
    observed, settings = _predictable(problem), problem.settings
    errors = measurement_error(dataclasses.replace(problem, statistics=observed))
    theta = widened(np.tile(theta, -(-2000 // theta.shape[1])))
    moments = moment_rows(theta, alleles=settings.alleles, capture=settings.capture, nodes=4)
    drawn = errors.replicate(theta, moments := np.ascontiguousarray(moments), rng)
    if _has_protein_noise(problem):
        exact = dataclasses.replace(settings, systematic_error=0.0)
        errors = measurement_error(dataclasses.replace(problem, settings=exact))
        _add_protein_noise(problem, observed, drawn, errors.replicate(theta, moments, rng))
    return Replicates(observed, drawn, _simulated_histograms(problem, theta, rng))


def from_simulations(problem: Problem, theta: np.ndarray, rng: np.random.Generator) -> Replicates:
    """Fresh samples, blurred as much as ABC's tolerance allows a sample to differ."""
    observed, settings, cells = _predictable(problem), problem.settings, sample_size(problem)
    samples = [
        sample_statistics(_simulate(problem, column, cells, rng), column)
        for column in np.ascontiguousarray(theta.T[:SIMULATED_SAMPLES])
    ]
    working, drawn = np.tile(np.array(samples).T, 10), {}
    everything = dataclasses.replace(problem, statistics=observed)
    for name in observed:
        blur = (settings.tolerance or TOLERANCE) / math.sqrt(len(problem.statistics) + 2)
        if name not in problem.statistics:
            blur = math.sqrt(stated_variance(everything, name) or 0)
        elif settings.distance == "hellinger":
            blur = lifetime_error(problem, name) if name in LIFETIMES else 0
        drawn[name] = natural_scale(name, rng.normal(working[STATISTICS.index(name)], blur))
    if _has_protein_noise(problem):
        _add_protein_noise(problem, observed, drawn, drawn)
    return Replicates(observed, drawn, _simulated_histograms(problem, theta, rng))


def bin_edges(largest: float) -> np.ndarray:
    """Bins of one whole width that hold every count up to the largest."""
    width = int(largest) // MOST_BINS + 1
    return np.arange(0, int(largest) + width + 1, width)


def _simulate(problem: Problem, theta: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    out, key = np.empty((1, 2, n), np.int64), int(rng.integers(2**62))
    sample_cells(theta, problem.paper, problem.settings.alleles, 0.0, key, out, 0, n)
    if problem.settings.capture < 1:
        out[0, 0] = rng.binomial(out[0, 0], problem.settings.capture)
    return out[0]


def _simulated_histograms(
    problem: Problem, theta: np.ndarray, rng: np.random.Generator
) -> dict[str, Table]:
    """Where cells are costly, fewer are simulated and their extra scatter is taken out."""
    observation, counts = problem.observation, problem.observation.counts
    measured: dict[int, tuple[np.ndarray, np.ndarray | None]] = {}
    if counts is not None and "mrna" in problem.species:
        measured[0] = counts.values, counts.cells
    if observation.protein is not None and "protein" in problem.species:
        measured[1] = observation.protein, None
    if not measured:
        return {}
    n, samples = observation.cells or 0, []
    for column in np.ascontiguousarray(theta.T[:HISTOGRAM_SAMPLES]):
        events = sum(expected_events(column, problem.paper)) * problem.settings.alleles
        affordable = int(HISTOGRAM_EVENTS / HISTOGRAM_SAMPLES / (events + 30))
        if affordable >= WIDTH:
            samples.append(_simulate(problem, column, min(n, 2000, affordable), rng))
    if len(samples) < HISTOGRAM_SAMPLES / 2:
        return {}

    tables = {}
    for row, (values, cells) in measured.items():
        edges, scaled = bin_edges(values.max()), [sample[row] for sample in samples]
        if row and problem.unscaled:
            edges = np.linspace(0, 1.001 * values.max(), MOST_BINS + 1)
            scaled = [each * values.mean() / max(each.mean(), 1e-9) for each in scaled]
        shares = np.array(
            [np.histogram(each, [*edges, np.inf])[0][:-1] / len(each) for each in scaled]
        )
        share, sampled = shares.mean(axis=0), np.mean([1 / len(each) for each in scaled])
        between = np.maximum(shares.var(axis=0, ddof=1) - share * (1 - share) * sampled, 0)
        reach = 1.645 * np.sqrt(between + share * (1 - share) / n)
        tables["protein_histogram" if row else "histogram"] = {
            "low": edges[:-1],
            "high": edges[1:],
            "observed": np.histogram(values.clip(0), edges, weights=cells)[0].astype(float),
            "q05": n * np.maximum(share - reach, 0),
            "q50": n * share,
            "q95": n * (share + reach),
        }
    return tables
