"""The simulator beside a vectorised sketch, rebop and GillesPy2, as Markdown tables.

    pip install -e ".[benchmark]" && python benchmarks/simulator.py

Rivals take turns on one core, and each keeps its best round. rebop and GillesPy2 get an easier job:
every cell has the nominal rates, and building or compiling their model is not timed.
"""

import functools
import os
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gillespy2
import numpy as np
import rebop

import cellnoise as cn
from cellnoise.model.finite_time import paper_time

YARDSTICKS = Path(__file__).resolve().parents[2] / "shared/yardsticks"
ROUND_SECONDS = 0.15
REACTIONS = {
    "k_on": (["off"], ["on"]),
    "k_off": (["on"], ["off"]),
    "leak": (["off"], ["off", "mrna"]),
    "k_1": (["on"], ["on", "mrna"]),
    "k_2": (["mrna"], ["mrna", "protein"]),
    "d_1": (["mrna"], []),
    "d_2": (["protein"], []),
}
START = {"off": 1, "on": 0, "mrna": 0, "protein": 0}

Sampler = Callable[[], np.ndarray]
"""One call, which returns the protein counts of its cells."""


def reaction_rates(gene: cn.Parameters) -> dict[str, float]:
    rates = vars(gene) | {"leak": gene.k_0 * gene.k_1}
    return {name: rates[name] for name in REACTIONS}


def with_rebop(gene: cn.Parameters, cells: int, rng: np.random.Generator) -> Sampler:
    system = rebop.Gillespie()
    for name, rate in reaction_rates(gene).items():
        system.add_reaction(rate, *REACTIONS[name])
    core, end = system.gillespie, paper_time(gene.theta)  # its wrapper would add xarray's time
    core.set_init(START)
    return lambda: np.array(
        [core.run(end, 1, {}, seed)[1]["protein"][-1] for seed in rng.integers(2**62, size=cells)]
    )


@functools.cache
def gillespy_solver() -> Any:
    os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)  # for SCons
    model = gillespy2.Model()
    model.add_species([gillespy2.Species(name, count) for name, count in START.items()])
    for name, (used, made) in REACTIONS.items():
        model.add_parameter(gillespy2.Parameter(name, 1))
        sides = dict.fromkeys(used, 1), dict.fromkeys(made, 1)
        model.add_reaction(gillespy2.Reaction(f"by_{name}", *sides, rate=name))
    return gillespy2.SSACSolver(model, variable=True)


def with_gillespy(gene: cn.Parameters, cells: int, rng: np.random.Generator) -> Sampler:
    solver, end = gillespy_solver(), float(round(paper_time(gene.theta)))

    def sample() -> np.ndarray:
        solver.model.timespan(np.array([0, end]))
        seed, rates = int(rng.integers(1, 2**31)), reaction_rates(gene)
        runs = solver.run(number_of_trajectories=cells, variables=rates, seed=seed)
        return np.array([run["protein"][-1] for run in runs])

    return sample


def with_cellnoise(gene: cn.Parameters, cells: int, threads: int | None, **options: Any) -> Sampler:
    return lambda: cn.simulate(gene, cells, threads=threads, **options).protein


def race(samplers: list[Sampler], rounds: int, mean: float | None = None) -> np.ndarray:
    """Microseconds a cell for each. Their mean protein counts must be near `mean`."""
    best = np.full(len(samplers), np.inf)
    for _ in range(rounds):
        for place, sample in enumerate(samplers):
            cells, start = 0, time.perf_counter()
            while (spent := time.perf_counter() - start) < ROUND_SECONDS:
                cells += len(protein := sample())
            best[place] = min(best[place], 1e6 * spent / cells)
            if mean and abs(protein.mean() / mean - 1) > 0.3:
                sys.exit(f"Sampler {place} has a mean of {protein.mean():g}, not {mean:g}.")
    return best


def peak_megabytes(sample: Sampler) -> float:
    tracemalloc.start()  # it sees Numba's arrays too
    sample()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def table(header: str, rows: list[str]) -> None:
    print(header, "|---" * (header.count("|") - 1) + "|", *rows, "", sep="\n")


def main() -> None:
    sys.path.insert(0, str(YARDSTICKS))
    import lanes
    import plain

    rng, rivals, large = np.random.default_rng(0), [], []
    for case, values in plain.CASES.items():
        gene = cn.Parameters(**dict(zip(plain.NAMES, values, strict=True)))
        theta, exact = np.array(values, float), cn.moments(gene)
        few = int(6e5 / exact.protein_mean) + 15  # so that starting a solver hardly counts
        samplers = [
            with_cellnoise(gene, 1000, 1, rng=rng, preset="paper"),
            lambda theta=theta: lanes.simulate(theta, 1000, rng)[1],
            with_rebop(gene, few, rng),
            with_gillespy(gene, few, rng),
            with_cellnoise(gene, 1000, 1, rng=rng),
        ]
        for compiled_on_first_call in samplers[:2]:
            compiled_on_first_call()
        ours, sketch, *others, default = race(samplers, 3, exact.protein_mean)
        ratios = " | ".join(f"{other:,.0f} ({other / ours:,.0f}×)" for other in others)
        rivals.append(
            f"| {case} | {ours:.3f} | {sketch:.3f} ({sketch / ours:.1f}×) | {ratios}"
            f" | {default:.3f} |"
        )
        million = [
            with_cellnoise(gene, 10**6, threads, rng=rng, preset=preset)
            for preset, threads in (("paper", 1), ("paper", None), ("default", None))
        ]
        seconds = " | ".join(f"{each:.2f}" for each in race(million, 2))
        large.append(f"| {case} | {seconds} | {peak_megabytes(million[1]):.1f} |")

    print("Microseconds a cell on one core, in calls of 1,000 cells, under the paper's preset:\n")
    table("| case | cellnoise | lanes.py | rebop | GillesPy2, C++ | default preset |", rivals)
    print(f"Seconds for 10⁶ cells, where all cores are {os.cpu_count()}:\n")
    table("| case | one core | all cores | default preset, all cores | peak memory, MB |", large)


if __name__ == "__main__":
    main()
