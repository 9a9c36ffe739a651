"""`demo`: the whole job on simulated genes whose truth is known, and on one real gene."""

import dataclasses
from collections.abc import Callable
from os import PathLike

import numpy as np
import pandas as pd

from cellnoise.api.fit import fit
from cellnoise.data.reading import read
from cellnoise.model.moments import moments
from cellnoise.model.parameters import Parameters
from cellnoise.runs.result import Result
from cellnoise.simulation.cells import simulate

CELLS = 2000
GENES = {
    "bursty": Parameters(
        k_on=0.02, k_off=0.5, k_0=0.001, k_1=12, k_2=3, d_1=0.2, d_2=0.025, eta_k_1=0.1
    ),
    "steady": Parameters(k_on=2, k_off=0.5, k_0=0.1, k_1=3, k_2=5, d_1=0.15, d_2=0.025),
    "extrinsic": Parameters(
        k_on=1, k_off=1, k_0=0.01, k_1=8, k_2=4, d_1=0.25, d_2=0.025, eta_k_1=0.3, eta_k_2=0.4
    ),
}

# Taniguchi et al., Science 329:533 (2010), Table S6.
DNAK = {
    "gene": "dnaK",
    "mrna_mean": 0.64195,
    "mrna_fano": 2.4595,
    "protein_mean": 2435.911,
    "protein_variance": 912.887**2,
    "mrna_lifetime": 4.707337,
}

SHOWN = ("burst_frequency", "burst_size", "k_2", "protein_extrinsic_fraction")


def demo(
    out: str | PathLike | None = None, *, progress: Callable[[int, int], object] | None = None
) -> tuple[Result, pd.DataFrame]:
    """Fit three simulated genes and dnaK. The table sets the truth beside some estimates."""
    rng, rows = np.random.default_rng(0), []
    truths: dict[tuple[str, str], float] = {}
    for gene, truth in GENES.items():
        assert truth.d_2
        measured = read(simulate(truth, CELLS, rng=rng)).summaries().iloc[0].to_dict()
        lifetimes = {"mrna_lifetime": 1 / truth.d_1, "protein_lifetime": 1 / truth.d_2}
        rows.append(measured | lifetimes | {"gene": gene})
        fraction = moments(truth).protein_extrinsic_fraction
        values = truth.k_on, truth.k_1 / truth.k_off, truth.k_2, round(fraction, 6)
        truths |= {(gene, name): value for name, value in zip(SHOWN, values, strict=True)}
    dataset = dataclasses.replace(read(pd.DataFrame([*rows, DNAK])), name="the demo's data")
    result = fit(dataset, rng=0, out=out, progress=progress)
    table = result.summary.query("quantity in @SHOWN").reset_index(drop=True)
    table["truth"] = [truths.get(key) for key in zip(table.gene, table.quantity, strict=True)]
    return result, table[
        ["gene", "quantity", "truth", "q50", "q05", "q95", "unit", "determined", "note"]
    ]
