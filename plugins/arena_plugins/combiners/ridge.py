"""Online ridge regression of the outcome on the forecasts."""

import math

import attrs
import numpy as np

import arena
from arena import Vector

MOST_EXPERTS = 2000


@arena.vectorised
def _centre(forecasts: Vector, out: Vector) -> float:
    """Write each forecast's distance from the mean, 0 for a sleeper, and return the mean."""
    is_awake = forecasts == forecasts
    mean = np.where(is_awake, forecasts, 0.0).sum() / is_awake.sum()
    out[:] = np.where(is_awake, forecasts - mean, 0.0)
    return mean


@arena.vectorised
def _weigh(tilts: Vector, total: float, forecasts: Vector, out: Vector) -> None:
    is_awake = forecasts == forecasts
    share = (total - np.where(is_awake, tilts, 0.0).sum()) / is_awake.sum()
    out[:] = np.where(is_awake, tilts + share, 0.0)


@arena.vectorised
def _count_and_square_error(forecasts: Vector, outcome: float) -> tuple[float, float]:
    errors = np.where(forecasts == forecasts, forecasts - outcome, 0.0)
    return (forecasts == forecasts).sum(), (errors * errors).sum()


@arena.compiled
@attrs.define(eq=False, init=False)
class Ridge:
    """Ridge regression on the forecasts. Its weights may be negative, and need not sum to 1.

    w minimises Σ (y − w·f)² + λ ‖w − u‖² over the known outcomes, where u is uniform and λ is the
    `penalty`. By default λ is the experts' total square error in the first round in which any errs,
    so that the units do not matter. With m the mean forecast, this is a regression of y − m on
    √N m and f − m. A sleeper's f − m counts as 0, and N is the number awake in the first round.
    """

    penalty: float  # 0 until an error gives it
    root: float  # √N; 0 until the first round is learnt
    low: float
    high: float
    # With X the regressors so far and r the values of y − m, this is the triangular (R | z) for
    # which RᵀR = XᵀX + λI and Rᵀz = Xᵀr. XᵀX itself would lose half the digits.
    factor: np.ndarray
    coefficients: Vector
    weights: Vector
    row: Vector  # one round's regressors, and then its y − m

    def __init__(
        self,
        experts: int,
        penalty: float | None = None,
        shape: tuple[int, ...] = (),
        loss: arena.Loss | None = None,
        outcome_range: tuple[float, float] | None = None,
    ) -> None:
        if penalty is not None and not 0 < penalty < math.inf:
            raise ValueError(f"penalty must be a positive number, not {penalty}")
        if shape or getattr(loss, "categorical", False) or not getattr(loss, "needs_outcome", True):
            raise arena.Unfit("it needs forecasts of a number, and that number as the outcome")
        if experts > MOST_EXPERTS:
            raise arena.Unfit(f"it takes at most {MOST_EXPERTS:,} experts, as it keeps N² numbers")
        self.penalty, self.root = float(penalty or 0), 0.0
        self.low, self.high = outcome_range or (-math.inf, math.inf)
        self.factor = np.zeros((experts + 1, experts + 2))
        self.coefficients, self.weights = np.zeros(experts + 1), np.zeros(experts)
        self.row = np.zeros(experts + 2)

    def combine(self, forecasts: np.ndarray) -> tuple[float, Vector]:
        distances, tilts = self.row[1:-1], self.coefficients[1:]
        total = 1 + self.root * self.coefficients[0]  # of the weights
        prediction = total * _centre(forecasts, distances) + arena.dot(tilts, distances)
        _weigh(tilts, total, forecasts, self.weights)
        return min(max(prediction, self.low), self.high), self.weights

    def learn(self, past: arena.Round) -> None:
        if self.root == 0:
            self._begin(past)
        if self.root > 0:
            mean = _centre(past.forecasts, self.row[1:-1])
            self.row[0], self.row[-1] = self.root * mean, past.outcome - mean
            self._rotate_row_in()
            self._solve()

    def _begin(self, past: arena.Round) -> None:
        awake, square_error = _count_and_square_error(past.forecasts, past.outcome)
        if self.penalty == 0:
            self.penalty = square_error
        if self.penalty > 0:
            self.root = math.sqrt(awake)
            for i in range(len(self.factor)):
                self.factor[i, i] = math.sqrt(self.penalty)

    def _rotate_row_in(self) -> None:
        """Givens rotations move the row into the factor, a column at a time."""
        row = self.row
        for i in range(len(self.factor)):
            own = self.factor[i]
            length = math.hypot(own[i], row[i])
            cosine, sine = own[i] / length, row[i] / length
            for j in range(i, len(row)):
                own[j], row[j] = cosine * own[j] + sine * row[j], cosine * row[j] - sine * own[j]

    def _solve(self) -> None:
        for i in range(len(self.factor) - 1, -1, -1):
            later = arena.dot(self.factor[i, i + 1 : -1], self.coefficients[i + 1 :])
            self.coefficients[i] = (self.factor[i, -1] - later) / self.factor[i, i]

    def add_expert(self) -> None:
        size = len(self.factor)
        self.factor = np.pad(np.insert(self.factor, size, 0.0, axis=1), ((0, 1), (0, 0)))
        self.factor[size, size] = math.sqrt(self.penalty)
        self.coefficients = np.append(self.coefficients, 0.0)
        self.weights, self.row = np.zeros(size), np.zeros(size + 2)
