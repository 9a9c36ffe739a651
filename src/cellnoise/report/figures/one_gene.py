"""Figures of one gene: the paper's 1, 2 and 7."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cellnoise.analysis.across_genes import Names
from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.analysis.survey import (
    chosen_parameters,
    fitted_statistics,
    free_parameters,
    units,
    varying_draws,
)
from cellnoise.errors import InputError
from cellnoise.model.parameters import Parameters
from cellnoise.report.figures.pairs import contour_pairs
from cellnoise.report.figures.style import BLUE, GREY, VERMILION, gene_label, new_figure
from cellnoise.runs.result import Result
from cellnoise.simulation.history import History, simulate_history

ENLARGED = 12


def statistic_contours(result: Result, gene: str, group: str | None = None) -> Figure:
    """Figure 1: the statistics that the posterior gives, in pairs, against the measured ones."""
    fit = _with_posterior(result, gene, group)
    measured, predicted = fitted_statistics(fit), fit.tables.get("posterior_predictive", {})
    table = pd.DataFrame({name: predicted[name] for name in measured if name in predicted})
    if (table := table[np.isfinite(table).all(axis=1)]).empty:
        raise InputError(
            f"{gene!r} has no simulated statistics to draw. None are kept for a whole matrix, or"
            " for protein in unknown units."
        )
    return contour_pairs(table, {}, f"{_title(fit)}: statistics under the posterior", measured)


def parameter_contours(
    result: Result, gene: str, group: str | None = None, *, parameters: Names = None
) -> Figure:
    """Figure 2: the posterior of each pair of parameters."""
    fit = _with_posterior(result, gene, group)
    draws = varying_draws(fit)
    if not (chosen := chosen_parameters(parameters, free_parameters(fit), draws)):
        raise InputError(f"The posterior of {gene!r} is a single point: {fit.row['reason']}")
    title = f"{_title(fit)}: posterior of the parameters"
    return contour_pairs(pd.DataFrame(draws)[chosen], units(fit), title, {})


def cell_history(
    source: Result | Parameters,
    gene: str | None = None,
    group: str | None = None,
    *,
    duration: float | None = None,
    preset: str | None = None,
    rng: Any = 0,
) -> Figure:
    """Figure 7: one simulated allele's promoter, its mRNAs, and the proteins that each leaves.

    Args:
        source: Parameters, or a result, from whose posterior for `gene` one draw is taken.
        duration: How long the cell runs from empty. Default: 5 (1/d_1 + 1/d_2).
        preset: The law of the cell's rates. Default: the result's.
    """
    rng, title, unit = np.random.default_rng(rng), "One simulated cell", "min"
    if isinstance(source, Parameters):
        parameters = source
    else:
        fit, settings = _with_posterior(source, gene or "", group), source.provenance["settings"]
        draws = fit.tables["posterior"]
        row = rng.integers(len(draws["k_1"]))
        fields = [field.name for field in dataclasses.fields(Parameters)]
        values = {name: float(draws[name][row]) for name in fields if name in draws}
        parameters = Parameters(
            **{"d_1": 1.0, "maturation_time": settings["maturation_time"]} | values
        )
        preset, title = preset or settings["preset"], f"{_title(fit)}: one simulated cell"
        unit = "min" if "d_1" in draws else "mRNA lifetimes"
    history = simulate_history(parameters, duration=duration, rng=rng, preset=preset or "default")
    end, translated = history.times[-1], parameters.k_2 > 0
    counted = f"{history.mrna:,} mRNA" + f" and {history.protein:,} protein" * translated
    figure = new_figure(8, 5.5 if translated else 4, f"{title}\nmeasured with {counted} molecules")
    heights = [1, 4, 2.5][: 2 + translated]
    promoter, mrnas, *rest = figure.subplots(len(heights), sharex=True, height_ratios=heights)

    promoter.stairs(history.active.astype(int), history.times, baseline=None, color=BLUE)
    promoter.set(ylim=(-0.2, 1.2), ylabel="promoter")
    promoter.set_yticks([0, 1], ["inactive", "active"])
    _lives(mrnas, history, 0)
    mrnas.set_ylabel("mRNA, in order of birth")
    mrnas.legend(loc="upper left", frameon=False, fontsize=9)
    if len(history.births) > 4 * ENLARGED:
        inset = mrnas.inset_axes((0.68, 0.13, 0.25, 0.36))
        _lives(inset, history, len(history.births) - ENLARGED)
        inset.tick_params(labelsize=7, left=False, labelleft=False)
        inset.set_ylabel(f"the last {ENLARGED}", fontsize=8)
    for proteins in rest:
        proteins.vlines(history.births, 0, history.proteins, BLUE, linewidth=1)
        proteins.set_ylabel("proteins surviving from\neach mRNA (molecules)")
    for axes in figure.axes:
        axes.axvline(end, color="black", linestyle=":", linewidth=1)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[-1].set_xlabel(f"time ({unit}); the dotted line is the measurement")
    figure.align_ylabels()
    return figure


def _lives(axes: Axes, history: History, first: int) -> None:
    """A line for each mRNA from the `first` on, from its birth to its decay."""
    end, births, deaths = history.times[-1], history.births[first:], history.deaths[first:]
    number, alive = first + 1 + np.arange(len(births)), deaths > end
    for chosen, colour, name in (
        (~alive, GREY, "an mRNA, from birth to decay"),
        (alive, VERMILION, "one that is there at the measurement"),
    ):
        ends = np.minimum(deaths[chosen], end)
        axes.hlines(number[chosen], births[chosen], ends, colour, label=name, capstyle="round")
    axes.plot(
        np.full(alive.sum(), end), number[alive], "o", color=VERMILION, markersize=3, zorder=3
    )
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))


def _with_posterior(result: Result, gene: str, group: str | None) -> GeneFit:
    fit = result.fit(gene, group)
    if "posterior" not in fit.tables:
        raise InputError(f"{gene!r} has no posterior: {fit.row['reason']}")
    return fit


def _title(fit: GeneFit) -> str:
    status = fit.row["status"]
    return gene_label(fit.gene, fit.group) + f" [status: {status}]" * (status != "ok")
