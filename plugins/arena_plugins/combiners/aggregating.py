"""Vovk's aggregating algorithm."""

import math
from typing import Any

import attrs
import numpy as np

import arena
from arena import Vector
from arena_plugins.combiners.points import are_awake, mix
from arena_plugins.losses.logarithmic import Log, Portfolio
from arena_plugins.losses.pointwise import Square


@arena.compiled
@attrs.define(eq=False, init=False)
class Aggregating:
    """Vovk's aggregating algorithm, whose regret does not grow with time.

    p ∝ exp(−η L), and the prediction loses at most g(y) = −ln(Σ p exp(−η loss(f, y))) / η,
    whatever the outcome y (Vovk, 1990). So the regret against the best expert is at most ln N / η.
    Under the square loss on [a, b], η = 2 / (b − a)² and it predicts
    (a + b) / 2 + (g(a) − g(b)) / (2 (b − a)). Under log and portfolio, η = 1 and it predicts p·f.
    """

    experts: int
    is_square: bool
    low: float
    high: float
    eta: float
    totals: Vector

    def __init__(
        self,
        experts: int,
        loss: arena.Loss,
        outcome_range: tuple[float, float] | None = None,
    ) -> None:
        if type(loss) not in (Square, Log, Portfolio):
            raise arena.Unfit("it plays under the losses square, log and portfolio only")
        self.is_square = type(loss) is Square
        if self.is_square and outcome_range is None:
            raise arena.Unfit(
                "under the square loss it needs a range for the forecasts and outcomes. Declare "
                "one with outcome_range=(low, high) or --outcome-range LOW,HIGH."
            )
        self.low, self.high = outcome_range or (0.0, 1.0)
        self.eta = 2 / (self.high - self.low) ** 2 if self.is_square else 1.0
        self.experts, self.totals = experts, np.zeros(experts)

    def combine(self, forecasts: np.ndarray) -> tuple[Any, Vector]:
        awake = are_awake(forecasts)
        weights = arena.softmin_among(self.totals, self.eta, awake)
        if not self.is_square:
            return mix(weights, forecasts, awake), weights

        def mix_loss(outcome: float) -> float:
            losses = np.where(awake, forecasts - outcome, 0.0) ** 2
            return -np.log(weights @ np.exp(-self.eta * losses)) / self.eta

        a, b = self.low, self.high
        return np.clip((a + b) / 2 + (mix_loss(a) - mix_loss(b)) / (2 * (b - a)), a, b), weights

    def learn(self, past: arena.Round) -> None:
        self.totals += past.losses

    def add_expert(self, total: float = 0.0) -> None:
        self.experts += 1
        self.totals = np.append(self.totals, total)

    def bound(self, t: int) -> float:
        return math.log(self.experts) / self.eta
