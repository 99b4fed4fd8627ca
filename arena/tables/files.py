"""A file's bytes. They need no Arrow, so they can be read while another thread imports that."""

import os
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInput

MAX_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 100_000_000
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how their files start


class File(NamedTuple):
    path: str
    data: bytes


def fetched(source: object) -> object:
    """A path becomes a `File`, and anything else stays as it is."""
    if isinstance(source, str | os.PathLike):
        return File(path := os.fspath(source), _contents(path))
    return source


def _contents(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    limit = MAX_WORKBOOK_BYTES if data.startswith(WORKBOOKS) else MAX_BYTES
    if max(size, len(data)) > limit:
        raise BadInput(f"{path} is over {limit / 1e6:,.0f} MB, the limit. Split it into CSV files.")
    return data
