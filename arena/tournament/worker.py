"""The process that runs players' code. `supervisor` starts it, and watches it from outside."""

import contextlib
import ctypes
import faulthandler
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from arena.errors import BadInput
from arena.game.loop import ENGINE
from arena.game.options import Options
from arena.native import cache
from arena.tournament.status import COMPILING, EXTRA_SECONDS, REAL_ROUND, STEP, status_array

_REPORT_EVERY = 0.25  # seconds; no more finished work than this waits to be stored
_PR_SET_PDEATHSIG = 1


def serve(parent: int, channel: int, status_file: int, trace_file: int) -> None:
    _die_with(parent)
    faulthandler.enable(trace_file, all_threads=False)
    connection, status = Connection(channel), status_array(status_file)
    cache.while_compiling = lambda subject: _compiling(connection, status, subject)
    cache.warm_up()
    connection.send(("ready", None))
    with contextlib.suppress(EOFError):
        roster = connection.recv()
        sys.path += [folder for folder in roster.import_path if folder not in sys.path]
        while True:
            job = connection.recv()
            try:
                _run(job, roster, connection, status)
            except (
                BadInput,
                OSError,
            ) as error:  # a wrong parameter or a full disk ends the tournament
                connection.send(("error", error))


def _run(job: Any, roster: Any, connection: Connection, status: np.ndarray) -> None:
    results, reported, home = [], time.monotonic(), os.open(".", os.O_RDONLY)
    errors, filters = np.geterr(), list(warnings.filters)

    def allow(seconds: float) -> None:
        status[EXTRA_SECONDS] = seconds

    options = Options(turn=status[:REAL_ROUND], real_round=status[REAL_ROUND:STEP])
    for result in job.run(roster, options, allow):
        status[:2] = ENGINE, 0
        status[STEP] += 1
        os.fchdir(home)  # what a player changed for itself must not reach the next
        np.seterr(**errors)
        warnings.filters[:] = filters  # type: ignore[index]
        results.append(result)
        if time.monotonic() - reported > _REPORT_EVERY:
            connection.send(("results", results))
            results, reported = [], time.monotonic()
    os.close(home)
    connection.send(("done", results))


@contextlib.contextmanager
def _compiling(connection: Connection, status: np.ndarray, subject: str) -> Iterator[None]:
    connection.send(("compiling", subject))
    status[COMPILING] = 1
    try:
        yield
    finally:
        status[COMPILING] = 0


def _die_with(parent: int) -> None:
    if sys.platform == "linux":  # this works even while a player holds the interpreter's lock
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    import arena.tournament.jobs  # noqa: F401  (so that "ready" means ready)

    serve(*map(int, sys.argv[1:]))
