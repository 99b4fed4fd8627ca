"""The comparators that need only the experts' losses. All of them are exact."""

import math

import attrs
import numpy as np

from arena.game.comparators.names import Best
from arena.game.comparators.sweeps import sweep
from arena.native.marks import vectorised
from arena.native.vectors import Vector


def best_expert(losses: np.ndarray, present: np.ndarray | bool = True) -> Best:
    totals = np.where(present, losses.sum(axis=0), np.inf)
    return Best(float(totals.min()), weights=1.0 * (np.arange(len(totals)) == totals.argmin()))


def best_swap(weights: np.ndarray, losses: np.ndarray) -> Best:
    """Each expert's weight goes, in every round, to the one expert who would have used it best."""
    infinite = np.isinf(losses)
    finite = np.where(infinite, 0.0, losses) if infinite.any() else losses
    ruinous = infinite.any(axis=1)
    total, step = 0.0, max(1, 2**22 // losses.shape[1])
    for start in range(0, losses.shape[1], step):  # never all N × N pairs at once
        moved = weights[:, start : start + step]
        costs = moved.T @ finite
        costs[moved[ruinous].T @ infinite[ruinous] > 0] = math.inf  # no weight, no loss
        total += costs.min(axis=1).sum()
    return Best(float(total))


def best_sequence(losses: np.ndarray, switches: int | None) -> Best:
    """The best sequence of experts. None allows any number of switches."""
    if switches is None or switches >= np.count_nonzero(np.diff(losses.argmin(axis=1))):
        return Best(float(losses.min(axis=1).sum()))
    totals, leasts = np.zeros((switches + 1, losses.shape[1])), np.zeros(switches + 1)
    sweep(_Shifting(np.array(losses, float, order="C"), totals, leasts), len(losses) * len(leasts))
    return Best(float(leasts[-1]))


@vectorised
def _stay_or_switch(totals: Vector, switched: float, losses: Vector) -> float:
    totals[:] = np.minimum(totals, switched) + losses
    return totals.min()


@attrs.define(eq=False)
class _Shifting:
    losses: np.ndarray
    totals: np.ndarray  # [k, i]: the least loss of a sequence that ends in i after ≤ k switches
    leasts: Vector  # of each row of `totals`

    def run(self) -> None:
        for t in range(len(self.losses)):
            switched = math.inf
            for k in range(len(self.leasts)):
                before = self.leasts[k]
                self.leasts[k] = _stay_or_switch(self.totals[k], switched, self.losses[t])
                switched = before
