"""The total loss of a mixture, as a function of its weights, and the search for its minimum."""

import math
from collections.abc import Callable

import numpy as np

from arena import Scorer, Vector

PRECISION = 1e-10  # of the total loss, relative
_HARMLESS_LEVEL = 300  # times the experts' usual disagreement
_CELLS_IN_A_BLOCK = 2**16  # few enough to stay in the processor's cache from pass to pass


class Objective:
    """Keeps the best weights tried, and the highest floor proved under all the others.

    A prediction is a row of d numbers here, even when d is 1. Forecasts are held as offsets from a
    base. That is the expert `leader` if a large common level would cost digits, and otherwise 0,
    which takes no copy.
    """

    def __init__(
        self, scorer: Scorer, forecasts: np.ndarray, outcomes: np.ndarray, leader: int
    ) -> None:
        self.scorer, self.outcomes, self.shape = scorer, np.array(outcomes), forecasts.shape[2:]
        self.rounds, self.experts = forecasts.shape[:2]
        by_expert = forecasts.reshape(self.rounds, self.experts, -1).transpose(0, 2, 1)
        leading = by_expert[..., leader].copy()
        some = slice(None, None, 1 + forecasts.size // _CELLS_IN_A_BLOCK)  # enough for a scale
        low, high = forecasts[some].min(), forecasts[some].max()
        self.middle, self.width = (low + high) / 2, (high - low) or 1.0
        disagreement = np.median(np.abs(by_expert[some] - leading[some, :, None]))
        if max(-low, high) < _HARMLESS_LEVEL * disagreement:
            self.base, self.offsets = np.zeros_like(leading), np.ascontiguousarray(by_expert)
        else:
            self.base, self.offsets = leading, np.subtract(by_expert, leading[..., None], order="C")
        self.matrix = self.offsets.reshape(-1, self.experts)  # of the offsets, which are (T, d, N)
        # Each product with the matrix reads all of it, so the latest of each kind is kept.
        at_leader = np.eye(1, self.experts, leader)[0]
        self._shifted = at_leader, leading - self.base
        self._gradient = np.empty(0), np.empty(0)
        self.weights = np.full(self.experts, 1 / self.experts)
        self.least, self.floor, self.noise = math.inf, -math.inf, 0.0
        self.offer(at_leader)

    @property
    def gap(self) -> float:
        return max(self.least - self.floor, 0.0)

    @property
    def tolerance(self) -> float:
        return PRECISION * abs(self.least) + self.noise

    @property
    def is_solved(self) -> bool:
        return self.gap <= self.tolerance

    def shift(self, weights: Vector) -> np.ndarray:
        if not np.array_equal(weights, self._shifted[0]):
            self._shifted = weights.copy(), (self.matrix @ weights).reshape(self.rounds, -1)
        return self._shifted[1]

    def mix(self, weights: Vector) -> np.ndarray:
        return self.base + self.shift(weights)

    def by_expert(self, slopes: np.ndarray) -> Vector:
        """Turn slopes in the predictions into a gradient in the weights."""
        return slopes.ravel() @ self.matrix

    def gradient(self, weights: Vector) -> Vector:
        if not np.array_equal(weights, self._gradient[0]):
            self._gradient = weights.copy(), self.by_expert(self.slopes(self.mix(weights)))
        return self._gradient[1]

    def offer(self, weights: Vector) -> float:
        """The total loss of these weights, which are kept if none did better."""
        total = float(self.values(self.mix(weights)).sum())
        if total < self.least:
            self.least, self.weights = total, weights
        return total

    def prove(self, floor: float) -> None:
        if self.floor < floor < math.inf:
            self.floor = float(floor)

    def values(self, points: np.ndarray, rows: slice = slice(None)) -> Vector:
        return self.scorer.values(self._as_forecasts(points), self.outcomes[rows])

    def slopes(self, points: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        if hasattr(self.scorer.loss, "gradient"):
            slopes = self.scorer.gradients(self._as_forecasts(points), self.outcomes[rows])
            return slopes.reshape(points.shape)
        return self.differences(self.values, points, rows, 1e-8)

    def differences(
        self, function: Callable[..., np.ndarray], points: np.ndarray, rows: slice, size: float
    ) -> np.ndarray:
        """A derivative along each of the d axes. Steps go inwards, where the loss is defined."""
        steps = size * np.clip(np.abs(points), 1e-3 * self.width, self.width)
        here, columns = function(points, rows), []
        for axis, column in enumerate(points.T):
            moved = points.copy()
            moved[:, axis] += np.copysign(steps[:, axis], self.middle - column)
            columns.append((function(moved, rows) - here).T / (moved[:, axis] - column))
        return np.array(columns).T

    def hessian(self, weights: Vector, curvature: Callable[[slice], np.ndarray]) -> np.ndarray:
        """In the weights, from each round's d × d curvature. Centring saves digits."""
        total, centres = np.zeros((self.experts, self.experts)), self.shift(weights)
        size = centres.shape[1]
        step = max(_CELLS_IN_A_BLOCK // (size * max(size, self.experts)), self.experts // size, 1)
        # A matrix times its own transpose takes half the time.
        roots = None if size > 1 else np.sqrt(np.maximum(curvature(slice(None)), 0.0))
        for start in range(0, self.rounds, step):
            rows = slice(start, start + step)
            offsets = self.offsets[rows] - centres[rows, :, None]
            if roots is None:
                bent = curvature(rows) @ offsets
            else:
                bent = np.multiply(offsets, roots[rows], out=offsets)
            total += offsets.reshape(-1, self.experts).T @ bent.reshape(-1, self.experts)
        return total

    def _as_forecasts(self, points: np.ndarray) -> np.ndarray:
        return points.reshape(len(points), *self.shape)
