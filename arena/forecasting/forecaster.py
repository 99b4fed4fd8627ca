"""`arena.Forecaster`: one round at a time, with a state that can be saved."""

import math
import operator
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from arena.errors import BadInput, Forfeit
from arena.forecasting.arrays import as_floats, named_forecasts
from arena.forecasting.method import Method
from arena.forecasting.mixer import Mixer
from arena.forecasting.request import DEFAULT_LEARNER, DEFAULT_LOSS
from arena.forecasting.saving import fields, state, waiting
from arena.game.engine.queue import CHOSEN, DUE, NEWEST, NUMBER
from arena.game.limits import Range
from arena.players.registry import PlayerLike, Registry
from arena.tables.names import index_by_name


class Forecaster:
    """Combines forecasts one round at a time.

    Call `predict` with the experts' forecasts, and `update` once the outcome is known. It takes the
    parameters of `arena.forecast`, and makes the same predictions.
    """

    def __init__(
        self,
        learner: PlayerLike = DEFAULT_LEARNER,
        loss: PlayerLike = DEFAULT_LOSS,
        gradient: bool | None = None,
        outcome_range: Range | None = None,
        *,
        seed: int = 0,
        plugins: Iterable[str | Path] = (),
    ) -> None:
        method = Method.of(Registry(plugins), learner, loss, gradient, outcome_range, seed)
        fields.encode(method.build_learner(2, ((), ()), rounds=None), str(method.learner))
        self._begin(method)

    def _begin(self, method: Method) -> None:
        self.rounds = 0
        """How many outcomes it has learnt from."""
        self.loss = 0.0
        """The total loss of the forecasts that it issued for those."""
        self._method, self._needs_outcome = method, method.needs_outcome
        self._wired: Mixer | None = None  # the first forecasts say who the experts are
        self._width = -1  # of a dictionary that `_pack` may take whole
        self._slots: dict[str | None, int] = {}  # of each waiting round in the queue, by key
        self._latest: str | None = None

    @property
    def _mixer(self) -> Mixer:
        assert self._wired
        return self._wired

    @property
    def experts(self) -> tuple[str, ...]:
        """The experts' names, in the order of the weights."""
        return tuple(self._mixer.names) if self._wired else ()

    @property
    def weights(self) -> dict[str, float]:
        """The weights of the round that was issued last."""
        weights = self._mixer.weights.tolist() if self._wired else ()
        return dict(zip(self.experts, weights, strict=True))

    @property
    def waiting(self) -> dict[str, Any]:
        """The forecasts, by key, that have no outcome yet."""
        return {key: self._issued(slot) for key, slot in self._slots.items() if key is not None}

    def predict(self, forecasts: Any, key: Any = None) -> Any:
        """Return the mix of `forecasts`, a dictionary of numbers or vectors, or NaN if all sleep.

        An expert that is missing, None or NaN is asleep. With a `key`, such as a date, the round
        waits for its outcome however many others follow. Without, it waits until the next.
        """
        if key is not None and (key := str(key)) in self._slots:
            return self._issued_before(forecasts, key)
        self._latest = None
        if None in self._slots:
            self._give_up_the_keyless()
        is_usual = type(forecasts) is dict and len(forecasts) == self._width
        if is_usual:
            try:
                self._pack(self._row, 0, *self._pick(forecasts))
            except (KeyError, struct.error):
                is_usual = False
        if not is_usual:
            self._arrange(forecasts)
        if len(self._slots) >= self._room:
            self._make_room()
        try:
            self._call(self._issue)
        except (BadInput, Forfeit) as error:
            raise self._reworded(error, key) from error.__cause__
        self._slots[key] = slot = self._marks[NEWEST]
        self._latest = key
        return self._prediction[0] if self._width > 0 else self._issued(slot)

    def update(self, outcome: object = None, key: object = None) -> None:
        """Learn the outcome of the latest round, or of the one with this key. A blank waits."""
        name = self._latest if key is None else str(key)
        if (slot := self._slots.get(name)) is None:
            which = "no forecast" if name is None else f"no forecast with the key {name}"
            raise BadInput(f"{which} is waiting for an outcome: call predict first")
        if isinstance(outcome, float) and self._width > 0 and self._needs_outcome:
            if outcome != outcome:
                return
            self._rounds[slot, self._outcome_column] = outcome
        elif not self._set_outcome(outcome, slot):
            return
        self._marks[CHOSEN] = slot
        try:
            self._call(self._settle)
        except (BadInput, Forfeit) as error:
            self._mixer.game.queue.part("outcomes", slot)[...] = math.nan  # it goes on waiting
            raise self._reworded(error, name) from error.__cause__
        del self._slots[name]
        paid = self._paid[0]
        if paid == paid:  # somebody was awake
            self.rounds += 1
            self.loss += paid

    def save(self, path: state.PathLike) -> None:
        """Write the state as JSON. A kill at any moment leaves the old file or the new one."""
        if state.is_of_a_job(path):
            raise BadInput(f"{path} belongs to `arena forecast --state`: save under another name")
        state.write(path, self._as_data())

    @classmethod
    def load(
        cls,
        path: state.PathLike,
        *,
        plugins: Iterable[str | Path] = (),
        learner: PlayerLike | None = None,
        loss: PlayerLike | None = None,
    ) -> "Forecaster":
        """Open a saved state. Pass a `learner` or `loss` again if no plugin registers it."""
        registry = Registry(plugins)
        if state.is_database(path):
            from arena.forecasting.daily.export import forecaster_data

            data = forecaster_data(Path(path), registry)
        else:
            data = state.read(path)
        with state.opening(path):
            saved = data["learners"][0]["recipe"]
            method = state.method_from(saved, registry, learner, loss)
            return cls._from_data(method, data)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_data, (self._method, self._as_data())

    def __repr__(self) -> str:
        players = f"{self._method.learner.label}, {self._method.loss.label} loss"
        return f"<Forecaster {players}: {len(self.experts)} experts, {self.rounds} rounds>"

    def _wire(self, mixer: Mixer) -> None:
        """Prepare the short way in and out. A memoryview is far quicker to index than an array."""
        game, experts = mixer.game, len(mixer.names)
        self._wired, self._forecasts = mixer, np.zeros((experts, *mixer.shapes[0]))
        no_outcome = np.full((1, math.prod(mixer.shapes[1])), math.nan)
        game.native.point(game.rules, "dealt_forecasts", self._forecasts.reshape(1, -1))
        game.native.point(game.rules, "dealt_outcomes", no_outcome)
        game.record_into(
            {"paid": np.zeros(1), "regrets": np.zeros(1), "weights": mixer.weights[None]}
        )
        self._call = game.call
        self._issue = game.loop_with_queue.caller("run", is_brief=True)
        self._settle = game.loop_with_queue.caller("settle_chosen", is_brief=True)
        self._row = self._forecasts.data
        self._marks: Any = game.queue.marks.data
        self._prediction, self._paid = mixer.rules.prediction.data, mixer.rules.paid.data
        self._outcome_column = game.queue.places["outcomes"][0].start
        self._width = experts if experts > 1 and not mixer.shapes[0] else -1
        self._pack = struct.Struct(f"{experts}d").pack_into
        self._pick = operator.itemgetter(*mixer.names)
        self._places: dict[tuple[str, ...], list[int]] = {}
        self._make_room()

    def _make_room(self) -> None:
        self._mixer.game.make_room(1)
        self._rounds: Any = self._mixer.game.queue.rounds.data
        self._room = len(self._rounds) // 2

    def _give_up_the_keyless(self) -> None:
        self._rounds[self._slots.pop(None), NUMBER] = 0.0

    def _arrange(self, forecasts: object) -> None:
        shape = self._mixer.shapes[0] if self._wired else None
        is_settled = self.rounds or self._slots  # a first round may have been blank, or refused
        names, values = named_forecasts(forecasts, self.experts, shape if is_settled else None)
        if values.shape[1:] != shape and (shape is None or not np.isnan(values).all()):
            experts = self.experts or index_by_name((), names)[1]
            self._wire(Mixer(self._method, experts, self._method.shapes(values.shape[1:])))
        if names not in self._places:
            places, new = index_by_name(self.experts, names)
            if new:
                self._mixer.join(new, has_learnt=self.rounds > 0)
                self._wire(self._mixer)
            self._places = {names: places}
        self._forecasts[...] = math.nan
        if values.shape[1:] == self._mixer.shapes[0]:  # otherwise they are all blank
            self._forecasts[self._places[names]] = values

    def _issued(self, slot: int) -> Any:
        issued = self._mixer.game.queue.part("predictions", slot)
        return issued.copy() if issued.ndim else float(issued)

    def _issued_before(self, forecasts: object, key: str) -> Any:
        names, values = named_forecasts(forecasts, self.experts, self._mixer.shapes[0])
        before = self._mixer.game.queue.part("forecasts", self._slots[key])
        (places, new), again = index_by_name(self.experts, names), before * math.nan
        if not new:
            again[places] = values
        if new or not np.array_equal(again, before, equal_nan=True):
            raise BadInput(
                f"a forecast with the key {key} was issued from other forecasts, and it never "
                "changes. Give a new round a new key."
            )
        self._latest = key
        if None in self._slots:
            self._give_up_the_keyless()
        return self._issued(self._slots[key])

    def _set_outcome(self, outcome: object, slot: int) -> bool:
        """Put it in its waiting round, unless it is blank."""
        given = as_floats(outcome if self._needs_outcome else self._method.no_outcomes(1)[0])
        if np.isnan(given).all():
            return False
        if given.shape != (shape := self._mixer.shapes[1]):
            raise BadInput(f"an outcome has the shape {shape} here, not {given.shape}")
        self._mixer.game.queue.part("outcomes", slot)[...] = given
        return True

    def _reworded(self, error: Exception, key: object) -> Exception:
        return self._mixer.reworded(error, f"round {self.rounds + 1 if key is None else key}")

    def _as_data(self) -> dict[str, Any]:
        learner = {"recipe": self._method.as_data(), "loss": fields.listed(self.loss)}
        return {
            "experts": self.experts,
            "shape": self._mixer.shapes[0] if self._wired else (),
            "rounds": self.rounds,
            "learners": [learner | (self._mixer.as_data() if self._wired else {})],
            "waiting": [
                {"key": key} | waiting.saved_round(self._mixer.game.queue, slot)
                for key, slot in self._slots.items()
            ],
            "latest": self._latest,
        }

    @classmethod
    def _from_data(cls, method: Method, data: dict[str, Any]) -> "Forecaster":
        self = cls.__new__(cls)
        self._begin(method)
        if not data["experts"]:
            return self
        shapes = method.shapes(tuple(data["shape"]))
        mixer = Mixer.from_data(method, data["experts"], shapes, data["learners"][0])
        waiting.restore(mixer.game, dict(enumerate(data["waiting"], 1)), learner=0)
        self._wire(mixer)
        self.rounds, self.loss = data["rounds"], float(data["learners"][0]["loss"])
        self._latest = data["latest"]
        for slot, saved in enumerate(data["waiting"]):
            if self._rounds[slot, DUE] == math.inf:
                self._slots[saved["key"]] = slot
            else:  # a daily job has scored it, and was waiting for a later time
                self._marks[CHOSEN] = slot
                self._call(self._settle)
        mixer.game.queue.line_up()
        return self
