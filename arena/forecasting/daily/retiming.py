"""A job of version 0.1 that knew only a part of each row's time, such as the year beside a week.

It goes on by the whole time. An entry of its ledger gets that once a file shows its row, and until
then stands just before the next time that is known.
"""

import contextlib
import math
import zlib
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.daily.incoming import Incoming
from arena.forecasting.daily.inherited import Past
from arena.forecasting.daily.rows import RowFormat, Rows, is_silent, taken
from arena.forecasting.daily.settings import LABELS, Settings, clock_of
from arena.forecasting.keys import Keys
from arena.forecasting.plan import Plan
from arena.forecasting.request import Request
from arena.tables import Key, Schema, Table, read_table
from arena.tables.names import folded


def take_whole_time(settings: Settings, data: dict[str, Any], request: Request) -> None:
    """Before a JSON state is migrated: change its time, if today's file has a finer one."""
    part, schema = settings.column("time"), Schema.from_data(settings.schema)
    table = _read_afresh(request, schema, part) if part else None
    if part is None or table is None or table.time is None or clock_of(table) == LABELS:
        return
    if not set(folded(part).split()) < set(folded(table.time.name).split()):
        return
    others = [name for name in schema.ignore if name not in map(folded, table.schema.time)]
    settings.schema = attrs.evolve(schema, time=table.schema.time, ignore=tuple(others)).as_data()
    settings.columns["time"], settings.part_of_time = [table.time.name], part
    settings.clock = clock_of(table)
    Past.set_time_aside(data, settings.clock)


def _read_afresh(request: Request, schema: Schema, part: str) -> Table | None:
    hints = Schema(target=schema.target, decimal=schema.decimal, dates=schema.dates)
    reading = request.reading_without_time(part)
    # Naming the experts settles any doubt about other columns, but fails if one has gone.
    for experts in (schema.experts, None):
        with contextlib.suppress(BadInput):
            options: dict[str, Any] = {"experts": experts} | reading
            return read_table(request.table, schema=hints, **options)
    return None


def part_of_time(settings: Settings, request: Request, table: Table) -> Table:
    """Today's table, in the same order, with the time that version 0.1 read."""
    reading: dict[str, Any] = {"time": settings.part_of_time, "order": "any", "outcomes": None}
    reading = request.reading | reading
    again = read_table(request.table, schema=Schema.from_data(settings.schema), **reading)
    return again.take(again.source_rows[table.rows])


@attrs.frozen(eq=False)
class Retiming:
    """`parts` is today's table as `part_of_time` gives it."""

    past: Past
    form: RowFormat
    incoming: Incoming
    parts: Table

    def run(self, plan: Plan, all_new: bool) -> None:
        """Give the ledger, and the rows that waited in it, the whole times that are now known."""
        aside = self.past.data["part_of_time"]
        shown, first_new = np.array(aside["shown"], float), aside["first_new"]
        if not np.isnan(shown).any():
            return
        times = self.incoming.columns["time"]
        last_old = first_new if math.isnan(shown[-1]) else np.nanmax(shown)
        rows = self.incoming.rows(self.form, np.arange(len(times)))
        is_new = ~is_silent(rows)
        if not all_new:
            source = np.flatnonzero(is_new & (times <= last_old))
            entries = self._entries(taken(rows, source), source, is_open=last_old == math.inf)
            shown[entries[entries >= 0]] = times[source[entries >= 0]]
            is_new[source[entries >= 0]] = False
        whole, part = folded(self.incoming.table.time_name), folded(self.parts.time_name)
        if aside["clock"] != LABELS and whole.startswith(part):  # a year never goes back
            is_new &= self._written() >= max(aside["times"])
        latest = np.nanmax(shown, initial=-math.inf)
        first_new = times.min(where=is_new & (times >= latest), initial=first_new)
        end = first_new
        if end == math.inf:
            end = times.max(initial=latest)
            end += (1 + len(shown)) * np.spacing(abs(end))
        self.past.data["part_of_time"] |= {"shown": shown.tolist(), "first_new": first_new}
        self.past.move_to(plan, self.form, _filled(shown, end))

    def _written(self) -> np.ndarray:
        """Each row's time as the ledger would have had it."""
        if self.past.data["part_of_time"]["clock"] != LABELS:
            return Keys.of(self.parts).time
        assert isinstance(self.parts.time, Key)
        return np.array(
            [zlib.crc32(folded(text).encode()) for text in self.parts.time.texts], float
        )

    def _entries(self, rows: Rows, source: np.ndarray, is_open: bool) -> np.ndarray:
        """Each row's entry, or −1. While it `is_open` where the ledger ends, any row may be new."""
        past, written = self.past, self._written()[source]
        held = np.array(past.data["part_of_time"]["times"])
        entries = past.with_same_forecasts(rows, written, held)
        is_found = entries >= 0
        marks = held + 1j * past.fingerprints("forecasts")
        has_twin = is_found & np.isin(marks[entries], np.delete(marks, entries[is_found]))
        if has_twin.any():
            raise self._unclear(source[has_twin], "several of its rows have these forecasts")
        settings = self.form.settings
        has_all = set(settings.present) <= {settings.experts[at] for at in self.incoming.places}
        if is_open and not (has_all or is_found.any()) and held[-1] in written:
            raise self._unclear(source[written == held[-1]], "an expert's column is missing")
        guesses = _by_their_neighbours(entries, past.is_settled())
        fits = np.isin(guesses, np.setdiff1d(np.arange(len(held)), entries))
        fits[fits] = held[guesses[fits]] == written[fits]
        return np.where(fits, guesses, entries)

    def _unclear(self, source: np.ndarray, why: str) -> BadInput:
        return BadInput(
            f"{self.incoming.named(source)}: this could be old or new, as the job's first state "
            f"knew a row only by its {self.form.settings.part_of_time} and its forecasts, and "
            f"{why}. Send the whole table once, or only new rows with --new-rows."
        )


def _by_their_neighbours(entries: np.ndarray, is_settled: np.ndarray) -> np.ndarray:
    """Count on from the rows that were found, for those whose forecasts have been revised.

    After the last of those, a file that only brings a late outcome goes on with new rows.
    """
    found, rows = np.flatnonzero(entries >= 0), np.arange(len(entries))
    if not len(found):
        return entries
    neighbours = found[np.maximum(np.searchsorted(found, rows) - 1, 0)]
    guesses = entries[neighbours] + rows - neighbours
    may_be_old = (rows < found[-1]) | is_settled[entries[found[-1]]]
    return np.where((entries < 0) & may_be_old, guesses, -1)


def _filled(shown: np.ndarray, end: float) -> np.ndarray:
    """Each NaN becomes the number just below the one after it."""
    times = [*shown.tolist(), end]
    for entry in np.flatnonzero(np.isnan(shown))[::-1].tolist():
        times[entry] = math.nextafter(times[entry + 1], -math.inf)
    return np.array(times[:-1])
