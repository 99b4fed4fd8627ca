"""Weights from a potential that is exponential in the square of the regret."""

from __future__ import annotations

import math
from typing import ClassVar

import attrs
import numpy as np

import arena
from arena import Vector, normalise, per_expert
from arena_plugins.learners.common import instant_regrets
from arena_plugins.learners.priors import largest_kl, prior_parameter, with_prior


def _log_potential(u: float, x: Vector) -> tuple[float, float]:
    """ln(mean exp(u x²)) − 1, and its slope in u. Since max x = 1, nothing overflows."""
    terms = np.exp(u * (x**2 - 1))
    return u - 1 + math.log(terms.mean()), (x**2 @ terms) / terms.sum()


@arena.compiled
@attrs.define(eq=False)
class NormalHedge:
    """NormalHedge: no rate to tune, and no weight on an expert that is behind the learner.

    p ∝ x exp(u x²), where x = R⁺ / max R, and u makes the mean of exp(u x²) equal to e (Chaudhuri,
    Freund and Hsu, 2009).
    """

    needs_range: ClassVar = False
    scale_free: ClassVar = True

    experts: int
    u: float = attrs.field(init=False, default=1.0)
    regrets: Vector = per_expert()

    def leads(self) -> Vector:
        return np.maximum(self.regrets, 0.0) / self.regrets.max()

    def predict(self) -> Vector:
        if self.regrets.max() <= 0:
            return np.full(self.experts, 1 / self.experts)
        x = self.leads()
        return normalise(x * np.exp(self.u * x**2))

    def update(self, losses: Vector, weights: Vector | None = None) -> None:
        played = self.predict() if weights is None else weights
        self.regrets += instant_regrets(played, losses)
        if self.regrets.max() > 0:
            self.u = arena.newton(_log_potential, self.u, 1e-7, self.leads())

    @arena.theorem(against="mixture")
    def quantile(self, case: arena.Case) -> np.ndarray:
        """√((1 + KL) (6t + 178 Z)), where Z = 1 + ln N. For the best fraction ε, KL = ln(1/ε).

        Chaudhuri, Freund and Hsu (2009) prove a bound of this kind. These constants are derived.
        Let c make the mean of exp((R⁺)² / 2c) equal to e, so that regret is at most √(2c (1 + KL)).
        √c is a norm of R⁺, and so a round adds at most √(1/2) to it. Once c ≥ 76 Z, a round adds
        at most 3 to c, by exp(s) ≤ s + exp(s²) and p·r = 0. Hence c ≤ 3t + 89 Z.
        """
        return np.sqrt((1 + case.kl()) * (6 * case.t + 178 * (1 + math.log(self.experts))))


@arena.compiled
@attrs.define(eq=False)
class AdaNormalHedge:
    """AdaNormalHedge: NormalHedge with a clock for each expert, and an explicit bound.

    p ∝ π (Φ(R + 1, C + 1) − Φ(R − 1, C + 1)), where Φ(R, C) = exp((R⁺)² / 3C) and C sums the sizes
    |r| of the regrets against each expert (Luo and Schapire, 2015). Its bound is `own_clock`, at
    C = t.
    """

    experts: int
    prior: Vector | None = prior_parameter()
    regrets: Vector = per_expert()
    sizes: Vector = per_expert()

    def predict(self) -> Vector:
        above = np.maximum(self.regrets + 1, 0.0) ** 2 / (3 * (self.sizes + 1))
        below = np.maximum(self.regrets - 1, 0.0) ** 2 / (3 * (self.sizes + 1))
        # In proportion to exp(above) − exp(below), which would cancel, or overflow under delay.
        rises = np.exp(below - below.max()) * np.expm1(above - below)
        return with_prior(normalise(rises), self.prior)

    def update(self, losses: Vector, weights: Vector | None = None) -> None:
        played = self.predict() if weights is None else weights
        r = instant_regrets(played, losses)
        self.regrets += r
        self.sizes += np.abs(r)

    def bound(self, t: int) -> float:
        kl = largest_kl(self.prior, self.experts)
        return math.sqrt(3 * t * (kl + math.log(2.5 + 1.5 * math.log1p(t))))

    @arena.theorem(against="mixture")
    def own_clock(self, case: arena.Case) -> np.ndarray:
        """√(3 C (KL + ln B)), where B = 5/2 + 3/2 ln(1 + t) (Luo and Schapire, 2015).

        For mixtures it is derived from their bound Σ π Φ ≤ B, with no further term.
        """
        sizes, b = case.total(lambda r: abs(r.regrets)), 2.5 + 1.5 * np.log1p(case.t)
        return np.sqrt(3 * sizes * (case.kl(self.prior) + np.log(b)))
