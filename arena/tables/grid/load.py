"""Open a file or a frame, whatever its kind."""

import attrs
import numpy as np
import pyarrow as pa

from arena.errors import BadInput
from arena.tables.files import WORKBOOKS, File, fetched
from arena.tables.grid.frames import names_and_cells
from arena.tables.grid.header import aligned, find_table
from arena.tables.grid.reading import Column, Reading
from arena.tables.grid.text import split
from arena.tables.schema import Schema
from arena.tables.texts import Arrow
from arena.tables.write import unescaped


def load(source: object, today: Schema, earlier: Schema, needs_names: bool = True) -> Reading:
    schema, path = earlier.updated(today), "the frame"
    if isinstance(source := fetched(source), File):
        path, data = source
        if not data.startswith(b"PAR1"):
            return _under_header(path, data, schema, earlier, needs_names)
        source = _parquet(path, data)
    names, cells = names_and_cells(source)
    lines = np.arange(1, len(cells) + 1, dtype=np.int32)
    return Reading(path, _columns(names, cells), lines, schema, earlier, [], is_frame=True)


def _parquet(path: str, data: bytes) -> Arrow:
    import pyarrow.parquet

    try:
        return pyarrow.parquet.ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as error:
        raise BadInput(f"Cannot open {path} as Parquet: {error}") from None


def _under_header(
    path: str, data: bytes, schema: Schema, earlier: Schema, needs_names: bool
) -> Reading:
    if data.startswith(WORKBOOKS):
        from arena.tables.grid.workbook import read_sheet

        cells, sheet = read_sheet(path, data, schema.option("sheet"), schema.option("decimal"))
        schema, widths = attrs.evolve(schema, sheet=sheet), None
    else:
        cells, widths, separator = split(path, data, schema, needs_names)
        schema = attrs.evolve(schema, separator=separator)
    notes: list[str] = []
    names, header, body = find_table(path, cells, schema, needs_names, notes)
    if names and widths is not None:
        names = aligned(names[: widths[header].max()], cells[body], widths[body])
    columns = _columns(list(map(unescaped, names)), cells[body])
    lines = np.arange(body.start + 1, body.stop + 1, dtype=np.int32)
    reading = Reading(path, columns, lines, schema, earlier, notes)
    if widths is not None:
        reading.widths, reading.header_width = widths[body], len(names) or cells.num_columns
    return reading


def _columns(names: list[str], cells: Arrow) -> list[Column]:
    names = names + [""] * (cells.num_columns - len(names))
    return [Column(names[at], at + 1, column) for at, column in enumerate(cells.columns)]
