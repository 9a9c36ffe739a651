"""Effective samples a CPU-second: `abc` beside Algorithm 2 and pyABC, all on our own simulator.

    pip install -e ".[benchmark]" && python benchmarks/abc_samplers.py [--seconds 600] [--jobs 2]

`abc` runs to ESS 500, tuning included, and the baselines with 1,000 particles to tolerance 0.1. A
baseline that runs out of time is credited with the ESS of its latest population as if it had
finished, which makes our ratio a lower bound. pyABC gets half the time, which can only weaken its
bound. The whole takes about an hour of processor time.
"""

import argparse
import logging
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import cellnoise as cn
from cellnoise.inference.distance import comparison, simulate_and_compare
from cellnoise.inference.methods import infer
from cellnoise.inference.posterior import Budget, effective_size
from cellnoise.inference.problem import pose
from cellnoise.inference.settings import TOLERANCE, Settings

SHARED = Path(__file__).resolve().parents[2] / "shared"
GENES = ("map", "pgk", "dnaK", "pstC", "yqjD")  # the last two were drawn at random, after tuning
SEEDS = 3


class ProcessorBudget(Budget):
    def __init__(self, seconds):
        super().__init__()
        self.end = time.process_time() + seconds

    def exhausted(self):
        return "time ran out" if time.process_time() > self.end else ""


def posed(gene, method):
    (observation,) = cn.read(SHARED / "data/taniguchi2010/TableS6.xls").select(gene)
    return pose(observation, Settings(preset="paper", method=method))


def worst_mean(gene, values, weights):
    """The largest distance of a mean from the reference's, in its standard deviations."""
    reference = pd.read_csv(SHARED / "reference/paper_posteriors.csv").query("gene == @gene")
    rows = reference.itertuples()
    return max((abs(values[r.quantity] @ weights - r.mean) / r.sd for r in rows), default=np.nan)


def ours(gene, method, seconds):
    """ESS, seconds, whether it finished, and its worst mean."""
    problem, runs = posed(gene, method), []
    np.seterr(all="ignore")
    infer(problem, np.random.default_rng(0), Budget(simulations=2500))  # loads the kernels
    for seed in range(SEEDS if method == "abc" else 1):
        start = time.process_time()
        found = infer(problem, np.random.default_rng(seed), ProcessorBudget(seconds))
        runs.append((found.ess, time.process_time() - start))
    worst = worst_mean(gene, problem.space.values(found.points), found.weights)
    return *np.mean(runs, axis=0), found.status == "ok", worst


def with_pyabc(gene, _method, seconds):
    import pyabc

    logging.disable(logging.INFO)
    problem, rng = posed(gene, "abc-smc"), np.random.default_rng(0)
    space, compared = problem.space, comparison(problem)
    np.random.seed(0)  # noqa: NPY002 (pyABC draws from the global state)

    def model(parameters):
        if budget.exhausted():
            raise TimeoutError
        theta = space.theta(np.array([[parameters[name]] for name in space.free]))[:, 0]
        key = int(rng.integers(2**62))
        return {"distance": simulate_and_compare(theta, 0.0, key, compared, TOLERANCE, 1)[1]}

    budget = Budget()
    model({name: prior.quantile(0.5) for name, prior in space.free.items()})
    boxes = {name: prior.arguments for name, prior in space.free.items()}
    prior = pyabc.Distribution(**{n: pyabc.RV("uniform", a, b - a) for n, (a, b) in boxes.items()})
    start, budget = time.process_time(), ProcessorBudget(seconds / 2)
    with tempfile.TemporaryDirectory() as folder:
        one_core = pyabc.SingleCoreSampler()
        run = pyabc.ABCSMC(model, prior, lambda x, _: x["distance"], 1000, sampler=one_core)
        history = run.new(f"sqlite:///{folder}/abc.db", {"distance": 0.0})
        try:
            finished = bool(run.run(minimum_epsilon=TOLERANCE))
        except TimeoutError:
            finished = False
        spent = time.process_time() - start
        particles, weights = history.get_distribution()
    ess = effective_size(particles.to_numpy().T, weights, np.arange(len(weights)))
    return ess, spent, finished, worst_mean(gene, particles, weights)


def measure(gene, method, seconds):
    with threadpool_limits(1):
        found = (with_pyabc if method == "pyABC" else ours)(gene, method, seconds)
    print(gene, method, *np.round(found, 2), flush=True)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--genes", default=",".join(GENES))
    arguments = parser.parse_args()
    genes, methods = arguments.genes.split(","), ("abc-smc", "pyABC", "abc")
    with ProcessPoolExecutor(arguments.jobs, max_tasks_per_child=1) as pool:
        jobs = {
            (g, m): pool.submit(measure, g, m, arguments.seconds) for m in methods for g in genes
        }
    print("\n| gene | abc, ESS/s | abc-smc | pyABC | worst mean: abc, abc-smc, pyABC |")
    print("|---|---|---|---|---|")
    ratios = []
    for gene in genes:
        *baselines, (ess, seconds, _, worst) = (jobs[gene, method].result() for method in methods)
        ratios.append([ess / seconds / (other[0] / other[1]) for other in baselines])
        cells = [
            f"{other[0] / other[1]:.2f} ({'' if other[2] else '> '}{ratio:,.0f}×)"
            for other, ratio in zip(baselines, ratios[-1], strict=True)
        ]
        errors = [f"{worst:.2f}", *(f"{other[3]:.2f}" if other[2] else "–" for other in baselines)]
        shown = "" if np.isnan(worst) else ", ".join(errors)
        print(f"| {gene} | {ess / seconds:.0f} | {' | '.join(cells)} | {shown} |")
    means = " | ".join(f"{mean:,.0f}×" for mean in np.exp(np.log(ratios).mean(axis=0)))
    print(f"| geometric mean | | {means} | |")


if __name__ == "__main__":
    main()
