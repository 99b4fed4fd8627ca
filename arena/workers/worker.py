"""The parent's handle on one worker process."""

import contextlib
import subprocess
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

from arena.workers.failures import Place, WorkerFailure, death, place_in_dump
from arena.workers.launch import Launch, start
from arena.workers.status import STATUS_BYTES, Slot, real_round
from arena.workers.watch import Limits, Watch

if TYPE_CHECKING:
    from arena.workers.child import Parent

# Hears each message's kind and content, and ("", None) whenever the worker is silent for a moment.
Listener = Callable[[str, object], None]
Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")
_POLL = 0.05  # seconds


class Worker:
    """It starts at once, so that it warms up while its caller does."""

    def __init__(self, limits: Limits, launch: Launch, module: str) -> None:
        self._limits, self._pid, self._process = limits, 0, start(launch, module)
        self.status, self._connection = self._process.status, self._process.connection

    def call(
        self,
        listener: Listener,
        function: Callable[["Parent", *Arguments], Answer],
        *arguments: *Arguments,
    ) -> Answer:
        """Return what the function returns in the worker. After a `WorkerFailure` it is closed."""
        self._wait_until_started(listener)
        for slot in Slot:
            self.status[slot] = 0
        watch, looked = Watch(self._pid, self._limits), time.monotonic()
        with contextlib.suppress(ConnectionError):  # the loop below finds out why
            self._connection.send((function, arguments))
        try:
            while True:
                kind, content = self._receive()
                if kind == "returned":
                    return content
                if kind == "raised":
                    raise content
                listener(kind, content)
                if time.monotonic() - looked > _POLL / 2:
                    watch.look(self.status)
                    looked = time.monotonic()
        except WorkerFailure as failure:
            failure.round, failure.step = real_round(self.status), self.status[Slot.STEP]
            failure.is_in_batch = bool(self.status[Slot.BATCH])
            failure.place = self._place(listener)
            self.close()
            raise

    def _wait_until_started(self, listener: Listener) -> None:
        try:
            while not self._pid:
                listener("", None)
                self._pid = self._receive()[1]  # on Windows, `Popen` may know only a launcher's
        except WorkerFailure as failure:
            self.close()
            raise ChildProcessError(f"a worker could not start: {failure.what}") from None

    def _receive(self) -> tuple[str, Any]:
        """The content is whatever the worker pickled."""
        try:
            if self._connection.poll(_POLL):
                return self._connection.recv()
            # A process that a player started may keep the pipe open after the worker's death.
            if self._process.popen.poll() is None or self._connection.poll():
                return "", None
        except (EOFError, OSError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.popen.wait(5)
        failure = death(self._process.popen.returncode or 0, self.status[Slot.ROLE])
        failure.metric = self.status[Slot.METRIC]
        raise failure

    def _place(self, listener: Listener) -> Place | None:
        """Ask where it is. It cannot answer if it is dead, or held up in native code."""
        self.status[Slot.PLACE_WANTED] = 1
        deadline = time.monotonic() + 1
        with contextlib.suppress(WorkerFailure):
            while time.monotonic() < deadline:
                kind, content = self._receive()
                if kind == "place":
                    return content
                if kind == "read":  # the forfeit may depend on it
                    listener(kind, content)
        self._process.file.seek(STATUS_BYTES)
        return place_in_dump(self._process.file.read())

    def finish(self) -> None:
        """Give it a moment to end as a program does, flushing the files that players wrote."""
        self._connection.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.popen.wait(2)
        self.close()

    def close(self) -> None:
        self._process.close()
