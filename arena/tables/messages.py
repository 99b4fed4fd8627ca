"""How messages point into a table, and offer an option."""

import os
from collections.abc import Sequence

import numpy as np

from arena.portability import quote


def place(path: str | os.PathLike[str], row: int, column: str | None = None) -> str:
    """A cell's address for a message: "FILE, row R, column C"."""
    return f"{path}, row {row}" + ("" if column is None else f", column {column}")


def option(name: str, *values: str, joiner: str = " or ") -> str:
    """An option spelt for both the command line and Python, with the values that it may take."""
    flag = name.replace("_", "-")
    flags = (f"--{flag}{'=' if v.startswith('-') else ' '}{quote(v)}" for v in values)
    return f"{joiner.join(flags)} ({name}=... in Python)"


def listed(items: Sequence[object] | np.ndarray, most: int = 8) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def rows_named(lines: Sequence[int] | np.ndarray) -> str:
    return f"rows {listed(lines)}" if len(lines) > 1 else f"row {listed(lines)}"
