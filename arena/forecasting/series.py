"""Many series, each with a learner of its own, played through one game."""

import hashlib
import json
import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit
from arena.forecasting.method import Method
from arena.forecasting.mixer import Mixer, Place, allocate
from arena.game.engine.dealing import GivenForecasts, Shapes
from arena.game.game import Record
from arena.game.roles import LEARNER
from arena.game.series_game import SeriesGame
from arena.native.contents import Contents, fields_of

_MEMORY, _FIELDS = b"=", b"{"  # how each kind of stop begins


def _floats(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, float)


@attrs.frozen(eq=False)
class SeriesRows:
    """Series s is the rows from `bounds[s]` to `bounds[s + 1]`, which are in order of issue.

    A row has seen the outcome of an earlier one whose `known` is before its own `issued`. Outcomes
    are learnt in order of `known`, and then of row.
    """

    forecasts: np.ndarray = attrs.field(converter=_floats)
    outcomes: np.ndarray = attrs.field(converter=_floats)
    issued: np.ndarray = attrs.field(converter=_floats)
    known: np.ndarray = attrs.field(converter=_floats)
    bounds: np.ndarray

    def __attrs_post_init__(self) -> None:
        # Native code checks no index.
        lengths = {len(self.forecasts), len(self.outcomes), len(self.issued), len(self.known)}
        if lengths != {self.bounds[-1]} or self.bounds[0] != 0 or (np.diff(self.bounds) < 0).any():
            raise ValueError("the columns and the bounds are not of the same rows")

    @property
    def shapes(self) -> Shapes:
        return self.forecasts.shape[2:], self.outcomes.shape[1:]


class Resumption(NamedTuple):
    """For series that go on from call to call, and so have no horizon.

    Each starts from its stop, or afresh at None. It learns what is known before its `until`, and
    gets a new stop if that is finite and it has rows. The rows that it has not learnt must come
    first in the next call, with their outcomes and times as those stand by then.
    """

    stops: Sequence[bytes | None]
    until: Sequence[float]
    founders: int | None = None  # as for a `Mixer`


class Played(NamedTuple):
    record: Record
    stops: dict[int, bytes]  # by series
    last_weights: np.ndarray  # of each series' latest forecast, or NaN if it issued none


def play_series(
    methods: Sequence[Method],
    names: Sequence[str],
    rows: SeriesRows,
    place: Place,
    into: Record | None = None,
    *,
    method_of: np.ndarray | None = None,
    resumption: Resumption | None = None,
) -> Played:
    """Record the `predictions`, or else the columns `into`. Rows that were issued before get none.

    `method_of` is each series' place in `methods`.
    """
    bounds = rows.bounds.tolist()
    columns = {"paid": (), "regrets": (), **methods[0].setting.columns(len(names), rows.shapes)}
    into = into or allocate(bounds[-1], {"predictions": columns["predictions"]})
    for name, column in into.items():  # native code checks no index
        if column.shape != (bounds[-1], *columns[name]) or not column.flags.c_contiguous:
            raise ValueError(f"the column {name} does not fit the rows")
    record = allocate(bounds[-1], {"paid": (), "regrets": ()}) | into
    last_weights = np.full((len(bounds) - 1, len(names)), math.nan)
    stops, until, founders = resumption or ([None] * len(bounds), [-math.inf] * len(bounds), None)
    new_stops = {}
    for (method, horizon), members in _alike(methods, method_of, bounds, not resumption).items():
        mixer = SeriesMixer(methods[method], names, rows.shapes, horizon, founders)
        mixer.show(rows, record)
        try:
            for series in members:
                mixer.play_one(bounds[series], bounds[series + 1], until[series], stops[series])
                last_weights[series] = mixer.game.loop.last_weights
                if math.isfinite(until[series]):
                    new_stops[series] = mixer.stop()
        except (BadInput, Forfeit) as error:
            row = max(int(mixer.game.turn[1]) - 1, 0)
            raise mixer.reworded(error, place(row)) from error.__cause__
    return Played(into, new_stops, last_weights)


def _alike(
    methods: Sequence[Method], method_of: np.ndarray | None, bounds: list[int], has_end: bool
) -> dict[tuple[int, int | None], list[int]]:
    """The series that start from the same learner and loss, by their method and horizon."""
    is_tuned = [has_end and _takes_horizon(method) for method in methods]
    chosen = [0] * (len(bounds) - 1) if method_of is None else method_of.tolist()
    groups = defaultdict(list)
    for series, method in enumerate(chosen):
        length = bounds[series + 1] - bounds[series]
        if length:
            groups[method, length if is_tuned[method] else None].append(series)
    return groups


def _takes_horizon(method: Method) -> bool:
    return method.learner.wants("rounds") or bool(method.learner.partners)


class SeriesMixer(Mixer):
    """Plays one series after another.

    A compiled learner is set back, or set to a stop, by copying bytes over its memory. Any other
    gets a new game for each series, and its stop holds its fields as a line of JSON. The rounds
    that wait come last in either kind of stop.
    """

    game_class = SeriesGame
    game: SeriesGame

    def show(self, rows: SeriesRows, record: Record) -> None:
        self._rows, self._record = rows, record
        self._contents = self._find_contents()
        self._fresh = self._contents.read() if self._contents else b""
        self._show_the_game()

    def _show_the_game(self) -> None:
        self.game.adversary = GivenForecasts(self._rows.forecasts, self._rows.outcomes)
        self.game.show(self._rows.issued, self._rows.known, self._record)

    def _find_contents(self) -> Contents | None:
        game, feeder = self.game, self.game.feeder
        native = game.links[LEARNER].native
        learner = fields_of(native) if native else None
        if learner is None:
            return None
        feeding = fields_of(game.loop_with_queue, [feeder, feeder.ties] if feeder.width else [])
        return Contents([*learner, *(feeding or ())])

    def signature(self) -> str:
        """A stop suits any mixer with the same signature. Refuse a learner that can have none."""
        contents = self._find_contents()
        if contents is None:
            self.as_data()
        players = self.method.learner.fingerprint(), self.method.loss.fingerprint()
        facts = contents and contents.layout, self.game.queue.places, players, sys.byteorder
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def play_one(self, start: int, end: int, until: float, stop: bytes | None) -> None:
        if self._contents and not (stop and stop.startswith(_FIELDS)):
            data = stop[len(_MEMORY) :] if stop else self._fresh
            self._contents.write(data)
            waiting = data[self._contents.size :]
        else:
            saved, _, waiting = (stop or b"").partition(b"\n")
            if saved:
                self.restore(json.loads(saved))
            else:
                self._sleeper_total[:] = 0.0
                self._start(self.fresh_learner())
            self._contents = None  # they were those of the game before
            self._show_the_game()
        self.game.play_stretch(start, end, until, waiting)

    def stop(self) -> bytes:
        if self._contents:
            return b"".join([_MEMORY, *self._contents.views, self.game.left_waiting()])
        return stop_of_fields(self, self.game.left_waiting())


def stop_of_fields(mixer: Mixer, waiting: bytes) -> bytes:
    return json.dumps(mixer.as_data()).encode() + b"\n" + waiting
