"""Write a file so that it appears whole or not at all."""

import io
import os
from contextlib import suppress
from pathlib import Path

import pandas as pd

from cellnoise.data.csv_text import write_csv
from cellnoise.errors import InputError

_WRONG_PLACE = (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)


def write_whole(path: Path, content: bytes | memoryview, partial: Path | None = None) -> None:
    """The content goes to `partial` first. By default that is this process's own, beside `path`."""
    partial = partial or path.with_name(f".{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}."
        if isinstance(error, _WRONG_PLACE):
            raise InputError(message) from error
        raise OSError(error.errno, message) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def csv_bytes(table: pd.DataFrame) -> bytes:
    write_csv(table, text := io.StringIO())
    return text.getvalue().encode(errors="replace")
