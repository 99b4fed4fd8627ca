"""A portfolio is played on ratios of prices, which tables seldom hold."""

from collections.abc import Sequence

import attrs
import numpy as np

from arena.errors import BadInput
from arena.tables.messages import option
from arena.tables.schema import ASSETS
from arena.tables.table import Table


def takes_ratios(loss: object) -> bool:
    return getattr(loss, "domain", "").startswith("ratios")


def check_ratios(
    values: np.ndarray, names: Sequence[str], advice: str = "Divide each price by the one before."
) -> None:
    """Refuse a column by which an asset would soar in every round, or all but vanish."""
    limit = 2 if len(values) < 10 else 1.1
    lows, highs = (extreme.reduce(values, initial=np.nan) for extreme in (np.fmin, np.fmax))
    for at in np.flatnonzero(
        (lows > limit) | ((highs < 1 / limit) & (highs > 0)) | (lows < 0)
    ).tolist():
        raise BadInput(
            f"column {names[at] if names else at + 1} runs from {lows[at]:g} to {highs[at]:g}, but "
            f"the loss needs ratios of prices, which are near 1 and not negative. {advice}"
        )


def as_ratios(table: Table, assets: str | None, loss: object) -> Table:
    """The first row of prices has no ratios, and is dropped."""
    values = table.values
    if assets is None and takes_ratios(loss):
        check_ratios(values, table.names, f"Say what it holds: {option('assets', *ASSETS)}.")
    if assets in (None, "ratios"):
        return table
    if assets != "prices":
        return attrs.evolve(table, values=1 + values / (100 if assets == "percent" else 1))
    if table.is_keyed or (table.time and len(table.time.labels) < len(table)):
        advice = f"For a row for each asset, name their column with {option('model', 'COLUMN')}."
        raise BadInput(f"{table.path} has several series, or several prices at one time. {advice}")
    if len(table) < 2:
        raise BadInput(f"To give ratios, {table.path} needs two rows of prices or more.")
    ratios = values[1:] / np.where(values[:-1] > 0, values[:-1], np.nan)
    return attrs.evolve(table.take(np.arange(1, len(table))), values=ratios)
