"""A plugin for the experiments on convex losses."""

import attrs
import numpy as np

import arena


@attrs.define
class Steady:
    """Expert 0 says the bottom of the range, the others say its top, and the outcome is `always`.

    For the first `after` rounds the outcome alternates between 1 and 0.
    """

    experts: int
    outcome_range: tuple[float, float]
    always: float = 0.0
    after: int = 0
    dimension: int = 1
    dealt: int = attrs.field(init=False, default=0)

    def deal_forecasts(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        shape = (self.dimension,) * (self.dimension > 1)
        forecasts = np.full((count, self.experts, *shape), self.outcome_range[1])
        forecasts[:, 0] = self.outcome_range[0]
        self.dealt += count
        t = np.arange(self.dealt - count, self.dealt)
        outcomes = np.where(t < self.after, 1 - t % 2, self.always)
        return forecasts, np.multiply.outer(outcomes, np.ones(shape))


@arena.hookimpl
def arena_adversaries() -> dict[str, type]:
    return {"steady": Steady}
