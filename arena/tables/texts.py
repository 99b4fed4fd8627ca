"""Columns of text kept in Arrow's memory, and the bridges between Arrow and NumPy.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas if it is installed, which takes
longer than reading most tables. These bridges go through buffers instead.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

Arrow: TypeAlias = Any  # a pyarrow Array or ChunkedArray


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


def from_strings(strings: Iterable[str]) -> Arrow:
    import pyarrow as pa

    encoded = [string.encode() for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def from_numbers(numbers: np.ndarray) -> Arrow:
    """NaN becomes null."""
    import pyarrow as pa

    numbers = np.ascontiguousarray(numbers)
    present = np.packbits(~np.isnan(numbers), bitorder="little")
    buffers = [pa.py_buffer(present), pa.py_buffer(numbers)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def to_numpy(cells: Arrow, dtype: Any = np.float64) -> np.ndarray:
    """`dtype` must be the one that the cells have. Null becomes NaN, or False."""
    if hasattr(cells, "chunks"):
        return np.concatenate([np.empty(0, dtype), *(to_numpy(c, dtype) for c in cells.chunks)])
    if not len(cells):
        return np.empty(0, dtype)
    present, data = cells.buffers()[:2]
    span = slice(cells.offset, cells.offset + len(cells))
    values = (_bits(data) if dtype is bool else np.frombuffer(data, dtype, span.stop))[span]
    if cells.null_count:
        return np.where(_bits(present)[span], values, False if dtype is bool else np.nan)
    return values


def _bits(buffer: Any) -> np.ndarray:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little").view(bool)


def take(cells: Arrow, indices: np.ndarray) -> Arrow:
    return cells.take(from_numbers(indices))


def distinct(cells: Arrow) -> tuple[Arrow, np.ndarray]:
    """The different cells, in order of appearance, and each cell's index among them."""
    coded = (cells.combine_chunks() if hasattr(cells, "chunks") else cells).dictionary_encode()
    return coded.dictionary, to_numpy(coded.indices, np.int32)


def matches(cells: Arrow, pattern: str) -> np.ndarray:
    import pyarrow.compute as pc

    return to_numpy(pc.match_substring_regex(cells, pattern), bool)
