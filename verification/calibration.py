"""Simulation-based calibration (Talts et al., 2018) of every method.

    python verification/calibration.py [CASE ...] [--fits 200] [--jobs 2]

Truths are drawn from the prior and simulated exactly. Data sets whose observed means are measurable
are fitted; choosing by the data leaves the ranks of the truth uniform if the posteriors are right.
"""

import argparse
import dataclasses
import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from cellnoise.compiled.lanes import widened
from cellnoise.data.observation import MOMENTS, STATISTICS, Counts, Observation
from cellnoise.inference.distance import sample_statistics
from cellnoise.inference.error_model import (
    ASSUMED_LIFETIME_ERROR,
    measurement_error,
    natural_scale,
)
from cellnoise.inference.likelihood import binned, fitted_counts
from cellnoise.inference.methods import infer
from cellnoise.inference.posterior import Budget, Unfittable, resample
from cellnoise.inference.problem import PAPER_STATISTICS, pose
from cellnoise.inference.settings import TOLERANCE, Settings
from cellnoise.model.counts import count_parameters, log_likelihoods
from cellnoise.model.moments import moment_rows
from cellnoise.model.parameters import K_1
from cellnoise.simulation.snapshot import sample_cells

FAMILY_ERROR = 0.01
MRNA, PROTEIN = (0.1, 100), (1, 1e6)
"""Observed means that count as measurable."""


@dataclass(frozen=True)
class Case:
    """`data` is "summaries", "cells", "counts", or "depth" for a gene of a whole matrix."""

    data: str
    cells: int
    settings: Settings
    mrna: tuple[float, float] = MRNA


EXACT = Settings(systematic_error=0.0, ess=200)
CASES = {
    "moments-100": Case("summaries", 100, EXACT),
    "moments-1000": Case("summaries", 1000, EXACT),
    "moments-10000": Case("summaries", 10_000, EXACT, mrna=(0.1, 30)),
    "moments-cells": Case("cells", 1000, EXACT),
    "abc": Case("summaries", 1000, Settings(preset="paper", ess=60, max_simulations=40_000)),
    "likelihood": Case("counts", 300, EXACT),
    "likelihood-thinned": Case("counts", 300, EXACT, mrna=(400, 3000)),
    "likelihood-matrix": Case("depth", 300, EXACT),
}


def observe(case, cells, theta, sizes, rng):
    """The observation of simulated cells, as this case's user would hold it."""
    working = sample_statistics(cells, theta)
    if case.settings.preset == "paper":  # a uniform move within the ball makes ABC exact
        step = rng.standard_normal(5)
        step *= TOLERANCE * rng.random() ** (1 / 5) / np.linalg.norm(step)
        working[[STATISTICS.index(name) for name in PAPER_STATISTICS]] += step
    else:
        working[5] += rng.normal(0, ASSUMED_LIFETIME_ERROR)
    found = {n: float(natural_scale(n, x)) for n, x in zip(STATISTICS[:6], working, strict=False)}
    if case.data == "summaries":
        return Observation("gene", statistics=found, cells=case.cells)
    if case.data == "cells":
        return Observation("gene", "", found, cells=case.cells, mrna=cells[0], protein=cells[1])
    (values, kinds), number = np.unique([cells[0], sizes], axis=1, return_counts=True)
    whole = case.data == "depth"
    counts = Counts(values.astype(int), number, kinds if whole else None)
    found = {name: found[name] for name in MOMENTS[:2]}
    return Observation("gene", "", found, cells=case.cells, counts=counts, whole_matrix=whole)


def simulate(case, theta, sizes, rng):
    out = np.empty((1, 2, case.cells), np.int64)
    for size, first, number in zip(*np.unique(sizes, True, return_counts=True), strict=True):
        scaled = theta.copy()
        scaled[K_1] *= size
        key = int(rng.integers(2**62))
        sample_cells(scaled, case.settings.preset == "paper", 1, 0.0, key, out, first, number)
    return out[0]


def measurable(case, rng):
    """A truth from the prior, and its observation."""
    sizes = np.ones(case.cells)
    if case.data == "depth":
        sizes = np.sort(rng.choice(rng.lognormal(0, 0.5, 30), case.cells))
    example = rng.poisson(5, (2, case.cells))
    space = pose(observe(case, example, np.ones(14), sizes, rng), case.settings).space
    windows = {"mrna_mean": case.mrna, "protein_mean": PROTEIN}
    while True:
        truth = space.draw(1, rng)
        theta = space.theta(truth)
        mean, fano, protein, *_ = moment_rows(theta)[:, 0]
        # Only truths that could not give measurable data are passed over unsimulated.
        slack = 2 * math.exp(min(6 * math.sqrt(fano / mean / case.cells), 4))
        if mean > case.mrna[1] * slack or protein > PROTEIN[1] * 10 * slack:
            continue
        cells = simulate(case, theta[:, 0].copy(), sizes, rng)
        observation = observe(case, cells, theta[:, 0], sizes, rng)
        found = observation.statistics
        if all(low < found.get(name, 2 * low) < high for name, (low, high) in windows.items()):
            return truth, observation


def overconfident(case, observation):
    """The same data with errors half as large."""
    if case.settings.preset == "paper":
        return observation, dataclasses.replace(case.settings, tolerance=TOLERANCE / 2)
    changes = {"cells": 4 * case.cells}
    if observation.counts:
        more = 4 * observation.counts.cells
        changes["counts"] = dataclasses.replace(observation.counts, cells=more)
    if case.data == "cells":
        changes |= {name: np.tile(getattr(observation, name), 4) for name in ("mrna", "protein")}
    return dataclasses.replace(observation, **changes), case.settings


def ranked(problem, points):
    """Parameters, predicted moments and a log-likelihood, for each column."""
    theta = widened(problem.space.theta(points))
    moments = np.ascontiguousarray(moment_rows(theta))
    if problem.method == "likelihood":
        entries = binned(fitted_counts(problem))
        likelihood = log_likelihoods(count_parameters(theta, problem.thinning), 1, *entries)
    else:
        likelihood = measurement_error(problem).log_likelihood(theta, moments)
    predicted = {
        n: row for n, row in zip(MOMENTS, moments, strict=False) if n in problem.statistics
    }
    found = dict(zip(problem.space.free, points, strict=True)) | predicted
    return {
        n: row[: points.shape[1]] for n, row in (found | {"log_likelihood": likelihood}).items()
    }


def ranks_of(case, control, truth, observation, rng):
    """The truth's rank, from 0 to 1, in each quantity; and whether the fit met its target."""
    try:
        problem = pose(observation, case.settings)
        if control == "prior":
            points, status = problem.space.draw(100, rng), "ok"
        else:
            fitted = pose(*overconfident(case, observation)) if control else problem
            posterior = infer(fitted, rng, Budget(simulations=case.settings.max_simulations))
            points = posterior.points[:, resample(posterior.weights, 999, rng)]
            status = posterior.status
    except Unfittable:
        return {"ok": False}
    values = ranked(problem, np.hstack([truth, points]))
    ranks = {n: ((v[1:] < v[0]).sum() + rng.random()) / len(v) for n, v in values.items()}
    return ranks | {"ok": status == "ok"}


def one_truth(case, fits, seed):
    rng = np.random.default_rng([seed, case.cells])
    with np.errstate(all="ignore"):
        drawn = measurable(case, rng)
        return {each: ranks_of(case, each, *drawn, rng) for each, n in fits.items() if seed < n}


def calibrate(case, fits, mapper=map):
    """A table for each entry of `fits`: so many of "" (the method), "prior" or "halved"."""
    found = list(mapper(partial(one_truth, case, fits), range(max(fits.values()))))
    return {name: judged(pd.DataFrame(f[name] for f in found if name in f)) for name in fits}


def judged(ranks):
    """A row for each quantity. Half the family-wise error goes to ranks, and half to coverage."""
    met, ranks = ranks.pop("ok").sum(), ranks.dropna()
    level = FAMILY_ERROR / (2 * ranks.shape[1])
    covered = ((ranks > 0.05) & (ranks < 0.95)).sum()
    least, most = stats.binom.interval(1 - level, len(ranks), 0.9)
    table = pd.DataFrame(
        {
            "coverage": covered / len(ranks),
            "narrow": covered < least,
            "wide": covered > most,
            "uneven": ranks.apply(lambda column: stats.kstest(column, "uniform").pvalue < level),
            "mean_rank": ranks.mean(),
        }
    )
    table.attrs["met"] = met
    return table


def failures(table):
    return [
        f"{name} {fault}"
        for fault in ("narrow", "wide", "uneven")
        for name in table.index[table[fault]]
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--fits", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    fits = {"": arguments.fits, "prior": 60, "halved": 60}
    print("| case | fits ok | 90% coverage | outside the bands | prior | halved errors |")
    print("|---|---|---|---|---|---|")
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for name in arguments.cases:
            table, *controls = calibrate(CASES[name], fits, pool.map).values()
            coverage = f"{table.coverage.min():.0%}–{table.coverage.max():.0%}"
            row = [name, f"{table.attrs['met']} of {arguments.fits}", coverage]
            row += [", ".join(failures(table)) or "none"]
            row += ["fails" if failures(control) else "passes" for control in controls]
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
