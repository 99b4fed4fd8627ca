"""Columns of text kept in Arrow's memory, and the bridges between Arrow and NumPy.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas if it is installed, which takes
longer than reading most tables. These bridges go through buffers instead.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

Arrow: TypeAlias = Any  # an Array, Buffer or DataType of pyarrow, which ships no types


class Texts(Sequence[str]):
    """A read-only column of strings. A slice, a mask or an array of indices gives another."""

    def __init__(self, cells: Arrow) -> None:
        self.cells = cells

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return self.cells[int(index)].as_py()
        return Texts(take(self.cells, np.arange(len(self))[index]))

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells.to_pylist())

    def __repr__(self) -> str:
        return f"Texts({list(self[:5])}{'...' if len(self) > 5 else ''})"


def from_strings(strings: Iterable[str], nulls: Collection[str] = ()) -> Arrow:
    import pyarrow as pa

    strings = list(strings)
    present = np.packbits(np.array([s not in nulls for s in strings], bool), bitorder="little")
    encoded = [string.encode() for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [pa.py_buffer(each) for each in (present, offsets, b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def from_numbers(numbers: np.ndarray) -> Arrow:
    """NaN becomes null."""
    import pyarrow as pa

    numbers = np.ascontiguousarray(numbers)
    present = np.packbits(~np.isnan(numbers), bitorder="little")
    buffers = [pa.py_buffer(present), pa.py_buffer(numbers)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def in_one_piece(cells: Arrow) -> Arrow:
    if not hasattr(cells, "chunks"):
        return cells
    if cells.num_chunks > 1:
        return cells.combine_chunks()
    return cells.chunk(0) if cells.num_chunks else from_strings([]).cast(cells.type)


def to_numpy(cells: Arrow, dtype: type = np.float64, null: float = np.nan) -> np.ndarray:
    """`dtype` must be the one that the cells have."""
    cells = in_one_piece(cells)
    if not len(cells):
        return np.empty(0, dtype)
    present, data = cells.buffers()[:2]
    span = slice(cells.offset, cells.offset + len(cells))
    values = (_bits(data) if dtype is bool else np.frombuffer(data, dtype, span.stop))[span]
    return np.where(_bits(present)[span], values, null) if cells.null_count else values


def _bits(buffer: Arrow) -> np.ndarray:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little").view(bool)


def take(cells: Arrow, indices: np.ndarray) -> Arrow:
    if (np.diff(indices) == 1).all():
        return cells.slice(int(indices[:1].sum()), len(indices))
    return cells.take(from_numbers(indices))


def as_text(cells: Arrow) -> Arrow:
    """Cells of any type as trimmed text, with "" for null."""
    import pyarrow.compute as pc

    texts = pc.utf8_trim_whitespace(pc.coalesce(cells.cast("string"), from_strings([""])[0]))
    if str(cells.type).startswith("timestamp"):
        texts = pc.replace_substring_regex(texts, r"\.0+($|[-+Z])", r"\1")
        if matches(texts, " 00:00:00$").all():
            return pc.utf8_slice_codeunits(texts, 0, 10)
    return texts


def coded(cells: Arrow) -> tuple[Arrow, np.ndarray]:
    """The different cells, in order of first appearance, and each cell's index among them."""
    encoded = in_one_piece(cells).dictionary_encode(null_encoding="encode")
    return encoded.dictionary, to_numpy(encoded.indices, np.int32)


def distinct(cells: Arrow) -> tuple[list[str], np.ndarray]:
    """`coded`, with the different cells as trimmed text."""
    labels, codes = coded(cells)
    return as_text(labels).to_pylist(), codes


def grouped(columns: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """A code for each row's combination of numbers, in order of first appearance."""
    groups = np.zeros(rows, np.int32)
    for index, column in enumerate(columns):
        values, codes = coded(from_numbers(column.view(f"i{column.itemsize}")))
        groups = coded(from_numbers(groups * np.int64(len(values)) + codes))[1] if index else codes
    return groups


def first_rows(codes: np.ndarray) -> np.ndarray:
    """Where each code first appears, if they count up in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def matches(cells: Arrow, pattern: str) -> np.ndarray:
    import pyarrow.compute as pc

    # Arrow compiles the pattern anew for each piece.
    return to_numpy(pc.match_substring_regex(in_one_piece(cells), pattern), bool, False)
