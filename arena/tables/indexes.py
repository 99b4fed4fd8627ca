"""Match pandas Series and frames by their indexes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arena.errors import BadInput


def by_index(columns: Mapping[Any, Any]) -> Any:
    """A dictionary of pandas Series as a frame, with a row for each label that any has."""
    indexed = {name: cells for name, cells in columns.items() if hasattr(cells, "iloc")}
    if not indexed or any(cells.shape[1:] not in ((), (1,)) for cells in indexed.values()):
        return columns
    import pandas

    index = next(iter(indexed.values())).index
    for name, cells in indexed.items():
        at_index(cells, index, f"column {name}")  # refuses what cannot be matched
        index, labels = _alike(index, cells.index)
        index = index if labels.equals(index) else index.union(labels)
    if len(indexed) < len(columns) and not all(index.equals(s.index) for s in indexed.values()):
        raise BadInput("Series whose indexes differ cannot be matched with a column that has none")
    aligned = {name: np.ravel(at_index(cells, index, name)) for name, cells in indexed.items()}
    try:
        return pandas.DataFrame({**columns, **aligned}, index)
    except ValueError:
        raise BadInput("each column of forecasts must have one entry for every round") from None


def at_index(rows: Any, index: Any, what: str) -> Any:
    """The rows of a pandas Series or frame for the labels in `index`, blank where it has none."""
    index, labels = _alike(index, rows.index)
    if labels.equals(index):
        return rows
    cause = "it repeats labels" if not labels.is_unique else None
    if (getattr(labels, "tz", None) is None) != (getattr(index, "tz", None) is None):
        cause = "only one of them has a time zone"
    elif not labels.isin(index).any() and (len(rows) == len(index) or labels.dtype != index.dtype):
        cause = "they have no label in common"
    if cause:
        raise BadInput(
            f"the index of {what} cannot be matched with that of the forecasts: {cause}. "
            "Give both the same kind of index, or match by position with .to_numpy()."
        )
    return rows.set_axis(labels).reindex(index)


def _alike(one: Any, other: Any) -> tuple[Any, Any]:
    """Two indexes of dates in one form: as periods if either is, and in one zone."""
    import pandas

    pair = [pandas.DatetimeIndex(i) if i.inferred_type == "date" else i for i in (one, other)]
    if {index.inferred_type for index in pair} == {"period", "datetime64"}:
        step = next(index.freq for index in pair if index.inferred_type == "period")
        pair = [i if hasattr(i, "asfreq") else i.tz_localize(None).to_period(step) for i in pair]
    has_zones = all(getattr(index, "tz", None) for index in pair)
    return pair[0], pair[1].tz_convert(pair[0].tz) if has_zones else pair[1]
