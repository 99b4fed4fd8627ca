"""Steers a search toward the losses that come nearest to breaking one claim."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from arena.errors import Forfeit
from arena.game.bounds import Measured
from arena.game.history import History
from arena.players.theorems import BOUND
from arena.testing.rematch import ForfeitOn
from arena.testing.search import Games, LossSearch
from arena.testing.theorems.claims import FRESH_SEED, Claim, TheoremClaim
from arena.testing.theorems.patterns import patterns
from arena.testing.timer import Timer

_FOR_THE_END = 0.7  # of the budget
_FEWEST_TO_SPLIT = 150  # games: each search spends many on its openings


class Closest(NamedTuple):
    """The losses on which a claim came nearest to being broken, or was broken furthest."""

    losses: np.ndarray
    measured: Measured

    @property
    def is_broken(self) -> bool:
        return self.measured.tightest.excess > 0


def pursue(
    claim: Claim,
    search: LossSearch,
    games: float = math.inf,
    timer: Timer | None = None,
    starts: Iterable[np.ndarray] = (),
) -> Closest | None:
    """None if the claim is refused, or says nothing of any game that was tried.

    The tightest point is often in the first rounds, and no change to the later ones moves it. So
    most of the budget goes to tightness at the game's end, and the rest to tightness anywhere.
    """
    claim.try_on_noise()
    if claim.refusal:
        return None
    watch, timer = _Watch(claim), timer or Timer()
    is_about_the_data = isinstance(claim, TheoremClaim) and claim.name != BOUND
    plain = list(patterns(*search.size)) if is_about_the_data else []
    last_game = search.games + games + len(plain)
    at_the_end = search.maximise(
        watch.at_the_end,
        len(plain) + max(_FOR_THE_END * games, min(games, _FEWEST_TO_SPLIT)),
        Timer(_FOR_THE_END * timer.left, timer.clock),
        starts=[*starts, *plain],
    )
    if search.games < last_game - 1:
        search.maximise(watch.anywhere, last_game - search.games, timer, starts=watch.nearest)
    found = [_confirm(claim, losses) for losses in (*watch.nearest, at_the_end.losses)]
    return None if claim.refusal else closest_of(found)


def closest_of(found: Iterable[Closest | None]) -> Closest | None:
    return max(
        (one for one in found if one),
        key=lambda one: (one.is_broken, one.measured.tightest.tightness),
        default=None,
    )


def _confirm(claim: Claim, losses: np.ndarray) -> Closest | None:
    """A search's few seeds pass a tight bound by luck all the time, so other seeds decide."""
    measured = claim.measure(losses, 2 * FRESH_SEED, Timer(0), doubt=2)
    if measured and claim.match.is_random:
        seen = measured.tightest
        if seen.bound is not None and seen.regret - 2 * seen.error > seen.bound:
            measured = claim.measure(losses, timer=Timer(3))
    return measured and Closest(losses, measured)


class _Watch:
    """Two objectives, which both keep the losses with the tightest point so far."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._highest = -math.inf
        self.nearest: list[np.ndarray] = []

    def anywhere(self, tables: Sequence[Games]) -> list[float]:
        return [self._scores(games)[0] for games in tables]

    def at_the_end(self, tables: Sequence[Games]) -> list[float]:
        return [self._scores(games)[1] for games in tables]

    def _scores(self, games: Sequence[History]) -> tuple[float, float]:
        try:
            grid = self._claim.rough_grid(games)
        except Forfeit as forfeit:
            raise ForfeitOn(forfeit, games[0].losses.copy(), games[0].seed) from forfeit
        if not grid:
            return -math.inf, -math.inf
        by_span = grid.tightness(doubt=0).max(axis=1)
        anywhere, rounds = float(by_span.max()), games[0].rounds
        if anywhere > self._highest:
            self._highest, self.nearest = anywhere, [games[0].losses.copy()]
        is_long_and_last = (grid.spans.last == rounds) & (grid.spans.before <= 0.75 * rounds)
        return anywhere, float(by_span[is_long_and_last].max())
