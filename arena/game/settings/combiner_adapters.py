"""Adapters for a combiner, and for the loss that scores its candidates."""

from typing import Protocol

import attrs
import numpy as np

from arena.game.engine.adapters import WrongShape, put, put_at, read_only, read_only_copy
from arena.game.settings.forecast_adapters import LossAdapter
from arena.native.indices import each_index
from arena.native.marks import natively
from arena.native.vectors import Vector
from arena.players.protocols import Combiner, Point, Round


def _as_pair_natively(returned: tuple[Point, Vector]) -> tuple[Point, Vector]:
    return returned


@natively(_as_pair_natively)
def _as_pair(returned: tuple[Point, Vector]) -> tuple[Point, Vector]:
    if not isinstance(returned, tuple) or len(returned) != 2:
        raise WrongShape(f"it returned {returned!r:.60}, not the pair (prediction, weights)")
    return returned


def _keep_natively(values: np.ndarray, out: np.ndarray) -> None:
    put_at(values, out[None])


def _keep_in_trace(values: np.ndarray, out: np.ndarray) -> None:
    put(values, out)  # a trace has no third axis


@natively(_keep_natively, _keep_in_trace)
def _keep(values: np.ndarray, out: np.ndarray) -> None:
    _keep_natively(values, out)


class CalledCombiner(Combiner, Protocol):
    """The rules ask only for those of the fields that their combiner has."""

    memo: Vector
    candidates: np.ndarray


@attrs.define(eq=False)
class CombinerAdapter:
    """`issued` are the arrays that it fills. The others are read-only, to show the player."""

    player: CalledCombiner
    weights: Vector
    issued_prediction: np.ndarray
    issued_memo: Vector
    issued_candidates: np.ndarray
    forecasts: np.ndarray = attrs.field(converter=read_only)
    outcome: np.ndarray = attrs.field(converter=read_only)
    losses: Vector = attrs.field(converter=read_only)
    paid: Vector = attrs.field(converter=read_only)
    candidate_losses: Vector = attrs.field(converter=read_only)
    candidate_slopes: np.ndarray = attrs.field(converter=read_only)
    played: Vector = attrs.field(init=False)
    prediction: np.ndarray = attrs.field(init=False)
    memo: Vector = attrs.field(init=False)
    candidates: np.ndarray = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self.played, self.prediction = read_only(self.weights), read_only(self.issued_prediction)
        self.memo, self.candidates = read_only(self.issued_memo), read_only(self.issued_candidates)

    def predict(self) -> None:
        prediction, weights = _as_pair(self.player.combine(read_only_copy(self.forecasts)))
        put(weights, self.weights)
        put_at(prediction, self.issued_prediction)

    def keep_memo(self) -> None:
        _keep(self.player.memo, self.issued_memo)

    def keep_candidates(self) -> None:
        _keep(self.player.candidates, self.issued_candidates)

    def update(self) -> None:
        past = Round(
            read_only_copy(self.forecasts),
            read_only_copy(self.outcome[0]),
            read_only_copy(self.losses),
            read_only_copy(self.prediction[0]),
            read_only_copy(self.paid[0]),
            read_only_copy(self.played),
            read_only_copy(self.memo),
            read_only_copy(self.candidates),
            read_only_copy(self.candidate_losses),
            read_only_copy(self.candidate_slopes),
        )
        self.player.learn(past)


@attrs.define(eq=False)
class CandidateLossAdapter(LossAdapter):
    candidates: np.ndarray = attrs.field(converter=read_only)
    candidate_losses: Vector
    candidate_slopes: np.ndarray

    def accepts_prediction(self) -> None:
        prediction, outcome = read_only_copy(self.prediction[0]), read_only_copy(self.outcome[0])
        self.accepted[0] = self.player.accepts(prediction, outcome)

    def value_candidates(self) -> None:
        outcome = read_only_copy(self.outcome[0])
        for k in each_index(len(self.candidates)):
            candidate = read_only_copy(self.candidates[k])
            self.candidate_losses[k] = self.player.value(candidate, outcome)

    def gradient_candidates(self) -> None:
        outcome = read_only_copy(self.outcome[0])
        for k in each_index(len(self.candidates)):
            slope = self.player.gradient(read_only_copy(self.candidates[k]), outcome)
            put_at(slope, self.candidate_slopes, k)
