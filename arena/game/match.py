"""A game before it is played: who meets whom, at what size, under which rules and seed."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit, Unfit
from arena.game.bounds import Guarantee
from arena.game.commands import play_command
from arena.game.comparators.means import declared_means
from arena.game.copies import Copier
from arena.game.engine import dealing
from arena.game.engine.options import USUAL, Options
from arena.game.game import Game, Record
from arena.game.history import History
from arena.game.limits import MOST_EXPERTS, MOST_ROUNDS, whole_number
from arena.game.roles import ADVERSARY, LEARNER, LOSS, ROLES
from arena.game.setting import Setting
from arena.game.settings.choice import for_learner
from arena.game.settings.linear import LinearSetting
from arena.players.player import Player
from arena.players.protocols import AnyAdversary, AnyLearner, Loss
from arena.wording import describe_error


class Built(NamedTuple):
    """Fresh instances that fit each other."""

    copier: Copier  # holds the learner
    adversary: AnyAdversary
    loss: Loss | None
    shapes: dealing.Shapes
    times: np.ndarray | None  # if some rounds share one


@attrs.frozen
class Match:
    learner: Player
    adversary: Player
    experts: int
    rounds: int
    seed: int = 0
    setting: Setting = LinearSetting()

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "setting", for_learner(self.setting, self.learner.is_bandit))

    def player(self, role: str) -> Player | None:
        return self.setting.loss if role == "loss" else getattr(self, role)

    @property
    def is_random(self) -> bool:
        return self.learner.is_random or self.adversary.is_random

    @property
    def is_dealt(self) -> bool:
        return self.adversary.has(self.setting.dealing_method)

    @property
    def has_times(self) -> bool:
        """Whether the adversary says which rounds share a time, as one that plays a file can."""
        return self.is_dealt and isinstance(getattr(self.adversary.cls, "times", None), property)

    @property
    def shares_deal(self) -> bool:
        """Whether every learner would meet the same sequence."""
        return self.is_dealt and not self.adversary.wants("learner")

    @property
    def is_fixed_in_advance(self) -> bool:
        """Whether the losses cannot depend on the learner's draws."""
        promises = bool(getattr(self.adversary.cls, "fixed_in_advance", False))
        return self.shares_deal or (self.is_dealt and promises)

    def build_learner(
        self, options: Options = USUAL, shapes: dealing.Shapes | None = None
    ) -> AnyLearner:
        """A combiner is built for the `shapes` of the forecasts, which the adversary decides."""
        fixtures = {}
        if self.learner.is_combiner:
            shapes = shapes or self.shapes(options)
            with self.blaming(LOSS, options):
                fixtures = self.setting.combiner_fixtures(str(self.learner), shapes)
        options.show_turn(LEARNER)
        return self.learner.build(self.seed, experts=self.experts, rounds=self.rounds, **fixtures)

    def build_adversary(self, options: Options = USUAL, copier: Copier | None = None) -> Any:
        if not (self.is_dealt or self.adversary.has(self.setting.moving_method)):
            why = self.setting.other_adversaries
            raise Unfit(f"{self.adversary} does not fit this game: {why}", "adversary")
        if copier is None and self.adversary.wants("learner"):
            copier = self._copier(options, ((), ()))  # for an adversary that will not play
        options.show_turn(ADVERSARY)
        return self.adversary.build(self.seed, learner=copier, **self.adversary_fixtures())

    def adversary_fixtures(self) -> dict[str, Any]:
        loss = self.setting.loss
        return {
            "experts": self.experts,
            "rounds": self.rounds,
            "loss": loss.build() if loss and self.adversary.wants("loss") else None,
            "loss_range": self.setting.loss_range,
            "outcome_range": self.setting.outcome_range,
        }

    def _copier(self, options: Options, shapes: dealing.Shapes | None = None) -> Copier:
        learner = self.build_learner(options, shapes)
        return Copier(learner, self.seed, player=self.learner, delay=self.setting.delay)

    def own_size(self, options: Options = USUAL) -> tuple[int | None, int | None]:
        """The experts and rounds that the adversary dictates, as one that plays a file does."""
        if not isinstance(getattr(self.adversary.cls, "size", None), property | tuple):
            return None, None
        with self.blaming(ADVERSARY, options):
            experts, rounds = self.build_adversary(options).size
            return (
                experts and whole_number("experts", experts, 1, MOST_EXPERTS),
                rounds and whole_number("rounds", rounds, 1, MOST_ROUNDS),
            )

    def notes(self, options: Options = USUAL) -> tuple[str, ...]:
        """What the adversary has to say, such as how it read its file."""
        if not isinstance(getattr(self.adversary.cls, "notes", None), property):
            return ()
        with self.blaming(ADVERSARY, options):
            return tuple(map(str, self.build_adversary(options).notes))

    def shapes(self, options: Options = USUAL) -> dealing.Shapes:
        if not self.setting.loss:
            return (), ()
        with self.blaming(ADVERSARY, options):
            return self.setting.shapes(self.build_adversary(options))

    @contextlib.contextmanager
    def blaming(self, role: int, options: Options = USUAL) -> Iterator[None]:
        """For asking a player something before play, when even a property may fail."""
        options.show_turn(role)
        try:
            yield
        except (BadInput, Forfeit):
            raise
        except (Exception, SystemExit) as error:
            message = f"{self.player(ROLES[role])} failed before round 1: {describe_error(error)}"
            raise Forfeit(message, ROLES[role]) from error

    def build(self, options: Options = USUAL, adversary: AnyAdversary | None = None) -> Built:
        """Build the players, and raise `Unfit` if they cannot meet. Nothing is compiled."""
        copier = self._copier(options)
        adversary = self.build_adversary(options, copier) if adversary is None else adversary
        shapes, loss = self.shapes(options), None
        if self.setting.loss:
            with self.blaming(LOSS, options):
                loss = self.setting.loss.build(dimension=math.prod(shapes[0]))
                self.setting.fed_range(loss)
        with self.blaming(ADVERSARY, options):
            given = getattr(adversary, "times", None) if self.has_times else None
            times = dealing.shared_times(given, self.rounds)
        with self.blaming(LEARNER, options):
            self.setting.check_fit(copier.learner, str(self.learner), loss)
        return Built(copier, adversary, loss, shapes, times)

    def start(self, options: Options = USUAL, adversary: AnyAdversary | None = None) -> Game:
        """A game at round 0. `adversary` stands in for a fresh one, to deal what that one dealt."""
        built = self.build(options, adversary)
        game = Game(
            built.copier.learner,
            built.adversary,
            self.experts,
            self.setting,
            loss=built.loss,
            shapes=built.shapes,
            names={role: str(self.player(role)) for role in ("learner", "adversary", "loss")},
            seed=self.seed,
            options=options,
        )
        game.times = built.times
        if native := game.links[LEARNER].native:
            built.copier.sync = native.sync
        return game

    def guarantee(self, loss: Loss | None, times: np.ndarray | None = None) -> Guarantee:
        """`loss` is the loss's instance, in a game of forecasts."""
        return Guarantee.of(
            self.build_learner(),
            str(self.learner),
            self.setting,
            loss,
            is_delayed=times is not None,
            draws_are_seen=self.learner.is_random and not self.is_fixed_in_advance,
        )

    def guarantee_after(self, game: Game) -> Guarantee:
        game.sync()
        return attrs.evolve(self.guarantee(game.loss, game.times), played=game.learner)

    def dealing_seconds(self, options: Options) -> float:
        """A whole block is dealt in one move, so a slow dealer needs time in proportion."""
        adversary, moments = self.build_adversary(options), []
        with contextlib.suppress(Exception, SystemExit):  # the game itself will say why
            for count in (1, 1, 5):  # to warm up, to learn what a call costs, and what a round does
                getattr(adversary, self.setting.dealing_method)(count)
                moments.append(time.perf_counter())
        start, one, five = moments if len(moments) == 3 else (0, 0, 0)
        a_round = max(0.0, (five - one) - (one - start)) / 4
        return 4 * a_round * min(self.rounds, dealing.block_length(self.experts))

    def means_of(self, adversary: AnyAdversary, rounds: int = 0) -> np.ndarray | None:
        """The mean losses that it declares after so many rounds, or else after all."""
        size = self.experts, rounds or self.rounds
        return declared_means(adversary, str(self.adversary), self.setting, *size)

    def means_after(self, game: Game) -> np.ndarray | None:
        if not game.is_dealt:
            game.sync()
        return self.means_of(game.adversary)

    def history(self, game: Game, record: Record) -> History:
        guarantee = self.guarantee_after(game)  # this brings a compiled adversary up to date too
        return History(
            learner=self.learner.label,
            adversary=self.adversary.label,
            setting=self.setting,
            seed=self.seed,
            expert_names=getattr(game.adversary, "expert_names", None),
            guarantee=guarantee,
            means=self.means_of(game.adversary, len(record["paid"])),
            **record,
        )

    def play(self, options: Options = USUAL) -> History:
        game = self.start(options)
        check_memory(game, self.rounds)
        return self.history(game, game.play(self.rounds))

    def command(self) -> str:
        """The command line that plays this game again."""
        loss = self.setting.loss
        players = self.learner, self.adversary, loss, *self.adversary.partners
        files = tuple(dict.fromkeys(player.file for player in players if player and player.file))
        rules = attrs.asdict(self.setting, recurse=False) | {"plugins": files}
        rules |= {"loss": loss.label, "loss_range": (0, 1)} if loss else {"outcome_range": (0, 1)}
        return play_command(self, self.learner.label, self.adversary.label, rules)


def check_memory(game: Game, rounds: int) -> None:
    needed = 8 * rounds * sum(map(math.prod, game.columns(full=True).values()))
    if needed > 2**28:
        import psutil

        if needed > psutil.virtual_memory().available:
            raise BadInput(
                f"this game's history needs {needed / 1e9:,.1f} GB of memory, more than is free. "
                'Play it in a tournament with record = "summary", which keeps only regret curves.'
            )
