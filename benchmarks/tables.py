"""Reading large files and frames, beside what pandas takes for less."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from arena.tables import read_table, write_table
from benchmarks.common import Row, side_by_side
from benchmarks.forecasting import panel, table


def large_file(experts: int) -> Row:
    rounds = int(1e8 / (20 + (experts + 1) * 6.4))
    forecasts, outcomes = (part.round(2) for part in table(rounds, experts))
    times = (np.datetime64("2000-01-01T00:00:00") + 60 * np.arange(rounds)).astype(str)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.csv")
        columns = {f"e{i}": column for i, column in enumerate(forecasts.T)}
        write_table(path, {"time": times, "y": outcomes} | columns)
        ours = functools.partial(read_table, path, target="y")
        theirs = functools.partial(pd.read_csv, path, index_col="time", parse_dates=True)
        np.testing.assert_array_equal(ours().values, forecasts)
        workload = f"`read_table`, {path.stat().st_size / 1e6:.0f} MB, {experts} experts"
        return Row(workload, "`pandas.read_csv`", *side_by_side(ours, theirs, repeats=2), "s")


def large_frame() -> Row:
    frame = panel()
    experts = list(frame.columns[:10])

    def ours() -> tuple[np.ndarray, np.ndarray]:
        read = read_table(frame, target="y")
        return read.values, read.series

    def theirs() -> tuple[np.ndarray, np.ndarray]:
        return np.ascontiguousarray(frame[experts]), frame["unique_id"].factorize()[0]

    for one, other in zip(ours(), theirs(), strict=True):
        np.testing.assert_array_equal(one, other)
    workload = f"`read_table`, a frame of {len(frame):,} rows"
    return Row(
        workload,
        "copying out its numbers and numbering its series",
        *side_by_side(ours, theirs),
        "s",
    )


def rows() -> Iterator[Row]:
    yield large_file(10)
    yield large_file(100)
    yield large_frame()
