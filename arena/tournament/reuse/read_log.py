"""What a run's players have read so far, as its workers report it."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from arena.errors import BadInput
from arena.players import reads
from arena.players.reads import FILE, NAMED, PROCESS, SOURCE, UNKNOWN, WRITTEN, Reads
from arena.tournament.roster import Origins

_REPORT_DELAY = 0.3  # seconds for a worker's word to arrive that it wrote a file itself


class ReadLog:
    """A read counts for every game of the same origins, since they may share what was read."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment  # that of the workers
        self._reads: dict[Origins, Reads] = defaultdict(dict)
        self._written: dict[Origins, set[str]] = defaultdict(set)
        self._inconsistent: dict[Origins, set[str]] = defaultdict(set)  # between two workers
        self._lock = threading.Lock()

    def add(self, origins: Origins, found: Reads) -> None:
        with self._lock:
            known = self._reads[origins]
            for read, value in found.items():
                kind, name = reads.split(read)
                if kind == WRITTEN:
                    self._written[origins].add(name)
                elif known.setdefault(read, value) != value:
                    known[read] = UNKNOWN
                    if kind in (FILE, SOURCE):
                        self._inconsistent[origins].add(name)

    def add_data_files(self, files: Iterable[str]) -> None:
        """Note the files that parameters name, whose contents are part of each game's key."""
        self.add(frozenset(), {f"{FILE}:{file}": reads.file_digest(file) for file in files})

    def of(self, origins: Origins) -> Reads:
        """A file that players read and write counts as unknown. One only written is left out."""
        with self._lock:
            found = dict(self._reads[origins])
            for name in self._written[origins]:
                found.pop(f"{NAMED}:{name}", None)
                if f"{FILE}:{name}" in found:
                    found[f"{FILE}:{name}"] = UNKNOWN
        return found

    def everything(self) -> Reads:
        return {read: value for one in list(self._reads) for read, value in self.of(one).items()}

    def require_unchanged(self) -> None:
        """Stop the run if a file has changed, lest its games be stored under the old contents."""
        for origins in list(self._reads):
            if self._changed_files(origins):
                time.sleep(_REPORT_DELAY)
                for name in self._changed_files(origins):
                    raise BadInput(f"{name} changed during the run. Give the same command again.")

    def _changed_files(self, origins: Origins) -> list[str]:
        """Code that is edited in mid-run matters only if a worker then loads it."""
        found = self.of(origins)
        if f"{PROCESS}:" in found:  # a program that a player starts may write what it then reads
            return []
        with self._lock:
            changed = sorted(self._inconsistent[origins] - self._written[origins])
        for read, value in found.items():
            kind, name = reads.split(read)
            is_data = kind == FILE and value != UNKNOWN and not name.endswith(".py")
            if is_data and reads.file_digest(name) != value:
                changed.append(name)
        return changed
