"""Four rules that weigh the experts, and their blend."""

import attrs
import numpy as np

import arena
from arena import Vector
from arena_plugins.combiners.auto.blend import Blend
from arena_plugins.combiners.auto.candidates import (
    FORGETFUL,
    MIXED,
    STEADY,
    regrets_against_experts,
)
from arena_plugins.combiners.auto.rules import InverseLoss, Polynomial


@attrs.define(eq=False)
class Mixture:
    gradient: bool
    steady: Polynomial
    forgetful: Polynomial
    by_all_losses: InverseLoss
    by_recent_losses: InverseLoss
    blend: Blend

    @classmethod
    def of(cls, experts: int, gradient: bool) -> "Mixture":
        return cls(
            gradient,
            steady=Polynomial.of(experts, decay=1.0),
            forgetful=Polynomial.of(experts, decay=0.99),
            by_all_losses=InverseLoss(np.zeros(experts), decay=1.0),
            by_recent_losses=InverseLoss(np.zeros(experts), decay=0.85),
            blend=Blend.of(STEADY, MIXED, gradient),
        )

    def rules(self, trusted: np.ndarray) -> tuple[Vector, ...]:
        """The weights of each, in the order of the candidates."""
        return (
            self.steady.weights(trusted),
            self.forgetful.weights(trusted),
            self.by_all_losses.weights(trusted),
            self.by_recent_losses.weights(trusted),
        )

    def weights(self, rules: tuple[Vector, ...]) -> Vector:
        """The blend of the weights that `rules` gave."""
        pairs = zip(self.blend.shares(), rules, strict=True)
        return sum((share * weights for share, weights in pairs), np.zeros_like(rules[0]))

    def learn(self, past: arena.Round, trusted: np.ndarray, overlap: float) -> None:
        self.steady.learn(regrets_against_experts(STEADY, past, trusted, self.gradient))
        self.forgetful.learn(regrets_against_experts(FORGETFUL, past, trusted, self.gradient))
        self.by_all_losses.learn(past.losses, trusted, past.candidate_losses[MIXED])
        self.by_recent_losses.learn(past.losses, trusted, past.candidate_losses[MIXED])
        self.blend.learn(past, overlap)

    def add_expert(self) -> None:
        self.steady.add_expert()
        self.forgetful.add_expert()
        self.by_all_losses.add_expert()
        self.by_recent_losses.add_expert()
