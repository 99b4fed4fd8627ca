"""The .npy files of a run. Each holds one column of many games, and is written block by block."""

import math
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from arena.errors import BadInput


def dealt_columns(forecasting: bool) -> tuple[str, ...]:
    """The columns that are the same for every learner when an adversary deals."""
    return ("forecasts", "outcomes") if forecasting else ("losses",)


class ArrayFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._files: dict[str, tuple[BinaryIO, int]] = {}

    def write(
        self, name: str, size: tuple[int, int], at: tuple[int, int], rows: np.ndarray
    ) -> None:
        """Write `rows` into an array of shape `size` + one row's, from the index `at` on."""
        if name not in self._files:
            self._files[name] = self._create(name, (*size, *rows.shape[1:]))
        file, header = self._files[name]
        file.seek(header + (at[0] * size[1] + at[1]) * 8 * math.prod(rows.shape[1:]))
        file.write(rows.data)
        file.flush()

    def _create(self, name: str, shape: tuple[int, ...]) -> tuple[BinaryIO, int]:
        self.path.mkdir(parents=True, exist_ok=True)
        file = (self.path / f"{name}.npy").open("xb")
        header = {"descr": np.dtype(float).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.truncate(file.tell() + 8 * math.prod(shape))
        return file, file.tell()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file, _header in self._files.values():
            file.close()


def read_array(path: Path) -> np.ndarray:
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise BadInput(f"{path} is missing or damaged: {error}") from None
