"""Tables with a value for each cell: cells by genes, genes by cells, and long tables."""

import math
import re
from functools import partial

import numpy as np
import pandas as pd

from cellnoise.data.counts import require_counts
from cellnoise.data.entries import CELL, GENE, key
from cellnoise.data.limits import MAX_PROTEIN, MAX_TABLE_ENTRIES, require_at_most, require_shape
from cellnoise.data.matrix import WHOLE_MATRIX_GENES, Matrix, make_matrix
from cellnoise.data.records import Records
from cellnoise.data.request import Groups, Request
from cellnoise.data.table import Table
from cellnoise.errors import InputError

MRNA = re.compile(r"m?rnas?(_(counts?|number|copies|molecules|per_cell))?")
PROTEIN = re.compile(r"proteins?(_(counts?|number|copies|molecules|level|per_cell))?|fluorescence")
COUNT = re.compile(r"counts?|umis?|value|expression|copies|molecules|spots|transcripts")
# Words in the names of columns that describe a cell, or a gene, and so hold no counts.
_ABOUT_CELL = re.compile(
    r"cells?|id|index|row|area|volume|size|length|width|diameter|perimeter|time|timepoint|hours?"
    r"|minutes|day|date|slide|well|plate|batch|field|fov|frame|image|replicate|rep|sample|group"
    r"|condition|experiment|treatment|dose|cluster|centroid|dapi|total|depth|pos|position"
)
_ABOUT_GENE = re.compile(r"chr|chromosome|start|end|strand|length|total|sum|mean|(entrez_?)?id")
_OTHER_COLUMNS = "If this column is not a gene, give --ignore, or name the genes with --columns."


def read_cells_by_genes(table: Table, request: Request) -> Matrix | Records:
    options = request.options
    mrna, protein = _species_columns(table, request)
    if mrna or protein:
        return _named_species(table, request, mrna, protein)
    request.refuse("a table without a protein column (see --protein)", "protein_scale")
    reserved = request.reserved(table)
    if options.columns:
        columns = [c for c in map(table.column, options.columns) if c not in reserved]
    else:
        free = [column for column in range(len(table.header)) if column not in reserved]
        columns = [column for column in free if not describes_cells(table, column)]
        others = sorted(set(free) - set(columns))
        request.leave_out(table, others, " as not genes (see --columns, --group, --size-column)")
    if not columns:
        raise InputError("No column holds a gene's counts. Name them with --columns.")
    require_shape(len(table), len(columns))
    genes = [table.names[column] for column in columns]
    if len(columns) == 1 and (
        options.gene_name or not table.header[columns[0]] or COUNT.fullmatch(key(genes[0]))
    ):
        genes = [request.gene]
    return make_matrix(
        request,
        genes,
        table.matrix(columns),
        request.groups(table),
        request.sizes(table),
        place=lambda cell, gene: table.place(cell, columns[gene]),
        advice=_OTHER_COLUMNS + " For fluorescence, give --protein and --protein-scale.",
    )


def read_genes_by_cells(table: Table, request: Request) -> Matrix:
    unusable = ("group", "replicate", "size_column", "mrna", "protein", "protein_scale")
    request.refuse("a table with a row a gene", *unusable)
    reserved = request.reserved(table)
    label = gene_column(table, reserved)
    if label is None and (table.is_text(0) or (any(table.header) and not table.header[0])):
        label = 0
    free = [c for c in range(len(table.header)) if c != label and c not in reserved]
    columns = [table.column(name) for name in request.options.columns]
    if not columns:
        others = [c for c in free if table.is_text(c) or _names_genes(table.keys[c])]
        request.leave_out(table, others, " as not cells")
        columns = sorted(set(free) - set(others))
    if not columns:
        raise InputError("No column holds a cell's counts. Name them with --columns.")
    require_shape(len(columns), len(table))
    names = np.full(len(table), "") if label is None else table.text(label)
    return make_matrix(
        request,
        [name or f"row {row}" for name, row in zip(names, table.body.index, strict=True)],
        table.matrix(columns).T,
        request.one_group(len(columns)),
        None,
        place=lambda cell, gene: table.place(gene, columns[cell]),
        advice="If this column is not a cell, give --ignore.",
    )


def read_long(table: Table, request: Request) -> Matrix | Records:
    reserved = request.reserved(table)
    label, cell = gene_column(table, reserved), table.find(CELL)
    free = [c for c in range(len(table.header)) if c not in {*reserved, label, cell}]
    if label is None:
        label = next(filter(table.is_text, free), None)
    mrna, protein = _species_columns(table, request)
    if not mrna and not protein:
        mrna = [table.column(name) for name in request.options.columns]
        mrna = mrna or [c for c in free if COUNT.fullmatch(table.keys[c])]
        mrna = mrna or [c for c in free if not table.is_text(c) and not describes_cells(table, c)]
        mrna = mrna or [c for c in free if not table.is_text(c)]
    if label is None or max(len(mrna), len(protein)) != 1:
        raise InputError(
            "A long table needs a column 'gene' and one column of counts."
            " Name that with --mrna or --protein."
        )
    unused = [column for column in free if column not in (label, *mrna, *protein)]
    request.leave_out(table, unused, " (see --group, --size-column)")
    genes = gene_names(table, label, request)
    records = _records(table, request, genes, mrna, protein)
    if cell is not None and cell not in reserved and not protein:
        cells, n_genes = table.text(cell), len(set(genes))
        if n_genes >= WHOLE_MATRIX_GENES or request.options.depth:
            return _spread(records, cells, request)
        if len(table) < n_genes * len(set(cells)) and table.numbers(mrna[0]).all():
            request.notes.append(
                "The table lists no zeros. A pair that it omits counts as missing."
            )
    request.refuse("a long table with protein or without a column 'cell'", "depth")
    return records


def gene_column(table: Table, reserved: set[int]) -> int | None:
    """The column of gene names. Symbols are preferred to identifiers."""
    found = [c for c, name in enumerate(table.keys) if GENE.fullmatch(name) and c not in reserved]
    return min(found, key=lambda column: "id" in table.keys[column], default=None)


def gene_names(table: Table, column: int | None, request: Request) -> np.ndarray:
    """Each row's gene, or "" where it has none."""
    if column is None:
        return np.full(len(table), request.gene, dtype=object)
    genes = table.text(column)
    request.mention_lookalikes("genes", genes)
    if (unnamed := genes == "").any():
        request.notes.append(
            f"Left out {unnamed.sum():,} of the rows for lack of a gene"
            f" (first: row {table.body.index[unnamed.argmax()]})."
        )
    return genes


def describes_cells(table: Table, column: int) -> bool:
    """Whether a column of a table with a row a cell is something other than a gene."""
    name = table.header[column]
    if table.is_text(column) or CELL.fullmatch(table.keys[column]):
        return True
    if not name:
        return any(table.header) or table.counts_up(column)
    if len(table.header) >= WHOLE_MATRIX_GENES:
        # Among a whole genome's names, y and Rep are genes.
        return len(name) > 3 and bool(_ABOUT_CELL.fullmatch(table.keys[column]))
    # AreaNormed is two words, and spots_per_cell holds counts.
    words = key(re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", name)).removesuffix("_cell").split("_")
    if words in (["x"], ["y"], ["z"]) or any(map(_ABOUT_CELL.fullmatch, words)):
        return True
    return len(table) >= 10 and len(table.header) > 1 and table.counts_up(column)


def protein_values(table: Table, column: int, request: Request) -> np.ndarray:
    """A column of protein, in molecules where its scale is known."""
    values = table.numbers(column)
    place = partial(table.place, column=column)
    if request.options.protein_scale is None:
        advice = "For fluorescence, give --protein-scale: its units per molecule, or 'unknown'."
        require_counts(values, place, advice, MAX_PROTEIN)
    values = values / request.options.units_per_protein
    if (large := abs(values) > MAX_PROTEIN).any():
        raise InputError(f"{place(int(large.argmax()))} is past the limit of {MAX_PROTEIN:,}.")
    return values


def _names_genes(name: str) -> bool:
    return bool(_ABOUT_GENE.fullmatch(name) or GENE.fullmatch(name))


def _species_columns(table: Table, request: Request) -> tuple[list[int], list[int]]:
    """The columns of mRNA and of protein that the options name, or else the header."""
    options = request.options
    if options.mrna or options.protein:
        return list(map(table.column, options.mrna)), list(map(table.column, options.protein))
    free = set(map(table.column, options.columns)) or set(range(len(table.header)))
    free -= request.reserved(table)
    if len(free) >= WHOLE_MATRIX_GENES:
        return [], []
    mrna, protein = (
        [column for column in sorted(free) if pattern.fullmatch(table.keys[column])][:1]
        for pattern in (MRNA, PROTEIN)
    )
    return ([], []) if options.columns and free != {*mrna, *protein} else (mrna, protein)


def _named_species(table: Table, request: Request, mrna: list[int], protein: list[int]) -> Records:
    """One gene in a column or a pair of columns, or several genes in as many."""
    request.refuse("columns of mRNA and protein", "depth")
    if mrna and protein and len(mrna) != len(protein):
        raise InputError("--mrna and --protein are paired in order, so they need as many columns.")
    if not (request.options.mrna or request.options.protein or request.options.columns):
        used = {*mrna, *protein, *request.reserved(table)}
        unused = [column for column in range(len(table.header)) if column not in used]
        request.leave_out(table, unused, " (see --group, --size-column)")
    require_shape(len(table), len(mrna or protein))
    genes = request.unique_genes([table.names[column] for column in mrna or protein])
    names = np.array(genes if len(genes) > 1 else [request.gene], dtype=object)
    return _records(table, request, np.repeat(names, len(table)), mrna, protein)


def _records(
    table: Table, request: Request, genes: np.ndarray, mrna: list[int], protein: list[int]
) -> Records:
    """The given columns, one below the other."""
    if not protein:
        request.refuse("a table without a protein column (see --protein)", "protein_scale")
    counts = [table.numbers(column) for column in mrna]
    for column, values in zip(mrna, counts, strict=True):
        require_counts(values, partial(table.place, column=column))
    levels = [protein_values(table, column, request) for column in protein]
    if counts and levels and (lone := np.isnan(counts) != np.isnan(levels)).any():
        request.notes.append(
            f"{lone.sum():,} of the cells have only mRNA or only protein. They are left out where"
            " other cells of their gene and group have both."
        )
    groups, sizes, repeats = request.groups(table), request.sizes(table), len(mrna or protein)
    return Records(
        genes,
        np.concatenate(counts) if counts else None,
        np.concatenate(levels) if levels else None,
        request.options.protein_unit,
        Groups(np.tile(groups.codes, repeats), groups.labels),
        None if sizes is None else np.tile(sizes, repeats),
    )


def _spread(records: Records, cells: np.ndarray, request: Request) -> Matrix:
    """A long table of a whole transcriptome as a matrix."""
    assert records.mrna is not None
    kept = np.flatnonzero((records.groups.codes >= 0) & (records.genes != "") & (cells != ""))
    column, genes = pd.factorize(records.genes[kept])
    pairs = pd.factorize(cells[kept])[0] * len(records.groups.labels) + records.groups.codes[kept]
    _, first, row = np.unique(pairs, return_index=True, return_inverse=True)
    require_shape(len(first), len(genes))
    if (again := pd.Series(row * len(genes) + column).duplicated()).any():
        twice = kept[again.argmax()]
        raise InputError(
            f"The cell {cells[twice]!r} has two counts of {records.genes[twice]!r}."
            " If cells of different samples share names, give --group."
        )
    shape, counts = (len(first), len(genes)), records.mrna[kept]
    if len(kept) < math.prod(shape) and counts.all():
        from scipy.sparse import csc_array

        values = csc_array((counts, (row, column)), shape)
        request.notes.append("The table lists no zeros, so a pair that it omits counts as zero.")
    else:
        require_at_most(math.prod(shape), MAX_TABLE_ENTRIES, "pairs of a cell and a gene")
        values = np.full(shape, np.nan)
        values[row, column] = counts
    return make_matrix(
        request,
        genes.tolist(),
        values,
        Groups(records.groups.codes[kept[first]], records.groups.labels),
        None if records.sizes is None else records.sizes[kept[first]],
        place=lambda _, gene: f"Gene {genes[gene]!r}",
    )
