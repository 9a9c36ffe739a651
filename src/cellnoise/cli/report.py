"""`cellnoise report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result folder of `fit`.")],
    genes: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Genes to draw in detail. Needed past 200 fitted genes."),
    ] = None,
    figures: Annotated[
        str | None,
        typer.Option(metavar="pdf|svg|png", help="Also save the paper's figures in DIR/figures."),
    ] = None,
) -> None:
    """Write DIR/report.html, one file that works offline."""
    from cellnoise.report.page import write_report
    from cellnoise.report.paper_figures import save_figures
    from cellnoise.runs.result import load

    result = load(folder)
    if figures is not None:
        saved = "\n".join(map(str, save_figures(result, figures, genes=genes)))
        print(saved or "No figure was saved. Name fitted genes with --genes.")
    print(write_report(result, genes=genes))
