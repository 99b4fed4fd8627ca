"""One reading of a table: its columns, their roles so far, and how to point at a cell."""

import difflib
import functools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pyarrow as pa

from arena.errors import BadInput
from arena.tables.cells.dates import is_date
from arena.tables.cells.numbers import is_number
from arena.tables.cells.words import MERGED, UNCALCULATED, is_blank, kind_of
from arena.tables.grid.grid import as_table, take_rows
from arena.tables.messages import listed, option, place
from arena.tables.names import folded
from arena.tables.schema import Schema
from arena.tables.texts import Arrow, as_text, distinct

_CAUSES = {
    UNCALCULATED: "its formula was never calculated. Open the workbook in a spreadsheet, and save.",
    MERGED: "it is merged with a number beside or above it. Unmerge them, and fill in each cell.",
}


@attrs.define(eq=False)
class Column:
    heading: str  # "" where the header has none
    number: int  # from 1
    cells: Arrow
    is_first: bool = False
    kind: str | None = None  # what its heading says that it holds
    examples: list[str] = attrs.Factory(list)  # the first cells that are not blank
    numbers: list[str] = attrs.Factory(list)  # those of the examples that are numbers

    @property
    def name(self) -> str:
        return self.heading or str(self.number)

    def cell(self, row: int) -> str:
        return as_text(self.cells.slice(row, 1))[0].as_py()

    def has_label(self, name: str) -> bool:
        is_text = self.examples and not (self.numbers or is_date(self.examples[0]))
        return bool(is_text) and folded(name) in map(folded, distinct(self.cells)[0])

    def look_over(self) -> None:
        first = self.cells[:30]
        first = self.cells.drop_null()[:30] if first.null_count > 25 else first
        texts = as_text(first) if pa.types.is_timestamp(first.type) else first.cast("string")
        stripped = (text.strip() for text in texts.to_pylist() if text)
        self.examples = [text for text in stripped if not is_blank(text)]
        self.numbers = list(filter(is_number, self.examples))


@attrs.define(eq=False)
class Reading:
    path: str
    columns: list[Column]  # those that have a heading or a cell
    lines: np.ndarray
    schema: Schema  # today's options over the earlier schema, and then what is inferred
    earlier: Schema
    notes: list[str]
    is_frame: bool = False
    widths: np.ndarray | None = None  # how many cells each row of a text file has
    header_width: int = 0
    roles: dict[Column, str] = attrs.Factory(dict)  # for each column, the option that would name it
    left_out: dict[Column, str] = attrs.Factory(dict)  # with the reason

    def __attrs_post_init__(self) -> None:
        if len(self):
            self.columns = [c for c in self.columns if c.heading or c.cells.null_count < len(self)]
        has_names = any(column.heading for column in self.columns)
        for column in self.columns:
            column.is_first = column is self.columns[0]
            column.kind = kind_of(column.heading, column.is_first) if has_names else None
            column.look_over()

    def __len__(self) -> int:
        return len(self.lines)

    def keep(self, rows: np.ndarray) -> None:
        for column, cells in zip(self.columns, cells_of(self.columns, rows), strict=True):
            column.cells = cells
        self.lines = self.lines[rows]
        self.__attrs_post_init__()

    def settle(self, **fields: Any) -> None:
        self.schema = attrs.evolve(self.schema, **fields)

    def having(self, *roles: str) -> list[Column]:
        return [column for column, role in self.roles.items() if role in roles]

    def free(self) -> list[Column]:
        return [c for c in self.columns if c not in self.roles and c not in self.left_out]

    @property
    def has_models(self) -> bool:
        return any(column.kind == "model" for column in self.columns)

    @functools.cached_property
    def by_name(self) -> dict[str, list[Column]]:
        by_name: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(folded(column.name), []).append(column)
        return by_name

    def locate(self, name: str) -> Column | None:
        """The column that the user means, who may have typed it in another letter case."""
        found = self.by_name.get(folded(name), [])
        found = [column for column in found if column.heading == name.strip()] or found
        if len(found) > 1:
            twins = f"columns {found[0].number} and {found[1].number} are both named {name!r}"
            raise BadInput(f"{self.path}: {twins}. Rename one.")
        return found[0] if found else None

    def no_column(self, name: str, models: Sequence[str] = ()) -> BadInput:
        names = [column.heading for column in self.columns if column.heading] + list(models)
        close = difflib.get_close_matches(name, names, 1)
        advice = f"Did you mean {close[0]!r}?" if close else f"Its columns are {listed(names, 20)}."
        if len(names) == 1:
            advice = f"To split its one column, {names[0]!r}, use {option('separator', 'MARK')}."
        if 2 * sum(map(is_date, names)) > len(names):
            advice = "Its times run across the top. Transpose it, so that each time has a row."
        elif holder := next((c for c in self.columns if c.has_label(name)), None):
            advice = f"If each model has its own rows, use {option('model', holder.name)}."
        return BadInput(f"{self.path} has no column {name!r}. {advice}")

    def fault(self, row: int | np.integer, column: Column, what: str) -> BadInput:
        """An error that points at a cell, quotes it, and goes on with `what`."""
        cell = column.cell(int(row))
        quoted = repr(cell if len(cell) < 50 else f"{cell[:47]}...") if cell else "a blank"
        where = place(self.path, self.lines[row], column.name)
        return BadInput(f"{where}: {_CAUSES.get(cell, f'{quoted} {what}')}")


def cells_of(columns: Sequence[Column], rows: np.ndarray) -> Arrow:
    return take_rows(as_table([column.cells for column in columns]), rows)
