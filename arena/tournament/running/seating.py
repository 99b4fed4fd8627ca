"""Chooses which of a job's games are played at one time, and gives each its seat in a batch."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from arena.errors import BadInput, Forfeit
from arena.game.batch import Seats
from arena.game.engine.dealing import block_length
from arena.game.template import LANES, MOST_EXPERTS_IN_LANES, Template
from arena.tournament.running.assessing import has_doubtful_bound
from arena.tournament.running.loaded import LoadedRoster
from arena.tournament.running.steps import Seeds, Steps
from arena.tournament.store.records import Cell
from arena.workers.status import Slot

_MOST_NUMBERS = 2**22  # that are dealt, or kept as histories, at one time
_MOST_GAMES = 2**11
_ROUNDS_TO_REPAY_A_TEMPLATE = 2**14


def stretches(steps: Steps, keeps_histories: bool) -> Iterator[slice]:
    """Cut a job's steps, between seeds, into those of each batch."""
    cell, ends = steps.cells[0], steps.seed_ends()
    learners = int(np.diff(ends, prepend=0)[-1])
    numbers = min(cell.rounds, block_length(cell.experts)) * cell.experts
    numbers += keeps_histories * learners * cell.rounds * cell.numbers_a_round
    lanes = LANES if cell.experts <= MOST_EXPERTS_IN_LANES else 1
    seeds = lanes * max(1, min(_MOST_NUMBERS // numbers, _MOST_GAMES // learners) // lanes)
    cuts = [0, *ends[seeds - 1 : -1 : seeds].tolist(), len(steps)]
    return itertools.starmap(slice, itertools.pairwise(cuts))


class Seating:
    """`cells` has the keys of those that are still worth a try."""

    def __init__(
        self, players: LoadedRoster, cells: set[str], full: bool, needs_history: bool
    ) -> None:
        self.cells, self._players = cells, players
        self._full, self._needs_history = full, needs_history
        self._status = players.parent.status.data
        self._templates: dict[str, Template] = {}  # by cell

    def show_move(self, role: int, rounds: int = 0) -> None:
        status = self._status
        status[Slot.ROLE], status[Slot.ROUND] = role, rounds
        status[Slot.BATCH] += 1

    def seats(self, games: Seeds, prepare: Callable[[Cell, int], None]) -> list[tuple[Cell, Seats]]:
        """`prepare` is called on the first game of each cell. One that is unfit gets no seats."""
        self._status[Slot.BATCH] += 1
        seats = []
        for cell, seeds in games.items():
            if not self._is_ready(cell, int(seeds[0]), prepare):
                self.cells.remove(cell.key)
            elif (template := self._templates[cell.key]).serves_any_seed:
                seats.append((cell, Seats(template, seeds)))
            else:
                for seed in seeds.tolist():
                    self._status[Slot.BATCH] += 1
                    seats.append((cell, Seats(self._template(cell, seed), np.array([seed]))))
        return seats

    def _is_ready(self, cell: Cell, seed: int, prepare: Callable[[Cell, int], None]) -> bool:
        try:
            prepare(cell, seed)
            template = self._templates.get(cell.key) or self._template(cell, seed)
        except (Forfeit, BadInput):
            return False
        finally:
            self._players.settings.restore()
        self._templates[cell.key] = template
        template.rewind()
        repays = template.serves_any_seed or cell.rounds >= _ROUNDS_TO_REPAY_A_TEMPLATE
        return repays and template.lanes > 0

    def _template(self, cell: Cell, seed: int) -> Template:
        match = self._players.match(cell, seed)
        may_have_means = self._full and not match.is_dealt
        is_asked = self._needs_history or has_doubtful_bound(cell, match.learner)
        return Template(match, self._players.options, keeps_players=is_asked or may_have_means)
