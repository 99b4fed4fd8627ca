"""How forecasts are to be combined: the learner, the loss, and what the learner is fed."""

import math
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.request import DEFAULT_LEARNER
from arena.game.comparators.scorer import Scorer
from arena.game.engine.dealing import Shapes
from arena.game.limits import MOST_SEED, Range, whole_number
from arena.game.play import make_setting
from arena.game.setting import Setting
from arena.players.player import Player, parameters_of
from arena.players.protocols import AnyLearner, Loss
from arena.players.registry import PlayerLike, Registry

_IF_AUTO_CANNOT_PLAY = "mlpoly"


@attrs.frozen
class Method:
    learner: Player
    setting: Setting
    seed: int = 0

    @classmethod
    def of(
        cls,
        registry: Registry,
        learner: PlayerLike,
        loss: PlayerLike,
        gradient: bool | None = None,
        outcome_range: Range | None = None,
        seed: int = 0,
        delay: int = 0,
    ) -> "Method":
        if gradient not in (None, True, False):
            raise BadInput(f"gradient must be True or False, not {gradient!r}")
        scorer = registry.player("loss", loss)
        gradient = scorer.has("gradient") if gradient is None else bool(gradient)
        setting = make_setting(
            registry, loss=scorer, gradient=gradient, outcome_range=outcome_range, delay=delay
        )
        seed = whole_number("seed", seed, 0, MOST_SEED)
        is_convex = getattr(scorer.cls, "convex", True) and not scorer.has("combine")
        if learner == DEFAULT_LEARNER and not is_convex:
            learner = _IF_AUTO_CANNOT_PLAY
        return cls(registry.player("learner", learner), setting, seed)

    @property
    def loss(self) -> Player:
        assert self.setting.loss
        return self.setting.loss

    @property
    def is_categorical(self) -> bool:
        return getattr(self.loss.cls, "categorical", False)

    @property
    def needs_outcome(self) -> bool:
        return getattr(self.loss.cls, "needs_outcome", True)

    def no_outcomes(self, rounds: int) -> np.ndarray:
        """For a loss that needs none: any number in the range, so that each round is scored."""
        return np.full(rounds, (self.setting.outcome_range or (0.0,))[0])

    def shapes(self, forecast: tuple[int, ...]) -> Shapes:
        """An outcome is like a forecast, unless it is a category."""
        return forecast, () if self.is_categorical or not self.needs_outcome else forecast

    def build_loss(self, shapes: Shapes) -> Loss:
        return self.loss.build(dimension=math.prod(shapes[0]))

    def scorer(self, forecasts: np.ndarray) -> Scorer:
        return Scorer(self.setting, math.prod(forecasts.shape[2:]))

    def build_learner(self, experts: int, shapes: Shapes, rounds: int | None) -> AnyLearner:
        """A fresh learner, or `Unfit`. `rounds` is the horizon, if there is one."""
        name, fixtures = str(self.learner), {}
        if self.learner.is_combiner:
            fixtures = self.setting.combiner_fixtures(name, shapes)
        learner = self.learner.build(self.seed, experts=experts, rounds=rounds, **fixtures)
        self.setting.check_fit(learner, name, self.build_loss(shapes))
        return learner

    def as_data(self) -> dict[str, Any]:
        """The arguments of `of`."""
        return {
            "learner": self.learner.label,
            "loss": self.loss.label,
            "gradient": self.setting.gradient,
            "outcome_range": self.setting.outcome_range,
            "seed": self.seed,
        }

    def check_is(self, saved: "Method", path: object) -> None:
        """Refuse to go on from a state that was made in another way."""
        for name, value in self._essence().items():
            if value != saved._essence()[name]:
                raise BadInput(
                    f"{path} was made with {name} {saved.as_data()[name]}, not "
                    f"{self.as_data()[name]}. Keep to that, or start another state."
                )

    def _essence(self) -> dict[str, Any]:
        return self.as_data() | {"learner": _essence(self.learner), "loss": _essence(self.loss)}


def _essence(player: Player) -> object:
    """The same however the name was spelt."""
    defaults = {name: p.default for name, p in parameters_of(player.cls, player.kind).items()}
    return player.cls, defaults | dict(player.parameters)
