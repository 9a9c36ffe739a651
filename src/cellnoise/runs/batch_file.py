"""A batch as a netCDF-4 file. docs/result-folder.md describes the format.

It is written and read with h5py, which takes a fifth of h5netcdf's time for each variable.
"""

import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from cellnoise.errors import InputError
from cellnoise.runs.batch import Batch, Layout, Stack
from cellnoise.runs.provenance import Provenance, require_known_format, require_same_run

TEXT = ("U", "object")
# netCDF lacks these types. Each is stored as one that holds all its values.
STORED_AS = {"bool": "int8", "float16": "float32"}


def encode(batch: Batch, provenance: Provenance) -> memoryview:
    """The file's bytes. They are made in memory, since HDF5 cannot recover from a full disk."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", track_order=True) as file:
        file.attrs["format_version"] = provenance["format_version"]
        file.attrs["provenance"] = json.dumps(provenance)
        _write_along(file, "gene", {"record": np.array(batch.records, h5py.string_dtype())})
        for number, (layout, stack) in enumerate(batch.stacks.items()):
            name = f"{_plain_name(layout.table, 'table')}-{number}"
            _write_stack(file.create_group(name, track_order=True), layout, stack)
    return buffer.getbuffer()


@contextmanager
def open_batch(
    path: Path, provenance: Provenance, tables: Collection[str] | None = None
) -> Iterator[Batch]:
    """A batch of this run, with these tables or all. Columns stay on disk until they are sliced."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            require_known_format(file.attrs["format_version"], path)
            require_same_run(json.loads(file.attrs["provenance"]), provenance, path)
            wanted = "" if tables is None else tuple(_plain_name(t, "table") + "-" for t in tables)
            groups = [file[name] for name in file if "-" in name and name.startswith(wanted)]
            yield Batch(file["record"].asstr()[:].tolist(), dict(map(_open_stack, groups)))
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path} cannot be read as a batch of results ({error}). If it is damaged, move it"
            " out of the folder: the command that made the folder then fits its genes again."
        ) from error


def _plain_name(name: str, otherwise: str) -> str:
    return name if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name) else otherwise


def _variables(layout: Layout) -> Iterator[tuple[str, str]]:
    """Each column's name in the file, and its dtype. Only the format's own names have a hyphen."""
    for number, (name, dtype) in enumerate(zip(layout.columns, layout.dtypes, strict=True)):
        yield _plain_name(name, f"column-{number}"), dtype


def _write_stack(group: h5py.Group, layout: Layout, stack: Stack) -> None:
    group.attrs["layout"] = json.dumps(layout._asdict())
    _write_along(group, "table-gene", {"gene-index": stack.genes, "row-count": stack.lengths})
    columns, labels = {}, {}
    for (name, dtype), values in zip(_variables(layout), stack.columns, strict=True):
        if dtype in TEXT:
            texts = values.tolist()
            labels[name] = {text: code for code, text in enumerate(dict.fromkeys(texts))}
            columns[name] = np.fromiter(map(labels[name].__getitem__, texts), np.int32, len(texts))
        else:
            columns[name] = values.astype(STORED_AS.get(dtype, dtype), copy=False)
    _write_along(group, "table-row", columns)
    for name, codes in labels.items():
        group[name].attrs["labels"] = json.dumps(list(codes), default=str)


def _write_along(group: h5py.Group, dimension: str, variables: dict[str, np.ndarray]) -> None:
    """Vectors of one length, on a dimension as netCDF-4 stores it: an HDF5 dimension scale."""
    length = len(next(iter(variables.values()), ()))
    scale = group.create_dataset(dimension, (length,), "f4")
    scale.make_scale(f"This is a netCDF dimension but not a netCDF variable.{length:10}")
    for name, values in variables.items():
        h5py.h5ds.attach_scale(group.create_dataset(name, data=values).id, scale.id, 0)


def _open_stack(group: h5py.Group) -> tuple[Layout, Stack]:
    stored = json.loads(group.attrs["layout"])
    layout = Layout(stored["table"], tuple(stored["columns"]), tuple(stored["dtypes"]))
    columns = [_StoredColumn(group, name, dtype) for name, dtype in _variables(layout)]
    return layout, Stack(group["gene-index"][:], group["row-count"][:], columns)


@dataclass(frozen=True)
class _StoredColumn:
    group: Any
    name: str
    dtype: str

    def __getitem__(self, rows: slice) -> np.ndarray:
        variable = self.group[self.name]
        if self.dtype in TEXT:
            return np.array(json.loads(variable.attrs["labels"]), self.dtype)[variable[rows]]
        return variable[rows].astype(self.dtype, copy=False)
