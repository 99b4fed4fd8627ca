"""Spreads jobs over worker processes on this machine."""

import math
import queue
import threading
from collections.abc import Callable, Iterator
from typing import Any, Self

from arena.tournament.roster import PackedRoster
from arena.tournament.status import COMPILING, real_round
from arena.tournament.supervisor import Stopped, Supervisor
from arena.tournament.watch import Limits


class LocalPool:
    longest_job = 0.5  # seconds
    largest_job = math.inf  # bytes

    def __init__(self, workers: int, limits: Limits) -> None:
        self.workers, self._limits = workers, limits
        self._supervisors = [Supervisor(limits) for _ in range(min(workers, 2))]
        self._threads: list[threading.Thread] = []
        self._waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._news: queue.SimpleQueue[Any] = queue.SimpleQueue()  # results; None ends a job

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for supervisor in self._supervisors:
            supervisor.stopping = True
            self._waiting.put(None)
        for thread in self._threads:
            thread.join()
        for supervisor in self._supervisors:
            supervisor.close()

    @property
    def rounds_in_play(self) -> int:
        return sum(real_round(supervisor.status) for supervisor in self._supervisors)

    @property
    def compiling(self) -> list[str]:
        return sorted({s.compiling for s in self._supervisors if s.status[COMPILING]})

    def run(
        self, jobs: list[Any], roster: PackedRoster, trim: Callable[[Any], Any] = lambda job: job
    ) -> Iterator[list[Any]]:
        """Yield results as they come, and an empty list now and then. `trim` sees each job last."""
        while len(self._supervisors) < min(self.workers, len(jobs)):
            self._supervisors.append(Supervisor(self._limits))
        for supervisor in self._supervisors[len(self._threads) :]:
            self._threads.append(threading.Thread(target=self._serve, args=(supervisor, roster)))
            self._threads[-1].start()
        for job in jobs:
            self._waiting.put((job, trim))
        for _ in jobs:
            while (news := self._next_news()) is not None:
                if isinstance(news, BaseException):
                    raise news
                yield news

    def _next_news(self) -> Any:
        try:
            return self._news.get(timeout=0.1)
        except queue.Empty:
            return []

    def _serve(self, supervisor: Supervisor, roster: PackedRoster) -> None:
        """A worker dies with the thread that started it, so this one lasts as long as the pool."""
        try:
            while True:
                supervisor.wait_until_ready(roster)  # or a small run would wait for a cold worker
                if (work := self._waiting.get()) is None:
                    return
                job, trim = work
                supervisor.run(trim(job), roster, self._news.put)
                self._news.put(None)
        except Stopped:
            pass
        except Exception as error:
            self._news.put(error)
