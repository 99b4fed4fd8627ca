"""What a command does with a process that is arena's own, before it imports anything large."""

import atexit
import contextlib
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

# For each command that always needs a worker, the module that does its work there.
_WORKER_MODULES = {
    "run": "arena.tournament.running.games",
    "play": "arena.cli.playing",
    "check": "arena.cli.checking",
    "attack": "arena.cli.attacking",
}


@contextlib.contextmanager
def taken_over(words: Sequence[str]) -> Iterator[None]:
    # Imports and results are many objects and little garbage, and searching them takes time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Once NumPy has loaded, its BLAS threads spin idly for 0.1 s. This makes that 2²² cycles.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "22")
    if words and words[0] == "forecast":
        # A thread that is busy with Python would keep one that parses or scores waiting for 5 ms.
        sys.setswitchinterval(1e-4)
    with _interrupts_kept(), _head_start(words):
        yield


@contextlib.contextmanager
def _interrupts_kept() -> Iterator[None]:
    """A library that is interrupted as it loads may raise another error, such as `ImportError`."""
    was_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # and not ignored
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        if was_interrupted:
            raise KeyboardInterrupt from None
        raise


def _head_start(words: Sequence[str]) -> contextlib.AbstractContextManager[None]:
    if not words or words[0] not in _WORKER_MODULES or {"--help", "-h"} & set(words):
        return contextlib.nullcontext()
    from arena.workers.launch import ONE_THREAD, Launch, started_early, with_import_path

    is_tournament = words[0] == "run"
    environment = with_import_path(os.environ | ONE_THREAD if is_tournament else os.environ)
    launch = Launch(environment, Path.cwd(), reads_input=not is_tournament)
    return started_early(launch, _WORKER_MODULES[words[0]])
