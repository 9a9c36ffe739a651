"""A seed for each gene, so that its numbers do not depend on how the work is split."""

import hashlib
import json
import secrets
from numbers import Integral

import numpy as np

from cellnoise.errors import InputError


def run_seed(seed: int | np.random.Generator | None) -> int:
    """The seed that was given, or a new one short enough to type."""
    if seed is None:
        return secrets.randbits(32)
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**32))
    if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
        raise InputError(f"The seed must be a whole number from 0 to 2^63 − 1, not {seed!r}.")
    return int(seed)


def gene_seed(seed: int, gene: str, group: str) -> int:
    """The first 63 bits of the SHA-256 of the JSON list [seed, gene, group]."""
    digest = hashlib.sha256(json.dumps([seed, gene, group]).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1
