"""One thing that a learner promises in games of one size, and how a table of losses tests it."""

import contextlib
import functools
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from arena.errors import Forfeit
from arena.game.bounds import FEWEST_SEEDS, STANDARD_ERRORS, Guarantee, Measured
from arena.game.comparators import CheckedComparator
from arena.game.engine.options import Options
from arena.game.history import History
from arena.game.match import Match
from arena.game.repeats import histories
from arena.game.theorems.checker import CELLS, TheoremChecker
from arena.game.theorems.grids import Grid, mean_of
from arena.game.theorems.mixtures import Experts
from arena.game.theorems.spans import from_the_start
from arena.players.registry import Registry
from arena.players.theorems import BOUND, theorems_of
from arena.testing.rematch import ForfeitOn, dealt
from arena.testing.timer import Timer

FRESH_SEED = 1000  # no search has seen the seeds from here on
MOST_SEEDS = 200
_SEARCH_CELLS = 2**12
_MOST_TO_STACK = 2**11  # losses in a game: in a larger one, a call's own cost hardly counts
_OPENING = 100  # rounds


@attrs.define(eq=False)
class Claim:
    """`match` gives the learner, the size and the setting. Its losses do not matter."""

    name: str
    match: Match
    options: Options
    refusal: str = attrs.field(default="", init=False)  # why it is no theorem, once a game shows it

    @property
    def is_made(self) -> bool:
        """False if it is known to claim nothing at this size."""
        raise NotImplementedError

    def at(self, match: Match) -> "Claim":
        """The same claim in games of another size."""
        return attrs.evolve(self, match=match)

    def rough_grids(self, games: Sequence[History]) -> list[Grid | None]:
        """For a search: quick, and so on fewer spans than a verdict is.

        The rows of all the grids together are the spans of each game in turn.
        """
        grids = []
        for game in games:
            try:
                grids.append(self._grid(game, is_rough=True))
            except Forfeit as forfeit:
                raise ForfeitOn(forfeit, game.losses.copy(), game.seed) from forfeit
        return grids

    def measure(
        self,
        losses: np.ndarray,
        first_seed: int = FRESH_SEED,
        timer: Timer | None = None,
        doubt: float = STANDARD_ERRORS,
        seeds: int = MOST_SEEDS,
    ) -> Measured | None:
        """The verdict, from games of its own. None if nothing is claimed there, or it is refused.

        For choosing the tightest point, a mean is taken to be `doubt` standard errors too high.
        """
        games = self._games(losses, first_seed, timer, seeds)
        try:
            if self.match.is_random:
                grid = mean_of(filter(None, (self._grid(game, is_rough=False) for game in games)))
                measured = grid.measured(doubt) if grid else None
            else:
                measured = self._measure(next(games))
        except ForfeitOn:
            raise
        except Forfeit as forfeit:
            raise ForfeitOn(forfeit, losses, first_seed * self.match.is_random) from forfeit
        return None if self.refusal else measured

    def try_on_noise(self) -> None:
        """Set `refusal`, if need be. In a worst case, a bound that moves may happen not to."""
        noise = np.random.default_rng(0).random((self.match.rounds, self.match.experts))
        match = dealt(self.match.learner, noise, 0, self.match.setting)
        with contextlib.suppress(Forfeit):  # looking for those is the search's job
            game = match.start(self.options)
            opening = match.history(game, game.play(min(match.rounds, _OPENING)))
            self.refusal = self.refusal or self._refusal(opening)

    def _games(
        self, losses: np.ndarray, first_seed: int, timer: Timer | None, seeds: int
    ) -> Iterator[History]:
        own = range(first_seed, first_seed + seeds) if self.match.is_random else range(1)
        match = dealt(self.match.learner, losses, own[0], self.match.setting)
        games = histories(match, own, self.options)
        for played, seed in enumerate(own):
            if played >= FEWEST_SEEDS and timer and timer.is_up:
                return
            try:
                history = next(games)
            except Forfeit as forfeit:
                raise ForfeitOn(forfeit, losses, seed) from forfeit
            if not played:
                self.refusal = self.refusal or self._refusal(history)
            yield history

    def _measure(self, history: History) -> Measured | None:
        grid = self._grid(history, is_rough=False)
        return grid.measured() if grid else None

    def _grid(self, history: History, is_rough: bool) -> Grid | None:
        raise NotImplementedError

    def _refusal(self, history: History) -> str:
        raise NotImplementedError


@attrs.define(eq=False)
class TheoremClaim(Claim):
    """`bound`, or a method that is marked as a theorem."""

    @functools.cached_property
    def _exact(self) -> TheoremChecker:
        return self._checker(CELLS)

    @functools.cached_property
    def _rough(self) -> TheoremChecker:
        return self._checker(_SEARCH_CELLS)

    def _checker(self, cells: int) -> TheoremChecker:
        match = self.match
        return TheoremChecker(
            match.guarantee(None), match.experts, match.rounds, cells, [self.name]
        )

    @property
    def is_made(self) -> bool:
        if self.name != BOUND or not self._rough.theorems:
            return bool(self._rough.theorems)
        return self._rough.guarantee.last_claimed(self.match.rounds) is not None

    def rough_grids(self, games: Sequence[History]) -> list[Grid | None]:
        if len(games) > 1 and games[0].losses.size <= _MOST_TO_STACK:
            with contextlib.suppress(Forfeit):  # taken one by one, they show which it fails on
                if grid := self._rough.stacked_grids(games).get(self.name):
                    return [grid]
        return super().rough_grids(games)

    def _grid(self, history: History, is_rough: bool) -> Grid | None:
        return (self._rough if is_rough else self._exact).grids(history).get(self.name)

    def _measure(self, history: History) -> Measured | None:
        return self._exact.measure(history).get(self.name)

    def _refusal(self, history: History) -> str:
        assert isinstance(history.guarantee, Guarantee) and history.guarantee.played is not None
        return self._rough.refusals(history.guarantee.played, history).get(self.name, "")


@attrs.define(eq=False)
class ComparatorClaim(Claim):
    """A bound against a comparator such as "swap", which is tested after the last round alone."""

    comparator: str

    @functools.cached_property
    def _against(self) -> CheckedComparator:
        return CheckedComparator.find(Registry(), f"regret-arena:{self.comparator}")

    @functools.cached_property
    def _bound(self) -> float | None:
        return self.match.guarantee(None)(self.match.rounds, self._against)

    @functools.cached_property
    def _described(self) -> "_Described":
        return _Described(self._against.description)

    @property
    def is_made(self) -> bool:
        return self._bound is not None

    def _grid(self, history: History, is_rough: bool) -> Grid | None:
        if self._bound is None:
            return None
        regret, bound = np.array([[self._against.regret(history)]]), np.array([[self._bound]])
        return Grid(self.name, from_the_start(history.rounds, 1), self._described, regret, bound)

    def _refusal(self, history: History) -> str:
        assert isinstance(history.guarantee, Guarantee)
        return history.guarantee.refusal(self.match.rounds, self._against)


@attrs.frozen
class _Described(Experts):
    description: str

    def comparator(self, row: int, column: int) -> str:
        return self.description


def claims_of(match: Match, options: Options) -> list[Claim]:
    """The learner's theorems that apply to games like this one."""
    claims = (TheoremClaim(one.name, match, options) for one in theorems_of(match.learner.cls))
    return [claim for claim in claims if claim.is_made]
