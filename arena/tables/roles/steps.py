"""The steps of reading, in order: roles, rounds and keys, outcomes, experts, blanks and order."""

import attrs
import numpy as np

from arena.errors import BadInput
from arena.tables import assets
from arena.tables.grid.load import load
from arena.tables.grid.reading import Reading
from arena.tables.messages import option
from arena.tables.names import folded
from arena.tables.roles import columns, experts, keys, shapes
from arena.tables.roles.order import oldest_first
from arena.tables.roles.values import blank_out, read_numbers
from arena.tables.schema import Schema
from arena.tables.table import Table


def read_forecasts(
    reading: Reading,
    today: Schema,
    outcomes: object,
    loss: object,
    is_exact: bool,
    keep_derived: bool,
) -> Table:
    if columns.holds_only_outcomes(reading):
        return _outcomes(reading)
    is_hub = reading.schema.target == reading.schema.value  # it calls both `value`
    absent = columns.assign_roles(reading, today, has_target=outcomes is None and not is_hub)
    table = keys.read_rounds(reading, is_exact, keep_derived)
    if outcomes is not None:
        table = _with_outcomes(table, reading, outcomes)
    experts.leave_out_by_name(reading, table.target, assets.takes_ratios(loss))
    if shapes.is_long(reading):
        table = shapes.pivot(table, reading, absent)
    else:
        experts.leave_out_by_numbers(reading, table.target, keep_derived)
        table = _with_experts(table, reading, absent, today)
    if table.target is None and reading.schema.target:
        table = attrs.evolve(table, target=np.full(len(table), np.nan))
    blank_out(reading, table.values, table.target)
    columns.record_roles(reading, table.names)
    if not (table.names or reading.earlier.experts):
        raise _no_expert(reading)
    table = assets.as_ratios(oldest_first(table, reading), reading.schema.assets, loss)
    skipped = tuple(c.heading for c in reading.columns if c in reading.left_out and c.heading)
    return attrs.evolve(table, schema=reading.schema, skipped=skipped, notes=tuple(reading.notes))


def _with_outcomes(table: Table, reading: Reading, outcomes: object) -> Table:
    if table.time is None:
        raise BadInput(f"Outcomes are joined by time. Name it with {option('time', 'COLUMN')}.")
    reading.settle(by=tuple(key.name for key in table.by))
    for column in reading.by_name.get(folded(reading.schema.target), []):
        is_hubs_value = reading.has_models and column.kind == "value"
        if column not in reading.roles and not is_hubs_value:
            reading.left_out[column] = "the outcomes come from the other table"
    return shapes.join(table, outcomes_in(outcomes, reading.schema), reading.notes)


def _with_experts(table: Table, reading: Reading, absent: list[str], today: Schema) -> Table:
    new = reading.free()
    if new and table.target is None and reading.schema.target:  # it may have been renamed
        absent = [*absent, reading.schema.target]
    if absent:
        raise reading.no_column(absent[0])
    reading.roles |= dict.fromkeys(new, "experts")
    chosen = reading.having("experts")
    chosen = chosen if today.experts else sorted(chosen, key=lambda column: column.number)
    names = tuple(column.name for column in chosen)
    for name in names:
        reading.locate(name)  # refuses a name that two columns have
    return attrs.evolve(table, names=names, values=read_numbers(reading, chosen))


def _no_expert(reading: Reading) -> BadInput:
    advice = f"If a column was left out wrongly, use {option('experts', 'NAME')}."
    if reading.has_models:
        advice = f"If the target holds the models' forecasts, add {option('outcomes', 'FILE')}."
    elif len(reading.columns) == 1:
        advice = f"If its cells were not split, use {option('separator', 'MARK')}."
    what = f"{reading.path} has no column of numbers to take as an expert."
    return BadInput(" ".join([what, *reading.notes, advice]))


def outcomes_in(source: object, schema: Schema) -> Table:
    """Another program may have written them, so how the forecasts are spelt is only a hint."""
    shared = ("target", "time", "by", "blank", "decimal", "dates", "encoding")
    hints = {name: getattr(schema, name) for name in shared}
    given = ("dates",) if "dates" in schema.given else ()
    return _outcomes(load(source, Schema(), Schema(**hints, given=given)))


def _outcomes(reading: Reading) -> Table:
    schema, path = reading.schema, reading.path
    if not schema.target:
        raise BadInput(f"Name the outcomes' column in {path}: {option('target', 'COLUMN')}.")
    by = tuple(filter(reading.locate, schema.by))
    time = schema.time if all(map(reading.locate, schema.time)) else ()
    reading.earlier = Schema()
    if columns.assign_roles(reading, Schema(target=schema.target, by=by, time=time), True):
        raise reading.no_column(schema.target)
    if not reading.having("time"):
        raise BadInput(f"{path} has no column of times. Add one, and name it date.")
    for column in reading.having("issued", "horizon", "quantile") + reading.having("by")[len(by) :]:
        del reading.roles[column]
    table = keys.read_rounds(reading, is_exact=True, keep_derived=False)
    blank_out(reading, table.values, table.target)
    return attrs.evolve(table, schema=schema, notes=tuple(reading.notes))
