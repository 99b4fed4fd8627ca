"""Everything that happened in one game."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import attrs
import numpy as np

from arena import displays
from arena.game.bounds import Measurement
from arena.game.comparators import CheckedComparator, ComparatorLike
from arena.game.setting import Setting
from arena.game.theorems.checker import tightest_point, tightest_points
from arena.players.protocols import Best
from arena.players.registry import Registry
from arena.players.sources import PluginFile

if TYPE_CHECKING:
    from altair import VConcatChart


class BoundAt(Protocol):
    """The learner's bound after `t` rounds: against the best expert, unless another is given."""

    def __call__(self, t: int, against: CheckedComparator | None = None) -> float | None: ...


def _as_indices(drawn: np.ndarray | None) -> np.ndarray | None:
    return None if drawn is None else drawn.astype(int)


@attrs.frozen(eq=False, repr=False, kw_only=True)
class History:
    """The record of one game. Each array has a row for each round, in the game's own units.

    In a game of forecasts, an expert that is asleep is charged what the learner pays, and a round
    that was not scored has NaN in `paid` and `losses`.
    """

    learner: str
    adversary: str
    setting: Setting
    seed: int = 0
    weights: np.ndarray
    losses: np.ndarray
    paid: np.ndarray  # the learner's loss in each round
    regrets: np.ndarray  # against the best expert, after each round
    drawn: np.ndarray | None = attrs.field(default=None, converter=_as_indices)  # a bandit's draws
    forecasts: np.ndarray | None = None
    predictions: np.ndarray | None = None
    outcomes: np.ndarray | None = None
    means: np.ndarray | None = None  # the mean losses, if the adversary declares them
    expert_names: tuple[str, ...] | None = None
    guarantee: BoundAt = lambda t, against=None: None  # gives the learner's bound after t rounds
    plugins: tuple[str | Path | PluginFile, ...] = ()  # files in which to look for a comparator

    @property
    def rounds(self) -> int:
        """The number of rounds that were played."""
        return len(self.paid)

    @property
    def experts(self) -> int:
        """The number of experts."""
        return self.weights.shape[1]

    @property
    def loss(self) -> float:
        """The total that the learner paid."""
        return float(np.nansum(self.paid))

    @property
    def regret(self) -> float:
        """The regret against the best expert, after the last round."""
        return float(self.regrets[-1]) if self.rounds else 0.0

    @property
    def bound(self) -> float | None:
        """The learner's bound on `regret`, if it declares one that holds in this game."""
        return self._bound(None)

    @property
    def theorems(self) -> dict[str, Measurement]:
        """By name, the `Measurement` of each of the learner's theorems that applies."""
        return tightest_points(self)

    def theorem(self, name: str) -> Measurement | None:
        """Return the `Measurement` of this theorem, or None if it does not apply to this game."""
        return tightest_point(self, name)

    def regret_against(self, comparator: ComparatorLike) -> float | None:
        """Return the regret against this comparator, or None if that is undefined in this game.

        A comparator is a name such as "shifting(3)", a class, a pair of either and its parameters,
        an expert's index, or weights that sum to 1.
        """
        return self._find(comparator).regret(self)

    def best(self, comparator: ComparatorLike = "mixture") -> Best | None:
        """Return the comparator's own loss and weights as a `Best`, or None if it is undefined."""
        return self._find(comparator).best(self)

    def bound_against(self, comparator: ComparatorLike) -> float | None:
        """Return the learner's bound against this comparator, or None if none applies."""
        return self._bound(self._find(comparator))

    def _find(self, comparator: ComparatorLike) -> CheckedComparator:
        return CheckedComparator.find(Registry(self.plugins), comparator)

    def _bound(self, against: CheckedComparator | None) -> float | None:
        scored = int(np.count_nonzero(self.paid == self.paid))
        return self.guarantee(scored, against) if scored else None

    def plot(self) -> "VConcatChart":
        """Return an Altair chart of the game."""
        return displays.show("history_chart", self)

    def __repr__(self) -> str:
        return (
            f"<History of {self.learner} against {self.adversary}: {self.experts} experts, "
            f"{self.rounds} rounds, regret {self.regret:.6g} against the best expert>"
        )
