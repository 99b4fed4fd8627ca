"""Losses that are left to chance."""

from typing import ClassVar

import attrs
import numpy as np

import arena
from arena import Vector, per_expert
from arena_plugins.learners.baselines import Uniform
from arena_plugins.parameters import parameter


@attrs.define(eq=False)
class Bernoulli:
    """Independent coins: each loss is 1 with probability p, and otherwise 0.

    Against fair coins, every learner has the same expected regret.
    """

    unit_losses: ClassVar = True

    experts: int
    rng: np.random.Generator
    p: float = parameter(0.5, 0, 1)

    @property
    def means(self) -> Vector:
        return np.full(self.experts, self.p)

    def deal(self, count: int) -> np.ndarray:
        if self.p == 0.5:
            return arena.fair_coins(self.rng, count, self.experts)
        return self.rng.random((count, self.experts)) < self.p


@attrs.define(eq=False)
class Gap:
    """Easy data: fair coins, but for expert 0, whose chance of a loss is lower by `gap`.

    A learner that adapts stops adding regret. One that is tuned for the worst case pays √T.
    """

    unit_losses: ClassVar = True

    experts: int
    rng: np.random.Generator
    gap: float = parameter(0.1, 0, 0.5)

    @property
    def means(self) -> Vector:
        return np.append(0.5 - self.gap, np.full(self.experts - 1, 0.5))

    def deal(self, count: int) -> np.ndarray:
        return self.rng.random((count, self.experts)) < self.means


@arena.compiled
@attrs.define(eq=False)
class _CombRound:
    """One round of `comb`. The charged and the spared each stay in order, so a merge ranks them."""

    experts: int
    rng: np.random.Generator
    ranking: np.ndarray = attrs.Factory(lambda self: np.arange(self.experts), takes_self=True)
    merged: np.ndarray = attrs.Factory(lambda self: np.arange(self.experts), takes_self=True)
    totals: Vector = per_expert()
    losses: Vector = per_expert()

    def choose(self, weights: Vector) -> Vector:
        heads = self.rng.random() < 0.5
        for rank, expert in enumerate(self.ranking):
            self.losses[expert] = rank % 2 == heads
        self.totals += self.losses
        even, odd = 0, 1
        for rank in range(self.experts):
            if odd >= self.experts or (
                even < self.experts and self.standing(even) < self.standing(odd)
            ):
                self.merged[rank], even = self.ranking[even], even + 2
            else:
                self.merged[rank], odd = self.ranking[odd], odd + 2
        for rank in range(self.experts):
            self.ranking[rank] = self.merged[rank]
        return self.losses

    def standing(self, rank: int) -> tuple[float, int]:
        return self.totals[self.ranking[rank]], self.ranking[rank]


@attrs.define(eq=False)
class Comb:
    """Ranks the experts by total loss, and tosses one coin to charge the odd ranks or the even.

    Every learner has the same expected regret against it (Gravin, Peres and Sivan, 2016). That is
    the minimax value for 2 experts, and tends to it for 3 and 4.
    """

    unit_losses: ClassVar = True

    experts: int
    rng: np.random.Generator
    teeth: _CombRound = attrs.field(init=False)

    @teeth.default
    def _first_round(self) -> _CombRound:
        return _CombRound(self.experts, self.rng)

    def deal(self, count: int) -> np.ndarray:
        simulator = arena.Simulator(Uniform(self.experts), self.experts)
        return simulator.play(self.teeth, count).losses  # a game is the quick way to loop
