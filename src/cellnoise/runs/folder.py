"""The result folder: whose it is, and writing to it so that a crash leaves only whole files."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import filelock

from cellnoise.data.observation import Key
from cellnoise.errors import InputError
from cellnoise.runs import batch_file
from cellnoise.runs.batch import Batch, Packer
from cellnoise.runs.provenance import Provenance, require_known_format, require_same_run
from cellnoise.runs.writing import write_whole

MANIFEST, POSTERIORS, LOCK, PARTIAL = "run.json", "posteriors", ".lock", ".partial"
SAVE_SECONDS = 2.0
SAVE_BYTES = 64 * 2**20


def read_manifest(folder: Path) -> tuple[Provenance, list[Key]]:
    """How the folder's run was made, and the genes asked of it."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        require_known_format(manifest["format_version"], folder)
        return manifest["provenance"], [(gene, group) for gene, group in manifest["genes"]]
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder} is not a cellnoise result folder: it has no readable {MANIFEST}."
        ) from error


def batch_paths(folder: Path) -> list[Path]:
    return sorted((folder / POSTERIORS).glob("batch-*.nc"))


@contextmanager
def claim(
    folder: Path, provenance: Provenance, keys: Sequence[Key], *, any_seed: bool = False
) -> Iterator["Writer"]:
    """Lock a new folder, or one of the same run, and add these genes to those asked of it.

    With `any_seed`, a run that is already there keeps its seed: see the writer's `provenance`.
    """
    with _locked(folder):
        if (folder / MANIFEST).exists():
            stored, asked = read_manifest(folder)
            seed = (stored if any_seed else provenance)["seed"]
            require_same_run(stored, provenance | {"seed": seed}, folder)
            provenance = stored
            if not set(asked) <= set(keys):
                keys = list(dict.fromkeys([*asked, *keys]))
        manifest = {
            "format_version": provenance["format_version"],
            "provenance": provenance,
            "genes": list(keys),
        }
        writer = Writer(folder, provenance)
        writer.write(MANIFEST, json.dumps(manifest).encode())
        (folder / POSTERIORS).mkdir(exist_ok=True)
        yield writer


class Writer:
    """Gathers finished genes, and saves them as one file every few seconds and on leaving."""

    def __init__(self, folder: Path, provenance: Provenance) -> None:
        self.folder, self.provenance = folder, provenance
        self._unsaved: list[Batch] = []
        self._saved_at = time.monotonic()
        self._number = len(batch_paths(folder))

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *_: object) -> None:
        self._save()

    def add(self, batches: Sequence[Batch]) -> None:
        """Call this often, even with nothing new: it is also the clock for saving."""
        self._unsaved += batches
        size = sum(batch.nbytes for batch in self._unsaved)
        if size >= SAVE_BYTES or time.monotonic() >= self._saved_at + SAVE_SECONDS:
            self._save()

    def write(self, name: str, content: bytes | memoryview) -> None:
        """The lock lets all files share one partial name, so that kills leave no pile of them."""
        try:
            write_whole(self.folder / name, content, self.folder / PARTIAL)
        except OSError as error:
            advice = "The genes saved so far are kept, and the same command resumes."
            raise OSError(error.errno, f"{error.strerror} {advice}") from error

    def _save(self) -> None:
        if not self._unsaved:
            return
        packer = Packer()
        for batch in self._unsaved:
            packer.add_batch(batch)
        while (self.folder / (name := f"{POSTERIORS}/batch-{self._number:06}.nc")).exists():
            self._number += 1
        self.write(name, batch_file.encode(packer.pack(), self.provenance))
        self._unsaved, self._saved_at = [], time.monotonic()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _require_empty_or_result(folder)
            stack.enter_context(filelock.FileLock(folder / LOCK, blocking=False))
        except filelock.Timeout:
            raise InputError(
                f"Another run is writing to {folder}. Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot use {folder} as a folder: {error.strerror}.") from error
        yield


def _require_empty_or_result(folder: Path) -> None:
    names = sorted({path.name for path in folder.iterdir()} - {LOCK, PARTIAL})
    if MANIFEST in names:
        read_manifest(folder)
    elif names:
        raise InputError(
            f"{folder} holds files that are not a cellnoise run's, such as {names[0]!r}."
            " Nothing was changed. Choose a new or empty folder."
        )
