"""The basic setting: an adversary gives the experts' losses, and the learner pays their mean."""

from typing import Any, ClassVar

import attrs
import numpy as np

from arena.errors import BadInput
from arena.game.engine import adapters, dealing
from arena.game.engine.feeder import rescale
from arena.game.engine.queue import Parts
from arena.game.engine.rules import BrokenRule, Rules, outside
from arena.game.engine.wiring import Wiring
from arena.game.limits import LARGEST, Range
from arena.game.roles import ADVERSARY, LEARNER
from arena.game.setting import Setting
from arena.native.marks import vectorised
from arena.native.vectors import Vector, assign
from arena.players.protocols import Adversary, Loss

_NO_BYTES = adapters.read_only(np.empty((0, 0), np.uint8))


@vectorised
def _weigh(weights: Vector, losses: Vector) -> tuple[float, float, float]:
    return (weights * losses).sum(), losses.min(), losses.max()


@vectorised
def _stretch(losses: Vector, low: float, high: float) -> None:
    inside = (losses >= 0) & (losses <= 1)  # rounding must not push these out of the range
    stretched = low * (1 - losses) + high * losses
    losses[:] = np.where(inside, np.minimum(np.maximum(stretched, low), high), stretched)


@attrs.define(eq=False)
class AdversaryAdapter:
    player: Adversary
    weights: Vector = attrs.field(converter=adapters.read_only)
    losses: Vector

    def choose(self) -> None:
        adapters.put(self.player.choose(adapters.read_only_vector(self.weights)), self.losses)


@attrs.define(eq=False, kw_only=True)
class LinearRules(Rules):
    is_always_finite: ClassVar = True
    streams: ClassVar[tuple[str, ...]] = ("dealt", "dealt_bytes", "weights_record", "losses_record")
    who_breaks: ClassVar = {"weights": LEARNER, "losses": ADVERSARY}

    adversary: AdversaryAdapter
    low: float
    high: float
    uses_feeder: bool
    stretches: bool  # whether the adversary plays in [0, 1], and the game does not
    dealt: np.ndarray = dealing.NOT_DEALT  # this block's losses
    dealt_bytes: np.ndarray = _NO_BYTES  # the same, if they came as bytes: an eighth of the memory

    def can_be_traced(self) -> bool:
        # A subclass may well do what a trace cannot, unless it names its own streams.
        return "streams" in vars(type(self))

    def issue(self, row: int) -> None:
        self.get_moves(row)

    def get_moves(self, row: int) -> None:
        self.predict()
        self.turn[0] = ADVERSARY
        if len(self.dealt_bytes):
            assign(self.losses, self.dealt_bytes[row])
        elif len(self.dealt):
            assign(self.losses, self.dealt[row])
        else:
            self.adversary.choose()
        if self.stretches:
            rescale(self.losses, 0.0, 1.0, self.feed)  # there and back would round twice
            _stretch(self.losses, self.low, self.high)
        if self.uses_feeder:
            self.feeder.ties.watch(self.weights)

    def score(self) -> float:
        paid, lowest, highest = _weigh(self.weights, self.losses)
        if not (self.low <= lowest) & (highest <= self.high) & (paid == paid):
            raise BrokenRule("losses")
        # A mean lies between the extremes. Holding it there makes equal losses cost no regret.
        return min(max(paid, lowest), highest)

    def feed_learner(self) -> None:
        if self.uses_feeder:
            self.feeder.fill(self.losses, self.low, self.feed)
        self.update()

    def describe_losses(self) -> str:
        expert = (~((self.losses >= self.low) & (self.losses <= self.high))).argmax()
        fault = outside(self.losses[expert], self.low, self.high, "loss_range")
        return f"the loss of expert {expert} is {fault}"


@attrs.frozen
class LinearSetting(Setting):
    dealing_method: ClassVar = "deal"
    moving_method: ClassVar = "choose"
    other_adversaries: ClassVar = "it gives forecasts, so name a loss"
    range_to_declare: ClassVar = "a loss_range"
    dealt_columns: ClassVar = ("losses",)

    def __attrs_post_init__(self) -> None:
        if self.gradient:
            raise BadInput("`gradient` is for games of forecasts: name a loss too, such as square")

    def fed_range(self, loss: Loss | None) -> Range | None:
        return self.loss_range

    @property
    def _rescales(self) -> bool:
        return self.loss_range not in (None, (0, 1))

    def parts(self, experts: int, shapes: dealing.Shapes) -> Parts:
        parts = dict(self.columns(experts, shapes))
        if self._rescales:  # otherwise the learner is fed the losses themselves
            parts["feed"] = (experts,)
        return parts

    def rules(self, game: Wiring) -> Rules:
        feed = self.feed_in(game)
        learner = adapters.adapter_for(game.learner, game.queue.part("weights"), feed)
        return LinearRules(**self.rules_fields(game, learner, feed))

    def feed_in(self, game: Wiring) -> Vector:
        return game.queue.part("feed" if self._rescales else "losses")

    def rules_fields(
        self, game: Wiring, learner: adapters.LearnerAdapter, feed: Vector
    ) -> dict[str, Any]:
        losses, moves = game.queue.part("losses"), [self.moving_method]
        adapter = (
            None if game.is_dealt else AdversaryAdapter(game.adversary, learner.weights, losses)
        )
        adversary = game.link(ADVERSARY, moves, adapter, moves if adapter else ())
        stretches = self._rescales and bool(getattr(game.adversary, "unit_losses", False))
        low, high = self.loss_range or (-LARGEST, LARGEST)
        return game.common_fields(learner, losses) | {
            "feed": feed,
            "adversary": adversary,
            "low": low,
            "high": high,
            "uses_feeder": self._rescales and not stretches,
            "stretches": stretches,
        }

    def deal(self, game: Wiring, count: int) -> dict[str, np.ndarray]:
        block = dealing.deal_losses(game.adversary, count, game.experts)
        if block.dtype == np.uint8:
            return {"dealt": dealing.NOT_DEALT, "dealt_bytes": block}
        return {"dealt": block, "dealt_bytes": _NO_BYTES}
