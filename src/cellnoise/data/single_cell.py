"""Whole matrices from single-cell sequencing: AnnData and Cell Ranger's output."""

import csv
import io
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellnoise.data.counts import NotCountsError
from cellnoise.data.entries import label
from cellnoise.data.files import from_frame, read_text, readable
from cellnoise.data.limits import require_shape
from cellnoise.data.matrix import Matrix, check_and_measure, make_matrix
from cellnoise.data.request import Request
from cellnoise.errors import InputError, import_extra, unknown

# Each matrix of an AnnData by its name, as a function that loads it and its table of genes.
Layers = dict[str, Callable[[], tuple[Any, pd.DataFrame]]]


def read_anndata(adata: Any, request: Request) -> Matrix:
    layers: Layers = {} if adata.X is None else {"X": lambda: (adata.X, adata.var)}
    for name in filter(None, adata.layers):
        layers[name] = partial(lambda name: (adata.layers[name], adata.var), name)
    if adata.raw is not None:
        layers.setdefault("raw", lambda: (adata.raw.X, adata.raw.var))
    return _from_layers(layers, adata.obs, request)


def read_h5ad(path: Path, request: Request) -> Matrix:
    """Load only the matrix that is asked for."""
    import h5py

    anndata = import_extra("anndata", "anndata")
    with readable("AnnData"), warnings.catch_warnings(action="ignore"), h5py.File(path) as file:
        places = {"X": ("X", "var")} | {n: (f"layers/{n}", "var") for n in file.get("layers", ())}
        places.setdefault("raw", ("raw/X", "raw/var"))
        places = {name: place for name, place in places.items() if place[0] in file}
        for matrix, _ in places.values():
            stored = file[matrix]
            is_dense = isinstance(stored, h5py.Dataset)
            shape = (stored.shape or (0, 0)) if is_dense else stored.attrs.get("shape", (0, 0))
            require_shape(shape[0], shape[1], (stored if is_dense else stored["data"]).size or 0)
        if "encoding-type" not in file.attrs:
            # Files from before anndata 0.8 can only be read whole.
            return read_anndata(anndata.read_h5ad(path), request)

        def load(*parts: str) -> Any:
            return tuple(anndata.io.read_elem(file[part]) for part in parts)

        layers: Layers = {name: partial(load, *place) for name, place in places.items()}
        return _from_layers(layers, load("obs")[0], request)


def read_cell_ranger_h5(path: Path, request: Request) -> Matrix:
    import h5py

    with readable("Cell Ranger's output"), warnings.catch_warnings(action="ignore"):
        with h5py.File(path) as file:
            if "obs" in file:
                return read_h5ad(path, request)
            for matrix in file.values():
                n_genes, n_cells = matrix["shape"]
                require_shape(n_cells, n_genes, len(matrix["data"]))
        return read_anndata(import_extra("scanpy", "tenx").read_10x_h5(path), request)


def read_cell_ranger_folder(folder: Path, request: Request) -> Matrix:
    from scipy.io import mminfo, mmread

    request.refuse("Cell Ranger's output", "group", "replicate", "size_column", "layer")
    with readable("Cell Ranger's output"):
        path = _only_file(folder, "matrix.mtx")
        n_genes, n_cells, stored = mminfo(path)[:3]
        require_shape(n_cells, n_genes, stored)
        text = read_text(_only_file(folder, "features.tsv", "genes.tsv"))
        features = list(filter(None, csv.reader(io.StringIO(text), delimiter="\t")))
        if len(features) != n_genes:
            raise InputError(f"It lists {len(features):,} features for {n_genes:,} matrix rows.")
        values = _canonical(mmread(path, spmatrix=False).T)
    # A row is an identifier, a symbol and, from Cell Ranger 3 on, the kind of feature.
    kept = [i for i, row in enumerate(features) if row[2:3] in ([], ["Gene Expression"])]
    if len(kept) < n_genes:
        values = values[:, kept]
        request.notes.append(f"Left out {n_genes - len(kept):,} features that are not genes.")
    genes = pd.DataFrame(index=[features[i][:2][-1] for i in kept])
    cells = pd.DataFrame(index=range(1, n_cells + 1))
    return _from_layers({"X": lambda: (values, genes)}, cells, request)


def _only_file(folder: Path, *endings: str) -> Path:
    for ending in endings:
        found = sorted(folder.glob(f"*{ending}")) or sorted(folder.glob(f"*{ending}.gz"))
        if len(found) > 1:
            raise InputError(f"It holds several files *{ending}. Give each sample its own folder.")
        if found:
            return found[0]
    raise InputError(
        f"The folder has no {endings[0]}. Give Cell Ranger's filtered_feature_bc_matrix, or a file."
    )


def _from_layers(layers: Layers, cells: pd.DataFrame, request: Request) -> Matrix:
    request.refuse("a matrix of counts", "columns", "ignore", "mrna", "protein", "protein_scale")
    name = request.options.layer or "X"
    if name not in layers:
        if request.options.layer:
            raise unknown("layer", name, layers)
        raise InputError(f"There is no matrix X. {_advice(layers)}")
    values, genes = layers[name]()
    if 0 in values.shape:
        raise InputError("The matrix has no cells or no genes.")
    require_shape(*values.shape)
    table = from_frame(cells.reset_index(drop=True).set_axis(range(1, len(cells) + 1)))
    try:
        return make_matrix(
            request,
            [label(gene) or f"gene {i + 1}" for i, gene in enumerate(genes.index)],
            _canonical(values),
            request.groups(table),
            request.sizes(table),
            place=lambda i, j: f"Cell {label(cells.index[i])!r}, gene {genes.index[j]!r} of {name}",
            whole=True,
        )
    except NotCountsError as error:
        others = {other: load for other, load in layers.items() if other != name}
        raise InputError(f"{error} {_advice(others)}".strip()) from None


def _advice(layers: Layers) -> str:
    """Name the layers that hold counts."""
    found = []
    for name, load in layers.items():
        try:
            check_and_measure(_canonical(load()[0]), lambda *_: "", "")
        except NotCountsError:
            continue
        found.append(f"--layer {name}")
    if found:
        return f"Counts are in another layer: give {' or '.join(found)}."
    return "No other layer holds counts." if layers else ""


def _canonical(values: Any) -> Any:
    """A dense array, or a CSR or CSC array with sorted indices that shares the given storage."""
    from scipy import sparse

    if hasattr(values, "to_memory"):
        values = values.to_memory()
    if not sparse.issparse(values):
        return np.asarray(values)
    if values.format not in ("csr", "csc"):
        values = values.tocsr()
    values.sum_duplicates()
    return sparse.csr_array(values) if values.format == "csr" else sparse.csc_array(values)
