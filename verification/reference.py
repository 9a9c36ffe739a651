"""`abc` against independently computed posteriors, and its ESS against the spread between seeds.

    python verification/reference.py [--seeds 10]

Each z is a difference over the Monte Carlo errors of both sides. If the ESS is honest, the spread
of a mean between seeds is at most 1, in units of sd/√ESS.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import cellnoise as cn
from cellnoise.inference.methods import infer
from cellnoise.inference.posterior import Budget
from cellnoise.inference.problem import pose
from cellnoise.inference.settings import Settings

SHARED = Path(__file__).resolve().parents[2] / "shared"


def estimates(problem, names, seed):
    """Rows of means, of standard deviations, and of their two Monte Carlo errors."""
    with np.errstate(all="ignore"):
        found = infer(problem, np.random.default_rng(seed), Budget())
    values = np.array([problem.space.values(found.points)[name] for name in names])
    mean = values @ found.weights
    second, fourth = ((values - mean[:, None]) ** order @ found.weights for order in (2, 4))
    errors = np.sqrt(np.array([second, (fourth - second**2) / (4 * second)]) / found.ess)
    return mean, np.sqrt(second), *errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    references = pd.read_csv(SHARED / "reference/paper_posteriors.csv")
    table, worst = cn.read(SHARED / "data/taniguchi2010/TableS6.xls"), 0
    print("| gene | largest z of a mean | of an sd | spread between seeds |\n|---|---|---|---|")
    for gene, reference in references.groupby("gene"):
        problem = pose(next(iter(table.select(gene))), Settings(preset="paper"))
        runs = np.array([estimates(problem, reference["quantity"], seed) for seed in seeds])
        mean, sd, mean_error, sd_error = runs.transpose(1, 0, 2)
        theirs = reference[["mean", "sd", "error"]].to_numpy().T
        both = np.hypot(1, theirs[2] / mean_error)
        z = np.abs([(mean - theirs[0]) / mean_error, (sd - theirs[1]) / sd_error] / both)
        spread = np.sqrt(np.mean(mean.var(axis=0, ddof=1) / np.square(mean_error).mean(axis=0)))
        print(f"| {gene} | {z[0].max():.1f} | {z[1].max():.1f} | {spread:.2f} |", flush=True)
        worst = max(worst, z.max() / 4, spread / 1.3)
    sys.exit("Outside four errors, or the ESS is too high." if worst > 1 else 0)


if __name__ == "__main__":
    main()
