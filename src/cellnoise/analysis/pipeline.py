"""One gene from its observation to everything that is kept of it."""

import math
import time
from typing import Any

import numpy as np

from cellnoise.analysis.check import check
from cellnoise.analysis.evidence import beyond_poisson, extrinsic_verdict, model_choice
from cellnoise.analysis.gene_fit import GeneFit, Table
from cellnoise.analysis.noise import noise_split, size_moments
from cellnoise.analysis.quantities import quantities
from cellnoise.analysis.summary import summarise
from cellnoise.data.observation import Observation
from cellnoise.inference.methods import infer
from cellnoise.inference.posterior import Budget, Posterior, Unfittable, resample
from cellnoise.inference.problem import Problem, pose
from cellnoise.inference.settings import MODELS, Settings

LEAST_DRAWS = 200


def fit_gene(observation: Observation, settings: Settings, seed: int) -> GeneFit:
    """Infer, summarise and check. A gene with no posterior gets only a status and a reason."""
    start, rng = time.perf_counter(), np.random.default_rng(seed)
    try:
        with np.errstate(all="ignore"):  # far corners of a prior overflow
            if settings.model == "compare":
                row, tables = _compare_models(observation, settings, rng)
            else:
                problem = pose(observation, settings)
                budget = Budget(settings.max_seconds, settings.max_simulations)
                posterior = infer(problem, rng, budget)
                row, tables = analyse(problem, posterior, rng, {})
    except Unfittable as error:
        row, tables = {"status": error.status, "reason": str(error)}, {}
    row["seconds"] = round(time.perf_counter() - start, 4)
    return GeneFit(observation.gene, observation.group, row, tables)


def analyse(
    problem: Problem, posterior: Posterior, rng: np.random.Generator, verdicts: dict[str, str]
) -> tuple[dict[str, Any], dict[str, Table]]:
    """A posterior's entries in `genes.csv`, with any verdicts of a comparison, and its tables."""
    observation, weights = problem.observation, posterior.weights
    row: dict[str, Any] = {
        "status": posterior.status,
        "reason": posterior.reason,
        "ess": round(posterior.ess, 1),
        "tolerance": posterior.tolerance,
        "simulations": posterior.simulations,
        "method": problem.method,
        "model": problem.model,
        "species": "+".join(problem.species),
        "cells": observation.cells or math.nan,
        "whole_matrix": observation.whole_matrix,
        "log_evidence": posterior.log_evidence,
        **verdicts,
    }
    if problem.thinning < 1:
        row["thinning"] = problem.thinning
    if (
        len(problem.species) == 2
        and "extrinsic" in problem.model
        and not (verdicts or problem.paper)
    ):
        row["extrinsic"] = extrinsic_verdict(problem, posterior.log_evidence, rng)
    if problem.method == "likelihood" and "k_on" in problem.space.free:
        if not beyond_poisson(problem, posterior.log_evidence, rng):
            row["bursting"] = "not shown"
        elif "eta_k_1" not in problem.space.free:  # which could explain the excess as well
            row["bursting"] = "yes"

    theta, sizes = problem.space.theta(posterior.points), size_moments(problem)
    found = quantities(problem, posterior.points, theta)
    chosen = rng.permutation(resample(weights, max(problem.ess, LEAST_DRAWS), rng))
    drawn = theta.take(chosen, axis=1)
    split = noise_split(problem, drawn, sizes)
    verdict, checked = check(problem, drawn, rng)

    stored = np.float32 if observation.whole_matrix else np.float64
    particles = {name: found[name] for name in problem.space.free if name in found}
    tables = {
        "summary": summarise(problem, found, weights, split, sizes, row),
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
    return row | verdict, tables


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


def _compare_models(
    observation: Observation, settings: Settings, rng: np.random.Generator
) -> tuple[dict[str, Any], dict[str, Table]]:
    """Fit all models on equal parts of the budget. The last holds the others, and is reported."""
    entries, simulations = [], 0
    for model in MODELS:
        problem = pose(observation, settings, model)
        most = settings.max_simulations and max(settings.max_simulations // len(MODELS), 1)
        budget = Budget(settings.max_seconds / len(MODELS), most)
        try:
            posterior = infer(problem, rng, budget)
            status, log_evidence, reached = (
                posterior.status,
                posterior.log_evidence,
                posterior.tolerance,
            )
        except Unfittable as error:
            if model == MODELS[-1]:
                raise
            status, log_evidence, reached = error.status, math.nan, math.nan
        entries.append(
            (model, -math.inf if status == "unreachable" else log_evidence, reached, status)
        )
        simulations += budget.simulations
    names = ("model", "log_evidence", "tolerance", "status")
    table = dict(zip(names, map(np.array, zip(*entries, strict=True)), strict=True))
    verdicts, table["probability"] = model_choice(table, len(problem.species))
    row, tables = analyse(problem, posterior, rng, verdicts)
    return row | {"simulations": simulations}, tables | {"evidence": table}
