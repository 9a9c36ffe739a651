"""A batch as a netCDF-4 file. docs/result-folder.md describes the format."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5netcdf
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
    with h5netcdf.File(buffer, "w") as file:
        file.attrs["format_version"] = provenance["format_version"]
        file.attrs["provenance"] = json.dumps(provenance)
        file.dimensions["gene"] = len(batch)
        file.create_variable("record", ("gene",), data=np.array(batch.records, h5py.string_dtype()))
        for number, (layout, stack) in enumerate(batch.stacks.items()):
            group = file.create_group(f"{_plain_name(layout.table, 'table')}-{number}")
            group.attrs["layout"] = json.dumps(layout._asdict())
            group.dimensions = {"table-gene": len(stack.genes), "table-row": stack.lengths.sum()}
            group.create_variable("gene-index", ("table-gene",), data=stack.genes)
            group.create_variable("row-count", ("table-gene",), data=stack.lengths)
            for (name, dtype), values in zip(_variables(layout), stack.columns, strict=True):
                _write_column(group, name, dtype, values)
    return buffer.getbuffer()


@contextmanager
def open_batch(path: Path, provenance: Provenance) -> Iterator[Batch]:
    """A batch of this run, whose columns stay on disk until they are sliced."""
    try:
        # h5py opens a variable several times faster than h5netcdf does.
        with h5py.File(path, "r", locking=False) as file:
            require_known_format(file.attrs["format_version"], path)
            require_same_run(json.loads(file.attrs["provenance"]), provenance, path)
            groups = [file[name] for name in file if name not in ("gene", "record")]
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


def _write_column(group: h5netcdf.Group, name: str, dtype: str, values: np.ndarray) -> None:
    if dtype in TEXT:
        texts = values.tolist()
        labels = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        codes = np.fromiter(map(labels.__getitem__, texts), np.int32, len(texts))
        variable = group.create_variable(name, ("table-row",), data=codes)
        variable.attrs["labels"] = json.dumps(list(labels), default=str)
    else:
        stored = values.astype(STORED_AS.get(dtype, dtype), copy=False)
        group.create_variable(name, ("table-row",), data=stored)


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
