"""How input is read. The command line builds its options from this, so it imports little."""

# Each default below is a dataclasses.field.
# ruff: noqa: RUF009

from dataclasses import dataclass
from typing import Any

from cellnoise.data.limits import MAX_CELLS
from cellnoise.errors import InputError
from cellnoise.options import names, option, require_choice, require_range

LAYOUTS = ("summaries", "cells-by-genes", "genes-by-cells", "long", "histogram")
MINUTES_IN = {
    **dict.fromkeys(("seconds", "second", "secs", "sec", "s"), 1 / 60),
    **dict.fromkeys(("minutes", "minute", "mins", "min"), 1.0),
    **dict.fromkeys(("hours", "hour", "hrs", "hr", "h"), 60.0),
    **dict.fromkeys(("days", "day", "d"), 1440.0),
}


def _time(what: str) -> Any:
    return option(None, f"{what}: a value such as 5 or 2h, or a table by gene.", metavar="T|FILE")


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read`, and the reading options of `inspect`, `fit` and `compare`."""

    layout: str | None = option(
        None, ", ".join(LAYOUTS) + ". Needed only where a file is ambiguous."
    )
    group: Any = option(None, "Columns that name each cell's condition.", metavar="A,B")
    replicate: str | None = option(None, "Column that names each cell's replicate.")
    columns: Any = option(None, "The only columns that hold counts.", metavar="A,B")
    ignore: Any = option(None, "Columns to leave out.", metavar="A,B")
    mrna: Any = option(None, "Column of mRNA counts.", metavar="COLUMN")
    protein: Any = option(None, "Column of protein counts or fluorescence.", metavar="COLUMN")
    protein_scale: Any = option(
        None, "Protein is fluorescence: its units per molecule, or 'unknown'.", metavar="UNITS"
    )
    gene_name: str | None = option(
        None, "The gene in a file that does not name it. Default: the file's name."
    )
    cells: int | None = option(
        None, "Number of cells, for a histogram of fractions or summaries that lack it."
    )
    size_column: str | None = option(None, "Column of cell sizes, which scale transcription.")
    depth: bool | None = option(
        None, "Account for each cell's sequencing depth. Default: yes for a whole matrix."
    )
    layer: str | None = option(None, "The AnnData layer that holds counts, or 'raw'.")
    mrna_lifetime: Any = _time("Mean mRNA lifetime")
    mrna_half_life: Any = _time("mRNA half-life")
    protein_lifetime: Any = _time("Mean protein lifetime")
    protein_half_life: Any = _time("Protein half-life")
    doubling_time: Any = _time("Doubling time, which dilutes protein")
    time_unit: str = option("minutes", "seconds, minutes, hours or days, for times without a unit.")
    sheet: str | None = option(None, "The sheet of an Excel file, by name or from 1.")
    decimal: str | None = option(None, "The decimal mark, '.' or ',', where 1,234 is ambiguous.")

    def __post_init__(self) -> None:
        for name in ("group", "columns", "ignore", "mrna", "protein"):
            value = getattr(self, name)
            listed = () if value is None else names(str(value) if isinstance(value, int) else value)
            object.__setattr__(self, name, listed)
        for name in ("layout", "time_unit"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value).strip().lower().replace("_", "-"))
        require_choice("layout", self.layout, LAYOUTS)
        require_choice("time unit", self.time_unit, MINUTES_IN)
        require_choice("decimal mark", self.decimal, (".", ","))
        require_range("cells", self.cells, 2, MAX_CELLS)
        object.__setattr__(self, "protein_scale", _scale(self.protein_scale))
        for species in ("mrna", "protein"):
            if all(getattr(self, f"{species}_{t}") is not None for t in ("lifetime", "half_life")):
                raise InputError(f"Give --{species}-lifetime or --{species}-half-life, not both.")
        if self.depth and self.size_column:
            raise InputError("Give --depth or --size-column, not both.")
        if self.columns and (self.mrna or self.protein):
            raise InputError("Give --columns, or --mrna and --protein, not both.")

    @property
    def protein_unit(self) -> str:
        return {None: "molecules", "unknown": "arbitrary"}.get(self.protein_scale, "fluorescence")

    @property
    def units_per_protein(self) -> float:
        return self.protein_scale if self.protein_unit == "fluorescence" else 1.0


def _scale(value: Any) -> float | str | None:
    if value is None:
        return None
    if str(value).strip().lower() == "unknown":
        return "unknown"
    try:
        scale = float(value)
    except (TypeError, ValueError):
        raise InputError(
            f"--protein-scale is a number of units per molecule, or 'unknown', not {value!r}."
        ) from None
    require_range("protein_scale", scale, 1e-12, 1e12)
    return scale
