"""Find a file's tables and the names of their columns."""

import itertools
from collections import Counter

import numpy as np

from arena.errors import BadInput
from arena.tables.cells.numbers import is_mistyped, is_number
from arena.tables.cells.words import kind_of
from arena.tables.grid.grid import Row, as_rows, is_value, is_word, without_numbers
from arena.tables.messages import listed, option, place, rows_named
from arena.tables.names import folded
from arena.tables.schema import Schema
from arena.tables.texts import Arrow
from arena.wording import count


def find_table(
    path: str, cells: Arrow, schema: Schema, needs_names: bool, notes: list[str]
) -> tuple[Row, slice, slice]:
    """The names of the table that is meant, the rows that hold them, and the rows under them."""
    head = as_rows(cells[: min(200, 12 + 20_000 // max(cells.num_columns, 1))])
    if not any(map(any, head)):
        raise BadInput(f"{path} is empty.")
    asked = {folded(name) for name in filter(None, (schema.target, *schema.experts))}
    given = [int(row) - 1 if row.isdecimal() else -1 for row in schema.option("header_row") or ()]
    if not all(0 <= row < len(cells) for row in given):
        raise BadInput(f"{path} has no row {listed(schema.header_row)} to be its header.")
    top, has_names = (min(given), True) if given else _find_header(head, asked, needs_names)
    if needs_names and not has_names:
        raise BadInput(
            f"{place(path, top + 1)} holds values, with no names above them. Add a row that "
            f"names each column, or take it as names with {option('header_row', str(top + 1))}."
        )
    headers = _headers(cells, top) if has_names else {top: []}
    tops = [*headers, len(cells)]
    at = 0 if given and not schema.table else _choose(path, headers, schema.table, asked)
    top, end = (top, len(cells)) if at is None else tops[at : at + 2]
    names, top, start = _names(cells, top, given) if has_names else ([], top, top)
    if above := [i + 1 for i, row in enumerate(head[:top]) if any(row)]:
        notes.append(f"Skipped {rows_named(above)}, above the table.")
    if end < len(cells):
        notes.append(f"Stopped at row {end + 1}, where another table starts.")
    return names, slice(top, start), slice(start, max(start, end))


def _row(cells: Arrow, index: int) -> Row:
    return as_rows(cells.slice(index, 1))[0]


def _width(row: Row) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def _find_header(rows: list[Row], asked: set[str], needs_names: bool) -> tuple[int, bool]:
    """The table's first row, from 0, and whether it holds names. `asked` are names to expect."""
    filled = [i for i, row in enumerate(rows) if any(row)]
    is_narrow = all(sum(map(bool, rows[i])) == 1 for i in filled)

    def is_asked_for(i: int) -> bool:
        return any(folded(cell) in asked and (needs_names or is_word(cell)) for cell in rows[i])

    def is_data(i: int) -> bool:  # titles and lines such as "Exported,2024-01-31" are not
        cells = list(filter(None, rows[i]))
        starts_with_value = is_value(cells[0]) and (is_narrow or len(cells) > 1)
        return starts_with_value or sum(map(is_value, cells)) >= 2

    def likeness(i: int) -> tuple[int, ...]:
        words = set(filter(is_word, rows[i]))
        has_time = any(kind_of(word) in ("date", "time", "year", "count") for word in words)
        is_set_apart = i > 0 and not any(rows[i - 1]) and rows[i] not in rows[:i]
        is_comment = rows[i][0].startswith("# ")
        return is_asked_for(i), not is_comment, len(words) + has_time, is_set_apart, -i

    earliest = next(filter(is_asked_for, filled), 0) if asked else 0
    start = next((i for i in filled if i >= earliest and is_data(i)), len(rows))
    width = max(map(_width, rows[start : start + 1] or rows))
    wide = [i for i in filled if i < start and (2 * _width(rows[i]) > width or is_asked_for(i))]
    best = max(wide, key=likeness, default=min(start, filled[-1]))
    below = next((rows[i] for i in filled if i > start), [])
    if start < len(rows) and _names_among_numbers(rows[start], below, needs_names):
        return max(best, start, key=lambda i: (is_asked_for(i), _width(rows[i]), -i)), True
    return best, best < start or is_asked_for(best)


def _names_among_numbers(row: Row, below: Row, needs_names: bool) -> bool:
    """Whether a row with numbers in it is a header, as with quantiles or numbered experts."""
    row = row[: _width(row)]
    if kind_of(row[0], first=True) if row[0] else all(row[1:]) and below and below[0]:
        return True
    over_values = sum(is_word(a) and is_value(b) for a, b in zip(row, below, strict=False))
    is_numbered = len(row) > 2 and any(row == [str(i + n) for i in range(len(row))] for n in (0, 1))
    # Where names are optional, one word among numbers may be a typo.
    return (is_numbered or over_values > 0) if needs_names else 2 * over_values > len(row)


def _headers(cells: Arrow, top: int) -> dict[int, Row]:
    """Each table's header. One that only repeats the last, with no title or gap, starts none."""
    rows, names = without_numbers(cells), _row(cells, top)
    headers = {top: names}
    first_data = next(i for i in itertools.count(top + 1) if i not in rows)
    runs: dict[int, list[int]] = {}  # the rows of several cells, by the next row that has numbers
    for index in reversed(rows):
        if index + 1 not in rows:
            below = index + 1
        if first_data < index and below < len(cells) and sum(map(bool, rows[index])) > 1:
            runs.setdefault(below, []).append(index)
    for below, run in reversed(runs.items()):
        words = {i: {c for c in rows[i] if is_word(c) and not is_mistyped(c)} for i in run}
        at = max(words, key=lambda i: (len(words[i] & set(names)), len(words[i])))
        is_new = at - 1 in rows or (rows[at] != names and len(words[at] & set(names)) > 1)
        if is_new and len(words[at]) > 1 and not any(map(is_value, rows[at])):
            pairs = zip(rows[at], _row(cells, below), strict=True)
            if any(name in words[at] and is_number(cell) for name, cell in pairs):
                headers[at] = names = rows[at]
    return headers


def _choose(path: str, headers: dict[int, Row], given: str | None, asked: set[str]) -> int | None:
    """The index of the table to read, or None for all of them as one."""
    if len(headers) == 1 and given in (None, "1", "all"):
        return 0
    tables = {str(at): tuple(map(folded, names)) for at, names in enumerate(headers.values(), 1)}
    whole = ["all"] if len(set(tables.values())) == 1 else []
    if given in [*tables, *whole]:
        return None if given == "all" else int(given) - 1
    fitting = [number for number, names in tables.items() if asked & set(names)] or list(tables)
    raise BadInput(
        f"{path} has {count(len(tables), 'table')}, starting in "
        f"{rows_named([top + 1 for top in headers])}. "
        f"Choose with {option('table', *fitting[:8], *whole)}."
    )


def _names(cells: Arrow, top: int, given: list[int]) -> tuple[Row, int, int]:
    """The names, their first row and the row after them. A second row completes repeated ones."""
    if given:
        return _joined([_row(cells, row) for row in sorted(given)]), top, max(given) + 1
    names = _row(cells, top)
    for first in (top, max(top - 1, 0)) if _has_repeats(names) else ():
        rows = as_rows(cells[first : first + 3])
        joined = _joined(rows[:2])
        if len(rows) > 1 and not any(map(is_value, rows[0] + rows[1])) and not _has_repeats(joined):
            counts, pairs = Counter(names), zip(names, joined, strict=True)
            names = [name if name and counts[name] == 1 else both for name, both in pairs]
            if len(rows) == 3 and _width(rows[2]) == 1 and is_word(rows[2][0]):
                return [rows[2][0], *names[1:]], first, first + 3  # pandas names its index there
            return names, first, first + 2
    return names, top, top + 1


def _has_repeats(names: Row) -> bool:
    return len(set(filter(None, names))) < sum(map(bool, names))


def _joined(rows: list[Row]) -> Row:
    """A name in an upper row also stands over the empty cells to its right."""
    names, uppers = [], [""] * (len(rows) - 1)
    for *own, lowest in zip(*rows, strict=True):
        uppers = [cell or left for cell, left in zip(own, uppers, strict=True)]
        names.append(" ".join(dict.fromkeys(filter(None, [*uppers, lowest] if lowest else own))))
    return names


def aligned(names: Row, body: Arrow, widths: np.ndarray) -> Row:
    """numpy.savetxt starts its header with a #, and R's has no cell above the row names."""
    if len(body) and names[0] == "#" and widths[0] == len(names) - 1:
        return names[1:]
    rows = list(filter(any, as_rows(body[:30])))
    if set(map(_width, rows)) != {len(names) + 1}:
        return names
    labels = [row[0] for row in rows]
    are_numbered = all(map(str.isdecimal, labels)) and labels == sorted(set(labels), key=int)
    are_named = not any(map(is_number, labels)) and not kind_of(names[0])
    return ["", *names] if are_numbered or are_named else names
