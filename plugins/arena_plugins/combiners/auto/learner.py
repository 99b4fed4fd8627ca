"""Puts the parts together."""

from typing import Any

import attrs
import numpy as np

import arena
from arena import Vector
from arena_plugins.combiners.auto.blend import Blend
from arena_plugins.combiners.auto.candidates import (
    CORRECTED,
    MIXED,
    REFERENCE,
    regrets_against_experts,
)
from arena_plugins.combiners.auto.corrections import Corrections
from arena_plugins.combiners.auto.limit import Limit
from arena_plugins.combiners.auto.mixture import Mixture
from arena_plugins.combiners.auto.rules import Polynomial
from arena_plugins.combiners.auto.screen import Screen
from arena_plugins.combiners.points import are_awake, distances, extremes, mix

OVERLAP_DECAY = 0.99


@arena.compiled
@attrs.define(eq=False, init=False)
class Auto:
    """A blend of several rules that removes bias, ignores gross outliers, and stays near ML-Poly.

    Four rules weigh the experts, and one blend mixes their predictions. A second blend mixes the
    result with two corrections of it. The final prediction moves from ML-Poly's towards the second
    blend's, but only so far that its score stays within 3% of ML-Poly's.
    """

    gradient: bool
    has_errors: bool  # whether the outcome is a point like the forecasts, and not a category
    screen: Screen
    mixture: Mixture
    corrections: Corrections
    blend: Blend
    reference: Polynomial  # it learns from wild rounds too, and so stays what `mlpoly` would be
    limit: Limit
    settled: float  # how many rounds have been learnt or screened out
    overlap: float  # how many rounds wait for their outcomes at once, at most, of late
    memo: Vector  # `settled` + 1 for a trusted expert, and 0 for one that is asleep or wild
    candidates: np.ndarray

    def __init__(
        self,
        experts: int,
        shape: tuple[int, ...] = (),
        loss: arena.Loss | None = None,
        gradient: bool = True,
    ) -> None:
        if hasattr(loss, "combine") or not getattr(loss, "convex", True):
            raise arena.Unfit("it needs a convex loss, whose predictions are weighted means")
        is_categorical = getattr(loss, "categorical", False)
        self.gradient = gradient
        self.has_errors = getattr(loss, "needs_outcome", True) and not is_categorical
        self.screen = Screen(np.zeros((1, *shape)))
        self.mixture = Mixture.of(experts, gradient)
        self.corrections = Corrections(getattr(loss, "takes_any_prediction", False))
        self.blend = Blend.of(MIXED, CORRECTED, gradient)
        self.reference, self.limit = Polynomial.of(experts, decay=1.0), Limit.of(loss)
        self.settled, self.overlap = 0.0, 1.0
        self.memo, self.candidates = np.zeros(experts), np.zeros((REFERENCE + 1, *shape))

    def combine(self, forecasts: np.ndarray) -> tuple[Any, Vector]:
        trusted = self.screen.trusted(forecasts) if self.has_errors else are_awake(forecasts)
        rules, reference_weights = self.mixture.rules(trusted), self.reference.weights(trusted)
        by_rules = [mix(weights, forecasts, trusted) for weights in rules]
        mixed = lasting = recent = self.mixture.blend.combine(np.array(by_rules))
        if forecasts.ndim == 1:
            lasting, recent = self.corrections.combine(mixed, *extremes(forecasts, trusted))
        corrected = self.blend.combine(np.array([mixed, lasting, recent]))
        reference = mix(reference_weights, forecasts, trusted)
        self.candidates = np.array([*by_rules, mixed, lasting, recent, corrected, reference])
        self.memo = trusted * (self.settled + 1)

        gap = np.max(np.abs(corrected - reference))
        share = self.limit.share(gap, self.overlap) if self.has_errors else 1.0
        weights = (1 - share) * reference_weights + share * self.mixture.weights(rules)
        return _between(reference, corrected, share), weights

    def learn(self, past: arena.Round) -> None:
        issued, trusted = past.memo.max() - 1, past.memo > 0
        self.settled += 1
        self.overlap = max(OVERLAP_DECAY * self.overlap, self.settled - issued)
        self.reference.learn(regrets_against_experts(REFERENCE, past, trusted, self.gradient))
        if self.has_errors:
            error = distances(past.candidates, past.outcome)[REFERENCE]
            self.limit.learn(past.loss, past.candidate_losses[REFERENCE], error)
            is_new = self.screen.is_new(past.outcome, issued, self.settled)
            if not self.screen.admits(past, trusted, is_new):
                return
            if past.forecasts.ndim == 1:
                self.corrections.learn(past.outcome, past.candidates, past.candidate_losses)
        self.mixture.learn(past, trusted, self.overlap)
        self.blend.learn(past, self.overlap)

    def add_expert(self) -> None:
        self.reference.add_expert()
        self.mixture.add_expert()
        self.memo = np.append(self.memo, 0.0)


def _between(start: Any, end: Any, share: float) -> Any:
    """Rounding never takes it past either."""
    moved = (1 - share) * start + share * end
    return np.clip(moved, np.minimum(start, end), np.maximum(start, end))
