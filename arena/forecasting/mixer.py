"""A learner at work on real forecasts: the one game loop, fed a block or a row at a time."""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arena.errors import BadInput, Forfeit
from arena.forecasting import fields
from arena.forecasting.recipe import Recipe
from arena.game.dealing import GivenForecasts, Shapes, block_length
from arena.game.game import Game, Record
from arena.game.seats import lend


class Mixer:
    """`rounds` is the horizon, if there is one. A mixer that has none can take on more experts."""

    def __init__(
        self, recipe: Recipe, names: Sequence[str], shapes: Shapes, rounds: int | None = None
    ) -> None:
        self.recipe, self.names, self.shapes, self.rounds = recipe, list(names), shapes, rounds
        self.loss = recipe.loss.build(dimension=math.prod(shapes[0]))
        self._sleeper_total = np.zeros(int(rounds is None))
        self._seat(self.fresh_learner())

    def fresh_learner(self) -> Any:
        recipe = self.recipe
        return recipe.learner.build(recipe.seed, experts=len(self.names), rounds=self.rounds)

    def _seat(self, learner: Any) -> None:
        recipe, size = self.recipe, len(self.names) * math.prod(self.shapes[0])
        self.game = game = Game(
            learner,
            GivenForecasts(np.empty(0), np.empty(0)),
            len(self.names),
            recipe.setting,
            loss=self.loss,
            shapes=self.shapes,
            names={"learner": str(recipe.learner), "loss": str(recipe.loss)},
        )
        # One round: the forecasts, the outcome, and whether it resumes. One write can fill it.
        self.row = np.zeros(size + math.prod(self.shapes[1]) + 1)
        self.forecasts, self.outcome, self._resumes = np.split(self.row, [size, -1])
        self.paid = np.zeros(1)
        game.twin.point(game.rules, "resumes", self._resumes)
        game.twin.point(game.rules, "sleeper_total", self._sleeper_total)

    def play(
        self,
        forecasts: np.ndarray,
        outcomes: np.ndarray,
        place: Callable[[int], str],
        full: bool = True,
        resumes: bool = False,
        copies: bool = False,
    ) -> Record:
        """Play these rows. Unless `full`, the weights and the experts' losses are not kept.

        `resumes` is for one row that was the last thing predicted: the learner is not asked again.
        `copies` adds the forecasts and outcomes to the record, which is cheapest while in play.
        """
        game, count, step = self.game, len(forecasts), block_length(len(self.names))
        record = {"paid": np.empty(count), "regrets": np.empty(count)}
        record["predictions"] = np.empty((count, *self.shapes[0]))
        if copies:
            record |= {"forecasts": np.empty(forecasts.shape), "outcomes": np.empty(outcomes.shape)}
        # One large allocation costs far fewer page faults than two of half the size.
        weights, losses = np.empty((2, count if full else min(step, count), len(self.names)))
        game.adversary = GivenForecasts(forecasts, outcomes)
        game.turn[1], self._resumes[0] = 0, resumes
        try:
            for start in range(0, count, step):
                rows = slice(start, start + step)
                own = rows if full else slice(count - start)
                block = {name: column[rows] for name, column in record.items()}
                for name in ("forecasts", "outcomes") if copies else ():
                    copy = block.pop(name)
                    game.twin.point(game.rules, f"{name}_record", copy.reshape(len(copy), -1))
                game.fill(block | {"weights": weights[own], "losses": losses[own]})
        except (BadInput, Forfeit) as error:
            raise self.reworded(error, place(int(game.turn[1]) - 1)) from error.__cause__
        return record | {"weights": weights, "losses": losses} if full else record

    def play_rows_singly(self) -> None:
        """From now on, `game.run()` plays what `row` holds."""
        game = self.game
        game.twin.point(game.rules, "dealt_forecasts", self.forecasts[None])
        game.twin.point(game.rules, "dealt_outcomes", self.outcome[None])
        game.record_into({"paid": self.paid, "regrets": np.zeros(1)})

    def reworded(self, error: Exception, place: str) -> Exception:
        """The loop counts rounds and experts, where a user has rows and names."""
        text = re.sub(r"round \d+(,\d{3})*", lambda _: place, str(error), count=1)
        error.args = (re.sub(r"expert (\d+)", lambda m: f"expert {self.names[int(m[1])]}", text),)
        return error

    def score(self, prediction: Any, outcome: Any) -> float:
        """The loss of a forecast that was issued earlier."""
        return float(self.loss.value(lend(prediction), lend(outcome)))

    def join(self, names: Sequence[str], has_learnt: bool) -> None:
        """Take on new experts, as if they had slept so far."""
        learner = self.game.learner
        if has_learnt and not hasattr(learner, "add_expert"):
            raise BadInput(
                f"{names[0]} is a new expert, and {self.recipe.learner} cannot take one on. Leave "
                "it out, or start again with it or with a learner that can, such as mlpoly."
            )
        self.game.sync()
        self.names += names
        if not has_learnt:
            self._seat(self.fresh_learner())
            return
        for _ in names:
            takes_total = bool(inspect.signature(learner.add_expert).parameters)
            learner.add_expert(*[float(self._sleeper_total[0])] * takes_total)
        self._seat(learner)

    def as_data(self) -> dict[str, Any]:
        self.game.sync()
        saved = fields.encode(self.game.learner, str(self.recipe.learner))
        fields.decode(saved, self.fresh_learner())  # never write what would not open
        return {
            "fields": saved,
            "sleeper_total": fields.listed(self._sleeper_total),
            "weights": fields.listed(self.game.weights),
        }

    def restore(self, data: dict[str, Any]) -> None:
        self._seat(fields.decode(data["fields"], self.fresh_learner()))
        self._sleeper_total[:] = np.array(data["sleeper_total"], float)
        self.game.weights[:] = np.array(data["weights"], float)


def with_sleepers(forecasts: np.ndarray, experts: int) -> np.ndarray:
    """Rounds from before some experts joined, with blanks for those."""
    blanks = (len(forecasts), experts - forecasts.shape[1], *forecasts.shape[2:])
    return np.concatenate([forecasts, np.full(blanks, math.nan)], axis=1)


def is_blank(rows: np.ndarray, axes: int = 1) -> np.ndarray:
    """Whether all is NaN, for each place along the first axes."""
    return np.isnan(rows).all(axis=tuple(range(axes, rows.ndim)))
