"""The largest input that is accepted. Each limit is checked before memory is spent on it."""

from cellnoise.errors import InputError

MAX_CELLS = 20_000_000
MAX_GENES = 500_000
MAX_GROUPS = 10_000
MAX_OBSERVATIONS = 5_000_000
MAX_MRNA = 100_000
MAX_PROTEIN = 10**12
MAX_TABLE_BYTES = 2**30
MAX_TABLE_ENTRIES = 500_000_000
MAX_STORED_COUNTS = 4_000_000_000


def require_at_most(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"There are {amount:,.0f} {what}, and the limit is {limit:,}.")


def require_shape(cells: int, genes: int, stored: int = 0) -> None:
    require_at_most(cells, MAX_CELLS, "cells")
    require_at_most(genes, MAX_GENES, "genes")
    require_at_most(stored, MAX_STORED_COUNTS, "stored counts")
