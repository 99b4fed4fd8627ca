"""The one game loop. It always runs natively, and knows a game only through its rules."""

import math

import attrs
import numpy as np

from arena.game.engine.queue import ISSUED, Queue
from arena.game.engine.rules import Rules
from arena.game.roles import ENGINE
from arena.native.marks import vectorised
from arena.native.vectors import Vector

NOTHING = np.empty(0)


@vectorised
def _add_regrets(regrets: Vector, paid: float, losses: Vector) -> float:
    regrets += paid - losses
    return regrets.max()


@vectorised
def _add_infinite_regrets(regrets: Vector, paid: float, losses: Vector) -> float:
    regrets += np.where(losses == paid, 0.0, paid - losses)  # inf − inf is no regret
    return regrets.max()


@attrs.define(eq=False)
class Loop:
    """A round is issued, and is settled once a round of a later time than its due time comes.

    Its due time is its own time plus the delay. Without `times`, each round has a time of its own.
    """

    rules: Rules
    queue: Queue
    turn: np.ndarray
    delay: float
    keeps_unscored: bool  # whether a round with no outcome waits for one
    times: Vector = NOTHING  # of each row, and of the round after the last
    paid_record: Vector = NOTHING
    regrets_record: Vector = NOTHING
    regret: float = 0.0

    def run(self) -> None:
        """Play a round for each row of `paid_record`."""
        rows, first = len(self.paid_record), self.queue.marks[ISSUED]
        may_wait = self.delay > 0 or len(self.times) > 0 or not self.queue.has_none_in_line()
        for row in range(rows + 1):
            while may_wait and self.queue.choose_due(self.time_of(row, first)):
                self.settle_chosen()
            if row == rows:
                break
            if math.isnan(self.issue(row)):
                if self.keeps_unscored:
                    self.queue.add(math.inf)
            elif may_wait and self.must_wait(row, first):
                self.queue.add(self.time_of(row, first) + self.delay)
            else:
                self.rules.feed_learner()
        self.turn[0] = ENGINE

    def play_in_trace(self, row: int) -> None:
        """All that `run` does for a row, in a game where no round waits."""
        self.issue(row)
        self.rules.feed_learner()

    def time_of(self, row: int, first: int) -> float:
        return self.times[row] if len(self.times) else float(first + row)

    def must_wait(self, row: int, first: int) -> bool:
        """Whether the next round comes before this one is due, or an earlier one still waits."""
        is_due = self.time_of(row, first) + self.delay < self.time_of(row + 1, first)
        return not (is_due and self.queue.has_none_in_line())

    def issue(self, row: int) -> float:
        """The record is what an observer sees, so it does not wait for the learner's feedback."""
        self.turn[1] += 1
        self.queue.marks[ISSUED] += 1
        self.rules.issue(row)
        paid = self.rules.score()
        if self.rules.is_always_finite or paid < math.inf:
            self.regret = _add_regrets(self.rules.regrets, paid, self.rules.losses)
        elif paid == math.inf:
            self.regret = _add_infinite_regrets(self.rules.regrets, paid, self.rules.losses)
        self.paid_record[row], self.regrets_record[row] = paid, self.regret
        self.rules.record(row)
        return paid

    def settle_chosen(self) -> None:
        self.queue.load_chosen()
        if not math.isnan(self.rules.score()):
            self.rules.feed_learner()
        self.queue.free_chosen()
