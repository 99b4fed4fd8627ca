"""Rules that weigh the experts. Each gives weight to the `trusted` ones alone."""

import sys

import attrs
import numpy as np

from arena import Vector

TINY = sys.float_info.min
LARGEST_SQUARE = 1e300  # a round with a larger regret, or an infinite one, would end all learning


def _shares_of(mass: Vector) -> Vector:
    return mass * (1 / mass.sum())


@attrs.define(eq=False)
class Polynomial:
    """ML-Poly, whose sums decay. With no decay it is the learner `mlpoly`."""

    sums: Vector
    squares: Vector
    decay: float
    largest_square: float = TINY  # never 0

    @classmethod
    def of(cls, experts: int, decay: float) -> "Polynomial":
        return cls(np.zeros(experts), np.zeros(experts), decay)

    def weights(self, trusted: np.ndarray) -> Vector:
        mass = trusted * np.maximum(self.sums, 0.0) / (self.largest_square + self.squares)
        return _shares_of(np.where(mass.sum() > TINY, mass, trusted))

    def learn(self, regrets: Vector) -> None:
        square = (regrets**2).max()
        if square < LARGEST_SQUARE:
            self.sums = self.decay * self.sums + regrets
            self.squares = self.decay * self.squares + regrets**2
            self.largest_square = max(self.decay * self.largest_square, square, TINY)

    def add_expert(self) -> None:
        self.sums, self.squares = np.append(self.sums, 0.0), np.append(self.squares, 0.0)


@attrs.define(eq=False)
class InverseLoss:
    """Weights in proportion to L⁻⁴, where L is the expert's decayed total loss."""

    totals: Vector
    decay: float
    absent_total: float = 0.0  # of an expert that has always slept

    def weights(self, trusted: np.ndarray) -> Vector:
        least = np.where(trusted, self.totals, np.inf).min()
        is_behind = self.totals > least
        ratios = np.where(is_behind, least / np.where(is_behind, self.totals, 1.0), 1.0)
        return _shares_of(trusted * (ratios**2) ** 2)

    def learn(self, losses: Vector, trusted: np.ndarray, charge: float) -> None:
        """An expert that is asleep or wild loses `charge`. Losses below 0 are all raised alike."""
        charged = np.where(trusted, losses, charge)
        floor = min(charged.min(), charge, 0.0)
        self.totals = self.decay * self.totals + (charged - floor)
        self.absent_total = self.decay * self.absent_total + (charge - floor)

    def add_expert(self) -> None:
        self.totals = np.append(self.totals, self.absent_total)
