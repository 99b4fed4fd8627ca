"""Follow the perturbed leader, with the noise integrated out."""

from __future__ import annotations

import math
from typing import ClassVar

import attrs
import numpy as np

import arena
from arena import Vector, normalise, per_expert, softmin
from arena_plugins.learners.common import divide_by_rate, gauss_legendre, is_proper, require_horizon
from arena_plugins.learners.priors import largest_kl, prior_parameter, with_prior
from arena_plugins.parameters import parameter

# The integrand is a polynomial of degree N − 1, so N/2 + 1 nodes are exact. It is also below
# exp(−u (Σa − 1)), and 24 nodes reach rounding error on the range where that exceeds exp(−45).
MOST_NODES, NEGLIGIBLE = 24, 45.0


@arena.compiled
@attrs.define(eq=False)
class FollowThePerturbedLeader:
    """Follow the perturbed leader: each expert's weight is its chance to lead after random noise.

    The leader has the least L − (Z + ln π) / η, for independent exponential Z (Kalai and Vempala,
    2005; the prior is from Hutter and Poland, 2005). This form plays the exact distribution, and so
    is not random: p_i = a_i ∫₀¹ Π_{j≠i} (1 − a_j u) du, where a ∝ π exp(−η L) and max a = 1. Regret
    is at most (1 + ln N) / η + η t. The tuned rate η = √((1 + ln N) / T) makes that
    2 √(T (1 + ln N)).
    """

    totals_only: ClassVar = True

    experts: int
    rounds: int | None = None
    eta: float | None = parameter(None, 0)
    prior: Vector | None = prior_parameter()
    rate: float = attrs.field(init=False)
    nodes: Vector = attrs.field(init=False)
    masses: Vector = attrs.field(init=False)
    totals: Vector = per_expert()

    @rate.default
    def _given_or_tuned(self) -> float:
        if self.eta is not None:
            return self.eta
        return math.sqrt(
            (1 + math.log(self.experts)) / require_horizon(self.rounds, "ftpl(eta=0.1)")
        )

    def __attrs_post_init__(self) -> None:
        nodes, masses = gauss_legendre(min(self.experts // 2 + 1, MOST_NODES))
        self.nodes, self.masses = nodes.copy(), masses.copy()

    @property
    def needs_range(self) -> bool:
        return self.eta is None

    @property
    def scale_free(self) -> bool:
        return self.eta == math.inf

    def predict(self) -> Vector:
        a = with_prior(softmin(self.totals, self.rate), self.prior)
        a /= a.max()
        u = self.nodes * (NEGLIGIBLE / max(a.sum() - 1, NEGLIGIBLE))
        factors = 1 - np.outer(u, a)
        return normalise(a * ((self.masses * np.prod(factors, axis=1)) @ (1 / factors)))

    def update(self, losses: Vector) -> None:
        self.totals += losses

    def bound(self, t: int) -> float:
        return divide_by_rate(1 + largest_kl(self.prior, self.experts), self.rate) + self.rate * t

    @arena.theorem
    def small_loss(self, case: arena.Case) -> np.ndarray | None:
        """KL / η + η H, where H is the learner's own loss (Hutter and Poland, 2005).

        The constant is derived by their argument, and was not compared with the paper's text.
        """
        if not is_proper(self.rate):
            return None
        return case.kl(self.prior) / self.rate + self.rate * case.learner_loss
