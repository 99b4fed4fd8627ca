"""Spreads jobs over worker processes on this machine."""

import math
import queue
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from arena.tournament.reuse.read_log import ReadLog
from arena.tournament.running.jobs import Job, Result
from arena.tournament.running.packing import PackedRoster
from arena.tournament.running.preloading import Import
from arena.tournament.running.supervisor import Stopped, Supervisor
from arena.workers.launch import Launch
from arena.workers.watch import Limits

SECONDS_TO_REPAY = 0.15  # with less work than this, a further worker would start too late to help


class LocalPool:
    """It adds workers, up to `workers`, when it is told to, or when the jobs prove long."""

    longest_job = 0.5  # seconds
    largest_job = math.inf  # bytes

    def __init__(
        self, workers: int, limits: Limits, log: ReadLog, imports: Sequence[Import]
    ) -> None:
        self.workers, self._limits, self._log, self._imports = workers, limits, log, imports
        self._launch = Launch(log.environment, Path.cwd())
        self._supervisors: list[Supervisor] = []
        self._threads: list[threading.Thread] = []
        self._waiting: list[Job[Any]] = []  # of another kind in each call of `run`
        self._packed: PackedRoster  # their players
        self._change = threading.Condition()  # guards `_waiting`
        self._news = queue.SimpleQueue[list[Any] | Exception | None]()  # None ends a job

    @property
    def size(self) -> int:
        return len(self._supervisors)

    def grow_to(self, workers: int) -> None:
        while self.size < min(self.workers, workers):
            self._supervisors.append(Supervisor(self._limits, self._log.add, self._launch))
            thread = threading.Thread(target=self._serve, args=self._supervisors[-1:])
            thread.start()
            self._threads.append(thread)

    def stop(self) -> None:
        """Have the workers ended, without waiting for that."""
        with self._change:
            for supervisor in self._supervisors:
                supervisor.stopping = True
            self._change.notify_all()

    def close(self) -> None:
        self.stop()
        for thread in self._threads:
            thread.join()
        for supervisor in self._supervisors:
            supervisor.close()

    @property
    def rounds_in_play(self) -> int:
        return sum(supervisor.round_in_play for supervisor in self._supervisors)

    @property
    def compiling(self) -> list[str]:
        return sorted({supervisor.compiling for supervisor in self._supervisors} - {""})

    def run(self, jobs: Sequence[Job[Result]], packed: PackedRoster) -> Iterator[list[Result]]:
        """Yield results as they come, and an empty list now and then."""
        self.grow_to(len({job.origins for job in jobs}))  # each needs its own process anyway
        with self._change:
            self._waiting, self._packed = list(jobs), packed
            self._change.notify_all()
        unfinished, began = len(jobs), math.inf
        while unfinished:
            if len(self._waiting) < len(jobs):
                began = min(began, time.monotonic())
            if time.monotonic() - began > SECONDS_TO_REPAY and self._waiting:
                self.grow_to(unfinished)
            try:
                news = self._news.get(timeout=0.1)
            except queue.Empty:
                news = []
            if isinstance(news, Exception):
                raise news
            unfinished -= news is None
            yield news or []

    def _serve(self, supervisor: Supervisor) -> None:
        """A worker dies with the thread that started it, so this one lasts as long as the pool."""
        try:
            supervisor.warm_up(self._imports)
            while True:
                supervisor.run(self._take(supervisor), self._packed, self._news.put)
                self._news.put(None)
        except Stopped:
            supervisor.close()
        except Exception as error:
            self._news.put(error)

    def _take(self, supervisor: Supervisor) -> Job[Any]:
        """Take a job only once its worker is ready, so that no job waits for a worker's start."""
        while True:
            with self._change:
                self._change.wait_for(lambda: self._waiting or supervisor.stopping)
                if supervisor.stopping:
                    raise Stopped
                for at, job in enumerate(self._waiting):
                    if supervisor.is_ready_for(job.origins):
                        return self._waiting.pop(at)
                unserved = (job for job in self._waiting if not self._is_served(job))
                origins = next(unserved, self._waiting[0]).origins
                supervisor.preparing = origins
            supervisor.make_ready(origins, self._packed)

    def _is_served(self, job: Job[Any]) -> bool:
        return any(
            one.preparing == job.origins or one.is_ready_for(job.origins)
            for one in self._supervisors
        )
