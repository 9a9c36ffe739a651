"""`cellnoise reporters`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import cellnoise as cn


def reporters(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A table with a row a cell.")],
    columns: Annotated[
        str | None, typer.Option(metavar="A,B", help="The two reporters, among other columns.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns that name each cell's group.")
    ] = None,
    level: Annotated[float, typer.Option(help="The intervals' coverage.")] = 0.9,
    sheet: Annotated[str | None, typer.Option(help="The sheet of an Excel file.")] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark, '.' or ','.")] = None,
) -> None:
    """Print intrinsic and extrinsic noise (squared CV) from two-colour data, as CSV."""
    from cellnoise.data.csv_text import write_csv

    options = {"columns": columns, "group": group, "sheet": sheet, "decimal": decimal}
    write_csv(cn.reporters(source, level=level, **options), sys.stdout)
