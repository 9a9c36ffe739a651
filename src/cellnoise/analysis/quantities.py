"""The quantities that are reported of each particle, with their units."""

import numpy as np

from cellnoise.analysis.gene_fit import Table
from cellnoise.inference.problem import Problem
from cellnoise.model.moments import MRNA_FANO, MRNA_MEAN, moment_rows
from cellnoise.model.parameters import ETAS, K_1, K_OFF, K_ON, bias_and_frequency
from cellnoise.model.priors import TIMED

PER_TIME = (*TIMED, "burst_frequency")
BURSTS = ("k_on", "k_off", "k_r", "k_f", "burst_size", "burst_frequency")


def quantities(problem: Problem, points: np.ndarray, theta: np.ndarray) -> Table:
    """The parameters, and what follows from them cheaply. `theta` is the points' own."""
    found, settings = problem.space.values(points), problem.settings
    if "k_on" in found or "k_r" in found:
        switching = {"k_on": theta[K_ON], "k_off": theta[K_OFF]}
        if not problem.observation.whole_matrix:
            switching["k_r"], switching["k_f"] = bias_and_frequency(theta[K_ON], theta[K_OFF])
        bursts = {"burst_size": theta[K_1] / theta[K_OFF], "burst_frequency": theta[K_ON]}
        found = switching | found | bursts
    if not problem.absolute and "d_1" in found:
        d_1 = found.pop("d_1")
        found = {name: each / d_1 if name in PER_TIME else each for name, each in found.items()}
    if not problem.paper:
        nodes = 5 if found.keys() & ETAS else 1
        rows = moment_rows(theta, alleles=settings.alleles, capture=settings.capture, nodes=nodes)
        found["mrna_mean"] = rows[MRNA_MEAN]
        found["mrna_noise"] = np.maximum(rows[MRNA_FANO] - 1, 0) / rows[MRNA_MEAN]
    return found


def unit(name: str, absolute: bool) -> str:
    if name in PER_TIME:
        return "1/min" if absolute else "d_1"
    return "mRNA" if name in ("burst_size", "mrna_mean") else ""
