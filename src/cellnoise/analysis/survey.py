"""What the analyses across genes need of each posterior, read from a result in one pass."""

import math
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.data.observation import STATISTICS
from cellnoise.errors import InputError, unknown
from cellnoise.model.parameters import ETAS, bias_and_frequency, switching_rates
from cellnoise.options import chosen_genes, names

PARAMETERS = ("k_on", "k_off", "k_r", "k_f", "k_0", "k_1", "k_2", "d_1", "d_2", *ETAS)
LEAST_GENES = 10


class Fitted(Protocol):
    """What this package uses of a `Result`."""

    provenance: dict[str, Any]

    def fits(self) -> Iterator[GeneFit]: ...


@dataclass(frozen=True)
class Digest:
    """One posterior. The rows and columns of `log_covariance` follow the order of `mean`."""

    key: tuple[str, str]
    free: tuple[str, ...]
    fitted: dict[str, float]
    units: dict[str, str]
    mean: dict[str, float]
    variance: dict[str, float]
    heaviest: dict[str, float]
    weighted: bool
    log_covariance: np.ndarray
    observed: dict[str, np.ndarray]


@dataclass(frozen=True)
class Survey:
    """Genes that were fitted to the same statistics, so that their parameters can be compared."""

    genes: list[Digest]

    @property
    def index(self) -> pd.Index:
        index = pd.MultiIndex.from_tuples([g.key for g in self.genes], names=["gene", "group"])
        return index if any(g.key[1] for g in self.genes) else index.droplevel("group")

    def parameters(self, wanted: str | Iterable[str] | None = None) -> list[str]:
        return chosen_parameters(wanted, self.genes[0].free, self.genes[0].mean)

    def table(self, field: str, wanted: str | Iterable[str] | None = None) -> pd.DataFrame:
        rows = [getattr(gene, field) for gene in self.genes]
        return pd.DataFrame(rows, self.index)[self.parameters(wanted)]

    def log_covariances(self, parameters: list[str]) -> np.ndarray:
        rows = [list(self.genes[0].mean).index(name) for name in parameters]
        return np.array([gene.log_covariance[np.ix_(rows, rows)] for gene in self.genes])

    def require(self, least: int) -> "Survey":
        if len(self.genes) < least:
            raise InputError(
                f"This needs at least {least} genes that were fitted to the same statistics, and"
                f" the result has {len(self.genes)}."
            )
        return self


_digests: "weakref.WeakKeyDictionary[Fitted, list[Digest]]" = weakref.WeakKeyDictionary()


def survey(result: Fitted, genes: str | Iterable[str] | None = None) -> Survey:
    """The comparable genes of a result, among those named.

    Where genes were fitted to different statistics, these are the genes with the most statistics,
    if there are LEAST_GENES of them, and otherwise the most numerous kind.
    """
    if result not in _digests:
        _digests[result] = [_digest(fit) for fit in result.fits() if reached_data(fit)]
    digests = _digests[result]
    if genes is not None:
        wanted = chosen_genes(genes, (each.key[0] for each in digests), "gene with a posterior")
        digests = [digest for digest in digests if digest.key[0] in wanted]
    kinds = defaultdict(list)
    for digest in digests:
        kinds[tuple(digest.fitted), tuple(digest.units.items())].append(digest)
    if not kinds:
        raise InputError("No gene of this result has a posterior. Its genes.csv gives the reasons.")
    return Survey(
        max(
            kinds.values(),
            key=lambda kind: (min(len(kind), LEAST_GENES), len(kind[0].fitted), len(kind)),
        )
    )


def reached_data(fit: GeneFit) -> bool:
    """Whether the draws are from the posterior that was asked for, though perhaps fewer."""
    # A sampler that stopped short of the tolerance, or of the full likelihood, has no evidence.
    evidence = float(fit.row.get("log_evidence", math.nan))
    finished = fit.row["status"] == "ok" or (fit.row["status"] == "budget" and evidence > -math.inf)
    return finished and "posterior" in fit.tables


def free_parameters(fit: GeneFit) -> tuple[str, ...]:
    """The parameters that were sampled."""
    return tuple(name for name in PARAMETERS if name in fit.tables["particles"])


def varying_draws(fit: GeneFit) -> dict[str, np.ndarray]:
    """The draws of each parameter that is not fixed, with the promoter written both ways."""
    draws = _both_promoters(fit.tables["posterior"])
    return {name: draws[name] for name in PARAMETERS if name in draws and np.ptp(draws[name]) > 0}


def chosen_parameters(
    wanted: str | Iterable[str] | None, free: Iterable[str], known: Iterable[str]
) -> list[str]:
    if wanted is None:
        return [name for name in free if name in known]
    if not (chosen := list(dict.fromkeys(names(wanted)))):
        raise InputError("No parameter was named.")
    if strange := [name for name in chosen if name not in known]:
        raise unknown("fitted parameter", strange[0], known)
    return chosen


def fitted_statistics(fit: GeneFit) -> dict[str, float]:
    """The measured statistics that were fitted, without those that only serve the check."""
    observed = fit.tables["observed_data"]
    chosen = observed["fitted"] & np.isin(observed["statistic"], STATISTICS)
    return dict(zip(observed["statistic"][chosen].tolist(), observed["value"][chosen], strict=True))


def units(fit: GeneFit) -> dict[str, str]:
    summary = fit.tables["summary"]
    return dict(zip(summary["quantity"].tolist(), summary["unit"].tolist(), strict=True))


def _both_promoters(values: Mapping[str, Any]) -> dict[str, Any]:
    found = dict(values)
    if {"k_on", "k_off"} <= found.keys():
        found["k_r"], found["k_f"] = bias_and_frequency(found["k_on"], found["k_off"])
    elif {"k_r", "k_f"} <= found.keys():
        found["k_on"], found["k_off"] = switching_rates(found["k_r"], found["k_f"])
    return found


def _digest(fit: GeneFit) -> Digest:
    draws, particles = varying_draws(fit), fit.tables["particles"]
    values = np.array(list(draws.values()), float)
    weights, observed = particles["weight"], fit.tables["observed_data"]
    # Among equal weights the middle particle is one draw from the posterior. The first is not:
    # it would come from a small family as often as from a large one.
    tied = np.flatnonzero(weights >= weights.max() * (1 - 1e-9))
    fixed = {name: column[0] for name, column in fit.tables["posterior"].items()}
    own = {name: column[tied[len(tied) // 2]] for name, column in particles.items()}
    promoter = {"k_r", "k_f"} if own.keys() & {"k_on", "k_off"} else {"k_on", "k_off"}
    heaviest = _both_promoters({n: v for n, v in fixed.items() if n not in promoter} | own)
    unit = {"k_f": units(fit).get("k_on", "")} | units(fit)
    return Digest(
        key=(fit.gene, fit.group),
        free=free_parameters(fit),
        fitted=fitted_statistics(fit),
        units={name: unit.get(name, "") for name in draws},
        mean=dict(zip(draws, values.mean(axis=1).tolist(), strict=True)),
        variance=dict(zip(draws, values.var(axis=1).tolist(), strict=True)),
        heaviest={name: float(heaviest[name]) for name in draws},
        weighted=len(tied) < len(weights),
        log_covariance=np.atleast_2d(np.cov(np.log(np.maximum(values, 1e-300)))),
        observed={name: column.copy() for name, column in observed.items()},
    )
