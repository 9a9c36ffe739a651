"""`cellnoise simulate`: cells as CSV."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

import cellnoise as cn
from cellnoise.cli.expand import with_options
from cellnoise.errors import InputError
from cellnoise.options import PRESETS, option

RATES_HEADING = "Rates, per minute"
ROWS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Rates:
    """The optional keywords of `Parameters`, whose module is too slow to load for `--help`."""

    k_on: float | None = option(None, "The promoter turns on. Default: always on.")
    k_off: float | None = option(None, "The promoter turns off.")
    k_r: float | None = option(None, "In place of those two: the fraction of time on,")
    k_f: float | None = option(None, "and the frequency of switches.")
    k_0: float = option(0.0, "Transcription while off, as a fraction of k_1.")
    k_2: float = option(0.0, "Translation of each mRNA. Without it there is no protein.")
    d_2: float | None = option(None, "Decay of each protein.")
    maturation_time: float = option(0.0, "Mean minutes until a protein is counted.")


@dataclass(frozen=True)
class Noise:
    eta_k_on: float = option(0.0, "Of k_on.")
    eta_k_off: float = option(0.0, "Of k_off.")
    eta_k_1: float = option(0.0, "Of k_1, and with it of the leak.")
    eta_k_2: float = option(0.0, "Of k_2.")
    eta_d_1: float = option(0.0, "Of d_1.")
    eta_d_2: float = option(0.0, "Of d_2.")


@with_options(rates=(Rates, RATES_HEADING), noise=(Noise, "Variation between cells (SD / rate)"))
def simulate(
    k_1: Annotated[
        float, typer.Option(help="Transcription while on.", rich_help_panel=RATES_HEADING)
    ],
    d_1: Annotated[float, typer.Option(help="Decay of each mRNA.", rich_help_panel=RATES_HEADING)],
    rates: Any,
    noise: Any,
    out: Annotated[
        Path | None, typer.Option("-o", "--out", help="A CSV file. Default: standard output.")
    ] = None,
    cells: Annotated[int, typer.Option(help="How many cells.")] = 1000,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed, the same cells.")] = None,
    preset: Annotated[str, typer.Option(help=" or ".join(PRESETS) + ".")] = "default",
    alleles: Annotated[int, typer.Option(help="Copies of the gene, counted together.")] = 1,
    reporters: Annotated[
        int, typer.Option(help="2 adds a copy that is counted apart, as mrna_2 and protein_2.")
    ] = 1,
    jobs: Annotated[int | None, typer.Option(min=1, help="Cores to use. Default: all.")] = None,
) -> None:
    """Simulate a snapshot of cells, as CSV with a row a cell."""
    parameters = cn.Parameters(k_1=k_1, d_1=d_1, **rates, **noise)
    drawn = cn.simulate(
        parameters,
        cells,
        rng=seed,
        preset=preset,
        alleles=alleles,
        reporters=reporters,
        threads=jobs,
    )
    columns = {
        species + suffix: getattr(drawn, species).reshape(cells, reporters)[:, reporter]
        for reporter, suffix in enumerate(("", "_2")[:reporters])
        for species in (("mrna", "protein") if parameters.k_2 else ("mrna",))
    }
    if out is None:
        _write_counts(columns, sys.stdout)
        return
    try:
        file = out.open("w", encoding="ascii")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    with file:
        _write_counts(columns, file)


def _write_counts(columns: dict[str, Any], file: TextIO) -> None:
    """One format operation for many rows: on whole numbers it is far quicker than pandas."""
    import numpy as np

    file.write(",".join(columns) + "\n")
    table, row = np.column_stack(list(columns.values())), ",".join(["%d"] * len(columns)) + "\n"
    for block in np.split(table, range(ROWS_AT_ONCE, len(table), ROWS_AT_ONCE)):
        file.write(row * len(block) % tuple(block.ravel().tolist()))
