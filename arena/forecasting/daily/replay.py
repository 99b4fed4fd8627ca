"""Plays some series from their checkpoints, and makes new checkpoints on the way.

The checkpoint at a time holds a learner that has issued every row whose limit is before that time,
and has learnt every outcome before it. It depends on no later outcome, and to go on from it takes
only the rows from that time on.
"""

import math

import attrs
import numpy as np

from arena.forecasting.backtest import Interval, with_interval
from arena.forecasting.daily.rows import RowFormat, Rows, column, taken
from arena.forecasting.daily.store import Checkpoint
from arena.forecasting.intervals import half_widths, new_tracks
from arena.forecasting.keys import Keys
from arena.forecasting.mixer import Place
from arena.forecasting.plan import Plan
from arena.forecasting.quantiles import Distributions, tail_of
from arena.forecasting.series import Resumption, SeriesRows, play_series
from arena.forecasting.sorting import group_numbers, sort_order, starts_of_runs

_INTERVALS = -1  # the owner of a track of errors in a checkpoint, where a learner has its index


@attrs.define(eq=False)
class Replay:
    """Series s is cut into pieces at the times `edges[s]`, which end in infinities.

    `owner` is each row's s. `checkpoints` are those at the first edges, of the series that are to
    be played. The rows that are `is_new` are given what is issued for them.
    """

    plan: Plan
    form: RowFormat
    rows: Rows
    owner: np.ndarray
    is_new: np.ndarray
    edges: np.ndarray
    checkpoints: dict[int, Checkpoint]
    place: Place
    keys: Keys = attrs.field(init=False)
    limits: np.ndarray = attrs.field(init=False)
    predictions: np.ndarray = attrs.field(init=False)

    def run(self) -> list[tuple[int, float, Checkpoint]]:
        """Return the checkpoint at each later edge."""
        self.keys, self.limits = self.form.keys(self.rows), column(self.rows, "limit")
        self.predictions = np.full(self.rows["predictions"].shape, math.nan)
        keys, made = self.keys, []
        order = sort_order(self.owner, keys.levels, self.limits, keys.issued, keys.time)
        order = order[np.isin(self.owner[order], list(self.checkpoints))]
        for starts, ends in zip(self.edges.T, self.edges.T[1:], strict=False):
            owner = self.owner[order]
            piece = order[(keys.time[order] >= starts[owner]) & (self.limits[order] < ends[owner])]
            if not len(piece):
                continue
            self._play(piece, ends)
            if self.form.has_tracks:
                self._calibrate(piece, starts, ends)
            for owner in np.flatnonzero(ends < math.inf).tolist():
                made.append((owner, ends[owner], dict(self.checkpoints[owner])))
        if self.is_new.any():
            self._issue()
        return made

    def _play(self, piece: np.ndarray, ends: np.ndarray) -> None:
        keys, rows, settings = self.keys.take(piece), self.rows, self.form.settings
        levels = np.zeros(len(piece)) if keys.levels is None else keys.levels
        firsts = np.flatnonzero(starts_of_runs(keys.series, levels))
        columns = rows["forecasts"][piece], rows["outcome"][piece], self.limits[piece], keys.time
        played_rows = SeriesRows(*columns, np.append(firsts, len(piece)))
        methods, method_of = self.plan.methods_by_level(keys)
        owners = self.owner[piece[firsts]]
        checkpoints = [self.checkpoints[owner] for owner in owners.tolist()]
        own_levels, until, is_new = (
            levels[firsts].tolist(),
            ends[owners].tolist(),
            self.is_new[piece],
        )
        for index, of_learner in enumerate(zip(*methods, strict=True)):
            pairs = zip(checkpoints, own_levels, strict=True)
            stops = [checkpoint.get((index, level)) for checkpoint, level in pairs]
            record = {"predictions": np.full((len(piece), *settings.shape), math.nan)}
            if not index:
                record["weights"] = np.empty((len(piece), len(settings.experts)))
            played = play_series(
                of_learner,
                settings.experts,
                played_rows,
                lambda row: self.place(piece[row]),
                record,
                method_of=method_of[firsts],
                resumption=Resumption(stops, until, settings.founders),
            )
            for learner, stop in played.stops.items():
                checkpoints[learner][index, own_levels[learner]] = stop
            is_issued = ~np.isnan(record["predictions"].reshape(len(piece), -1)[:, 0])
            self.predictions[piece[is_issued], index] = record["predictions"][is_issued]
            if not index:
                rows["weights"][piece[is_issued & is_new]] = record["weights"][is_issued & is_new]

    def _calibrate(self, piece: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
        """A last row of no time is added to each track, to take in the errors up to the edge."""
        assert self.plan.percent
        rows, owner, keys = self.rows, self.owner[piece], self.keys.take(piece)
        was_issued = self.limits[piece] < starts[owner]
        rows["replayed"][piece[~was_issued]] = self.predictions[piece[~was_issued], 0]
        track = group_numbers(owner, rows["track"][piece])
        firsts = np.unique(track, return_index=True)[1]
        names = list(
            zip(owner[firsts].tolist(), rows["track"][piece[firsts]].tolist(), strict=True)
        )
        states = new_tracks(len(names))
        for state, (own, key) in zip(states, names, strict=True):
            if saved := self.checkpoints[own].get((_INTERVALS, key)):
                state[:] = np.frombuffer(saved, "<f8")

        def padded(values: np.ndarray, last: float | np.ndarray) -> np.ndarray:
            return np.concatenate([values, np.broadcast_to(last, len(names))])

        widths = half_widths(
            Keys(
                series=padded(keys.series, keys.series[firsts]),
                time=padded(keys.time, math.inf),
                issued=None if keys.issued is None else padded(keys.issued, math.inf),
            ),
            padded(self.limits[piece], ends[owner[firsts]]),
            padded(rows["outcome"][piece] - rows["replayed"][piece], math.nan),
            self.plan.percent,
            tracks=(states, padded(track, np.arange(len(names)))),
            issued=(padded(was_issued, False), padded(rows["replayed_width"][piece], math.nan)),
        )
        rows["replayed_width"][piece] = widths[: len(piece)]
        for state, (own, key) in zip(states, names, strict=True):
            if ends[own] < math.inf:
                self.checkpoints[own][_INTERVALS, key] = state.astype("<f8").tobytes()

    def _issue(self) -> None:
        rows, is_new, interval = self.rows, self.is_new, None
        if self.keys.levels is not None:
            interval = self._issue_quantiles()
        else:
            rows["predictions"][is_new] = self.predictions[is_new]
        if self.form.has_tracks:
            issued = self.form.issued(taken(rows, is_new))
            interval = with_interval(self.plan, issued, rows["replayed_width"][is_new]).interval
        if interval:
            rows["lower"][is_new], rows["upper"][is_new] = interval

    def _issue_quantiles(self) -> Interval | None:
        rows, is_new, distributions = self.rows, self.is_new, Distributions(self.keys)
        for index, issued in enumerate(rows["predictions"].T):
            rising = distributions.uncrossed(self.predictions[:, index])
            issued[is_new] = _between_the_issued(distributions, rising, issued, is_new)[is_new]
        if not self.plan.percent:
            return None
        tail, first = tail_of(self.plan.percent), rows["predictions"][:, 0]
        return Interval(*(distributions.at(first, level)[is_new] for level in (tail, 1 - tail)))


def _between_the_issued(
    distributions: Distributions, rising: np.ndarray, issued: np.ndarray, is_new: np.ndarray
) -> np.ndarray:
    """A level that comes on a later day must not cross those that were issued before it."""
    numbers, order = distributions.numbers, distributions.order
    for number in np.intersect1d(numbers[is_new], numbers[~np.isnan(issued)]):
        rows = order[slice(*np.searchsorted(numbers, [number, number + 1], sorter=order))]
        floors, ceilings = np.fmax.accumulate(issued[rows]), np.fmin.accumulate(issued[rows][::-1])
        rising[rows] = np.fmin(np.fmax(rising[rows], floors), ceilings[::-1])
    return rising
