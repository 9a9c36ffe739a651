"""What the commands that fit genes share: their options, progress bar and closing words."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from cellnoise.data.options import ReadOptions
from cellnoise.inference.settings import Settings
from cellnoise.options import option
from cellnoise.runs.isolation import start_early


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = option(None, "Genes to fit at once. Default: one for each core.")
    scheduler: str | None = option(None, "Run on this Dask scheduler.", metavar="ADDRESS")


READING, FITTING, RUNNING = (ReadOptions, "Reading"), (Settings, "Fitting"), (RunOptions, "Running")

Sources = Annotated[
    list[Path], typer.Argument(metavar="INPUT...", help="A file, or one for each group.")
]
Out = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The result folder.")]
Genes = Annotated[str | None, typer.Option(metavar="A,B", help="Only these genes.")]
Seed = Annotated[int | None, typer.Option(help="Default: a new one, which is recorded.")]


def start_worker(running: dict[str, Any]) -> None:
    """Let the first worker load the samplers while the input is being read."""
    if "scheduler" not in running:
        start_early("cellnoise.analysis.pipeline")


def one_or_many(sources: list[Path]) -> Path | list[Path]:
    return sources[0] if len(sources) == 1 else sources


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


@contextmanager
def progress_bar(label: str = "Fitting") -> Iterator[Callable[[int, int], None]]:
    """A `progress` argument that draws on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
