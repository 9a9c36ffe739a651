"""Shortcuts for fitting one gene in the test's own process."""

import numpy as np
import pandas as pd

import cellnoise as cn
from cellnoise.analysis.pipeline import fit_gene
from cellnoise.data.observation import Observation
from cellnoise.inference.settings import Settings

DNAK = {
    "mrna_mean": 0.64195,
    "mrna_fano": 2.4595,
    "protein_mean": 2435.911,
    "protein_variance": 912.887**2,
    "mrna_lifetime": 4.707337,
}
"""Taniguchi et al. (2010), Table S6."""


def observed(source, **options):
    (observation,) = cn.read(source, **options)
    return observation


def counted(counts, **options):
    return observed(pd.DataFrame({"mrna": counts}), **options)


def summarised(cells=None, **statistics):
    return Observation("gene", statistics=statistics, cells=cells)


def exact_summaries(gene, cells=None, lifetimes=True):
    """The population's own moments, as if measured."""
    found = {name: value for name, value in vars(cn.moments(gene)).items() if "extr" not in name}
    if lifetimes:
        found |= {"mrna_lifetime": 1 / gene.d_1, "protein_lifetime": 1 / gene.d_2}
    return summarised(cells, **found)


def fitted(observation, seed=0, **settings):
    """The fit, and its summary by quantity."""
    fit = fit_gene(observation, Settings(**settings), seed)
    assert "summary" in fit.tables, fit.row
    return fit, pd.DataFrame(fit.tables["summary"]).set_index("quantity")


def rank(fit, quantity, truth):
    return np.mean(fit.tables["posterior"][quantity] < truth)
