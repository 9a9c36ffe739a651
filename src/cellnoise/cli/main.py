"""The `cellnoise` command. Libraries are imported inside commands, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import cellnoise as cn
from cellnoise.cli.expand import with_options
from cellnoise.cli.simulate import simulate
from cellnoise.data.options import ReadOptions
from cellnoise.errors import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
READING = (ReadOptions, "Reading")


@app.callback()
def _about() -> None:
    """Rates of the two-state model, and extrinsic noise, from single-cell snapshots."""


@app.command()
@with_options(reading=READING)
def inspect(source: Annotated[Path, typer.Argument(metavar="INPUT")], reading: Any) -> None:
    """Print what was read from a file, as a CSV table of summaries."""
    from cellnoise.data.csv_text import write_csv

    write_csv(cn.read(source, **reading).summaries(), sys.stdout)


app.command()(simulate)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"cellnoise: {error}", file=sys.stderr)
        sys.exit(2)
