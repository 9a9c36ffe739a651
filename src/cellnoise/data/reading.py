"""Read any supported input as a Dataset."""

import dataclasses
import os
import re
from collections.abc import Callable, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellnoise.data import per_cell, single_cell
from cellnoise.data.dataset import Dataset, Listed
from cellnoise.data.entries import unique
from cellnoise.data.files import existing, open_table
from cellnoise.data.histograms import read_histogram
from cellnoise.data.layouts import guess_layout
from cellnoise.data.lifetimes import read_lifetimes
from cellnoise.data.matrix import Matrix
from cellnoise.data.observation import Observation
from cellnoise.data.options import ReadOptions
from cellnoise.data.records import Records
from cellnoise.data.request import Request
from cellnoise.data.sizes import size_classes
from cellnoise.data.summaries import read_summaries
from cellnoise.data.table import Table
from cellnoise.errors import InputError, unknown

Content = Matrix | Records | list[Observation]
READERS: dict[str, Callable[[Table, Request], Content]] = {
    "summaries": read_summaries,
    "cells-by-genes": per_cell.read_cells_by_genes,
    "genes-by-cells": per_cell.read_genes_by_cells,
    "long": per_cell.read_long,
    "histogram": read_histogram,
}


def read(source: Any, **options: Any) -> Dataset:
    """Read measurements of genes in single cells.

    Args:
        source: A path (CSV, TSV or text, which may be gzipped; Excel; .h5ad; a Cell Ranger folder
            or .h5), a DataFrame, an AnnData or the cells from `simulate`. Each source in a list or
            a dict becomes a group. A Dataset is returned as it is.
        **options: The fields of `ReadOptions`, such as `layout`, `group` or `mrna_half_life`.

    Raises:
        InputError: The input or an option is unusable. The message says what would mend it.
    """
    known = [field.name for field in dataclasses.fields(ReadOptions)]
    if strange := [name for name in options if name not in known]:
        raise unknown("option", strange[0], known)
    if isinstance(source, Dataset):
        if options:
            raise InputError(f"This input is already read. Give {min(options)} to read() instead.")
        return source
    settings = ReadOptions(**options)
    sources = _by_condition(source)
    stems = [_stem(each) for each in sources.values()]
    # Files such as MYC_mock and MYC_treated must agree on the name of their one gene.
    gene = settings.gene_name or _shared_name(stems) or "gene"

    contents, notes = [], []
    conditions: dict[str, str] = {}
    for condition, each in sources.items():
        request = Request(settings, gene, condition)
        try:
            contents.append(_read_one(each, request))
        except (InputError, MemoryError) as error:
            cause = error if isinstance(error, InputError) else "There is not enough memory."
            raise InputError(f"{condition or _name(each)}: {cause}") from error
        notes += [f"{condition}: {note}" if condition else note for note in request.notes]
        conditions |= request.conditions

    parts = [
        c if isinstance(c, Matrix) else Listed(c if isinstance(c, list) else list(c.observations()))
        for c in _with_size_classes(contents, notes)
    ]
    keys = [key for part in parts for key in part.keys]
    name = ", ".join(map(_name, sources.values()))
    if not keys:
        raise InputError(f"{name}: No row names a gene.")
    lifetimes = read_lifetimes(settings, list(dict.fromkeys(gene for gene, _ in keys)), notes)
    return Dataset(name, keys, conditions, list(dict.fromkeys(notes)), parts, lifetimes)


def _read_one(source: Any, request: Request) -> Content:
    options = request.options
    if hasattr(source, "obs") and hasattr(source, "layers"):
        return single_cell.read_anndata(source, request)
    if not isinstance(source, pd.DataFrame | pd.Series):
        if hasattr(source, "mrna") and hasattr(source, "protein"):
            source = pd.DataFrame({"mrna": source.mrna, "protein": source.protein})
        elif isinstance(source, np.ndarray) and source.ndim in (1, 2):
            source = pd.DataFrame(source)
        elif (path := existing(source)).is_dir() or ".mtx" in path.suffixes:
            folder = path if path.is_dir() else path.parent
            return single_cell.read_cell_ranger_folder(folder, request)
        elif path.suffix.lower() == ".h5ad":
            return single_cell.read_h5ad(path, request)
        elif path.suffix.lower() == ".h5":
            return single_cell.read_cell_ranger_h5(path, request)
    request.refuse("a table", "layer")
    table = open_table(source, request.notes, sheet=options.sheet, decimal=options.decimal)
    layout = options.layout or guess_layout(table, request)
    if layout not in ("summaries", "histogram"):
        request.refuse(f"the layout {layout} (see --layout)", "cells")
    return READERS[layout](table, request)


def _with_size_classes(contents: list[Content], notes: list[str]) -> list[Content]:
    """Scale sizes over all sources together, so that a deeper sample has larger ones."""
    sized = [c for c in contents if not isinstance(c, list) and c.sizes is not None]
    if not sized:
        return contents
    if len(sized) < len(contents):
        raise InputError("Only some of the inputs have sizes or depths. Give --no-depth.")
    if len({frozenset(c.genes) for c in sized if isinstance(c, Matrix)}) > 1:
        notes.append("The inputs hold different genes, so their depths may not be comparable.")
    counted = np.concatenate([content.groups.codes >= 0 for content in sized])
    sizes = size_classes(np.concatenate([c.sizes for c in sized if c.sizes is not None]), counted)
    if dropped := int((counted & (sizes == 0)).sum()):
        notes.append(f"Left out {dropped:,} of the cells for lack of a size or of any counts.")
    ends = np.cumsum([len(content.groups.codes) for content in sized])[:-1]
    return [
        dataclasses.replace(content, sizes=own)
        for content, own in zip(sized, np.split(sizes, ends), strict=True)
    ]


def _by_condition(source: Any) -> dict[str, Any]:
    """Each source under its group's name, which is "" for a lone source."""
    if isinstance(source, Mapping):
        sources = {str(name): each for name, each in source.items()}
    elif type(source) not in (list, tuple):
        sources = {"": source}
    elif len(source) == 1:
        sources = {"": source[0]}
    else:
        names = [_stem(each) or str(position + 1) for position, each in enumerate(source)]
        if len(set(names)) < len(names) and all(map(_stem, source)):
            # Files of one name, as Cell Ranger's are, go by the first folder that differs.
            paths = [Path(each).absolute() for each in source]
            depth = len(Path(os.path.commonpath(paths)).parts)
            names = [path.parts[min(depth, len(path.parts) - 1)] for path in paths]
        sources = dict(zip(unique(names), source, strict=True))
    if not sources:
        raise InputError("No input was given.")
    return sources


def _shared_name(stems: list[str]) -> str:
    """The words that every stem starts with."""
    words = zip(*(re.split(r"(?=[-_ ])", stem) for stem in stems), strict=False)
    return "".join(same[0] for same in takewhile(lambda word: len(set(word)) == 1, words))


def _name(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).absolute().name
    return type(source).__name__


def _stem(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(_name(source).removesuffix(".gz")).stem
    return ""
