"""Options are dataclass fields, declared once for both Python and the command line."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from cellnoise.errors import InputError, unknown

PRESETS = ("default", "paper")


def option(default: Any, description: str, *, metavar: str | None = None) -> Any:
    """A field that the command line offers as `--its-name`.

    Fields typed bool, int, float or str (or None) keep their type. Any other is passed as text.
    """
    return dataclasses.field(default=default, metadata={"help": description, "metavar": metavar})


def names(value: str | Iterable[str]) -> tuple[str, ...]:
    """A list of names, given as a list or as text with commas."""
    parts = value.split(",") if isinstance(value, str) else value
    return tuple(name for part in parts if (name := str(part).strip()))


def chosen_genes(wanted: str | Iterable[str], genes: Iterable[str], kind: str = "gene") -> set[str]:
    """The genes that a user means: by their exact names, or else in any case."""
    known = dict.fromkeys(genes)
    spellings = defaultdict(list)
    for gene in known:
        spellings[gene.lower()].append(gene)
    chosen = set()
    for name in [wanted] if isinstance(wanted, str) and wanted in known else names(wanted):
        matches = [name] if name in known else spellings[name.lower()]
        if len(matches) > 1:
            raise InputError(f"The gene {name!r} may be {' or '.join(map(repr, matches))}.")
        if not matches:
            raise unknown(kind, name, known)
        chosen.add(matches[0])
    if not chosen:
        raise InputError("No gene was named.")
    return chosen


def require_choice(kind: str, value: str | None, choices: Iterable[str]) -> None:
    if value is not None and value not in choices:
        raise unknown(kind, value, choices)


def require_range(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"{name} must be between {low:,g} and {high:,g}, not {value:g}.")
