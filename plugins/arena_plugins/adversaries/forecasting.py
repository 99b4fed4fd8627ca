"""Adversaries that choose forecasts and outcomes. They ask the loss what it takes."""

import math
from typing import Any

import attrs
import numpy as np

import arena
from arena import Vector, per_expert

Range = tuple[float, float]


def _accepts(loss: Any, forecast: float, outcome: float) -> bool:
    return not hasattr(loss, "accepts") or loss.accepts(forecast, outcome)


def extremes(loss: Any, outcome_range: Range | None) -> tuple[Range, Range]:
    """Two forecasts and two outcomes, as far apart in the range as keeps the loss finite."""
    low, high = outcome_range or (0, 1)
    grid = np.linspace(low, high, 11).tolist()
    choices = [0.0, 1.0] if getattr(loss, "categorical", False) else grid
    outcomes = [y for y in choices if any(_accepts(loss, x, y) for x in grid)]
    ends = outcomes[:1] + outcomes[-1:]
    forecasts = [
        x for x in grid if all(_accepts(loss, x, y) and loss.value(x, y) < math.inf for y in ends)
    ]
    if not (outcomes and forecasts):
        raise arena.Unfit("the loss takes no forecasts and outcomes in this range")
    return (forecasts[0], forecasts[-1]), (outcomes[0], outcomes[-1])


@attrs.define(eq=False)
class RandomForecasts:
    """Forecasts and outcomes that are uniform over the range, and tell nothing about each other.

    Categories and votes are fair coins. With a `dimension` above 1, forecasts are vectors.
    """

    experts: int
    rng: np.random.Generator
    loss: Any
    outcome_range: Range | None
    dimension: int = 1
    forecast_ends: Range = attrs.field(init=False)
    outcome_ends: Range = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        if not 1 <= self.dimension <= 1000:
            raise ValueError(f"dimension must be from 1 to 1,000, not {self.dimension}")
        self.forecast_ends, self.outcome_ends = extremes(self.loss, self.outcome_range)
        low, high = self.outcome_range or (0, 1)
        if self.is_categorical and self.dimension > 1 and not low < 1 / self.dimension < high:
            raise arena.Unfit(f"no {self.dimension} probabilities in this range sum to 1")

    @property
    def is_categorical(self) -> bool:
        return getattr(self.loss, "categorical", False)

    def deal_forecasts(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        shape = (self.dimension,) if self.dimension > 1 else ()
        if self.is_categorical:
            outcomes = self.rng.integers(max(self.dimension, 2), size=count).astype(float)
        else:
            outcomes = self.rng.uniform(*self.outcome_ends, (count, *shape))
        if self.is_categorical and shape:
            return self._probabilities(count), outcomes
        if _accepts(self.loss, sum(self.forecast_ends) / 2, self.outcome_ends[1]):
            return self.rng.uniform(*self.forecast_ends, (count, self.experts, *shape)), outcomes
        return self.rng.choice(self.forecast_ends, (count, self.experts, *shape)), outcomes

    def _probabilities(self, count: int) -> np.ndarray:
        """Uniform on the simplex, shrunk towards its centre as far as the range demands."""
        (low, high), centre = self.outcome_range or (0, 1), 1 / self.dimension
        scale = min(1, (centre - low) / centre, (high - centre) / (1 - centre))
        drawn = self.rng.dirichlet(np.ones(self.dimension), (count, self.experts))
        return np.clip(centre + scale * (drawn - centre), low, high)


@attrs.define(eq=False)
class GreedyForecasts:
    """Experts take sides at random; the outcome is the extreme that leaves the most regret.

    Ties go to the outcome that costs the learner more.
    """

    experts: int
    rng: np.random.Generator
    loss: Any
    outcome_range: Range | None
    totals: Vector = per_expert()
    sides: np.ndarray = attrs.field(init=False)
    forecasts: Vector = attrs.field(init=False)
    outcomes: Range = attrs.field(init=False)
    losses: np.ndarray = attrs.field(init=False)  # by outcome and side

    def __attrs_post_init__(self) -> None:
        forecasts, self.outcomes = extremes(self.loss, self.outcome_range)
        self.forecasts, self.sides = np.array(forecasts), np.zeros(self.experts, np.uint8)
        self.losses = np.array([[self.loss.value(x, y) for x in forecasts] for y in self.outcomes])

    def advise(self) -> Vector:
        self.sides = (self.rng.random(self.experts) < 0.5).view(np.uint8)
        return self.forecasts.take(self.sides)

    def outcome(self, prediction: float) -> float:
        totals = self.totals + self.losses.take(self.sides, axis=1)
        paid = [self.loss.value(prediction, y) for y in self.outcomes]
        best = totals.min(axis=1).tolist()
        regrets = paid[0] - best[0], paid[1] - best[1]
        is_tied = regrets[0] == regrets[1]
        scores = paid if is_tied else regrets
        choice = 1 if scores[1] > scores[0] else 0
        self.totals = totals[choice]
        return self.outcomes[choice]


@arena.compiled
@attrs.define(eq=False)
class Contrarian:
    """Half the experts say no and half say yes; the outcome is whatever the learner did not say.

    A deterministic voter errs in every round, and the best expert in at most half of them.
    """

    experts: int
    loss: Any
    outcome_range: Range | None
    forecasts: Vector = attrs.field(init=False)
    no: float = attrs.field(init=False)
    yes: float = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        sides, (self.no, self.yes) = extremes(self.loss, self.outcome_range)
        self.forecasts = np.resize(sides, self.experts)

    def advise(self) -> Vector:
        return self.forecasts

    def outcome(self, prediction: float) -> float:
        return self.no if prediction >= (self.no + self.yes) / 2 else self.yes
