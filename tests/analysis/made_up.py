"""Results with posteriors chosen by the test, so that the right answers are known."""

import numpy as np

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.runs.batch import Packer
from cellnoise.runs.result import Result


def made_up_fit(gene, draws, measured=None, *, group="", weights=None, unit="1/min", **row):
    """`row` goes to genes.csv, except `determined` and `note`, which every quantity gets."""
    draws = {name: np.asarray(values, float) for name, values in draws.items()}
    measured, n = measured or {"mrna_mean": 1.0}, len(next(iter(draws.values())))
    timed = ("k_on", "k_off", "k_f", "k_1", "k_2", "d_1", "d_2", "burst_frequency")
    values = np.array(list(measured.values()), float)
    tables = {
        "summary": {
            "quantity": np.array(list(draws)),
            "unit": np.array([unit if name in timed else "" for name in draws]),
            "determined": np.full(len(draws), row.pop("determined", True)),
            "note": np.full(len(draws), row.pop("note", "")),
        },
        "posterior": draws,
        "particles": draws | {"weight": np.full(n, 1 / n) if weights is None else weights},
        "observed_data": {
            "statistic": np.array(list(measured)),
            "value": values,
            "fitted": np.array([name != "correlation" for name in measured]),
            **{name: np.full(len(values), 0.1) for name in ("error", "q50", "p_value")},
            "q05": np.zeros(len(values)),
            "q95": np.full(len(values), 0.2),
        },
    }
    return GeneFit(gene, group, {"status": "ok", "reason": ""} | row, tables)


def made_up_result(fits, conditions=None, preset="default"):
    packer = Packer()
    for fit in (fits := list(fits)):
        packer.add_fit(fit, 0)
    provenance = {
        "input": "made up",
        "settings": {"preset": preset, "maturation_time": 0.0},
        "conditions": conditions or {},
    }
    return Result(provenance, [(fit.gene, fit.group) for fit in fits], [packer.pack()])


def planted(genes, seed=0):
    """k_1 follows the measured mean, d_1 the inverse lifetime, and k_0 nothing."""
    rng = np.random.default_rng(seed)
    for gene in genes:
        mean, fano, lifetime = rng.lognormal(1, 1, 3)
        draws = {
            "k_0": rng.lognormal(rng.normal(-5), 1, 200),
            "k_1": mean * rng.lognormal(0, 0.3, 200),
            "d_1": rng.lognormal(0, 0.05, 200) / lifetime,
        }
        measured = {"mrna_mean": mean, "mrna_fano": fano, "mrna_lifetime": lifetime}
        yield made_up_fit(gene, draws, measured | {"correlation": rng.normal(0, 0.05)})
