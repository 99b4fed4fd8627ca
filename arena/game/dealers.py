"""Deals the blocks of many seeds, each just as its own dealer would."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from arena.game.engine.options import ENCLOSING
from arena.game.match import Match
from arena.game.settings.linear import LinearSetting
from arena.game.template import Template
from arena.native.coins.tosser import Tosser
from arena.native.dependencies import names_in
from arena.native.lockstep import tables
from arena.players.coins import CoinRecorder
from arena.players.protocols import AnyAdversary
from arena.players.streams import Streams

Dealt = dict[str, np.ndarray]  # by the name of the rules' field, with a first axis for the seed


def _may_toss_coins(match: Match) -> bool:
    """Whether a try is worth its time. A dealer that hands its generator on may be slow to fail."""
    adversary, deal = match.adversary, getattr(match.adversary.cls, "deal", None)
    if not isinstance(match.setting, LinearSetting) or adversary.partners:
        return False
    names = names_in(deal) if inspect.isfunction(deal) else []
    return adversary.wants("rng") and ("random" in names or "fair_coins" in names)


class Dealers:
    """One for each seed. `on_move` is called before each runs.

    For as long as the adversary only tosses coins, one instance stands for them all.
    """

    def __init__(self, template: Template, seeds: np.ndarray, on_move: Callable[[], None]) -> None:
        self._match, self._game = template.match, template.game
        self._seeds, self._on_move = seeds, on_move
        self._counts: list[int] = []  # of the rounds in each block so far
        self._each: list[AnyAdversary] = []
        self._for_all: Any = None
        self._recorder, self._fixtures = CoinRecorder(), self._match.adversary_fixtures()
        if _may_toss_coins(self._match):
            with contextlib.suppress(Exception):  # a real generator will show any real fault
                self._for_all = self._built(self._match.seed, self._recorder)

    @property
    def are_alike(self) -> bool:
        return self._for_all is not None

    def __getitem__(self, place: int) -> AnyAdversary:
        """As it is after the blocks so far."""
        return self._each[place] if self._for_all is None else self._for_all

    def deal(self, count: int) -> Dealt:
        outer = ENCLOSING.set(self._game.options)
        try:
            dealt = self._coins(count) or self._one_by_one(count)
        finally:
            ENCLOSING.reset(outer)
        self._counts.append(count)
        return dealt

    @functools.cached_property
    def _streams(self) -> Streams:
        return Streams(self._seeds, *self._match.adversary.stream_names(self._match.experts))

    @functools.cached_property
    def _tosser(self) -> Tosser:
        return Tosser(self._streams.words)

    def _built(self, seed: int, rng: object) -> AnyAdversary:
        self._on_move()
        return self._match.adversary.build(seed, **self._fixtures, rng=rng)

    def _coins(self, count: int) -> Dealt | None:
        if (dealer := self._for_all) is None:
            return None

        def deal() -> object:
            coins = dealer.deal(count)
            getattr(dealer, "means", None)  # which must not need the generator either
            return coins

        self._on_move()
        try:
            chances = self._recorder.chances(deal, shape := (count, self._match.experts))
        except Exception:
            self._for_all = None
            return None
        no_doubles = np.empty((len(self._seeds), 0, 0))
        return {"dealt": no_doubles, "dealt_bytes": self._tosser.toss(shape, chances)}

    def _one_by_one(self, count: int) -> Dealt:
        """Each block is copied at once, since the next dealer may fill the same array."""
        if not self._each:
            seeds, wants_rng = self._seeds.tolist(), self._match.adversary.wants("rng")
            generators = self._streams.generators() if wants_rng else [None] * len(seeds)
            self._each = list(map(self._built, seeds, generators))
            for earlier in self._counts:
                self._one_by_one(earlier)
        game, dealt = self._game, Dealt()
        for row, dealer in enumerate(self._each):
            self._on_move()
            game.adversary = dealer
            for name, block in game.setting.deal(game, count).items():
                if not row:
                    dealt[name] = tables(len(self._each), block.shape, block.dtype)
                if len(block) != dealt[name].shape[1]:
                    raise ValueError("one dealer gave bytes, and another doubles")
                if len(block):
                    dealt[name][row] = block
        return dealt
