import numpy as np
import pandas as pd
import pytest
from fitting import DNAK, fitted, observed, summarised

import cellnoise as cn
from cellnoise.analysis.noise import noise_split
from cellnoise.inference.problem import pose
from cellnoise.inference.settings import Settings

RATES = {"k_on": 0.05, "k_off": 0.1, "k_0": 0.05, "k_1": 3, "k_2": 2, "d_1": 0.3, "d_2": 0.04}
ETAS = {"k_on": 0.4, "k_off": 0.25, "k_1": 0.2, "k_2": 0.3, "d_1": 0.15, "d_2": 0.1}


def gene(etas, **more):
    return cn.Parameters(**RATES, **{f"eta_{rate}": eta for rate, eta in etas.items()}, **more)


def shared_variance(counts):
    """Two reporters in one cell covary by exactly the extrinsic variance."""
    return np.cov(counts.T)[0, 1]


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("more", [{}, {"maturation_time": 20}])
def test_fractions_and_shares_match_two_reporters(preset, more):
    problem = pose(summarised(**DNAK), Settings(preset=preset, **more))
    split = noise_split(problem, gene(ETAS, **more).theta[:, None], None)
    both = cn.simulate(gene(ETAS, **more), 300_000, rng=0, preset=preset, reporters=2)
    for species in "mrna", "protein":
        counts = getattr(both, species)
        fraction = split[f"{species}_extrinsic_fraction"][0]
        assert fraction == pytest.approx(shared_variance(counts) / counts.var(), abs=0.01)
        assert sum(v[0] for n, v in split.items() if f"{species}_share" in n) == pytest.approx(1)

    alone = []
    for rate, eta in ETAS.items():
        cells = cn.simulate(gene({rate: eta}, **more), 200_000, rng=1, preset=preset, reporters=2)
        alone.append(shared_variance(cells.protein) / cells.protein.mean() ** 2)
    shares = [split[f"protein_share_{rate}"][0] for rate in ETAS]
    np.testing.assert_allclose(shares, alone / np.sum(alone), atol=0.02)


def test_a_measured_size_has_its_share_of_the_variance():
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 0.35, 2000)
    counts = rng.poisson(size * 8 * rng.beta(2, 3, 2000))
    table = pd.DataFrame({"mrna": counts, "area": 300 * size})
    _, summary = fitted(observed(table, size_column="area"), ess=100)
    explained = np.corrcoef(size, counts)[0, 1] ** 2
    assert summary.loc["mrna_size_fraction", "q50"] == pytest.approx(explained, abs=0.03)
    bound = summary.loc[["mrna_size_fraction", "mrna_extrinsic_fraction"], "q05"]
    assert bound.iloc[0] == bound.iloc[1] > 0.1
