"""The middle forecast."""

import math
from typing import Any

import attrs
import numpy as np

import arena
from arena import Vector
from arena_plugins.combiners.points import are_awake


@arena.compiled
@attrs.define(eq=False, init=False)
class Median:
    """The median of the awake experts' forecasts. It learns nothing.

    With an even count it is halfway between the middle two, which share the weight. Vectors take
    the median of each coordinate, and probabilities are then scaled to sum to 1.
    """

    sums_to_one: bool
    low: float
    high: float

    def __init__(
        self,
        shape: tuple[int, ...] = (),
        loss: arena.Loss | None = None,
        outcome_range: tuple[float, float] | None = None,
    ) -> None:
        if hasattr(loss, "combine"):
            raise arena.Unfit("its loss has its own way to combine forecasts")
        self.sums_to_one = bool(shape) and getattr(loss, "categorical", False)
        self.low, self.high = outcome_range or (-math.inf, math.inf)

    def combine(self, forecasts: np.ndarray) -> tuple[Any, Vector]:
        if forecasts.ndim == 1:
            median = np.nanmedian(forecasts)
            return median, _middle_weights(forecasts, median)
        return self.combine_vectors(forecasts)

    def combine_vectors(self, forecasts: np.ndarray) -> tuple[Vector, Vector]:
        awake, (experts, coordinates) = are_awake(forecasts), forecasts.shape
        medians, weights = np.zeros(coordinates), np.zeros(experts)
        for k in range(coordinates):
            medians[k] = np.median(forecasts[awake, k])
            weights += _middle_weights(forecasts[:, k], medians[k]) / coordinates
        if not self.sums_to_one:
            return medians, weights
        if medians.sum() > 0:
            scaled = medians / medians.sum()
            if self.low <= scaled.min() and scaled.max() <= self.high:
                return scaled, weights
        return np.clip(weights[awake] @ forecasts[awake], self.low, self.high), weights

    def learn(self, past: arena.Round) -> None:
        pass

    def add_expert(self) -> None:
        pass


def _middle_weights(values: Vector, median: float) -> Vector:
    """Half for the lower middle value and half for the upper, each shared among its equals."""
    is_lower = values == np.where(values <= median, values, -np.inf).max()
    is_upper = values == np.where(values >= median, values, np.inf).min()
    return (is_lower / is_lower.sum() + is_upper / is_upper.sum()) / 2
