"""Where a report's files go, and which genes they show."""

import os
from collections.abc import Iterable
from pathlib import Path

from cellnoise.errors import InputError, unknown
from cellnoise.options import names
from cellnoise.runs.result import Result


def write_whole(path: Path, content: bytes) -> None:
    """The file appears whole or not at all. No lock is needed, so a run may still be going."""
    partial = path.with_name(f".report-{os.getpid()}.partial")
    try:
        file = partial.open("wb")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        with file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def chosen_fits(result: Result, genes: str | Iterable[str] | None) -> list[int]:
    """The positions in `result.keys` of these genes, in every group and in any case."""
    if genes is None:
        return []
    known = dict.fromkeys(result)
    chosen = set()
    for name in [genes] if isinstance(genes, str) and genes in known else names(genes):
        alike = [name] if name in known else [g for g in known if g.lower() == name.lower()]
        if not alike and any(gene == name for gene, _ in result.pending):
            raise InputError(f"{name!r} is not finished. The run's command resumes it.")
        if not alike:
            raise unknown("gene", name, known)
        chosen.update(alike)
    return [position for position, (gene, _) in enumerate(result.keys) if gene in chosen]
