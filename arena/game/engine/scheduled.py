"""The loop and the queue, for rounds that each have their own time of issue and due time."""

import math

import attrs
import numpy as np

from arena.game.engine.loop import NOTHING, Loop
from arena.game.engine.queue import CHOSEN, DUE, END, ISSUED, NUMBER, Queue
from arena.game.engine.rules import NO_ROWS
from arena.game.roles import ENGINE
from arena.native.vectors import Vector, assign

NEXT, STOP, PACKED = range(3)  # the places in `ScheduledLoop.marks`


@attrs.define(eq=False)
class QueueByDueTime(Queue):
    """Rounds leave in order of due time, and then of number. `line[:END]` is a binary heap."""

    def add(self, due: float) -> None:
        slot, at = self.store(due), self.marks[END]
        self.marks[END] += 1
        while at and self.is_before(slot, self.line[(at - 1) // 2]):
            self.line[at] = self.line[(at - 1) // 2]
            at = (at - 1) // 2
        self.line[at] = slot

    def choose_due(self, now: float) -> bool:
        if self.has_none_in_line() or self.rounds[self.line[0], DUE] >= now:
            return False
        self.marks[CHOSEN] = self.line[0]
        self.marks[END] -= 1
        length = self.marks[END]
        last, at = self.line[length], 0
        while 2 * at + 1 < length:
            child = 2 * at + 1
            if child + 1 < length and self.is_before(self.line[child + 1], self.line[child]):
                child += 1
            if self.is_before(last, self.line[child]):
                break
            self.line[at], at = self.line[child], child
        self.line[at] = last
        return True

    def is_before(self, slot: int, other: int) -> bool:
        if self.rounds[slot, DUE] == self.rounds[other, DUE]:
            return self.rounds[slot, NUMBER] < self.rounds[other, NUMBER]
        return self.rounds[slot, DUE] < self.rounds[other, DUE]

    def line_up(self) -> None:
        """A sorted line is a heap."""
        slots = sorted(self.slots().values(), key=lambda slot: self.rounds[slot, DUE])
        self.line[: len(slots)], self.marks[END] = slots, len(slots)


@attrs.define(eq=False)
class ScheduledLoop(Loop):
    """Plays one stretch of a table's rows at a time. A round's number is its row, from 1.

    A stretch ends by settling what is due before `until`. The rounds that still wait move to
    `packed`. Those that lie there at its start are of the rows just before it, in their order.
    """

    dues: Vector = NOTHING
    outcomes: np.ndarray = NO_ROWS
    outcome: Vector = NOTHING  # the part of the queue's current round that holds one
    packed: np.ndarray = NO_ROWS
    last_weights: Vector = NOTHING  # of the latest round in which anyone was awake
    until: Vector = attrs.Factory(lambda: np.zeros(1))
    # The NEXT row to play, the one to STOP at, and how many rounds are PACKED.
    marks: np.ndarray = attrs.Factory(lambda: np.zeros(3, np.int64))

    def run(self) -> None:
        """It returns before `STOP` if the queue is half full, and can then be called again."""
        self.unpack()
        stop = self.marks[STOP]
        for row in range(self.marks[NEXT], stop + 1):
            while self.queue.choose_due(self.times[row] if row < stop else self.until[0]):
                self.turn[1] = self.queue.rounds[self.queue.marks[CHOSEN], NUMBER]
                self.settle_chosen()
            if row == stop:
                break
            if 2 * self.queue.marks[END] >= len(self.queue.rounds):
                self.marks[NEXT] = row
                return
            self.turn[1] = self.queue.marks[ISSUED] = row
            is_scored = not math.isnan(self.issue(row))
            if not math.isnan(self.rules.weights[0]):
                assign(self.last_weights, self.rules.weights)
            is_due = row + 1 < stop and self.dues[row] < self.times[row + 1]
            if is_scored and is_due and self.queue.has_none_in_line():
                self.rules.feed_learner()
            else:
                self.queue.add(self.dues[row])
        self.marks[NEXT] = stop
        self.pack()
        self.turn[0] = ENGINE

    def unpack(self) -> None:
        """Each round takes the outcome and the due time that its row has now."""
        for at in range(self.marks[PACKED]):
            row = self.marks[NEXT] - self.marks[PACKED] + at
            assign(self.queue.current, self.packed[at])
            assign(self.outcome, self.outcomes[row])
            self.queue.marks[ISSUED] = row + 1
            self.queue.add(self.dues[row])
        self.marks[PACKED] = 0

    def pack(self) -> None:
        self.marks[PACKED], self.queue.marks[END] = self.queue.marks[END], 0
        for at in range(self.marks[PACKED]):
            waiting = self.queue.rounds[self.queue.line[at]]
            assign(self.packed[at], waiting)
            waiting[NUMBER] = 0.0
