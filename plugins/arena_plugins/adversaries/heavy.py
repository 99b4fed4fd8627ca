"""Adversaries that charge the experts with the most weight."""

from typing import ClassVar

import attrs
import numpy as np

import arena
from arena import Vector
from arena_plugins.adversaries.sparing import TIE, first_least

HALF = 0.5 - TIE


@arena.compiled
@attrs.define(eq=False)
class HitHeaviest:
    """Charges only the expert with the most weight.

    A learner that backs one expert at a time then pays T, while the best expert pays at most T/N.
    """

    unit_losses: ClassVar = True

    experts: int

    def choose(self, weights: Vector) -> Vector:
        return np.where(np.arange(self.experts) == first_least(-weights), 1.0, 0.0)


def _next_level(cut: float, levels: Vector) -> float:
    """The highest that is not above the cut."""
    return np.where(levels > cut, -1.0, levels).max()


def _misfit(cut: float, levels: Vector, weights: Vector) -> float:
    """0 where the experts above the cut hold less than half, but not with the next level."""
    above = (weights * (levels > cut)).sum()
    if above >= HALF:
        return above
    with_next = (weights * (levels >= _next_level(cut, levels))).sum()
    return 0.0 if with_next >= HALF else with_next - 1


@arena.compiled
@attrs.define(eq=False)
class SplitHalf:
    """Charges the heaviest experts, as few as hold half of the weight.

    That keeps the variance of the learner's loss high, which is what adaptive learners pay for.
    """

    unit_losses: ClassVar = True

    experts: int

    def choose(self, weights: Vector) -> Vector:
        levels = np.rint(weights / TIE)  # a search among these is quicker than a sort
        cut = arena.find_root(_misfit, levels.min() - 1, levels.max(), levels, weights)
        is_above, is_next = levels > cut, levels == _next_level(cut, levels)
        charged_before = (weights * is_above).sum() + np.cumsum(weights * is_next) - weights
        return np.where(is_above | (is_next & (charged_before < HALF)), 1.0, 0.0)
