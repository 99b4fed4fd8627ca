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
def _cutoffs(behind: Vector, weights: Vector) -> tuple[float, float]:
    """The highest score that ties for the least, and likewise the weight among those."""
    scores = behind + weights
    score = scores.min() + TIE
    return score, np.where(scores <= score, weights, np.inf).min() + TIE


def most_regret(behind: Vector, weights: Vector) -> int:
    score, weight = _cutoffs(behind, weights)
    for expert in range(len(weights)):
        if weights[expert] <= weight and behind[expert] + weights[expert] <= score:
            break
    return expert


@arena.vectorised
def fall_behind(behind: Vector, losses: Vector) -> None:
    behind += losses
    behind -= behind.min()


@arena.vectorised
def _charge_all_but(expert: int, out: Vector) -> None:
    out[:] = np.arange(len(out), like=out) != expert


def spare(expert: int, out: Vector) -> Vector:
    _charge_all_but(expert, out)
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
