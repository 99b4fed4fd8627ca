"""Keeps the ties of a learner that follows the leader, though its losses are rescaled.

Such a learner sums what it is fed. So it is fed the step from its sum so far to the rescaled true
total, and then equal true totals give equal sums. That step differs from the rescaled loss by the
rounding error of a total, and may differ between equal losses. Other learners have nothing to gain
from it, so it ends for good in the first round with any weight on an expert who is behind.
"""

import math

import attrs
import numpy as np

from arena.native.marks import vectorised
from arena.native.vectors import Vector, assign

WHOLE = 1.5 * 2.0**52  # adding this drops a double's fraction
JUST_BELOW, JUST_ABOVE = 1 - 2.0**-53, 1 + 2.0**-51  # factors that reach a neighbouring double
TINY = 2.0**-1022


@vectorised
def _survey(weights: Vector, sums: Vector) -> tuple[float, float]:
    """The weight on the experts who are behind, and the least weight on a leader."""
    leads = sums == sums.min()
    return np.where(leads, 0.0, weights).sum(), np.where(leads, weights, 1.0).min()


@vectorised
def _add(totals: Vector, losses: Vector, offset: float) -> None:
    totals += losses - offset


@vectorised
def _rescale_down(totals: Vector, floor: float, width: float, out: Vector) -> None:
    """Rounded down, totals that are one width apart are never more than 1 apart.

    The last bit is dropped too: a sum that falls midway between doubles goes to the even one, so a
    learner's addition cannot reach every odd one. Below 1 it is the plain quotient, as in round 1.
    """
    above = totals - floor
    nearest = (above / width + WHOLE) - WHOLE
    whole = np.where(nearest * width > above, nearest - 1, nearest)
    fraction = (above - whole * width) / width
    rounded = whole + fraction
    down = np.where(rounded - whole > fraction, rounded * JUST_BELOW, rounded)
    even = 3 * down - (3 * down - down)
    out[:] = np.where(whole == 0, fraction, down - abs(even - down))


@vectorised
def _leaders_level(targets: Vector, totals: Vector, sums: Vector) -> float:
    """The leaders' target, moved if need be to where each can reach it by a step in [0, 1]."""
    leads = totals == totals.min()
    lowest = np.where(leads, sums, -math.inf).max()
    highest = np.where(leads, sums, math.inf).min() + 1
    target = np.where(leads, targets, math.inf).min()
    level = np.maximum(np.minimum(target, highest), lowest)
    missed = np.where(leads, abs(sums + (level - sums) - level), 0.0).max()
    return level + missed  # from an odd double that someone cannot reach, to the even one above


@vectorised
def _steps(targets: Vector, totals: Vector, sums: Vector, level: float) -> None:
    """Turn targets into steps. Only the leaders end at `level`, however close another is."""
    behind = np.maximum(targets, level * JUST_ABOVE + TINY)
    step = np.where(totals == totals.min(), level, behind) - sums
    targets[:] = np.minimum(np.maximum(step, 0.0), 1.0)


@vectorised
def _equalise_winners(steps: Vector, feed: Vector, totals: Vector) -> None:
    """Give all the winners of this round the step of the one that is furthest ahead."""
    wins = feed == feed.min()
    is_first = wins & (totals == np.where(wins, totals, math.inf).min())
    steps[:] = np.where(wins, np.where(is_first, steps, math.inf).min(), steps)


@vectorised
def _lags_of_winners(feed: Vector, sums: Vector) -> tuple[float, float]:
    """How far this round's winners are behind the leaders: the least, and the most."""
    wins, lags = feed == feed.min(), sums - sums.min()
    return np.where(wins, lags, math.inf).min(), np.where(wins, lags, 0.0).max()


@attrs.define(eq=False)
class LeaderTies:
    totals: Vector  # of the losses as they are
    sums: Vector  # of what the learner was fed
    steps: Vector  # room to work in
    is_following: bool = True  # whether all its weight has been on the leaders so far
    shares_ties: bool = True  # whether every leader has had some of it
    # Early on, a learner that backs the last round's winners plays alike, and needs their ties.
    may_follow_winners: bool = True
    floor_total: float = 0.0  # the total that rescales to 0
    absent_total: float = 0.0  # of an expert who has yet to join

    @classmethod
    def at_start(cls, experts: int) -> "LeaderTies":
        return cls(np.zeros(experts), np.zeros(experts), np.zeros(experts))

    @classmethod
    def unused(cls) -> "LeaderTies":
        nothing = np.empty(0)
        return cls(nothing, nothing, nothing, is_following=False)

    def is_mending(self) -> bool:
        """The length shows a trace that one which is `unused` stays so."""
        return len(self.sums) > 0 and self.is_following

    def watch(self, weights: Vector) -> None:
        """Take the weights that the learner gives, with all awake, on what it was fed so far."""
        if self.is_mending():
            behind, least_on_a_leader = _survey(weights, self.sums)
            self.is_following = behind == 0
            self.shares_ties = self.shares_ties and least_on_a_leader > 0

    def add_losses(self, losses: Vector, floor: float, offset: float) -> None:
        _add(self.totals, losses, offset)
        self.floor_total += floor - offset

    def mend(self, feed: Vector, width: float) -> None:
        """Change the last bits of the rescaled losses, so that the true leaders have equal sums."""
        _rescale_down(self.totals, self.floor_total, width, self.steps)
        level = _leaders_level(self.steps, self.totals, self.sums)
        _steps(self.steps, self.totals, self.sums, level)
        if self.may_follow_winners:
            _equalise_winners(self.steps, feed, self.totals)
        assign(feed, self.steps)

    def add_feed(self, feed: Vector) -> None:
        _add(self.sums, feed, 0.0)
        if self.may_follow_winners:
            # If it would now back a winner who is behind, the next `watch` will tell.
            least_lag, most_lag = _lags_of_winners(feed, self.sums)
            self.may_follow_winners = (most_lag if self.shares_ties else least_lag) == 0

    def add_expert(self, fed_total: float) -> float:
        """Take on an expert who was absent so far, and return the sum that it starts from."""
        if not self.is_following:
            return fed_total
        tied = self.sums[self.totals == self.absent_total]
        start = float(tied[0]) if len(tied) else fed_total
        self.totals = np.append(self.totals, self.absent_total)
        self.sums = np.append(self.sums, start)
        self.steps = np.zeros(len(self.sums))
        return start
