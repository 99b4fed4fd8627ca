"""Tries many futures on one learner, as adversaries that search must."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from arena.game.engine.dealing import GivenLosses, loss_table
from arena.game.engine.options import ENCLOSING, Options
from arena.game.game import Game
from arena.game.history import History
from arena.game.limits import Range
from arena.game.roles import LEARNER
from arena.game.settings.choice import for_learner
from arena.game.settings.linear import LinearSetting
from arena.native.layout import field_names
from arena.players.contract import has_method
from arena.players.protocols import AnyAdversary, AnyLearner


@contextlib.contextmanager
def on_the_enclosing_clock() -> Iterator[Options]:
    """A simulated game shows its turns in place of the real one's, so the learner's are its own."""
    enclosing = ENCLOSING.get()
    turn = np.zeros(2) if enclosing.turn is None else enclosing.turn
    real_round = np.zeros(1) if enclosing.real_round is None else enclosing.real_round
    before = turn.copy()
    real_round[0] = before[1]
    try:
        yield Options(turn=enclosing.turn)
    finally:
        turn[:], real_round[0] = before, 0


class _Rematch(NamedTuple):
    parts: list[object]  # the adversary and its fields
    game: Game
    rewind: Callable[[], None]


class Simulator:
    """Plays games that each start from `learner`, an instance, as it stands now.

    The instance itself never changes, and regret counts from the start of each game.
    """

    def __init__(
        self, learner: AnyLearner, experts: int, loss_range: Range | None = (0, 1)
    ) -> None:
        self._learner, self._experts = copy.deepcopy(learner), experts
        is_bandit = not has_method(type(learner), "update")
        self._setting = for_learner(LinearSetting(loss_range), is_bandit)
        self._setting.check_fit(learner, type(learner).__name__, None)
        self._dealt_game: Game | None = None
        self._rematch: _Rematch | None = None

    @property
    def is_traced(self) -> bool:
        """Whether the learner compiles as a trace, which is faster than through numba."""
        game = self._new_game(GivenLosses(np.empty((0, self._experts))))
        return game.links[LEARNER].traced is not None

    def play(self, adversary: AnyAdversary | ArrayLike, rounds: int | None = None) -> History:
        """Play an array of losses, or `rounds` rounds against an adversary's instance.

        It returns the `History` of that game.
        """
        with on_the_enclosing_clock():
            if rounds is None:
                losses = loss_table(adversary)
                game, rounds = self._rewound(GivenLosses(losses)), len(losses)
            else:
                game = self._game_against(cast(AnyAdversary, adversary))
            record = game.play(rounds)
        return History(
            learner=type(game.learner).__name__,
            adversary=type(game.adversary).__name__,
            setting=self._setting,
            **record,
        )

    def _new_game(self, adversary: AnyAdversary) -> Game:
        learner, options = copy.deepcopy(self._learner), Options(turn=ENCLOSING.get().turn)
        return Game(learner, adversary, self._experts, self._setting, options=options)

    def _game_against(self, adversary: AnyAdversary) -> Game:
        """A compiled game is used again for the same adversary, if that holds only arrays."""
        fields: list[Any] = [getattr(adversary, name, None) for name in field_names(adversary)]
        parts = [adversary, *fields]
        if self._rematch and list(map(id, parts)) == list(map(id, self._rematch.parts)):
            as_given = [array.copy() for array in fields]
            self._rematch.rewind()
            for array, values in zip(fields, as_given, strict=True):
                array[...] = values
            return self._rematch.game
        game = self._new_game(adversary)
        are_arrays = all(type(one) is np.ndarray and one.flags.writeable for one in fields)
        if are_arrays and all(link.native for link in game.links.values()):
            self._rematch = _Rematch(parts, game, game.snapshot())
        return game

    def _rewound(self, dealer: GivenLosses) -> Game:
        """Setting up takes longer than a short compiled game does, so that one is used again."""
        if self._dealt_game is None:
            game = self._new_game(dealer)
            if game.links[LEARNER].native is None:
                return game
            self._dealt_game, self._rewind = game, game.snapshot()
        self._rewind()
        self._dealt_game.adversary = dealer
        return self._dealt_game
