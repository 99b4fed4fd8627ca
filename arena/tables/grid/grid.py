"""The rows of an Arrow table of cells. A file's cells are text, with null for an empty one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arena.tables.cells.bulk import end_to_end
from arena.tables.cells.dates import is_date
from arena.tables.cells.numbers import ANY_NUMBER, USUAL_BLANKS, is_number
from arena.tables.cells.words import TRUTHS, is_blank
from arena.tables.texts import Arrow, as_text, from_numbers, in_one_piece, matches, take, to_numpy

Row = list[str]
_IS_DIGIT = np.array([bytes([code]).isdigit() for code in range(256)])
_EMPTY: Row = []
_FEW = 20  # rows, which are quicker to look at one by one


def is_value(cell: str) -> bool:
    return bool(is_number(cell)) or cell.lower() in TRUTHS or is_date(cell)


def is_word(cell: str) -> bool:
    return not (is_blank(cell) or is_value(cell))


def as_table(columns: list[Arrow]) -> Arrow:
    return pa.Table.from_arrays(columns, list(map(str, range(len(columns)))))


def take_rows(cells: Arrow, rows: np.ndarray) -> Arrow:
    """A few long runs of rows are taken with no copy."""
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    if len(starts) > 50:
        return cells.take(from_numbers(rows))
    runs = map(cells.slice, rows[starts], np.diff(starts, append=len(rows)))
    return pa.concat_tables([*runs] or [cells.slice(0, 0)])


def as_rows(cells: Arrow) -> list[Row]:
    texts = as_text(in_one_piece(end_to_end(cells.columns))).to_pylist()
    return [texts[row :: len(cells)] for row in range(len(cells))]


def filled_rows(cells: Arrow, rows: np.ndarray) -> dict[int, Row]:
    """Those of the rows that have any text, by their indices."""
    has_cell = np.any([to_numpy(column.is_valid(), bool) for column in take_rows(cells, rows)], 0)
    pairs = zip(rows[has_cell].tolist(), as_rows(take_rows(cells, rows[has_cell])), strict=True)
    return {index: row for index, row in pairs if any(row)}


def without_numbers(cells: Arrow) -> dict[int, Row]:
    """The rows with no number, by their indices. Any with a date, or NA twice, may be missing."""
    columns = [column for column in cells.columns if column.null_count < len(cells)]
    rows = np.arange(len(cells))
    for column in columns[-1:] + columns[:1] if len(rows) > _FEW else ():  # the quick test is first
        rows = rows[~look_like_values(take(column, rows))]
    blanks = np.zeros(len(cells), np.int8)
    for column in reversed(columns):
        if len(rows) > _FEW:
            own = take(column, rows)
            blanks[rows] += to_numpy(pc.is_in(own, USUAL_BLANKS), bool)
            rows = rows[~matches(own, ANY_NUMBER) & (blanks[rows] < 2)]
    found = dict.fromkeys(rows.tolist(), _EMPTY) | filled_rows(cells, rows)
    return {index: row for index, row in found.items() if not any(map(is_number, row))}


def look_like_values(cells: Arrow) -> np.ndarray:
    """Which cells start with a digit or a sign, and end with a digit. A pattern is slower."""
    cells = in_one_piece(cells)
    offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
    raw = np.frombuffer(cells.buffers()[2] or b" ", np.uint8)
    first, last = raw.take(offsets[:-1], mode="clip"), raw.take(offsets[1:] - 1, mode="clip")
    is_filled = offsets[1:] > offsets[:-1]
    return is_filled & ((first == ord("-")) | _IS_DIGIT[first]) & _IS_DIGIT[last]
