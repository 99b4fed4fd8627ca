"""Read numbers as people write them."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arena.tables.cells.bulk import contains, end_to_end, for_each, try_cast
from arena.tables.cells.words import TRUTHS, is_blank
from arena.tables.texts import Arrow, from_strings, matches, take, to_numpy

# These patterns serve both `re` and Arrow's RE2, whose \s leaves out the no-break spaces.
_SPACES = " \u00a0\u202f\u2009"
_PADDING = rf"[\s{_SPACES}]*"
_MONEY = f"(?:[{_SPACES}]?[$€£¥][{_SPACES}]?)?"
_PLAIN = dict.fromkeys(f"{_SPACES},'’$€£¥)", "") | {"(": "-", "−": "-", "%": "e-2"}
USUAL_BLANKS = from_strings(["NA", "N/A", "n/a", "#N/A", "NULL", "null", "ND", "n/e", "-"])

# Text that was probably meant as a number: 12x, 5 MW, about 1.5, #DIV/0!.
_MISTYPED = r"(?i)^[^\w\[]*(\d[^\s:/-]*( \S{1,4})?|inf|infinity)$|^\S* ?\d+[.,]\d+$|^#\S+[!?]$"
is_mistyped = re.compile(_MISTYPED).match


def _pattern(mark: str, other: str) -> str:
    groups = f"(?:[{other}][0-9]{{2,3}})*[{other}][0-9]{{3}}|(?:[{_SPACES}'’][0-9]{{3}})+"
    digits = f"(?:[1-9][0-9]{{0,2}}(?:{groups})|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    size = f"(?:{digits})(?:[eE][+-]?[0-9]+|[{_SPACES}]?%)?"
    signed = rf"[+−-]?{_MONEY}{size}{_MONEY}|{_MONEY}-{size}|\({_MONEY}{size}{_MONEY}\)"
    return f"^{_PADDING}(?:{signed}){_PADDING}$"


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # by the decimal mark
ANY_NUMBER = "|".join(NUMBER.values())
is_number = re.compile(ANY_NUMBER).match


def parse_all(columns: Sequence[Arrow], decimal: str | None, blanks: Sequence[str]) -> np.ndarray:
    """A row of numbers for each column. Text is quicker to read as one long column."""
    if any(cells.type != pa.string() for cells in columns):
        return np.array([parse(cells, decimal, blanks) for cells in columns])
    return parse(end_to_end(columns), decimal, blanks).reshape(len(columns), -1)


def parse(cells: Arrow, decimal: str | None = None, blanks: Sequence[str] = ()) -> np.ndarray:
    """The numbers in a column, with NaN for a blank and infinity for any other text."""
    if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
        return to_numpy(cells.cast("float64", safe=False))
    cells = pa.concat_arrays(
        cells.cast("string").chunks or [from_strings([])]
    )  # a copy, with no offset
    with_points = _marks_swapped(cells) if decimal == "," else cells
    plain = try_cast(with_points, pa.float64())
    plain = try_cast(_without_usual_blanks(with_points), pa.float64()) if plain is None else plain
    if plain is not None:
        return to_numpy(plain)

    def read_word(word: str) -> float:
        return np.nan if word in blanks or is_blank(word) else TRUTHS.get(word.lower(), np.inf)

    numbers, is_valid = np.empty(len(cells)), matches(with_points, NUMBER["."])
    numbers[is_valid] = _unadorned(take(with_points, np.flatnonzero(is_valid)))
    numbers[~is_valid] = for_each(take(cells, np.flatnonzero(~is_valid)), read_word)[0]
    return numbers


def _without_usual_blanks(cells: Arrow) -> Arrow:
    """Null for NA and its like, and no padding, so that most columns need no slow pattern."""
    cells = pc.ascii_trim_whitespace(cells) if contains(cells, b" ") else cells
    is_present = pc.and_not(cells.is_valid(), pc.is_in(cells, USUAL_BLANKS))
    buffers = [is_present.buffers()[1], *cells.buffers()[1:]]
    return pa.Array.from_buffers(cells.type, len(cells), buffers)


def _unadorned(cells: Arrow) -> np.ndarray:
    cells = pc.utf8_trim_whitespace(cells)
    for sign, replacement in _PLAIN.items():
        if contains(cells, sign.encode()):
            cells = pc.replace_substring(cells, sign, replacement)
    return to_numpy(cells.cast("float64"))


def _marks_swapped(cells: Arrow) -> Arrow:
    present, offsets, raw = cells.buffers()
    swapped = pa.py_buffer(bytes(raw or b"").translate(bytes.maketrans(b".,", b",.")))
    return pa.Array.from_buffers(cells.type, len(cells), [present, offsets, swapped])
