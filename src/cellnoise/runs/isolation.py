"""Run a call in a child process, so that a crash or a hang costs that call and nothing else.

A process pool cannot do this. One death breaks the whole pool, a running call cannot be stopped,
and Dask's workers may not start one. A plain subprocess works under any executor, and never imports
the user's script. Children are kept for a minute, so the next call finds its kernels loaded.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM")
}

_lock = threading.Lock()
_idle: dict[int, list[subprocess.Popen]] = defaultdict(list)  # by process id, in case of a fork
_busy: dict[subprocess.Popen, str] = {}
_abandoned: set[str] = set()


class Lost(NamedTuple):
    """A call that gave no answer: it ran out of time, or its process ended for the given cause."""

    overran: bool
    cause: str


def call_in_child(pickled_call: bytes, seconds: float, owner: str) -> bytes | Lost:
    """The pickled value of a call that may take so many seconds. See `abandon` for `owner`."""
    with _lock:
        if owner in _abandoned:
            return Lost(False, "abandoned")
        child: Any = _idle_child() or _new_child()
        _busy[child] = owner
    start = time.monotonic()
    try:
        pickle.dump((sys.path, pickled_call, seconds), child.stdin)
        child.stdin.flush()
        value, error = pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        code = _end(child)
        cause = f"signal {-code}" if code < 0 else f"exit status {code}"
        return Lost(code == 1 and time.monotonic() - start >= seconds, cause)
    except KeyboardInterrupt:  # in the worker of a user's process pool
        _end(child)
        raise
    finally:
        with _lock:
            del _busy[child]
    _idle[os.getpid()].append(child)
    if error:
        raise RuntimeError(f"A worker could not load its task. {error}")
    return value


def start_early(module: str) -> None:
    """Start a child now, so that it imports this module while the caller does something else."""
    _idle[os.getpid()].append(_new_child(module))


def abandon(owner: str) -> None:
    """Stop this owner's calls in this process, and refuse any that are still to come."""
    with _lock:
        _abandoned.add(owner)
        for child in [child for child, its_owner in _busy.items() if its_owner == owner]:
            child.kill()


def _new_child(*modules: str) -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("child.py"), *modules],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ONE_THREAD,
        start_new_session=True,  # Ctrl-C is for the parent to handle.
    )


def _idle_child() -> subprocess.Popen | None:
    idle = _idle[os.getpid()]
    while idle:
        if (child := idle.pop()).poll() is None:
            return child
        _end(child)
    return None


def _end(child: subprocess.Popen) -> int:
    with suppress(OSError), child:  # Leaving closes its pipes, and waits for it.
        child.kill()
    return child.wait()


@atexit.register
def _end_idle_children() -> None:
    while child := _idle_child():
        _end(child)
