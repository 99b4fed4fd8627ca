"""Seats the players at the loop, and plays it a block of rounds at a time."""

import math
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import attrs
import numpy as np

from arena.errors import Unfit
from arena.game import dealing, seats
from arena.game.forecasts import Forecasting
from arena.game.linear import Linear
from arena.game.loop import ADVERSARY, ENGINE, LEARNER, LOSS, ROLES, Loop
from arena.game.setting import LARGEST, Setting
from arena.game.verdicts import verdict
from arena.native.marks import is_compiled
from arena.native.twin import Link, Twin
from arena.native.vectors import filled
from arena.players.player import stream

Record = dict[str, Any]  # columns of a history: arrays with a row for each round
_NO_ROWS = np.empty((0, 0))
_NO_BYTES = seats.read_only(np.empty((0, 0), np.uint8))
_NO_DOUBLES = seats.read_only(_NO_ROWS)


@attrs.frozen
class Options:
    """How a game is run, as opposed to what is played."""

    native: dict[str, bool] = attrs.Factory(dict)  # by role: overrides the `compiled` mark
    turn: np.ndarray | None = None  # two integers in which to show whose move it is, and the round

    def show_turn(self, role: int) -> None:
        if self.turn is not None:
            self.turn[0], self.turn[1] = role, 0


USUAL = Options()
ENCLOSING = ContextVar("ENCLOSING", default=USUAL)  # those of the game that calls a player


class Game:
    """One game in progress, between instances. `names` are by role, for messages."""

    def __init__(
        self,
        learner: Any,
        adversary: Any,
        experts: int,
        setting: Setting,
        *,
        loss: Any = None,
        shapes: dealing.Shapes = ((), ()),
        names: dict[str, str] | None = None,
        seed: int = 0,
        options: Options = Options(),
    ) -> None:
        self.learner, self.adversary, self.loss = learner, adversary, loss
        self.experts, self.setting, self.shapes, self.options = experts, setting, shapes, options
        self.names = names or {}
        self.fed_range = setting.fed_range(loss)
        self.is_bandit = not hasattr(learner, "update")
        self.is_dealt = hasattr(adversary, "deal_forecasts" if loss else "deal")
        self.turn = np.zeros(2, np.int64) if options.turn is None else options.turn
        self.turn[:] = ENGINE, 0
        self.weights, self.losses, self.feed, self.expert_regrets = (
            filled(experts) for _ in range(4)
        )
        self.awake, drawn = np.ones(experts, bool), np.zeros(1)
        self.links = {
            LEARNER: Link(("predict", "update", "predict_among")),
            ADVERSARY: Link(("advise", "outcome") if loss else ("choose",)),
            LOSS: Link(("combine", "accepts", "value", "gradient")),
        }
        self.rules: Any = self._forecasting_rules() if loss else self._linear_rules()
        self._seat_learner(drawn, seed)
        vector = _NO_ROWS.ravel()
        self.loop = Loop(
            *(self.links[LEARNER], self.rules, self.turn, self.weights, self.losses, drawn),
            *(self.expert_regrets, vector, vector, _NO_ROWS, _NO_ROWS, vector),
        )
        self.twin = Twin(self.loop, ["run"])
        self._run = self.twin.caller("run")

    def _connect(self, role: int, seat: Any, methods: list[str]) -> None:
        native = self.options.native.get(ROLES[role], is_compiled(type(seat.player)))
        self.turn[0] = role
        try:
            self.links[role].connect(seat, methods, native)
        except Exception as error:
            raise verdict(self, error) from None
        self.turn[0] = ENGINE

    def _seat_learner(self, drawn: np.ndarray, seed: int) -> None:
        common, methods = (self.learner, self.weights, self.feed), ["predict", "update"]
        check_fit(self.learner, self.names.get("learner", ""), self.setting, self.fed_range)
        self.seat: seats.LearnerSeat
        if self.is_bandit:
            self.seat = seats.BanditSeat(*common, stream(seed, "draws", self.experts), drawn)
        elif self.loss and hasattr(self.learner, "predict_among"):
            self.seat = seats.SleepersSeat(*common, self.awake)
            methods.append("predict_among")
        else:
            self.seat = seats.LearnerSeat(*common)
        self._connect(LEARNER, self.seat, methods)

    def _linear_rules(self) -> Linear:
        low, high = self.fed_range or (-LARGEST, LARGEST)
        rescales = self.fed_range not in (None, (0, 1))
        if not rescales:
            self.feed = self.losses
        if not self.is_dealt:
            seat = seats.AdversarySeat(self.adversary, self.weights, self.losses)
            self._connect(ADVERSARY, seat, ["choose"])
        stretches = rescales and bool(getattr(self.adversary, "unit_losses", False))
        arrays = self.turn, self.weights, self.losses, self.feed
        link = self.links[ADVERSARY]
        return Linear(link, *arrays, low, high, rescales, stretches, _NO_DOUBLES, _NO_BYTES)

    def _forecasting_rules(self) -> Forecasting:
        forecasts = filled(self.experts * math.prod(self.shapes[0])).reshape(1, -1, *self.shapes[0])
        prediction, slope = np.zeros((2, 1, *self.shapes[0]))
        outcome, paid = np.zeros((1, *self.shapes[1])), np.zeros(1)
        accepted = np.ones(self.experts, bool)
        if not self.is_dealt:
            seat = seats.ForecastingSeat(self.adversary, forecasts, prediction, outcome)
            self._connect(ADVERSARY, seat, ["advise", "outcome"])
        loss_seat = seats.LossSeat(
            *(self.loss, self.weights, self.awake, forecasts[0], outcome),
            *(prediction, prediction, slope, paid, self.losses, accepted),
        )
        methods = [name for name in self.links[LOSS].names if hasattr(self.loss, name)]
        self._connect(LOSS, loss_seat, methods)
        low, high = self.setting.outcome_range or (-LARGEST, LARGEST)
        fed_low, fed_high = self.fed_range or (0.0, 0.0)
        return Forecasting(
            *(self.links[ADVERSARY], self.links[LOSS], self.turn, self.weights, self.losses),
            *(self.feed, self.awake, accepted, forecasts.ravel(), prediction.ravel()),
            *(outcome.ravel(), slope.ravel(), paid, low, high),
            categorical=bool(getattr(self.loss, "categorical", False)),
            fed_low=fed_low,
            fed_width=fed_high - fed_low,
            gradient=self.setting.gradient,
            combines="combine" in methods,
            has_domain="accepts" in methods,
            has_sleep_rule=hasattr(self.learner, "predict_among"),
            takes_infinity=bool(getattr(self.learner, "takes_infinity", False)),
            dealt_forecasts=_NO_DOUBLES,
            dealt_outcomes=_NO_DOUBLES,
            forecasts_record=_NO_ROWS,
            predictions_record=_NO_ROWS,
            outcomes_record=_NO_ROWS,
        )

    def columns(self, full: bool) -> dict[str, tuple[int, ...]]:
        return columns(self.experts, self.shapes if self.loss else None, self.is_bandit, full)

    def blank_record(self, rounds: int, full: bool = True) -> Record:
        return {name: np.empty((rounds, *row)) for name, row in self.columns(full).items()}

    def play(self, rounds: int, full: bool = True) -> Record:
        """Play some more rounds, and return their record."""
        record, step = self.blank_record(rounds, full), dealing.block_length(self.experts)
        for start in range(0, rounds, step):
            self.fill({name: rows[start : start + step] for name, rows in record.items()})
        return record

    def blocks(self, rounds: int, full: bool) -> Iterator[Record]:
        """Play in constant memory: each block's record is overwritten by the next."""
        step = dealing.block_length(self.experts)
        record = self.blank_record(min(step, rounds), full)
        for start in range(0, rounds, step):
            block = {name: rows[: rounds - start] for name, rows in record.items()}
            self.fill(block)
            yield block

    def fill(self, record: Record) -> None:
        """Play as many rounds as the record has rows."""
        if self.is_dealt:
            self.turn[0] = ADVERSARY
            try:
                self._deal(record)
            except (Exception, SystemExit) as error:
                self.turn[1] += 1
                raise verdict(self, error) from error
        self.turn[0] = ENGINE
        self.record_into(record)
        outer = ENCLOSING.set(self.options)
        try:
            self.run()
        finally:
            ENCLOSING.reset(outer)

    def _deal(self, record: Record) -> None:
        count, point = len(record["paid"]), self.twin.point
        if not self.loss:
            block = dealing.deal_losses(self.adversary, count, self.experts)
            point(self.rules, "dealt_bytes", block if block.dtype == np.uint8 else _NO_BYTES)
            point(self.rules, "dealt", _NO_DOUBLES if block.dtype == np.uint8 else block)
            return
        dealt = dealing.deal_forecasts(self.adversary, count, self.experts, self.shapes)
        for name, block in zip(("forecasts", "outcomes"), dealt, strict=True):
            point(self.rules, f"dealt_{name}", block.reshape(count, -1))
            if name in record:
                record[name][...] = block

    def record_into(self, record: Record) -> None:
        """Say where `run` writes, and so how many rounds it plays."""
        count, point = len(record["paid"]), self.twin.point
        for name in ("paid", "regrets"):
            point(self.loop, f"{name}_record", record[name])
        for name in ("weights", "losses"):
            point(self.loop, f"{name}_record", record.get(name, _NO_ROWS))
        if "weights" not in record:
            return
        point(self.loop, "drawn_record", record["drawn"] if self.is_bandit else np.empty(count))
        if self.loss:
            for name in ("predictions", *(() if self.is_dealt else ("forecasts", "outcomes"))):
                rows = record[name]
                point(self.rules, f"{name}_record", rows.reshape(count, math.prod(rows.shape[1:])))

    def run(self) -> None:
        try:
            if self._run():
                return
        except (Exception, SystemExit) as error:
            self.twin.failure()
            raise verdict(self, error) from error
        link = self.links[int(self.turn[0])]
        own = self.twin.failure()
        raise verdict(self, (link.twin and link.twin.failure()) or own)

    def sync(self) -> None:
        """Bring the players' Python objects up to date with their native twins."""
        for link in self.links.values():
            if link.twin:
                link.twin.sync()

    @property
    def role_on_turn(self) -> str:
        return ROLES[self.turn[0]]


def columns(
    experts: int, shapes: dealing.Shapes | None, is_bandit: bool, full: bool = True
) -> dict[str, tuple[int, ...]]:
    """The name of each column of a record, and the shape of one row."""
    rows: dict[str, tuple[int, ...]] = {"paid": (), "regrets": ()}
    if full:
        rows |= {"weights": (experts,), "losses": (experts,)}
    if full and is_bandit:
        rows["drawn"] = ()
    if full and shapes:
        rows |= {
            "forecasts": (experts, *shapes[0]),
            "predictions": shapes[0],
            "outcomes": shapes[1],
        }
    return rows


def check_fit(learner: Any, name: str, setting: Setting, fed_range: object) -> None:
    refusal = f"{name or type(learner).__name__} does not fit this game"
    if setting.loss and not hasattr(learner, "update"):
        raise Unfit(f"{refusal}: a bandit learner plays linear losses only")
    if fed_range is None and getattr(learner, "needs_range", True):
        key = "an outcome_range that bounds the loss" if setting.loss else "a loss_range"
        raise Unfit(
            f"{refusal}: it needs losses in a known range. Declare {key}, or choose a learner "
            "that takes any losses, such as adahedge."
        )
