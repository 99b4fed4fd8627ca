"""Adversaries that give one expert the loss 0, and all the others 1."""

from typing import ClassVar

import attrs
import numpy as np

import arena
from arena import Vector, per_expert

TIE = 1e-12  # scores this close differ only by rounding


@arena.vectorised
def lightest(weights: Vector) -> int:
    return (weights <= weights.min() + TIE).argmax()


@arena.vectorised
def most_regret(behind: Vector, weights: Vector) -> int:
    scores = behind + weights
    tied = np.where(scores <= scores.min() + TIE, weights, np.inf)
    return (tied <= tied.min() + TIE).argmax()


@arena.vectorised
def fall_behind(behind: Vector, losses: Vector) -> None:
    behind += losses
    behind -= behind.min()


def spare(expert: int, out: Vector) -> Vector:
    out[:] = 1.0
    out[expert] = 0.0
    return out


@arena.compiled
@attrs.define(eq=False)
class Greedy:
    """Makes the regret after this round as large as it can be.

    It spares the expert j with the least L_j + p_j, and among those the least weight. It looks no
    further, and so reaches only half of EWA's bound.
    """

    unit_losses: ClassVar = True

    experts: int
    behind: Vector = per_expert()  # each expert's total loss, less the leader's
    losses: Vector = per_expert()

    def choose(self, weights: Vector) -> Vector:
        spare(most_regret(self.behind, weights), out=self.losses)
        fall_behind(self.behind, self.losses)
        return self.losses


@arena.compiled
@attrs.define(eq=False)
class SpareLightest:
    """Charges every expert but the one with the least weight.

    Any learner then pays at least 1 − 1/N a round, while each round's best expert pays nothing.
    """

    unit_losses: ClassVar = True

    experts: int
    losses: Vector = per_expert()

    def choose(self, weights: Vector) -> Vector:
        return spare(lightest(weights), out=self.losses)
