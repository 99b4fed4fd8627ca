"""Holds one learner to its theorems, in any number of games of one size."""

import contextlib
import functools
import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from arena.errors import Forfeit
from arena.game.bounds import Guarantee, Measured, Measurement
from arena.game.theorems import spans as spans_of
from arena.game.theorems.case import Case
from arena.game.theorems.formulas import Formula
from arena.game.theorems.grids import Grid
from arena.game.theorems.mixtures import RATES, Experts, Mixtures
from arena.game.theorems.rounds import LOSSES, REGRETS, Quantity
from arena.game.theorems.spans import Spans
from arena.game.theorems.tallies import (
    BlockTally,
    HistoryTally,
    NotKept,
    ProbeTally,
    StackedTally,
    Tally,
)
from arena.players.protocols import AnyLearner
from arena.players.theorems import BOUND, Theorem, find_theorem

if TYPE_CHECKING:
    from arena.game.history import History

CELLS = 2**22  # pairs of a span and a comparator: about 30 MB for each field of a case
_REFINEMENTS = 4


class TheoremChecker:
    """A theorem is tried on all spans and comparators if those make at most `cells` pairs.

    `names` picks some of the theorems. Measuring raises `Forfeit` if one gives no proper bound.
    """

    def __init__(
        self,
        guarantee: Guarantee,
        experts: int,
        rounds: int,
        cells: int = CELLS,
        names: Collection[str] | None = None,
    ) -> None:
        self.guarantee = guarantee = attrs.evolve(guarantee, played=None)
        applying = guarantee.theorems(experts)
        self.theorems = tuple(one for one in applying if names is None or one.name in names)
        self._checks = [_Check(t, guarantee, experts, rounds, cells) for t in self.theorems]

    @property
    def needs_history(self) -> bool:
        """Whether a theorem reads `case.history`, and so is left out when a tally is measured."""
        return any(check.needs_history for check in self._checks)

    def tally(self) -> BlockTally:
        """To be given each block of a game, and then measured in place of its history."""
        return BlockTally(*self._kept, self.guarantee)

    @functools.cached_property
    def _kept(self) -> tuple[list[Quantity], np.ndarray]:
        """What a tally keeps, and after which rounds."""
        checks = [check for check in self._checks if not check.needs_history]
        wanted = [quantity for check in checks for quantity in check.quantities]
        ends = [end for check in checks for end in (check.spans.before, check.spans.last)]
        return wanted, spans_of.distinct(np.concatenate([[0], *ends]))

    def grids(self, game: "History | Tally") -> dict[str, Grid]:
        tally = self._tally_of(game)
        grids = {check.name: check.grid(tally) for check in self._checks}
        return {name: grid for name, grid in grids.items() if grid}

    def stacked_grids(self, histories: Sequence["History"]) -> dict[str, Grid]:
        """One call of each formula for several games of linear losses, whose rows follow each
        other. A theorem that reads `case.history` is left out."""
        tally, games = StackedTally(histories, self.guarantee), len(histories)
        grids = {one.name: one.grid(tally, one.spans.repeated(games)) for one in self._checks}
        return {name: grid for name, grid in grids.items() if grid}

    def measure(self, game: "History | Tally") -> dict[str, Measured]:
        """A theorem that claims nothing in this game is left out."""
        tally = self._tally_of(game)
        found = {check.name: check.measure(tally) for check in self._checks}
        return {name: measured for name, measured in found.items() if measured}

    def refusals(self, played: AnyLearner, history: "History | None" = None) -> dict[str, str]:
        """Why a theorem is none, for each that gives another value once its learner has played."""
        reasons = {check.name: check.refusal(played, history) for check in self._checks}
        return {name: reason for name, reason in reasons.items() if reason}

    def _tally_of(self, game: "History | Tally") -> Tally:
        return game if isinstance(game, Tally) else HistoryTally(game, self.guarantee)


def tightest_point(history: "History", name: str) -> Measurement | None:
    if isinstance(guarantee := history.guarantee, Guarantee):
        name = find_theorem(type(guarantee.learner), name).name
    return tightest_points(history, [name]).get(name)


def tightest_points(
    history: "History", names: Collection[str] | None = None
) -> dict[str, Measurement]:
    """For each theorem that applies to this game, where it is nearest to being broken."""
    guarantee = history.guarantee
    if not (isinstance(guarantee, Guarantee) and history.rounds):
        return {}
    checker = TheoremChecker(guarantee, history.experts, history.rounds, names=names)
    refused = {} if guarantee.played is None else checker.refusals(guarantee.played, history)
    measured = checker.measure(history)
    return {name: found.tightest for name, found in measured.items() if name not in refused}


class _Check:
    """One theorem. A first call on a made-up game shows which sums and priors it uses."""

    def __init__(
        self, theorem: Theorem, guarantee: Guarantee, experts: int, rounds: int, cells: int
    ) -> None:
        self.name, self._against = theorem.name, theorem.against
        self._formula, self._guarantee = Formula(theorem, guarantee), guarantee
        self._experts, self._rounds = experts, rounds
        self._few_spans = spans_of.from_the_start(rounds, 4)
        self._priors: list[np.ndarray] | None = None
        self.needs_history = False
        self.quantities = [REGRETS]
        if self.name != BOUND:
            self._probe()
        if self._against == "interval":
            self.spans = spans_of.intervals(rounds, cells // experts)
        else:
            columns = experts * (RATES if self._against == "mixture" else 1)
            most = rounds if self.needs_history else cells // columns
            self.spans = spans_of.from_the_start(rounds, most)

    def _probe(self) -> None:
        tally = ProbeTally(self._experts, self._guarantee)
        try:
            with contextlib.suppress(Forfeit):  # it is for a real game to show that
                self._learn_priors(tally, self._few_spans)
        except NotKept:
            self.needs_history = True
        self.quantities += tally.quantities
        if self._against == "mixture":
            self.quantities.append(LOSSES)

    def _learn_priors(self, tally: Tally, spans: Spans) -> list[np.ndarray]:
        if self._priors is None:
            case = self._against_experts(tally, spans)[0]
            distinct = {prior.tobytes(): prior for prior in case.priors}
            self._priors = list(distinct.values()) or [np.full(self._experts, 1 / self._experts)]
        return self._priors

    @np.errstate(all="ignore")
    def _against_experts(
        self, tally: Tally, spans: Spans, learner: AnyLearner | None = None
    ) -> tuple[Case, np.ndarray]:
        case = Case(self.name, tally, spans, Experts(), self._experts)
        return case, self._formula.bounds(case, (len(spans.last), self._experts), learner)

    def grid(
        self, tally: Tally, spans: Spans | None = None, rates: np.ndarray | None = None
    ) -> Grid | None:
        # A sleeper's losses are not those that the learner was fed, so sums of them mean nothing.
        if tally.has_sleepers and self.name != BOUND:
            return None
        try:
            return self._grid(tally, spans or self.spans, rates)
        except NotKept:
            return None

    @np.errstate(all="ignore")  # 0 / 0 may well stand in a branch that `np.where` does not take
    def _grid(self, tally: Tally, spans: Spans, rates: np.ndarray | None) -> Grid:
        comparators = Experts()
        if self._against == "mixture":
            losses = tally.total(LOSSES, spans)
            comparators = Mixtures(losses, self._learn_priors(tally, spans), rates)
        regrets = comparators.mean(tally.total(REGRETS, spans))
        case = Case(self.name, tally, spans, comparators, self._experts)
        bounds = self._formula.bounds(case, regrets.shape)
        if not case.t.all():
            bounds = np.where(case.t > 0, bounds, math.inf)
        grid = Grid(self.name, spans, comparators, regrets, bounds)
        if (blanks := np.isnan(bounds)).any():
            blank = grid.at(*np.argwhere(blanks)[0].tolist())
            assert blank
            fault = f"is nan {blank.place}. Where it does not apply, let it give inf"
            raise self._formula.broke_the_rules(fault)
        return grid

    def measure(self, tally: Tally) -> Measured | None:
        if not ((grid := self.grid(tally)) and (measured := grid.measured())):
            return None
        if self.needs_history or not isinstance(grid.comparators, Mixtures):
            return measured
        tightest, row = measured.tightest, grid.tightest_cell()[0]
        for _ in range(_REFINEMENTS):
            assert isinstance(grid.comparators, Mixtures)
            rates = grid.comparators.finer_rates(row, grid.tightness())
            if not (grid := self.grid(tally, grid.spans.only(row), rates)):
                break
            row, column = grid.tightest_cell()
            finer = grid.at(row, column)
            if finer and finer.tightness > tightest.tightness:
                tightest = finer
        return measured._replace(tightest=tightest)

    def refusal(self, played: AnyLearner, history: "History | None") -> str:
        if self.name == BOUND:
            last = self._guarantee.last_claimed(self._rounds)
            return attrs.evolve(self._guarantee, played=played).refusal(last) if last else ""

        def bounds(learner: AnyLearner | None) -> np.ndarray:
            if history is not None and self.needs_history:
                tally = HistoryTally(history, self._guarantee)
                spans = spans_of.from_the_start(history.rounds, history.rounds)
                return self._against_experts(tally, spans, learner)[1]
            probe = ProbeTally(self._experts, self._guarantee)
            return self._against_experts(probe, self._few_spans, learner)[1]

        try:
            if np.allclose(bounds(None), bounds(played), rtol=1e-9, atol=0, equal_nan=True):
                return ""
        except (NotKept, Forfeit):  # a failure is for a real game to show
            return ""
        return (
            f"the theorem {self.name} gives another value once the learner has played.\n"
            "arena asks an instance that has not: take what happened from `case`, and only "
            "parameters from `self`."
        )
