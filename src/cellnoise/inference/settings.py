"""How genes are fitted. The command line builds its options from this, so it imports little."""

# Each default below is a dataclasses.field.
# ruff: noqa: RUF009

import dataclasses
from dataclasses import dataclass
from typing import Any

from cellnoise.errors import InputError
from cellnoise.options import PRESETS, names, option, require_choice, require_range

METHODS = ("moments", "likelihood", "abc", "abc-smc")
MODELS = ("one-state", "one-state+extrinsic", "two-state", "two-state+extrinsic")
DISTANCES = ("summaries", "hellinger")
TOLERANCE = 0.1


def target_ess(given: int | None, whole_matrix: bool) -> int:
    return given or (200 if whole_matrix else 500)


@dataclass(frozen=True)
class Settings:
    """Everything but the data and the seed that decides a gene's result."""

    preset: str = option("", "'default', or 'paper' for the published set-up.")
    method: str | None = option(
        None, "moments, likelihood, abc or abc-smc. Chosen from the data if not given."
    )
    model: str | None = option(
        None,
        "one-state, one-state+extrinsic, two-state, two-state+extrinsic, or 'compare' for the"
        " evidence of all four. Default: two-state+extrinsic; two-state for a whole matrix.",
    )
    leak: bool | None = option(
        None, "Let the inactive promoter transcribe. Default: yes, except for a whole matrix."
    )
    priors: Any = option(None, "TOML file of priors and fixed parameters.", metavar="FILE")
    statistics: Any = option(
        None, "The statistics to fit, separated by commas. Default: all.", metavar="A,B"
    )
    systematic_error: float = option(0.1, "Relative error added to each statistic by 'moments'.")
    alleles: int = option(1, "Copies of the gene in each cell.")
    capture: float = option(1.0, "The fraction of mRNA molecules that is detected.")
    maturation_time: float = option(0.0, "Mean minutes until a reporter protein can be seen.")
    ess: int | None = option(
        None, "Effective sample size to reach. Default: 500; 200 for a whole matrix."
    )
    particles: int = option(1000, "Particles in each population of abc-smc.")
    tolerance: float | None = option(
        None, "ABC's final tolerance. Default: 0.1; from sampling noise for 'hellinger'."
    )
    distance: str | None = option(
        None, "What abc compares: 'summaries', or 'hellinger' for whole distributions of cells."
    )
    max_seconds: float = option(600.0, "Time budget for each gene.")
    max_simulations: int | None = option(None, "Budget of simulated samples for each gene.")

    def __post_init__(self) -> None:
        from cellnoise.data.observation import STATISTICS
        from cellnoise.model.priors import read_priors

        if not self.preset:
            object.__setattr__(self, "preset", "paper" if self.method == "abc-smc" else "default")
        require_choice("preset", self.preset, PRESETS)
        require_choice("method", self.method, METHODS)
        require_choice("model", self.model, (*MODELS, "compare"))
        require_choice("distance", self.distance, DISTANCES)
        require_range("systematic_error", self.systematic_error, 0, 10)
        require_range("alleles", self.alleles, 1, 16)
        require_range("capture", self.capture, 1e-4, 1)
        require_range("maturation_time", self.maturation_time, 0, 1e5)
        require_range("ess", self.ess, 10, 100_000)
        require_range("particles", self.particles, 20, 100_000)
        require_range("tolerance", self.tolerance, 1e-4, 100)
        require_range("max_seconds", self.max_seconds, 1e-3, 1e7)
        require_range("max_simulations", self.max_simulations, 1, 1e12)
        if self.preset == "paper" and self.method in ("moments", "likelihood"):
            raise InputError(
                f"The method {self.method!r} assumes a steady state, which the paper's preset"
                " lacks. Use abc or abc-smc, or the default preset."
            )
        if self.preset != "paper" and self.method == "abc-smc":
            raise InputError("abc-smc is the paper's algorithm as printed: use it with its preset.")
        if self.capture < 1 and (self.preset == "paper" or self.method == "abc" or self.distance):
            raise InputError("capture needs the method 'moments' or 'likelihood'.")
        if self.distance == "hellinger" and self.method not in (None, "abc"):
            raise InputError("The Hellinger distance needs the method 'abc'.")
        if self.model == "compare" and self.method == "abc-smc":
            raise InputError("abc-smc gives no evidence. Compare models with the method 'abc'.")
        if self.statistics is not None:
            object.__setattr__(self, "statistics", names(self.statistics))
            for name in self.statistics:
                require_choice("statistic", name, STATISTICS)
        object.__setattr__(self, "priors", read_priors(self.priors, self.preset))
        if self.method == "likelihood" and (others := self.noise_beyond_likelihood):
            raise InputError(
                f"'likelihood' allows noise on k_1 only. For {others[0]}, use moments."
            )

    @property
    def noise_beyond_likelihood(self) -> list[str]:
        """The etas that the user asked for and that the exact distribution of counts lacks."""
        asked = (name for name in ("eta_k_on", "eta_k_off", "eta_d_1") if name in self.priors)
        return [name for name in asked if self.priors[name].arguments != (0,)]

    def describe(self) -> dict[str, Any]:
        """The settings as plain JSON values, for a result's provenance."""
        plain = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        plain["priors"] = {name: str(law) for name, law in self.priors.items()}
        plain["statistics"] = self.statistics and list(self.statistics)
        return plain
