"""Read a time from the columns that make it."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np
import pyarrow.compute as pc

from arena.errors import BadInput
from arena.tables.cells import dates
from arena.tables.cells.bulk import contains, for_each
from arena.tables.cells.dates import DAY, HOUR, MINUTE, Moments, from_serials
from arena.tables.cells.numbers import parse
from arena.tables.grid.reading import Column, Reading
from arena.tables.messages import option
from arena.tables.roles.time_columns import CALENDARS, PARTS, time_kind
from arena.tables.schema import DATES
from arena.tables.table import Key
from arena.tables.texts import Arrow, as_text, first_rows, from_strings, grouped
from arena.tables.write import unescaped

_UNITS = {"minute": MINUTE, "half_hour": 30 * MINUTE, "interval": 15 * MINUTE, "count": 15 * MINUTE}


def as_written(reading: Reading, columns: Sequence[Column]) -> Arrow:
    """The cells of one column, or those of several joined by spaces."""
    cells = columns[0].cells
    if len(columns) > 1:
        parts = [as_text(column.cells) for column in columns]
        cells = pc.binary_join_element_wise(*parts, from_strings([" "])[0])
    is_escaped = not reading.is_frame and contains(cells, b"'")
    return from_strings(map(unescaped, as_text(cells).to_pylist())) if is_escaped else cells


def read_parts(reading: Reading, columns: Sequence[Column]) -> Moments | np.ndarray | None:
    """Dates, or plain numbers, or None for labels."""
    kinds = {column: time_kind(column) or column.kind for column in columns}
    of_kind = {kind: column for column, kind in reversed(kinds.items())}
    calendar = next((parts for parts in CALENDARS if set(parts) <= of_kind.keys()), ())
    if "dated" in of_kind:
        used, moments = [of_kind["dated"]], dates.parse_dates(of_kind["dated"].cells)
    elif calendar:
        used = [of_kind[kind] for kind in calendar]
        read_day = functools.partial(_calendar_day, calendar=calendar)
        moments = Moments.at(for_each(as_written(reading, used), read_day)[0])
    else:
        used, numbers = [columns[0]], _numbers(columns[0])
        if numbers is None or kinds[used[0]] in PARTS or (days := from_serials(numbers)) is None:
            return _compound(columns) if len(columns) > 1 else numbers
        moments = Moments.at(days)
    for column in columns:
        if column not in used:
            is_hhmm = any(re.fullmatch(r"\d{3,4}", cell) for cell in column.examples)
            kind = "hhmm" if is_hhmm and kinds[column] == "time" else kinds[column]
            clock = for_each(column.cells, functools.partial(_time_of_day, kind=kind))[0]
            moments = moments._replace(clock=moments.clock + clock)
    return moments


def is_known(parts: Moments | np.ndarray) -> np.ndarray:
    if isinstance(parts, Moments):
        return ~(np.isnan(parts.day_first) & np.isnan(parts.month_first))
    return ~np.isnan(parts)


def _calendar_day(text: str, calendar: tuple[str, ...]) -> float:
    fields = re.sub(r"(?i)[.,]0+\b|\b[qwm](?=\d)", "", text).split()
    day = CALENDARS[calendar].format(*fields) if len(fields) == len(calendar) else ""
    return dates.midnights(day)[0]


def _numbers(column: Column) -> np.ndarray | None:
    if 2 * len(column.numbers) < len(column.examples):
        return None
    has_comma = any(re.fullmatch(r"\d+,(\d\d?|\d{4,})", cell) for cell in column.numbers)
    numbers = parse(column.cells, "," if has_comma else ".")
    return np.where(np.isinf(numbers), np.nan, numbers)


def _compound(columns: Sequence[Column]) -> np.ndarray | None:
    """Numbers that keep the order of such pairs as a season and a round, or a day and an hour."""
    numbers = np.zeros(1)
    for column in columns:
        part = for_each(column.cells, lambda text: [*re.findall(r"\d+", text), np.nan][0])
        numbers = numbers * 10 ** (15 // len(columns)) + part[0]
    return numbers if 2 * np.isnan(numbers).sum() <= numbers.size else None


def _time_of_day(text: str, kind: str | None) -> float:
    start = re.split(r"\s*[-–]", text)[0]
    if kind == "clock":
        return dates.clock(start)[0]
    if kind == "time" and re.fullmatch(r"0\.\d+", start):  # a spreadsheet's fraction of a day
        return round(float(start) * 86_400) * 1e6
    found = re.fullmatch(r"(?i)(?:he?)? ?(\d{1,4})(?:[.,]0+|[abh*])?", start)
    number = int(found[1]) if found else np.nan
    if kind == "hhmm":
        return number // 100 * HOUR + number % 100 * MINUTE
    return number * _UNITS.get(kind or "", HOUR)


def time_key(
    reading: Reading, columns: list[Column], parts: Moments | np.ndarray | None, is_exact: bool
) -> Key:
    """Unless it `is_exact`, dates that read in two ways may stay labels if their order is clear."""
    key = Key(" ".join(c.heading or "time" for c in columns), as_written(reading, columns))
    if parts is None:
        return key
    if not isinstance(parts, Moments):
        _check_known(reading, columns, parts)
        return attrs.evolve(key, values=parts, local=parts, kind="numbers")
    choice = _day_or_month_first(reading, columns[0], parts, is_exact)
    days, clock = parts[choice or 0], parts.clock
    local = ticks = days + clock if clock.any() else days
    _check_known(reading, columns, ticks)
    if clock.max(initial=0) >= DAY:  # 24:00 and a 25th hour belong to the day that they end
        local = days + np.minimum(clock, DAY - 1)
        ticks = days + np.minimum(clock, DAY + np.ceil((clock - DAY) / MINUTE).clip(0))
    # Offsets that vary by the hour are the ends of periods, as in 01:00-02:00.
    has_zone = 0 < len(set(parts.offset[:48])) < 5 and not np.isnan(parts.offset).any()
    values = _instants(ticks - parts.offset if has_zone else ticks)
    local = _instants(local) if has_zone or local is not ticks else values
    kind = "labels" if choice is None else "dates with a zone" if has_zone else "dates"
    return attrs.evolve(key, values=values, local=local, kind=kind)


def _instants(ticks: np.ndarray) -> np.ndarray:
    return ticks.astype(np.int64).view("datetime64[us]")


def _check_known(reading: Reading, columns: list[Column], times: np.ndarray) -> None:
    if (is_unknown := np.isnan(times)).any():
        row = int(is_unknown.argmax())
        rest = "".join(f"with {column.cell(row)!r} " for column in columns[1:])
        what = "is not a time like the others. Correct it, or delete the row."
        if is_unknown.all():
            what = "is not a time that arena can read. Write times as 2024-01-31 23:59."
        raise reading.fault(row, columns[0], rest + what)


def _day_or_month_first(
    reading: Reading, column: Column, moments: Moments, is_exact: bool
) -> int | None:
    """An index into DATES, or None if only the order matters and both readings give the same."""
    readings, known = moments[:2], is_known(moments)
    differ = known & (readings[0] != readings[1])
    misses = np.array([known & np.isnan(days) for days in readings])
    if differ.any() and not reading.schema.option("dates"):
        if misses[0].sum() != misses[1].sum():
            reading.settle(dates=DATES[misses.sum(axis=1).argmin()])
        elif re.search(r"\d\. ?\d+\.", column.cell(int(differ.argmax()))):
            reading.settle(dates=DATES[0])  # 01.02.2024 is how those who put the day first write
        elif not reading.schema.dates:
            if not is_exact and np.array_equal(*np.argsort(readings, kind="stable")):
                return None
            what = f"could have the day or the month first. Choose with {option('dates', *DATES)}."
            raise reading.fault(differ.argmax(), column, what)
    choice = DATES.index(reading.schema.dates or DATES[0])
    if misses[choice].any():
        advice = f"Correct it, or use {option('dates', DATES[1 - choice])}."
        raise reading.fault(
            misses[choice].argmax(), column, f"is not a {DATES[choice]} date. {advice}"
        )
    return choice


def with_autumn_hours_apart(time: Key, others: Sequence[Key]) -> Key:
    """Clocks show an hour twice when summer time ends. Put its second pass after its first."""
    assert time.values is not None
    ticks = time.values.view(np.int64)
    since_thursday = ticks % int(7 * DAY)  # when 1970 began
    from_hour, to_hour = int(3 * DAY + HOUR), int(3 * DAY + 4 * HOUR)  # of a Sunday
    rows = np.flatnonzero((since_thursday >= from_hour) & (since_thursday < to_hour))
    months = time.values[rows].astype("datetime64[M]").astype(int) % 12 + 1
    rows = rows[np.isin(months, (3, 4, 9, 10, 11))]  # autumn, south or north
    rows = rows[::-1] if rows.size and ticks[0] > ticks[-1] else rows
    nights = grouped([ticks[rows] // int(DAY), *(key.identity[rows] for key in others)], len(rows))
    is_repeat = np.ones(len(rows), bool)
    is_repeat[first_rows(grouped([nights, ticks[rows] // 1000], len(rows)))] = False
    repeats = defaultdict(list)
    for night, row in zip(nights[is_repeat], rows[is_repeat], strict=True):
        repeats[night].append(row)
    ticks = ticks.copy() if repeats else ticks
    for again in repeats.values():
        if len(set(ticks[again])) == len(again) and np.ptp(ticks[again]) < HOUR:
            ticks[again] = ticks[again].max() // 1000 * 1000 + np.arange(1, len(again) + 1)
    return attrs.evolve(time, values=ticks.view(time.values.dtype))


def check_alike(one: Key, other: Key) -> None:
    if one.kind != other.kind and len(one.cells):
        raise BadInput(
            f"The times in {one.name} are {one.kind}, but those in {other.name} are {other.kind}. "
            "Write both in the same way."
        )
