"""Turns a round's losses into what the learner is fed, in a game with a declared range.

Division by the width rounds, and 0.1 + 0.2 is not 0.3, so rescaling alone would split ties. A
learner that is free of scale is therefore not rescaled for. Any other is, and `LeaderTies` mends
the ties if it follows the leader.
"""

import math

import attrs
import numpy as np

from arena.game.engine.leader_ties import LeaderTies
from arena.game.limits import Range
from arena.native.marks import vectorised
from arena.native.vectors import Vector, least
from arena.players.protocols import AnyLearner

FAR = 1024  # in widths: a range this far from 0 would cost the learner's sums three digits
SHORT_BITS = 24  # numbers of so few bits add up exactly, for 2²⁹ rounds


@vectorised
def rescale(losses: Vector, low: float, width: float, out: Vector) -> None:
    out[:] = np.minimum(np.maximum((losses - low) / width, 0.0), 1.0)


@vectorised
def _subtract(losses: Vector, offset: float, out: Vector) -> None:
    out[:] = losses - offset


@vectorised
def _count_between(losses: Vector, low: float, high: float) -> float:
    return ((losses != low) & (losses != high)).sum()


def is_scale_free(learner: AnyLearner) -> bool:
    """A learner that needs a range is promised [0, 1], whatever else it declares."""
    if getattr(learner, "needs_range", True) or not getattr(learner, "scale_free", False):
        return False
    # A subclass with moves of its own is another rule, and has to make the claim itself.
    for owner in (learner, *type(learner).__mro__):
        names = getattr(owner, "__dict__", {}).keys()
        if "scale_free" in names:
            return True
        if names & {"predict", "predict_among", "update", "observe"}:
            break
    return False


@attrs.define(eq=False)
class Feeder:
    """Call `fill` once for each round that the learner is fed, in the order that it is fed them."""

    ties: LeaderTies
    low: float = 0.0
    high: float = 0.0
    width: float = 0.0  # 0 if there is no range, and so nothing for this class to do
    keeps_scale: bool = False
    usual_offset: float = 0.0  # 0, or for a range far from 0 a round number that subtracts exactly
    ends_are_long: bool = False  # whether sums of `low` and `high` round, as 0.1 and 0.7 do
    offset: float = 0.0  # of the latest round

    @classmethod
    def of(
        cls, learner: AnyLearner, experts: int, fed_range: Range | None, outcome_range: Range | None
    ) -> "Feeder":
        if fed_range is None or fed_range[0] == fed_range[1]:
            return cls(LeaderTies.unused())
        low, high = fed_range
        width = high - low
        # In [0, 1], the gradient of the square loss spans 2, and halving never rounds.
        is_halved = fed_range == (0, 2) and outcome_range == (0, 1)
        if fed_range == (0, 1) or is_halved:
            return cls(LeaderTies.unused(), low, high, width)
        keeps_scale = is_scale_free(learner)
        may_follow = not keeps_scale and hasattr(learner, "update")
        offset = low - math.fmod(low, FAR * 2.0 ** math.frexp(width)[1])
        return cls(
            LeaderTies.at_start(experts) if may_follow else LeaderTies.unused(),
            low,
            high,
            width,
            keeps_scale,
            usual_offset=offset,
            ends_are_long=not (_is_short(low - offset) and _is_short(high - offset)),
        )

    def fill(self, losses: Vector, floor: float, out: Vector) -> None:
        """`floor` is the loss that rescales to 0. `out` may be the array `losses` itself."""
        # Counted from the least, losses at the ends are 0 or the width, and add up in any order.
        at_ends = self.ends_are_long and _count_between(losses, self.low, self.high) == 0
        self.offset = least(losses) if at_ends else self.usual_offset
        if self.keeps_scale:
            _subtract(losses, self.offset, out)
            return
        if not self.ties.is_mending():
            rescale(losses, floor, self.width, out)
            return
        self.ties.add_losses(losses, floor, self.offset)
        rescale(losses, floor, self.width, out)
        if not at_ends:  # 0 and 1 add up exactly as they are
            self.ties.mend(out, self.width)
        self.ties.add_feed(out)

    def charge_absent(self, loss: float, floor: float) -> float:
        """After `fill`: what an expert who has yet to join would have been fed for this loss."""
        if self.keeps_scale:
            return loss - self.offset
        if self.ties.is_following:
            self.ties.absent_total += loss - self.offset
        return (loss - floor) / self.width


def _is_short(number: float) -> bool:
    return (math.frexp(number)[0] * 2**SHORT_BITS).is_integer()
