"""Sums over spans of a game: from its history, or carried along as it is played in blocks."""

from collections.abc import Collection, Hashable, Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from arena.game.bounds import Guarantee
from arena.game.engine.adapters import read_only
from arena.game.theorems.rounds import AT_THE_START, Block, Quantity, Rounds
from arena.game.theorems.spans import Spans

if TYPE_CHECKING:
    from arena.game.history import History


class NotKept(BaseException):
    """A tally lacks what a theorem asks for. No `except Exception` in the theorem may hide it."""


class Tally:
    has_sleepers = False

    def scored(self, spans: Spans) -> np.ndarray:
        """How many rounds of each span were scored."""
        raise NotImplementedError

    def total(self, quantity: Quantity, spans: Spans) -> np.ndarray:
        """A row for each span. A maximum is over the game up to the span's end."""
        raise NotImplementedError

    @property
    def history(self) -> "History":
        raise NotKept


def _between(
    quantity: Quantity, totals: np.ndarray, before: np.ndarray, last: np.ndarray
) -> np.ndarray:
    sums = totals.take(last, axis=1)
    if quantity.gather is np.add and before.any():
        sums -= totals.take(before, axis=1)
    return sums.T


class HistoryTally(Tally):
    """Has the whole game, and gathers a quantity when it is first asked for."""

    def __init__(self, history: "History", guarantee: Guarantee) -> None:
        self._history, self._guarantee = history, guarantee
        block = {"paid": history.paid, "losses": history.losses, "weights": history.weights}
        if history.forecasts is not None:
            block["forecasts"] = history.forecasts
        self._rounds = Rounds(block, guarantee)
        self._totals: dict[Hashable, np.ndarray] = {}
        self.has_sleepers = self._rounds.has_sleepers

    def scored(self, spans: Spans) -> np.ndarray:
        return self._rounds.counts[spans.last] - self._rounds.counts[spans.before]

    def total(self, quantity: Quantity, spans: Spans) -> np.ndarray:
        if quantity.key not in self._totals:
            self._totals[quantity.key] = self._rounds.running(quantity)
        totals, counts = self._totals[quantity.key], self._rounds.counts
        return _between(quantity, totals, counts[spans.before], counts[spans.last])

    @property
    def history(self) -> "History":
        game, rescale = self._history, self._guarantee.in_unit_range
        return attrs.evolve(
            game,
            weights=read_only(game.weights),
            losses=read_only(rescale(game.losses)),
            paid=read_only(rescale(game.paid)),
            regrets=read_only(game.regrets / self._guarantee.scale),
        )


class StackedTally(Tally):
    """Has several games of linear losses, of one size. Its spans are those of each game in turn."""

    def __init__(self, histories: Sequence["History"], guarantee: Guarantee) -> None:
        names = "paid", "losses", "weights"
        block = {name: np.concatenate([getattr(h, name) for h in histories]) for name in names}
        self._rounds = Rounds(block, guarantee, games=len(histories))
        self._starts = (histories[0].rounds + 1) * np.arange(len(histories))

    def scored(self, spans: Spans) -> np.ndarray:
        return spans.last - spans.before

    def total(self, quantity: Quantity, spans: Spans) -> np.ndarray:
        starts = self._starts.repeat(len(spans.last) // len(self._starts))
        totals = self._rounds.running(quantity)
        return _between(quantity, totals, starts + spans.before, starts + spans.last)


def _made_up_round(experts: int, guarantee: Guarantee) -> Rounds:
    losses = guarantee.low + np.linspace(0.3, 0.8, experts)[None] * (guarantee.scale or 0.0)
    weights = np.full((1, experts), 1 / experts)
    return Rounds({"paid": losses.mean(axis=1), "losses": losses, "weights": weights}, guarantee)


class ProbeTally(Tally):
    """Stands in for a game by repeating one made-up round, and notes what is asked for."""

    def __init__(self, experts: int, guarantee: Guarantee) -> None:
        self._round = _made_up_round(experts, guarantee)
        self.quantities: list[Quantity] = []

    def scored(self, spans: Spans) -> np.ndarray:
        return spans.last - spans.before

    def total(self, quantity: Quantity, spans: Spans) -> np.ndarray:
        self.quantities.append(quantity)
        return np.outer(self.scored(spans), self._round.running(quantity)[:, 1])


class BlockTally(Tally):
    """Keeps some quantities, after the rounds in `marks` alone."""

    def __init__(self, quantities: Collection[Quantity], marks: np.ndarray, guarantee: Guarantee):
        self._quantities = {quantity.key: quantity for quantity in quantities}
        self._marks, self._guarantee = marks, guarantee
        self._played = self._scored = self._experts = 0
        self._earlier = AT_THE_START
        self._counts = np.zeros(len(marks), int)
        self._totals: dict[Hashable, np.ndarray] = {}
        self._carried: dict[Hashable, np.ndarray] = {}
        self._errors: dict[Hashable, Exception] = {}

    def add(self, block: Block) -> None:
        """The game's next rounds, with all the columns of a full record."""
        rounds, size = Rounds(block, self._guarantee, self._earlier), len(block["paid"])
        self._experts = block["losses"].shape[1]
        inside = slice(*self._marks.searchsorted([self._played, self._played + size], "right"))
        places = rounds.counts[self._marks[inside] - self._played]
        self._counts[inside] = self._scored + places
        for key, quantity in self._quantities.items():
            try:
                with np.errstate(all="ignore"):
                    totals = rounds.running(quantity)
            except Exception as error:  # raised when its theorem asks, so that it has the blame
                self._errors.setdefault(key, error)
                continue
            if key not in self._totals:
                self._totals[key] = np.zeros((len(totals), len(self._marks)))
            carried = self._carried.get(key, quantity.start)
            self._totals[key][:, inside] = quantity.gather(carried, totals[:, places])
            self._carried[key] = quantity.gather(carried, totals[:, -1:])
        self._played, self._scored = self._played + size, self._scored + rounds.counts[-1]
        self.has_sleepers |= rounds.has_sleepers
        self._earlier = rounds.for_the_next()

    def scored(self, spans: Spans) -> np.ndarray:
        before, last = self._places(spans)
        return self._counts[last] - self._counts[before]

    def total(self, quantity: Quantity, spans: Spans) -> np.ndarray:
        if quantity.key in self._errors:
            raise self._errors[quantity.key]
        if quantity.key not in self._totals or not self._is_as_kept(quantity):
            raise NotKept
        return _between(quantity, self._totals[quantity.key], *self._places(spans))

    def _is_as_kept(self, quantity: Quantity) -> bool:
        """A lambda's values change if it uses a loop's variable, or a field of the case."""
        kept = self._quantities[quantity.key]
        if kept is quantity:
            return True
        example = _made_up_round(self._experts, self._guarantee)
        return np.array_equal(example.running(kept), example.running(quantity), equal_nan=True)

    def _places(self, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        return self._marks.searchsorted(spans.before), self._marks.searchsorted(spans.last)
