"""A learner with little swap regret, made of N learners with little ordinary regret."""

import math

import attrs
import numpy as np

import arena
from arena import Vector, least, normalise, softmin, total
from arena_plugins.learners.common import (
    add_multiple,
    divide_by_rate,
    limit_experts,
    require_horizon,
    uniform_weights,
)
from arena_plugins.parameters import parameter

FLOOR = 1e-100  # of a chain's entries: a chain with no zeros has one stationary distribution


@arena.vectorised
def _raise_to_floor(row: Vector) -> None:
    row[:] = np.maximum(row, FLOOR)


@arena.vectorised
def _awake_share(current: Vector, played: Vector) -> float:
    awake = np.where(played > 0, current, 0.0).sum()
    asleep = np.where(played > 0, 0.0, current).sum()
    return awake / (awake + asleep)


def stationary(chain: np.ndarray, out: Vector) -> None:
    """Find the p with p Q = p, and use up Q in doing so.

    This elimination never subtracts, and so is stable (Grassmann, Taksar and Heyman, 1985).
    """
    for k in range(len(out) - 1, 0, -1):
        leaving = total(chain[k][:k])
        for i in range(k):
            chain[i, k] /= leaving
            add_multiple(chain[i][:k], chain[i, k], chain[k][:k])
    out[0] = 1.0
    for k in range(1, len(out)):
        out[k] = 0.0
        for i in range(k):
            out[k] += out[i] * chain[i, k]
    normalise(out)


@arena.compiled
@attrs.define(eq=False)
class Swap:
    """Keeps swap regret small: no rule "whenever I played i, play j" would have done much better.

    Expert i has exponential weights of its own, row i of Q, which are fed the losses times p_i. It
    plays the p with p Q = p (Blum and Mansour, 2007). Swap regret, and so regret, is at most
    N ln N / η + η t / 8. The tuned rate η = √(8 N ln N / T) makes that √(T N ln N / 2).

    Under delay, p_i is the weight that was played in the round that the losses are for.
    """

    experts: int
    rounds: int | None = None
    eta: float | None = parameter(None, 0)
    rate: float = attrs.field(init=False)
    totals: np.ndarray = attrs.field(init=False)
    chain: np.ndarray = attrs.field(init=False)
    weights: Vector = uniform_weights()

    @rate.default
    def _given_or_tuned(self) -> float:
        if self.eta is not None:
            return self.eta
        rounds = require_horizon(self.rounds, "swap(eta=0.1)")
        return math.sqrt(8 * self.experts * math.log(self.experts) / rounds)

    def __attrs_post_init__(self) -> None:
        limit_experts(300, self.experts, "a round takes N³ steps")
        self.totals = np.zeros((self.experts, self.experts))
        self.chain = np.zeros((self.experts, self.experts))

    @property
    def needs_range(self) -> bool:
        return self.eta is None

    @property
    def scale_free(self) -> bool:
        return self.eta == math.inf

    def predict(self) -> Vector:
        return self.weights

    def update(self, losses: Vector, weights: Vector | None = None) -> None:
        played = self.weights if weights is None else weights
        # A sleeper's row learns too, as if the weights had not been renormalised over the awake.
        # The bound rests on that. The floor ensures that only a sleeper is played with weight 0.
        awake_share = _awake_share(self.weights, played) if least(played) == 0 else 1.0
        for i in range(self.experts):
            share = awake_share * played[i] if played[i] > 0 else self.weights[i]
            add_multiple(self.totals[i], share, losses)
            softmin(self.totals[i], self.rate, out=self.chain[i])
            _raise_to_floor(self.chain[i])
        stationary(self.chain, self.weights)

    def swap_bound(self, t: int) -> float:
        return divide_by_rate(self.experts * math.log(self.experts), self.rate) + self.rate * t / 8

    def bound(self, t: int) -> float:
        return self.swap_bound(t)
