"""Losses for forecasts of one number."""

import attrs

import arena


@arena.compiled
@attrs.define
class Square:
    """The square of the error."""

    def value(self, prediction: float, outcome: float) -> float:
        return (prediction - outcome) ** 2

    def gradient(self, prediction: float, outcome: float) -> float:
        return 2 * (prediction - outcome)

    def value_range(self, low: float, high: float) -> tuple[float, float]:
        return 0.0, (high - low) ** 2

    def gradient_span(self, low: float, high: float) -> float:
        return 2 * (high - low) ** 2
