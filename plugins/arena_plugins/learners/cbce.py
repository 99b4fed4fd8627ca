"""A learner whose regret is small on every stretch of rounds."""

from __future__ import annotations

import math

import attrs
import numpy as np

import arena
from arena import Vector, dot, normalise, softmin
from arena_plugins.learners.common import ROUNDING, Amount, add_multiple
from arena_plugins.learners.priors import largest_kl, prior_parameter, prior_weights, with_prior

LEVELS = 35  # enough for 3 × 10¹⁰ rounds, which is more than a game may have


def _per_level() -> Vector:
    return np.zeros(LEVELS)


@arena.compiled
@attrs.define(eq=False)
class Cbce:
    """Coin betting for changing environments: strongly adaptive, with no horizon and no rate.

    Level k joins in round 2ᵏ, and starts afresh every 2ᵏ rounds. Each such run is `ewa` tuned to
    its length, and has a gambler who bets on the regret against it, as in `coin-betting(shift=0)`.
    A run that starts in round s has the wealth 1 / (s² (1 + ⌊log₂ s⌋)) at first. p mixes the runs
    in proportion to the positive bets or, if there is none, to that first wealth (Jun, Orabona,
    Wright and Willett, 2017, with `ewa` as the base learner). Round t takes time N log t.

    Under delay, a coin is what the played weights paid, less what the run's weights pay when the
    losses arrive.
    """

    experts: int
    prior: Vector | None = prior_parameter()
    round: int = attrs.field(init=False, default=1)  # the one that is to be played next
    levels: int = attrs.field(init=False, default=1)  # how many have joined
    totals: np.ndarray = attrs.field(init=False)  # [k, i]: expert i's loss in level k's run
    advice: np.ndarray = attrs.field(init=False)  # [k, i]: the weight which that run gives it
    coins: Vector = attrs.field(init=False, factory=_per_level)
    log_start: Vector = attrs.field(init=False, factory=_per_level)
    log_wealth: Vector = attrs.field(init=False, factory=_per_level)  # a delay could overflow W
    weights: Vector = prior_weights()

    def __attrs_post_init__(self) -> None:
        self.totals = np.zeros((LEVELS, self.experts))
        self.advice = np.zeros((LEVELS, self.experts))
        self.advice[0] = self.weights

    def predict(self) -> Vector:
        return self.weights

    def update(self, losses: Vector, weights: Vector | None = None) -> None:
        paid = dot(self.weights if weights is None else weights, losses)
        for k in range(self.levels):
            self.settle_bet(k, paid - dot(self.advice[k], losses))
            add_multiple(self.totals[k], 1.0, losses)
        self.round += 1
        if self.round == 1 << self.levels:
            self.levels += 1
        for k in range(self.levels):
            if self.age(k) == 1:
                self.restart(k)
            rate = math.sqrt(8 * math.log(self.experts) / (1 << k))
            with_prior(softmin(self.totals[k], rate, out=self.advice[k]), self.prior)
        self.mix_advice()

    def age(self, k: int) -> int:
        """The place of the coming round in level k's run, from 1."""
        return self.round % (1 << k) + 1

    def restart(self, k: int) -> None:
        self.totals[k, :] = 0.0
        self.coins[k] = 0.0
        self.log_start[k] = self.log_wealth[k] = -2 * math.log(self.round) - math.log(self.levels)

    def settle_bet(self, k: int, regret: float) -> None:
        if abs(regret) < ROUNDING or (regret < 0 and self.coins[k] <= 0):
            return
        self.log_wealth[k] += math.log1p(self.coins[k] / self.age(k) * regret)
        self.coins[k] += regret

    def mix_advice(self) -> None:
        richest = -math.inf  # of the gamblers who bet
        for k in range(self.levels):
            if self.coins[k] > 0:
                richest = max(richest, self.log_wealth[k])
        self.weights[:] = 0.0
        for k in range(self.levels):
            add_multiple(self.weights, self.share(k, richest), self.advice[k])
        normalise(self.weights)

    def share(self, k: int, richest: float) -> float:
        """In proportion to the positive bet or, if nobody bets, to the first wealth."""
        if richest == -math.inf:
            return math.exp(self.log_start[k])
        if self.coins[k] <= 0:
            return 0.0
        return self.coins[k] / self.age(k) * math.exp(self.log_wealth[k] - richest)

    def bound(self, t: int) -> float:
        kl = largest_kl(self.prior, self.experts)
        return float(self._regret_within(t, max(t, 1), kl))

    def _regret_within(self, t: Amount, last: Amount, kl: Amount) -> np.ndarray:
        a = math.sqrt(8 * math.log(self.experts))
        of_a_run = kl / a + a / 8 if a else 0.0
        return (2 + math.sqrt(2)) * np.sqrt(t) * (np.sqrt(7 * np.log(last) + 5) + of_a_run)

    @arena.theorem(against="interval")
    def strongly_adaptive(self, case: arena.Case) -> np.ndarray:
        """(2 + √2) √t (√(7 ln s + 5) + KL / a + a / 8) on t rounds that end with round s.

        Here a = √(8 ln N). It follows Jun and others (2017), unchecked against their text.
        The factor is derived: the stretch splits into runs, at most two of each length, and the
        roots of their lengths sum to at most (2 + √2) √t.
        """
        return self._regret_within(case.t, case.last, case.kl(self.prior))
