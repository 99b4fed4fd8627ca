"""Looks for the losses that maximise an objective, such as a learner's regret."""

import contextlib
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from arena.game.engine.options import USUAL, Options
from arena.game.history import History
from arena.game.match import Match
from arena.testing.cells import CellSearch, Style, style_for
from arena.testing.mutations import Mutator, best_expert, small_rounds
from arena.testing.plans import Opening, binary_plans, openings
from arena.testing.rematch import Rematch
from arena.testing.tactics import fixed_plan
from arena.testing.timer import Timer

_SMALLEST_SWEEP = 80  # games
_PROGRESS = 0.003  # of the objective's scale: a smaller gain is no reason to go on
SEARCH_SEEDS = 8  # a random learner is judged on these
_SPEED_IN_LANES = 3  # plans, in the time that the cell search takes for one game's worth
_ROUNDS_TO_REPAY_LANES = 1_500_000
_ROUNDS_TO_SET_UP = 50  # a game that is played alone costs as much as so many more rounds

Games = Sequence[History]  # on one table of losses: one, or one for each seed of a random learner
Objective = Callable[[Sequence[Games]], Sequence[float]]  # a value for each of several tables


def final_regret(tables: Sequence[Games]) -> list[float]:
    return [sum(game.regret for game in games) / len(games) for games in tables]


class _Finished(Exception):
    """The budget is used up, or there is nothing more to gain."""


class Candidate(NamedTuple):
    value: float
    plan: np.ndarray
    losses: np.ndarray


class LossSearch:
    """Openings first, then all 0/1 sequences if they are few, then annealing and the cell search.

    Compiling does not count against the time. A random learner is played with the seeds from
    `first_seed` on. A method's `effort` is its time, counted in games of the cell search.
    """

    def __init__(
        self, match: Match, options: Options = USUAL, seed: int = 0, first_seed: int = 0
    ) -> None:
        self.match, self.size = match, (match.experts, match.rounds)
        self.rng = random.Random(seed)
        self.mutator = Mutator(*self.size, self.rng)
        seeds = range(first_seed, first_seed + 1 + SEARCH_SEEDS) if match.is_random else [0]
        self.rematches = [Rematch(attrs.evolve(match, seed=s), options) for s in seeds]
        self._width = self.rematches[0].width
        self._speed = 1  # plans for each unit of effort
        self.games, self.seconds_a_game = 0, 0.0
        self.finalists: list[Candidate] = []  # the best of each stage
        self._cells = CellSearch(match, options)
        self._winners: list[np.ndarray] = []  # the best plan for each objective so far

    def maximise(
        self,
        objective: Objective,
        games: float = math.inf,
        timer: Timer | None = None,
        reserve: float = 1,
        starts: Iterable[np.ndarray] = (),
        patience: float = math.inf,
    ) -> Candidate:
        """Try at least one plan. Stop at either limit, with time left for `reserve` more games.

        `starts` are losses to try first. The search also stops when progress has stopped for
        `patience` games, plus three times as many as it took to get that far.
        """
        self._objective, self._patience = objective, patience
        self._timer, self._reserve = timer or Timer(), reserve
        self._first_second = self._timer.elapsed
        self._first_game, self._last_game = self.games, self.games + games
        self.best, self.finalists = Candidate(-math.inf, np.empty(0), np.empty(0)), []
        self._least = math.inf  # of the finite values
        self._gained_at, self._gained_to = self.games, -math.inf  # the latest progress
        with contextlib.suppress(_Finished):
            self.finalists += self._try_all([*map(fixed_plan, starts), *self._winners])
            self._open()
            self._compile_lanes_if_it_pays()
            plans = min(self._plans_left(), patience / len(self.rematches))
            for _ in self._try_all(binary_plans(*self.size, most=0.8 * plans)):
                pass
            self._improve()
        seconds = self._timer.elapsed - self._first_second
        self.seconds_a_game = seconds / (self.games - self._first_game)
        self.finalists.append(self.best)
        self._winners.append(self.best.plan)
        return self.best

    @property
    def _scale(self) -> float:
        """The scale of the objective. A value that is far below 0 says little about it."""
        spread = max(self.best.value - self._least, 0)
        return min(spread, abs(self.best.value)) or spread

    def _plans_left(self) -> float:
        pace = (self.games - self._first_game) / max(self._timer.elapsed - self._first_second, 1e-9)
        in_time = self._timer.left * pace - self._reserve
        return min(self._last_game - self.games, in_time) / len(self.rematches)

    def _compile_lanes_if_it_pays(self) -> None:
        """A search that has a patience seldom lasts four times as long."""
        games = min(self._plans_left() * len(self.rematches), 4 * self._patience)
        if self._width > 1 and games * (self.size[1] + _ROUNDS_TO_SET_UP) > _ROUNDS_TO_REPAY_LANES:
            self._speed = _SPEED_IN_LANES
            with self._timer.paused():
                for rematch in self.rematches:
                    rematch.compile_lanes()

    def _try(self, plan: np.ndarray) -> Candidate:
        return next(self._try_all([plan]))

    def _try_all(self, plans: Iterable[np.ndarray]) -> Iterator[Candidate]:
        """A batch at a time. The very first plan goes alone, which shows how long a game takes."""
        untried = iter(plans)
        for first in untried:
            count = 1
            if self.best.plan.size:
                waited, took = self.games - self._gained_at, self._gained_at - self._first_game
                has_stalled = waited > 3 * took + self._patience
                count = int(min(self._plans_left(), self._width))
                if has_stalled or self.best.value == math.inf or count < 1:
                    raise _Finished
            yield from self._play([first, *itertools.islice(untried, count - 1)])

    def _play(self, plans: list[np.ndarray]) -> list[Candidate]:
        first, *others = self.rematches
        with contextlib.nullcontext() if self.games else self._timer.paused():  # it may compile
            by_seed = [first.play(plans)]
        tables = [game.losses.copy() for game in by_seed[0]]
        if others:  # the losses have seen the first game's draws, so that one does not count
            fixed = list(map(fixed_plan, tables))
            by_seed = [other.play(fixed) for other in others]
        self.games += len(plans) * len(self.rematches)
        values = self._objective(list(zip(*by_seed, strict=True)))
        return list(map(self._note, values, plans, tables))

    def _note(self, value: float, plan: np.ndarray, losses: np.ndarray) -> Candidate:
        candidate = Candidate(-math.inf if math.isnan(value) else value, plan, losses)
        if math.isfinite(value):
            self._least = min(self._least, value)
        if candidate.value > self.best.value or not self.best.plan.size:
            self.best = candidate
            if value > self._gained_to + _PROGRESS * self._scale:
                self._gained_at, self._gained_to = self.games, value
        return candidate

    def _open(self) -> None:
        """Try every opening, and tune the best few."""
        untried = openings(self.size[1], self.match.is_random)
        tried = self._try_all(opening.plan(*self.size) for opening in untried)
        values = {opening: found.value for opening, found in zip(untried, tried, strict=True)}
        tactics: dict[int, Opening] = {}
        for opening in sorted(values, key=lambda opening: -values[opening]):
            tactics.setdefault(opening.tactic, opening)
        for opening in list(tactics.values())[:3]:
            self.finalists.append(self._tune(opening))

    def _tune(self, opening: Opening) -> Candidate:
        """Find the best length for the straight, in steps that halve."""
        best = self._try(opening.plan(*self.size))
        step = 1 << (self.size[1].bit_length() // 2)
        while step:
            for straight in (opening.straight + step, opening.straight - step):
                other = opening._replace(straight=min(max(straight, 0), self.size[1]))
                tried = self._try(other.plan(*self.size))
                if tried.value > best.value:
                    best, opening = tried, other
                    break
            else:
                step //= 2
        return best

    def _improve(self) -> None:
        """Take turns at four methods, in ever longer runs. One that makes progress gets more."""
        methods = [self._sweep, self._polish, self._start_afresh, self._sweep_the_end]
        if self._objective is not final_regret:  # which is all that the cell search looks for
            methods = [self._polish, self._start_afresh, self._sweep]
        shares = dict.fromkeys(methods, 1.0)
        for run in itertools.count():
            for method, share in shares.items():
                before = self._gained_at
                method(run, share * 200 * 1.2**run)
                has_gained = self._gained_at > before
                shares[method] = min(2 * share, 3) if has_gained else max(0.8 * share, 0.5)

    def _polish(self, run: int, effort: float) -> None:
        """Anneal from the best plan, or from its bare losses."""
        frozen = self.best._replace(plan=fixed_plan(self.best.losses))
        self._anneal(frozen if run % 2 else self.best, self._speed * effort)

    def _sweep(self, run: int, effort: float) -> None:
        """The cell search, from the start or from some way into the best game."""
        style = style_for(run, self.rng)
        kept = small_rounds(self.best.losses) if run > 2 and run % 4 else 0
        if run > 1 and run % 2:
            kept += int((self.size[1] - kept) ** self.rng.random()) - 1
        self._sweep_after(kept, style, effort)

    def _sweep_the_end(self, run: int, effort: float) -> None:
        """Short cell searches for a better ending. Much of the regret is cashed in there."""
        for _ in range(int(effort / 120) if run else 0):
            rounds = math.ceil(self.size[1] * self.rng.uniform(0.3, 1) ** 2)
            style = Style(self.rng.choice((0, 0, 1, 3)), self.rng.random() < 0.7, small_rounds=0)
            self._sweep_after(self.size[1] - rounds, style, 120)

    def _sweep_after(self, kept: int, style: Style, games: float) -> None:
        games = min(games, self._plans_left() / 2.5)  # a sweep may cost twice what it is meant to
        if games < _SMALLEST_SWEEP:
            return
        losses = self.best.losses
        if swept := self._cells.sweep(
            losses[:kept], best_expert(losses), style, games, self._timer
        ):
            self.games += swept.games
            self._anneal(self._play([swept.plan])[0], self._speed * games / 4)

    def _start_afresh(self, run: int, effort: float) -> None:
        """Anneal the tactics of the best of some random plans."""
        plans = self._speed * effort
        drawn = self._try_all(self.mutator.random_plan() for _ in range(int(plans / 4)))
        start = max(drawn, key=lambda candidate: candidate.value)
        self._anneal(start, 3 * plans / 4, keeps_tactics=True)

    def _anneal(self, current: Candidate, plans: float, keeps_tactics: bool = False) -> None:
        steps = int(min(plans, max(self._plans_left() / 3, 50)))
        heat = self._scale / self.size[1]  # about what one round earns
        heat *= self.rng.choice((0.0, 0.03, 0.1, 0.3, 1.0))
        for step in range(0, steps, self._width):
            plan, losses, to_beat = current.plan, current.losses, current.value
            changed = (
                self.mutator.changed(plan, losses, keeps_tactics) for _ in range(self._width)
            )
            for tried in self._try_all(changed):
                allowed = heat * (1 - step / steps) ** 2 * self.rng.expovariate(1)
                if tried.value + allowed >= to_beat:
                    current, to_beat = tried, tried.value + allowed
