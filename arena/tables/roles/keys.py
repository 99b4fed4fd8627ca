"""Read what tells the rounds apart, and their outcomes."""

import numpy as np

from arena.errors import BadInput
from arena.tables.cells.dates import Moments
from arena.tables.cells.numbers import is_mistyped, is_number, parse
from arena.tables.cells.words import TRUTHS, is_blank
from arena.tables.grid.reading import Column, Reading
from arena.tables.messages import option
from arena.tables.names import folded
from arena.tables.roles import times
from arena.tables.roles.rows import classes_in, find_rounds
from arena.tables.roles.values import read_numbers, settle_decimal
from arena.tables.table import Key, Table
from arena.tables.texts import distinct
from arena.tables.write import unescaped

MAX_LABEL = 100


def read_rounds(reading: Reading, is_exact: bool, keep_derived: bool) -> Table:
    """A table with keys and a target, and no experts yet. `reading` loses its other rows."""
    columns = reading.having("time")
    parts = times.read_parts(reading, columns) if columns else None
    settle_decimal(reading, reading.having("target", "experts", "value") + reading.free())
    has_time = None if parts is None else times.is_known(parts)
    is_round = find_rounds(reading, has_time, keep_derived)
    rows = source_rows = np.arange(len(reading), dtype=np.int32)
    if not is_round.all():
        rows, source_rows = rows[is_round], np.where(is_round, is_round.cumsum() - 1, -1)
        reading.keep(rows)
        if isinstance(parts, Moments):
            parts = Moments(*(part[rows] for part in parts))
        elif parts is not None:
            parts = parts[rows]
    by = tuple(label_key(reading, column, "series") for column in reading.having("by"))
    horizon, quantile = (_number_key(reading, role) for role in ("horizon", "quantile"))
    is_exact = is_exact or bool(reading.having("by", "issued", "horizon", "quantile"))
    time, issued = times.time_key(reading, columns, parts, is_exact) if columns else None, None
    if (columns := reading.having("issued")) and time:
        issued = times.time_key(reading, columns, times.read_parts(reading, columns), True)
        times.check_alike(issued, time)
        is_later = issued.identity > time.identity if issued.values is not None else np.zeros(0)
        if is_later.size and is_later.all() and not (reading.schema.issued or horizon):
            raise BadInput(
                f"{reading.path}: {issued.name} is named like a time of issue, but comes after "
                f"{time.name}. If it is the other way round, use {option('issued', time.name)}."
            )
    if time and time.kind == "dates":
        models = reading.having("model") or [c for c in reading.free() if c.kind == "model"]
        others = [*by, issued, horizon, quantile, *(Key("", c.cells) for c in models)]
        time = times.with_autumn_hours_apart(time, list(filter(None, others)))
    targets = reading.having("target")
    return Table(
        path=reading.path,
        values=np.empty((len(reading), 0)),
        lines=reading.lines,
        rows=rows,
        source_rows=source_rows,
        schema=reading.schema,
        target=_target(reading, targets[0]) if targets else None,
        by=by,
        issued=issued,
        time=time,
        horizon=horizon,
        quantile=quantile,
    )


def label_key(reading: Reading, column: Column, noun: str) -> Key:
    key = Key(column.name, times.as_written(reading, [column]))
    if "" in key.labels:
        row = (key.codes == key.labels.index("")).argmax()
        raise reading.fault(row, column, f"names no {noun}. Fill it in, or delete the row.")
    return key


def _number_key(reading: Reading, role: str) -> Key | None:
    if not reading.having(role):
        return None
    (column,) = reading.having(role)
    numbers = parse(column.cells, reading.schema.decimal)
    is_bad = ~((numbers > 0) & (numbers < 1)) if role == "quantile" else ~np.isfinite(numbers)
    if not is_bad.any():
        return Key(column.name, column.cells, numbers, kind="numbers")
    if is_bad.all() and not getattr(reading.schema, role):
        del reading.roles[column]
        reading.left_out[column] = f"no {role} is in it"
        return None
    what = "a quantile level between 0 and 1" if role == "quantile" else "a number of steps"
    raise reading.fault(is_bad.argmax(), column, f"is not {what}. Correct it, or delete the row.")


def _target(reading: Reading, column: Column) -> np.ndarray:
    """Numbers, or labels if there is no number or the header has a text as `expert:outcome`."""
    blanks, classes = reading.schema.blank, classes_in(reading)
    cells = {folded(cell) for cell in column.examples if cell not in blanks}
    words = {cell for cell in cells if not (is_number(cell) or is_mistyped(cell))}
    is_named = words & classes or (cells <= classes and not all(map(is_number, classes)))
    if not (cells and is_named) and (words != cells or words <= set(TRUTHS)):
        return read_numbers(reading, [column])[:, 0]
    labels, codes = distinct(column.cells)
    if len(longest := max(labels, key=len)) > MAX_LABEL:
        row = (codes == labels.index(longest)).argmax()
        raise reading.fault(row, column, f"is over {MAX_LABEL} characters long.")
    are_blank = [x in blanks or (folded(x) not in classes and is_blank(x)) for x in labels]
    return np.where(np.array(are_blank, bool), "", list(map(unescaped, labels)))[codes]
