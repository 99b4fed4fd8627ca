"""Split delimited text into cells. Splitting and quoting are Arrow's job."""

import functools
import itertools
import re
import statistics
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.csv

from arena.errors import BadInput
from arena.tables.cells.bulk import contains
from arena.tables.cells.numbers import is_number
from arena.tables.grid.grid import take_rows
from arena.tables.messages import option, place
from arena.tables.schema import Schema
from arena.tables.texts import Arrow, matches

MAX_COLUMNS = 20_000
_SMALLEST_PART = 2_000_000  # bytes, for a thread of its own
Widths = np.ndarray  # how many cells each row has


def split(path: str, data: bytes, schema: Schema, has_header: bool) -> tuple[Arrow, Widths, str]:
    """Every row of a file, titles and header included, and its separator."""
    data = _as_utf8(path, data, schema.encoding)
    declared = re.match(rb'(?i)"?sep=([,;\t| :])"?[,;\t]*(?=[\r\n])', data)
    data = data[declared.end() :] if declared else data
    found = itertools.islice(re.finditer(rb"[^\r\n]+", data), 100)
    head = [line[0].decode() for line in found if line.start() < 500_000]
    if not head:
        raise BadInput(f"{path} is empty.")
    separator = schema.option("separator") or (declared and declared[1].decode())
    commas_split = schema.option("decimal") != "," and (not has_header or "," in head[0])
    separator = separator or _separator(head, commas_split)
    if separator == " " and re.search("^ |  ", head[0]):  # the columns are lined up
        data = re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", data)
        head = [" ".join(line.split()) for line in head]
    elif b'"' in data and b' "' in data:  # Arrow takes a quote after a space as part of the cell
        data = re.sub(rb'(%s) +"(?![",;\t\r\n])' % re.escape(separator).encode(), rb'\1"', data)
    rows = [_roughly_split(line, separator) for line in head]
    if max(map(len, rows)) > MAX_COLUMNS:
        raise BadInput(f"{path} has more than {MAX_COLUMNS:,} columns, the limit.")
    usual = statistics.mode(map(len, [row for row in rows if any(map(is_number, row))] or rows))
    cells, widths = _put_back(path, *_parse(path, data, separator, usual), separator)
    if b'"' in data:
        _check_quotes(path, cells, separator, usual)
    return cells, widths, separator


def _as_utf8(path: str, data: bytes, encoding: str | None) -> bytes:
    advice = (
        f"Save it as CSV UTF-8, or give its encoding: {option('encoding', 'cp1252', 'utf-16')}."
    )
    if data.isascii() and not encoding:
        return data
    try:
        return data.decode(encoding or "utf-8").replace("\ufeff", "").encode()
    except LookupError:
        raise BadInput(f"There is no encoding {encoding!r}. {advice}") from None
    except UnicodeError as error:
        where = place(path, data.count(b"\n", 0, getattr(error, "start", 0)) + 1)
        raise BadInput(f"{where} is not {encoding or 'utf-8'} text. {advice}") from None


def _roughly_split(line: str, separator: str) -> list[str]:
    """Enough to choose the separator and the likeliest width. No cell that is read comes of it."""
    return re.sub(r'"([^"]*)"', lambda m: "0" if is_number(m[1]) else "x", line).split(separator)


def _separator(head: list[str], lone_commas_split: bool) -> str:
    """The one that leaves the most digits in numbers, and then the most names."""

    def merit(separator: str) -> tuple[int, int, int]:
        cells = [cell for line in head for cell in _roughly_split(line[:300], separator)]
        numbers = list(filter(is_number, cells))
        digits = sum(map(str.isdigit, "".join(numbers)))
        return digits, len(cells) - len(numbers), len(cells) * (1 if lone_commas_split else -1)

    best = max(";\t|," if "," in "".join(head) else ",;\t|", key=merit)
    is_unsplit = 2 * sum(best in line for line in head) < len(head)
    return " " if is_unsplit and merit(" ")[0] > 2 * merit(best)[0] and len(head) > 1 else best


def _parse(path: str, data: bytes, separator: str, width: int) -> tuple[Arrow, list[Arrow]]:
    """The cells of the rows that have this width. Arrow hands back the other rows unsplit.

    Arrow's own threads are slower, and cannot tell where such a row was. So a long file with no
    quotes, in which every line is a row, is cut into a part for each thread.
    """
    step = len(data) if b'"' in data else max(len(data) // pa.cpu_count() + 1, _SMALLEST_PART)
    starts = {data.find(b"\n", at) + 1 for at in range(step, len(data), step)}
    cuts = sorted({0, *starts, len(data)})
    parse_part = functools.partial(_parse_part, path, data, separator, width)
    with ThreadPoolExecutor() as pool:
        parts = list(pool.map(parse_part, cuts, cuts[1:]))
    uneven, above = [], 0
    for cells, rows in parts:
        uneven += [row._replace(number=above + row.number) for row in rows]
        above += len(cells) + len(rows)
    return pa.concat_tables(cells for cells, _ in parts), uneven


def _parse_part(
    path: str, data: bytes, separator: str, width: int, start: int, end: int
) -> tuple[Arrow, list[Arrow]]:
    types = dict.fromkeys(map(str, range(width)), pa.string())
    batches: list[Arrow] = []
    uneven: list[Arrow] = []

    def set_aside(row: Arrow) -> str:
        uneven.append(row)
        return "skip"

    block = 2**20 * (1 + width // 200)
    reading = pa.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=block)
    parsing = pa.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    parsing.newlines_in_values = data.find(b'"', start, end) >= 0
    parsing.invalid_row_handler = set_aside
    converting = pa.csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False)
    converting.strings_can_be_null = True
    part = pa.BufferReader(pa.py_buffer(data)[start:end])
    try:
        batches.extend(pa.csv.open_csv(part, reading, parsing, converting))
    except pa.ArrowInvalid:  # a row is longer than a block
        above = data.count(b"\n", 0, start) + sum(map(len, batches)) + len(uneven)
        raise _open_quote(path, above + 1) from None
    return pa.Table.from_batches(batches, pa.schema(types)), uneven


def _put_back(path: str, cells: Arrow, uneven: list[Arrow], separator: str) -> tuple[Arrow, Widths]:
    """Fill out the uneven rows with empty cells, and give them their places among the others."""
    usual = cells.num_columns
    widths = np.full(len(cells) + len(uneven), usual, np.int32)
    if not uneven:
        return cells, widths
    widths[[row.number - 1 for row in uneven]] = [row.actual_columns for row in uneven]
    widest = int(widths.max())
    if widest > MAX_COLUMNS or (widest > usual + 50 and widest * len(widths) > 10**7):
        where = place(path, int(widths.argmax()) + 1)
        raise BadInput(f"{where} has {widest:,} cells, but most rows have {usual}.")
    filled = "".join(f"{row.text}{separator * (widest - row.actual_columns)}\n" for row in uneven)
    others, still_uneven = _parse(path, filled.encode(), separator, widest)
    if still_uneven:
        raise _open_quote(path, uneven[-1].number)
    file_order = (widths != usual).argsort(kind="stable").argsort(kind="stable")
    both = pa.concat_tables([cells, others], promote_options="default")
    return take_rows(both, file_order), widths


def _check_quotes(path: str, cells: Arrow, separator: str, width: int) -> None:
    """A quote that is left open swallows the rows after it."""
    mark = re.escape(separator)
    whole_row = rf"[\r\n]([^\r\n{mark}]*{mark}){{{min(width - 1, 100)}}}"
    number = rf"(?m)(^|{mark})-?[\d.]+({mark}|\r?$)"
    for column in cells.columns:
        if contains(column, b"\n", b"\r"):
            swallowed = matches(column, whole_row) & matches(column, number)
            if swallowed.any():
                raise _open_quote(path, int(swallowed.argmax()) + 1)


def _open_quote(path: str, line: int) -> BadInput:
    return BadInput(f'{place(path, line)}: a quote (") is never closed, or a cell is far too long.')
