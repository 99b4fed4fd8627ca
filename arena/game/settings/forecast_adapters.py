"""Adapters for the adversary and the loss in a game of forecasts."""

from typing import Protocol

import attrs
import numpy as np

from arena.game.engine.adapters import put_at, read_only, read_only_copy
from arena.native.indices import each_index
from arena.native.vectors import Vector
from arena.players.protocols import ForecastingAdversary, Loss, OptionalForLoss


@attrs.define(eq=False)
class ForecastingAdapter:
    """An adversary that gives the forecasts, sees the prediction, and gives the outcome."""

    player: ForecastingAdversary
    forecasts: np.ndarray
    prediction: np.ndarray = attrs.field(converter=read_only)
    result: np.ndarray

    def advise(self) -> None:
        put_at(self.player.advise(), self.forecasts)

    def outcome(self) -> None:
        put_at(self.player.outcome(read_only_copy(self.prediction[0])), self.result)


class CalledLoss(Loss, OptionalForLoss, Protocol):
    """The rules call only those of the optional methods that their loss has."""


@attrs.define(eq=False)
class LossAdapter:
    """Applies a loss to one round. Arrays of length 1 hold a number or a vector alike."""

    player: CalledLoss
    weights: Vector = attrs.field(converter=read_only)
    awake: np.ndarray = attrs.field(converter=read_only)
    forecasts: np.ndarray = attrs.field(converter=read_only)
    outcome: np.ndarray = attrs.field(converter=read_only)
    mixed: np.ndarray
    prediction: np.ndarray = attrs.field(converter=read_only)  # `mixed`, as the loss may see it
    slope: np.ndarray
    paid: Vector
    losses: Vector
    accepted: np.ndarray

    def combine(self) -> None:
        put_at(
            self.player.combine(read_only_copy(self.weights), read_only_copy(self.forecasts)),
            self.mixed,
        )

    def accepts(self) -> None:
        for i in each_index(len(self.awake)):
            self.accepted[i] = self.accepts_expert(i)

    def accepts_expert(self, i: int) -> bool:
        forecast, outcome = read_only_copy(self.forecasts[i]), read_only_copy(self.outcome[0])
        return self.player.accepts(forecast, outcome) or not self.awake[i]

    def value(self) -> None:
        forecasts, outcome, losses = self.forecasts, read_only_copy(self.outcome[0]), self.losses
        for i in each_index(min(len(losses), len(forecasts))):  # so numba drops its index checks
            losses[i] = self.player.value(read_only_copy(forecasts[i]), outcome)
        self.paid[0] = self.player.value(read_only_copy(self.prediction[0]), outcome)

    def gradient(self) -> None:
        put_at(
            self.player.gradient(
                read_only_copy(self.prediction[0]), read_only_copy(self.outcome[0])
            ),
            self.slope,
        )
