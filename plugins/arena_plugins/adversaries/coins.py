"""Losses that are drawn independently in each round."""

from typing import ClassVar

import attrs
import numpy as np


def fair_coins(rng: np.random.Generator, rounds: int, experts: int) -> np.ndarray:
    """One random bit for each coin, which costs far less than one random float."""
    words = rng.bit_generator.random_raw(-(-rounds * experts // 64)).astype("<u8", copy=False)
    return np.unpackbits(words.view(np.uint8), count=rounds * experts).reshape(rounds, experts)


@attrs.define(eq=False)
class Bernoulli:
    """Independent coins: each loss is 1 with probability p, and otherwise 0.

    Against fair coins, every learner has the same expected regret.
    """

    unit_losses: ClassVar = True

    experts: int
    rng: np.random.Generator
    p: float = 0.5

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.p <= 1:
            raise ValueError(f"p must be from 0 to 1, not {self.p}")

    def deal(self, count: int) -> np.ndarray:
        if self.p == 0.5:
            return fair_coins(self.rng, count, self.experts)
        return self.rng.random((count, self.experts)) < self.p
