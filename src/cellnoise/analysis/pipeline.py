"""One gene from its observation to everything that is kept of it."""

import math
import time
from typing import Any

import numpy as np

from cellnoise.analysis.check import check
from cellnoise.analysis.evidence import fit_all_models, further_verdicts, model_choice
from cellnoise.analysis.gene_fit import GeneFit, Table
from cellnoise.analysis.noise import noise_split, size_moments
from cellnoise.analysis.quantities import quantities
from cellnoise.analysis.summary import summarise
from cellnoise.data.observation import Observation
from cellnoise.inference.methods import infer
from cellnoise.inference.posterior import Budget, Posterior, Unfittable, resample
from cellnoise.inference.problem import Problem, pose
from cellnoise.inference.settings import Settings

LEAST_DRAWS = 200


def fit_gene(observation: Observation, settings: Settings, seed: int) -> GeneFit:
    """Infer, summarise and check. A gene with no posterior gets only a status and a reason."""
    start = time.perf_counter()
    try:
        with np.errstate(all="ignore"):  # far corners of a prior overflow; they get no weight
            row, tables = _fit(observation, settings, np.random.default_rng(seed))
    except Unfittable as error:
        row, tables = {"status": error.status, "reason": str(error)}, {}
    row["seconds"] = round(time.perf_counter() - start, 4)
    return GeneFit(observation.gene, observation.group, row, tables)


def _fit(
    observation: Observation, settings: Settings, rng: np.random.Generator
) -> tuple[dict[str, Any], dict[str, Table]]:
    verdicts: dict[str, str] = {}
    compared = {}
    if settings.model == "compare":
        problem, posterior, evidence = fit_all_models(observation, settings, rng)
        verdicts, evidence["probability"] = model_choice(evidence, len(problem.species))
        compared["evidence"] = evidence
    else:
        problem = pose(observation, settings)
        posterior = infer(problem, rng, Budget(settings.max_seconds, settings.max_simulations))
    verdicts = further_verdicts(problem, posterior.log_evidence, verdicts, rng)
    checked, tables = _analyse(problem, posterior, verdicts, rng)
    return _diagnostics(problem, posterior) | verdicts | checked, tables | compared


def _diagnostics(problem: Problem, posterior: Posterior) -> dict[str, Any]:
    return {
        "status": posterior.status,
        "reason": posterior.reason,
        "ess": round(posterior.ess, 1),
        "tolerance": posterior.tolerance,
        "simulations": posterior.simulations,
        "method": problem.method,
        "model": problem.model,
        "species": "+".join(problem.species),
        "cells": problem.observation.cells or math.nan,
        "whole_matrix": problem.observation.whole_matrix,
        "log_evidence": posterior.log_evidence,
        **({"thinning": problem.thinning} if problem.thinning < 1 else {}),
    }


def _analyse(
    problem: Problem, posterior: Posterior, verdicts: dict[str, str], rng: np.random.Generator
) -> tuple[dict[str, Any], dict[str, Table]]:
    """The check's entries in `genes.csv`, and a posterior's tables."""
    weights = posterior.weights
    theta, sizes = problem.space.theta(posterior.points), size_moments(problem)
    found = quantities(problem, posterior.points, theta)
    chosen = rng.permutation(resample(weights, max(problem.ess, LEAST_DRAWS), rng))
    drawn = theta.take(chosen, axis=1)
    split = noise_split(problem, drawn, sizes)
    outcome, checked = check(problem, drawn, rng)

    stored = np.float32 if problem.observation.whole_matrix else np.float64
    particles = {name: found[name] for name in problem.space.free if name in found}
    tables = {
        "summary": summarise(problem, found, weights, split, sizes, verdicts),
        "posterior": {name: each[chosen].astype(stored) for name, each in found.items()} | split,
        "particles": {
            n: each.astype(stored) for n, each in (particles | {"weight": weights}).items()
        },
        **checked,
    }
    if posterior.statistics:
        accepted = {name: each[chosen] for name, each in posterior.statistics.items()}
        tables["posterior_predictive"] = tables.get("posterior_predictive", {}) | accepted
    if posterior.populations:
        tables["populations"] = _populations(problem, posterior)
    return outcome, tables


def _populations(problem: Problem, posterior: Posterior) -> Table:
    """Every generation of abc-smc, end to end."""
    tolerances, points, weights = zip(*posterior.populations, strict=True)
    lengths = [len(each) for each in weights]
    return {
        "generation": np.repeat(np.arange(len(lengths)), lengths),
        "tolerance": np.repeat(tolerances, lengths),
        **problem.space.values(np.hstack(points)),
        "weight": np.concatenate(weights),
    }
