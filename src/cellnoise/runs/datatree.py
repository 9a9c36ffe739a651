"""One gene's fit as an xarray DataTree in ArviZ's layout."""

import numpy as np
import xarray as xr

from cellnoise.analysis.gene_fit import GeneFit, Table
from cellnoise.runs.provenance import Provenance, flatten

# The dimension along each table's rows. A column of that name becomes its coordinate.
DIMENSIONS = {
    "posterior": "draw",
    "particles": "particle",
    "observed_data": "statistic",
    "summary": "quantity",
}


def to_datatree(fit: GeneFit, seed: int, provenance: Provenance) -> xr.DataTree:
    summary = fit.tables.get("summary", {})
    units = dict(zip(summary.get("quantity", ()), summary.get("unit", ()), strict=False))
    groups = {_node(name): _dataset(name, table, units) for name, table in fit.tables.items()}
    about = {**provenance, **fit.row, "gene": fit.gene, "group": fit.group, "gene_seed": seed}
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=flatten(about)), **groups})


def _dataset(name: str, table: Table, units: dict[str, str]) -> xr.Dataset:
    dimension = DIMENSIONS.get(name, "row")
    dataset = xr.Dataset(
        {
            _node(column): (dimension, values, {"units": str(unit)} if unit else {})
            for column, values in table.items()
            for unit in [units.get(column)]
        }
    )
    if name == "posterior":
        draws = np.arange(dataset.sizes.get("draw", 0))
        return dataset.expand_dims(chain=[0]).assign_coords(draw=draws).copy(deep=True)
    return dataset


def _node(name: str) -> str:
    """A DataTree reads a slash as a path."""
    return name.replace("/", "_")
