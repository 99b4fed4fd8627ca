"""What reading a table gives."""

import functools
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from arena.tables.messages import option, place
from arena.tables.names import merged, respaced
from arena.tables.schema import Schema
from arena.tables.sheet import ForecastTable
from arena.tables.texts import Arrow, Texts, as_text, distinct, first_rows, grouped, take


@attrs.frozen(eq=False)
class Key:
    """A column that tells rows apart: a series, a time, a horizon or a quantile level."""

    name: str
    cells: Arrow
    values: np.ndarray | None = None  # datetime64[us] or floats; None for labels
    local: np.ndarray | None = None  # a time as the wall clock showed it, where `values` are UTC
    kind: str = "labels"  # or "numbers", "dates" or "dates with a zone"
    form: Callable[[str], str] = respaced  # labels that have one form are one label

    @functools.cached_property
    def texts(self) -> Texts:
        return Texts(as_text(self.cells))

    @functools.cached_property
    def _distinct(self) -> tuple[list[str], np.ndarray]:
        return merged(*distinct(self.cells), self.form)

    labels = property(lambda self: self._distinct[0], doc="The different texts.")
    codes = property(lambda self: self._distinct[1], doc="Each row's index among the labels.")

    @property
    def identity(self) -> np.ndarray:
        """Numbers that are equal in the rows that have the same key."""
        return self.codes if self.values is None else self.values

    def __getitem__(self, rows: np.ndarray) -> "Key":
        values, local = (None if each is None else each[rows] for each in (self.values, self.local))
        return Key(self.name, take(self.cells, rows), values, local, self.kind)


@attrs.frozen(eq=False, kw_only=True)
class Table:
    """T rounds of N experts: oldest first, or in the order of the source if it `is_keyed`."""

    path: str
    names: tuple[str, ...] = ()  # of the experts
    values: np.ndarray  # (T, N) C-contiguous floats, with NaN for a blank
    lines: np.ndarray  # each round's row, counted from 1 as a spreadsheet shows it
    rows: np.ndarray  # the same, counted from 0 under the header: a frame's positions
    source_rows: np.ndarray  # for each row under the header, its round, or −1 if it has none
    schema: Schema
    target: np.ndarray | None = None  # floats with NaN for a blank, or labels with ""
    by: tuple[Key, ...] = ()
    issued: Key | None = None
    time: Key | None = None
    horizon: Key | None = None
    quantile: Key | None = None
    skipped: tuple[str, ...] = ()  # the named columns that were left out without being asked
    notes: tuple[str, ...] = ()  # what was taken as what, and what was skipped

    target_name = property(lambda self: self.schema.target)
    time_name = property(lambda self: self.time and self.time.name)
    times = property(lambda self: self.time and self.time.texts)
    instants = property(lambda self: self.time and self.time.values)
    decimal = property(lambda self: self.schema.decimal)
    dates = property(lambda self: self.schema.dates)
    order = property(lambda self: self.schema.order)
    is_keyed = property(lambda self: any(key is not self.time for key in self.keys))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def keys(self) -> tuple[Key, ...]:
        return (*self.by, *filter(None, (self.issued, self.time, self.horizon, self.quantile)))

    @functools.cached_property
    def series(self) -> np.ndarray:
        """Each row's series, numbered from 0 in order of first appearance."""
        codes = [key.codes for key in self.by]
        return codes[0] if len(codes) == 1 else grouped(codes, len(self))

    @functools.cached_property
    def series_labels(self) -> list[tuple[str, ...]]:
        rows = first_rows(self.series)
        return [tuple(key.labels[key.codes[row]] for key in self.by) for row in rows]

    def take(self, rows: np.ndarray) -> "Table":
        """These rounds, in this order."""
        names = ("values", "lines", "rows", "target", "issued", "time", "horizon", "quantile")
        taken = {name: part[rows] for name in names if (part := getattr(self, name)) is not None}
        positions = np.full(len(self) + 1, -1)
        positions[rows] = np.arange(len(rows))
        by = tuple(key[rows] for key in self.by)
        return attrs.evolve(self, **taken, by=by, source_rows=positions[self.source_rows])

    def as_forecasts(self, loss: object, classes: Sequence[str] | None = None) -> ForecastTable:
        """The rounds of a game under `loss`, with columns named `expert:outcome` as vectors."""
        target = np.full(len(self), np.nan) if self.target is None else self.target
        return ForecastTable.of(self.names, self.values, target, loss, self.place, classes)

    def series_option(self, column: str) -> str:
        """The option that adds a column to those of the series."""
        return option("by", *(key.name for key in self.by), column, joiner=" ")

    def place(self, index: int, column: str | int | None = None) -> str:
        """Where round `index` (from 0) is in the file. `column` is a name or an expert's index."""
        name = column if column is None or isinstance(column, str) else self.names[column]
        return place(self.path, self.lines[index], name)
