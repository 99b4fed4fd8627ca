"""What a parent sees from outside: a worker that stalls, or that grows too large."""

import contextlib
import math
import time
from collections import Counter
from typing import NamedTuple

from arena.game.roles import ADVERSARY, ENGINE
from arena.workers.failures import Cause, WorkerFailure
from arena.workers.status import Slot, real_round

DEFAULT_SECONDS = 30
_SEARCH_FACTOR = 5
_GRACE = 2.0  # seconds, since a library that arena calls can hold up the pulse for a while


class Limits(NamedTuple):
    seconds: float  # for one move
    gigabytes: float = math.inf

    def __str__(self) -> str:
        return f"{self.seconds:g} s, {self.gigabytes:g} GB"


class Watch:
    """`look` raises `WorkerFailure` at a move that takes too long, or a process too large."""

    def __init__(self, pid: int, limits: Limits) -> None:
        self._pid, self._limits = pid, limits
        self._seen: list[int] = []
        self._looked, self._stalled, self._size = time.monotonic(), 0.0, 0
        self._searched, self._search_seconds = (0, 0), 0.0
        self._growth: Counter[int] = Counter()

    def look(self, status: memoryview) -> None:
        now, seen = time.monotonic(), status.tolist()
        # Time that this process did not see pass, as when it was suspended, does not count.
        passed, self._looked = min(now - self._looked, 1.0), now
        self._time_the_move(seen, passed)
        self._time_the_search(seen, passed)
        if self._limits.gigabytes < math.inf:
            self._weigh(seen)

    def _time_the_move(self, seen: list[int], passed: float) -> None:
        """During a move or a metric only its end counts as progress, and otherwise the pulse."""
        allowed = self._limits.seconds + seen[Slot.LOADING_SECONDS]
        if seen[Slot.ROLE] == ENGINE and not seen[Slot.METRIC]:
            allowed += _GRACE
        else:
            seen[Slot.PULSE] = 0
        if seen[Slot.ROLE] == ADVERSARY:
            allowed += seen[Slot.DEALING_SECONDS]
        is_stalled = seen == self._seen and not seen[Slot.OFF_THE_CLOCK]
        self._seen, self._stalled = seen, self._stalled + passed if is_stalled else 0.0
        if self._stalled > allowed:
            subject = "one call" if seen[Slot.METRIC] else "one move"
            what = f"{subject} took over {self._limits.seconds:g} s (the time_limit)"
            if seen[Slot.LOADING_SECONDS]:
                what = f"loading it took over {allowed:g} s"
            raise WorkerFailure(Cause.HANG, what, seen[Slot.ROLE], metric=seen[Slot.METRIC])

    def _time_the_search(self, seen: list[int], passed: float) -> None:
        """Simulated turns keep changing, so a move that simulates has a longer clock of its own."""
        move = seen[Slot.STEP], real_round(seen)
        if move != self._searched:
            self._searched, self._search_seconds = move, 0.0
        if seen[Slot.REAL_ROUND] and not seen[Slot.OFF_THE_CLOCK]:
            self._search_seconds += passed
        if self._search_seconds > (allowed := _SEARCH_FACTOR * self._limits.seconds):
            what = f"it simulated for over {allowed:g} s in one move (raise the time_limit)"
            raise WorkerFailure(Cause.HANG, what, ADVERSARY)

    def _weigh(self, seen: list[int]) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            size = psutil.Process(self._pid).memory_info().rss
            if self._size and seen[Slot.ROLE] != ENGINE and not seen[Slot.OFF_THE_CLOCK]:
                self._growth[seen[Slot.ROLE]] += size - self._size
            self._size = size
        if self._size > self._limits.gigabytes * 1e9 and (self._growth or seen[Slot.METRIC]):
            what = f"it used over {self._limits.gigabytes:g} GB of memory (the memory_limit)"
            role = ENGINE if seen[Slot.METRIC] else self._growth.most_common(1)[0][0]
            raise WorkerFailure(Cause.MEMORY, what, role, metric=seen[Slot.METRIC])
