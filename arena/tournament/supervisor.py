"""Runs jobs in a worker process, and turns its hangs, crashes and greed into single forfeits."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import attrs

from arena.game.loop import ROLES
from arena.tournament.records import Outcome
from arena.tournament.roster import PackedRoster
from arena.tournament.status import ROLE, STATUS_BYTES, STEP, real_round, status_array
from arena.tournament.watch import Limits, Mishap, Watch, players_line

_POLL = 0.05  # seconds
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, -signal.SIGINT)


class Stopped(Exception):
    """The tournament is over, or was interrupted."""


class Supervisor:
    """One worker at a time. It starts at once, so that it warms up while its caller does."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.stopping, self.compiling = limits, False, ""
        self._status_file, self._trace_file = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._status_file.truncate(STATUS_BYTES)
        self.status = status_array(self._status_file.fileno())
        self._spawn()

    def _spawn(self) -> None:
        ours, theirs = socket.socketpair()
        files = theirs.fileno(), self._status_file.fileno(), self._trace_file.fileno()
        self.status[:] = 0
        self._trace_file.seek(0)
        self._trace_file.truncate()
        path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)  # noqa: PTH100
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-Pu",
                    "-m",
                    "arena.tournament.worker",
                    *map(str, (os.getpid(), *files)),
                ],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what a player prints is a note, not a result
                pass_fds=files,
                env={**os.environ, **_ONE_THREAD, "PYTHONPATH": path},
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )
        self._connection = Connection(ours.detach())
        self._is_ready, self._is_fresh = False, True

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._connection.close()

    def close(self) -> None:
        self._kill()
        self._status_file.close()
        self._trace_file.close()

    def wait_until_ready(self, roster: PackedRoster) -> None:
        for attempt in range(3):
            try:
                while not self._is_ready:
                    if self.stopping:
                        raise Stopped
                    if self._connection.poll(_POLL / 10):
                        self._connection.recv()
                        self._connection.send(roster)
                        self._is_ready = True
                return
            except (EOFError, ConnectionError):
                self._kill()
                if attempt < 2:
                    self._spawn()
        raise ChildProcessError("a worker process could not start")

    def run(self, job: Any, roster: PackedRoster, emit: Callable[[list[Any]], None]) -> None:
        """Emit a result for each step, but for later seeds of a cell that overran a limit."""
        pending, suspect, killed = list(job.steps), None, Counter[Any]()
        while pending:
            # A step under suspicion runs alone in a new process, where no one else can harm it.
            steps = [suspect] if suspect else pending
            self.wait_until_ready(roster)
            finished: list[Any] = []
            try:
                self._attempt(attrs.evolve(job, steps=steps), finished, emit)
                mishap = None
            except Mishap as caught:
                mishap = caught
            left = [s for s in pending if s is not suspect] if suspect else pending[len(finished) :]
            if mishap is None:
                pending, suspect = left, None
                continue
            index = min(int(self.status[STEP]), len(steps) - 1)
            step, was_alone = steps[index], self._is_fresh and index == 0
            killed[id(step)] += mishap.kind == "killed"
            guilty = mishap.kind == "hang" or (was_alone and killed[id(step)] != 1)
            outcome = self._forfeit(step, mishap, roster)
            self._kill()
            self._spawn()
            if not guilty:
                pending = pending if suspect else left
                suspect = step if any(s is step for s in pending) else None
                continue
            emit([job.failure(step[0], outcome)])
            pending = [s for s in left if s is not step and not _overran(outcome, step, s)]
            suspect = None

    def _attempt(self, job: Any, finished: list[Any], emit: Callable[[list[Any]], None]) -> None:
        self.status[:] = 0
        watch = Watch(self._process.pid, self.limits)
        with contextlib.suppress(ConnectionError):  # the loop below finds out why
            self._connection.send(job)
        while not self.stopping:
            try:
                arrived = self._connection.poll(_POLL)
                if not arrived and self._process.poll() is not None:
                    raise EOFError
                content: Any
                kind, content = self._connection.recv() if arrived else ("", [])
            except (EOFError, ConnectionError):
                raise self._death() from None
            if kind == "error":
                raise content
            if kind == "compiling":
                self.compiling = content
            if kind in ("results", "done"):
                finished += content
                emit(content)
            if kind == "done":
                self._is_fresh = False
                return
            watch.look(self.status)
        raise Stopped

    def _death(self) -> Mishap:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        code, role = self._process.returncode or 0, int(self.status[ROLE])
        if code >= 0:
            return Mishap(role, f"it ended the process, with status {code}", "crash")
        kind = "killed" if code in _FROM_OUTSIDE else "crash"
        return Mishap(role, f"the process died of {signal.Signals(-code).name}", kind)

    def _forfeit(self, step: Any, mishap: Mishap, roster: PackedRoster) -> Outcome:
        (cell, seed), role, round_ = step, ROLES[mishap.role], real_round(self.status)
        name = {"learner": cell.learner, "adversary": cell.adversary, "loss": roster.loss}.get(role)
        when = f"in round {round_:,}" if round_ else "before round 1"
        reason = f"{name or 'the worker'} failed {when}: {mishap.what}.{self._line()}"
        limits = str(self.limits) if mishap.kind in ("hang", "memory") else ""
        retry = mishap.kind == "killed"
        return Outcome(cell.key, seed, "forfeit", None, None, role, reason, limits, retry)

    def _line(self) -> str:
        """Aborting a process that still runs makes faulthandler say where it was."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.send_signal(signal.SIGABRT)
            self._process.wait(2)
        self._trace_file.seek(0)
        return players_line(self._trace_file.read())


def _overran(outcome: Outcome, culprit: Any, other: Any) -> bool:
    return bool(outcome.limits) and other[0] == culprit[0] and other[1] > culprit[1]
