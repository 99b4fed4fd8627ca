"""Give columns their roles: first as the options say, then as before, then by their names."""

import itertools
from collections.abc import Sequence

from arena.errors import BadInput
from arena.tables.grid.reading import Column, Reading
from arena.tables.messages import listed, option
from arena.tables.names import folded
from arena.tables.roles.time_columns import time_columns, time_kind
from arena.tables.schema import Schema

_KEYS = {
    "by": "the series",
    "issued": "the time of issue",
    "time": "the time",
    "horizon": "the horizon",
    "quantile": "the quantile level",
    "model": "the experts' names",
    "value": "their forecasts",
}


def assign_roles(reading: Reading, today: Schema, has_target: bool) -> list[str]:
    """Return today's names for the target and the experts that no column has. Models may."""
    roles, absent = reading.roles, []
    wanted = [*(["target"] if has_target else []), *_KEYS, "experts", "ignore"]
    for schema, role in itertools.product((today, reading.earlier), wanted):
        is_replaced = schema is not today and role != "ignore" and getattr(today, role)
        for name in () if is_replaced else _names(reading, schema, role):
            column = reading.locate(name)
            if column is None and role in _KEYS:
                raise reading.no_column(name)
            if column is None and schema is today:
                known = map(folded, _names(reading, reading.earlier, role))
                absent += [] if folded(name) in known else [name]
            if column and roles.setdefault(column, role) != role and schema is today:
                raise BadInput(f"Column {name} is given for both {roles[column]} and {role}.")
    if absent and not (reading.having("model") or reading.has_models):
        raise reading.no_column(absent[0])
    kinds = {column: kind for column in reading.free() if (kind := time_kind(column))}
    if not reading.earlier.experts:
        _infer_times(reading, kinds)
        _infer_series(reading)
    for column, kind in kinds.items():
        if column not in roles:
            is_doubtful = kind in ("short_hour", "count")
            reading.left_out[column] = "a count" if is_doubtful else "more about the time"
    return absent


def _names(reading: Reading, schema: Schema, role: str) -> tuple[str, ...]:
    given = getattr(schema, role) or ()
    names: tuple[str, ...] = (given,) if isinstance(given, str) else given
    if role == "time" and len(names) == 1 and not reading.locate(names[0]):
        words = folded(names[0]).split()  # it may be the name of a time that several columns make
        parts = tuple(c.name for c in reading.columns if set(folded(c.name).split()) < set(words))
        return parts if sorted(folded(" ".join(parts)).split()) == sorted(words) else names
    return names


def holds_only_outcomes(reading: Reading) -> bool:
    """Whether a later table has the target, but none of the forecasts and not all of their keys."""

    def located(*roles: str) -> list[Column | None]:
        return [reading.locate(n) for role in roles for n in _names(reading, reading.earlier, role)]

    has_forecasts = any(located("experts", "model"))
    return any(located("target")) and not (all(located(*_KEYS)) or has_forecasts)


def _infer_times(reading: Reading, kinds: dict[Column, str]) -> None:
    """The time, the time of issue, and the keys that mean something only beside a time."""
    roles = reading.roles
    named = {c.kind: c for c in reversed(reading.free()) if c.kind not in roles.values()}
    issued = named.get("issued")
    if not reading.having("time"):
        others = {column: kind for column, kind in kinds.items() if column is not issued}
        roles |= dict.fromkeys(time_columns(others), "time")
    if times := reading.having("time"):
        if issued and (issued in kinds or "dated" not in map(time_kind, times)):
            roles[issued] = "issued"
        roles |= {named[role]: role for role in ("horizon", "quantile") if role in named}
    elif reading.having("issued") or (issued and "horizon" in named):
        raise BadInput(
            f"{reading.path} has a time of issue, but not the time that each forecast is for. "
            f"Add it, or name it with {option('time', 'COLUMN')}."
        )
    elif issued:
        roles[issued] = "time"


def _infer_series(reading: Reading) -> None:
    is_hub = bool(reading.having("issued", "horizon", "quantile") or reading.has_models)
    times = list(zip(*(column.examples for column in reading.having("time")), strict=False))
    for column in () if reading.having("by") else reading.free():
        name, cells = folded(column.heading), column.examples
        is_series = column.kind == "by"
        if name == "target":
            is_series = is_hub and not column.numbers
        elif name == "location" and not is_hub and len(set(times)) == len(times) > 1:
            is_series = 2 * len(set(cells)) <= len(cells)  # else it is where each match was played
        if is_series:
            reading.roles[column] = "by"


def record_roles(reading: Reading, experts: Sequence[str]) -> None:
    """Put each column's role into the schema, and tell of them."""
    schema, notes = reading.schema, reading.notes
    for role in ("target", *_KEYS):
        if columns := reading.having(role):
            names = tuple(column.name for column in columns)
            reading.settle(**{role: names if role in ("by", "time") else names[0]})
            origin = "the index" if reading.is_frame and not columns[0].heading else _named(names)
            notes += [f"Took {_KEYS[role]} from {origin}."] if role in _KEYS else []
    for why in dict.fromkeys(reading.left_out.values()):
        if found := [c.name for c in reading.columns if reading.left_out.get(c) == why]:
            notes.append(f"Skipped {_named(found)}: {why}.")
    ignored = [column.name for column in reading.having("ignore")]
    if again := _without(ignored, schema.option("ignore") or ()):
        notes.append(f"Skipped {_named(again)}, as before.")
    if schema.decimal == ",":
        notes.append("Read the numbers with a decimal comma.")
    left_out = [*reading.earlier.ignore, *schema.ignore, *(c.name for c in reading.left_out)]
    ignore = _without(left_out, experts)
    reading.settle(experts=_without([*schema.experts, *experts], ignore), ignore=ignore)


def _named(names: Sequence[str]) -> str:
    return f"{'columns' if len(names) > 1 else 'column'} {listed(names)}"


def _without(names: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    unwanted = set(map(folded, others))
    return tuple({folded(name): name for name in names if folded(name) not in unwanted}.values())
