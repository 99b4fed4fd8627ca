"""Exponential weights that track a best expert who changes."""

from __future__ import annotations

import math
from typing import ClassVar

import attrs
import numpy as np

import arena
from arena import Vector, per_expert, softmin, softmin_among
from arena_plugins.learners.common import (
    divide_by_rate,
    is_proper,
    require_horizon,
    uniform_weights,
)
from arena_plugins.parameters import parameter

UNTUNED = "fixed-share(eta=0.1, alpha=0.01)"


@arena.compiled
@attrs.define(eq=False)
class FixedShare:
    """Exponential weights that share out a little weight each round, and so can change their mind.

    v ∝ p exp(−η l), then p = α/N + (1 − α) v (Herbster and Warmuth, 1998, in the uniform-mixing
    form of Bousquet and Warmuth, 2002). Against the best sequence of experts with m switches,
    regret is at most K / η + η t / 8, where K = ln N + m ln(N/α) − (t − 1 − m) ln(1 − α + α/N).
    Unless given, α = m / (T − 1) and η = √(8 K / T), for m = `switches`.
    """

    takes_infinity: ClassVar = True

    experts: int
    rounds: int | None = None
    eta: float | None = parameter(None, 0)
    alpha: float | None = parameter(None, 0, 1)
    switches: int = parameter(2, 0)
    share: float = attrs.field(init=False)
    rate: float = attrs.field(init=False)
    totals: Vector = per_expert()  # with no share, weights may underflow and yet must recover
    weights: Vector = uniform_weights()

    def __attrs_post_init__(self) -> None:
        if self.alpha is None:
            self.share = min(1.0, self.switches / max(1, require_horizon(self.rounds, UNTUNED) - 1))
        else:
            self.share = self.alpha
        if self.eta is None:
            rounds = require_horizon(self.rounds, UNTUNED)
            switches = self.switches if self.share > 0 else 0
            self.rate = math.sqrt(8 * self.cost(rounds, switches) / rounds)
        else:
            self.rate = self.eta

    @property
    def needs_range(self) -> bool:
        return self.eta is None

    @property
    def scale_free(self) -> bool:
        return self.eta == math.inf

    def predict(self) -> Vector:
        return self.weights if self.share > 0 else softmin(self.totals, self.rate)

    def predict_among(self, awake: np.ndarray) -> Vector:
        if self.share > 0:
            return self.weights
        return softmin_among(self.totals, self.rate, awake)

    def update(self, losses: Vector) -> None:
        if self.share > 0:
            v = self.weights * softmin(losses, self.rate)
            self.weights = self.share / self.experts + (1 - self.share) * (v / v.sum())
        else:
            self.totals += losses

    def cost(self, t: int, switches: int) -> float:
        """K: minus the log of the prior weight of a sequence with this many switches."""
        n, m = self.experts, min(switches, t - 1)
        if m > 0 and self.share == 0:
            return math.inf
        switch = math.log(n / self.share) if m > 0 else 0.0
        return math.log(n) + m * switch - (t - 1 - m) * math.log1p(self.share / n - self.share)

    def shifting_bound(self, t: int, switches: int) -> float:
        return divide_by_rate(self.cost(t, switches), self.rate) + self.rate * t / 8

    def bound(self, t: int) -> float:
        return self.shifting_bound(t, 0)

    @arena.theorem(against="interval")
    def adaptive(self, case: arena.Case) -> np.ndarray | None:
        """(ln(N/α) − (t − 1) ln(1 − α + α/N)) / η + η t / 8, on any stretch of t rounds.

        From round 1, ln N takes the place of ln(N/α). Adamskiy, Koolen, Chernov and Vovk (2016)
        give the first term, for the mix loss. It was derived again for this form of sharing, and
        not compared with their text.
        """
        if not is_proper(self.rate):
            return None
        n, alpha = self.experts, self.share
        later = math.log(n / alpha) if alpha > 0 else math.inf
        entering = np.where(case.first == 1, math.log(n), later)
        staying = -(case.t - 1) * math.log1p(alpha / n - alpha)
        return (entering + staying) / self.rate + self.rate * case.t / 8
