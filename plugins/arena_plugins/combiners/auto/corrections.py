"""Removes the part of a prediction's error that can be foreseen, such as a bias."""

import math

import attrs

from arena import Vector
from arena_plugins.combiners.auto.candidates import LASTING, MIXED, RECENT

CLIP = 3.0  # in typical errors: a larger error counts as only so large
FIRST_ROUNDS = 20  # about so many pass before a slope or a typical error means much


@attrs.define(eq=False)
class Line:
    """A weighted regression of the error on the prediction, whose weights decay."""

    decay: float
    weight: float = 0.0
    mean_prediction: float = 0.0
    mean_error: float = 0.0
    variation: float = 0.0
    covariation: float = 0.0

    def slope(self) -> float:
        return self.covariation / self.variation if self.variation > 0 else 0.0

    def learn(self, prediction: float, error: float, weight: float) -> None:
        if not 0 < weight < math.inf:
            return
        before = self.decay * self.weight
        self.weight = before + weight
        share = weight / self.weight
        across, up = prediction - self.mean_prediction, error - self.mean_error
        self.mean_prediction += share * across
        self.mean_error += share * up
        self.variation = self.decay * self.variation + before * share * across * across
        self.covariation = self.decay * self.covariation + before * share * across * up


@attrs.define(eq=False)
class Corrections:
    """Two corrected predictions: by a line through many errors, and by the last few errors.

    Both stay between the round's forecasts and the legal predictions that have been seen.
    """

    may_predict_outcomes: bool  # otherwise only earlier predictions are known to be legal
    lasting: Line = attrs.Factory(lambda: Line(0.995))
    recent: Line = attrs.Factory(lambda: Line(0.3))
    typical_error: float = 0.0
    lowest: float = math.inf
    highest: float = -math.inf
    rounds: int = 0

    def combine(self, mixed: float, lowest: float, highest: float) -> tuple[float, float]:
        """The lasting and the recent correction, where the forecasts have these extremes."""
        lowest, highest = min(lowest, self.lowest), max(highest, self.highest)
        slope = self.lasting.slope() * self.rounds / (self.rounds + FIRST_ROUNDS)
        error = self.lasting.mean_error + slope * (mixed - self.lasting.mean_prediction)
        trust = self.rounds / (self.rounds + 2)
        lasting, recent = mixed + trust * error, mixed + trust * self.recent.mean_error
        return min(max(lasting, lowest), highest), min(max(recent, lowest), highest)

    def learn(self, outcome: float, candidates: Vector, losses: Vector) -> None:
        mixed = candidates[MIXED]
        limit = CLIP * self.typical_error if self.rounds > 1 else math.inf
        error = min(max(outcome - mixed, -limit), limit)
        self.rounds += 1
        step = 1 / min(self.rounds, FIRST_ROUNDS)
        self.typical_error += step * (abs(outcome - mixed) - self.typical_error)
        weight = self.weight(outcome - candidates[LASTING], losses[LASTING])
        self.lasting.learn(mixed, error, weight)
        weight = self.weight(outcome - candidates[RECENT], losses[RECENT])
        self.recent.learn(mixed, error, weight)
        legal = outcome if self.may_predict_outcomes else mixed
        self.lowest, self.highest = min(self.lowest, legal), max(self.highest, legal)

    def weight(self, miss: float, loss: float) -> float:
        """loss / miss², so that least squares aims where the loss does, such as at a quantile.

        A very near miss must not outweigh all others.
        """
        square = abs(miss) * max(abs(miss), self.typical_error / 2)
        return loss / square if square > 0 else 0.0
