"""The tuned simulator against both oracles and exact moments, at the edges and across the priors.

    python verification/simulator.py [--genes N] [--effort X] [--seed N]

The tests run the same comparisons with `effort` 1, on fewer genes.
"""

import argparse
import itertools
import sys
from collections.abc import Callable, Iterator

import numpy as np
from scipy import stats

import cellnoise as cn
from cellnoise.model.moments import Moments
from cellnoise.model.priors import PRESET_PRIORS
from cellnoise.options import PRESETS
from cellnoise.simulation.cells import Cells
from cellnoise.simulation.oracles import algorithm_1, gillespie, simulate_plainly
from cellnoise.simulation.snapshot import expected_events

BASE = {"k_on": 0.1, "k_off": 0.3, "k_0": 0.05, "k_1": 2, "k_2": 0.5, "d_1": 0.2, "d_2": 0.05}
ETAS = {f"eta_{rate}": 1.0 for rate in BASE if rate != "k_0"}
EDGES = {
    "plain": {},
    "always on": {"k_off": 0},
    "only the leak": {"k_on": 0, "k_0": 0.3},
    "no leak": {"k_0": 0},
    "no protein": {"k_2": 0, "d_2": None, "eta_d_1": 0.3},
    "very slow switching": {"k_on": 1e-7, "k_off": 2e-7},
    "very fast switching": {"k_on": 20, "k_off": 200, "k_1": 10},
    "rare large bursts": {"k_on": 0.002, "k_off": 200, "k_0": 0, "k_1": 2e4},
    "d_1 = d_2": {"d_2": 0.2},
    "long-lived mRNA": {"k_on": 0.001, "k_off": 0.002, "k_1": 0.05, "d_1": 0.005, "k_2": 0.1},
    "long-lived protein": {"k_on": 0.001, "k_off": 0.01, "k_1": 0.05, "d_2": 2e-4, "k_2": 0.2},
    "0.001 proteins": {"k_1": 0.02, "k_2": 0.00174},
    "10^6 proteins": {"k_2": 17400},
    **{f"{name} = 1": {name: 1.0} for name in ETAS},
    "every eta = 1": ETAS,
    "maturation": {"maturation_time": 10, "eta_d_2": 0.3},
    "slow maturation": {"maturation_time": 1000, "k_2": 2, "k_1": 1},
    "maturation at the mRNA's pace": {"maturation_time": 1 / 0.15},
}


def edge(name: str) -> cn.Parameters:
    return cn.Parameters(**BASE | EDGES[name])


def events(gene: cn.Parameters, preset: str) -> float:
    return sum(expected_events(gene.theta, preset == "paper"))


def prior_genes(preset: str, rng: np.random.Generator) -> Iterator[cn.Parameters]:
    """Draws from a preset's prior, without those too costly for Algorithm 1."""
    priors = PRESET_PRIORS[preset]
    while True:
        drawn = {name: float(prior.quantile(rng.random())) for name, prior in priors.items()}
        scales = {name: drawn["d_1"] if priors[name].relative else 1 for name in drawn}
        gene = cn.Parameters(**{name: drawn[name] * scales[name] for name in drawn})
        if events(gene, preset) < 5000:
            yield gene


def _classes(values: np.ndarray, least: float) -> np.ndarray:
    """Number the values by their quantiles, more finely in the tails, at least `least` a class."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    below, cuts = np.cumsum(counts), [0]
    for share in 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99:
        cut = below[np.searchsorted(below, share * len(values))]
        if cuts[-1] + least <= cut <= len(values) - least:
            cuts.append(cut)
    return np.searchsorted(cuts[1:], below)[inverse]


def joint_p(one: Cells, other: Cells) -> float:
    """Pearson's test that two samples share a joint law: classes of mRNA, then of protein."""
    sizes = len(one.mrna), len(other.mrna)
    least = 15 * sum(sizes) / min(sizes)
    mrna, protein = np.r_[one.mrna, other.mrna], np.r_[one.protein, other.protein]
    rows, classes = _classes(mrna, 4 * least), np.empty(len(mrna), int)
    for row in np.unique(rows):
        classes[rows == row] = 100 * row + _classes(protein[rows == row], least)
    table = stats.contingency.crosstab(np.repeat([0, 1], sizes), classes).count
    return stats.chi2_contingency(table, correction=False).pvalue if table.size > 2 else np.nan


def law_p(counts: np.ndarray, probabilities: np.ndarray) -> float:
    """Pearson's test of counts against the probabilities of 0, 1, …; the last takes the tail."""
    expected = len(counts) * np.r_[probabilities[:-1], max(1 - probabilities[:-1].sum(), 0)]
    observed = np.bincount(np.minimum(counts, len(expected) - 1), minlength=len(expected))
    if (rare := expected < 10).any():
        observed, expected = (np.r_[row[~rare], row[rare].sum()] for row in (observed, expected))
    return stats.chi2.sf(((observed - expected) ** 2 / (expected + 1e-9)).sum(), len(expected) - 1)


def mean_p(values: np.ndarray, expected: float) -> float:
    """The two-sided test of a mean, with the sample's own standard error."""
    return 2 * stats.norm.sf(abs(values.mean() - expected) / stats.sem(values))


def moments_p(cells: Cells, exact: Moments) -> float:
    """The means, variances and covariance against exact ones, by Bonferroni's rule.

    A moment that rests on a few rare cells has no normal error, and is left out.
    """
    found, deviations, variances = [], [], []
    for counts, mean, variance in (
        (cells.mrna, exact.mrna_mean, exact.mrna_variance),
        (cells.protein, exact.protein_mean, exact.protein_variance),
    ):
        if (error := (variance / len(counts)) ** 0.5) < 0.1 * mean:
            found.append(2 * stats.norm.sf(abs(counts.mean() - mean) / error))
            deviations.append(counts - mean)
            variances.append(variance)
    for i, j in itertools.combinations_with_replacement(range(len(deviations)), 2):
        products = deviations[i] * deviations[j]
        expected = (1 if i == j else exact.correlation) * (variances[i] * variances[j]) ** 0.5
        squares = (products - products.mean()) ** 2
        if squares.max() < 0.1 * squares.sum():
            found.append(mean_p(products, expected))
    return min(1, len(found) * min(found)) if found else np.nan


def against_oracle(
    method: Callable[..., tuple[int, int]],
    gene: cn.Parameters,
    preset: str,
    seed: int,
    effort: float = 1,
    simulated: cn.Parameters | None = None,
) -> float:
    """A p-value, or NaN where the oracle cannot run. Negative controls pass another `simulated`."""
    cost = events(gene, preset) * (1 if preset == "paper" else 3)
    if method is gillespie:
        cost *= 1 + gene.k_2 / gene.d_1
    elif gene.maturation_time:
        return np.nan
    n_cells = int(effort * min(3000, 6e6 / cost))
    if n_cells < 300:
        return np.nan
    rng = np.random.default_rng(seed)
    plain = simulate_plainly(method, gene, n_cells, rng, preset)
    return joint_p(plain, cn.simulate(simulated or gene, 10 * n_cells, rng=rng, preset=preset))


def against_moments(gene: cn.Parameters, seed: int, effort: float = 1) -> float:
    n_cells = int(effort * min(400_000, 2e8 / events(gene, "default")))
    return moments_p(cn.simulate(gene, n_cells, rng=seed), cn.moments(gene))


def compare(gene: cn.Parameters, preset: str, seed: int, effort: float = 1) -> dict[str, float]:
    """The p-value of each comparison that is possible for this gene."""
    found = {
        "Algorithm 1": against_oracle(algorithm_1, gene, preset, 3 * seed, effort),
        "Gillespie": against_oracle(gillespie, gene, preset, 3 * seed + 1, effort),
        "moments": against_moments(gene, 3 * seed + 2, effort) if preset == "default" else np.nan,
    }
    return {name: p for name, p in found.items() if not np.isnan(p)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=60, help="draws from each preset's prior")
    parser.add_argument("--effort", type=float, default=3, help="cells, relative to the tests")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    found: dict[tuple[str, str], list[float]] = {}
    for preset in PRESETS:
        drawn = itertools.islice(prior_genes(preset, rng), arguments.genes)
        for gene in [*map(edge, EDGES), *drawn]:
            seed = int(rng.integers(2**32))
            for reference, p in compare(gene, preset, seed, arguments.effort).items():
                found.setdefault((preset, reference), []).append(p)
                if p < 1e-3:
                    print(f"p = {p:.1g} against {reference}, {preset}: {gene}", file=sys.stderr)

    print("| preset | reference | genes | least p | p that they are not too small |")
    print("|---|---|---|---|---|")
    verdicts = []
    for (preset, reference), values in found.items():
        together = stats.kstest(values, "uniform", alternative="greater").pvalue
        verdicts += [together, len(values) * min(values)]
        print(f"| {preset} | {reference} | {len(values)} | {min(values):.2g} | {together:.2g} |")

    wrong = cn.Parameters(**BASE | {"k_2": 1.05 * BASE["k_2"]})
    control = against_oracle(algorithm_1, edge("plain"), "default", 0, 10, wrong)
    print(f"\nNegative control, k_2 5% too high: p = {control:.1g}")
    passed = min(verdicts) > 1e-3 > control
    print("Passed." if passed else "FAILED.")
    return not passed


if __name__ == "__main__":
    sys.exit(main())
