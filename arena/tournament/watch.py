"""What a supervisor sees from outside: a worker that stalls or swells, and where it was."""

import contextlib
import itertools
import os
import re
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from arena.game.loop import ADVERSARY, ENGINE
from arena.tournament.status import COMPILING, EXTRA_SECONDS, REAL_ROUND, ROLE, STEP, real_round

_SEARCH_FACTOR = 5
_ARENA = str(Path(__file__).parents[1]) + os.sep


class Limits(NamedTuple):
    seconds: float  # for one move
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:g} s, {self.gigabytes:g} GB"


class Mishap(Exception):
    """`kind` is "hang", "memory", "crash", or "killed" if the cause may lie outside."""

    def __init__(self, role: int, what: str, kind: str) -> None:
        self.role, self.what, self.kind = role, what, kind


class Watch:
    """Notices a move that takes too long, and a process that grows too large."""

    def __init__(self, pid: int, limits: Limits) -> None:
        self._pid, self._limits = pid, limits
        self._seen: list[int] = []
        self._looked, self._stalled, self._size = time.monotonic(), 0.0, 0
        self._searched, self._search_seconds = (0, 0), 0.0
        self._growth: Counter[int] = Counter()

    def look(self, status: Any) -> None:
        now, seen = time.monotonic(), status.tolist()
        # Time that this process did not see pass, as when it was suspended, does not count.
        passed, self._looked = min(now - self._looked, 1.0), now
        off_the_clock = seen != self._seen or seen[ROLE] == ENGINE or seen[COMPILING]
        self._stalled = 0.0 if off_the_clock else self._stalled + passed
        if self._stalled > self._limits.seconds + seen[EXTRA_SECONDS] * (seen[ROLE] == ADVERSARY):
            what = f"one move took over {self._limits.seconds:g} s (the time_limit)"
            raise Mishap(seen[ROLE], what, "hang")
        self._time_the_search(seen, passed)
        with contextlib.suppress(psutil.Error):
            size = psutil.Process(self._pid).memory_info().rss
            if self._size and seen[ROLE] != ENGINE and not seen[COMPILING]:
                self._growth[seen[ROLE]] += size - self._size
            self._size = size
        self._seen = seen
        if self._size > self._limits.gigabytes * 1e9 and self._growth:
            what = f"it used over {self._limits.gigabytes:g} GB of memory (the memory_limit)"
            raise Mishap(self._growth.most_common(1)[0][0], what, "memory")

    def _time_the_search(self, seen: list[int], passed: float) -> None:
        """Simulated turns keep changing, so a move that simulates has a longer clock of its own."""
        move = seen[STEP], real_round(seen)
        if move != self._searched:
            self._searched, self._search_seconds = move, 0.0
        if seen[REAL_ROUND] and not seen[COMPILING]:
            self._search_seconds += passed
        if self._search_seconds > (allowed := _SEARCH_FACTOR * self._limits.seconds):
            what = f"it simulated for over {allowed:g} s in one move (raise the time_limit)"
            raise Mishap(ADVERSARY, what, "hang")


def players_line(dump: bytes) -> str:
    """From faulthandler's dump, the innermost line in the file that arena called last."""
    frames = re.findall(
        r'File "(.*)", line (\d+) in (\S+)', dump.decode("unicode_escape", "replace")
    )
    inside = list(itertools.takewhile(lambda frame: not frame[0].startswith(_ARENA), frames))
    if not inside:  # it was in compiled code, which has no lines
        return ""
    file, line, function = next(frame for frame in inside if frame[0] == inside[-1][0])
    return f"\n  {Path(file).name}, line {line}, in {function}"
