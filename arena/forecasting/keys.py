"""What a row of forecasts is known by: its series, its time, its issue and its quantile level."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.sorting import group_numbers, sort_order, starts_of_runs
from arena.tables import Key, Table
from arena.tables.messages import option
from arena.wording import count

DAY = 86_400e6
MICROSECONDS = {"week": 7 * DAY, "day": DAY, "hour": 3_600e6, "minute": 60e6, "second": 1e6}


class Groups(NamedTuple):
    """Each row's index among some labels."""

    codes: np.ndarray
    labels: Sequence[str] | Sequence[Sequence[str]]


@attrs.frozen(eq=False, kw_only=True)
class Keys:
    """Each array has an entry for each row. Times are floats: microseconds since 1970, if dated."""

    series: np.ndarray  # whole numbers from 0
    series_labels: Sequence[Sequence[str]] = ((),)  # each series' cells in the `by` columns
    time: np.ndarray
    is_dated: bool = False
    offsets: np.ndarray | None = None  # how far the local clock is ahead of `time`
    issued: np.ndarray | None = None
    levels: np.ndarray | None = None
    horizon: Groups | None = None  # if a column gives it

    @classmethod
    def of(cls, table: Table) -> "Keys":
        time, offsets, is_dated = _times(table)
        horizon, level = table.horizon, table.quantile
        return cls(
            series=table.series,
            series_labels=table.series_labels,
            time=time,
            is_dated=is_dated,
            offsets=offsets,
            issued=None if table.issued is None else _as_floats(table.issued.values),
            # Rounded, so that 0.15000000000000002 is 0.15.
            levels=None if level is None else _as_floats(level.values).round(12),
            horizon=None if horizon is None else _in_order_of_value(horizon),
        )

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: np.ndarray | slice) -> "Keys":
        names = "series", "time", "offsets", "issued", "levels"
        taken = {n: column[rows] for n in names if (column := getattr(self, n)) is not None}
        horizon = self.horizon and Groups(self.horizon.codes[rows], self.horizon.labels)
        return attrs.evolve(self, horizon=horizon, **taken)

    def distributions(self) -> np.ndarray:
        """Number the rows so that those which differ only in their level share a number."""
        return group_numbers(self.series, self.issued, self.time)

    def steps(self) -> np.ndarray:
        """Each row's place, from 0, among the times that its series' issue forecasts."""
        if self.issued is None:
            return np.zeros(len(self), np.int64)
        issues, forecasts = group_numbers(self.series, self.issued), self.distributions()
        first = np.full(issues.max(initial=0) + 1, len(self))
        np.minimum.at(first, issues, forecasts)
        return forecasts - first[issues]

    def horizons(self) -> Groups | None:
        """How far ahead each row looks: as its column says, or else from its issue to its time."""
        if self.horizon or self.issued is None or not len(self):
            return self.horizon
        steps = self.steps()
        leads, label = self._leads(self.issued)
        distinct, codes = np.unique(leads, return_inverse=True)
        in_a_series = (group_numbers(self.series, codes).max() + 1) / len(np.unique(self.series))
        if in_a_series > 2 * (steps.max() + 1):  # the issues keep no regular hours
            return Groups(steps, [f"step {step + 1}" for step in range(steps.max() + 1)])
        return Groups(codes, [label(lead) for lead in distinct.tolist()])

    def _leads(self, issued: np.ndarray) -> tuple[np.ndarray, Callable[[float], str]]:
        """Each row's span from issue to time, and how to say one."""
        leads = self.time - issued
        if not self.is_dated:
            return leads.round(9), "{:g}".format
        clock = self.time if self.offsets is None else self.time + self.offsets
        # A day that the clocks make an hour longer or shorter still counts as a day.
        days = (leads / DAY).round()
        is_days = (abs(leads - days * DAY) <= np.ptp(clock - self.time)).all()
        if not (is_days and days.any()):
            return leads, in_words
        dates = (clock // DAY).astype(np.int64)
        months = _whole_months(dates - days.astype(np.int64), dates)
        if months is None:
            return days * DAY, in_words
        return months, lambda lead: count(int(lead), "month")


def _whole_months(starts: np.ndarray, ends: np.ndarray) -> np.ndarray | None:
    """Between days, if each pair is on one day of the month, or at the ends of months."""
    for shift in (0, 1):
        days = np.stack([starts + shift, ends + shift]).view("M8[D]")
        months = days.astype("M8[M]")
        if np.array_equal(*(days - months)):
            return (months[1] - months[0]).view(np.int64)
    return None


def in_words(microseconds: float) -> str:
    """A span, in the largest unit up to days that gives a whole number."""
    for unit in ("day", "hour", "minute", "second"):
        if microseconds % MICROSECONDS[unit] == 0:
            return count(int(microseconds // MICROSECONDS[unit]), unit)
    return f"{microseconds / 1e6:g} seconds"


def _as_floats(values: np.ndarray | None) -> np.ndarray:
    assert values is not None
    return (values.view(np.int64) if values.dtype.kind == "M" else values).astype(float)


def _times(table: Table) -> tuple[np.ndarray, np.ndarray | None, bool]:
    """The times, their offsets, and whether they are dates. Labels count in the table's order."""
    key = table.time
    if key is None:
        if table.quantile:
            raise BadInput(
                f"{table.path} has several rows for each time, so it needs a column that says "
                f"which. Name it with {option('time', 'COLUMN')}."
            )
        return np.arange(len(table), dtype=float), None, False
    if key.values is None:
        return _label_numbers(table, key), None, False
    time = _as_floats(key.values)
    offsets = None if key.local is None or key.local is key.values else _as_floats(key.local) - time
    return time, offsets, key.values.dtype.kind == "M"


def _label_numbers(table: Table, key: Key) -> np.ndarray:
    """Within a series, neighbours that have one label share a time."""
    if table.quantile:
        raise BadInput(
            f"the times in column {key.name} of {table.path} are neither dates nor numbers, so "
            "arena cannot tell which outcomes came before a forecast. Write them as 2024-03-01."
        )
    order = sort_order(table.series)
    numbers = np.empty(len(table))
    numbers[order] = np.cumsum(starts_of_runs(key.codes[order]))
    return numbers


def _in_order_of_value(key: Key) -> Groups:
    if key.values is None:
        return Groups(key.codes, key.labels)
    _, first, codes = np.unique(key.values, return_index=True, return_inverse=True)
    return Groups(codes, list(key.texts[first]))


def check_distinct(keys: Keys, place: Callable[[int], str]) -> None:
    """Rows may share a time, as a day's matches do. They may not share an issue or a level too."""
    has_series = bool(len(keys.series_labels[0]))
    if keys.levels is None and (keys.issued is None or not has_series):
        return
    columns = [c for c in (keys.series, keys.issued, keys.time, keys.levels) if c is not None]
    order = sort_order(*columns)
    repeats = ~starts_of_runs(*(column[order] for column in columns))
    if repeats.any():
        first, second = order[repeats.argmax() - 1 :][:2]
        raise BadInput(
            f"{place(second)} has the same keys as {place(first)}. Remove one of them, or name the "
            f"column that tells them apart, with {option('by', 'COLUMN')} for a series or "
            f"{option('issued', 'COLUMN')} for the time of issue."
        )
