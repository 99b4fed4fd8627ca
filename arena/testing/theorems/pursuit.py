"""Steers a search toward the losses that come nearest to breaking one claim."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from arena.game.bounds import Measured, tightness
from arena.players.theorems import BOUND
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
    finalists = {losses.tobytes(): losses for losses in (*watch.nearest, at_the_end.losses)}
    found = [_confirm(claim, losses) for losses in finalists.values()]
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
        return self._tightness(tables)[0].tolist()

    def at_the_end(self, tables: Sequence[Games]) -> list[float]:
        return self._tightness(tables)[1].tolist()

    def _tightness(self, tables: Sequence[Games]) -> np.ndarray:
        """For each table, that of the mean over its games: on any span, and on a long last one."""
        given = self._claim.rough_grids([game for games in tables for game in games])
        if len(grids := list(filter(None, given))) < len(given):
            return np.full((2, len(tables)), -math.inf)
        shape = grids[0].regrets.shape[1], len(tables), len(tables[0]), -1  # the last is the span
        regrets = np.hstack([grid.regrets.T for grid in grids]).reshape(shape)
        bounds = np.hstack([grid.bounds.T for grid in grids]).reshape(shape)
        if len(tables[0]) > 1:
            regrets, bounds = (each.mean(axis=2, keepdims=True) for each in (regrets, bounds))
        by_span = tightness(regrets, bounds).max(axis=0)[:, 0]
        anywhere = by_span.max(axis=1)
        if anywhere.max() > self._highest:
            self._highest = anywhere.max()
            self.nearest = [tables[anywhere.argmax()][0].losses.copy()]
        before, last = (
            ends[: by_span.shape[1]] for ends in (grids[0].spans.before, grids[0].spans.last)
        )
        is_long_and_last = (last == last[-1]) & (before <= 0.75 * last[-1])
        return np.array([anywhere, by_span[:, is_long_and_last].max(axis=1)])
