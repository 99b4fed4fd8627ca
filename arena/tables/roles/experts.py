"""Tell the experts from the columns that could not be forecasts of the target."""

import re

import attrs
import numpy as np

from arena.errors import BadInput
from arena.tables.cells.numbers import ANY_NUMBER, is_mistyped, is_number, parse, parse_all
from arena.tables.cells.words import TRUTHS
from arena.tables.grid.reading import Column, Reading, cells_of
from arena.tables.messages import option
from arena.tables.roles.rows import sums_up
from arena.tables.roles.values import SENTINELS
from arena.tables.texts import as_text, matches

_ENOUGH = 8  # rows, to tell a pattern from chance
# The reasons for which a column may or may not be a forecast.
_NO_SUM = "is named like a total, but is not the others' sum"
_IN_ORDER = "holds whole numbers in order, as ids and dates do"
_WHOLE = "holds whole numbers that do not follow the target, as counts and codes do"
_APART = "is far from the target, and does not follow it"
_ADJUSTED = r"(?i)adj\w*[^\w\n]*close"


def leave_out_by_name(reading: Reading, target: np.ndarray | None, are_assets: bool) -> None:
    """Leave out text, and the free columns that are no experts whatever their numbers are."""
    headings, wanted = "\n".join(column.heading for column in reading.columns), ""
    is_binary = target is not None and all(x in (0, 1) or x != x for x in target[:999].tolist())
    if target is not None and target.dtype != float:
        wanted = ":"
    elif are_assets:  # of a day's several prices, one is played
        wanted = _ADJUSTED if re.search(_ADJUSTED, headings) else r"(?i)\bclose\b"
    wanted = wanted if re.search(wanted, headings) else ""
    for column in reading.free():
        if _is_text(reading, column, is_binary):
            reading.left_out[column] = "text"
        elif column.kind == "bound":
            reading.left_out[column] = "the bounds of an interval"
        elif reading.schema.option("experts") or not re.search(wanted, column.heading):
            reading.left_out[column] = "not among the experts"
        elif len(reading) and headings.strip() and not (column.heading or column.is_first):
            row = parse(column.cells, reading.schema.decimal).argsort()[0]
            what = "is in a column with no name. See that the row has no separator too many. Then "
            advice = f"name the column, or leave it out with {option('ignore', column.name)}."
            raise reading.fault(row, column, what + advice)


def _is_text(reading: Reading, column: Column, is_binary: bool) -> bool:
    cells = [cell for cell in column.examples if cell not in reading.schema.blank]
    numbers = sum(bool(is_number(c)) or (is_binary and c.lower() in TRUTHS) for c in cells)
    if column.kind == "note":
        return not 0 < numbers == len(cells)
    if numbers or not cells or 2 * sum(bool(is_mistyped(cell)) for cell in cells) > len(cells):
        return False
    return matches(as_text(cells_of([column], _sample(reading))[0]), ANY_NUMBER).mean() < 0.02


def _sample(reading: Reading) -> np.ndarray:
    """About a thousand rows, in runs from all over the table."""
    starts = np.arange(0, len(reading), max(128, len(reading) // 8))
    rows = (starts[:, None] + np.arange(128)).ravel()
    return rows[rows < len(reading)]


@attrs.frozen
class _Evidence:
    """What a sample shows of the target, and of the column that comes closest to it."""

    target: np.ndarray
    least_error: float
    has_fractions: bool  # whether the closest column has any
    tolerance: float  # how many times too large or too small a forecast may be
    scatter: float  # an error that most columns have, where the outcomes are too few to go by

    @classmethod
    def of(cls, target: np.ndarray | None, table: np.ndarray) -> "_Evidence | None":
        if target is None or (np.isnan(target).all() and len(table) < 3):
            return None
        if np.isnan(target).all():  # no outcome is known yet, so the consensus stands in
            target = np.array([_median(row) for row in table.T])
        errors = np.nan_to_num([_median(abs(own - target)) for own in table], nan=np.inf)
        known = np.count_nonzero(~np.isnan(target))
        tolerance = 50 if known < _ENOUGH and len(table) < 3 else 10 if known < 3 else 5
        scatter = _median(errors, 0.25) if known < _ENOUGH and len(table) > 4 else 0
        return cls(target, errors.min(), not _is_whole(table[errors.argmin()]), tolerance, scatter)

    def is_far(self, own: np.ndarray) -> bool:
        return _median(abs(own - self.target)) > 3 * self.least_error


def leave_out_by_numbers(reading: Reading, target: np.ndarray | None, keep_derived: bool) -> None:
    """Leave out the free columns of numbers that are plainly no forecasts. Stop if in doubt."""
    schema, free = reading.schema, reading.free()
    if not (free and len(reading)):
        return
    columns, rows = [*free, *reading.having("experts")], _sample(reading)
    table = _tamed(parse_all(cells_of(columns, rows).columns, schema.decimal, schema.blank))
    truth = _tamed(target[rows]) if target is not None and target.dtype == float else None
    is_plain = np.array([column.kind in (None, "value") for column in columns])
    evidence = _Evidence.of(truth, table[is_plain] if is_plain.any() else table)
    has_names = any(column.heading for column in reading.columns)
    for at, column in enumerate(free):
        own, why = table[at], _by_kind(column.kind, table[at], evidence)
        if has_names and len(columns) > 1 and not (why or keep_derived):
            if column.kind in ("mean", "total") or column is free[-1]:
                others = table[is_plain & (np.arange(len(columns)) != at)]
                why = _summary(column.kind, own, others, truth)
            why = why or _counter(own, column.is_first, evidence)
        why = why or (_by_scale(own, evidence) if evidence else "")
        if why in (_NO_SUM, _IN_ORDER, _WHOLE, _APART):
            raise BadInput(
                f"{reading.path}, column {column.name} {why}. Leave it out with "
                f"{option('ignore', column.name)}, or name every expert with "
                f"{option('experts', 'NAME')}."
            )
        if why:
            reading.left_out[column] = f"{why} (--experts overrides that)"


def _median(numbers: np.ndarray, level: float = 0.5) -> float:
    known = np.sort(numbers[~np.isnan(numbers)])
    return float(known[int(level * (len(known) - 1) + 0.5)]) if known.size else np.nan


def _is_whole(numbers: np.ndarray) -> bool:
    return not (np.floor(numbers) < numbers).any()


def _tamed(numbers: np.ndarray) -> np.ndarray:
    """Without what may turn out to be a blank or an error, which should not decide on a column."""
    rising = np.sort(SENTINELS)  # searching them is many times quicker than `np.isin`
    is_sentinel = rising.take(rising.searchsorted(numbers), mode="clip") == numbers
    return np.where(is_sentinel | (abs(numbers) > 1e150), np.nan, numbers)


def _by_kind(kind: str | None, own: np.ndarray, evidence: _Evidence | None) -> str:
    if kind in ("id", "by", "issued", "horizon", "model") and _is_whole(own):
        return "an id or a code"
    if kind == "quantile" or (kind in ("other", "total") and evidence and evidence.is_far(own)):
        return "named as something else, and unlike the target"
    return ""


def _summary(
    kind: str | None, own: np.ndarray, others: np.ndarray, truth: np.ndarray | None
) -> str:
    tables = [others.T] if truth is None else [others.T, np.column_stack([others.T, truth])]
    is_no_accident = len(set(own[(abs(others) > 0).sum(axis=0) > 1])) >= _ENOUGH
    could_be = len(others) > 1 and (is_no_accident or kind in ("mean", "total"))
    if could_be and any(sums_up(own, each, mean=kind == "mean") for each in tables):
        return "an average" if kind == "mean" else "a total"
    return _NO_SUM if kind == "total" and truth is None else ""


def _counter(own: np.ndarray, is_first: bool, evidence: _Evidence | None) -> str:
    """Whole numbers that go in equal steps, as row numbers do, or in cycles, as hours do."""
    steps = np.diff(own)[np.diff(own) != 0]
    if len(steps) < (2 if is_first else _ENOUGH) or not _is_whole(own) or len(set(own)) < 3:
        return ""
    step = _median(steps)
    if evidence is None:
        counts = len(own) > 3 and (steps == step).mean() > 0.99
        counts = counts and (abs(step) == 1 or own.min() >= 1900)
        if not counts and is_first and len(steps) >= _ENOUGH and (steps * step > 0).all():
            return _IN_ORDER
    else:
        is_regular = ((steps == step) | (steps / step < -1)).mean() > 0.9
        counts = is_regular and (steps == step).mean() > 0.6 and evidence.is_far(own)
        counts = counts and not (np.diff(evidence.target) == step).mean() > 0.6
    return "it counts rows or times" if counts else ""


def _by_scale(own: np.ndarray, evidence: _Evidence) -> str:
    known, is_far = ~np.isnan(own + evidence.target), evidence.is_far(own)
    own, truth = own[known], evidence.target[known]
    # Always to say 0 is a usual baseline.
    if not own.any() or (not is_far and truth.min() <= _median(own) <= truth.max()):
        return ""
    if not _is_whole(own) and _median(abs(own - truth)) < 10 * evidence.scatter < np.inf:
        return ""  # a forecast or an outcome may happen to be near 0
    size, true_size = _median(abs(own)), _median(abs(truth))
    is_too_large = size > evidence.tolerance * abs(truth).max() > 0
    is_too_small = evidence.tolerance * _median(abs(own), 0.9) < true_size
    spread = _median(abs(truth - _median(truth))) if len(set(truth)) >= _ENOUGH else np.inf
    if set(truth) == {0, 1} and _median(own) > 1.2 and evidence.least_error < 1:
        return "no probability, and the outcomes are 0 or 1"
    if (is_too_large or is_too_small) and (is_far or _median(abs(own - truth)) > 3 * spread):
        return "on another scale than the target"
    if not (is_far and np.ptp(own) and len(truth) >= _ENOUGH and len(set(truth)) > 2):
        return ""
    ranks = [np.searchsorted(np.sort(numbers), numbers) for numbers in (own, truth)]
    if np.corrcoef(*ranks)[0, 1] > 0.5:
        return ""
    could_be_earlier_outcomes = _is_whole(truth) and true_size / 3 < size < 3 * true_size
    if _is_whole(own) and evidence.has_fractions and not could_be_earlier_outcomes:
        return _WHOLE
    is_apart = _median(own, 0.9) < _median(truth, 0.1) or _median(own, 0.1) > _median(truth, 0.9)
    return _APART if is_apart and not true_size / 2 < size < 2 * true_size else ""
