"""`cellnoise reproduce`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

import cellnoise as cn
from cellnoise.cli.expand import with_options
from cellnoise.cli.running import RUNNING, Genes, Out, progress_bar
from cellnoise.options import PRESETS


@with_options(running=RUNNING)
def reproduce(
    source: Annotated[
        Path, typer.Argument(metavar="TABLE", help="Table S6 of Taniguchi et al. (2010).")
    ],
    out: Out,
    running: Any,
    presets: Annotated[str, typer.Option(metavar="A,B", help="One or both.")] = "default,paper",
    genes: Genes = None,
    ess: Annotated[int, typer.Option(help="Effective sample size to reach.")] = 200,
    max_simulations: Annotated[
        int, typer.Option(help="Each gene's budget under the paper's preset.")
    ] = 3_000_000,
    seed: Annotated[int, typer.Option(help="Of every run.")] = 0,
) -> None:
    """Rerun the paper's study, and test its claims. The same command resumes a stopped run."""
    with ExitStack() as stack:
        bars: dict[str, Any] = {}

        def progress(name: str, done: int, total: int) -> None:
            if name not in bars:
                stack.close()
                print(f"Run {name}: {total - done} of {total} genes to fit", file=sys.stderr)
                bars[name] = stack.enter_context(progress_bar())
            bars[name](done, total)

        found = cn.reproduce(
            source,
            out,
            presets=presets,
            genes=genes,
            ess=ess,
            max_simulations=max_simulations,
            rng=seed,
            progress=progress,
            **running,
        )
    for claim, rows in found.claims.groupby("claim", sort=False):
        print(claim)
        for row in rows[rows["setup"].isin(PRESETS)].itertuples():
            print(f"  {row.setup:8}{row.agrees:4} {row.result}")
    print(f"Claims:  {out / 'claims.csv'}\nFigures: {out / 'figures'}")
    if found.priors is not None:
        print(f"Priors:  {out / 'priors.csv'}")
