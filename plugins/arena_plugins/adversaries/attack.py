"""An adversary that searches for the learner's worst losses before the game."""

import contextlib
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np

import arena
from arena_plugins.parameters import parameter

MOST_EXPERTS, MOST_LOSSES = 10_000, 2_000_000
FEWEST_GAMES = 10


class Effort(NamedTuple):
    losses: int  # in all the games together
    most_games: int
    patience: int


TRACED = Effort(400_000_000, 100_000, 8000)
THROUGH_NUMBA = Effort(150_000_000, 20_000, 3000)
PLAIN = Effort(2_000_000, 20_000, 3000)


@attrs.define(eq=False)
class Attack:
    """Searches for the losses that give this learner the most regret, and then deals them.

    It tries about so many `games`, or fewer once it has stopped making progress, and so it repeats
    exactly. Unless given, they are up to 100,000, and fewer in large games or for a learner that
    is random or not traced. A random learner meets the same losses with every seed, and they
    do not depend on its draws. N T may be at most 2,000,000.
    """

    unit_losses: ClassVar = True
    fixed_in_advance: ClassVar = True

    experts: int
    rounds: int
    learner: Any
    games: int | None = parameter(None, 1, 10**12)
    losses: np.ndarray | None = attrs.field(init=False, default=None)
    dealt: int = attrs.field(init=False, default=0)

    def __attrs_post_init__(self) -> None:
        if self.experts > MOST_EXPERTS:
            raise arena.Unfit(f"it plays at most {MOST_EXPERTS:,} experts")
        if self.rounds > (most := MOST_LOSSES // self.experts):
            raise arena.Unfit(f"with {self.experts:,} experts it plays at most {most:,} rounds")

    def effort(self) -> Effort:
        if not self.learner.is_compiled:
            return PLAIN
        with contextlib.suppress(arena.Unfit):  # it cannot be copied
            if arena.Simulator(self.learner(), self.experts).is_traced:
                return TRACED
        return THROUGH_NUMBA

    def usual_games(self, effort: Effort) -> int:
        games = min(effort.losses // (self.rounds * self.experts), effort.most_games)
        # Further games would mostly fit the luck of the search's few seeds.
        return max(games // 4 if self.learner.is_random else games, FEWEST_GAMES)

    def search(self) -> np.ndarray:
        effort, size = self.effort(), (self.experts, self.rounds)
        games = self.games or self.usual_games(effort)
        try:
            return arena.attack(self.learner, *size, games=games, patience=effort.patience).losses
        except arena.Forfeit as forfeit:
            if self.learner.is_random or not hasattr(forfeit, "losses"):
                message = f"in a game that the attack tried, {forfeit}"
                raise arena.Forfeit(message, forfeit.role) from None
            return forfeit.losses  # the learner fails on these in the real game too

    def deal(self, count: int) -> np.ndarray:
        if self.losses is None:
            self.losses = self.search()
        self.dealt += count
        return self.losses[self.dealt - count : self.dealt]
