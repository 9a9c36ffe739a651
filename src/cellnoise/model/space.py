"""The space that a sampler explores: the free parameters of one model, with their priors."""

import functools
from dataclasses import dataclass

import numpy as np

from cellnoise.compiled.jit import kernel
from cellnoise.model.parameters import (
    ETAS,
    MAX_RATIO,
    NO_PROTEIN_DECAY,
    ROWS,
    switching_rates,
    upper_limit,
)
from cellnoise.model.priors import Prior

_ABSENT = dict.fromkeys(ROWS, 0.0) | {"d_1": 1.0}


@dataclass(frozen=True)
class Space:
    """Points are columns, with a row for each free parameter.

    A row holds the logarithm of a parameter, or of its ratio to d_1 if its prior is relative. The
    etas, and everything if `linear`, are held as they are. A parameter with no prior is absent:
    the promoter is then always on, there is no protein, noise or leak, and d_1 is the unit of time.
    """

    priors: tuple[tuple[str, Prior], ...]
    maturation_time: float = 0.0
    linear: bool = False

    @functools.cached_property
    def free(self) -> dict[str, Prior]:
        return {name: prior for name, prior in self.priors if prior.family != "fixed"}

    @functools.cached_property
    def row(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.free)}

    @functools.cached_property
    def logged(self) -> np.ndarray:
        return np.array([not self.linear and name not in ETAS for name in self.free], bool)

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Draws from the prior, each cut to the values that its parameter can take."""
        points = np.empty((len(self.free), n))
        for row, prior in enumerate(self.free.values()):
            low, high = self._forms[row, :2]
            redraw = np.ones(n, bool)
            while redraw.any():
                points[row, redraw] = prior.quantile(rng.random(redraw.sum()))
                redraw = (points[row] <= low) | (points[row] >= high)
        points[self.logged] = np.log(points[self.logged])
        return points

    def log_prior(self, points: np.ndarray, without: tuple[int, ...] = ()) -> np.ndarray:
        """The log density of points, leaving out the rows named."""
        forms, rows = self._log_forms, [r for r in range(len(self.free)) if r not in without]
        total = _closed_log_density(points, forms, self.logged, np.array(rows, np.int64))
        for row, law in self._open_laws:
            if row not in without:
                value = np.exp(points[row]) if self.logged[row] else points[row]
                total += np.nan_to_num(law.logpdf(value), nan=-np.inf, posinf=-np.inf)
        return total

    def values(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Each parameter that has a prior, in its own unit."""
        found = {}
        for name, prior in self.priors:
            if (row := self.row.get(name)) is None:
                found[name] = np.full(points.shape[1], float(prior.arguments[0]))
            else:
                found[name] = np.exp(points[row]) if self.logged[row] else points[row]
        for name, prior in self.priors:
            if prior.relative and "d_1" in found:
                found[name] = found[name] * found["d_1"]
        return found

    def theta(self, points: np.ndarray) -> np.ndarray:
        """Points as parameter vectors, in the order of ROWS."""
        found: dict = _ABSENT | self.values(points) | {"maturation_time": self.maturation_time}
        if "k_r" in found:
            always_on = found["k_r"] >= 1
            k_on, k_off = switching_rates(np.where(always_on, 0.5, found["k_r"]), found["k_f"])
            found["k_on"], found["k_off"] = k_on, np.where(always_on, 0, k_off)
        theta = np.empty((len(ROWS), points.shape[1]))
        stand_ins = {"k_on": found["d_1"], "d_2": NO_PROTEIN_DECAY * found["d_1"]}
        for row, name in enumerate(ROWS):
            absent = name in stand_ins and isinstance(found[name], float)
            theta[row] = stand_ins[name] if absent else found[name]
        return theta

    @functools.cached_property
    def _forms(self) -> np.ndarray:
        forms = np.zeros((len(self.free), 5))
        for row, (name, prior) in enumerate(self.free.items()):
            low, high, *rest = prior.closed_form() or (0, np.inf, 0, 0, 0)
            least = 0 if name in ETAS else 1 / MAX_RATIO
            forms[row] = max(low, least), min(high, upper_limit(name), MAX_RATIO), *rest
        return forms

    @functools.cached_property
    def _log_forms(self) -> np.ndarray:
        forms = self._forms.copy()
        forms[self.logged, :2] = np.log(forms[self.logged, :2])
        return forms

    @functools.cached_property
    def _open_laws(self) -> list:
        return [(r, p.scipy_law) for r, p in enumerate(self.free.values()) if not p.closed_form()]


@kernel
def _closed_log_density(
    points: np.ndarray, forms: np.ndarray, logged: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    total = np.zeros(points.shape[1])
    for row in rows:
        low, high, constant, power, rate = forms[row]
        slope = power + 1 if logged[row] else -rate
        for column in range(len(total)):
            x = points[row, column]
            total[column] += constant + slope * x if low <= x <= high else -np.inf
        if rate if logged[row] else power:
            for column in range(len(total)):
                x = points[row, column]
                total[column] += -rate * np.exp(x) if logged[row] else power * np.log(max(x, low))
    return total
