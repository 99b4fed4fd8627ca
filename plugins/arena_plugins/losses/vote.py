"""A loss for advice that is yes or no."""

from typing import ClassVar

import attrs

import arena
from arena import Vector
from arena_plugins.losses.pointwise import OfNumbers


@arena.vectorised
def _lead_of_yes(weights: Vector, forecasts: Vector) -> float:
    return (weights * (2 * forecasts - 1)).sum()


@arena.compiled
@attrs.define
class ZeroOne(OfNumbers):
    """1 for a mistake. Experts say 0 or 1, and the learner follows their weighted vote.

    So ewa is weighted majority, and ftl is halving. A tied vote says 1.
    """

    convex: ClassVar = False
    categorical: ClassVar = True
    measure: ClassVar = "error rate"
    domain: ClassVar = "forecasts and outcomes of 0 or 1"

    def accepts(self, forecast: float, outcome: float) -> bool:
        return (forecast == 0 or forecast == 1) and (outcome == 0 or outcome == 1)

    def combine(self, weights: Vector, forecasts: Vector) -> float:
        return 1.0 if _lead_of_yes(weights, forecasts) >= -1e-12 else 0.0  # a tie, but for rounding

    def value(self, prediction: float, outcome: float) -> float:
        return 0.0 if prediction == outcome else 1.0

    def value_range(self, low: float, high: float) -> tuple[float, float]:
        return 0.0, 1.0
