"""The model's parameters, in the paper's symbols. Rates are per minute.

k_on, k_off   the promoter turns active, and inactive
k_r, k_f      the same as the fraction of time active, and the frequency of switches
k_1           transcription by the active promoter
k_0           the leak: transcription by the inactive promoter, as a fraction of k_1
k_2           translation of each mRNA
d_1, d_2      decay of each mRNA, and of each protein
eta_*         how much that rate varies between cells, relative to its nominal value
"""

import functools
import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from cellnoise.errors import InputError

RATES = ("k_on", "k_off", "k_1", "k_2", "d_1", "d_2")
ETAS = tuple(f"eta_{rate}" for rate in RATES)
ROWS = (*RATES, *ETAS, "k_0", "maturation_time")
"""The order of a parameter vector `theta`, or of its rows where it has a column a particle."""

K_ON, K_OFF, K_1, K_2, D_1, D_2 = range(6)
ETA, K_0, MATURATION = 6, 12, 13  # a rate's eta is at ETA + that rate's row

PAPER_LIFETIMES = 5.0
"""The paper's preset runs for this many times 1/d_1 + 1/d_2."""

MAX_ETA = 3.0
MAX_RATIO = 1e12
MAX_MATURATION = 100.0
NO_PROTEIN_DECAY = 1e6
"""The d_2/d_1 that stands in where there is no protein. It adds nothing to the time simulated."""


def switching_rates(k_r: Any, k_f: Any) -> tuple[Any, Any]:
    """k_on and k_off."""
    return k_f / (2 * (1 - k_r)), k_f / (2 * k_r)


def bias_and_frequency(k_on: Any, k_off: Any) -> tuple[Any, Any]:
    """k_r and k_f."""
    return k_on / (k_on + k_off), 2 * k_on * k_off / (k_on + k_off)


@dataclass(frozen=True, init=False)
class Parameters:
    """Nominal rates of one gene, and how much each varies between cells.

    Give the promoter as `k_on` and `k_off`, or as `k_r` and `k_f`. With neither, with `k_off=0` or
    with `k_r=1`, it is always on. Without `k_2` there is no protein. With a `maturation_time`, a
    protein is counted only after that mean time. The leak `k_0` and each `eta` are 0 unless given.
    """

    k_on: float
    k_off: float
    k_0: float
    k_1: float
    k_2: float
    d_1: float
    d_2: float | None
    eta_k_on: float
    eta_k_off: float
    eta_k_1: float
    eta_k_2: float
    eta_d_1: float
    eta_d_2: float
    maturation_time: float

    def __init__(
        self,
        *,
        k_1: float,
        d_1: float,
        k_on: float | None = None,
        k_off: float | None = None,
        k_r: float | None = None,
        k_f: float | None = None,
        k_0: float = 0.0,
        k_2: float = 0.0,
        d_2: float | None = None,
        eta_k_on: float = 0.0,
        eta_k_off: float = 0.0,
        eta_k_1: float = 0.0,
        eta_k_2: float = 0.0,
        eta_d_1: float = 0.0,
        eta_d_2: float = 0.0,
        maturation_time: float = 0.0,
    ) -> None:
        given = {name: value for name, value in locals().items() if name != "self"}
        values: dict[str, Any] = {name: _checked(name, value) for name, value in given.items()}
        values["k_on"], values["k_off"] = _promoter(
            values["k_on"], values["k_off"], values.pop("k_r"), values.pop("k_f"), values["d_1"]
        )
        self.__dict__.update(values)
        if k_2 and d_2 is None:
            raise InputError("k_2 needs d_2, the protein's decay rate.")
        for name in RATES:
            if values[name] and not 1 / MAX_RATIO <= values[name] / self.d_1 <= MAX_RATIO:
                raise InputError(f"{name} must be within {MAX_RATIO:g} times of d_1.")
        if maturation_time * (d_2 or 0) > MAX_MATURATION:
            raise InputError(f"maturation_time must be under {MAX_MATURATION:g}/d_2.")

    @property
    def k_r(self) -> float:
        return bias_and_frequency(self.k_on, self.k_off)[0]

    @property
    def k_f(self) -> float:
        return bias_and_frequency(self.k_on, self.k_off)[1]

    @functools.cached_property
    def theta(self) -> np.ndarray:
        """The parameters in the order of ROWS."""
        values = vars(self) | {"d_2": self.d_2 or NO_PROTEIN_DECAY * self.d_1}
        return np.array([values[name] for name in ROWS])


def upper_limit(name: str) -> float:
    return 1.0 if name in ("k_0", "k_r") else MAX_ETA if name in ETAS else math.inf


def _checked(name: str, value: Any) -> float | None:
    if value is None and name in ("k_on", "k_off", "k_r", "k_f", "d_2"):
        return None
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a finite number, zero or more, not {value!r}.")
    if value == 0 and name in ("d_1", "d_2", "k_r"):
        raise InputError(f"{name} must be above zero.")
    if float(value) > upper_limit(name):
        raise InputError(f"{name} must be at most {upper_limit(name):g}, not {value}.")
    return float(value)


def _promoter(k_on: Any, k_off: Any, k_r: Any, k_f: Any, d_1: float) -> tuple[float, float]:
    if (k_on, k_off) != (None, None) and (k_r, k_f) != (None, None):
        raise InputError("Give k_on and k_off, or k_r and k_f, not both pairs.")
    if k_r == 1 or (k_off == 0 and not k_on) or {k_on, k_off, k_r, k_f} == {None}:
        return d_1, 0.0
    if k_r is not None and k_f:
        return switching_rates(k_r, k_f)
    if k_on is None or k_off is None:
        raise InputError("The promoter needs both k_on and k_off, or both k_r and k_f above zero.")
    return k_on, k_off


def cell_rates(theta: np.ndarray, preset: str, rng: np.random.Generator) -> np.ndarray:
    """One cell's six rates."""
    nominal, eta = theta[:ETA], theta[ETA : 2 * ETA]
    if preset != "paper":
        variance = np.log1p(eta**2)
        return nominal * rng.lognormal(-variance / 2, np.sqrt(variance))
    rates = np.zeros(ETA)
    while (redraw := (rates <= 0) & (nominal > 0)).any():
        rates[redraw] = rng.normal(nominal, nominal * eta)[redraw]
    return rates
