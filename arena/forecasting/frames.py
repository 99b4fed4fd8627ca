"""Results as the kind of table that was given: pandas, polars, Arrow or a dictionary of columns."""

import os
import sys
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from arena.forecasting import out
from arena.forecasting.out import Columns
from arena.forecasting.result import Result
from arena.forecasting.sorting import as_index
from arena.tables.indexes import by_index
from arena.tables.texts import from_numbers
from arena.tables.write import as_arrow

Frame: TypeAlias = Any  # of a library that arena does not depend on


def _is_of(library: str, source: object) -> bool:
    """A library that was never imported made no frame."""
    return library in sys.modules and isinstance(source, sys.modules[library].DataFrame)


def joined_back(result: Result, source: Frame) -> Frame:
    """The source's rows and columns, and then arena's. A file gives the columns of `--out`."""
    plan, table, issued = result.plan, result.table, result.issued
    if isinstance(source, str | os.PathLike):
        whole = as_arrow(out.whole_output(plan, table, issued, as_text=False))
        return whole.take(from_numbers(np.argsort(table.rows)))
    rows, own_names = table.source_rows, _column_names(source)
    added = out.forecast_columns(plan, issued)
    target = table.target_name
    if target is not None and target == table.schema.value:  # a hub has one name for both
        target += " (outcome)"
    if target is not None and target not in map(str, own_names):
        added = out.apart_from(added, {target: table.target}) | added
    added = {name: _spread(column, rows) for name, column in added.items()}
    weights, weight_names = _spread(issued.weights, rows), out.weight_names(issued.sheet.names)
    taken = {*added, *weight_names}
    renamed = {name: out.free_name(name, taken, own_names) for name in own_names if name in taken}
    if _is_of("pandas", source):
        return _beside_pandas(source.rename(columns=renamed), added, weights, weight_names)
    added |= dict(zip(weight_names, weights.T, strict=True))
    if isinstance(source, Mapping):
        return {
            renamed.get(name, name): column for name, column in by_index(source).items()
        } | added
    if _is_of("polars", source):
        return source.rename(renamed).hstack(like(source, added))
    import pyarrow as pa

    given = pa.table(source).rename_columns([renamed.get(name, name) for name in own_names])
    return as_arrow(dict(zip(given.column_names, given.columns, strict=True)) | added)


def like(source: Frame, columns: Columns) -> Frame:
    """Some columns as a table of the source's kind."""
    table = as_arrow(columns)
    if _is_of("pandas", source):
        return table.to_pandas()
    if _is_of("polars", source):
        return sys.modules["polars"].from_arrow(table)
    if isinstance(source, Mapping):
        return {name: table[name].to_numpy() for name in table.column_names}
    return table


def _column_names(source: Frame) -> list[Any]:
    if isinstance(source, Mapping):
        return list(source)
    return list(source.column_names if hasattr(source, "column_names") else source.columns)


def _spread(column: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The entry of each of the source's rows. One that was left out, at −1, gets a blank."""
    if len(rows) == len(column) and rows.min(initial=0) == 0 and isinstance(as_index(rows), slice):
        return column
    spread = column.take(rows, axis=0)
    spread[rows < 0] = np.nan if spread.dtype == float else ""
    return spread


def _beside_pandas(source: Frame, added: Columns, weights: np.ndarray, names: list[str]) -> Frame:
    """The weights stay one block, which saves a copy."""
    pandas = sys.modules["pandas"]
    parts = [pandas.DataFrame(added), pandas.DataFrame(weights, columns=names, copy=False)]
    joined = pandas.concat([source.reset_index(drop=True), *parts], axis=1)
    return joined.set_axis(source.index)
