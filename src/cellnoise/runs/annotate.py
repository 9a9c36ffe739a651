"""Results written into an AnnData object, as scanpy's tools do."""

from typing import Any

import pandas as pd

from cellnoise.data.entries import label, unique
from cellnoise.errors import InputError
from cellnoise.runs.provenance import Provenance, flatten

PREFIX = "cellnoise_"
ESTIMATES = {"q50": "", "q05": "_q05", "q95": "_q95"}


def annotate(
    adata: Any, genes: pd.DataFrame, summary: pd.DataFrame, provenance: Provenance
) -> None:
    """Replace any earlier `cellnoise_` columns of `adata.var`. Genes not fitted get NaN."""
    names = pd.Index(unique(map(label, adata.var_names)))  # as the reader names them
    if not names.isin(genes["gene"]).any():
        raise InputError("None of this result's genes is among the AnnData's var_names.")
    columns = {}
    for group, rows in _by_group(genes).items():
        status = rows.set_index("gene")["status"].reindex(names)
        columns[f"status{group}"] = pd.Categorical(status)
    for group, rows in _by_group(summary).items():
        for quantity, estimates in rows.groupby("quantity", sort=False):
            aligned = estimates.set_index("gene").reindex(names)
            for estimate, ending in ESTIMATES.items():
                columns[f"{quantity}{ending}{group}"] = aligned[estimate].to_numpy(float)
    # An h5ad file reads a slash in a column's name as a path.
    added = {PREFIX + name.replace("/", "_"): values for name, values in columns.items()}
    kept = adata.var.loc[:, [not str(name).startswith(PREFIX) for name in adata.var]]
    adata.var = pd.concat([kept, pd.DataFrame(added, kept.index)], axis=1)
    adata.uns["cellnoise"] = flatten(provenance)


def _by_group(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each group's rows, by the ending that its columns get."""
    if "group" not in table:
        return {"": table}
    return {f"_{group}": rows for group, rows in table.groupby("group", sort=False)}
