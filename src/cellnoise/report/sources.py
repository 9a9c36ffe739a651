"""Where extrinsic noise enters, as far as a posterior says."""

from typing import NamedTuple

import numpy as np

from cellnoise.analysis.gene_fit import Table
from cellnoise.report import words
from cellnoise.report.estimates import AT_LEAST, DETERMINED, Rows

SURE = 0.95

# Two rates of one step trade off, so their sum may be known where neither is. For mRNA the priors
# alone would name transcription with decay.
_STEPS = {
    "mrna": [("k_on", "k_off")],
    "protein": [("k_on", "k_off"), ("k_1", "d_1"), ("k_2", "d_2")],
}


class Source(NamedTuple):
    clause: str
    probability: float


def sources(rows: Rows, draws: Table) -> list[Source]:
    """For each species, the rate or else the step that surely carries over half, if one does."""
    found = []
    for species, spelled in words.SPECIES.items():
        fraction = rows.get(f"{species}_extrinsic_fraction")
        if fraction is None or fraction.verdict not in (DETERMINED, AT_LEAST):
            continue
        shares = {
            r: rows[name] for r in words.RATE_NAMES if (name := f"{species}_share_{r}") in rows
        }
        single = [(rate,) for rate, share in shares.items() if share.verdict == DETERMINED]
        for rates in [*single, *(step for step in _STEPS[species] if set(step) <= set(shares))]:
            probability = float(np.mean(sum(draws[shares[rate].quantity] for rate in rates) > 0.5))
            contested = any(s.prior_q95 > 0.5 for rate, s in shares.items() if rate not in rates)
            if probability >= SURE and contested:
                place = " or ".join(words.RATE_NAMES[rate] for rate in rates)
                clause = f"most of the extrinsic {spelled} variance enters at {place}"
                found.append(Source(f"{clause} ({', '.join(rates)})", probability))
                break
    return found
