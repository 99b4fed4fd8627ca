"""Everything that happened in one game."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from arena.game import comparators
from arena.game.comparators import Best, Comparator
from arena.game.setting import Setting


def _as_indices(drawn: np.ndarray | None) -> np.ndarray | None:
    return None if drawn is None else drawn.astype(int)


@attrs.frozen(eq=False, repr=False, kw_only=True)
class History:
    """Each array has a row for each round, in the game's own units.

    In a game of forecasts, an expert that is asleep is charged what the learner pays, and a round
    that was not scored has NaN in `paid` and `losses`.
    """

    learner: str
    adversary: str
    setting: Setting
    seed: int = 0
    weights: np.ndarray
    losses: np.ndarray
    paid: np.ndarray
    regrets: np.ndarray  # against the best expert, after each round
    drawn: np.ndarray | None = attrs.field(default=None, converter=_as_indices)  # in bandit games
    forecasts: np.ndarray | None = None
    predictions: np.ndarray | None = None
    outcomes: np.ndarray | None = None
    expert_names: tuple[str, ...] | None = None
    guarantee: Callable[[int, Comparator], float | None] = lambda t, against: None

    @property
    def rounds(self) -> int:
        return len(self.paid)

    @property
    def experts(self) -> int:
        return self.weights.shape[1]

    @property
    def loss(self) -> float:
        """The total that the learner paid."""
        return float(np.nansum(self.paid))

    @property
    def regret(self) -> float:
        """Against the best expert, at the end."""
        return float(self.regrets[-1]) if self.rounds else 0.0

    @property
    def bound(self) -> float | None:
        """The learner's bound on `regret`, if it declares one that holds in this game."""
        return self.bound_against("expert")

    def regret_against(self, comparator: str) -> float | None:
        """Against "expert", "mixture", "linear", "shifting(switches=3)", "swap" or "per-round".

        None where that is undefined, as the best mixture is when forecasts have gaps.
        """
        return comparators.regret_against(self, Comparator.parse(comparator))

    def best(self, comparator: str = "mixture") -> Best | None:
        """The comparator's own loss, its weights, and the certified gap to the true optimum."""
        return comparators.find_best(self, Comparator.parse(comparator))

    def bound_against(self, comparator: str) -> float | None:
        scored = int(np.count_nonzero(self.paid == self.paid))
        return self.guarantee(scored, Comparator.parse(comparator)) if scored else None

    def plot(self) -> Any:
        """An Altair chart of the game."""
        from arena.report.charts import plot_history

        return plot_history(self)

    def __repr__(self) -> str:
        return (
            f"<History of {self.learner} against {self.adversary}: {self.experts} experts, "
            f"{self.rounds} rounds, regret {self.regret:.6g} against the best expert>"
        )
