"""What is known when. A forecast has seen the outcomes of its series up to some time."""

import attrs
import numpy as np

from arena.forecasting.keys import DAY, Keys
from arena.forecasting.sorting import (
    bounds_of_runs,
    first_reaching,
    group_numbers,
    sort_index,
    sort_order,
    starts_of_runs,
)
from arena.forecasting.timing import Timing


@attrs.frozen(eq=False)
class Schedule:
    """Each series has a learner, or one for each quantile level."""

    sees_before: np.ndarray  # for each row: it has seen the outcomes whose times are before this
    order: np.ndarray | slice  # the rows as they are played, learner after learner
    bounds: np.ndarray  # learner i plays order[bounds[i]:bounds[i + 1]]

    @classmethod
    def of(cls, keys: Keys, timing: Timing) -> "Schedule":
        limits = sees_before(keys, timing)
        order = sort_index(keys.series, keys.levels, limits, keys.issued, keys.time)
        owners = [column[order] for column in (keys.series, keys.levels) if column is not None]
        return cls(limits, order, bounds_of_runs(*owners))


def sees_before(keys: Keys, timing: Timing) -> np.ndarray:
    """No row's limit is past its own time, so none sees its own outcome."""
    if not len(keys):
        return keys.time
    delayed = _Delayed(keys, timing)
    limits = delayed.before(delayed.start_of(timing.batch) if timing.batch else keys.time)
    if keys.issued is None:
        return limits
    limits = np.minimum(limits, delayed.at_most(keys.issued))
    if (keys.time <= keys.issued).any():
        limits = np.minimum(limits, _earliest_still_forecast(keys, keys.issued))
    return limits


class _Delayed:
    """Turns a moment into the limit on the times of the outcomes that are known by then."""

    def __init__(self, keys: Keys, timing: Timing) -> None:
        self.keys, self.timing = keys, timing
        self.clocks_change = keys.offsets is not None and bool(np.ptp(keys.offsets))
        self.is_looked_up = bool(timing.times) or (self.clocks_change and timing.follows_the_clock)
        if self.is_looked_up or (self.clocks_change and timing.batch):
            # The different times of each series, in order.
            order = sort_order(keys.series, keys.time)
            self.line = keys.take(order[starts_of_runs(keys.series[order], keys.time[order])])
            self.first = np.searchsorted(self.line.series, keys.series)

    def before(self, moments: np.ndarray) -> np.ndarray:
        if not self.is_looked_up:
            return moments - self.timing.span if self.timing.span else moments
        if self.timing.times:
            places = self._place(self.line.time, moments) - self.timing.times
            return np.where(places < self.first, -np.inf, self._time_at(places))
        return self._days_earlier(moments, or_at=False)

    def at_most(self, moments: np.ndarray) -> np.ndarray:
        if not self.is_looked_up:
            return _just_after(moments - self.timing.span)
        if self.timing.times:
            return self.before(_just_after(moments))
        return self._days_earlier(moments, or_at=True)

    def start_of(self, batch: str) -> np.ndarray:
        """When each row's day, week or month begins, by its local clock."""
        offsets = 0.0 if self.keys.offsets is None else self.keys.offsets
        starts = _floor(self.keys.time + offsets, batch)
        if not self.clocks_change:
            return starts - offsets
        place = self._place(self._clock(), starts)
        # The clocks change after midnight, so the row before has the offset that held then.
        return np.minimum(starts - self._offset_at(place - 1), self._time_at(place))

    def _days_earlier(self, moments: np.ndarray, or_at: bool) -> np.ndarray:
        latest = self._place(self.line.time, _just_after(moments)) - 1
        clock = moments + self._offset_at(latest) - self.timing.span
        return self._time_at(self._place(self._clock(), _just_after(clock) if or_at else clock))

    def _clock(self) -> np.ndarray:
        return self.line.time + self.line.offsets

    def _place(self, values: np.ndarray, asked: np.ndarray) -> np.ndarray:
        return first_reaching(self.line.series, values, self.keys.series, asked)

    def _within_series(self, places: np.ndarray) -> np.ndarray:
        last = np.searchsorted(self.line.series, self.keys.series, side="right") - 1
        return np.clip(places, self.first, last)

    def _time_at(self, places: np.ndarray) -> np.ndarray:
        return self.line.time[self._within_series(places)]

    def _offset_at(self, places: np.ndarray) -> np.ndarray:
        assert self.line.offsets is not None
        return self.line.offsets[self._within_series(places)]


def _just_after(moments: np.ndarray) -> np.ndarray:
    return np.nextafter(moments, np.inf)


def _floor(clock: np.ndarray, batch: str) -> np.ndarray:
    days = np.floor(clock / DAY).astype(np.int64)
    if batch == "week":
        days -= (days + 3) % 7  # weeks begin on Monday, and day 0 was a Thursday
    elif batch == "month":
        days = days.view("M8[D]").astype("M8[M]").astype("M8[D]").view(np.int64)
    return days * DAY


def _earliest_still_forecast(keys: Keys, issued: np.ndarray) -> np.ndarray:
    """The earliest time that each row's issue, or a later one, forecasts for the same quantity."""
    quantities = _quantities(keys)
    distinct, ranks = np.unique(keys.time, return_inverse=True)
    order = sort_order(quantities, issued, ranks)
    earliest = np.minimum.accumulate((quantities * len(distinct) + ranks)[order][::-1])[::-1]
    starts = starts_of_runs(quantities[order], issued[order])
    limits = np.empty(len(keys))
    limits[order] = distinct[earliest[starts][np.cumsum(starts) - 1] % len(distinct)]
    return limits


def _quantities(keys: Keys) -> np.ndarray:
    """Number the series, as one where only a horizon among the `by` columns tells them apart.

    Such a column follows from the other keys.
    """
    columns = [
        np.unique(cells, return_inverse=True)[1][keys.series]
        for cells in zip(*keys.series_labels, strict=True)
    ]
    forecasts = keys.distributions().max()
    for index in reversed(range(len(columns))):
        others = columns[:index] + columns[index + 1 :]
        if group_numbers(*others, keys.issued, keys.time).max() == forecasts:
            columns = others
    return group_numbers(*columns) if columns else np.zeros(len(keys), np.int64)
