"""The report as one HTML file. Python writes its words; scripts only sort, search and draw."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.errors import InputError
from cellnoise.report import sentences, words
from cellnoise.report.details import panels
from cellnoise.report.estimates import Estimates, assess
from cellnoise.report.files import chosen_fits, write_whole
from cellnoise.report.findings import FEW, findings, tallies
from cellnoise.report.methods import methods
from cellnoise.report.paper_figures import embedded
from cellnoise.report.table import table
from cellnoise.runs.result import Result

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


def _render(result: Result, asked: list[int]) -> str:
    estimates = assess(result)
    fits, settings = estimates.fits, result.provenance["settings"]
    fitted = fits.index[fits["fitted"]].tolist()
    limited = len(fitted) > MOST_DETAILED
    stored = _stored(result, sorted({*asked} & {*fitted}) if limited else fitted)
    cards = [_card(estimates, position, fit, settings) for position, fit in stored.items()]
    sound = [] if limited else [fit for position, fit in stored.items() if fits["sound"][position]]
    if len(cards) <= FEW:
        opened = [card["fit"] for card in cards]
    else:
        opened = [position for position in asked if position in stored][:FEW]
        opened = opened or [max(stored, key=lambda position: fits["sound"][position])]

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
        findings=findings(estimates, settings, sound),
        tallies=tallies(estimates),
        cards=cards,
        most_detailed=MOST_DETAILED if limited else None,
        figures=embedded(result, estimates),
        methods=methods(estimates, result.provenance),
        data={
            "table": table(estimates),
            "panels": {card["fit"]: card["panels"] for card in cards},
            "opened": opened,
        },
    )


def _stored(result: Result, positions: list[int]) -> dict[int, GeneFit]:
    # One pass over the folder is quicker than a search for each gene, unless they are a small part.
    if len(positions) * 50 > len(result.keys):
        wanted = set(positions)
        return {position: fit for position, fit in enumerate(result.fits()) if position in wanted}
    return {position: result.fit(*result.keys[position]) for position in positions}


def _card(
    estimates: Estimates, position: int, stored: GeneFit, settings: dict[str, Any]
) -> dict[str, Any]:
    fit, rows = estimates.fits.iloc[position], estimates.of(position)
    return {
        "fit": position,
        "title": fit.title,
        "sound": fit.sound,
        "sentence": sentences.for_paper(fit, rows, settings["capture"]),
        "panels": panels(stored, rows) | {"trouble": not fit.sound},
    }
