"""Keeps wild forecasts and wild outcomes away from the other parts."""

import math
from typing import Any

import attrs
import numpy as np

import arena
from arena import Vector
from arena_plugins.combiners.auto.candidates import MIXED
from arena_plugins.combiners.points import are_awake, distances, extremes

FAR = 4.0  # in the experts' largest errors: a forecast so far from the median is wild
FIRST_ROUNDS = 25  # for about so long those errors say little, and FAR is widened
DECAY = 0.98
# In the very first rounds, only the other experts can show that a forecast is wild.
VERY_FIRST_ROUNDS, ENOUGH_EXPERTS = 5, 5
ALONE = 30.0  # in the spread of the others: a forecast so far from them is wild


@attrs.define(eq=False)
class Gauge:
    """Follows an error from round to round. One that is `jump` times the usual is wild."""

    jump: float
    usual: float = 0.0  # the largest that was not wild, decayed
    latest: float = 0.0  # for the latest outcome, wild or not
    earlier: float = 0.0  # for the one before, so that a lasting change is wild only once

    def admits(self, error: float, is_new_outcome: bool) -> bool:
        """The first error is never admitted, since nothing shows that it is usual."""
        if is_new_outcome:
            self.earlier, self.latest = self.latest, 0.0
        self.latest = max(self.latest, error)
        if error <= self.jump * max(self.usual, self.earlier):
            self.usual = max(DECAY * self.usual, error)
            return True
        if is_new_outcome:
            self.usual *= math.sqrt(self.jump)  # spikes that keep coming are usual in the end
        return False


@attrs.define(eq=False)
class Screen:
    latest_outcome: np.ndarray  # one row
    of_experts: Gauge = attrs.Factory(lambda: Gauge(2.0))  # the largest of a trusted expert
    of_mixture: Gauge = attrs.Factory(lambda: Gauge(3.0))  # a poor expert hides nothing from this
    latest_since: float = 0.0  # how many rounds were settled when the latest outcome first came
    foreseen: float = 0.0  # the largest leap that only a forecast which seemed wild foresaw
    admitted: int = 0

    def trusted(self, forecasts: np.ndarray) -> np.ndarray:
        """The experts that are awake, and whose forecasts are not wild."""
        awake, leaps = are_awake(forecasts), distances(forecasts, self.start(forecasts))
        return _near_the_middle(leaps, awake, self.limit(leaps, awake))

    def start(self, forecasts: np.ndarray) -> Any:
        """The point from which each forecast's leap is measured."""
        return self.latest_outcome[0] if self.latest_since else np.nanmean(forecasts, axis=0)

    def limit(self, leaps: Vector, awake: np.ndarray) -> float:
        """How far a leap may be from the middle one, or 0 if nothing shows that yet."""
        error = max(self.of_experts.usual, self.of_experts.latest, self.foreseen)
        by_errors = FAR * (1 + FIRST_ROUNDS / max(self.admitted, 1)) * error
        if (self.admitted >= VERY_FIRST_ROUNDS) | (awake.sum() < ENOUGH_EXPERTS):
            return by_errors
        least, largest = extremes(leaps, leaps < np.nanmax(leaps))
        by_others = ALONE * max(largest - least, error)
        return min(by_errors, by_others) if by_errors > 0 else by_others

    def is_new(self, outcome: Any, issued: float, settled: float) -> bool:
        """Several horizons forecast one outcome, and their rounds must not vouch for each other.

        So many rounds had been settled when this one was `issued`, and so many are `settled` now.
        """
        if issued < self.latest_since and (self.latest_outcome == outcome).all():
            return False
        self.latest_since, self.latest_outcome[0] = settled, outcome
        return True

    def admits(self, past: arena.Round, trusted: np.ndarray, is_new: bool) -> bool:
        """Whether a round is fit to learn from."""
        errors = distances(past.forecasts, past.outcome)
        largest = np.where(trusted, errors, 0.0).max()
        was_foreseen = (~trusted & (errors < largest / 2)).any()
        self.foreseen = max(self.foreseen, was_foreseen * largest)
        by_experts = self.of_experts.admits(largest, is_new)
        by_mixture = self.of_mixture.admits(distances(past.candidates, past.outcome)[MIXED], is_new)
        self.admitted += int(by_experts & by_mixture)
        return by_experts & by_mixture


def _near_the_middle(leaps: Vector, awake: np.ndarray, limit: float) -> np.ndarray:
    least, largest = extremes(leaps, awake)
    if not 0 < limit < largest - least:
        return awake
    # Of two middle forecasts one may be wild, so the one that leaps less is believed.
    middle = np.where(leaps <= np.nanmedian(leaps), leaps, 0.0).max()
    return np.abs(leaps - middle) <= limit
