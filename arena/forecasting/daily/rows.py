"""A job's rows, as an array of records: the keys, what was given, and what was issued."""

import math
from collections.abc import Iterable

import numpy as np

from arena.forecasting.backtest import Interval, Issued
from arena.forecasting.daily.settings import DATES, NUMBERS, Settings
from arena.forecasting.daily.store import Chunk
from arena.forecasting.keys import Groups, Keys
from arena.forecasting.mixer import is_blank
from arena.tables.sheet import ForecastTable

Rows = np.ndarray


class RowFormat:
    """Every field holds little-endian doubles.

    `limit` is the time before which a row sees the outcomes. `horizon` and `spelling` are numbers
    of texts in the store, and `track` says which of a series' errors make the row's interval.
    """

    def __init__(self, settings: Settings, series_labels: list[tuple[str, ...]]) -> None:
        self.settings, self.series_labels = settings, series_labels
        self.has_horizons = settings.has("horizon") or settings.has("issued")
        self.has_tracks = bool(settings.percent) and not settings.has("quantile")
        self.dtype = self.with_experts(len(settings.experts))

    def with_experts(self, experts: int) -> np.dtype:
        settings, (shape, outcome_shape) = self.settings, self.settings.shapes
        numbers = ["series", "time", "limit", "spelling"]
        numbers += ["offset"] if settings.clock == DATES else []
        numbers += ["issued"] if settings.has("issued") else []
        numbers += ["level"] if settings.has("quantile") else []
        numbers += ["horizon"] if self.has_horizons else []
        numbers += ["lower", "upper"] if settings.percent else []
        # What a run on the table as it now stands gives, which later intervals learn from.
        numbers += ["track", "replayed", "replayed_width"] if self.has_tracks else []
        shapes = dict.fromkeys(numbers, ()) | {
            "outcome": outcome_shape,
            "predictions": (len(settings.recipes), *shape),
            "forecasts": (experts, *shape),
            "weights": (experts,),
        }
        return np.dtype([(name, "<f8", shape) for name, shape in shapes.items()])

    def blank(self, count: int) -> Rows:
        return np.full(count * self.dtype.itemsize // 8, math.nan, "<f8").view(self.dtype)

    def read(self, chunks: Iterable[Chunk]) -> Rows:
        data = b"".join(self._widened(chunk.rows, chunk.experts) for chunk in chunks)
        return np.frombuffer(data, self.dtype)

    def _widened(self, data: bytes, experts: int) -> bytes:
        """Rows from when there were fewer experts. The others were asleep."""
        if experts == len(self.settings.experts):
            return data
        old = np.frombuffer(data, self.with_experts(experts))
        rows = self.blank(len(old))
        for name in set(self.dtype.names or ()) - {"forecasts", "weights"}:
            rows[name] = old[name]
        rows["forecasts"][:, :experts] = old["forecasts"]
        rows["weights"][:, :experts] = old["weights"]
        rows["weights"][:, experts:] = 0 * old["weights"][:, :1]
        return rows.tobytes()

    def identity(self, rows: Rows) -> list[np.ndarray]:
        """The columns that tell rows apart. A time of issue settles the horizon."""
        names = ["series", "time"]
        if self.has_horizons:
            names.append("issued" if self.settings.has("issued") else "horizon")
        if self.settings.has("quantile"):
            names.append("level")
        return [column(rows, name) for name in names]

    def named(self, row: np.void) -> str:
        """A stored row, for a message."""
        time, labels = row["time"], self.series_labels[int(row["series"])]
        if self.settings.clock == DATES:
            local = np.datetime64(int(time + row["offset"]), "us")
            when = [str(np.datetime_as_string(local, "auto"))]
        else:
            when = [f"{time:.15g}"] if self.settings.clock == NUMBERS else []
        keys = ", ".join([*labels, *when])
        return f"the job's row for {keys}" if keys else "an earlier row of the job"

    def keys(self, rows: Rows) -> Keys:
        settings = self.settings
        has_offsets = settings.clock == DATES and rows["offset"].any()
        return Keys(
            series=series_of(rows),
            series_labels=self.series_labels,
            time=column(rows, "time"),
            is_dated=settings.clock == DATES,
            offsets=column(rows, "offset") if has_offsets else None,
            issued=column(rows, "issued") if settings.has("issued") else None,
            levels=column(rows, "level") if settings.has("quantile") else None,
            horizon=Groups(rows["horizon"].astype(int), ()) if settings.has("horizon") else None,
        )

    def issued(self, rows: Rows) -> Issued:
        names, classes = tuple(self.settings.experts), tuple(self.settings.classes)
        return Issued(
            keys=self.keys(rows),
            sheet=ForecastTable(names, column(rows, "forecasts"), column(rows, "outcome"), classes),
            predictions=list(np.ascontiguousarray(rows["predictions"].swapaxes(0, 1))),
            weights=rows["weights"],
            interval=Interval(rows["lower"], rows["upper"]) if self.settings.percent else None,
        )


def column(rows: Rows, name: str) -> np.ndarray:
    return np.ascontiguousarray(rows[name], float)


def series_of(rows: Rows) -> np.ndarray:
    return rows["series"].astype(np.int64)


def is_silent(rows: Rows) -> np.ndarray:
    """Whether every expert is asleep. Most rows show that they are not by their first number."""
    forecasts = rows["forecasts"]
    silent = np.isnan(forecasts[:, 0] if forecasts.ndim == 2 else forecasts[:, 0, 0])
    silent[silent] = is_blank(forecasts[silent])
    return silent


def any_in_row(cells: np.ndarray) -> np.ndarray:
    return np.asarray(cells.any(axis=tuple(range(1, cells.ndim))))


def joined(*parts: Rows) -> Rows:
    """Far quicker than concatenating records, which NumPy does a field at a time."""
    return np.concatenate([rows.view("<f8") for rows in parts]).view(parts[0].dtype)


def taken(rows: Rows, which: np.ndarray) -> Rows:
    """The same for `rows[which]`."""
    numbers = rows.view("<f8").reshape(len(rows), rows.dtype.itemsize // 8)
    return numbers[which].ravel().view(rows.dtype)


def extreme_by_series(
    extreme: np.ufunc, series: np.ndarray, values: np.ndarray, count: int
) -> np.ndarray:
    """Each series' `np.minimum` or `np.maximum`, or the infinity that changes neither."""
    result = np.full(count, math.inf if extreme is np.minimum else -math.inf)
    extreme.at(result, series, values)
    return result
