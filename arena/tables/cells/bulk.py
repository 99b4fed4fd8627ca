"""Quick ways through a long column of cells."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import pyarrow as pa

from arena.tables.texts import Arrow, distinct

Result = TypeVar("Result")
_BLOCK_CELLS = 1_000_000


def contains(cells: Arrow, *pieces: bytes) -> bool:
    """A quick look at the raw bytes. False is certain; True may come from outside a slice."""
    buffers = (chunk.buffers()[2] for chunk in getattr(cells, "chunks", [cells]))
    return any(piece in raw for raw in map(bytes, filter(None, buffers)) for piece in pieces)


def end_to_end(columns: Iterable[Arrow]) -> Arrow:
    """Columns of text as one."""
    return pa.chunked_array([chunk for cells in columns for chunk in cells.chunks], pa.string())


def try_cast(cells: Arrow, kind: Arrow) -> Arrow | None:
    """All the cells as another type, or None if one does not fit."""
    try:
        cells[:50].cast(kind)  # each cell that fails is slow, so a few go first
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def for_each(cells: Arrow, read: Callable[[str], object], width: int = 1) -> np.ndarray:
    """The `width` numbers that `read` gives for each cell, as rows. Repeats are read once."""
    spellings, codes = distinct(cells)
    return np.array(list(map(read, spellings)), float).reshape(-1, width)[codes].T


def in_blocks(function: Callable[[slice], Result], rows: int, width: int = 1) -> list[Result]:
    """Call `function` on each span of rows. Arrow and NumPy let threads run side by side."""
    step = _BLOCK_CELLS // min(max(width, 32), 500)
    spans = [slice(start, start + step) for start in range(0, rows or 1, step)]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list((pool.map if len(spans) > 1 else map)(function, spans))
