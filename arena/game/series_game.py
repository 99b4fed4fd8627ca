"""A game that plays stretches of one table, whose rows say when each is issued and falls due."""

import numpy as np

from arena.game.engine.loop import Loop
from arena.game.engine.options import ENCLOSING
from arena.game.engine.queue import NUMBER
from arena.game.engine.scheduled import NEXT, PACKED, STOP, QueueByDueTime, ScheduledLoop
from arena.game.game import Game, Record


class SeriesGame(Game):
    queue_class = QueueByDueTime
    loop: ScheduledLoop

    def make_loop(self, keeps_unscored: bool) -> tuple[Loop, list[str]]:
        outcome = self.queue.part("outcomes").reshape(-1)
        loop = ScheduledLoop(
            self.rules, self.queue, self.turn, 0.0, keeps_unscored, outcome=outcome
        )
        loop.last_weights = np.empty(self.experts)
        self._marks = loop.marks.data  # far quicker to index than the array
        return loop, ["run"]

    def show(self, issued: np.ndarray, known: np.ndarray, record: Record) -> None:
        """Take the whole table, which the adversary deals, and say where its record goes."""
        point = self.native.point
        if len(issued):
            dealt = self.setting.deal(self, len(issued))
            for name, block in dealt.items():
                point(self.rules, name, block)
            point(self.loop, "outcomes", dealt["dealt_outcomes"])
        point(self.loop, "times", issued)
        point(self.loop, "dues", known)
        self.record_into(record)
        self.grow_queue(max(16, len(self.queue.rounds)))

    def grow_queue(self, capacity: int) -> None:
        super().grow_queue(capacity)
        self.native.point(self.loop, "packed", np.zeros_like(self.queue.rounds))
        self._packed = self.loop.packed.data.cast("B")
        self._round_size = self.queue.current.nbytes

    def play_stretch(self, start: int, stop: int, until: float, waiting: bytes) -> None:
        """The first rows are not issued again if they are `waiting`, as `left_waiting` gave it."""
        marks, repeats = self._marks, len(waiting) // self._round_size
        if repeats > stop - start:
            raise ValueError("a series goes on only after its waiting rows")
        marks[NEXT], marks[STOP], marks[PACKED] = start + repeats, stop, repeats
        self.loop.until[0] = until
        self.loop.last_weights.fill(np.nan)
        if waiting:
            if 2 * len(waiting) > len(self._packed):
                self.grow_queue(4 * repeats)
            self._packed[: len(waiting)] = waiting
        outer = ENCLOSING.set(self.options)
        try:
            self.run()
            while marks[NEXT] < stop:
                self.grow_queue(2 * len(self.queue.rounds))
                self.run()
        finally:
            ENCLOSING.reset(outer)

    def left_waiting(self) -> bytes:
        """The rounds that wait after a stretch, in the order of their rows."""
        if not self._marks[PACKED]:
            return b""
        rounds = self.loop.packed[: self._marks[PACKED]]
        return rounds[rounds[:, NUMBER].argsort()].tobytes()
