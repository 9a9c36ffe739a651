"""Open delimited text, a workbook or a DataFrame as a Table."""

import csv
import gzip
import io
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd

from cellnoise.data import entries
from cellnoise.data.header import COMMENT, find_header
from cellnoise.data.limits import MAX_CELLS, MAX_TABLE_BYTES, MAX_TABLE_ENTRIES, require_at_most
from cellnoise.data.table import Table
from cellnoise.errors import InputError, unknown

WORKBOOKS = (".xls", ".xlsx", ".xlsm", ".xlsb", ".ods")
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = "\t;|, "
# The header and the separator are judged from this many rows, or characters if those come first.
HEAD_ROWS, HEAD_CHARACTERS = 100, 200_000
_GAPS = sorted({spell(gap) for gap in entries.MISSING for spell in (str, str.upper)} | {"NaN"})
# A quoted entry, such as a heading that Excel wrapped, may hold line breaks.
_LINE = re.compile(r'(?m)^(?:(?<![^,;\t\n])"[^"]{0,200}"|[^"\n]+|")*+')
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def open_table(
    source: Any, notes: list[str], *, sheet: str | None = None, decimal: str | None = None
) -> Table:
    """Read a path or a DataFrame. What is left out is added to `notes`."""
    if isinstance(source, pd.DataFrame | pd.Series):
        table = from_frame(pd.DataFrame(source), decimal)
    else:
        path = existing(source)
        with readable("a table"):
            if path.suffix.lower() in WORKBOOKS:
                table = _from_workbook(path, sheet, decimal, notes)
            else:
                table = _from_text(read_text(path), decimal)
        table = _without_footer(table, notes)
    if not len(table):
        raise InputError("The table has no rows of data.")
    return table


def existing(source: Any) -> Path:
    try:
        path = Path(source).expanduser()
    except TypeError:
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give a path, a DataFrame or an AnnData."
        ) from None
    with readable("a file"):
        if not path.exists():
            raise InputError(f"There is no file {str(path)!r}.")
    return path


@contextmanager
def readable(kind: str) -> Iterator[None]:
    """Report a library's failure on a damaged file, whichever exception it chooses."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError("There is not enough memory to read it.") from None
    except Exception as error:
        raise InputError(f"It cannot be read as {kind}: {str(error).strip()}") from error


def read_text(path: Path) -> str:
    """The text of a file that may be gzipped, with \\n ending each line."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        if file.seekable():
            file.seek(MAX_TABLE_BYTES)
            if file.read(1):
                raise InputError(
                    f"The limit for a table is {MAX_TABLE_BYTES:,} bytes. Save it as .h5ad."
                )
            file.seek(0)
        # Digits say nothing of a language, so the first encoding that fits is taken unscored.
        decoded = charset_normalizer.from_bytes(
            file.read(), cp_isolation=ENCODINGS, steps=1, chunk_size=1, threshold=math.inf
        ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError("It holds bytes that are not UTF-8 text. Save it as CSV UTF-8 or .xlsx.")
    return str(decoded).replace("\r\n", "\n").replace("\r", "\n")


def from_frame(frame: pd.DataFrame, decimal: str | None = None) -> Table:
    """An index of names becomes the first column; one that only numbers the rows does not."""
    if frame.index.dtype.kind not in "iu" or frame.index.name is not None:
        frame = frame.rename_axis([name or "" for name in frame.index.names])
        frame = frame.reset_index(allow_duplicates=True)
    numbered = isinstance(frame.columns, pd.RangeIndex)
    header = ["" if numbered else entries.label(name) for name in frame.columns]
    return Table([re.sub(r"^Unnamed: \d+$", "", name) for name in header], frame, decimal)


def _from_text(text: str, decimal: str | None) -> Table:
    require_at_most(text.count("\n"), MAX_CELLS + HEAD_ROWS, "rows")
    lines = _first_lines(text)
    separator = _separator(lines, decimal)
    rows = [_split(line, separator) for line in lines]
    header, start = find_header(rows)
    data = [row for row in rows[start:] if any(row) and not re.match(COMMENT, row[0])]
    if not data:
        return Table(header, pd.DataFrame())
    width = max(map(len, [header, *data]))
    require_at_most(width * text.count("\n"), MAX_TABLE_ENTRIES, "entries")
    decimal = decimal or entries.decimal_mark(entry for row in data for entry in row)

    # Names are kept as typed, so that the genes NA and 007 survive, and so are doubtful numbers.
    worded = {i for i, name in enumerate(header) if entries.GENE.fullmatch(entries.key(name))}
    worded |= {
        i
        for row in data
        for i, entry in enumerate(row)
        if entries.number(entry) is None or (not decimal and entries.AMBIGUOUS.fullmatch(entry))
    }
    body = text[sum(len(line) + 1 for line in lines[:start]) :]
    if "#" in body or "`" in body:
        body = re.sub(f"(?m)^{COMMENT}.*", "", body)
    chunks = pd.read_csv(
        # Empty lines stand for the header, so that rows keep their numbers.
        io.BytesIO(("\n" * max(start, 1) + body).encode()),
        sep=r"\s+" if separator == " " else separator,
        names=range(width),
        dtype=dict.fromkeys(worded, object),
        na_values={i: [""] if i in worded else _GAPS for i in range(width)},
        keep_default_na=False,
        decimal=decimal or ("," if separator == ";" else "."),
        skipinitialspace=True,
        skip_blank_lines=False,
        # Each chunk has a cost for each column, so pandas' own small ones are slow on wide tables.
        low_memory=False,
        chunksize=HEAD_ROWS + 20_000_000 // width,
    )
    frame = pd.concat(chunks)
    frame.index += min(start, 1)
    if header and (spilled := frame.iloc[:, len(header) :].notna().any(axis=1)).any():
        raise InputError(
            f"Row {spilled.idxmax()} has more entries than the header has names."
            f" Is there a stray {separator!r} in it?"
        )
    return _tidy(header, frame, decimal, ".," if separator == ";" else ",")


def _first_lines(text: str) -> list[str]:
    lines: list[str] = []
    for match in islice(_LINE.finditer(text), HEAD_ROWS):
        if match.start() > HEAD_CHARACTERS and sum("#" not in line[:2] for line in lines) > 8:
            break
        lines.append(match[0])
    return lines


def _split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    row = next(
        csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True), []
    )
    return [entry.strip() for entry in row]


def _separator(lines: list[str], decimal: str | None) -> str:
    """The separator that sets numbers apart on the most lines."""
    lines = [line[:2000] for line in lines if line.strip() and not re.match(COMMENT, line)]

    def merit(separator: str) -> int:
        rows = [_split(line, separator) for line in lines if separator in line]
        return sum(len(row) > 1 and any(map(entries.is_number, row)) for row in rows)

    best = max(SEPARATORS, key=merit)
    bare = [entries.is_number(line.strip()) for line in lines]
    if best in ", " and any(bare):
        # Lines such as `1,5` or `1 500` are one column if the heading above them is one word.
        heading = lines[bare.index(True) - 1].strip()
        one_word = not bare[0] and re.fullmatch(r"[^\s,]+", heading)
        few = sum(bare) > 2 * merit(best) and "," not in heading
        if few or (sum(bare) >= merit(best) and (one_word or decimal == ",")):
            return "\t"
    return best if merit(best) else max(SEPARATORS[:-1], key="".join(lines).count)


def _from_workbook(path: Path, sheet: str | None, decimal: str | None, notes: list[str]) -> Table:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    require_at_most(size, MAX_TABLE_BYTES, "bytes in the workbook")
    with pd.ExcelFile(path, engine="calamine") as book:
        names = [str(name) for name in book.sheet_names]
        if sheet is not None:
            known = {str(i + 1): name for i, name in enumerate(names)}
            known |= {name.lower(): name for name in names}
            if str(sheet).lower() not in known:
                raise unknown("sheet", sheet, names)
            names = [known[str(sheet).lower()]]
        grids = pd.read_excel(
            book, names, header=None, dtype=object, keep_default_na=False, na_values=[""]
        )
    tables = {name: _from_grid(grid, decimal) for name, grid in grids.items()}
    with_data = [
        name
        for name, table in tables.items()
        if len(table) and not all(map(table.is_text, range(len(table.header))))
    ]
    if len(with_data) > 1:
        raise InputError(f"The sheets {entries.listed(with_data)} hold data. Choose with --sheet.")
    chosen = (with_data or names)[0]
    if len(names) > 1:
        notes.append(f"Read the sheet {chosen!r}.")
    return tables[chosen]


def _from_grid(grid: pd.DataFrame, decimal: str | None) -> Table:
    grid = grid.dropna(axis=1, how="all")
    grid = grid.set_axis(range(grid.shape[1]), axis=1).set_axis(range(1, len(grid) + 1))
    if grid.empty:
        return Table([], grid)
    rows = [list(map(entries.label, row)) for row in grid.head(HEAD_ROWS).to_numpy()]
    header, start = find_header(rows)
    body = grid.iloc[start:]
    return _tidy(header, body[~body[0].astype(str).str.match(COMMENT)].infer_objects(), decimal)


def _tidy(header: list[str], body: pd.DataFrame, decimal: str | None, marks: str = ",") -> Table:
    """Drop empty rows, repeats of the header, and empty columns that have no name."""
    header = (header + [""] * body.shape[1])[: body.shape[1]]
    table = Table(header, body, decimal, marks)
    filled = body.notna().to_numpy(copy=True)
    worded = [column for column, dtype in enumerate(body.dtypes) if dtype.kind == "O"]
    echoes = 0
    for column in worded:
        text = table.text(column)
        filled[:, column] = text != ""
        echoes = echoes + (filled[:, column] & (text == header[column]))
    rows = filled.sum(axis=1) > echoes
    columns = [i for i, name in enumerate(header) if name or filled[:, i].any()]
    if len(columns) < len(header):
        body = body.iloc[:, columns]
    return Table([header[i] for i in columns], body if rows.all() else body[rows], decimal, marks)


def _without_footer(table: Table, notes: list[str]) -> Table:
    """Drop the remarks and totals that end a table."""
    end = len(table)
    while end > 1:
        first, *rest = map(entries.label, table.body.iloc[end - 1])
        remark = (
            " " in first and entries.number(first) is None and not any(map(entries.is_number, rest))
        )
        if not (_TOTAL.fullmatch(first) or remark):
            break
        end -= 1
        notes.append(f"Left out row {table.body.index[end]}, which starts with {first!r}.")
    return Table(table.header, table.body.iloc[:end], table.decimal, table.doubtful_marks)
