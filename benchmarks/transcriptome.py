"""Whole matrices: beside txburst's method on Larsson et al.'s genes, and as cells grow tenfold.

python benchmarks/transcriptome.py [--genes 20000]
"""

import argparse
import tempfile
import time
import tracemalloc

import anndata
import numpy as np
import pandas as pd
from fits import SHARED, command_seconds
from scipy import optimize, sparse, special, stats
from threadpoolctl import threadpool_limits

import cellnoise as cn

LARSSON = SHARED / "data/larsson2019/SS3_c57_UMIs_mESC.csv"
BOUNDS = ((1e-3, 1e3), (1e-3, 1e3), (1, 1e4))


def beta_poisson_cost(rates, counts):
    """Minus the log-likelihood, by a 50-node Gauss–Jacobi rule."""
    k_on, k_off, k_1 = rates
    nodes, weights = special.roots_jacobi(50, k_off - 1, k_on - 1)
    chances = stats.poisson.pmf(counts[:, None], k_1 * (1 + nodes) / 2) @ (weights / weights.sum())
    return -np.log(chances + 1e-10).sum()


def point_estimate(counts):
    """L-BFGS-B, started from the estimates of Peccoud and Ycart (1995) by factorial moments."""
    first, second, third = (special.poch(counts - k + 1, k).mean() for k in (1, 2, 3))
    a, b, c = first, second / first, third / second
    curve, bend = a * b - 2 * a * c + b * c, a - 2 * b + c
    start = (
        np.array([2 * a * (c - b), 2 * (b - a) * (a - c) * (c - b) / bend, -curve * curve / bend])
        / curve
    )
    if not (start > 0).all() or not np.isfinite(start).all():
        start = np.full(3, 10.0)
    start = start.clip(*np.transpose(BOUNDS))
    return optimize.minimize(beta_poisson_cost, start, (counts,), "L-BFGS-B", bounds=BOUNDS).x


def against_baseline():
    table = pd.read_csv(LARSSON, index_col=0)
    start = time.process_time()
    with threadpool_limits(1), np.errstate(all="ignore"):
        for _, counts in table[:500].iterrows():
            point_estimate(counts.dropna().to_numpy())
    baseline = (time.process_time() - start) / 500
    print("| | ms a gene | times faster |\n|---|---|---|")
    print(f"| point estimates, first 500 genes, one core | {1e3 * baseline:.1f} | |")
    command_seconds(LARSSON, "--genes", table.index[0])  # compiles, if need be
    for name, options in ("one core", ("--jobs", "1")), ("all cores", ()):
        seconds, genes = command_seconds(LARSSON, *options)
        each = seconds / len(genes)
        print(
            f"| cellnoise fit, {name}: {seconds:.0f} s | {1e3 * each:.2f} | {baseline / each:.0f} |"
        )
    print(genes.status.value_counts().to_dict())


def simulated(genes, cells):
    """Sparse bursty counts with uneven depth. The genes are the same at any number of cells."""
    rng = np.random.default_rng(0)
    means, k_on = rng.lognormal(-3.5, 1.8, genes), rng.lognormal(0, 1, genes)
    depth, columns = rng.lognormal(0, 0.4, cells), []
    for mean, shape in zip(means, k_on, strict=True):
        counts = rng.poisson(depth * rng.gamma(shape, mean / shape, cells))
        columns.append(sparse.csr_array(counts.astype(np.float32)[None]))
    return anndata.AnnData(sparse.csr_matrix(sparse.vstack(columns).T))


def as_cells_grow(genes):
    print("\n| genes × cells | non-zero counts | seconds | genes ok | MiB beyond the matrix |")
    print("|---|---|---|---|---|")
    for cells in 10_000, 100_000:
        adata = simulated(genes, cells)
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            result = cn.fit(adata, out=out, rng=0)
            seconds, ok = time.perf_counter() - start, (result.genes.status == "ok").sum()
        with tempfile.TemporaryDirectory() as out:  # again, since tracing slows it
            tracemalloc.start()
            cn.fit(adata, out=out, rng=0)
            peak = tracemalloc.get_traced_memory()[1] / 2**20
            tracemalloc.stop()
        row = f"{genes:,} × {cells:,} | {adata.X.nnz:,} | {seconds:.0f} | {ok:,} | {peak:.0f}"
        print(f"| {row} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=20_000)
    against_baseline()
    as_cells_grow(parser.parse_args().genes)
