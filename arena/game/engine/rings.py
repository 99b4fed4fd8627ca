"""The loop for a fixed delay, as a trace takes it: the rounds that wait lie in rings of rows."""

import attrs
import numpy as np

from arena.game.engine.loop import Loop
from arena.game.engine.queue import ISSUED, Queue
from arena.native.in_step import common_index, end_turn_unless
from arena.native.vectors import Vector, assign

_MOST_WAITING = 2**17  # losses. A ring is laid out whole, even for a game that never fills it.


def fits_rings(delay: int, experts: int) -> bool:
    return delay * experts <= _MOST_WAITING


@attrs.define(eq=False)
class Rings:
    """One for each part of a round, so that a batch can leave out those that nobody reads."""

    array: Vector  # the part of the current round
    rows: np.ndarray
    others: "Rings | None"

    @classmethod
    def of(cls, queue: Queue, length: int) -> "Rings":
        rings = None
        for name in queue.places:
            array = queue.part(name).reshape(-1)
            rings = cls(array, np.zeros((length, len(array))), rings)
        assert rings
        return rings

    def save(self, slot: int) -> None:
        assign(self.rows[slot], self.array)
        if self.others is not None:
            self.others.save(slot)

    def restore(self, slot: int) -> None:
        assign(self.array, self.rows[slot])
        if self.others is not None:
            self.others.restore(slot)


@attrs.define(eq=False, kw_only=True)
class LoopWithRings(Loop):
    """The rings have a row for the current round, and one for each round of the delay."""

    rings: Rings
    slot: int = 0

    def play_in_trace(self, row: int) -> None:
        self.issue(row)
        length = len(self.rings.rows)
        self.rings.save(common_index(self.slot))
        self.slot = _slot_after(self.slot, length)  # which holds the oldest round
        end_turn_unless(self.queue.marks[ISSUED] >= length)
        self.rings.restore(common_index(self.slot))
        self.rules.feed_learner()


def _slot_after(slot: int, length: int) -> int:
    return slot + 1 if slot + 1 < length else 0
