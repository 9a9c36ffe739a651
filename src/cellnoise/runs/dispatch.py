"""Share genes out among workers, in tasks whose size follows the genes' cost."""

import itertools
import pickle
import uuid
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from functools import partial
from typing import NamedTuple

import cloudpickle

from cellnoise.data.observation import Observation
from cellnoise.runs.batch import Batch
from cellnoise.runs.executors import Workers
from cellnoise.runs.isolation import Lost, abandon, call_in_child
from cellnoise.runs.task import Job

TASK_SECONDS = 1.0  # Tasks are sized to take this long, and hand back what is left at twice this.
TASK_GENES = 500
# A slow gene must not hold up the others in its task. After so long, each starts again alone.
SHARED_SECONDS = 5.0
# Where one gene was that slow, more are likely: so many of the next go one to a task.
WARY_GENES = 1000
# A gene has hung after twice its budget and this, which leaves time to compile kernels.
GRACE_SECONDS = 180.0


class Task(NamedTuple):
    observations: list[Observation]
    second_try: bool = False


class Backlog:
    """The genes that no worker has, and how many of them make a task."""

    def __init__(self, observations: Iterable[Observation], count: int) -> None:
        self._unread, self._unread_count = iter(observations), count
        self._handed_back: deque[Observation] = deque()
        self._lost: deque[Task] = deque()
        self._size, self._wary = 1, 0

    def __len__(self) -> int:
        return self._unread_count + len(self._handed_back) + len(self._lost)

    def take(self, in_flight: int) -> Task:
        """The next task. Tasks shrink towards the end, so that workers finish together."""
        if self._lost:
            return self._lost.popleft()
        size = 1 if self._wary else max(1, min(self._size, len(self) // in_flight))
        self._wary = max(0, self._wary - 1)
        genes = [self._handed_back.popleft() for _ in range(min(size, len(self._handed_back)))]
        self._unread_count -= size - len(genes)
        return Task([*genes, *itertools.islice(self._unread, size - len(genes))])

    def learn(self, task: Task, done: int, seconds: float) -> None:
        """Take back what a task left undone, and size the next by its pace."""
        self._handed_back += task.observations[done:]
        self._size = int(min(done * TASK_SECONDS / max(seconds, 1e-6), 8 * done, TASK_GENES))
        if seconds >= SHARED_SECONDS:
            self._wary = WARY_GENES

    def retry(self, task: Task) -> None:
        """Run each gene of a lost task alone, to find which was at fault, if any."""
        alone = len(task.observations) == 1
        self._lost += [Task([each], second_try=alone) for each in task.observations]


def dispatch(
    job: Job, observations: Iterable[Observation], count: int, workers: Workers
) -> Generator[list[Batch], None, None]:
    """Yield the newly finished genes, if any, at least twice a second. Closing stops the work."""
    backlog, owner = Backlog(observations, count), uuid.uuid4().hex
    hang_seconds = 2 * job.settings.max_seconds + GRACE_SECONDS
    running: dict[Future, Task] = {}

    def submit(task: Task) -> Future:
        call = cloudpickle.dumps(partial(job.fit, task.observations, 2 * TASK_SECONDS))
        seconds = hang_seconds if len(task.observations) == 1 else SHARED_SECONDS
        return workers.executor.submit(call_in_child, call, seconds, owner)

    def settle(task: Task, reply: bytes | Lost) -> Iterator[Batch]:
        first, alone = task.observations[0], len(task.observations) == 1
        if not isinstance(reply, Lost):
            batch, seconds = pickle.loads(reply)
            backlog.learn(task, len(batch), seconds)
            yield batch
        elif alone and reply.overran:
            reason = f"Stopped after {hang_seconds:g} s, far past its time budget."
            yield job.failure(first, "timeout", reason, seconds=hang_seconds)
        elif task.second_try:
            reason = f"Its process died twice ({reply.cause}). It may have run out of memory."
            yield job.failure(first, "crashed", reason)
        else:
            backlog.retry(task)

    try:
        while backlog or running:
            in_flight = 2 * workers.count()  # Each worker has one task, and one waiting.
            while backlog and len(running) < in_flight:
                task = backlog.take(in_flight)
                running[submit(task)] = task
            finished: list[Batch] = []
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                finished += settle(running.pop(future), _reply(future, workers))
            yield finished
    except BaseException:
        abandon(owner)
        for future in running:
            future.cancel()
        raise


def _reply(future: Future, workers: Workers) -> bytes | Lost:
    try:
        return future.result()
    except workers.deaths:
        return Lost(False, "with the cluster's worker")
    except CancelledError as error:
        raise ConnectionError(
            "The cluster or executor closed before the run finished. Genes saved in a result"
            " folder are kept, and the same command resumes."
        ) from error
