"""`cellnoise inspect` and `cellnoise fit`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cellnoise as cn
from cellnoise.cli.expand import with_options
from cellnoise.cli.running import (
    FITTING,
    READING,
    RUNNING,
    Genes,
    Out,
    Seed,
    Sources,
    one_or_many,
    print_notes,
    progress_bar,
    start_worker,
)

if TYPE_CHECKING:
    from cellnoise.runs.result import Result


@with_options(reading=READING)
def inspect(sources: Sources, reading: Any, genes: Genes = None) -> None:
    """Print what was read from a file, as a CSV table of summaries."""
    from cellnoise.data.csv_text import write_csv

    dataset = cn.read(one_or_many(sources), **reading)
    print_notes(dataset.notes)
    write_csv((dataset if genes is None else dataset.select(genes)).summaries(), sys.stdout)


@with_options(reading=READING, fitting=FITTING, running=RUNNING)
def fit(
    sources: Sources,
    out: Out,
    reading: Any,
    fitting: Any,
    running: Any,
    genes: Genes = None,
    seed: Seed = None,
    report: Annotated[bool, typer.Option(help="Write report.html.")] = True,
) -> None:
    """Infer each gene's rates and extrinsic noise. The same command resumes a stopped run."""
    start_worker(running)
    dataset = cn.read(one_or_many(sources), **reading)
    print_notes(dataset.notes)
    with progress_bar() as progress:
        result = cn.fit(
            dataset, genes=genes, rng=seed, out=out, progress=progress, **fitting, **running
        )
    print(outcome(result))
    print(f"Estimates: {out / 'summary.csv'}\nStatuses:  {out / 'genes.csv'}")
    if report:
        cn.write_report(result)
        print(f"Report:    {out / 'report.html'}")


def outcome(result: "Result") -> str:
    """A sentence for each of a few genes, and a line for each status with one of its reasons."""
    from cellnoise.report.page import few_sentences

    lines = [f"{sentence}\n" for sentence in few_sentences(result)]
    for status, rows in result.genes.groupby("status", sort=False):
        first = rows.iloc[0]
        example = f" (such as {first['gene']}: {first['reason']})" if first["reason"] else ""
        lines.append(f"{len(rows):,} {status}{example}")
    if failing := list(result.genes.get("check", ())).count("fails"):
        lines.append(f"The model fails its check in {failing:,} of the fits.")
    return "\n".join(lines)
