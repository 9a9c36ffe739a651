"""`compare` on samples whose true changes are known.

    python verification/conditions.py [--genes N] [--cells N] [--seed N] [--jobs N]

Counts are drawn from the beta–Poisson law, so nothing of cellnoise's own makes the data. The tests
run the same cases on fewer genes.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import cellnoise as cn

LARSSON = Path(__file__).resolve().parents[2] / "shared/data/larsson2019/SS3_c57_UMIs_mESC.csv"
LEAST, RATE = 1.5, 0.05
LEAST_FOUND = {"4-fold in 10%": 0.5, "4-fold in 10%, 3 mice each": 0.15}


def draw_genes(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Rates relative to d_1, from rare bursts to nearly Poisson."""
    low, high = np.log([[0.1, 5, 0.5], [10, 100, 20]])
    rates = np.exp(rng.uniform(low, high, (n, 3)))
    index = [f"gene{number}" for number in range(n)]
    return pd.DataFrame(rates, index, ["burst_frequency", "k_off", "burst_size"])


def truth(genes: pd.DataFrame) -> pd.DataFrame:
    k_on, k_off = genes["burst_frequency"], genes["k_off"]
    return genes.assign(mrna_noise=k_off / k_on / (1 + k_on + k_off))


def plant(genes: pd.DataFrame, fold: float, every: int) -> pd.DataFrame:
    """Trade frequency for size in some genes, each way in turn, keeping every cell's depth."""
    changed = genes.copy()
    factor = np.resize([fold, 1 / fold], len(genes[::every]))
    k_on, k_off, size = genes[::every].to_numpy().T
    new_size = size / factor * (k_on * factor + k_off) / (k_on + k_off)
    changed.iloc[::every] = np.transpose([k_on * factor, k_off, new_size])
    return changed


def draw_cells(
    genes: pd.DataFrame, cells: int, rng: np.random.Generator, depth: float = 1.0
) -> pd.DataFrame:
    k_on, k_off, size = genes.to_numpy().T
    depths = depth * rng.lognormal(0, 0.3, (cells, 1))
    activity = rng.beta(k_on, k_off, (cells, len(genes)))
    return pd.DataFrame(rng.poisson(depths * size * k_off * activity), columns=genes.index)


def draw_replicates(
    genes: pd.DataFrame, cells: int, replicates: int, spread: float, rng: np.random.Generator
) -> pd.DataFrame:
    """In each replicate, each gene's frequency and size are off by a lognormal factor."""
    spreads = np.array([spread, 0, spread])
    return pd.concat(
        draw_cells(genes * rng.lognormal(0, spreads, genes.shape), cells, rng).assign(mouse=f"m{n}")
        for n in range(replicates)
    )


def compare(first: pd.DataFrame, second: pd.DataFrame, **options) -> pd.DataFrame:
    return cn.compare({"a": first, "b": second}, **{"layout": "cells-by-genes"} | options)


def score(table: pd.DataFrame, true_folds: pd.DataFrame | None = None) -> dict[str, float]:
    """Counts over the tests that were made. A discovery of the wrong sign is a false one."""
    tested = table[table["note"] == ""]
    fold = np.ones(len(tested))
    if true_folds is not None:
        keys = pd.MultiIndex.from_frame(tested[["gene", "quantity"]])
        fold = true_folds.stack().loc[keys].to_numpy()
    real = abs(np.log(fold)) > np.log(LEAST) * (1 + 1e-9)
    right = real & ((fold > 1) == (tested["fold_change"] > 1))
    return {
        "tested": len(tested),
        "real": int(real.sum()),
        "found": int((tested["changed"] & right).sum()),
        "false": int((tested["changed"] & ~right).sum()),
        "covered": float(((tested["low"] <= fold) & (fold <= tested["high"])).mean()),
        "width": float(np.exp(np.log(tested["high"] / tested["low"]).median())),
    }


def cases(n: int, cells: int, seed: int, jobs: int | None) -> Iterator[tuple[str, dict, bool]]:
    """Each case's name and score, and whether it is a control that must show false discoveries."""
    rng, options = np.random.default_rng(seed), {"rng": seed, "jobs": jobs}
    genes = draw_genes(n, rng)
    first = draw_cells(genes, cells, rng)

    if LARSSON.exists():
        real = pd.read_csv(LARSSON, index_col=0).T.sample(frac=1, random_state=seed)
        chosen = list(rng.choice(real.columns, min(n, real.shape[1]), replace=False))
        halves = real[::2], real[1::2]
        yield "halves of Larsson's cells", score(compare(*halves, genes=chosen, **options)), False
    yield "no change", score(compare(first, draw_cells(genes, cells, rng), **options)), False

    deeper = draw_cells(genes, cells, rng, depth=3)
    yield "3 times the depth", score(compare(first, deeper, **options)), False
    yield "  with --no-depth", score(compare(first, deeper, depth=False, **options)), True

    for name, fold, every in ("4-fold in 10%", 4, 10), ("1.4-fold in all", 1.4, 1):
        changed = plant(genes, fold, every)
        table = compare(first, draw_cells(changed, cells, rng), **options)
        yield name, score(table, truth(changed) / truth(genes)), False

    changed = plant(genes, 4, 10)
    folds = truth(changed) / truth(genes)
    mice = [draw_replicates(each, cells, 3, 0.4, rng) for each in (genes, changed)]
    table = compare(*mice, replicate="mouse", **options)
    yield "4-fold in 10%, 3 mice each", score(table, folds), False
    yield "  without --replicate", score(compare(*mice, ignore="mouse", **options), folds), True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=2000)
    parser.add_argument("--cells", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    print("| case | tests | real changes | found | false discoveries | coverage | high / low |")
    print("|---|---|---|---|---|---|---|")
    failed = False
    for name, s, control in cases(given.genes, given.cells, given.seed, given.jobs):
        controlled = s["false"] <= 2 + RATE * (s["found"] + s["false"])
        powerful = s["found"] >= LEAST_FOUND.get(name, 0) * s["real"]
        passed = controlled and powerful and s["covered"] > 0.85
        failed |= (wrong := controlled if control else not passed)
        print(
            f"| {name} | {s['tested']:,} | {s['real']} | {s['found']} | {s['false']} |"
            f" {s['covered']:.0%} | {s['width']:.2f} |" + " FAILED" * wrong,
            flush=True,
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
