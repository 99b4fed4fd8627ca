"""Tables with a row for each model, and outcomes in a table of their own."""

import re
from collections.abc import Sequence

import attrs
import numpy as np

from arena.errors import BadInput
from arena.tables.grid.reading import Column, Reading
from arena.tables.messages import listed, option
from arena.tables.names import folded
from arena.tables.roles.keys import label_key
from arena.tables.roles.times import check_alike
from arena.tables.roles.values import read_numbers
from arena.tables.table import Key, Table
from arena.tables.texts import coded, first_rows, grouped


def is_long(reading: Reading) -> bool:
    """Whether the table has a row for each model. If so, its two columns get their roles."""
    free = reading.free()
    models = reading.having("model") or [c for c in reading.left_out if c.kind == "model"]
    values = reading.having("value") or [c for c in (*reading.left_out, *free) if c.kind == "value"]
    values = values or free
    lacks = {"model": not models, "value": len(values) != 1, "time": not reading.having("time")}
    if not reading.having("model", "value"):
        if any(lacks.values()) or reading.earlier.experts or reading.having("experts"):
            return False
        names, times = (coded(c.cells)[0] for c in (models[0], reading.having("time")[0]))
        if len(free) > 1 and (len(names) < 2 or len(times) == len(reading)):  # a mere remark
            return False
    for role in filter(lacks.get, lacks):
        raise BadInput(f"With a row for each model, {reading.path} needs {option(role, 'COLUMN')}.")
    reading.roles |= {models[0]: "model", values[0]: "value"}
    reading.left_out = {c: why for c, why in reading.left_out.items() if c not in reading.roles}
    reading.left_out |= dict.fromkeys(reading.free(), "neither a key nor the forecasts")
    return True


def pivot(table: Table, reading: Reading, absent: list[str]) -> Table:
    """A column for each model. `absent` are names in the options that must then be models."""
    schema, (column,) = reading.schema, reading.having("value")
    model = attrs.evolve(label_key(reading, reading.having("model")[0], "model"), form=folded)
    places = {folded(label): at for at, label in enumerate(model.labels)}
    for name in absent:
        if folded(name) not in places:
            raise reading.no_column(name, model.labels)
    rounds = grouped([key.identity for key in table.keys], len(table))
    wide = table.take(firsts := first_rows(rounds))
    if len(wide) * len(model.labels) > max(10**8, 20 * len(table)):
        raise BadInput(f"{table.path}, column {model.name} has too many names to be of models.")
    cells = rounds * np.int64(len(model.labels)) + model.codes
    forecasts = read_numbers(reading, [column])[:, 0]
    values = np.full((len(wide), len(model.labels)), np.nan)
    suspects = [*reading.left_out, *reading.having("model")]
    values.flat[cells] = _agreed(table, cells, forecasts, column.name, [model], suspects)
    target = values[:, places[folded(schema.target)]] if folded(schema.target) in places else None
    if table.target is not None:
        target = _agreed(table, rounds, table.target, schema.target, [], suspects)[firsts]
    unwanted = map(folded, [schema.target, *schema.ignore, *reading.earlier.ignore])
    wanted = set(map(folded, schema.option("experts") or model.labels)).difference(unwanted)
    kept = [at for at, label in enumerate(model.labels) if folded(label) in wanted]
    return attrs.evolve(
        wide,
        names=tuple(model.labels[at] for at in kept),
        values=values.take(kept, axis=1),
        target=target,
        source_rows=np.append(rounds, -1)[table.source_rows],
    )


def _is_known(cells: np.ndarray) -> np.ndarray:
    return ~np.isnan(cells) if cells.dtype == float else cells != ""


def _agreed(
    table: Table,
    groups: np.ndarray,
    cells: np.ndarray,
    column: str | None,
    more_keys: Sequence[Key] = (),
    suspects: Sequence[Column] = (),
) -> np.ndarray:
    """For each row, the cell that its group has, if any row of it has one. They must not differ."""
    known = np.flatnonzero(_is_known(cells))
    chosen = np.zeros(groups.max(initial=-1) + 1, int)
    chosen[groups], chosen[groups[known[::-1]]] = np.arange(len(groups)), known[::-1]
    agreed = cells[chosen[groups]]
    for row in known[cells[known] != agreed[known]][:1]:
        other, advice = chosen[groups[row]], "Correct or delete one of them."
        for each in reversed(suspects):
            if each.cell(row) != each.cell(other):
                series = table.series_option(each.name)
                advice = f"Correct one, or if they are of different series, use {series}."
        keys = listed([key.name for key in (*table.keys, *more_keys)])
        what = f"differs from row {table.lines[other]}, which has the same {keys}"
        raise BadInput(f"{table.place(row, column)}: {cells[row]} {what}. {advice}")
    return agreed


def join(table: Table, outcomes: Table, notes: list[str]) -> Table:
    """Give each row the outcome that has its time, and its series as far as `outcomes` has any."""
    assert table.time and outcomes.time and outcomes.target is not None
    if not (len(table) and len(outcomes)):
        return attrs.evolve(table, target=np.full(len(table), np.nan))
    check_alike(table.time, outcomes.time)
    series = {folded(key.name): key for key in table.by}
    pairs = [(key, series[folded(key.name)]) for key in outcomes.by] + [(outcomes.time, table.time)]
    groups = grouped([_in_common(*pair) for pair in pairs], len(outcomes) + len(table))
    theirs, ours = np.split(groups, [len(outcomes)])
    blank = np.nan if outcomes.target.dtype == float else ""
    found = np.full(groups.max(initial=0) + 1, blank, outcomes.target.dtype)
    found[theirs] = _agreed(outcomes, theirs, outcomes.target, outcomes.target_name)
    notes += [f"In {outcomes.path}: {note}" for note in outcomes.notes]
    notes.append(
        f"Found outcomes for {_is_known(found[ours]).sum():,} of {len(table):,} rows in "
        f"{outcomes.path}, by {listed([key.name for key in outcomes.keys])}."
    )
    return attrs.evolve(table, target=found[ours])


def _in_common(*keys: Key) -> np.ndarray:
    """The keys' rows, one after the other, as numbers that are equal where the keys are."""
    if all(key.values is not None for key in keys):
        return np.concatenate([key.identity for key in keys])
    # One of the tables may have been through a program that took 06 for the number 6.
    labels = [[re.sub(r"^0+(?=\d+$)", "", label) for label in key.labels] for key in keys]
    if any(len(set(each)) < len(each) for each in labels):
        labels = [key.labels for key in keys]
    codes: dict[str, int] = {}
    numbers = [np.array([codes.setdefault(x, len(codes)) for x in each], int) for each in labels]
    return np.concatenate([each[key.codes] for each, key in zip(numbers, keys, strict=True)])
