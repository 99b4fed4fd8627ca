"""Runs the loop as a trace, for a game in which no round has to wait in the queue.

At first the trace calls the players through their links. Once a game has run long enough to repay
it, traced players are traced along with the loop. The bits are the same either way.
"""

from collections.abc import Callable, Mapping

import numpy as np

from arena.game.engine.leader_ties import LeaderTies
from arena.game.engine.loop import Loop
from arena.game.engine.rules import BrokenRule
from arena.game.roles import ENGINE, ROLES
from arena.native import survey
from arena.native.emitting.listing import Summary
from arena.native.links import Link
from arena.native.marks import Untraceable
from arena.native.survey import Survey
from arena.native.traced import Numbers, TracedLoop, generators_in, snapshot

ROUNDS_TO_REPAY = 500_000  # with few experts. A round saves twice as much with 50 of them.
SUMMARY = Summary(curve="regrets_record", total="paid_record")


def survey_of(loop: Loop, with_players: bool, tables: Mapping[str, np.ndarray] = {}) -> Survey:
    """`tables` stand in for the streams of those names."""
    names = "paid_record", "regrets_record", *loop.rules.streams
    streams = {name: tables.get(name) for name in names}
    return Survey(loop, ["play_in_trace"], streams, with_players)


class LoopAsTrace:
    def __init__(self, loop: Loop, links: Mapping[int, Link]) -> None:
        self._loop, self._feeder = loop, loop.rules.feeder
        self._numbers: Numbers = {}
        for link in links.values():
            self._numbers |= link.traced.numbers if link.traced else {}
        self._can_join = all(link.is_traced_or_unused for link in links.values())
        self._keeps_gil = any(link.calls_python for link in links.values())
        self._streams: dict[str, object] = {}  # what the trace depends on, of each
        self._traces: dict[object, TracedLoop] = {}
        self._current: TracedLoop | None = None
        self._rounds_left = ROUNDS_TO_REPAY / (1 + len(loop.rules.weights) / 50)

    def point(self, owner: object, name: str, array: np.ndarray) -> None:
        setattr(owner, name, array)
        self._streams[name] = len(array) and (array.dtype, array.shape[1:])

    def run(self) -> bool:
        """Play a round for each row of the record, and say whether all went well."""
        rounds = len(self._loop.paid_record)
        self._rounds_left -= rounds
        try:
            self._current = self._trace()
        except Untraceable:  # such as two players that are too long for one trace
            self._can_join = False
            self._current = self._trace()
        if not self._current.run(rounds):
            return False
        self._loop.turn[0] = ENGINE
        return True

    def _trace(self) -> TracedLoop:
        with_players = self._can_join and self._rounds_left <= 0
        if with_players:
            self._drop_ended_ties()
        key = with_players, len(self._feeder.ties.sums), *self._streams.items()
        if key not in self._traces:
            surveyed = survey_of(self._loop, with_players)
            self._traces[key] = TracedLoop(surveyed, self._numbers, self._keeps_gil)
        return self._traces[key]

    def _drop_ended_ties(self) -> None:
        """Otherwise a trace would copy their arrays in every round."""
        is_following = self._numbers.get((id(self._feeder.ties), "is_following"))
        if is_following is not None and not is_following.value:
            self._feeder.ties = LeaderTies.unused()

    def failure(self) -> BaseException | None:
        """`turn` has run on to the end of the block that failed, so this sets it back."""
        failure = self._current and self._current.take_failure()
        if not failure:
            return None
        if failure.link:
            self._loop.turn[0] = ROLES.index(failure.link)
        elif failure.kind is BrokenRule:
            self._loop.turn[0] = self._loop.rules.who_breaks[failure.arguments[0]]
        return failure.exception()

    def snapshot(self) -> Callable[[], None]:
        fields = survey_of(self._loop, with_players=False).fields
        arrays = (field.value for field in fields if field.kind == survey.ARRAY)
        memories = [
            array.data.cast("B") for array in arrays if array.size and array.flags.writeable
        ]
        restore, ties = snapshot(memories, generators_in(fields)), self._feeder.ties

        def rewind() -> None:
            restore()
            self._feeder.ties = ties
            for owner, name, first, *_ in fields:  # a trace keeps the numbers that it changes
                if (number := self._numbers.get((id(owner), name))) is not None:
                    number.value = first

        return rewind
