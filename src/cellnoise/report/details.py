"""One fit's panels, as the plain values from which the page draws its figure."""

import math
from typing import Any

import numpy as np

from cellnoise.analysis.conventions import is_fraction, on_log_scale
from cellnoise.analysis.gene_fit import GeneFit, Table
from cellnoise.report import words
from cellnoise.report.estimates import FIXED, UNDETERMINED, VERDICTS, Rows, spell

BINS = 24
_STATISTIC_UNITS = {
    "mrna_mean": "per cell",
    "mrna_lifetime": "min",
    "protein_lifetime": "min",
    "histogram_distance": "(Hellinger distance)",
}


def panels(fit: GeneFit, rows: Rows) -> dict[str, Any]:
    tables = fit.tables
    free = [row for row in rows.values() if row.verdict != FIXED]
    draws = tables["posterior"]
    # ABC stores the statistics that it accepted, which are narrower than its predictions.
    predicted = {} if "abc" in str(fit.row["method"]) else tables.get("posterior_predictive", {})
    return {
        "title": words.title(fit.gene, fit.group),
        "statistics": [
            _statistic(row, predicted, fit) for row in _records(tables["observed_data"])
        ],
        "histograms": [
            {"species": species} | {name: _plain(column) for name, column in tables[key].items()}
            for key, species in (("histogram", "mRNA"), ("protein_histogram", "Protein"))
            if key in tables
        ],
        "split": [_estimate(row, None) for row in free if is_fraction(row.quantity)],
        "parameters": [
            _estimate(row, draws.get(row.quantity))
            for row in free
            if not is_fraction(row.quantity) and row.quantity in words.MAIN
        ],
        "evidence": [
            {"model": row["model"], "status": row["status"]}
            | {"probability": _plain(row["probability"])}
            for row in _records(tables.get("evidence", {}))
        ],
    }


def _records(table: Table) -> list[dict[str, Any]]:
    columns = [column.tolist() for column in table.values()]
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]


def _statistic(row: dict[str, Any], predicted: Table, fit: GeneFit) -> dict[str, Any]:
    name, chance = row["statistic"], row["p_value"]
    interval = [row[key] for key in ("q05", "q50", "q95")]
    log = name != "correlation" and row["value"] > 0 and interval[0] > 0
    remarks = ["" if row["fitted"] else "not fitted"]
    if math.isfinite(chance):
        remarks.append("p < 0.01" if chance < 0.01 else f"p = {chance:.2f}")
    return {
        "label": words.statistic(name),
        "text": f"measured {words.number(row['value'])} {_STATISTIC_UNITS.get(name, '')}",
        "remark": ", ".join(filter(None, remarks)),
        "fails": fit.row["check"] == "fails" and fit.row["check_statistic"] == name,
        "log": log,
        "measured": _plain(row["value"]),
        "interval": _plain(interval),
        "density": _density(predicted.get(name), log),
    }


def _estimate(row: Any, draws: np.ndarray | None) -> dict[str, Any]:
    name = row.quantity
    log = on_log_scale(name) and row.q05 > 0
    label = words.label(name)
    if "_share_" in name:
        rate = name.partition("_share_")[2]
        label = f"{words.SOURCES[rate]} ({rate})"
    return {
        "name": "k_on" if name == "burst_frequency" else name,
        "label": label,
        "text": spell(row, with_unit=False),
        "unit": words.unit(row.unit),
        "remark": row.note if row.verdict == UNDETERMINED and "bound" not in row.note else "",
        "verdict": VERDICTS[row.verdict],
        "log": log,
        "prior": _plain([row.prior_q05, row.prior_q95]),
        "interval": _plain([row.q05, row.q50, row.q95]),
        "density": _density(draws, log),
    }


def _density(draws: np.ndarray | None, log: bool) -> dict[str, Any] | None:
    """A histogram of the central 99% of draws, in bins that are even on the panel's axis."""
    if draws is None:
        return None
    usable = draws[np.isfinite(draws) & ((draws > 0) | (not log))].astype(float)
    values = np.sort(np.log(usable) if log else usable)
    if not len(values):
        return None
    ends = values[[len(values) // 200, -1 - len(values) // 200]]
    if math.isclose(ends[0], ends[1], abs_tol=1e-300):
        return None
    counts = np.histogram(values, BINS, (ends[0], ends[1]))[0]
    return {"ends": _plain(np.exp(ends) if log else ends), "counts": counts.tolist()}


def _plain(values: Any) -> Any:
    """Short numbers that JSON can hold: null stands for any that is not finite."""
    if np.ndim(values):
        return [_plain(value) for value in values]
    return float(f"{values:.5g}") if math.isfinite(values) else None
