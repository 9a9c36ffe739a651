"""`cellnoise compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cellnoise as cn
from cellnoise.cli.expand import with_options
from cellnoise.cli.running import (
    FITTING,
    READING,
    RUNNING,
    Genes,
    Seed,
    one_or_many,
    print_notes,
    progress_bar,
    start_worker,
)
from cellnoise.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTED = 5


@with_options(reading=READING, fitting=FITTING, running=RUNNING)
def compare(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="A file with --group, two files, or a result."),
    ],
    reading: Any,
    fitting: Any,
    running: Any,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="The result folder, unless INPUT is one."),
    ] = None,
    conditions: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="The reference and the other. Default: the only two."),
    ] = None,
    min_fold_change: Annotated[
        float, typer.Option(help="The smallest change, up or down, that counts.")
    ] = 1.5,
    false_discovery_rate: Annotated[float, typer.Option(help="For each quantity.")] = 0.05,
    genes: Genes = None,
    seed: Seed = None,
) -> None:
    """Find changes in burst frequency, burst size and noise between two conditions."""
    from cellnoise.api.compare import TABLE, is_result_folder

    source: Any = one_or_many(sources)
    if is_result_folder(source):
        out, fitting = out or source, fitting | reading
    elif out is None:
        raise InputError("Give -o DIR, a folder for the fits and the fold changes.")
    else:
        start_worker(running)
        source = cn.read(source, **reading)
        print_notes(source.notes)
    with progress_bar() as progress:
        table = cn.compare(
            source,
            conditions=conditions,
            min_fold_change=min_fold_change,
            false_discovery_rate=false_discovery_rate,
            genes=genes,
            rng=seed,
            out=out,
            progress=progress,
            **fitting,
            **running,
        )
    print(
        f"{table['comparison'][0]}: changes of more than {min_fold_change:g}-fold, at a false"
        f" discovery rate of {false_discovery_rate:g}"
    )
    for quantity, rows in table.groupby("quantity", sort=False):
        print(f"{quantity}: {_findings(rows)}")
    if table["covers"][0] == "cells only":
        print(
            "The 90% intervals cover only the sampling of cells, not variation between replicates:"
            " see --replicate."
        )
    else:
        print("The 90% intervals cover the sampling of cells and the variation between replicates.")
    if (table["quantity"].eq("burst_frequency") & table["changed"]).any():
        print("Without each condition's mRNA lifetime, burst frequency is relative to mRNA decay.")
    print(f"Fold changes: {Path(out or '') / TABLE}")


def _findings(rows: "pd.DataFrame") -> str:
    """The counts, and then each gene if there are few, or else the surest discoveries."""
    tested, changed = rows[rows["note"] == ""], rows[rows["changed"]]
    untested = rows["note"][rows["note"] != ""].value_counts()
    counts = [f"{len(changed):,} changed of {len(tested):,} tested"]
    counts += [f"{count:,} {note}" for note, count in untested.items()]
    shown = tested if len(tested) <= MOST_LISTED else changed.nsmallest(MOST_LISTED, "p_value")
    return "; ".join(counts) + "".join(
        f"\n  {row.gene}: {row.fold_change:.3g} ({row.low:.3g} to {row.high:.3g}),"
        f" q = {row.q_value:.2g}"
        for row in shown.itertuples()
    )
