"""Ways to answer a learner's weights, and an adversary that follows a plan made of them."""

import math
from typing import ClassVar

import attrs
import numpy as np

from arena.native.marks import compiled
from arena.native.roots import repeat_until
from arena.native.vectors import Vector, per_expert
from arena.testing.targeting import SPARE_TARGET, aim, first_of, heavy_half

FIXED, SPLIT, HIT_HEAVIEST, GREEDY, SPARE_LIGHTEST, SPARE_LEADER = range(6)
HIT_LEADERS, SPLIT_LEADERS, SPLIT_CLOSE = range(6, 9)
TACTICS = {
    "split": SPLIT,  # charge the heaviest experts that hold half the weight
    "hit-heaviest": HIT_HEAVIEST,
    "greedy": GREEDY,  # the most regret after this round
    "spare-lightest": SPARE_LIGHTEST,
    "spare-leader": SPARE_LEADER,
    "hit-leaders": HIT_LEADERS,  # or half of them, if all are level
    "split-leaders": SPLIT_LEADERS,  # and charge all who are behind
    "split-close": SPLIT_CLOSE,  # and charge all who are more than one loss behind
}
_TIE = 1e-12
_MOST_BISECTIONS = 12
_Ends = tuple[float, float, float]  # of a bisection, and the number of its step


def _all_but_least(behind: Vector, patience: float, weights: Vector) -> np.ndarray:
    """All but the one with the least `patience × behind + weight`, and in a tie the lightest."""
    scores = patience * behind + weights
    tied = np.where(scores <= scores.min() + _TIE, weights, np.inf)
    return ~first_of(tied <= tied.min() + _TIE)


def _leaders(behind: Vector) -> np.ndarray:
    is_early = np.arange(len(behind)) < len(behind) / 2
    return (behind <= _TIE) & (is_early | (behind.max() > _TIE))


def _narrow(ends: _Ends, weights: Vector) -> tuple[bool, _Ends]:
    """Bisect for the weighted median, which needs no sort. Each end is someone's weight."""
    low, high, steps = ends
    is_above = weights > (low + high) / 2
    if np.where(is_above, weights, 0.0).sum() > weights.sum() / 2:
        low = np.where(is_above, weights, np.inf).min()
    else:
        high = np.where(is_above, 0.0, weights).max()
    return (high <= 1.001 * low) | (steps >= _MOST_BISECTIONS), (low, high, steps + 1)


def _split(weights: Vector, is_behind: np.ndarray) -> np.ndarray:
    """Those who are behind, and the heavy half of the others."""
    close = np.where(is_behind, 0.0, weights)
    low, high, _ = repeat_until(_narrow, (close.min(), close.max(), 1.0), close)
    return is_behind | heavy_half(close, low, high)


def _charged(tactic: int, weights: Vector, behind: Vector) -> np.ndarray:
    if tactic == HIT_HEAVIEST:
        return first_of(weights >= weights.max())
    if tactic == HIT_LEADERS:
        return _leaders(behind)
    if (tactic >= GREEDY) & (tactic <= SPARE_LEADER):
        patience = np.where(tactic == SPARE_LEADER, 1e9, float(tactic == GREEDY))
        return _all_but_least(behind, float(patience), weights)
    depth = np.where(tactic == SPLIT, math.inf, float(tactic == SPLIT_CLOSE))
    return _split(weights, behind > depth)


def react(tactic: int, weights: Vector, behind: Vector) -> Vector:
    """One round's losses. `behind` is each expert's total less the leader's."""
    return np.where(_charged(tactic, weights, behind), 1.0, 0.0)


def _fall_behind(behind: Vector, losses: Vector) -> None:
    behind += losses
    behind -= behind.min()


def fixed_plan(losses: np.ndarray) -> np.ndarray:
    return np.hstack([np.full((len(losses), 1), FIXED), losses])


@compiled
@attrs.define(eq=False)
class RowFollower:
    """Plays the row of a plan that its caller has put in `row`.

    A row is FIXED and then the losses, or a tactic and then the factor that scales its losses, and
    perhaps its target. A tactic still makes sense after an earlier row has changed, which a fixed
    row often does not.
    """

    experts: int
    row: Vector = attrs.field(init=False)
    behind: Vector = per_expert()

    def __attrs_post_init__(self) -> None:
        self.row = np.zeros(1 + self.experts)

    def choose(self, weights: Vector) -> Vector:
        losses = self._losses(int(self.row[0]), weights)
        _fall_behind(self.behind, losses)
        return losses

    def _losses(self, tactic: int, weights: Vector) -> Vector:
        if tactic == FIXED:
            return self.row[1:].copy()
        if self.experts > 1 and tactic >= SPARE_TARGET:
            return self.row[1] * aim(tactic, self.row[2], weights)
        return self.row[1] * react(tactic, weights, self.behind)


@compiled
@attrs.define(eq=False)
class PlanFollower(RowFollower):
    """Plays a plan, which has a row for each round."""

    plan: np.ndarray = attrs.field(kw_only=True)
    played: int = attrs.field(init=False, default=0)

    def choose(self, weights: Vector) -> Vector:
        self.row[:] = self.plan[self.played]
        self.played += 1
        return RowFollower.choose(self, weights)


@attrs.define(eq=False)
class Reactive:
    """An adversary that takes its tactics in turn, each for `stint` rounds."""

    unit_losses: ClassVar = True

    experts: int
    tactics: tuple[str, ...] = ("greedy",)
    stint: int = 1
    played: int = attrs.field(init=False, default=0)
    behind: Vector = per_expert()

    def choose(self, weights: Vector) -> Vector:
        name = self.tactics[self.played // self.stint % len(self.tactics)]
        losses = react(TACTICS[name], weights, self.behind)
        _fall_behind(self.behind, losses)
        self.played += 1
        return losses


@attrs.define(eq=False)
class Erratic:
    """A learner whose weights ignore the losses. A small `evenness` puts nearly all on one."""

    needs_range: ClassVar = False
    totals_only: ClassVar = True

    experts: int
    pattern: int = 0
    evenness: float = 1.0
    played: int = attrs.field(init=False, default=0)

    def predict(self) -> Vector:
        rng = np.random.default_rng([self.pattern, self.played])
        return rng.dirichlet(np.full(self.experts, self.evenness))

    def update(self, losses: Vector) -> None:
        self.played += 1
