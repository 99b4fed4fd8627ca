"""Read dates and times of day, as microseconds since 1970 in floats. NaN is no time."""

import contextlib
import functools
import re
from datetime import datetime, timedelta
from math import nan
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arena.tables.cells.bulk import for_each, in_blocks, try_cast
from arena.tables.cells.numbers import is_number
from arena.tables.texts import Arrow, as_text, in_one_piece, matches, to_numpy

MINUTE, HOUR, DAY = 60e6, 3600e6, 86_400e6

_PERIOD_END = r"(?:\s+(?:-|–|to|bis)\s.*|/\d{4}-\d\d-.*|[-–]\d\d\.\d\d\..*|\[.*\])?"
_DAY_AND_CLOCK = rf"^(?P<day>.*?)(?:[\sT,_:]+(?P<clock>\d\d?:[\d:].*?))?{_PERIOD_END}$"
# 2024013123, 20240131T2359Z and 2024-01-31 23 are given their colons.
_COMPACT = r"^(\d{8}|\d{4}-\d\d-\d\d)[T ]?(\d\d)(\d\d)?(\d\d)?(Z?)$", r"\1 \2:\3:\4\5"
_CLOCK = re.compile(
    r"([01]?\d|2[0-4]):(?:([0-5]\d)|(?=:))(?::([0-5]\d(?:[.,]\d+)?)?)?\s*(?:([ap])\.?m\b\.?)?"
    rf"\s*\(?([a-z/_]*)\)?\s*(?:([+-])(\d\d?):?(\d\d)?)?{_PERIOD_END}"
)
_ZONES = {"z utc gmt wet": 0, "bst west cet mez": 1, "cest mesz eet": 2, "eest msk": 3, "jst": 9}
_ZONES |= {"aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "edt": -4, "est cdt": -5}
_ZONES |= {"cst mdt": -6, "mst pdt": -7, "pst": -8}
_OFFSETS = {zone: hours * HOUR for zones, hours in _ZONES.items() for zone in zones.split()}
_FILLERS = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bde\b|[-/.,:'’]"
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_MONTHS = {"jänner": 1, "mrz": 3, "mrt": 3, "marts": 3, "maj": 5, "augusti": 8, "desember": 12} | {
    name[:length]: month
    for names in _MONTH_NAMES
    for month, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
}
# By the shape of a date's words: a year in four digits, another number, or a month's name.
_FORMATS = {"Ynn": "%Y %m %d", "nnY": "%d %m %Y", "nnn": "%d %m %y", "Yn": "%Y %m", "nY": "%m %Y"}
_FORMATS |= {"nBY": "%d %m %Y", "nBn": "%d %m %y", "BnY": "%m %d %Y", "Bnn": "%m %d %y"}
_FORMATS |= {"YBn": "%Y %m %d", "YB": "%Y %m", "BY": "%m %Y", "Bn": "%m %y"}
_FORMATS |= {"Ymn": "%Y m %m", "Ydn": "%Y d %j"}
# Quarters and halves, such as 2024 Q1, 1Q24 and H1 2024: where the letter, part and year stand.
_PARTS_OF_YEARS = dict.fromkeys(["Yqn", "Yhn", "Ysn"], (1, 2, 0))
_PARTS_OF_YEARS |= dict.fromkeys(["qnY", "qnn", "hnY"], (0, 1, 2))
_PARTS_OF_YEARS |= dict.fromkeys(["nqY", "nqn"], (1, 0, 2))


def is_date(cell: str) -> bool:
    """Whether the cell is a date, with or without a time of day, and not a plain number."""
    if len(cell) > 80 or is_number(cell) or not re.search(r"\d", cell):
        return False
    found = re.match(_DAY_AND_CLOCK, re.sub(*_COMPACT, cell))
    return found is not None and not np.isnan(midnights(found["day"])).all()


@functools.lru_cache(maxsize=2**15)
def midnights(text: str) -> tuple[float, float]:
    """The start of a day, week, month or quarter: read day first, and month first."""
    if re.fullmatch(r"[^\W\d]+ \d{1,3}", text):
        return nan, nan  # "May 12" has no year, unlike "May-12"
    spaced = re.sub(r"^(\d{4})(\d\d)(\d\d)?$", r"\1 \2 \3", text.lower())
    words = re.findall(r"\d+|[^\d\s]+", re.sub(_FILLERS, " ", spaced))
    shape = "".join(map(_shape, words))
    words = [str(_MONTHS.get(word, word)) for word in words]
    if shape in _PARTS_OF_YEARS:
        letter, part, year = (words[at] for at in _PARTS_OF_YEARS[shape])
        part, year = (year, part) if len(part) > len(year) else (part, year)  # 24Q1
        month = (int(part) - 1) * (3 if letter == "q" else 6) + 1
        shape, words = "BY" if len(year) == 4 else "Bn", [str(month), year]
    if shape == "Ywn" and int(words[2]) < 54 and 0 < int(words[0]) < 9999:
        first, next_first = (datetime.fromisocalendar(int(words[0]) + n, 1, 1) for n in (0, 1))
        monday = _ticks(first) + 7 * DAY * (int(words[2]) - 1)
        # Other calendars have a week 0 or 53 where ISO has none. Those still keep their order.
        return (min(max(monday, _ticks(first) - DAY), _ticks(next_first) - 2 * DAY),) * 2
    day_first = _parsed(words, shape)
    is_two_way = shape in ("nnY", "nnn")
    return day_first, _parsed([words[1], words[0], words[2]], shape) if is_two_way else day_first


def _shape(word: str) -> str:
    if word.isdecimal():
        return "Y" if len(word) == 4 else "n"
    return "B" if word in _MONTHS else word if word in set("qwmdhs") else "?"


def _parsed(words: list[str], shape: str) -> float:
    with contextlib.suppress(KeyError, ValueError):
        return _ticks(datetime.strptime(" ".join(words), _FORMATS[shape]))
    return nan


def _ticks(moment: datetime) -> float:
    return (moment - datetime(1970, 1, 1)) / timedelta(microseconds=1)


def clock(text: str) -> tuple[float, float]:
    """The time since midnight, and the offset of its zone if it names one."""
    found = _CLOCK.fullmatch(re.sub(r"^(\d\d?) ?(?:h(\d\d)|(?=[ap]\.?m))", r"\1:\2:", text.lower()))
    if not found:
        return nan if text else 0, nan
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    seconds = 60 * int(minute or 0) + float(second.replace(",", ".") or 0)
    ticks = hours * HOUR + round(seconds * 1e6)
    if sign:
        return ticks, int(sign + zone_hours) * HOUR + int(sign + (zone_minutes or "0")) * MINUTE
    return ticks + (zone == "dst"), _OFFSETS.get(zone, nan)  # DST marks the second of two hours


class Moments(NamedTuple):
    """Times before the day and the month are told apart. Each array has an entry for each row."""

    day_first: np.ndarray
    month_first: np.ndarray
    clock: np.ndarray  # the time of day, if it is not in those already
    offset: np.ndarray  # of the zone, or NaN

    @classmethod
    def at(cls, ticks: np.ndarray, offset: np.ndarray | float = nan) -> "Moments":
        return cls(ticks, ticks, *(np.broadcast_to(each, len(ticks)) for each in (0.0, offset)))


def parse_dates(cells: Arrow) -> Moments:
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        wall = _all_ticks(pc.local_timestamp(cells))
        return Moments.at(wall, wall - _all_ticks(cells))
    if pa.types.is_temporal(cells.type):
        return Moments.at(_all_ticks(cells))
    if (plain := try_cast(cells := cells.cast("string"), pa.timestamp("us"))) is not None:
        return Moments.at(_all_ticks(plain))
    blocks = in_blocks(lambda span: _parse_block(in_one_piece(cells[span])), len(cells))
    return Moments(*map(np.concatenate, zip(*blocks, strict=True)))


def _parse_block(cells: Arrow) -> Moments:
    """Arrow reads ISO times. In other spellings, days and times of day repeat, so few are read."""
    if (plain := try_cast(cells, pa.timestamp("us"))) is not None:
        return Moments.at(_all_ticks(plain))
    if (utc := try_cast(cells, pa.timestamp("us", "UTC"))) is not None:
        minutes = try_cast(pc.utf8_slice_codeunits(cells, 0, 16), pa.timestamp("us"))
        if minutes is not None:
            wall = _all_ticks(minutes) + _all_ticks(utc) % MINUTE
            return Moments.at(wall, wall - _all_ticks(utc))
    texts = as_text(cells)
    if matches(texts, _COMPACT[0]).any():
        texts = pc.replace_substring_regex(texts, *_COMPACT)
    days, clocks = pc.extract_regex(texts, _DAY_AND_CLOCK).flatten()
    return Moments(*for_each(days, midnights, 2), *for_each(clocks, clock, 2))


def _all_ticks(instants: Arrow) -> np.ndarray:
    return to_numpy(instants.cast(pa.timestamp("us"), safe=False), np.int64).astype(float)


def from_serials(numbers: np.ndarray) -> np.ndarray | None:
    """Instants, if the numbers are a spreadsheet's days or Unix seconds or milliseconds."""
    present = numbers[~np.isnan(numbers)]
    scales = [(2e4, 7e4, 25_569, 86_400), (5e8, 4e9, 0, 1), (5e11, 4e12, 0, 1e-3)]
    for low, high, epoch, seconds in scales:
        if present.size and low <= present.min() and present.max() <= high:
            digits = 0 if epoch else 3  # a fraction of a day is seldom exact
            return np.round(np.round((numbers - epoch) * seconds, digits) * 1e6)
    return None
