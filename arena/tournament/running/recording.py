"""Turns the blocks of games, played alone or together, into arrays and rows of the index."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from arena.game.game import Record
from arena.game.match import Match
from arena.game.summaries import LAST, Summaries
from arena.tournament.running.steps import Seeds, Steps
from arena.tournament.store.arrays import MEANS, ArrayWriter
from arena.tournament.store.records import REAL, Cell, StoredGames, as_bytes, consecutive

_NO_MEANS = -1


class JobArrays:
    """They have a row for each game. The `dealt` ones have a row for each sequence."""

    def __init__(self, writer: ArrayWriter, full: bool, steps: Steps, match: Match) -> None:
        self.writer, self.full, self._match = writer, full, match
        self.dealt = {*match.setting.dealt_columns, *MEANS}
        self._seeds, self._all_seeds = steps.by_cell(), steps.seeds[steps.seed_ends() - 1]
        starts = itertools.accumulate(map(len, self._seeds.values()), initial=0)
        self._first_rows = dict(zip(self._seeds, starts, strict=False))
        self.games = self.deals = len(steps)
        if match.shares_deal:
            self.deals = len(self._all_seeds) if match.adversary.is_random else 1
        self.is_stored = np.zeros(self.deals, bool)
        self.means = np.full(self.deals, _NO_MEANS)  # which of `MEANS` holds each sequence's

    def rows(self, games: Seeds) -> tuple[np.ndarray, np.ndarray]:
        """Cell by cell: their own rows, and their dealt rows."""
        own = (self._first_rows[c] + self._seeds[c].searchsorted(games[c]) for c in games)
        rows = np.concatenate([*own])
        if not self._match.shares_deal:
            return rows, rows
        if not self._match.adversary.is_random:
            return rows, np.zeros_like(rows)
        return rows, self._all_seeds.searchsorted(np.concatenate([*games.values()]))


class Recording:
    """Of games with one size, which are numbered cell by cell."""

    def __init__(self, arrays: JobArrays, games: Seeds) -> None:
        self._arrays, self._games, self._rounds = arrays, games, next(iter(games)).rounds
        self._rows, self._dealt_rows = arrays.rows(games)
        self._played = np.zeros(len(self._rows), int)
        self._stores_deal = np.zeros(len(self._rows), bool)
        if arrays.full:
            deals, firsts = np.unique(self._dealt_rows, return_index=True)
            self._stores_deal[firsts] = ~arrays.is_stored[deals]
        self.dealing = np.flatnonzero(self._stores_deal)  # the first game on each new sequence

    def add(self, games: np.ndarray, block: Record) -> None:
        """The next rounds of these games. Its columns have a first axis for the game."""
        arrays, start = self._arrays, int(self._played[games[0]])
        for name, values in block.items() if arrays.full else ():
            if name not in arrays.dealt:
                size = arrays.games, self._rounds
                arrays.writer.write(name, size, self._rows[games], start, values)
            elif (are_new := self._stores_deal[games]).any():
                rows = self._dealt_rows[games][are_new]
                own = values if are_new.all() else values[are_new]  # which would copy them
                arrays.writer.write(name, (arrays.deals, self._rounds), rows, start, own)
        self._played[games] += block["paid"].shape[1]

    def write_means(self, means: Sequence[np.ndarray | None]) -> None:
        """Those of the games that are `dealing`."""
        arrays, rows = self._arrays, self._dealt_rows[self.dealing]
        arrays.means[rows] = kinds = [_NO_MEANS if one is None else one.ndim - 1 for one in means]
        for kind in set(kinds) - {_NO_MEANS}:
            own = np.array([one for one, its in zip(means, kinds, strict=True) if its == kind])
            size = arrays.deals, own.shape[1]
            arrays.writer.write(MEANS[kind], size, rows[arrays.means[rows] == kind], 0, own)

    def outcomes(
        self, summaries: Summaries, columns: Mapping[Cell, Iterable[str]]
    ) -> Iterator[tuple[Cell, StoredGames]]:
        """Once all is played, given each cell's columns. Regret is against the best expert."""
        arrays = self._arrays
        arrays.writer.write("curves", (arrays.games, 3), self._rows, 0, summaries.curves)
        arrays.is_stored[self._dealt_rows] = True
        start = 0
        for cell, seeds in self._games.items():
            means = arrays.means[self._dealt_rows[start : start + len(seeds)]]
            for run in consecutive(seeds, means):
                own = slice(start + run.start, start + run.stop)
                rows, dealt_rows = self._rows[own], self._dealt_rows[own]
                names = [*columns[cell], "curves"] if arrays.full else ["curves"]
                names += [MEANS[means[run.start]]] if means[run.start] != _NO_MEANS else []
                checksums = [
                    arrays.writer.checksums[name][dealt_rows if name in arrays.dealt else rows]
                    for name in names
                ]
                stored = StoredGames(
                    cell.key,
                    int(seeds[run.start]),
                    len(rows),
                    "ok",
                    folder=arrays.writer.path.name,
                    checked=" ".join(names),
                    regrets=as_bytes(summaries.curves[own, LAST, -1], REAL),
                    losses=as_bytes(summaries.paid[own], REAL),
                    rows=as_bytes(rows),
                    dealt_rows=as_bytes(dealt_rows),
                    checksums=as_bytes(np.transpose(checksums)),
                )
                yield cell, stored
            start += len(seeds)
