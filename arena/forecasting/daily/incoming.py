"""Today's table, in the job's terms: its series, experts and times by the job's numbers."""

import json
import math
from collections import Counter
from collections.abc import Sequence

import attrs
import numpy as np
import xxhash

from arena.errors import BadInput
from arena.forecasting.daily.rows import RowFormat, Rows
from arena.forecasting.daily.settings import DATES, LABELS, NO_TIMES, Settings
from arena.forecasting.daily.store import Store
from arena.forecasting.keys import Keys
from arena.forecasting.mixer import is_blank
from arena.forecasting.sorting import group_numbers, sort_order, starts_of_runs
from arena.tables import Table
from arena.tables.messages import rows_named
from arena.tables.names import folded, index_by_name
from arena.tables.sheet import ForecastTable

Labels = tuple[str, ...]  # a series' cells in the `by` columns
END = ""  # in a table with no times, the label of the place after a series' last row


@attrs.frozen(eq=False)
class Incoming:
    """`columns` has fields of `RowFormat`, and `places` each of the sheet's experts in the job."""

    table: Table
    sheet: ForecastTable
    columns: dict[str, np.ndarray]
    places: list[int]

    def rows(self, form: RowFormat, which: np.ndarray) -> Rows:
        rows = form.blank(len(which))
        for name, values in self.columns.items():
            rows[name] = values[which]
        rows["outcome"] = self.sheet.outcomes[which]
        in_order = self.places == list(range(len(self.places)))
        experts = slice(len(self.places)) if in_order else self.places
        rows["forecasts"][:, experts] = self.sheet.forecasts[which]
        return rows

    def named(self, which: np.ndarray) -> str:
        """Some rows, for a message."""
        table, which = self.table, np.sort(which)
        keys = ", ".join(key.texts[int(which[0])] for key in table.keys)
        when = f" ({keys})" if keys and len(which) == 1 else ""
        return f"{table.path}, {rows_named(table.lines[which])}{when}"


def take_in(
    store: Store, form: RowFormat, table: Table, sheet: ForecastTable, keys: Keys, time: np.ndarray
) -> Incoming:
    settings = form.settings
    columns = {"series": keys.series, "time": time, "spelling": _spellings(store, table, sheet)}
    if settings.clock == DATES:
        columns["offset"] = np.zeros(len(table)) if keys.offsets is None else keys.offsets
    if keys.issued is not None:
        columns["issued"] = keys.issued
    if keys.levels is not None:
        columns["level"] = keys.levels
    if keys.horizon and table.horizon:
        labels = keys.horizon.labels
        if table.horizon.values is not None:  # 1 and 1.0 are one horizon
            labels = [f"{value:.15g}" for value in np.unique(table.horizon.values)]
        columns["horizon"] = numbers_of(store, labels)[keys.horizon.codes]
    return Incoming(table, sheet, columns, index_by_name(settings.experts, sheet.names)[0])


def numbers_of(store: Store, texts: Sequence[object]) -> np.ndarray:
    return np.array([store.number_of(str(text)) for text in texts], float)


def series_numbers(
    store: Store, known: list[Labels], table: Table, by: Sequence[str]
) -> np.ndarray:
    """Of each row. `known` gains the series that are new."""
    order = index_by_name([key.name for key in table.by], by)[0]
    given, first = table.series_labels, len(known)
    if order != sorted(order):
        given = [tuple(labels[at] for at in order) for labels in given]
    numbers = places_among(given, known)
    new = np.flatnonzero(numbers < 0)
    numbers[new] = first + np.arange(len(new))
    known += [given[at] for at in new.tolist()]
    store.add_series(known[first:], first)
    return numbers[table.series]


def places_among(wanted: Sequence[Labels], held: Sequence[Labels]) -> np.ndarray:
    """Or −1. A spreadsheet may have taken 06 for 6, so those match unless either side has both."""
    places = {labels: at for at, labels in enumerate(held)}
    lacking = set(wanted) - places.keys()
    if lacking and held:
        spare = {_without_zeros(labels): places[labels] for labels in places.keys() - set(wanted)}
        short = {labels: _without_zeros(labels) for labels in lacking}
        counts = Counter(short.values())
        places |= {own: spare[s] for own, s in short.items() if s in spare and counts[s] == 1}
    return np.array([places.get(labels, -1) for labels in wanted], np.int64)


def _without_zeros(labels: Labels) -> Labels:
    return tuple(cell.lstrip("0") or "0" if cell.isdecimal() else cell for cell in labels)


def digest_of(table: Table, sheet: ForecastTable) -> str:
    """Of what a table says, wherever it came from."""
    digest = xxhash.xxh3_128(repr([sheet.names, [key.name for key in table.keys]]).encode())
    digest.update(np.ravel(sheet.forecasts).data)
    digest.update(sheet.outcomes.tobytes())
    for key in table.keys:
        if key.values is None:
            digest.update(repr(key.labels).encode())
        digest.update((key.codes if key.values is None else key.values).tobytes())
    return digest.hexdigest()


def _spellings(store: Store, table: Table, sheet: ForecastTable) -> np.ndarray:
    """A row that may wait keeps its keys as they were written, to be listed by those."""
    numbers, keys = np.zeros(len(table)), table.keys[len(table.by) :]
    rows = np.flatnonzero(is_blank(sheet.outcomes))
    if keys and len(rows):
        groups = group_numbers(*(key[rows].codes for key in keys))
        firsts = rows[np.unique(groups, return_index=True)[1]]
        cells = zip(*(key.texts[firsts] for key in keys), strict=True)
        numbers[rows] = numbers_of(store, list(map(json.dumps, cells)))[groups]
    return numbers


@attrs.frozen(eq=False)
class Clock:
    """Numbers the rows of a table whose times are labels, or that has none."""

    store: Store
    settings: Settings
    all_new: bool
    was_seen: bool
    digest: str  # of the table

    def times(self, table: Table, keys: Keys, counted: np.ndarray) -> np.ndarray:
        """Of the `counted` rows. Any others' are NaN."""
        if self.settings.clock not in (NO_TIMES, LABELS):
            return keys.time
        times = np.full(len(table), math.nan)
        if self.settings.clock == NO_TIMES:
            times[counted] = self._by_position(table, keys.series[counted])
        else:
            order = counted[sort_order(keys.series[counted])]
            times[order] = self._by_label(table, keys.series, order)
        return times

    def _by_position(self, table: Table, series: np.ndarray) -> np.ndarray:
        """A row's place within its series, after the stored rows if all are new, or once were."""
        numbers, codes, counts = np.unique(series, return_inverse=True, return_counts=True)
        stored, firsts = (
            np.array([self.store.time_of_label(n, label) or 0.0 for n in numbers.tolist()])
            for label in (END, self.digest)
        )
        if (counts < stored).any() and not (self.all_new or self.was_seen):
            raise BadInput(
                f"{table.path} has no time column, and fewer rows than the job has had, so they "
                "could be old or new. Send the whole table each time, or say with --new-rows that "
                "every row in the file is a new round."
            )
        if self.all_new:
            firsts = stored
            for number, first in zip(numbers.tolist(), firsts, strict=True):
                self.store.set_label(number, self.digest, first)
        for number, end, before in zip(numbers.tolist(), firsts + counts, stored, strict=True):
            if end > before:
                self.store.set_label(number, END, end)
        order, places = sort_order(codes), np.empty(len(series))
        places[order] = np.arange(len(series)) - (np.cumsum(counts) - counts)[codes[order]]
        return firsts[codes] + places

    def _by_label(self, table: Table, series: np.ndarray, order: np.ndarray) -> np.ndarray:
        """A label that a series has not had is later than all that it has."""
        assert table.time
        settings = self.settings
        starts = starts_of_runs(series[order], table.time.codes[order])
        times, latest_new = [], {}
        for row in order[starts].tolist():
            own, label = int(series[row]), folded(table.time.texts[row])
            time = None if self.all_new else self.store.time_of_label(own, label)
            if time is None:
                time = latest_new[own] = settings.next_time
                self.store.set_label(own, label, time)
                settings.next_time += 1
            elif time < latest_new.get(own, -math.inf):
                raise BadInput(
                    f"{table.place(row, table.time.name)}: {table.time.texts[row]} comes again "
                    "after a new time. Times that are neither dates nor numbers are known by their "
                    "text, so give each its own, or put this row first."
                )
            times.append(time)
        return np.array(times)[np.cumsum(starts) - 1]
