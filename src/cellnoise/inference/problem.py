"""From an observation and the settings to one well-defined problem: method, model and data."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from cellnoise.data.observation import MOMENTS, STATISTICS, Counts, Observation
from cellnoise.inference.posterior import Unfittable
from cellnoise.inference.settings import Settings, target_ess
from cellnoise.model.parameters import ETAS
from cellnoise.model.priors import PRESET_PRIORS, TIMED, Prior, fixed
from cellnoise.model.space import Space

PAPER_STATISTICS = (*MOMENTS[:4], "mrna_lifetime")
PAPER_CELLS = 1000
LIFETIMES = {"mrna_lifetime": "d_1", "protein_lifetime": "d_2"}
LEAST_EXPRESSING_CELLS = 3
USUAL_COUNT, HIGHEST_COUNT = 400, 2000

_PROMOTER = ("k_on", "k_off", "k_0", "eta_k_on", "eta_k_off")
_PROTEIN = ("k_2", "d_2", "eta_k_2", "eta_d_2")


@dataclass(frozen=True)
class Problem:
    """One gene under one model.

    Attributes:
        statistics: The measured values to be fitted, by name.
        absolute: Whether the data or the user's priors say how long a minute is for this gene.
            If not, rates are reported relative to d_1.
        thinning: The chance with which `likelihood` keeps each molecule. See `_thinning`.
    """

    observation: Observation
    settings: Settings
    method: str
    model: str
    space: Space
    statistics: dict[str, float]
    absolute: bool
    thinning: float = 1.0

    @property
    def ess(self) -> int:
        return target_ess(self.settings.ess, self.observation.whole_matrix)

    @property
    def paper(self) -> bool:
        return self.settings.preset == "paper"

    @property
    def species(self) -> tuple[str, ...]:
        return _species(self.statistics)

    @property
    def unscaled(self) -> bool:
        """Protein is in unknown units, so only its relative spread says anything."""
        return self.observation.protein_unit == "arbitrary" and "protein" in self.species


def _species(statistics: dict[str, float]) -> tuple[str, ...]:
    measured = [name for name in statistics if name in MOMENTS]
    return tuple(
        species
        for species in ("mrna", "protein")
        if any(name.startswith((species, "correlation")) for name in measured)
    )


def pose(observation: Observation, settings: Settings, model: str | None = None) -> Problem:
    """Raises Unfittable if the gene lacks what the settings need."""
    if observation.problem:
        raise Unfittable("no-data", observation.problem)
    statistics = _statistics(observation, settings)
    has_protein = "protein" in _species(statistics)
    needs_moments = has_protein or settings.statistics or settings.noise_beyond_likelihood
    method = settings.method or (
        "abc"
        if settings.preset == "paper" or settings.distance
        else "moments"
        if needs_moments or observation.counts is None
        else "likelihood"
    )
    counts = observation.counts
    if method == "likelihood":
        if counts is None:
            raise Unfittable("no-data", "'likelihood' needs each cell's mRNA count, or a histogram")
        statistics = {n: v for n, v in observation.statistics.items() if n.startswith("mrna")}
        has_protein = False
    elif counts is not None and counts.sizes is not None:
        raise Unfittable("no-data", "only 'likelihood' can account for cell size or depth")
    if counts is not None and not has_protein:
        expressing = counts.cells @ (counts.values > 0)
        if expressing < LEAST_EXPRESSING_CELLS:
            raise Unfittable("no-data", f"barely detected: in {expressing:g} of the cells")
    if not has_protein:
        statistics.pop("protein_lifetime", None)

    whole = observation.whole_matrix
    model = model or settings.model or ("two-state" if whole else "two-state+extrinsic")
    leak = not whole if settings.leak is None else settings.leak
    absent = {
        *(() if has_protein else _PROTEIN),
        *(() if "two-state" in model else _PROMOTER),
        *(() if "extrinsic" in model else ETAS),
        *(() if leak or "k_0" in settings.priors else ("k_0",)),
        *(set(ETAS) - {"eta_k_1"} if method == "likelihood" else ()),
    }
    in_minutes = (
        name in TIMED and name not in absent and not prior.relative and prior != fixed(0)
        for name, prior in settings.priors.items()
    )
    absolute = settings.preset == "paper" or any(in_minutes) or bool(LIFETIMES.keys() & statistics)
    maturation_time = settings.maturation_time if has_protein else 0.0
    if not absolute and not maturation_time:
        absent.add("d_1")
    space = _space(
        settings.preset,
        tuple(settings.priors.items()),
        frozenset(absent),
        maturation_time,
        method == "abc-smc",
    )
    if not space.free:
        raise Unfittable("no-data", "every parameter is fixed, so there is nothing to fit")
    costly = settings.model == "compare" or not absent >= {"k_0", "eta_k_1"}
    thinning = _thinning(counts) if counts and method == "likelihood" and costly else 1.0
    return Problem(observation, settings, method, model, space, statistics, absolute, thinning)


def _thinning(counts: Counts) -> float:
    """With a leak or extrinsic noise, the likelihood's cost grows as the square of the counts.

    High counts are therefore thinned, as a lower capture would thin them. The posterior is exact
    for the thinned counts, and no narrower than it should be.
    """
    usual = np.quantile(counts.values, 0.95, weights=counts.cells, method="inverted_cdf")
    return min(1.0, USUAL_COUNT / max(usual, 1), HIGHEST_COUNT / counts.values.max())


def is_possible(statistic: str, value: float) -> bool:
    return -1 < value < 1 if statistic == "correlation" else 0 < value < math.inf


def _statistics(observation: Observation, settings: Settings) -> dict[str, float]:
    measured = observation.statistics
    if settings.statistics:
        wanted = settings.statistics
    elif settings.preset == "paper":
        wanted = PAPER_STATISTICS
        if missing := [name for name in wanted if name not in measured]:
            raise Unfittable(
                "no-data",
                f"the paper's preset needs {', '.join(missing)}; --statistics can choose fewer",
            )
    else:
        wanted = [name for name in measured if name not in observation.held_out]
    chosen = {name: measured[name] for name in STATISTICS if name in wanted and name in measured}
    if not _species(chosen):
        raise Unfittable("no-data", "there is no statistic of mRNA or protein to fit")
    for name, value in chosen.items():
        if not is_possible(name, value):
            raise Unfittable("no-data", f"{name} cannot be {value:g}")
    return chosen


@functools.lru_cache(maxsize=64)
def _space(
    preset: str,
    given: tuple[tuple[str, Prior], ...],
    absent: frozenset[str],
    maturation_time: float,
    linear: bool,
) -> Space:
    priors = PRESET_PRIORS[preset] | dict(given)
    if "k_on" in absent or priors.get("k_off") == fixed(0) or priors.get("k_r") == fixed(1):
        absent |= {*_PROMOTER, "k_r", "k_f"}
    kept = tuple((name, prior) for name, prior in priors.items() if name not in absent)
    return Space(kept, maturation_time, linear)
