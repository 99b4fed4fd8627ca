"""Tell the experts from the other columns: text, ids, totals and averages. Read the target."""

import difflib
from collections.abc import Sequence

import numpy as np

from arena.errors import BadInput
from arena.tables.numbers import MISTYPED, is_number
from arena.tables.rows import Parsed
from arena.tables.split import Grid
from arena.tables.table import listed, option
from arena.tables.texts import distinct, matches, take
from arena.tables.words import fold, kind_of

MAX_LABEL = 100

_SAMPLE = 1000


def locate(grid: Grid, name: str) -> int:
    """The column that the user means, who may have typed it in another letter case."""
    for spelling in (str.strip, fold):
        found = [i for i, each in enumerate(grid.names) if spelling(each) == spelling(name)]
        if len(found) == 1:
            return found[0]
        if found and name.strip():
            raise _repeated(grid, found[0], found[1])
    if name.isdecimal() and 0 < int(name) <= len(grid.names) and not grid.names[int(name) - 1]:
        return int(name) - 1
    names = [each for each in grid.names if each]
    close = difflib.get_close_matches(name, names, 1)
    raise BadInput(
        f"{grid.path} has no column {name!r}. "
        + (f"Did you mean {close[0]!r}?" if close else f"Its columns are {listed(names)}.")
    )


def check_distinct(grid: Grid, columns: Sequence[int]) -> None:
    seen: dict[str, int] = {}
    for column in columns:
        if (first := seen.setdefault(grid.name(column), column)) != column:
            raise _repeated(grid, first, column)


def _repeated(grid: Grid, first: int, second: int) -> BadInput:
    return BadInput(
        f"{grid.path}: columns {first + 1} and {second + 1} are both named "
        f"{grid.names[first]!r}. Rename one."
    )


def reason_to_skip(
    grid: Grid,
    part: Parsed,
    at: int,
    rows: np.ndarray,
    has_text: bool,
    first: bool,
    has_header: bool,
) -> str | None:
    """Why column `at` of `part` is no expert, going by that column alone. None if it is one."""
    column = part.columns[at]
    name, kind = grid.names[column], kind_of(grid.names[column], first)
    if kind == "id":
        return "an id"
    if name and kind != "note" and not has_text:
        return None
    texts = rows[part.is_text[rows, at]]
    numbers = rows[~np.isnan(part.numbers[rows, at])]
    if not texts.size and not numbers.size:
        return "text" if name else "empty"
    if texts.size and (kind == "note" or not (numbers.size or _mistyped(grid, column, texts))):
        return "text"
    if has_header and not name:
        if first:
            return "an id"
        raise grid.fault(
            (numbers if numbers.size else texts)[0],
            column,
            "is in a column with no name. Name it in the header, or leave it out with "
            f"{option('ignore', grid.name(column))}.",
        )
    return None


def _mistyped(grid: Grid, column: int, texts: np.ndarray) -> bool:
    return 2 * matches(take(grid.columns[column], texts[:_SAMPLE]), MISTYPED).mean() > 1


def not_a_number(grid: Grid, row: int, column: int, decimal: str | None, other: str) -> BadInput:
    """`other` is one more way out."""
    wrong = "." if decimal == "," else ","
    if is_number(grid.cell(row, column), wrong) and wrong in grid.cell(row, column):
        mark = "comma" if decimal == "," else "point"
        what = f"is not a number with a decimal {mark}. Correct it, or use "
        return grid.fault(row, column, f"{what}{option('decimal', wrong)}.")
    return grid.fault(row, column, f"is not a finite number. Correct it or leave it blank{other}.")


def read_target(grid: Grid, part: Parsed, rows: np.ndarray, decimal: str | None) -> np.ndarray:
    """Numbers, or labels if there is no number or the header has a text as `expert:outcome`."""
    (column,) = part.columns
    numbers, texts = part.numbers[rows, 0], rows[part.is_text[rows, 0]]
    if not texts.size:
        return numbers
    outcomes = {fold(name.rpartition(":")[2]) for name in grid.names if ":" in name}
    labels, index = distinct(take(grid.columns[column], rows))
    if outcomes.isdisjoint(map(fold, labels)) or all(map(is_number, outcomes)):
        if not np.isnan(numbers).all() or _mistyped(grid, column, texts):
            raise not_a_number(grid, texts[0], column, decimal, "")
    if (long := np.array([len(label) > MAX_LABEL for label in labels])[index]).any():
        raise grid.fault(rows[long.argmax()], column, f"is over {MAX_LABEL} characters long.")
    return np.array([label.strip() for label in labels])[index]


def derived_columns(
    grid: Grid, columns: list[int], numbers: np.ndarray, outcomes: np.ndarray, notes: list[str]
) -> dict[int, str]:
    """Totals and averages of the other columns, going by the first rounds' `numbers`.

    `outcomes` has the target as its one column, or no column. A total may take it in.
    """
    kinds = [kind_of(grid.names[column]) for column in columns]
    plain = np.array([kind not in ("total", "mean") for kind in kinds], bool)
    found = {}
    for at, (column, kind) in enumerate(zip(columns, kinds, strict=True)):
        if plain[at] and (at != len(columns) - 1 or not grid.names[column]):
            continue
        own, others = numbers[:, at], numbers[:, plain & (np.arange(len(columns)) != at)]
        agrees = any(
            _agrees(own, each, kind == "mean") for each in (others, np.hstack([others, outcomes]))
        )
        if plain[at]:  # by its numbers alone, so it must be no accident
            if agrees and len(set(own[(np.abs(others) > 0).sum(axis=1) > 1])) >= 8:
                found[column] = "a total"
        elif agrees:
            found[column] = "an average" if kind == "mean" else "a total"
        elif kind == "mean":
            notes.append(f"Took {grid.name(column)} as an expert: it is not the others' average.")
        else:
            raise _in_doubt(grid, column, "is named like a total, but is not the others' sum")
    return found


def _agrees(own: np.ndarray, others: np.ndarray, mean: bool) -> bool:
    counts = (~np.isnan(others)).sum(axis=1)
    rows = ~np.isnan(own) & (counts > 0)
    own, others, counts = own[rows], others[rows], counts[rows]
    with np.errstate(all="ignore"):
        # Each cell may have been rounded to the digits that the column shows.
        digits = next((d for d in range(9) if (own.round(d) == own).all()), 9)
        rounding = 10.0**-digits * (1 if mean else (counts + 1) / 2)
        expected = np.nansum(others, axis=1) / (counts if mean else 1)
        slack = np.minimum(rounding, 0.05 * np.abs(own).max(initial=0)) + 1e-9 * np.abs(own)
        return others.shape[1] > 1 and bool((np.abs(own - expected) <= slack).all())


def counting_column(grid: Grid, columns: list[int], numbers: np.ndarray, first: int) -> int | None:
    """A column that counts the rows, whatever its name. It must be the only one that is sorted.

    `numbers` holds the first rounds, and may have more columns than `columns` names.
    """
    if len(numbers) < 4 or len(columns) < 2:
        return None
    with np.errstate(all="ignore"):
        steps = np.diff(numbers, axis=0)
        whole = (numbers % 1 == 0).all(axis=0)
    is_sorted = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)) & steps.any(axis=0)
    found = np.flatnonzero(is_sorted & whole)
    if len(found) != 1 or found[0] >= len(columns):
        return None
    at = found[0]
    column, step = columns[at], np.abs(steps[:, at])
    like_years = numbers[:, at].min() >= 1900
    if (step == 1).all() and (column == first or len(numbers) >= 10):
        return column
    if column == first and is_sorted.sum() == 1:
        if like_years and (step == step[0]).all():
            return column
        if np.count_nonzero(step) >= (5 if like_years else 9):
            raise _in_doubt(grid, column, "holds whole numbers in order, as ids and dates do")
    return None


def _in_doubt(grid: Grid, column: int, why: str) -> BadInput:
    name = grid.name(column)
    return BadInput(
        f"{grid.path}, column {name} {why}. Leave it out with {option('ignore', name)}, "
        f"or name every expert with {option('experts', 'NAME')}."
    )
