"""Read one sheet of a workbook as text."""

import datetime
import io
import itertools
import re
import zipfile
from xml.etree import ElementTree

import python_calamine as calamine

from arena.errors import BadInput
from arena.tables.cells.numbers import is_number
from arena.tables.cells.words import MERGED, UNCALCULATED
from arena.tables.grid.grid import as_table
from arena.tables.messages import listed, option
from arena.tables.names import folded
from arena.tables.texts import Arrow, from_strings

MAX_SHEET_CELLS = 20_000_000
_FORMULA = rb'<c r="([A-Z]+)(\d+)"[^>]*><f(?:[^>]*/>|[^<]*</f>)(?:<v>([^<]*))?'


def read_sheet(
    path: str, data: bytes, wanted: str | None, decimal: str | None
) -> tuple[Arrow, str]:
    """The sheet that is `wanted`, or else the one visible sheet with numbers, and its name."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = calamine.SheetVisibleEnum.Visible
        names = [each.name for each in book.sheets_metadata if each.visible == visible]
        if wanted is not None:
            names = [name for name in book.sheet_names if folded(name) == folded(wanted)]
        can_merge = b"opendocument" not in data[:100]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=can_merge) for name in names)
        sheets = {sheet.name: _rows(path, sheet, decimal or ".", can_merge) for sheet in loaded}
    except calamine.CalamineError as error:
        raise BadInput(f"Cannot open {path} as a workbook: {error}. Save it as CSV.") from None
    if not names:
        raise BadInput(f"{path} has no sheet {wanted!r}. It has {listed(book.sheet_names)}.")
    with_numbers = [name for name in names if any(any(map(is_number, r)) for r in sheets[name])]
    name, *others = with_numbers or [name for name in names if sheets[name]] or names[:1]
    if others:
        choice = option("sheet", name, *others[:7])
        raise BadInput(f"{path} has several sheets: {listed([name, *others])}. Choose {choice}.")
    rows = sheets[name]
    for row, column in _uncalculated(data, name):
        if row < len(rows):
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = UNCALCULATED
    columns = itertools.zip_longest(*rows, fillvalue="")
    return as_table([from_strings(cells, nulls=[""]) for cells in columns]), name


def _rows(
    path: str, sheet: calamine.CalamineSheet, decimal: str, can_merge: bool
) -> list[list[str]]:
    bottom, right = sheet.end or (0, 0)
    if (bottom + 1) * (right + 1) > MAX_SHEET_CELLS:
        limit = f"{MAX_SHEET_CELLS:,} cells, the limit"
        raise BadInput(f"{path}: sheet {sheet.name} spans more than {limit}. Save it as CSV.")
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_spelt(cell, decimal) for cell in row] for row in cells]
    for (top, left), (last, end) in sheet.merged_cell_ranges if rows and can_merge else ():
        if top <= bottom and left <= right:
            first = rows[top][left]
            for row in rows[top : last + 1]:  # a label holds for each row, but a number may not
                width = min(end, right) + 1 - left if is_number(first) else 1
                row[left : left + width] = [MERGED if is_number(first) else first] * width
            rows[top][left] = first
    return rows


def _spelt(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.timedelta):  # how Excel stores the hour 24:00
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(getattr(cell, "value", cell))  # an error such as #DIV/0! has a value


def _uncalculated(data: bytes, name: str) -> list[tuple[int, int]]:
    """Programs that write formulas save 0 or nothing, and ask for a calculation on loading."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        book = archive.read("xl/workbook.xml")
        sheets = ElementTree.fromstring(book).iterfind(".//{*}sheet")
        sheet = next(each for each in sheets if each.get("name") == name)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        part = next(e.attrib["Target"] for e in links if e.get("Id") in sheet.attrib.values())
        formulas = re.findall(_FORMULA, archive.read("xl/" + part.removeprefix("/xl/")))
    except (zipfile.BadZipFile, KeyError):  # the other kinds of workbook
        return []
    unset = (b"", b"0") if b"fullCalcOnLoad" in book else (b"",)
    if any(value not in unset for _, _, value in formulas):
        return []
    return [
        (int(row) - 1, sum((letter - 64) * 26**i for i, letter in enumerate(letters[::-1])) - 1)
        for letters, row, _ in formulas
    ]
