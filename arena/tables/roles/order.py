"""Put the rounds of one series oldest first."""

import re

import attrs
import numpy as np

from arena.errors import BadInput
from arena.tables.cells.dates import parse_dates
from arena.tables.grid.reading import Reading
from arena.tables.messages import option
from arena.tables.roles.time_columns import PARTS, time_kind
from arena.tables.table import Key, Table
from arena.tables.texts import coded, first_rows, grouped


def oldest_first(table: Table, reading: Reading) -> Table:
    """Times that turn out to tell no more than the order are left as labels."""
    time, given = table.time, reading.schema.option("order")
    if time is None or time.values is None:
        _check_labels(table, reading)
        return table if table.is_keyed else _as_they_stand(table, reading, reading.schema.order)
    columns = reading.having("time")
    is_part = len(columns) > 1 or columns[0].kind in PARTS.keys() - {"year"}
    may_start_again = time.kind == "numbers" and is_part and given != "any"
    if table.is_keyed:
        _look_for_keys(table, reading, is_grave=True)
    if table.is_keyed and not may_start_again:
        return table
    values = time.values[first_rows(time.codes)] if table.is_keyed else time.values
    steps = np.diff(values if values.dtype == float else values.view(np.int64))
    forward, back = (steps > 0).sum(), (steps < 0).sum()
    starts_again = may_start_again and back == 1 and steps.min() < -1 and values.max() <= 366
    is_mixed = bool(starts_again or (back and forward))
    if table.is_keyed and is_mixed:
        raise BadInput(
            f"{table.path}, column {time.name} starts again or is out of order. Add a column for "
            f"the year or the day, or if it never starts again, use {option('order', 'any')}."
        )
    if table.is_keyed:
        return table
    has_repeats = len(np.unique(values)) < len(table) if is_mixed else not steps.all()
    if has_repeats:
        _look_for_keys(table, reading, is_grave=is_mixed)
    is_sortable = given == "any" or not (given or has_repeats or may_start_again)
    if time.kind == "labels" or (is_mixed and time.kind == "numbers" and not is_sortable):
        table = attrs.evolve(table, time=Key(time.name, time.cells))

    def fault(is_at_fault: np.ndarray, what: str) -> BadInput:
        row = int(is_at_fault.argmax()) + 1
        pair = f"{time.texts[row]!r} comes after {time.texts[row - 1]!r}"
        return BadInput(f"{table.place(row, time.name)}: {pair}, {what}.")

    if not is_mixed:
        shown = "newest-first" if back else "oldest-first" if forward else reading.schema.order
        if given not in (None, shown, "any"):
            advice = option("order", str(shown))
            raise fault(steps != 0, f"so the rows are {shown}, not {given}. Use {advice}")
        return _as_they_stand(table, reading, shown)
    if is_sortable:
        reading.notes.append("The rows were not in order, so they were sorted by their times.")
        return table.take(values.argsort(kind="stable"))
    if not given and time.kind != "numbers":
        advice = f"if the rows are of one series, have them sorted with {option('order', 'any')}"
        against = steps > 0 if back > forward else steps < 0
        raise fault(against, f"out of order, and times repeat. Correct it, or {advice}")
    reading.notes.append("The times are not all in order. No row was moved.")
    return _as_they_stand(table, reading, given)


def _as_they_stand(table: Table, reading: Reading, order: str | None) -> Table:
    reading.settle(order=reading.schema.option("order") or order)
    if order != "newest-first":
        return table
    reading.notes.append("The newest row is first, so the rows were read from the bottom up.")
    return table.take(np.arange(len(table))[::-1])


def _check_labels(table: Table, reading: Reading) -> None:
    """Labels are played in the file's order, unless the years in them say that is backwards."""
    if table.time and len(table) > 1 and not reading.schema.order:
        first, last = table.time.texts[0], table.time.texts[len(table) - 1]
        years = [re.findall(r"(?:19|20)\d\d", label)[:1] for label in (first, last)]
        if years[0] > years[1] > []:
            raise BadInput(
                f"{table.path}, column {table.time.name} runs from {first!r} to {last!r}, which "
                f"are no dates to arena. Use {option('order', 'newest-first', 'oldest-first')}."
            )
        reading.notes.append("The times are neither dates nor numbers, so no row was moved.")


def _look_for_keys(table: Table, reading: Reading, is_grave: bool) -> None:
    """Keys may repeat because a column that was left out holds a series, a model or an issue."""
    time = table.time
    suspects = [column for column, why in reading.left_out.items() if "interval" not in why]
    if not suspects or len(table) != len(reading) or reading.schema.option("order"):
        return
    assert time and time.values is not None
    keys = grouped([key.identity for key in table.keys], len(table))
    count = keys.max(initial=-1) + 1
    outcomes = table.values[:, :1] if table.target is None else table.target
    is_grave |= len(table.names) == 1 and len(np.unique(outcomes)) <= count  # a row for each model
    pooled = f"To play those rows as one series, use {option('order', 'any')}."
    for column in suspects if count < len(table) else ():
        name, (labels, codes) = column.name, coded(column.cells)
        if grouped([keys, codes], len(table)).max() + 1 < len(table):
            continue
        text = f"The times in {time.name} repeat, and {name} tells their rows apart."
        if time_kind(column) == "dated" and not (table.issued or reading.schema.option("time")):
            mean = np.nanmean(parse_dates(column.cells)[:2])
            is_earlier = mean < time.values.astype(float).mean()
            issued = option("issued", name if is_earlier else time.name)
            raise BadInput(f"{table.path}: {text} For a time of issue, use {issued}. {pooled}")
        if len(labels) * max(count / 1.5, 2) <= len(table):  # most labels have every time
            text += f" For a series, use {table.series_option(name)}."
            text += f" For a model, use {option('model', name)}."
            if column.numbers and len(labels) in (24, 25):
                parts = (part.name for part in (*reading.having("time"), column))
                text += f" For the hour, use {option('time', *parts, joiner=' ')}."
            if is_grave:
                raise BadInput(f"{table.path}: {text} {pooled}")
            reading.notes.append(text)
