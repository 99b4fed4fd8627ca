"""Find the columns that make the time."""

import math
import re
from collections.abc import Iterable

import pyarrow as pa

from arena.tables.cells import dates
from arena.tables.cells.numbers import is_number
from arena.tables.cells.words import TOTAL
from arena.tables.grid.reading import Column

# The largest whole number that a column of each kind can hold. An expert may have such a name too.
PARTS = {"year": 2200, "quarter": 4, "month": 12, "week": 53, "day": 366, "count": math.inf}
PARTS |= {"hour": 25, "short_hour": 25, "half_hour": 50, "interval": 100, "minute": 59}
CALENDARS: dict[tuple[str, ...], str] = {
    ("year", "month", "day"): "{}-{}-{}",
    ("year", "month"): "{}-{}",
    ("year", "week"): "{}-W{}",
    ("year", "quarter"): "{}-Q{}",
    ("year", "day"): "{}-D{}",
}
_DIGITS = r"(19|20)\d\d(0[1-9]|1[0-2])((0[1-9]|[12]\d|3[01])(\d\d){0,3})"
_TIME_OF_DAY = re.compile(r"[\sT](?!0?0:00|12:00(:00)? AM)\d\d?:\d\d")


def time_kind(column: Column) -> str | None:
    """Which part of a time a column holds, if any, going by its first cells and its name."""
    if pa.types.is_temporal(column.cells.type):
        return "dated"
    numbers, kind, is_first = column.numbers, column.kind, column.is_first
    words = [c for c in column.examples if not (is_number(c) or re.match(TOTAL, c))]
    if len(words) >= max(len(numbers), 1):
        if len(words) + len(numbers) <= 2 * sum(map(dates.is_date, words)):
            return "dated"
        if len(words) + len(numbers) <= 2 * sum(dates.clock(cell)[0] >= 0 for cell in words):
            return "clock"
    digits = _DIGITS + "?" if kind in ("date", "time", "month", "count", "id") else _DIGITS
    is_likely = numbers and (is_first or kind or len(numbers) > 2)
    if is_likely and _mostly(re.fullmatch(digits, cell) for cell in numbers):
        return "dated"
    if kind in ("date", "time") or (is_first and kind in ("year", "count")):
        return kind
    if kind == "season":
        return kind if all(re.match(r"\d{4}", cell) for cell in column.examples) else None
    if kind not in PARTS:
        return None
    wholes = (re.fullmatch(r"(\d+)([.,]0+)?", cell) for cell in numbers)
    return kind if _mostly(n and (is_first or int(n[1]) <= PARTS[kind]) for n in wholes) else None


def _mostly(tests: Iterable[object]) -> bool:
    """Not all, because a row of totals may be among the first."""
    results = list(map(bool, tests))
    return sum(results) >= 0.6 * len(results)


def time_columns(kinds: dict[Column, str]) -> list[Column]:
    """The likeliest column for the time, with those that complete it."""

    def merit(column: Column) -> tuple[bool, bool, int]:
        has_clock = any(map(_TIME_OF_DAY.search, column.examples))
        return has_clock, column.kind in ("date", "time"), -column.number

    of_kind = {kinds[column]: column for column in sorted(kinds, key=merit)}

    def among(*wanted: str) -> list[Column]:
        return [of_kind[kind] for kind in wanted if kind in of_kind]

    calendars = (among(*parts) for parts in CALENDARS if set(parts) <= of_kind.keys())
    day = among("dated", "date", "time")[:1] or next(calendars, [])
    if not day:
        parts = among("season", "year", "quarter", "month", "week", "day", "count", "hour")
        are_numbers = all(re.search(r"\d", cell) for c in parts for cell in c.examples)
        return (parts if are_numbers else among("year", "count") or parts[-1:]) or among("clock")
    days = day[0].examples
    if any(map(_TIME_OF_DAY.search, days)):
        return day
    doubtful = among("short_hour", "count", "time")
    sure = among("clock", "hour", "half_hour", "interval")
    clock = [*sure, *(c for c in doubtful if c not in day and _divides(days, c))][:1]
    has_hour = clock and kinds[clock[0]] in ("hour", "short_hour")
    return day + clock + (among("minute", "interval")[:1] if has_hour else [])


def _divides(days: list[str], column: Column) -> bool:
    """Whether a column with a doubtful name tells apart the rows of a day, and is no tally."""
    cells = column.examples
    is_tally = column.kind == "short_hour" and set(cells) <= set("0123")
    are_apart = len(set(zip(days, cells, strict=False))) >= len(days) - 1  # but for the autumn hour
    are_many = len(set(cells)) > 1 and all(re.search(r"\d", cell) for cell in cells)
    return len(set(days)) < len(days) and are_apart and are_many and not is_tally
