"""Which genes a report shows in detail."""

from collections.abc import Iterable

from cellnoise.errors import InputError
from cellnoise.options import chosen_genes
from cellnoise.runs.result import Result


def chosen_fits(result: Result, genes: str | Iterable[str] | None) -> list[int]:
    """The positions in `result.keys` of these genes, in every group."""
    if genes is None:
        return []
    chosen = chosen_genes(genes, (gene for gene, _ in (*result.keys, *result.pending)))
    if unfinished := chosen - set(result):
        raise InputError(f"{min(unfinished)!r} is not finished. The run's command resumes it.")
    return [position for position, (gene, _) in enumerate(result.keys) if gene in chosen]
