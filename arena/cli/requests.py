"""What a command and its worker tell each other. It spares the worker the import of the parser."""

from pathlib import Path
from typing import NamedTuple

from arena.game.limits import Range

CANNOT_COMPILE = "It plays as plain Python. @arena.compiled would not work: "


class PlayRequest(NamedTuple):
    match: tuple[str, str, int | None, int | None, int]  # as `make_match` takes them
    setting: tuple[Range | None, str | None, bool, Range | None, int]  # as `make_setting` does
    against: str
    plugins: tuple[Path, ...]
    plot: Path | None
    json: bool


class Announcement(NamedTuple):
    """What the command needs to know of the game, in case the worker does not survive it."""

    names: dict[str, str]  # by role
    rounds: int
    command: str


class AttackRequest(NamedTuple):
    learner: str
    experts: int
    rounds: int
    delay: int
    seconds: float | None
    games: int | None
    seed: int
    theorem: str | None
    against: str | None
    objective: str | None
    out: Path | None
    plugins: tuple[Path, ...]
    plot: Path | None
    json: bool


class CheckRequest(NamedTuple):
    targets: tuple[str, ...]
    effort: float
    only: tuple[str, ...]
    skip: tuple[str, ...]
    experts: int | None
    loss: str | None
    delay: int
    like: str | None
    plugins: tuple[Path, ...]


class Subject(NamedTuple):
    """A player to check, the files to load for it, and the names of its checks."""

    kind: str
    name: str
    files: tuple[str, ...]
    checks: tuple[str, ...]


def is_file(target: str) -> bool:
    return target.lower().endswith(".py")
