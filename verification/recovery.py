"""Model choice, and whole distributions with protein, on repeated samples of known genes.

python verification/recovery.py [--samples 10]
"""

import argparse
import sys
from collections import Counter

import numpy as np

import cellnoise as cn
from cellnoise.analysis.pipeline import fit_gene
from cellnoise.inference.settings import Settings

COMMON = {"k_2": 4, "d_1": 0.25, "d_2": 0.05}
BURSTS = {"k_on": 0.05, "k_off": 0.5, "k_1": 10, "k_0": 0.003}
NOISE = {"eta_k_1": 0.2, "eta_k_2": 0.5}
TRUTHS = {
    "one-state": {"k_1": 1},
    "one-state+extrinsic": {"k_1": 1} | NOISE,
    "two-state": BURSTS,
    "two-state+extrinsic": BURSTS | NOISE,
}


def fits(truth, cells, samples, ess=100, **settings):
    for seed in range(samples):
        simulated = cn.simulate(cn.Parameters(**truth, **COMMON), cells, rng=seed)
        (observation,) = cn.read(simulated, mrna_lifetime=4, protein_lifetime=20)
        yield fit_gene(observation, Settings(systematic_error=0, ess=ess, **settings), seed)


def model_choice(samples):
    """Prints right : indistinguishable : wrong for each question, and returns the wrong ones."""
    print("| truth | states, 20 cells | 5,000 cells | extrinsic, 20 cells | 5,000 cells |")
    print("|---|---|---|---|---|")
    wrong = 0
    for model, truth in TRUTHS.items():
        rows = [[fit.row for fit in fits(truth, n, samples, model="compare")] for n in (20, 5000)]
        answers = {"states": model[:3], "extrinsic": "yes" if "extrinsic" in model else "no"}
        cells = []
        for question, answer in answers.items():
            for found in (Counter(row[question] for row in each) for each in rows):
                right, undecided = found[answer], found["indistinguishable"]
                cells.append(f"{right} : {undecided} : {samples - right - undecided}")
                wrong += samples - right - undecided
        print(f"| {model} | {' | '.join(cells)} |", flush=True)
    return wrong / (16 * samples)


def whole_distributions(samples):
    """Prints how often 90% intervals hold the truth, and returns the lowest rate."""
    truth, lowest = TRUTHS["two-state+extrinsic"], 1
    gene = cn.Parameters(**truth, **COMMON)
    known = {
        "burst_frequency": gene.k_on,
        "burst_size": gene.k_1 / gene.k_off,
        "k_2": gene.k_2,
        "protein_extrinsic_fraction": cn.moments(gene).protein_extrinsic_fraction,
    }
    print(f"\n| | {' | '.join(known)} |\n|---|---|---|---|---|")
    print(f"| truth | {' | '.join(f'{value:.2g}' for value in known.values())} |")
    hellinger = {"distance": "hellinger", "ess": 40, "max_simulations": 30_000}
    for name, settings in ("moments", {}), ("Hellinger", hellinger):
        draws, cells = [f.tables["posterior"] for f in fits(truth, 1000, samples, **settings)], []
        for quantity, value in known.items():
            low, high = np.transpose([np.quantile(each[quantity], [0.05, 0.95]) for each in draws])
            held = ((low < value) & (value < high)).sum()
            cells.append(f"{np.median(low):.2g}–{np.median(high):.2g} ({held} of {samples})")
            lowest = min(lowest, held / samples)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return lowest


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10)
    samples = parser.parse_args().samples
    wrong, covered = model_choice(samples), whole_distributions(samples)
    sys.exit("Wrong choices, or too few truths held." if wrong > 0.05 or covered < 0.7 else 0)
