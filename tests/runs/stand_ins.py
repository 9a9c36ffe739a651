"""A dataset and a fit that cost nothing, for testing what surrounds them."""

import ctypes
import dataclasses
import os
import signal
import time
from pathlib import Path

import numpy as np

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.data.observation import Observation
from cellnoise.runs.seeds import gene_seed


@dataclasses.dataclass(frozen=True)
class Genes:
    """What `run` uses of a Dataset."""

    keys: list
    checksum: str = "abc123"
    name: str = "synthetic.csv"
    notes: tuple = ("Synthetic values.",)
    conditions: dict = dataclasses.field(default_factory=dict)

    def __len__(self):
        return len(self.keys)

    def __iter__(self):
        return (Observation(gene, group) for gene, group in self.keys)

    def subset(self, keys):
        return dataclasses.replace(self, keys=list(keys))


def named(*names, **details):
    return Genes([(name, "") for name in names], **details)


def numbered(count, **details):
    return named(*(f"g{number}" for number in range(count)), **details)


def quick(observation, settings, seed):
    """Random numbers in the shape of a real fit."""
    rng = np.random.default_rng(seed)
    draws = rng.lognormal(size=(2, 40)).astype(np.float32)
    q05, q50, q95 = np.sort(draws)[:, [1, 20, 38]].T.astype(float)
    tables = {
        "summary": {
            "quantity": np.array(["k_on", "burst_size"]),
            "mean": draws.mean(1, dtype=float),
            "sd": draws.std(1, dtype=float),
            "q05": q05,
            "q50": q50,
            "q95": q95,
            "unit": np.array(["1/min", "molecules"]),
        },
        "posterior": {"k_on": draws[0], "burst_size": draws[1]},
        "particles": {"k_on": draws[0, :8], "weight": np.full(8, 1 / 8)},
        "observed_data": {"statistic": np.array(["mrna_mean"]), "value": rng.random(1)},
    }
    row = {"status": "ok", "reason": "", "ess": 40 * rng.random(), "method": "stand-in"}
    return GeneFit(observation.gene, observation.group, row, tables)


def unruly(observation, settings, seed):
    """As `quick`, but a gene does what its name says."""
    match observation.gene.split(":"):
        case ["raises"]:
            raise ZeroDivisionError("no cells")
        case ["exits"]:
            raise SystemExit(3)
        case ["prints"]:
            print("chatter", flush=True)
        case ["ragged"]:
            return GeneFit("ragged", "", {}, {"t": {"a": np.zeros(2), "b": np.zeros(3)}})
        case ["hangs"]:
            ctypes.PyDLL(None).sleep(600)  # holds the interpreter lock, as a compiled loop does
        case ["dies"]:
            os.kill(os.getpid(), signal.SIGKILL)
        case ["dies once", marker] if not Path(marker).exists():
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        case ["waits", marker]:
            Path(f"{marker}.{os.getpid()}").touch()
            wait_until(Path(marker).exists)
    return quick(observation, settings, seed)


def paced(observation, settings, seed):
    time.sleep(0.01)
    return unruly(observation, settings, seed)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def assert_same_fit(fit, expected):
    assert (fit.gene, fit.group) == (expected.gene, expected.group)
    assert repr(fit.row) == repr(expected.row)
    assert fit.tables.keys() == expected.tables.keys()
    for name, table in expected.tables.items():
        assert list(fit.tables[name]) == list(table)
        for column, values in table.items():
            found = fit.tables[name][column]
            assert found.dtype == values.dtype or found.dtype.kind == values.dtype.kind == "U"
            np.testing.assert_array_equal(found, values)


def assert_right_numbers(result, keys):
    """These genes hold what `quick` gives them when it is called directly."""
    fits = {(fit.gene, fit.group): fit for fit in result.fits()}
    for key in keys:
        seed = gene_seed(result.provenance["seed"], *key)
        assert_same_fit(fits[key], quick(Observation(*key), None, seed))
