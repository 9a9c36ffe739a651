"""The report as one HTML file. Python writes its words; scripts only sort, search and draw."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2

from cellnoise.errors import InputError
from cellnoise.report import sentences, words
from cellnoise.report.estimates import Estimates, assess
from cellnoise.report.findings import FEW, findings, tallies
from cellnoise.report.methods import methods
from cellnoise.report.paper_figures import embedded
from cellnoise.report.selection import chosen_fits
from cellnoise.report.stored import Stored, read_stored
from cellnoise.report.table import table
from cellnoise.runs.result import Result
from cellnoise.runs.writing import write_whole

MOST_DETAILED = 200
"""Past this many fits with a posterior, details are drawn only for the genes asked for."""


def write_report(
    result: Result, path: str | PathLike | None = None, *, genes: str | Iterable[str] | None = None
) -> Path:
    """Write a result as one HTML file that works offline, and return its path.

    Args:
        path: Default: `report.html` in the result's folder.
        genes: The genes whose details the page opens with. Past 200 fitted genes, only these have
            details.
    """
    if path is None:
        if result.folder is None:
            raise InputError("This result has no folder. Give the report's path, or save it first.")
        path = result.folder / "report.html"
    if (path := Path(path)).is_dir():
        path /= "report.html"
    write_whole(path, _render(result, chosen_fits(result, genes)).encode(errors="replace"))
    return path


def few_sentences(result: Result) -> list[str]:
    """The page's sentence for each fit that has a posterior, unless there are many fits."""
    if len(result.keys) > FEW:
        return []
    estimates = assess(result)
    stored = read_stored(result, estimates, set())
    fitted = estimates.fits.query("fitted").itertuples()
    return [_sentence(result, estimates, stored, fit) for fit in fitted]


def _sentence(result: Result, estimates: Estimates, stored: Stored, fit: Any) -> str:
    capture = result.provenance["settings"]["capture"]
    return sentences.for_paper(fit, estimates.of(fit.Index), stored.sources[fit.Index], capture)


def _render(result: Result, asked: list[int]) -> str:
    estimates = assess(result)
    fits, settings = estimates.fits, result.provenance["settings"]
    fitted = fits.index[fits["fitted"]].tolist()
    limited = len(fitted) > MOST_DETAILED
    stored = read_stored(result, estimates, {*asked} & {*fitted} if limited else {*fitted})
    cards = [
        {
            "fit": fit.Index,
            "title": fit.title,
            "sound": fit.sound,
            "sentence": _sentence(result, estimates, stored, fit),
        }
        for fit in fits.iloc[list(stored.panels)].itertuples()
    ]
    opened = list(stored.panels)
    if len(opened) > FEW:
        first_sound = max(opened, key=lambda position: fits["sound"][position])
        opened = [position for position in asked if position in opened][:FEW] or [first_sound]

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cellnoise.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["counted"] = words.counted
    # Scripts and styles are included as they are, since compiling them as templates takes time.
    environment.globals["source"] = lambda name: (
        Path(__file__).with_name("templates") / name
    ).read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        provenance=result.provenance,
        n_genes=fits["gene"].nunique(),
        n_groups=fits["group"][fits["group"] != ""].nunique(),
        n_sound=int(fits["sound"].sum()),
        n_pending=len(result.pending),
        noun=estimates.noun,
        findings=findings(estimates, settings, stored),
        tallies=tallies(estimates),
        cards=cards,
        most_detailed=MOST_DETAILED if limited else None,
        figures=embedded(result, estimates),
        methods=methods(estimates, result.provenance),
        data={
            "table": table(estimates),
            "panels": stored.panels,
            "opened": opened,
        },
    )
