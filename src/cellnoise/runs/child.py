"""The program that `isolation` starts: it runs the pickled calls that come on standard input.

It is run by its path and imports only the standard library, since it learns from each request
where its parent finds modules. Its arguments name modules to import at once, from the usual places.
"""

import faulthandler
import importlib
import os
import pickle
import queue
import sys
import threading
from contextlib import suppress

IDLE_SECONDS = 60


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a call prints goes to standard error, not among the replies.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    requests: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    for module in sys.argv[1:]:
        with suppress(Exception):  # The first call that needs it reports the failure.
            importlib.import_module(module)
    while True:
        sys.path[:], pickled_call, seconds = requests.get(timeout=IDLE_SECONDS)
        try:
            call = pickle.loads(pickled_call)
            # This watchdog needs no interpreter lock, so it also ends a loop in compiled code.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            reply = (pickle.dumps(call(), pickle.HIGHEST_PROTOCOL), "")
        except Exception as error:
            reply = (b"", f"{type(error).__name__}: {error}")
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)
        replies.flush()


def _listen(requests: queue.SimpleQueue) -> None:
    """Standard input closes when the parent ends, however it ends. This process then ends too."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


if __name__ == "__main__":
    with suppress(queue.Empty, BrokenPipeError):
        serve()
    os._exit(0)
