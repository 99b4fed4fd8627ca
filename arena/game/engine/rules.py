"""What the loop asks of a setting's rules, and the part that all of them share."""

from typing import ClassVar

import attrs
import numpy as np

from arena.game.engine.feeder import Feeder
from arena.game.limits import LARGEST
from arena.game.roles import LEARNER
from arena.native.marks import vectorised
from arena.native.vectors import Vector, assign

TOLERANCE = 1e-9  # of the weights' sum
NO_ROWS = np.empty((0, 0))


class BrokenRule(Exception):
    """Raised natively with one word. `Rules.describe` then reads the arrays and says more."""


class CannotTake(BrokenRule):
    """The learner does not suit this round, which is nobody's fault."""


class LearnerLink:
    """The calls that reach the learner. They work on the rules' arrays."""

    def predict(self) -> None: ...
    def predict_among(self) -> None: ...
    def update(self) -> None: ...


@vectorised
def _sum_and_least(weights: Vector) -> tuple[float, float]:
    return weights.sum(), weights.min()


@attrs.define(eq=False, kw_only=True)
class Rules:
    """A round is issued, scored and fed, in that order. All but `describe` runs natively.

    A round that waits in the queue is scored again before it is fed, so all that `score` reads
    must lie in the parts of the queue's current round. A column `x` of the record has a field
    `x_record`, with no rows unless it is wanted.
    """

    is_always_finite: ClassVar[bool] = False  # whether every round is scored, and at a finite loss
    # For a trace: the tables with a row for each round, and who is to blame for each fault.
    streams: ClassVar[tuple[str, ...]] = ()
    who_breaks: ClassVar[dict[str, int]] = {}

    learner: LearnerLink
    turn: np.ndarray  # whose move it is, and the round
    weights: Vector
    losses: Vector
    feed: Vector  # what the learner is shown
    feeder: Feeder
    regrets: Vector  # against each expert; summed as differences, which lose no digits
    weights_record: np.ndarray = NO_ROWS
    losses_record: np.ndarray = NO_ROWS

    def can_be_traced(self) -> bool:
        """If so, a game needs no numba, and can be one of a batch.

        A trace does not score a delayed round again, so `feed_learner` must not rely on that.
        """
        return False

    def issue(self, row: int) -> None:
        """Get the learner's move, and the adversary's. `row` counts within the dealt block."""
        raise NotImplementedError

    def score(self) -> float:
        """Fill `losses`, and return what the learner pays: NaN if that is not known."""
        raise NotImplementedError

    def feed_learner(self) -> None:
        raise NotImplementedError

    def record(self, row: int) -> None:
        self.record_moves(row)

    def record_moves(self, row: int) -> None:
        if len(self.weights_record):
            assign(self.weights_record[row], self.weights)
        if len(self.losses_record):
            assign(self.losses_record[row], self.losses)

    def predict(self) -> None:
        self.turn[0] = LEARNER
        self.learner.predict()
        self.check_weights()

    def check_weights(self) -> None:
        mass, lightest = _sum_and_least(self.weights)
        if not abs(mass - 1) <= TOLERANCE or lightest < 0:
            raise BrokenRule("weights")

    def update(self) -> None:
        self.turn[0] = LEARNER
        self.learner.update()

    def describe(self, fault: str) -> str:
        """A fault `x` is put into words by the method `describe_x`."""
        return getattr(self, f"describe_{fault}")()

    def describe_weights(self) -> str:
        illegal = ~((self.weights >= 0) & (self.weights < np.inf))
        if illegal.any():
            expert = illegal.argmax()
            return f"its weight on expert {expert} is {shown(self.weights[expert])}"
        return f"its weights sum to {self.weights.sum():.12g}, not 1 (to within {TOLERANCE:g})"


def shown(value: np.ndarray | float) -> str:
    if np.ndim(value):
        return str(np.asarray(value).tolist())
    return repr(float(value)).removesuffix(".0")


def outside(value: np.ndarray | float, low: float, high: float, key: str) -> str:
    """For a value that is out of the range which `key` declares."""
    if not np.isfinite(value).all() or np.abs(value).max() > LARGEST:
        return f"{shown(value)}, not a finite number within ±{LARGEST:g}"
    return (
        f"{shown(value)}, outside [{low:g}, {high:g}]. Declare the range with {key}=(low, high) "
        f"or --{key.replace('_', '-')} LOW,HIGH, or declare that there is none"
    )
