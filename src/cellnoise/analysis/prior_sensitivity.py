"""How far the main findings move under other priors."""

from collections.abc import Mapping

import pandas as pd

FINDINGS = (
    *("protein_extrinsic_fraction", "mrna_extrinsic_fraction", "burst_size", "burst_frequency"),
    *("k_0", "k_r", "eta_k_1", "d_2"),
)


def prior_sensitivity(summaries: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """How the main findings move from the first of these summaries to each of the others.

    Returns:
        For each quantity and setup: the `median` over the `genes` of their posterior medians, for
        how many it is `determined`, and how many `moved` out of the first's 90% interval.
    """
    rows = []
    for quantity in FINDINGS:
        tables = {n: s[s["quantity"] == quantity].set_index("gene") for n, s in summaries.items()}
        first = next(iter(tables.values()))
        for setup, table in tables.items():
            medians = table["q50"].reindex(first.index)
            moved = ((medians < first["q05"]) | (medians > first["q95"])).sum()
            determined = table["determined"].sum()
            rows.append((quantity, setup, len(table), table["q50"].median(), determined, moved))
    columns = ["quantity", "setup", "genes", "median", "determined", "moved"]
    return pd.DataFrame(rows, columns=columns)
