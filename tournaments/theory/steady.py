"""A plugin for the experiments on convex losses."""

import attrs
import numpy as np

import arena


@attrs.define
class Steady:
    """Expert 0 says the bottom of the range and the others its top. The outcome never changes."""

    experts: int
    outcome_range: tuple[float, float]
    always: float = 0.0
    dimension: int = 1

    def deal_forecasts(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        shape = (self.dimension,) * (self.dimension > 1)
        forecasts = np.full((count, self.experts, *shape), self.outcome_range[1])
        forecasts[:, 0] = self.outcome_range[0]
        return forecasts, np.full((count, *shape), self.always)


@arena.hookimpl
def arena_adversaries() -> dict[str, type]:
    return {"steady": Steady}
