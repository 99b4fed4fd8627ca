"""The trace that is under way: what its arrays and fields hold, and the branches that it is in."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple, NoReturn

import attrs

from arena.native.marks import Untraceable
from arena.native.places import is_engine, quote
from arena.native.tracing.graph import Graph, Node
from arena.native.tracing.settled import Facts

_MOST_NODES = 3000
_BRANCH_IN_LOOP = (
    "a loop has an `if` or a `break` that depends on the game: use np.where or, for a root, "
    "arena.newton or arena.find_root"
)


class Line(NamedTuple):
    file: str
    number: int


class Failure(NamedTuple):
    """An exception that the traced code raises when its condition holds."""

    kind: type[Exception]
    arguments: tuple[str, ...]
    line: Line | None
    link: str  # the field behind which it is raised, if players are traced with their caller

    def exception(self) -> Exception:
        error = self.kind.__new__(self.kind, *self.arguments)  # its constructor may want others
        if self.line:
            error.add_note(f"\n  {Path(self.line.file).name}, line {self.line.number}")
        return error


@attrs.define(eq=False)
class Route:
    """One way through the branches of one call."""

    answers: list[bool]  # those that it must give. After them it answers True.
    outer: Route | None
    questions: list[Node] = attrs.Factory(list)

    def taken(self) -> dict[Node, bool]:
        own = dict(zip(self.questions, self.answers, strict=False))
        return self.outer.taken() | own if self.outer else own


@attrs.define(eq=False)
class Recording:
    is_checked: bool  # whether a player's code is running, which fails where Python would
    graph: Graph
    facts: Facts
    state: dict[Hashable, Any] = attrs.Factory(dict)  # all that a branch can change
    failures: dict[Node, Failure] = attrs.Factory(dict)  # by condition, in order
    written: dict[Hashable, Line | None] = attrs.Factory(dict)  # arrays changed in place, and where
    route: Route | None = None
    visited: frozenset[Hashable] = frozenset()  # the places, with their callers, that may run once
    is_vectorised: bool = False
    link: str = ""  # as for a failure
    calls: int = 0  # the blocks that have ended so far, most of them in a call through a link
    end_block: Callable[..., None] = attrs.field(init=False)  # that of its `Memory`
    loops: int = 0  # that are under way, one inside another
    storages: int = 0  # how many arrays have been made
    stand_ins: dict[Hashable, tuple[object, Any]] = attrs.Factory(dict)  # with what each is for

    def ask(self, condition: Node) -> bool:
        """Which way an `if` goes in this run."""
        if self.facts.can_settle(condition):
            return self.facts.settle(condition)
        assert self.route
        if (earlier := self.route.taken().get(condition)) is not None:
            return earlier
        self.only_once(_BRANCH_IN_LOOP)
        self.route.questions.append(condition)
        if len(self.route.answers) < len(self.route.questions):
            self.route.answers.append(True)
        return self.route.answers[len(self.route.questions) - 1]

    def only_once(self, reason: str) -> None:
        """Refuse what a loop repeats, since the graph would grow with each turn."""
        place = reason, *((frame.f_code, frame.f_lasti) for frame in _traced_frames())
        if place in self.visited:
            refuse(reason)
        self.visited |= {place}

    def check_size(self) -> None:
        if len(self.graph.nodes) > _MOST_NODES:
            refuse(
                f"a round takes more than {_MOST_NODES:,} operations, with its loops written out"
            )

    def reached(self) -> Node:
        """The condition under which the real code gets to this point."""
        graph, condition = self.graph, self.graph.true
        for question, answer in (self.route.taken() if self.route else {}).items():
            condition = graph.both(condition, question if answer else graph.negation(question))
        return condition

    def fail_if(self, condition: Node, kind: type[Exception], message: str) -> None:
        self.note_failure(condition, Failure(kind, (message,), players_line(), self.link))

    def note_failure(self, condition: Node, failure: Failure) -> None:
        condition = self.graph.reduce("any", condition)
        if not self.facts.can_settle(condition):
            self.failures.setdefault(self.graph.both(self.reached(), condition), failure)
        elif self.facts.settle(condition):
            self.failures.setdefault(self.reached(), failure)


CURRENT: ContextVar[Recording] = ContextVar("CURRENT")
recording = CURRENT.get


def graph() -> Graph:
    return recording().graph


def refuse(reason: str, line: Line | None = None) -> NoReturn:
    line = line or players_line()
    raise Untraceable(reason + (quote(*line) if line else "")) from None


def is_traced(frame: FrameType) -> bool:
    """Traced code runs with globals that are no plain dictionary."""
    return type(frame.f_globals) is not dict


def players_line() -> Line | None:
    lines = (Line(frame.f_code.co_filename, frame.f_lineno) for frame in _traced_frames())
    return next((line for line in lines if not is_engine(line.file)), None)


def _traced_frames() -> Iterator[FrameType]:
    """The innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if is_traced(frame):
            yield frame
        frame = frame.f_back
