"""Take a pandas or polars frame, an Arrow table or a dictionary of columns as cells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from arena.errors import BadInput
from arena.tables.grid.grid import as_table
from arena.tables.indexes import by_index
from arena.tables.texts import Arrow, from_strings

_KEPT_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp, pa.types.is_date)


def names_and_cells(frame: Any) -> tuple[list[str], Arrow]:
    """Numbers and dates keep their types, and all else becomes text."""
    frame = frame.collect() if type(frame).__name__ == "LazyFrame" else frame
    frame = by_index(frame) if isinstance(frame, Mapping) else frame
    if hasattr(frame, "iloc"):
        frame = frame.to_frame() if frame.ndim == 1 else frame
        levels = map(frame.index.get_level_values, range(frame.index.nlevels))
        pairs = [(i.name, i) for i in levels if i.name is not None or i.dtype.kind not in "iu"]
        pairs += frame.items()
    elif isinstance(frame, Mapping):
        pairs = list(frame.items())
    elif hasattr(frame, "__arrow_c_stream__"):
        table = frame if isinstance(frame, pa.Table) else pa.table(frame)
        pairs = list(zip(table.column_names, table.columns, strict=True))
    else:
        raise BadInput(f"a table is a file, a frame or a dictionary, not a {type(frame).__name__}")
    columns = [_column(cells) for _, cells in pairs]
    if len(set(map(len, columns))) != 1:
        raise BadInput("the frame must have columns, all of one length.")
    return [_name(name) for name, _ in pairs], as_table(columns)


def _name(name: object) -> str:
    parts = name if isinstance(name, tuple) else () if name is None else (name,)
    return " ".join(map(str, parts)).strip().removeprefix("__index_level_0__")


def _column(cells: Any) -> Arrow:
    if str(getattr(cells, "dtype", "")).startswith("period"):
        cells = cells.array.to_timestamp()
    try:
        if not isinstance(cells, pa.ChunkedArray):
            cells = pa.array(cells, from_pandas=getattr(cells, "dtype", None) != np.float64)
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(pa.dictionary("int32", "string"))
        return (
            cells if any(is_type(cells.type) for is_type in _KEPT_TYPES) else cells.cast("string")
        )
    except (pa.ArrowException, OverflowError):  # mixed types, or lists
        return from_strings(map(str, cells), ["", "None"])
