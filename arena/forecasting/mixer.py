"""A learner at work on real forecasts: the one game loop, fed a block or a row at a time."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, Self

import numpy as np

from arena.errors import BadInput, Forfeit, Unfit
from arena.forecasting.method import Method
from arena.forecasting.saving import feeding, fields, waiting
from arena.game.engine.dealing import GivenForecasts, Shapes, block_length
from arena.game.engine.feeder import Feeder
from arena.game.game import Game, Record
from arena.game.settings.forecast_rules import ForecastRules
from arena.players.protocols import AnyLearner

Place = Callable[[int], str]  # names a row for a message


class Mixer:
    """`rounds` is the horizon, if there is one.

    A mixer that has none goes on from call to call: it can take on more experts, and a round with
    no outcome waits in its game's queue. `founders` is how many of the experts it began with.
    """

    game_class = Game

    def __init__(
        self,
        method: Method,
        names: Sequence[str],
        shapes: Shapes,
        rounds: int | None = None,
        founders: int | None = None,
    ) -> None:
        self.method, self.names, self.shapes, self.rounds = method, list(names), shapes, rounds
        self.founders = founders or len(names)
        self.loss = method.build_loss(shapes)
        self.weights = np.zeros(len(names))  # of the round that was issued last
        self._sleeper_total = np.zeros(int(rounds is None))
        self._start(self.fresh_learner())

    def fresh_learner(self) -> AnyLearner:
        """One whose parameters suit only the founders, as a prior does, takes on the others."""
        build, newcomers = self.method.build_learner, len(self.names) - self.founders
        try:
            return build(len(self.names), self.shapes, self.rounds)
        except Unfit:
            if not (newcomers and self.method.learner.has("add_expert")):
                raise
        learner = build(self.founders, self.shapes, self.rounds)
        for _ in range(newcomers):
            _add_expert(learner, 0.0)
        return learner

    def _start(self, learner: AnyLearner, feeder: Feeder | None = None) -> None:
        self.game = self.game_class(
            learner,
            GivenForecasts(np.empty(0), np.empty(0)),
            len(self.names),
            self.method.setting,
            loss=self.loss,
            shapes=self.shapes,
            names={"learner": str(self.method.learner), "loss": str(self.method.loss)},
            feeder=feeder,
            keeps_unscored=self.rounds is None,
        )
        self.game.native.point(self.game.rules, "sleeper_total", self._sleeper_total)

    def play(
        self, forecasts: np.ndarray, outcomes: np.ndarray, place: Place, keep: Collection[str] = ()
    ) -> Record:
        """The record of these rows has `paid`, `regrets`, `predictions`, and what `keep` names."""
        game, count, step = self.game, len(forecasts), block_length(len(self.names))
        shapes = game.columns(full=True)
        record = allocate(count, {n: shapes[n] for n in ("paid", "regrets", "predictions")})
        record |= allocate(count, {name: shapes[name] for name in keep})
        spare = np.empty((min(step, count), len(self.names)))
        game.adversary, game.turn[1] = GivenForecasts(forecasts, outcomes), 0
        try:
            for start in range(0, count, step):
                block = {name: rows[start : start + step] for name, rows in record.items()}
                block.setdefault("weights", spare[: count - start])
                game.fill(block, unscored=int(is_blank(outcomes[start : start + step]).sum()))
                issued = (row for row in block["weights"][::-1] if not math.isnan(row[0]))
                self.weights[:] = next(issued, self.weights)
        except (BadInput, Forfeit) as error:
            raise self.reworded(error, place(max(int(game.turn[1]) - 1, 0))) from error.__cause__
        return record

    @property
    def rules(self) -> ForecastRules:
        assert isinstance(self.game.rules, ForecastRules)
        return self.game.rules

    def reworded(self, error: Exception, place: str) -> Exception:
        """The loop counts rounds and experts, where a user has rows and names."""
        text = re.sub(r"round \d+(,\d{3})*", lambda _: place, str(error), count=1)
        error.args = (re.sub(r"expert (\d+)", lambda m: f"expert {self.names[int(m[1])]}", text),)
        return error

    def join(self, names: Sequence[str], has_learnt: bool) -> None:
        """Take on new experts, as if they had slept so far."""
        learner = self.game.learner
        if has_learnt and not hasattr(learner, "add_expert"):
            raise BadInput(
                f"{names[0]} is a new expert, and {self.method.learner} cannot take one on. Leave "
                "it out, or start again with it or with a learner that can, such as mlpoly."
            )
        self._sync()
        self.names += names
        self.weights, queue = np.pad(self.weights, (0, len(names))), self.game.queue
        if has_learnt:
            for _ in names:
                total = float(self._sleeper_total[0])
                _add_expert(learner, self.game.feeder.ties.add_expert(total))
            self._start(learner, self.game.feeder)
        else:
            self._start(self.fresh_learner())
        waiting.carry_over(queue, self.game)

    def _sync(self) -> None:
        """Bring the learner and the feeder up to date with native code."""
        self.game.sync()
        self.game.loop_with_queue.sync()

    def as_data(self) -> dict[str, Any]:
        self._sync()
        saved = fields.encode(self.game.learner, str(self.method.learner))
        fields.decode(saved, self.fresh_learner())  # never write what would not open
        return {
            "fields": saved,
            "founders": self.founders,
            "feeding": feeding.encode(self.game.feeder),
            "sleeper_total": fields.listed(self._sleeper_total),
            "weights": fields.listed(self.weights),
        }

    @classmethod
    def from_data(
        cls, method: Method, names: Sequence[str], shapes: Shapes, data: dict[str, Any]
    ) -> Self:
        mixer = cls(method, names, shapes, founders=data.get("founders"))
        mixer.restore(data)
        return mixer

    def restore(self, data: dict[str, Any]) -> None:
        learner = fields.decode(data["fields"], self.fresh_learner())
        setting = self.method.setting
        feeder = Feeder.of(
            learner, len(self.names), setting.fed_range(self.loss), setting.outcome_range
        )
        self._start(learner, feeding.decode(data["feeding"], feeder, len(self.names)))
        self._sleeper_total[:] = np.array(data["sleeper_total"], float)
        self.weights[:] = np.array(data["weights"], float)


def _add_expert(learner: Any, total: float) -> None:
    if inspect.signature(learner.add_expert).parameters:
        learner.add_expert(total)
    else:
        learner.add_expert()


def allocate(rounds: int, shapes: dict[str, tuple[int, ...]]) -> Record:
    """One large allocation costs far fewer page faults than several smaller ones."""
    ends = rounds * np.cumsum([0, *map(math.prod, shapes.values())])
    parts = zip(shapes.items(), np.split(np.empty(ends[-1]), ends[1:-1]), strict=False)
    return {name: part.reshape(rounds, *shape) for (name, shape), part in parts}


def is_blank(rows: np.ndarray, axes: int = 1) -> np.ndarray:
    """Whether all is NaN, for each place along the first axes."""
    return np.isnan(rows).all(axis=tuple(range(axes, rows.ndim)))
