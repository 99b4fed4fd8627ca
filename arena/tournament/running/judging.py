"""Holds a game to its learner's theorems, as it is played.

That costs far more than a compiled round, so a cell may be judged on a sample of its games.
`bound(t)` needs none of this, as the leaderboard judges it on every game's regret.
"""

import math

from arena.errors import Forfeit
from arena.game.bounds import FEWEST_SEEDS, Guarantee, Measurement
from arena.game.game import Game, Record
from arena.game.history import History
from arena.game.theorems.checker import TheoremChecker
from arena.players.theorems import BOUND
from arena.tournament.store.findings import TheoremValues
from arena.tournament.store.records import Cell

_LARGEST_SAMPLED = {True: 2**20, False: 2**15}  # losses in a game, by whether it is kept in full
_CASES = 2**14  # pairs of a span and a comparator, for one theorem
_SAMPLED_CASES = 2**11
_LARGEST_HISTORY = 2**28  # bytes that are held for a theorem which reads `case.history`


def games_judged(cell: Cell, full: bool) -> float:
    """How many of the cell's games are, counted from its first."""
    if cell.has_theorems and cell.judges_all:
        return math.inf
    if cell.has_theorems and cell.experts * cell.rounds <= _LARGEST_SAMPLED[full]:
        return FEWEST_SEEDS if cell.learner_is_random else 1
    return 0


class Judge:
    """For games of one cell, one after another. A theorem that fails takes no other with it."""

    def __init__(self, cell: Cell, guarantee: Guarantee) -> None:
        self._cell, rounds = cell, cell.rounds
        cases = _CASES if cell.judges_all else _SAMPLED_CASES
        self._checkers = {
            theorem.name: TheoremChecker(guarantee, cell.experts, rounds, cases, [theorem.name])
            for theorem in guarantee.theorems(cell.experts)
            if theorem.name != BOUND
        }
        fits = 8 * rounds * cell.numbers_a_round <= _LARGEST_HISTORY
        self.wants_history = fits and any(one.needs_history for one in self._checkers.values())

    def begin(self) -> None:
        self._tallies = {name: checker.tally() for name, checker in self._checkers.items()}

    def add(self, block: Record) -> None:
        for tally in self._tallies.values():
            tally.add(block)

    def findings(self, game: Game | None, history: History | None) -> TheoremValues:
        """With the `game`, a theorem is refused if its learner now gives it another value."""
        if game:
            game.sync()
        found: TheoremValues = {}
        for name, checker in self._checkers.items():
            whole = history if self.wants_history and checker.needs_history else None
            try:
                refusal = checker.refusals(game.learner, whole).get(name) if game else None
                measured = checker.measure(whole or self._tallies[name]).get(name)
            except Forfeit as error:
                refusal, measured = str(error), None
            if refusal or not measured:
                found[name] = refusal
            else:  # a random learner's tightest round is picked by its luck
                counted = measured.final if self._cell.learner_is_random else measured.tightest
                found[name] = counted and _brief(counted)
        return found


def _brief(measurement: Measurement) -> Measurement:
    """A mixture of many experts is too long to store for each game, so it is put in words."""
    if isinstance(measurement.comparator, tuple):
        return measurement._replace(comparator=measurement.place.partition(" against ")[2])
    return measurement
