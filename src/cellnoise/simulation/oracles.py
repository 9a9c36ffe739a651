"""Two plain simulators, written for reading, that the tuned one is tested against.

Both start a cell empty, run it for `duration`, and return its mRNA and protein counts.
"""

from collections.abc import Callable

import numpy as np

from cellnoise.compiled.jit import kernel
from cellnoise.model.parameters import D_1, D_2, PAPER_LIFETIMES, Parameters, cell_rates
from cellnoise.simulation.cells import Cells

STEADY_LIFETIMES = 18.0


def simulate_plainly(
    method: Callable[..., tuple[int, int]],
    parameters: Parameters,
    n_cells: int,
    rng: np.random.Generator,
    preset: str = "default",
) -> Cells:
    """Draw each cell's rates, and run `algorithm_1` or `gillespie` on it."""
    theta, counts = parameters.theta, np.empty((2, n_cells), np.int64)
    for cell in range(n_cells):
        rates = cell_rates(theta, preset, rng)
        if preset == "paper":
            duration = PAPER_LIFETIMES * (1 / theta[D_1] + 1 / theta[D_2])
        else:
            duration = STEADY_LIFETIMES * (1 / rates[D_1] + 1 / rates[D_2])
        counts[:, cell] = method(rates, parameters.k_0, parameters.maturation_time, duration, rng)
    return Cells(*counts)


@kernel
def algorithm_1(
    rates: np.ndarray, k_0: float, maturation_time: float, duration: float, rng: np.random.Generator
) -> tuple[int, int]:
    """The paper's Algorithm 1, which has no maturation."""
    if maturation_time:
        raise ValueError("Algorithm 1 has no maturation")
    k_on, k_off, k_1, k_2, d_1, d_2 = rates
    active = rng.random() < k_on / (k_on + k_off)
    time, births = 0.0, []
    while time < duration:
        dwell = min(rng.exponential(1 / (k_off if active else k_on)), duration - time)
        for _ in range(rng.poisson(dwell * (k_1 if active else k_0 * k_1))):
            births.append(rng.uniform(time, time + dwell))
        time += dwell
        active = not active

    mrna = protein = 0
    for birth in births:
        death = min(birth + rng.exponential(1 / d_1), duration)
        made = rng.poisson(k_2 / d_2 * -np.expm1(-d_2 * (death - birth)))
        if death == duration:
            mrna += 1
            protein += made
        else:
            protein += rng.binomial(made, np.exp(-d_2 * (duration - death)))
    return mrna, protein


@kernel
def gillespie(
    rates: np.ndarray, k_0: float, maturation_time: float, duration: float, rng: np.random.Generator
) -> tuple[int, int]:
    """The direct method over every reaction."""
    k_on, k_off, k_1, k_2, d_1, d_2 = rates
    active = rng.random() < k_on / (k_on + k_off)
    time, mrna, immature, protein = 0.0, 0, 0, 0
    while True:
        switch = k_off if active else k_on
        transcribe = switch + (k_1 if active else k_0 * k_1)
        lose_mrna = transcribe + d_1 * mrna
        translate = lose_mrna + k_2 * mrna
        mature = translate + (immature / maturation_time if immature else 0.0)
        lose_immature = mature + d_2 * immature
        total = lose_immature + d_2 * protein
        time += rng.exponential(1 / total)
        if time > duration:
            return mrna, protein
        pick = rng.random() * total
        if pick < switch:
            active = not active
        elif pick < transcribe:
            mrna += 1
        elif pick < lose_mrna:
            mrna -= 1
        elif pick < translate and maturation_time:
            immature += 1
        elif pick < translate:
            protein += 1
        elif pick < mature:
            immature -= 1
            protein += 1
        elif pick < lose_immature:
            immature -= 1
        else:
            protein -= 1
