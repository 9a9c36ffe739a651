"""How often the 90% intervals of `reporters` hold the exact split of simulated protein noise.

python verification/reporters.py
"""

import numpy as np

import cellnoise as cn
from cellnoise.analysis.reporters import two_reporter_noise

RATES = {"k_off": 1, "k_1": 10, "d_1": 0.5, "k_2": 5, "d_2": 0.1}
GENES = {
    "quiet": cn.Parameters(**RATES, k_on=2, eta_k_2=0.1),
    "noisy": cn.Parameters(**RATES, k_on=0.5, eta_k_1=0.2, eta_k_2=0.2),
    "very noisy": cn.Parameters(**RATES, k_on=0.2, eta_k_1=0.4, eta_k_2=0.4),
}
CELLS = (20, 50, 250, 2000)


def exact_split(parameters):
    exact = cn.moments(parameters)
    total, share = exact.protein_variance / exact.protein_mean**2, exact.protein_extrinsic_fraction
    return np.array([total * (1 - share), total * share, total, share])


def coverage(parameters, cells, samples=2000, factors=(1,)):
    """A row for each multiple of the truth, and a column for each quantity."""
    drawn = cn.simulate(parameters, samples * cells, rng=cells, reporters=2).protein
    tables = [two_reporter_noise(sample) for sample in drawn.reshape(samples, cells, 2)]
    low, high = (np.array([table[end] for table in tables]) for end in ("low", "high"))
    values = np.multiply.outer(factors, exact_split(parameters))[:, None]
    return ((low < values) & (values < high)).mean(axis=1)


if __name__ == "__main__":
    print("| total noise |", " | ".join(f"{cells:,} cells" for cells in CELLS), "|")
    print("|---" * (1 + len(CELLS)) + "|")
    for parameters in GENES.values():
        found = [100 * coverage(parameters, cells) for cells in CELLS]
        spans = [f"{each.min():.0f}–{each.max():.0f}%" for each in found]
        print(f"| {exact_split(parameters)[2]:.2g} |", " | ".join(spans), "|", flush=True)
