"""What the report needs beyond a result's two tables, read in one pass."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.report.details import panels
from cellnoise.report.estimates import Estimates
from cellnoise.report.sources import Source, sources
from cellnoise.runs.result import Result


@dataclass(frozen=True)
class Stored:
    """Keys are rows of `Estimates.fits`.

    Attributes:
        panels: The figure of each fit that is shown in detail.
        sources: Where extrinsic noise enters, for sound fits.
        predicted: For each statistic that was measured but not fitted, whether each sound fit's 90%
            prediction holds it.
    """

    panels: dict[int, dict[str, Any]] = field(default_factory=dict)
    sources: dict[int, list[Source]] = field(default_factory=lambda: defaultdict(list))
    predicted: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))


def read_stored(result: Result, estimates: Estimates, detailed: set[int]) -> Stored:
    # Only both species together can have a source, or a correlation to predict.
    both = set(estimates.sound.query("species == 'mrna+protein'").index)
    stored = Stored()
    for position, fit in _fits(result, detailed | both):
        rows = estimates.of(position)
        if position in detailed:
            trouble = not estimates.fits["sound"][position]
            stored.panels[position] = panels(fit, rows) | {"trouble": trouble}
        if position in both:
            stored.sources[position] = sources(rows, fit.tables["posterior"])
            table = fit.tables["observed_data"]
            within = (table["q05"] <= table["value"]) & (table["value"] <= table["q95"])
            for row in np.flatnonzero(~table["fitted"] & np.isfinite(table["q50"])):
                stored.predicted[table["statistic"][row]].append(within[row])
    return stored


def _fits(result: Result, positions: set[int]) -> Iterator[tuple[int, GeneFit]]:
    # One pass over the folder is quicker than a search for each gene, unless they are a small part.
    if len(positions) * 50 > len(result.keys):
        return (pair for pair in enumerate(result.fits()) if pair[0] in positions)
    return ((position, result.fit(*result.keys[position])) for position in sorted(positions))
