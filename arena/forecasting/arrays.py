"""Forecasts and outcomes as callers hold them: lists, arrays, dictionaries, pandas and polars."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput
from arena.tables.indexes import at_index, by_index

_DATED = ("datetime64", "datetime", "date", "period")


def as_floats(given: Any, what: str = "an outcome") -> np.ndarray:
    """None, a masked value and a frame's missing value all become NaN."""
    try:
        array = np.asarray(given)
    except ValueError:
        raise BadInput(f"{what} must have rows of one length") from None
    if array.dtype.kind not in "biuf":
        cells = [_as_float(cell, what) for cell in array.flat]
        array = np.reshape(cells, array.shape)
    array = np.asarray(array, float, order="C")
    return np.where(given.mask, math.nan, array) if hasattr(given, "filled") else array


def _as_float(cell: object, what: str) -> float:
    if _is_missing(cell):
        return math.nan
    if not isinstance(cell, numbers.Number | np.bool_) or isinstance(cell, complex):
        raise BadInput(f"{what} must be numbers or blank, not {str(cell)[:40]!r}")
    return float(cell)  # type: ignore[arg-type]


def _is_missing(cell: object) -> bool:
    return cell is None or type(cell).__name__ == "NAType"


def named_forecasts(
    given: Any, known: Sequence[str], shape: tuple[int, ...] | None
) -> tuple[tuple[str, ...], np.ndarray]:
    """One round's names and forecasts. Experts that are given by position are named 0, 1, …"""
    if hasattr(given, "items"):
        pairs = list(given.items())
        names, cells = tuple(str(name) for name, _ in pairs), [cell for _, cell in pairs]
    elif hasattr(given, "__len__") and not isinstance(given, str | set):
        names, cells = tuple(map(str, range(len(given)))), list(given)
        if known and names != tuple(known):
            raise BadInput(f"give the forecasts by name, as in {{{known[0]!r}: 1.5}}")
    else:
        raise BadInput(f"give the forecasts by name, as in {{'gam': 1.5}}, not as {given!r:.40}")
    if not (names or known):
        raise BadInput("the first round must name at least one expert")
    if shape is None:
        shape = max(map(np.shape, cells), key=len, default=())
    if shape:
        cells = [np.full(shape, math.nan) if _is_blank(cell) else cell for cell in cells]
    values = as_floats(cells, "forecasts") if cells else np.empty((0, *shape))
    if values.shape[1:] != shape or len(shape) > 1 or 0 in shape:
        wanted = f"{shape[0]} numbers" if len(shape) == 1 else "one number"
        raise BadInput(f"each forecast must be {wanted} here, not of shape {values.shape[1:]}")
    return names, values


def _is_blank(cell: object) -> bool:
    return _is_missing(cell) or (isinstance(cell, float) and cell != cell)


@attrs.frozen(eq=False)
class Matched:
    """Rounds, oldest first."""

    names: tuple[str, ...] | None
    forecasts: np.ndarray  # (T, N), or (T, N, d)
    outcomes: np.ndarray | None
    times: np.ndarray | None  # a number for each round, the same for rounds that share a time
    rows: np.ndarray  # where each round was among the forecasts that were given
    dates: np.ndarray | None  # of each round, by its local clock


def matched(forecasts: Any, outcomes: Any) -> Matched:
    """Match Series by their indexes, and order the rows by their dates, if they have any."""
    if isinstance(forecasts, dict):
        forecasts = by_index(forecasts)
    forecasts, column = _apart_from_times(forecasts)
    times = None if column is None else _ranks(column)
    names, table = table_of(forecasts)
    if outcomes is not None:
        outcomes = labels_or_floats(_at_index_of(forecasts, outcomes))
    rows = np.arange(len(table))
    if times is not None and (steps := np.diff(times)).min(initial=0) < 0:
        rows = rows[::-1] if steps.max() <= 0 else times.argsort(kind="stable")
        table, times = table[rows], times[rows]
        if outcomes is not None and outcomes.shape[:1] == rows.shape:
            outcomes = outcomes[rows]
    return Matched(
        names, table, outcomes, times, rows, None if column is None else _local(column)[rows]
    )


def _apart_from_times(forecasts: Any) -> tuple[Any, Any]:
    """The forecasts, and any times: from a pandas index, or a frame's column of dates."""
    if not hasattr(forecasts, "columns"):
        return forecasts, None
    dated = [
        name
        for name, dtype in zip(forecasts.columns, forecasts.dtypes, strict=True)
        if str(dtype).lower().startswith(("date", "period", "timestamp"))
    ]
    if len(dated) == 1:
        times = forecasts[dated[0]]
        forecasts = forecasts[[name for name in forecasts.columns if name != dated[0]]]
    elif hasattr(forecasts, "index"):
        times = _level_of_times(forecasts.index)
        if times.inferred_type == "string" and times.str.match(r"\d{4}-\d\d").all():
            import pandas

            times = pandas.to_datetime(times, format="ISO8601", utc=True, errors="coerce")
        if times.inferred_type not in _DATED:
            return forecasts, None
    else:
        return forecasts, None
    return forecasts, times


def _ranks(times: Any) -> np.ndarray:
    if hasattr(times, "factorize"):
        ranks = times.factorize(sort=True)[0]
    else:
        ranks = times.rank("dense").to_numpy() - 1.0
    if not (ranks >= 0).all():
        raise BadInput(f"row {(ranks >= 0).argmin() + 1:,} of the forecasts has no time")
    return ranks


def _local(times: Any) -> np.ndarray:
    if not hasattr(times, "factorize"):  # so it is polars'
        has_zone = getattr(times.dtype, "time_zone", None)
        return np.asarray(times.dt.replace_time_zone(None) if has_zone else times, "M8[us]")
    import pandas

    index = pandas.Index(times)
    index = index.to_timestamp() if isinstance(index, pandas.PeriodIndex) else index
    dates = pandas.to_datetime(index, utc=index.dtype == object)  # objects may mix their zones
    return np.asarray(dates.tz_localize(None), "M8[us]")


def _level_of_times(index: Any) -> Any:
    """Of an index with several levels, the first level of dates."""
    levels = [index.get_level_values(at) for at in range(index.nlevels)]
    dated = [level for level in levels if level.inferred_type in _DATED]
    if len(levels) == 1 or not dated:
        return index
    if dated[0].is_monotonic_increasing or dated[0].is_unique:
        return dated[0]
    raise BadInput(
        "the forecasts' index repeats times out of order, as several series or horizons do. Give "
        "the whole frame to arena.combine, with by=... for the series."
    )


def _at_index_of(forecasts: Any, outcomes: Any) -> Any:
    """Outcomes that have an index are looked up by that of the forecasts. A missing one is NaN."""
    if not (hasattr(forecasts, "iloc") and hasattr(outcomes, "iloc")):
        return outcomes
    return at_index(outcomes, forecasts.index, "the outcomes")


def table_of(forecasts: Any) -> tuple[tuple[str, ...] | None, np.ndarray]:
    """The experts' names, if they have any, and the forecasts with a row for each round."""
    columns = forecasts.keys() if isinstance(forecasts, dict) else getattr(forecasts, "columns", [])
    columns = list(columns)
    if len(set(columns)) < len(columns):
        raise BadInput("two columns of forecasts have the same name")
    if columns:
        read = [as_floats(forecasts[name], f"the forecasts in column {name}") for name in columns]
        if len({column.shape for column in read}) > 1 or not read[0].ndim:
            raise BadInput("each column of forecasts must have one entry for every round")
        table = np.stack(read, axis=1)
    else:
        table = as_floats(forecasts, "forecasts")
    if table.ndim == 3 and table.shape[2] == 1:  # each expert's forecasts are a column, (T, 1)
        table = table[:, :, 0]
    if table.ndim not in (2, 3) or not table.size:
        raise BadInput(
            "forecasts must have the shape (rounds, experts), or (rounds, experts, d) for vectors, "
            f"not {table.shape}"
        )
    return tuple(map(str, columns)) or None, table


def labels_or_floats(outcomes: object) -> np.ndarray:
    """Text if any outcome is text, with "" for a blank."""
    array = np.asarray(outcomes)
    if array.dtype.kind in "OU" and any(isinstance(cell, str) for cell in array.flat):
        cells = np.asarray(outcomes, object).flat
        return np.array(["" if _is_blank(cell) else str(cell) for cell in cells])
    return as_floats(outcomes, "outcomes")
