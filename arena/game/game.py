"""Plays players under a setting, a block of rounds at a time, into a record."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from arena.game.engine import dealing
from arena.game.engine.as_trace import LoopAsTrace
from arena.game.engine.feeder import Feeder
from arena.game.engine.loop import Loop
from arena.game.engine.options import ENCLOSING, USUAL, Options
from arena.game.engine.queue import ISSUED, Parts, Queue
from arena.game.engine.rings import LoopWithRings, Rings, fits_rings
from arena.game.engine.rules import NO_ROWS
from arena.game.engine.verdicts import verdict
from arena.game.engine.wiring import Wiring
from arena.game.roles import ADVERSARY, ENGINE
from arena.game.setting import Setting
from arena.native.objects import NativeObject
from arena.players.protocols import AnyAdversary, AnyLearner, Loss

Record = dict[str, Any]  # columns of a history: arrays with a row for each round
SUMMARY_COLUMNS: Parts = {"paid": (), "regrets": ()}


class LoopWithQueue(NativeObject):
    """The loop as numba compiles it, for any game that a `LoopAsTrace` cannot play."""

    @functools.cached_property
    def run(self) -> Callable[[], int]:
        return self.caller("run")


class Game(Wiring):
    """A learner that goes on from an earlier game brings that game's `feeder`.

    With `keeps_unscored`, a round with no outcome waits in the queue until it is chosen.
    """

    queue_class = Queue

    def __init__(
        self,
        learner: AnyLearner,
        adversary: AnyAdversary,
        experts: int,
        setting: Setting,
        *,
        loss: Loss | None = None,
        shapes: dealing.Shapes = ((), ()),
        names: dict[str, str] | None = None,
        seed: int = 0,
        options: Options = USUAL,
        feeder: Feeder | None = None,
        keeps_unscored: bool = False,
    ) -> None:
        self.setting = setting
        super().__init__(
            learner=learner,
            adversary=adversary,
            loss=loss,
            experts=experts,
            shapes=shapes,
            names=names or {},
            seed=seed,
            options=options,
            is_dealt=hasattr(adversary, setting.dealing_method),
            turn=np.zeros(2, np.int64) if options.turn is None else options.turn,
            queue=self.queue_class.of(setting.queue_parts(learner, experts, shapes)),
            feeder=feeder
            or Feeder.of(learner, experts, setting.fed_range(loss), setting.outcome_range),
        )
        self.turn[:] = ENGINE, 0
        try:
            self.rules = setting.rules(self)
        except Exception as error:
            if self.turn[0] == ENGINE:
                raise
            raise verdict(self, error) from None
        self.loop, self._entries = self.make_loop(keeps_unscored)
        self._recorded: set[str] = set()  # the columns that the rules are writing
        self.times: np.ndarray | None = None  # as `dealing.shared_times` gives them

    def make_loop(self, keeps_unscored: bool) -> tuple[Loop, list[str]]:
        """The loop, and those of its methods that Python calls."""
        delay = self.setting.delay
        fields = self.rules, self.queue, self.turn, float(delay), keeps_unscored
        if delay and self.rules.can_be_traced() and fits_rings(delay, self.experts):
            return LoopWithRings(*fields, rings=Rings.of(self.queue, delay + 1)), ["run"]
        return Loop(*fields), ["run", "settle_chosen"] if keeps_unscored else ["run"]

    @property
    def is_traced(self) -> bool:
        """Whether its rules can be traced, and no round has to wait in the queue."""
        needs_queue = self.times is not None or self.loop.keeps_unscored
        fits = fits_rings(self.setting.delay, self.experts)
        return self.rules.can_be_traced() and fits and not needs_queue

    @functools.cached_property
    def native(self) -> LoopWithQueue | LoopAsTrace:
        return LoopAsTrace(self.loop, self.links) if self.is_traced else self.loop_with_queue

    @functools.cached_property
    def loop_with_queue(self) -> LoopWithQueue:
        """Every game of forecasts uses it."""
        return LoopWithQueue(self.loop, self._entries)

    def columns(self, full: bool) -> Parts:
        if not full:
            return SUMMARY_COLUMNS
        return {**SUMMARY_COLUMNS, **self.setting.columns(self.experts, self.shapes)}

    def blank_record(self, rounds: int, full: bool = True) -> Record:
        return {name: np.empty((rounds, *row)) for name, row in self.columns(full).items()}

    def play(self, rounds: int, full: bool = True) -> Record:
        """Play some more rounds, and return their record."""
        record, step = self.blank_record(rounds, full), dealing.block_length(self.experts)
        for start in range(0, rounds, step):
            self.fill({name: rows[start : start + step] for name, rows in record.items()})
        return record

    def blocks(self, rounds: int, full: bool) -> Iterator[Record]:
        """Play in constant memory: each block's record is overwritten by the next."""
        step = dealing.block_length(self.experts)
        record = self.blank_record(min(step, rounds), full)
        for start in range(0, rounds, step):
            block = {name: rows[: rounds - start] for name, rows in record.items()}
            self.fill(block)
            yield block

    def fill(self, record: Record, unscored: int = 0) -> None:
        """Play as many rounds as the record has rows, of which so many have no outcome."""
        outer = ENCLOSING.set(self.options)
        try:
            if self.is_dealt:
                self.deal(len(record["paid"]))
            self.turn[0] = ENGINE
            self.record_into(record, unscored)
            self.run()
        finally:
            ENCLOSING.reset(outer)

    def deal(self, rounds: int) -> None:
        self.turn[0] = ADVERSARY
        try:
            dealt = self.setting.deal(self, rounds)
        except (Exception, SystemExit) as error:
            self.turn[1] += 1
            raise verdict(self, error) from error
        for name, block in dealt.items():
            self.native.point(self.rules, name, block)

    def record_into(self, record: Record, unscored: int = 0) -> None:
        """Say where `run` writes, and so how many rounds it plays."""
        count, point = len(record["paid"]), self.native.point
        for name, rows in record.items():
            if name in SUMMARY_COLUMNS:
                point(self.loop, f"{name}_record", rows)
            else:
                point(self.rules, f"{name}_record", rows.reshape(count, math.prod(rows.shape[1:])))
        for name in self._recorded - record.keys():
            point(self.rules, f"{name}_record", NO_ROWS)
        self._recorded = record.keys() - SUMMARY_COLUMNS.keys()
        room = unscored if self.loop.keeps_unscored else 0
        if self.times is not None:
            point(self.loop, "times", self.times[self.queue.marks[ISSUED] :][: count + 1])
        if self.setting.delay or self.times is not None:
            room += min(count, self._most_in_line(count))
        if room and not self.is_traced:
            self.make_room(room)

    def _most_in_line(self, count: int) -> int:
        """How many of the next rounds can be waiting to be due, all at once."""
        if self.times is None:
            return self.setting.delay + 1
        times = self.loop.times[:count]
        return int((np.arange(1, count + 1) - times.searchsorted(times - self.setting.delay)).max())

    def make_room(self, rounds: int) -> None:
        """For this many more to wait. A queue that is half empty soon finds a free slot."""
        needed = rounds + int(np.count_nonzero(self.queue.rounds[:, :1]))
        if 2 * needed > len(self.queue.rounds):
            self.grow_queue(2 * max(needed, len(self.queue.rounds)))

    def grow_queue(self, capacity: int) -> None:
        self.queue.grow(capacity)
        for name in ("rounds", "line"):
            self.native.point(self.queue, name, getattr(self.queue, name))

    def run(self) -> None:
        self.call(self.native.run)

    def call(self, entry: Callable[[], int]) -> None:
        """Call a method of the native loop, and turn its failure into a verdict."""
        try:
            if entry():
                return
        except (Exception, SystemExit) as error:
            self.native.failure()
            raise verdict(self, error, self.rules) from error
        own, link = self.native.failure(), self.links.get(int(self.turn[0]))
        player = link and link.native
        failure = (player.failure() if player else None) or own
        assert failure
        raise verdict(self, failure, self.rules)

    def snapshot(self) -> Callable[[], None]:
        """Return a function that puts the loop and the compiled players back at round 0."""
        objects = self.native, *(link.native for link in self.links.values())
        restorers = [native.snapshot() for native in objects if native]

        def rewind() -> None:
            for restore in restorers:
                restore()
            self.queue.rounds[:, :1] = 0  # it may have grown since it was laid out

        return rewind

    def sync(self) -> None:
        """Bring the players' Python objects up to date with native code."""
        for link in self.links.values():
            if link.native:
                link.native.sync()
