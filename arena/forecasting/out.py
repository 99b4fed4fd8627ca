"""The columns that arena adds to a table: what was issued, and the weights."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from arena.forecasting.backtest import Issued
from arena.forecasting.mixer import is_blank
from arena.forecasting.plan import Plan
from arena.tables import Table

Columns = dict[str, Any]
ENTRY = "entry"  # the first column of a daily job's log, and of no other output


def forecast_columns(plan: Plan, issued: Issued) -> Columns:
    columns: Columns = {}
    classes = issued.sheet.classes
    for method, predictions in zip(plan.methods(), issued.predictions, strict=True):
        name = f"forecast by {method.learner.label}" if columns else "forecast"
        columns[name] = predictions
        if classes:
            likeliest = np.where(is_blank(predictions), -1, predictions.argmax(axis=1))
            columns[name] = np.array([*classes, ""], object)[likeliest]
            columns |= {f"{name}:{c}": p for c, p in zip(classes, predictions.T, strict=True)}
    return columns | (issued.interval._asdict() if issued.interval else {})


def weight_names(experts: Sequence[str]) -> list[str]:
    return [f"weight:{name}" for name in experts]


def results(plan: Plan, issued: Issued) -> Columns:
    weights = zip(weight_names(issued.sheet.names), issued.weights.T, strict=True)
    return forecast_columns(plan, issued) | dict(weights)


def given_columns(table: Table, as_text: bool = True) -> Columns:
    """The keys, as they were written or else in their own types, and the outcome."""
    columns: Columns = {key.name: key.texts if as_text else key.cells for key in table.keys}
    if table.time is None:
        columns = {"row": table.lines} | columns
    if table.target_name is not None:
        columns[table.target_name] = table.target
    return columns


def whole_output(plan: Plan, table: Table, issued: Issued, as_text: bool) -> Columns:
    added = results(plan, issued)
    return apart_from([*added, ENTRY], given_columns(table, as_text)) | added


def apart_from(taken: Collection[str], columns: Columns) -> Columns:
    """Rename a column of the user's that has the name of one of arena's."""
    return {free_name(name, taken, columns): cells for name, cells in columns.items()}


def free_name(name: str, taken: Collection[str], others: Collection[str] = ()) -> str:
    free = name
    while free in taken or (free != name and free in others):
        free += " (given)"
    return free
