"""The program that a worker runs: it calls the functions that its parent sends."""

import contextlib
import faulthandler
import gc
import importlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from arena.errors import BadInput, Forfeit
from arena.game.engine.options import Options
from arena.native import cache
from arena.portability import prepare_streams
from arena.workers import systems
from arena.workers.pulse import Pulse
from arena.workers.status import Slot, shared_status

_LOOK_EVERY = 0.1  # seconds


class Parent:
    """The worker's end of the connection. Each function that it calls gets this first."""

    def __init__(self, connection: Connection, status: np.ndarray) -> None:
        self.status, self._connection, self._sending = status, connection, threading.RLock()
        self.options = Options(
            turn=status[: Slot.REAL_ROUND], real_round=status[Slot.REAL_ROUND :][:1]
        )

    def send(self, kind: str, content: object) -> None:
        with self._sending:
            self._connection.send((kind, content))

    def allow_dealing(self, seconds: float) -> None:
        self.status[Slot.DEALING_SECONDS] = seconds

    @contextlib.contextmanager
    def off_the_clock(self) -> Iterator[None]:
        self.status[Slot.OFF_THE_CLOCK] += 1
        try:
            yield
        finally:
            self.status[Slot.OFF_THE_CLOCK] -= 1

    @contextlib.contextmanager
    def compiling(self, subject: str) -> Iterator[None]:
        self.send("compiling", subject)
        try:
            yield
        finally:
            self.send("compiled", subject)


def main() -> None:
    module, pid, handle, shared = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])
    parent_runs, connection = systems.follow_parent(pid), systems.inherited_connection(handle)
    descriptor = os.open(shared, os.O_RDWR | os.O_APPEND | systems.SHARED_FILE_FLAGS)
    with contextlib.suppress(OSError):  # where it can go now, not even a kill leaves it behind
        shared.unlink()
    faulthandler.enable(descriptor, all_threads=False)
    prepare_streams()
    parent = Parent(connection, np.frombuffer(shared_status(descriptor), np.int64))
    cache.while_compiling, cache.while_loading = parent.compiling, parent.off_the_clock
    threading.Thread(target=_keep_watch, args=(parent, parent_runs), daemon=True).start()
    parent.send("started", os.getpid())
    importlib.import_module(module)
    cache.warm_up()  # every game needs machine code
    gc.freeze()
    gc.enable()
    while True:
        try:
            function, arguments = connection.recv()
        except (EOFError, ConnectionError):
            return
        try:
            answer = "returned", function(parent, *arguments)
        except (BadInput, Forfeit, OSError) as error:
            answer = "raised", error
        parent.send(*answer)


def _keep_watch(parent: Parent, parent_runs: Callable[[], bool]) -> None:
    pulse = Pulse()
    while parent_runs():
        time.sleep(_LOOK_EVERY)
        parent.status[Slot.PULSE] += pulse.has_moved_on()
        if parent.status[Slot.PLACE_WANTED]:
            parent.status[Slot.PLACE_WANTED] = 0
            parent.send("place", pulse.place())
    os._exit(1)
