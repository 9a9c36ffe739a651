"""The paper's figures, inside the page or as files. Matplotlib is loaded only if one is drawn."""

import base64
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cellnoise.errors import InputError
from cellnoise.options import require_choice
from cellnoise.report.estimates import Estimates, assess
from cellnoise.report.findings import FEW
from cellnoise.report.selection import chosen_fits
from cellnoise.runs.result import Result
from cellnoise.runs.writing import write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("pdf", "svg", "png")
PAGE_DPI, PRINT_DPI = 100, 300


def embedded(result: Result, estimates: Estimates) -> list[dict[str, str]]:
    """The figures across genes, each as a caption and a picture's `data:` address."""
    return [
        {
            "caption": caption,
            "address": "data:image/png;base64,"
            + base64.b64encode(_encoded(figure, "png", PAGE_DPI)).decode(),
        }
        for _, caption, figure in _across_genes(result, estimates)
    ]


def save_figures(
    result: Result, file_format: str, *, genes: str | Iterable[str] | None = None
) -> Iterator[Path]:
    """Save the figures that apply in the result's `figures` folder, and yield each path.

    One gene's figures are drawn for `genes`, or else for every fitted gene if those are few.
    """
    require_choice("figure format", file_format := file_format.lower(), FORMATS)
    if result.folder is None:
        raise InputError("This result has no folder. Save it first.")
    folder, estimates = result.folder / "figures", assess(result)
    fitted = estimates.fits.index[estimates.fits["fitted"]].tolist()
    positions = chosen_fits(result, genes) or (fitted if len(fitted) <= FEW else [])

    for name, _, figure in _across_genes(result, estimates):
        yield save_figure(figure, folder / f"{name}.{file_format}")
    for position in positions:
        from cellnoise.report.figures import for_gene

        # The gene's number keeps apart names that differ only in case, or in what is dropped here.
        plain = "-".join(re.findall(r"[A-Za-z0-9]+", estimates.fits["title"][position]))[:40]
        for name, _, figure in for_gene(result, *result.keys[position]):
            yield save_figure(figure, folder / f"{position + 1}-{plain}-{name}.{file_format}")


def save_figure(figure: "Figure", path: Path, dpi: int = PRINT_DPI) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, _encoded(figure, path.suffix[1:], dpi))
    return path


def _across_genes(result: Result, estimates: Estimates) -> Iterator[tuple[str, str, "Figure"]]:
    if (estimates.fits["whole_matrix"] == 0).sum() > FEW:
        from cellnoise.report.figures import across_genes

        yield from across_genes(result)


def _encoded(figure: "Figure", file_format: str, dpi: int) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format=file_format, dpi=dpi)
    return buffer.getvalue()
