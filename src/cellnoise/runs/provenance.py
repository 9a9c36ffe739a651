"""How a result was made, and whether two results belong to one run."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cellnoise.data.dataset import Dataset
from cellnoise.errors import InputError
from cellnoise.inference.settings import Settings

FORMAT_VERSION = 1

Provenance = dict[str, Any]


def describe_run(dataset: Dataset, settings: Settings, seed: int) -> Provenance:
    provenance = {
        "format_version": FORMAT_VERSION,
        "package_version": version("cellnoise"),
        "settings": settings.describe(),
        "seed": seed,
        "input": dataset.name,
        "checksum": dataset.checksum,
        "notes": list(dataset.notes),
        "conditions": dict(dataset.conditions),
        "time_unit": "minutes",
    }
    # As it will be read back, so that a stored run compares equal to itself.
    return json.loads(json.dumps(provenance, default=lambda number: number.item()))


def flatten(values: dict[str, Any]) -> dict[str, str | int | float]:
    """Values that netCDF attributes and h5ad files can hold: anything else becomes JSON."""
    return {
        name: value if type(value) in (str, int, float) else json.dumps(value)
        for name, value in values.items()
    }


def require_known_format(format_version: int, where: Path) -> None:
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"{where} is in result format {format_version}, from a newer cellnoise. This one reads"
            f" formats up to {FORMAT_VERSION}: upgrade cellnoise to open it."
        )


def require_same_run(stored: Provenance, wanted: Provenance, where: Path) -> None:
    """Refuse to mix results that differ in anything that decides a gene's numbers."""
    there, here = _deciding(stored), _deciding(wanted)
    differences = [
        f"{name} is {there.get(name)!r} there and {here.get(name)!r} here"
        for name in there | here
        if there.get(name) != here.get(name)
    ]
    if stored["checksum"] != wanted["checksum"]:
        differences.insert(0, "the data differ, or a reading option such as --group or a lifetime")
    if differences:
        raise InputError(
            f"{where} holds another run's results (of {stored['input']}): "
            f"{'; '.join(differences)}. Nothing was changed. Give each run a folder of its own."
        )


def _deciding(provenance: Provenance) -> dict[str, Any]:
    return {
        "the seed": provenance["seed"],
        "cellnoise's version": provenance["package_version"],
        **provenance["settings"],
    }
