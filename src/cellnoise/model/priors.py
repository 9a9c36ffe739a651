"""Priors: the laws, the two presets' tables, and the user's replacements."""

import functools
import math
import numbers
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cellnoise.errors import InputError, unknown
from cellnoise.model.parameters import ETAS, upper_limit

TIMED = ("k_on", "k_off", "k_f", "k_1", "k_2", "d_1", "d_2")
"""The parameters that have a unit of 1/time."""

_ARGUMENTS = {
    "fixed": "a value",
    "uniform": "[low, high]",
    "loguniform": "[low, high], above zero",
    "exponential": "a mean above zero",
    "normal": "[mean, sd]",
    "lognormal": "[median, sd of the natural logarithm]",
}


@dataclass(frozen=True)
class Prior:
    """The law of one parameter or, if `relative`, of its ratio to d_1.

    `arguments` is a tuple of numbers for our own families. For any other continuous distribution
    of `scipy.stats` it holds (name, value) pairs.
    """

    family: str
    arguments: tuple[Any, ...]
    relative: bool = False

    def __str__(self) -> str:
        shown = (f"{a[0]}={a[1]!r}" if isinstance(a, tuple) else repr(a) for a in self.arguments)
        return f"{self.family}({', '.join(shown)})" + (" × d_1" if self.relative else "")

    def quantile(self, chance: np.ndarray) -> np.ndarray:
        match self.family, self.arguments:
            case "uniform", (low, high):
                return low + (high - low) * chance
            case "loguniform", (low, high):
                return low * (high / low) ** chance
            case "exponential", (mean,):
                return -mean * np.log1p(-chance)
        return self.scipy_law.ppf(chance)

    def closed_form(self) -> tuple[float, float, float, float, float] | None:
        """(low, high, c, power, rate) where the density is e^c · x^power · e^(−rate·x)."""
        match self.family, self.arguments:
            case "uniform", (low, high):
                return low, high, -math.log(high - low), 0, 0
            case "loguniform", (low, high):
                return low, high, -math.log(math.log(high / low)), -1, 0
            case "exponential", (mean,):
                return 0, math.inf, -math.log(mean), 0, 1 / mean
        return None

    @functools.cached_property
    def scipy_law(self) -> Any:
        from scipy import stats

        match self.family, self.arguments:
            case "normal", (mean, sd):
                return stats.norm(mean, sd)
            case "lognormal", (median, sigma):
                return stats.lognorm(sigma, scale=median)
        return getattr(stats, self.family)(**dict(self.arguments))


def fixed(value: float, *, relative: bool = False) -> Prior:
    return Prior("fixed", (value,), relative)


PAPER_PRIORS = {
    name: Prior("uniform", bounds)
    for name, bounds in {
        "k_r": (0, 1),
        "k_f": (0, 0.1),
        "k_0": (0, 1),
        "k_1": (0, 1),
        "k_2": (0, 10),
        "d_1": (0.01, 0.6),
        "d_2": (0.0005, 0.05),
        **dict.fromkeys(ETAS[:2], (0, 0.5)),
        **dict.fromkeys(ETAS[2:], (0, 0.4)),
    }.items()
}

DEFAULT_PRIORS = {
    "k_on": Prior("loguniform", (1e-3, 1e2), relative=True),
    "k_off": Prior("loguniform", (1e-3, 1e3), relative=True),
    "k_0": Prior("loguniform", (1e-4, 1)),
    "k_1": Prior("loguniform", (1e-2, 1e5), relative=True),
    "k_2": Prior("loguniform", (1e-2, 1e5), relative=True),
    "d_1": Prior("loguniform", (1e-6, 1e2)),
    "d_2": Prior("loguniform", (1e-3, 10), relative=True),
    **dict.fromkeys(ETAS, Prior("exponential", (0.2,))),
}

PRESET_PRIORS = {"default": DEFAULT_PRIORS, "paper": PAPER_PRIORS}


def read_priors(given: Any, preset: str) -> dict[str, Prior]:
    """The user's priors, from a mapping or a TOML file. `docs/fitting.md` gives the forms."""
    if isinstance(given, str | Path):
        try:
            given = tomllib.loads(Path(given).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the priors in {given}: {error}") from error
        given = given["priors"] if isinstance(given.get("priors"), dict) else given
        given = {name.lower(): law for name, law in given.items()}
    if not isinstance(given or {}, Mapping):
        raise InputError("priors must be a dictionary, or the path of a TOML file.")
    priors = {}
    for name, law in (given or {}).items():
        if name not in PRESET_PRIORS[preset]:
            raise unknown(f"parameter of the {preset} preset", name, PRESET_PRIORS[preset])
        try:
            priors[name] = _checked(name, law if isinstance(law, Prior) else _parsed(law))
        except (TypeError, ValueError) as error:
            raise InputError(f"The prior of {name} is unusable: {error}") from error
    return priors


def _parsed(law: Any) -> Prior:
    if isinstance(law, numbers.Real):
        return fixed(float(law))
    if hasattr(law, "dist"):  # a frozen distribution of scipy.stats
        order = [*(law.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        return Prior(law.dist.name, _pairs(dict(zip(order, law.args, strict=False)) | law.kwds))
    if not isinstance(law, Mapping) or len(law.keys() - {"relative"}) != 1:
        raise ValueError("give a number, or one law such as {loguniform = [0.1, 10]}.")
    (family,) = law.keys() - {"relative"}
    given = law[family]
    arguments = _pairs(given) if isinstance(given, Mapping) else tuple(map(float, np.ravel(given)))
    return Prior(family.lower(), arguments, bool(law.get("relative")))


def _pairs(arguments: Mapping[str, Any]) -> tuple[tuple[str, float], ...]:
    return tuple(sorted((name, float(value)) for name, value in arguments.items()))


def _checked(name: str, prior: Prior) -> Prior:
    if prior.relative and (name not in TIMED or name == "d_1"):
        raise ValueError("only other rates can be relative to d_1.")
    named = all(isinstance(argument, tuple) for argument in prior.arguments)
    if not named and not np.isfinite(prior.arguments).all():
        raise ValueError("its numbers must be finite.")
    match prior.family, prior.arguments:
        case "fixed", (value,):
            may_be_zero = name in ("k_0", "k_off", *ETAS)
            if not (0 <= value <= upper_limit(name) and (value or may_be_zero)):
                raise ValueError(f"it cannot be {value:g}.")
            return prior
        case "uniform", pairs if named and dict(pairs).keys() <= {"loc", "scale"}:
            start, width = dict(pairs).get("loc", 0.0), dict(pairs).get("scale", 1.0)
            return _checked(name, Prior("uniform", (start, start + width), prior.relative))
        case "loguniform", (("a", low), ("b", high)):
            return _checked(name, Prior("loguniform", (low, high), prior.relative))
        case "uniform", (low, high) if not named and low < high:
            pass
        case "loguniform", (low, high) if not named and 0 < low < high:
            pass
        case ("exponential", (scale,)) | ("normal" | "lognormal", (_, scale)) if (
            not named and scale > 0
        ):
            pass
        case family, _ if family in _ARGUMENTS:
            raise ValueError(f"{family} takes {_ARGUMENTS[family]}.")
        case family, _:
            from scipy import stats

            if not isinstance(getattr(stats, family, None), stats.rv_continuous):
                raise unknown("law", family, _ARGUMENTS)
            if not named:
                raise ValueError(f"{family} takes SciPy's arguments by name.")
    draws = prior.quantile(np.linspace(0.005, 0.995, 100))
    if not ((draws > 0) & (draws <= upper_limit(name))).mean() > 0.4:
        raise ValueError(f"most of it lies outside 0 to {upper_limit(name):g}.")
    return prior
