"""Where tasks run: on this machine's cores, on the user's executor, or on a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import loky

from cellnoise.errors import InputError, import_extra


@dataclass(frozen=True)
class Workers:
    """An executor, and what the dispatcher needs to know of it.

    Attributes:
        count: How many tasks can run at once just now.
        deaths: The errors by which it says that a task's worker died, and that it lives on itself.
    """

    executor: Executor
    count: Callable[[], int]
    deaths: tuple[type[Exception], ...] = ()


@contextmanager
def open_workers(jobs: int | None, executor: Any, scheduler: str | None) -> Iterator[Workers]:
    """The workers that these options name. An executor or client that was given stays open."""
    if jobs is not None and (not isinstance(jobs, Integral) or jobs < 1):
        raise InputError(f"jobs must be a whole number, 1 or more, not {jobs!r}.")
    if executor is not None and scheduler is not None:
        raise InputError("Give an executor or a scheduler's address, not both.")
    count = jobs or loky.cpu_count()  # This heeds affinity masks and containers' quotas.
    if scheduler is not None:
        with _connect(scheduler) as client:
            yield _dask_workers(client, jobs)
    elif executor is None:
        # Each thread only waits on a child process, which does the work.
        with ThreadPoolExecutor(count) as threads:
            yield Workers(threads, lambda: count)
    elif isinstance(executor, Executor):
        yield Workers(executor, lambda: count)
    elif hasattr(executor, "get_executor"):
        yield _dask_workers(executor, jobs)
    else:
        raise InputError(
            f"executor must be a concurrent.futures Executor or a Dask Client, not {executor!r}."
        )


def _connect(address: str) -> Any:
    distributed = import_extra("distributed", "dask")
    try:
        return distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from error


def _dask_workers(client: Any, jobs: int | None) -> Workers:
    from distributed import KilledWorker

    @lru_cache(maxsize=1)
    def threads_during(second: int) -> int:
        """Workers come and go, and there may be none yet."""
        return max(jobs or 1, client.scheduler_info(n_workers=0)["total_threads"])

    executor = client.get_executor(pure=False)
    return Workers(executor, lambda: threads_during(int(time.monotonic())), (KilledWorker,))
