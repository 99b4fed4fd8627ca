"""Tactics that play for regret against one expert, the target. The others are its rivals."""

import numpy as np

from arena.native.vectors import Vector

# Their codes follow those of `tactics`. In each pair, the second gives the opposite losses.
SPARE_TARGET, HIT_TARGET, HIT_HEAVY_RIVALS, SPARE_HEAVY_RIVALS = range(9, 13)
HIT_LIGHT_RIVALS, SPARE_LIGHT_RIVALS, HIT_HEAVIEST_RIVAL, SPARE_HEAVIEST_RIVAL = range(13, 17)


def targeted_tactics(experts: int) -> range:
    """Those that differ from each other with so many experts."""
    return range(SPARE_TARGET, {1: SPARE_TARGET, 2: HIT_HEAVY_RIVALS}.get(experts, 17))


def first_of(is_chosen: np.ndarray) -> np.ndarray:
    """The same mask, with only its first expert left."""
    places = np.arange(len(is_chosen), dtype=float)
    return places == np.where(is_chosen, places, np.inf).min()


def heavy_half(weights: Vector, low: float, high: float) -> np.ndarray:
    """Those above `high`, and then in order those from `low` up that bring them nearer to half."""
    missing = weights.sum() / 2 - np.where(weights > high, weights, 0.0).sum()
    may_fill = (low <= weights) & (weights <= high)
    filled = np.where(may_fill, weights, 0.0).cumsum()
    return (weights > high) | (may_fill & (filled - weights / 2 < missing + 1e-12))


def _charged_rivals(tactic: int, is_rival: np.ndarray, weights: Vector) -> np.ndarray:
    if len(weights) == 2 or tactic <= HIT_TARGET:
        return is_rival
    theirs = np.where(is_rival, weights, 0.0)
    if tactic >= HIT_HEAVIEST_RIVAL:
        return is_rival & first_of(theirs >= theirs.max())
    typical = (1 + 1e-9) * (theirs @ theirs) / (theirs.sum() + 1e-300)
    is_heavy = heavy_half(theirs, 1e-300, typical)
    return is_rival & (is_heavy ^ (tactic >= HIT_LIGHT_RIVALS))


def aim(tactic: int, target: float, weights: Vector) -> Vector:
    """One round's losses."""
    is_charged = _charged_rivals(tactic, np.arange(len(weights)) != target, weights)
    is_opposite = (tactic - SPARE_TARGET) % 2 == 1
    return np.where(is_charged ^ is_opposite, 1.0, 0.0)
