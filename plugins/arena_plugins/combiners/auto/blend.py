"""Learns how far to follow each of a few candidates."""

from typing import Any

import attrs
import numpy as np

import arena
from arena import Vector
from arena_plugins.combiners.auto.candidates import regrets_of
from arena_plugins.combiners.auto.rules import LARGEST_SQUARE


@attrs.define(eq=False)
class Blend:
    """Shares in proportion to exp(R / √V), where R sums the regrets and V their squares.

    Rounds that are issued before each other's outcomes tend to err alike, so each square counts
    once for every such round. Otherwise the shares would swing.
    """

    first: int  # it mixes the candidates from this one
    result: int  # up to this one, which is its own
    gradient: bool
    sums: Vector
    squares: Vector

    @classmethod
    def of(cls, first: int, result: int, gradient: bool) -> "Blend":
        return cls(first, result, gradient, np.zeros(result - first), np.zeros(result - first))

    def shares(self) -> Vector:
        scores = self.sums / np.sqrt(np.where(self.squares > 0, self.squares, 1.0))
        return arena.softmin(-scores, 1.0)

    def combine(self, parts: np.ndarray) -> Any:
        return np.clip(self.shares() @ parts, parts.min(axis=0), parts.max(axis=0))

    def learn(self, past: arena.Round, overlap: float) -> None:
        parts = past.candidates[self.first : self.result]
        losses = past.candidate_losses[self.first : self.result]
        regrets = regrets_of(self.result, past, parts, losses, self.gradient)
        if (regrets**2).max() < LARGEST_SQUARE:
            self.sums += regrets
            self.squares += overlap * regrets**2
