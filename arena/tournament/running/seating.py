"""Chooses which of a job's games are played at one time, and gives each its seat in a batch."""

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

_MOST_DEALT = 2**24  # bytes at one time
_MOST_KEPT = 2**25  # bytes of histories
_MOST_WAITING = 2**20  # losses whose feedback is delayed
_MOST_GAMES = 2**11
_ROUNDS_TO_REPAY_A_TEMPLATE = 2**14


class Seating:
    """`cells` has the keys of those that are still worth a try."""

    def __init__(
        self, players: LoadedRoster, cells: set[str], full: bool, needs_history: bool
    ) -> None:
        self.cells, self._players = cells, players
        self._full, self._needs_history = full, needs_history
        self._status = players.parent.status.data
        self._templates = {key: one for key, one in players.templates.items() if key in cells}
        players.templates = self._templates

    def stretches(self, steps: Steps) -> Iterator[slice]:
        """Cut a job's steps, between seeds, into those of each batch."""
        cell, ends = steps.cells[0], np.append(0, steps.seed_ends())
        games = np.diff(ends)  # of each seed. The first also has those in which nobody is random.
        learners = int(games[1:].max(initial=games[-1]))
        losses = min(cell.rounds, block_length(cell.experts)) * cell.experts
        waiting = self._players.delay * cell.experts
        most = min(_MOST_GAMES, _MOST_WAITING // max(1, waiting)) // learners
        if self._needs_history or any(own.judges_all for own in steps.cells):
            most = min(most, _MOST_KEPT // (8 * learners * cell.rounds * cell.numbers_a_round))
        lanes, done = LANES if cell.experts <= MOST_EXPERTS_IN_LANES else 1, 0
        while done < len(ends) - 1:
            are_doubles = all(template.may_meet_doubles for template in self._templates.values())
            seeds = min(most, _MOST_DEALT // (losses * (8 if are_doubles else 1)))
            start, done = done, min(done + lanes * max(1, seeds // lanes), len(ends) - 1)
            yield slice(int(ends[start]), int(ends[done]))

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
        is_asked = self._needs_history or cell.judges_all or has_doubtful_bound(cell, match.learner)
        return Template(match, self._players.options, keeps_players=is_asked or may_have_means)
