"""How a worker's call can end without a result, and how that is put into words."""

import enum
import itertools
import re
import signal
from pathlib import Path
from typing import NamedTuple

import attrs

from arena.portability import IS_WINDOWS

_SENT_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT")
_WINDOWS_KILLS = (1, 15)  # the exit statuses that Task Manager and psutil give
_WINDOWS_FAULTS = 0xC0000000  # an exit status from here up is the code of an exception


class Cause(enum.Enum):
    HANG = enum.auto()
    MEMORY = enum.auto()
    CRASH = enum.auto()
    KILLED = enum.auto()  # the cause may lie outside the worker


class Place(NamedTuple):
    """A line of a player's code."""

    file: str
    line: int
    function: str
    is_in_destructor: bool = False  # which runs at any time, in whoever's turn

    def __str__(self) -> str:
        return f"{Path(self.file).name}, line {self.line}, in {self.function}"


@attrs.define(eq=False)
class WorkerFailure(Exception):
    cause: Cause
    what: str
    role: int
    round: int = 0
    step: int = 0
    place: Place | None = None
    metric: int = 0  # as in the status
    is_in_batch: bool = False  # then the role, the round and the step may be anyone's

    @property
    def details(self) -> str:
        return f"{self.what}.\n  {self.place}" if self.place else f"{self.what}."

    def blaming(self, name: str) -> str:
        when = f"in round {self.round:,}" if self.round else "outside its moves"
        return f"{name} failed {when}: {self.details}"


def death(status: int, role: int) -> WorkerFailure:
    """For a process that ended with this exit status."""
    if status >= _WINDOWS_FAULTS:
        return WorkerFailure(Cause.CRASH, f"the process died of the fault {status:#x}", role)
    if status >= 0:
        cause = Cause.KILLED if IS_WINDOWS and status in _WINDOWS_KILLS else Cause.CRASH
        return WorkerFailure(cause, f"it ended the process, with status {status}", role)
    names = {int(known): known.name for known in signal.Signals}
    name = names.get(-status, f"signal {-status}")
    cause = Cause.KILLED if name in _SENT_FROM_OUTSIDE else Cause.CRASH
    return WorkerFailure(cause, f"the process died of {name}", role)


def place_in_dump(dump: bytes) -> Place | None:
    """From faulthandler's dump, the innermost line in the file that arena called last."""
    from arena.players.origins import is_arenas_file  # it needs NumPy, and a parent may not

    text = dump.decode("ascii", "replace")
    frames = re.findall(r'File "(.*)", line (\d+) in (\S+)', text)
    places = [Place(_unescaped(file), int(line), function) for file, line, function in frames]
    inside = list(itertools.takewhile(lambda place: not is_arenas_file(place.file), places))
    # There are none if it was in compiled code.
    return next((place for place in inside if place.file == inside[-1].file), None)


def _unescaped(file: str) -> str:
    """faulthandler escapes what is not ASCII, and leaves a path's own backslashes as they are."""
    escape = r"\\(x[89a-f][0-9a-f]|u[0-9a-f]{4}|U000[0-9a-f]{5})"
    return re.sub(escape, lambda found: chr(int(found[1][1:], 16)), file)
