"""A game before it is played: who meets whom, at what size, under which rules and seed."""

import math
import shlex
from typing import Any

import attrs

from arena.errors import BadInput, Forfeit, Unfit
from arena.game import dealing
from arena.game.bounds import Guarantee
from arena.game.copies import Copier
from arena.game.game import Game, Options, check_fit
from arena.game.history import History
from arena.game.loop import ROLES
from arena.game.setting import Setting
from arena.players.player import Player
from arena.wording import describe_error


@attrs.frozen
class Match:
    learner: Player
    adversary: Player
    experts: int
    rounds: int
    seed: int = 0
    setting: Setting = Setting()

    @property
    def is_random(self) -> bool:
        return self.learner.is_random or self.adversary.is_random

    @property
    def is_dealt(self) -> bool:
        return self.adversary.has("deal_forecasts" if self.setting.loss else "deal")

    def build_learner(self) -> Any:
        return self.learner.build(self.seed, experts=self.experts, rounds=self.rounds)

    def build_adversary(self, copier: Copier | None = None) -> Any:
        loss = self.setting.loss
        methods = ("advise", "deal_forecasts") if loss else ("choose", "deal")
        if not any(map(self.adversary.has, methods)):
            gives = "losses, not forecasts" if loss else "forecasts, so name a loss"
            raise Unfit(f"{self.adversary} does not fit this game: it gives {gives}")
        if copier is None and self.adversary.wants("learner"):
            copier = Copier(self.build_learner(), self.seed)
        return self.adversary.build(
            self.seed,
            experts=self.experts,
            rounds=self.rounds,
            learner=copier,
            loss=loss.build() if loss and self.adversary.wants("loss") else None,
            loss_range=self.setting.loss_range,
            outcome_range=self.setting.outcome_range,
        )

    def own_size(self) -> tuple[int | None, int | None]:
        """The experts and rounds that the adversary dictates, as one that plays a file does."""
        return self.build_adversary().size if hasattr(self.adversary.cls, "size") else (None, None)

    def notes(self) -> tuple[str, ...]:
        """What the adversary has to say, such as how it read its file."""
        return self.build_adversary().notes if hasattr(self.adversary.cls, "notes") else ()

    def shapes(self) -> dealing.Shapes:
        if not self.setting.loss:
            return (), ()
        spare = self.build_adversary()
        try:
            return dealing.peek_at_shapes(spare)
        except (Exception, SystemExit) as error:
            message = f"{self.adversary} failed in round 1: {describe_error(error)}"
            raise Forfeit(message, "adversary", 1) from error

    def seat(self, options: Options = Options(), adversary: Any = None) -> dict[str, Any]:  # noqa: B008
        """Build the players, and raise `Unfit` if they cannot meet. Nothing is compiled."""

        def blame(role: str) -> None:
            if options.turn is not None:
                options.turn[:] = ROLES.index(role), 0

        blame("learner")
        copier = Copier(self.build_learner(), self.seed)
        blame("adversary")
        adversary = self.build_adversary(copier) if adversary is None else adversary
        shapes, loss = self.shapes(), None
        if self.setting.loss:
            blame("loss")
            loss = self.setting.loss.build(dimension=math.prod(shapes[0]))
        check_fit(copier.learner, str(self.learner), self.setting, self.setting.fed_range(loss))
        return {"copier": copier, "adversary": adversary, "shapes": shapes, "loss": loss}

    def start(self, options: Options = Options(), adversary: Any = None) -> Game:  # noqa: B008
        """A game at round 0. `adversary` stands in for a fresh one, to deal what that one dealt."""
        seated = self.seat(options, adversary)
        copier = seated.pop("copier")
        names = {role: str(getattr(self, role)) for role in ("learner", "adversary")}
        game = Game(
            copier.learner,
            experts=self.experts,
            setting=self.setting,
            names={**names, "loss": str(self.setting.loss)},
            seed=self.seed,
            options=options,
            **seated,
        )
        if twin := game.links[ROLES.index("learner")].twin:
            copier.sync = twin.sync
        return game

    def play(self, options: Options = Options()) -> History:  # noqa: B008
        game = self.start(options)
        check_memory(game, self.rounds)
        return History(
            learner=self.learner.label,
            adversary=self.adversary.label,
            setting=self.setting,
            seed=self.seed,
            expert_names=getattr(game.adversary, "expert_names", None),
            guarantee=Guarantee.of(game, self.build_learner()),
            **game.play(self.rounds),
        )

    def command(self) -> str:
        """The command line that plays this game again."""
        setting, players = self.setting, [self.learner, self.adversary, self.setting.loss]
        words = ["arena", "play", self.learner.label, self.adversary.label]
        words += ["--experts", str(self.experts), "--rounds", str(self.rounds)]
        words += ["--seed", str(self.seed)] * bool(self.seed)
        if setting.loss:
            words += ["--loss", setting.loss.label, *["--gradient"] * setting.gradient]
        key = "outcome" if setting.loss else "loss"
        ends = setting.outcome_range if setting.loss else setting.loss_range
        if ends != (0, 1):
            words.append(f"--{key}-range={f'{ends[0]!r},{ends[1]!r}' if ends else 'none'}")
        partners = self.adversary.partners
        for file in dict.fromkeys(p.file for p in players + partners if p and p.file):
            words += ["--plugin", file]
        return shlex.join(words)


def check_memory(game: Game, rounds: int) -> None:
    needed = 8 * rounds * sum(map(math.prod, game.columns(full=True).values()))
    if needed > 2**28:
        import psutil

        if needed > psutil.virtual_memory().available:
            raise BadInput(
                f"this game's history needs {needed / 1e9:,.1f} GB of memory, more than is free. "
                'Play it in a tournament with record = "summary", which keeps only regret curves.'
            )
