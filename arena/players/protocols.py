"""The methods of each kind of player, for mypy and for `check_contract` alike.

A player needs no base class. To have mypy check one, write `_: type[arena.Learner] = Mine`.
"""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import attrs
import numpy as np

from arena.native.vectors import Vector

if TYPE_CHECKING:
    from arena.game.history import History
    from arena.game.setting import Setting

# A number or a vector, as the game has it. A loss may be written for just one of them.
Point: TypeAlias = Any


class _Predicts(Protocol):
    def predict(self) -> Vector: ...


class LearnerFromLosses(_Predicts, Protocol):
    def update(self, losses: Vector, /) -> None: ...


class LearnerFromWeights(_Predicts, Protocol):
    def update(self, losses: Vector, /, *, weights: Vector) -> None: ...


class BanditFromLoss(_Predicts, Protocol):
    def observe(self, expert: int, loss: float, /) -> None: ...


class BanditFromWeights(_Predicts, Protocol):
    def observe(self, expert: int, loss: float, /, *, weights: Vector) -> None: ...


# A learner that names `weights` gets those that it played in that round.
Learner: TypeAlias = LearnerFromLosses | LearnerFromWeights
BanditLearner: TypeAlias = BanditFromLoss | BanditFromWeights


class Round(NamedTuple):
    """What a combiner's `learn` receives: a round's outcome, and all that was issued for it."""

    forecasts: np.ndarray  # NaN for an expert that was asleep
    outcome: Point
    losses: Vector  # each expert's loss; a sleeper is given the prediction's
    prediction: Point
    loss: float  # the prediction's loss
    weights: Vector
    memo: Vector  # the combiner's field of this name, as it was after `combine`
    candidates: np.ndarray  # the combiner's field of this name: further predictions to be scored
    candidate_losses: Vector
    candidate_slopes: np.ndarray  # the loss's gradient at each candidate, or 0 if none is fed


class Combiner(Protocol):
    """The type of a learner that sees the forecasts, and makes its own prediction from them."""

    def combine(self, forecasts: np.ndarray, /) -> tuple[Point, Vector]:
        """Return the prediction and the experts' weights. A sleeper's forecast is NaN."""

    def learn(self, past: Round, /) -> None:
        """Called once for each round whose outcome has come, perhaps out of order."""


class OptionalForCombiner(Protocol):
    def add_expert(self) -> None: ...
    def bound(self, t: int, /) -> float | None: ...


class OptionalForLearner(Protocol):
    def predict_among(self, awake: np.ndarray, /) -> Vector: ...
    def add_expert(self) -> None: ...
    def bound(self, t: int, /) -> float | None: ...
    def shifting_bound(self, t: int, switches: int, /) -> float | None: ...
    def swap_bound(self, t: int, /) -> float | None: ...


class AddsExpertWithTotal(Protocol):
    def add_expert(self, total: float, /) -> None: ...


class Adversary(Protocol):
    """The type of an adversary that chooses each round's losses after seeing the weights."""

    def choose(self, weights: Vector, /) -> np.ndarray:
        """Return a loss for each expert, given the learner's weights in this round."""


class Dealer(Protocol):
    """The type of an adversary that ignores the learner, and gives its losses in advance."""

    def deal(self, count: int, /) -> np.ndarray:
        """Return the next `count` rounds' losses, as an array with a column for each expert."""


class ForecastingAdversary(Protocol):
    """The type of an adversary that gives forecasts, sees the prediction, and picks the outcome."""

    def advise(self) -> np.ndarray:
        """Return a forecast for each expert, or NaN for one that sleeps."""

    def outcome(self, prediction: Point, /) -> float | np.ndarray:
        """Return this round's outcome, given the learner's prediction."""


class ForecastDealer(Protocol):
    """The type of an adversary that ignores the learner, and gives forecasts and outcomes."""

    def deal_forecasts(self, count: int, /) -> tuple[np.ndarray, np.ndarray]:
        """Return the next `count` rounds' forecasts and outcomes, as two arrays."""


AnyLearner: TypeAlias = Learner | BanditLearner | Combiner
AnyAdversary: TypeAlias = Adversary | Dealer | ForecastingAdversary | ForecastDealer


class Loss(Protocol):
    """The type of a loss function, which scores a prediction against the outcome."""

    def value(self, prediction: Point, outcome: Point, /) -> float:
        """Return the prediction's loss. Lower is better."""


class OptionalForLoss(Protocol):
    def gradient(self, prediction: Point, outcome: Point, /) -> float | np.ndarray: ...
    def combine(self, weights: Vector, forecasts: np.ndarray, /) -> float | np.ndarray: ...
    def accepts(self, forecast: Point, outcome: Point, /) -> bool: ...
    def value_range(self, low: float, high: float, /) -> tuple[float, float]: ...
    def gradient_span(self, low: float, high: float, /) -> float: ...


@attrs.frozen(eq=False)
class Best:
    """The best comparator of its kind, in hindsight."""

    loss: float  # its total over the rounds that were scored
    gap: float = 0.0  # no comparator of its kind has a total below `loss - gap`
    weights: np.ndarray | None = None  # set if it is one expert, or one combination of experts


class Comparator(Protocol):
    """The type of a comparator, which finds in hindsight what regret is measured against."""

    def best(self, history: "History", /) -> Best | None:
        """Return the best of its kind in this game, or None if that is undefined."""


class OptionalForComparator(Protocol):
    def regret(self, history: "History", /) -> float | None: ...
    def covered_by(self, setting: "Setting", /) -> tuple[str, *tuple[object, ...]] | None: ...
