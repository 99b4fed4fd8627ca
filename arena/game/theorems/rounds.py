"""What happened in each round, and the quantities that are gathered from that over a game."""

import functools
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from arena.game.bounds import Guarantee
from arena.game.engine.adapters import read_only

Block: TypeAlias = Mapping[str, np.ndarray]  # columns of a history


class Earlier(NamedTuple):
    """The round before a block, as `Rounds` has it."""

    losses: np.ndarray | float = 0.0
    regrets: np.ndarray | float = 0.0
    totals: np.ndarray | float = 0.0


AT_THE_START = Earlier()


class Rounds:
    """Consecutive rounds that were scored, with losses in [0, 1]. Each array has a row for each.

    The block may hold several whole `games` of one length, in which every round was scored.
    """

    def __init__(
        self, block: Block, guarantee: Guarantee, earlier: Earlier = AT_THE_START, games: int = 1
    ) -> None:
        self._block, self._guarantee, self._earlier, self._games = block, guarantee, earlier, games
        unscored = np.isnan(block["paid"])
        self._scored = ~unscored if unscored.any() else slice(None)
        self.counts = np.concatenate([[0], np.cumsum(~unscored)])  # scored, by the rounds played

    def _column(self, name: str) -> np.ndarray:
        """With few experts, NumPy is much faster if each one's rounds lie side by side."""
        return np.asfortranarray(self._block[name][self._scored])

    def _by_game(self, values: np.ndarray) -> np.ndarray:
        """The axes become expert, game and round. Of an array in Fortran's order, it is a view."""
        return values.T.reshape(values.shape[1], self._games, -1)

    def _a_round_later(self, values: np.ndarray, first: np.ndarray | float) -> np.ndarray:
        later = np.empty_like(values, order="F")
        later[1:] = values[:-1]
        self._by_game(later)[:, :, :1] = np.reshape(first, (-1, 1, 1))
        return read_only(later)

    @functools.cached_property
    def losses(self) -> np.ndarray:
        return read_only(self._guarantee.in_unit_range(self._column("losses")))

    @functools.cached_property
    def weights(self) -> np.ndarray:
        return read_only(self._column("weights"))

    @functools.cached_property
    def paid(self) -> np.ndarray:
        """p·l, as one column. For a convex loss of forecasts, the learner may have paid less."""
        if self._guarantee.setting.loss:
            return read_only((self.weights * self.losses).sum(axis=1, keepdims=True))
        return read_only(self._guarantee.in_unit_range(self._column("paid"))[:, None])

    @functools.cached_property
    def regrets(self) -> np.ndarray:
        """p·l − l"""
        return read_only(self.paid - self.losses)

    @functools.cached_property
    def previous(self) -> np.ndarray:
        """The losses of the round before. Before the first round they are 0."""
        return self._a_round_later(self.losses, self._earlier.losses)

    @functools.cached_property
    def previous_regrets(self) -> np.ndarray:
        return self._a_round_later(self.regrets, self._earlier.regrets)

    @functools.cached_property
    def totals(self) -> np.ndarray:
        """Each expert's total loss before the round."""
        totals = self.previous.copy("F")
        totals[:1] += self._earlier.totals
        by_game = self._by_game(totals)
        by_game.cumsum(axis=2, out=by_game)
        return read_only(totals)

    def for_the_next(self) -> Earlier:
        if not self.counts[-1]:
            return self._earlier
        return Earlier(self.losses[-1].copy(), self.regrets[-1].copy(), self.totals[-1].copy())

    @property
    def has_sleepers(self) -> bool:
        forecasts = self._block.get("forecasts")
        return forecasts is not None and bool(np.isnan(forecasts[self._scored]).any())

    def judged_regrets(self) -> np.ndarray:
        """From what the learner really paid. These are what a theorem is held to."""
        if not self._guarantee.setting.loss:
            return self.regrets
        paid, losses = self._column("paid")[:, None], self._column("losses")
        return np.where(paid == losses, 0, paid - losses) / self._guarantee.scale  # inf − inf too

    def running(self, quantity: "Quantity") -> np.ndarray:
        """A row for each expert, or just one. For each game in turn, a column for each number of
        scored rounds from 0 on."""
        values = np.asarray(quantity.term(self), float)
        rounds, experts = int(self.counts[-1]), self._block["losses"].shape[1]
        if values.shape not in ((rounds,), (rounds, 1), (rounds, experts)):
            raise ValueError(
                "a function of the rounds must return a number for each round, or for "
                f"each round and expert: the shape {(rounds,)} or {(rounds, experts)}, "
                f"not {values.shape}"
            )
        values = self._by_game(values if values.ndim == 2 else values[:, None])
        totals = np.full((len(values), self._games, rounds // self._games + 1), quantity.start)
        quantity.gather.accumulate(values, axis=2, out=totals[:, :, 1:])
        return totals.reshape(len(values), -1)


Term: TypeAlias = Callable[[Rounds], np.ndarray]


class Quantity(NamedTuple):
    """The sum of a term over rounds, or its maximum."""

    key: Hashable  # tells it from others, since a theorem's lambda is a new object in every call
    term: Term
    gather: np.ufunc = np.add

    @property
    def start(self) -> float:
        return 0.0 if self.gather is np.add else -np.inf


LOSSES = Quantity("losses", lambda rounds: rounds.losses)
PAID = Quantity("paid", lambda rounds: rounds.paid)
REGRETS = Quantity("regrets", Rounds.judged_regrets)
VARIANCE = Quantity("variance", lambda rounds: rounds.regrets**2)
PATH_LENGTH = Quantity(
    "path length", lambda rounds: np.abs(rounds.losses - rounds.previous).max(axis=1) ** 2
)
