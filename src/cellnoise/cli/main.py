"""The `cellnoise` command. Libraries are imported inside commands, so that `--help` is instant."""

import sys
from typing import Annotated

import typer

from cellnoise.cli.compare import compare
from cellnoise.cli.demo import demo
from cellnoise.cli.fit import fit, inspect
from cellnoise.cli.report import report
from cellnoise.cli.reporters import reporters
from cellnoise.cli.reproduce import reproduce
from cellnoise.cli.simulate import simulate
from cellnoise.errors import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cellnoise {version('cellnoise')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Rates of the two-state model, and extrinsic noise, from single-cell snapshots."""


app.command()(demo)
app.command()(inspect)
app.command()(fit)
app.command()(report)
app.command()(compare)
app.command()(reporters)
app.command()(reproduce)
app.command()(simulate)


def main() -> None:
    # A pipe or a file may otherwise get an encoding that lacks a letter of some gene's name.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, OSError) as error:
        print(f"cellnoise: {getattr(error, 'strerror', None) or error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
