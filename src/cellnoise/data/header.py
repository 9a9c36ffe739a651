"""Tell a table's header from the titles and comments above it and the data below."""

import re

from cellnoise.data.entries import CELL, GENE, MISSING, is_number, key

COMMENT = r"[ \t]*\"?(?:#(?!N/A|DIV/0|VALUE!|REF!|NUM!)|```)"


def find_header(rows: list[list[str]]) -> tuple[list[str], int]:
    """The names of the columns, or [] if there are none, and the position of the first data row.

    Args:
        rows: The table's first rows, with their entries stripped.
    """
    comments = {i for i, row in enumerate(rows) if row and re.match(COMMENT, row[0])}
    used = [i for i, row in enumerate(rows) if any(row) and i not in comments]
    numeric = [i for i in used if any(map(is_number, rows[i]))]
    if not numeric:
        top = max(used, key=lambda i: _filled(rows[i]), default=None)
        return ([], len(rows)) if top is None else (rows[top], top + 1)

    width = max(_extent(rows[i]) for i in numeric)
    usual = sorted(_filled(rows[i]) for i in numeric)[len(numeric) // 2]
    first = next(i for i in numeric if _filled(rows[i]) >= usual - 1)
    # A title fills only its first entry; a header may lack only the name of the row labels.
    worded = [
        i
        for i in used
        if i < first
        and i not in numeric
        and _filled(rows[i]) >= usual - 1
        and _extent(rows[i]) >= min(width, 2)
    ]
    if worded:
        top = max(worded, key=lambda i: (*_merit(rows[i], width), i))
        return _aligned(rows[top], [rows[i] for i in numeric if i > top]), top + 1

    below = [rows[i] for i in numeric if i > first]
    if below and _names_columns(rows[first], below):
        return _aligned(rows[first], below), first + 1
    # NumPy and many instruments write the header as the last comment.
    if first - 1 in comments and _extent(rows[first - 1]) == width:
        name = re.sub(COMMENT, "", rows[first - 1][0], count=1).strip()
        if name.count(" ") < 2:
            return [name, *rows[first - 1][1:]], first
    return [], numeric[0]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _extent(row: list[str]) -> int:
    return max((position + 1 for position, entry in enumerate(row) if entry), default=0)


def _has_label_name(row: list[str]) -> bool:
    return any(GENE.fullmatch(key(name)) or CELL.fullmatch(key(name)) for name in row[:20])


def _merit(row: list[str], width: int) -> tuple[int, bool]:
    return min(sum(entry.lower() not in MISSING for entry in row), width), _has_label_name(row)


def _names_columns(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row with numbers in it is a header, such as `gene,1,2,3` or `,0,1,2`."""
    if not row[0] and all(other[0] for other in below) and (len(row) > 2 or _is_word(below[0][0])):
        return all(row[1 : _extent(row)])
    numbered = len(row) >= 5 and row == [str(position) for position in range(len(row))]
    above_numbers = (name for name, entry in zip(row, below[0], strict=False) if is_number(entry))
    return numbered or _has_label_name(row) or any(map(_is_word, above_numbers))


def _is_word(entry: str) -> bool:
    """Whether an entry is a name, unlike a gap or a mistyped number."""
    return entry[:1].isalpha() and entry.lower() not in {*MISSING, "inf"} and " " not in entry


def _aligned(header: list[str], below: list[list[str]]) -> list[str]:
    """R writes no entry above the row names, which leaves the header one short."""
    short = all(len(row) == len(header) + 1 for row in below) and any(row[-1] for row in below)
    row_names = all(row[0] == str(i + 1) or not is_number(row[0]) for i, row in enumerate(below))
    return ["", *header] if short and row_names and not _has_label_name(header[:1]) else header
