"""One cell's whole history by the paper's Algorithm 1, kept so that it can be drawn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cellnoise.errors import InputError
from cellnoise.model.parameters import D_1, D_2, PAPER_LIFETIMES, Parameters, cell_rates
from cellnoise.options import PRESETS, require_choice, require_range

MAX_EVENTS = 50_000


@dataclass(frozen=True)
class History:
    """A cell that starts empty at time 0 and is measured at `times[-1]`.

    Attributes:
        times: The promoter is `active[i]` from `times[i]` to `times[i + 1]`.
        births, deaths: Of each mRNA, in order of birth. A death may come after the measurement.
        proteins: How many proteins of each mRNA are there, and mature, at the measurement.
    """

    times: np.ndarray
    active: np.ndarray
    births: np.ndarray
    deaths: np.ndarray
    proteins: np.ndarray

    @property
    def mrna(self) -> int:
        return int((self.deaths > self.times[-1]).sum())

    @property
    def protein(self) -> int:
        return int(self.proteins.sum())


def simulate_history(
    parameters: Parameters,
    *,
    duration: float | None = None,
    rng: Any = None,
    preset: str = "default",
) -> History:
    """Draw one cell's rates, and run it for `duration`. Default: the paper's 5 (1/d_1 + 1/d_2)."""
    require_choice("preset", preset, PRESETS)
    require_range("duration", duration, 1e-9, 1e12)
    rng, theta = np.random.default_rng(rng), parameters.theta
    duration = duration or PAPER_LIFETIMES * (1 / theta[D_1] + 1 / theta[D_2])
    k_on, k_off, k_1, k_2, d_1, d_2 = cell_rates(theta, preset, rng)
    bias = k_on / (k_on + k_off)
    events = duration * (2 * k_off * bias + k_1 * (bias + parameters.k_0 * (1 - bias)))
    if events > MAX_EVENTS:
        raise InputError(
            f"This history would have {events:.2g} events, too many to draw. Give a duration under"
            f" {duration * MAX_EVENTS / events:.2g}."
        )

    times, active = [0.0], [rng.random() < bias]
    while True:
        leaving = k_off if active[-1] else k_on
        times.append(
            min(times[-1] + rng.exponential() / leaving, duration) if leaving else duration
        )
        if times[-1] == duration:
            break
        active.append(not active[-1])
    dwells = np.diff(times)
    made = rng.poisson(dwells * np.where(active, k_1, parameters.k_0 * k_1))
    births = np.sort(rng.uniform(np.repeat(times[:-1], made), np.repeat(times[1:], made)))
    deaths = births + rng.exponential(1 / d_1, len(births))

    def surviving(loss: float) -> np.ndarray:
        oldest, youngest = duration - births, np.maximum(duration - deaths, 0)
        return k_2 / loss * (np.exp(-loss * youngest) - np.exp(-loss * oldest))

    expected = surviving(d_2)
    if parameters.maturation_time:  # less those that have neither decayed nor matured
        expected = np.maximum(expected - surviving(d_2 + 1 / parameters.maturation_time), 0)
    return History(np.array(times), np.array(active), births, deaths, rng.poisson(expected))
