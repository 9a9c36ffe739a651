"""What one entry of a table means: a number however it is spelled, a gap, or a name."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

MISSING = frozenset(
    ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nd", "n.d.", "-", "–", "—")
)
GENE = re.compile(r"(gene|feature)s?(_?(name|symbol|id)s?)?|symbol|target")
CELL = re.compile(r"cells?_?(id|name|number|no|nr|num|index|barcode)|cell|barcodes?")

# 1,234 and 1.234 are each either about one or about a thousand.
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")


def label(entry: Any) -> str:
    """An entry as a name. A whole number is the same name whether stored as 10 or as 10.0."""
    if isinstance(entry, float):
        return "" if math.isnan(entry) else f"{entry:.15g}"
    return "" if entry is None else unicodedata.normalize("NFC", str(entry)).strip()


def key(name: str) -> str:
    """A column's name without its case, spaces and punctuation: "mRNA mean" is mrna_mean."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def number(text: str, decimal: str = ".") -> float | None:
    """The value of stripped text: NaN for a gap, and None for anything but a number."""
    if text.isdecimal():
        return float(text)
    if text.lower() in MISSING:
        return math.nan
    text = unicodedata.normalize("NFKC", text).replace("−", "-").removeprefix("'")
    grouped = _GROUPED.fullmatch(text)
    if grouped and not (AMBIGUOUS.fullmatch(text) and grouped[1] == decimal):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else None


def is_number(text: str) -> bool:
    return text.lower() not in MISSING and number(text) is not None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of the first number that leaves no doubt about it."""
    for text in texts:
        if ("," in text or "." in text) and is_number(text) and not AMBIGUOUS.fullmatch(text):
            if grouped := _GROUPED.fullmatch(text):
                return grouped[2] or ("," if grouped[1] == "." else ".")
            return "," if "," in text else "."
    return None


def unique(names: Iterable[str]) -> list[str]:
    """Names with -1, -2, … added to repeats, as AnnData does."""
    result = list(names)
    taken = set(result)
    repeats: dict[str, int] = {}
    for position, name in enumerate(result):
        if name in repeats:
            while result[position] in taken:
                repeats[name] += 1
                result[position] = f"{name}-{repeats[name]}"
            taken.add(result[position])
        repeats.setdefault(name, 0)
    return result


def lookalikes(names: Iterable[str]) -> list[str]:
    """The names that differ from another only in case, width or a closing full stop."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        folded = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        spellings.setdefault(folded, []).append(name)
    return [name for alike in spellings.values() if len(alike) > 1 for name in alike]


def listed(names: Iterable[str], most: int = 6) -> str:
    """The first few names, for a message."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
