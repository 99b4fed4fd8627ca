"""The results of one cell's games, as arrays. A record is made of a game only when it is needed."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from arena.tournament.store.records import REAL, GameRecord, StoredGames, as_bytes

CellId = tuple[str, str, int, int]  # the learner, the adversary, the experts and the rounds
_NO_NUMBER = as_bytes(math.nan, REAL)


class CellGames(NamedTuple):
    """In the order of their seeds. NaN stands for a number that a game has not."""

    seeds: np.ndarray
    regrets: np.ndarray
    losses: np.ndarray
    special: list[GameRecord]  # those that did not finish, or that have metrics or theorems

    @classmethod
    def from_stored(cls, stored: list[StoredGames], special: list[GameRecord]) -> "CellGames":
        seeds = itertools.chain.from_iterable(games.seeds for games in stored)
        regrets = b"".join(games.regrets or _NO_NUMBER * games.games for games in stored)
        losses = b"".join(games.losses or _NO_NUMBER * games.games for games in stored)
        numbers = np.frombuffer(regrets, REAL), np.frombuffer(losses, REAL)
        return cls(np.fromiter(seeds, np.int64), *numbers, special)

    @classmethod
    def from_records(cls, games: list[GameRecord]) -> "CellGames":
        return cls(
            np.array([game.seed for game in games], np.int64),
            np.array([game.regret for game in games], float),
            np.array([game.loss for game in games], float),
            [game for game in games if game.status != "ok" or game.metrics or game.theorems],
        )

    @property
    def setbacks(self) -> list[GameRecord]:
        return [game for game in self.special if game.status != "ok"]

    def records(self, cell: CellId) -> list[GameRecord]:
        special = {game.seed: game for game in self.special}
        games = _finished(cell, self.seeds.tolist(), self.regrets, self.losses)
        return [special.get(game.seed, game) for game in games]


def records_of(cell: CellId, stored: StoredGames) -> Iterator[GameRecord]:
    """Without their metrics and theorems."""
    if stored.status != "ok":
        why = stored.blame, stored.reason
        return (GameRecord(*cell, seed, None, stored.status, None, *why) for seed in stored.seeds)
    regrets, losses = np.frombuffer(stored.regrets, REAL), np.frombuffer(stored.losses, REAL)
    return _finished(cell, stored.seeds, regrets, losses)


def _finished(
    cell: CellId, seeds: Iterable[int], regrets: np.ndarray, losses: np.ndarray
) -> Iterator[GameRecord]:
    for seed, regret, loss in zip(seeds, _or_none(regrets), _or_none(losses), strict=True):
        yield GameRecord(*cell, seed, regret, "ok", loss)


def _or_none(numbers: np.ndarray) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]
