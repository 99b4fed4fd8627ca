"""Read the columns of numbers: their decimal mark, their blanks, and any cell that is neither."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from arena.errors import BadInput
from arena.tables.cells.bulk import contains, end_to_end, in_blocks
from arena.tables.cells.numbers import NUMBER, is_mistyped, is_number, parse_all
from arena.tables.grid.reading import Column, Reading
from arena.tables.messages import listed, option
from arena.tables.texts import matches

_NINES = [float(f"{'9' * whole}.{'9' * more}") for whole in range(2, 10) for more in range(4)]
SENTINELS = [-number for number in _NINES] + [number for number in _NINES if number > 100]


def settle_decimal(reading: Reading, columns: Sequence[Column]) -> None:
    """Take the decimal mark that these columns show, or else the earlier one."""
    if reading.schema.option("decimal"):
        return
    columns = [column for column in columns if column.cells.type == pa.string()]
    for rows in (min(30, len(reading)), len(reading)):
        marked = [column for column in columns if contains(column.cells[:rows], b".", b",")]
        cells = end_to_end(column.cells[:rows] for column in marked)
        point, comma = (matches(cells, NUMBER[mark]) for mark in ".,")
        if reading.schema.separator == "," or reading.widths is None:  # 1.234 is a decimal
            comma = comma & ~(point & matches(cells, r"\."))
        if (point != comma).any():
            reading.settle(decimal="." if point.sum() >= comma.sum() else ",")
            return
    if not reading.schema.decimal and (is_doubtful := point & matches(cells, "[.,]")).any():
        at, row = divmod(is_doubtful.argmax(), rows)
        what = "could have a decimal mark or a thousands separator. Give the decimal mark with"
        raise reading.fault(row, marked[at], f"{what} {option('decimal', *'.,')}.")


def read_numbers(reading: Reading, columns: Sequence[Column]) -> np.ndarray:
    """(rows, columns) floats. Text that is no blank is refused."""
    numbers, schema = np.empty((len(reading), len(columns))), reading.schema

    def fill(span: slice) -> np.bool_:
        block = parse_all(
            [column.cells[span] for column in columns], schema.decimal, schema.blank
        ).T
        numbers[span] = block
        return np.isinf(block).any()

    if columns and any(in_blocks(fill, len(reading), len(columns))):
        row, at = divmod(int(np.isinf(numbers).argmax()), len(columns))
        raise _not_a_number(reading, row, columns[at])
    return numbers


def _not_a_number(reading: Reading, row: int, column: Column) -> BadInput:
    cell, wrong = column.cell(row), "." if reading.schema.decimal == "," else ","
    if is_number(cell) and wrong in cell:
        what = f"is not a number with a decimal {'comma' if wrong == '.' else 'point'}"
        advice = f", or use {option('decimal', wrong)}" if reading.schema.option("decimal") else ""
        return reading.fault(row, column, f"{what}. Correct it{advice}.")
    advice = "Correct it"
    if cell.startswith("#") or not (is_mistyped(cell) or re.search(r"\d", cell)):
        advice += f", or if it stands for no value, say so with {option('blank', cell[:50])}"
    if reading.roles.get(column, "experts") == "experts":
        advice += f", or leave the column out with {option('ignore', column.name)}"
    return reading.fault(row, column, f"is not a finite number. {advice}.")


def blank_out(reading: Reading, *arrays: np.ndarray | None) -> None:
    """Make NaN of the numbers that the schema calls blanks, and of any far-off one such as −999."""
    tables = [each for each in arrays if each is not None and each.dtype == float]
    blank = reading.schema.blank
    known = [float(x.replace(",", ".")) for x in blank if re.fullmatch(r"[-+]?\d+([.,]\d+)?", x)]
    found = [] if "none" in blank else _far_off(tables, known)
    taken: set[float] = set()
    for table in tables if known or found else ():
        are_blank = np.isin(table, known + found)
        taken.update(np.unique(table[are_blank]))
        table[are_blank] = np.nan
    reading.settle(blank=(*blank, *(f"{number:.12g}" for number in found)))
    unasked = taken.difference(known) if reading.schema.option("blank") else taken
    if texts := [f"{number:.12g}" for number in sorted(unasked)]:
        advice = f"If it is a real value, use {option('blank', 'none')}."
        reading.notes.append(f"Took {listed(texts)} as a blank. {advice}")


def _far_off(tables: list[np.ndarray], known: list[float]) -> list[float]:
    """The sentinels at either end of the numbers, to which no other number comes halfway."""
    found = []
    for extreme, sign in ((np.fmin, -1), (np.fmax, 1)):
        suspects: list[float] = []
        while True:
            rest = [t[~np.isin(t, known + suspects)] if known or suspects else t for t in tables]
            end = float(extreme.reduce([extreme.reduce(t, None, initial=np.nan) for t in rest]))
            if end not in SENTINELS or end * sign < 0:
                break
            suspects.append(end)
        found += [number for number in suspects if abs(number) > 2 * sign * end]
    return found
