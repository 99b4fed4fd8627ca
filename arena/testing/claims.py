"""Holds a learner to its declared bound on one table of losses."""

import math
from typing import NamedTuple

import numpy as np

from arena.errors import Forfeit
from arena.game.comparators import Comparator
from arena.game.game import Record
from arena.game.history import History
from arena.game.match import Match
from arena.game.options import Options
from arena.testing.rematch import ForfeitOn, dealt
from arena.testing.timer import Timer

_ROUNDING = 1e-9  # several bounds are attained exactly
_STANDARD_ERRORS = 5
FEWEST_SEEDS, MOST_SEEDS = 20, 200


class Measurement(NamedTuple):
    """Regret and bound at one round. A random learner's regret is a mean over `seeds`."""

    round: int
    regret: float
    bound: float | None
    error: float = 0.0  # the standard error of the mean
    seeds: int = 1

    @property
    def excess(self) -> float:
        """Positive if the bound is broken by more than rounding or chance explains."""
        if self.bound is None:
            return -math.inf
        # The second term allows for luck too rare to have shown up in the standard error.
        chance = _STANDARD_ERRORS * self.error + 10 * math.sqrt(self.round) / self.seeds
        slack = chance * (self.seeds > 1) + _ROUNDING * max(abs(self.bound), 1)
        return self.regret - self.bound - slack


class Claim:
    """What a learner promises in games of one size.

    Against the best expert it is tested after every round, and against others after the last.
    """

    def __init__(self, match: Match, options: Options, against: str = "expert") -> None:
        self.match, self.options, self.against = match, options, Comparator.parse(against)
        first = 1 if self.against.name == "expert" else match.rounds
        self.rounds = range(first, match.rounds + 1)
        promised = match.guarantee(None)
        bounds = (promised(t, self.against) for t in self.rounds)
        self.bounds = np.array([math.inf if bound is None else bound for bound in bounds])

    @property
    def is_made(self) -> bool:
        return bool((self.bounds < math.inf).any())

    def regrets(self, record: Record) -> np.ndarray:
        """The regret at each of `rounds`."""
        if self.against.name == "expert":
            return record["regrets"]
        history = History(learner="", adversary="", setting=self.match.setting, **record)
        return np.array([history.regret_against(str(self.against))])

    def measure(
        self,
        losses: np.ndarray,
        first_seed: int = 0,
        timer: Timer | None = None,
        doubt: float = _STANDARD_ERRORS,
    ) -> tuple[Measurement, Measurement]:
        """At the last round, and at the round that comes nearest to breaking the bound.

        For choosing that round, a mean is taken to be `doubt` standard errors too high.
        """
        seeds = range(MOST_SEEDS if self.match.is_random else 1)
        mean, spread = np.zeros((2, len(self.rounds)))
        for played, seed in enumerate(seeds, 1):
            match = dealt(self.match.learner, losses, first_seed + seed)
            try:
                regrets = self.regrets(match.start(self.options).play(match.rounds))
            except Forfeit as forfeit:
                raise ForfeitOn(forfeit, losses, match.seed) from forfeit
            step = regrets - mean
            mean += step / played
            spread += step * (regrets - mean)
            if played >= FEWEST_SEEDS and timer and timer.is_up:
                break
        errors = np.sqrt(np.abs(spread) / played / max(played - 1, 1))

        def at(place: int) -> Measurement:
            bound = float(self.bounds[place]) if self.bounds[place] < math.inf else None
            regret, error = float(mean[place]), float(errors[place])
            return Measurement(self.rounds[place], regret, bound, error, played)

        return at(-1), at(int((mean - doubt * errors - self.bounds).argmax()))
