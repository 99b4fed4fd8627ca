"""The one game loop. It always runs natively, and reaches every player through a seat."""

import math
from typing import Any

import attrs
import numpy as np

from arena.native.marks import vectorised
from arena.native.vectors import Vector, assign

ENGINE, LEARNER, ADVERSARY, LOSS = range(4)
ROLES = ("engine", "learner", "adversary", "loss")
TOLERANCE = 1e-9  # of the weights' sum


class BrokenRule(Exception):
    """Raised natively with one word, which says where `verdicts` should look."""


@vectorised
def _sum_and_least(weights: Vector) -> tuple[float, float]:
    return weights.sum(), weights.min()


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
    """Plays a round for each row of `paid_record`, and fills the records that have rows.

    It only finds that a rule is broken. `verdicts` then reads the arrays and says which.
    """

    learner: Any
    rules: Any  # `Linear` or `Forecasting`
    turn: np.ndarray  # whose move it is, and the round: a watcher reads it to lay blame
    weights: Vector
    losses: Vector
    drawn: Vector
    expert_regrets: Vector  # summed as differences, which stay small and so lose no digits
    paid_record: Vector = attrs.Factory(lambda: np.empty(0))
    regrets_record: Vector = attrs.Factory(lambda: np.empty(0))
    drawn_record: Vector = attrs.Factory(lambda: np.empty(0))
    weights_record: np.ndarray = attrs.Factory(lambda: np.empty((0, 0)))
    losses_record: np.ndarray = attrs.Factory(lambda: np.empty((0, 0)))
    regret: float = 0.0

    def run(self) -> None:
        for row in range(len(self.paid_record)):
            self.turn[1] += 1
            awake, paid = self.rules.open(row), math.nan
            if awake:
                self.predict(awake)
                paid = self.rules.settle(row)
            if not math.isnan(paid):
                if paid < math.inf:
                    self.regret = _add_regrets(self.expert_regrets, paid, self.losses)
                else:
                    self.regret = _add_infinite_regrets(self.expert_regrets, paid, self.losses)
                self.turn[0] = LEARNER
                self.learner.update()
            self.paid_record[row] = paid
            self.regrets_record[row] = self.regret
            if len(self.weights_record):
                assign(self.weights_record[row], self.weights)
                if len(self.losses_record):
                    assign(self.losses_record[row], self.losses)
                self.drawn_record[row] = self.drawn[0]
                self.rules.record(row)
        self.turn[0] = ENGINE

    def predict(self, awake: int) -> None:
        self.turn[0] = LEARNER
        if awake == len(self.weights):
            self.learner.predict()
        else:
            self.rules.predict_among(self.learner)
        mass, lightest = _sum_and_least(self.weights)
        if not (abs(mass - 1) <= TOLERANCE and lightest >= 0):
            raise BrokenRule("weights")
        if awake < len(self.weights):
            self.rules.restrict()
