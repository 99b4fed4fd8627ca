"""The files of a run's games, and their checksums.

An array holds one column of many games. A table holds losses that an adversary searched for.
"""

import errno
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import xxhash

from arena.errors import BadInput
from arena.tournament.store import format_1
from arena.tournament.store.index import MENDING
from arena.tournament.store.records import WHOLE, StoredGames, consecutive

MEANS = "means", "round_means"  # arrays for those that are the same in every round, or not
_UNIT_TABLE = "unit-losses"  # how a table's name begins if its losses are to be stretched
_LARGEST_COPIED = 2**26  # bytes; a larger row stays mapped, which keeps its file open
_NOT_THE_FILES_FAULT = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EACCES)
_SHORTER_THAN_ITS_MAP = 8  # Windows reports that as a lack of memory


class DamagedArray(BadInput):
    def __init__(self, path: Path, why: str) -> None:
        super().__init__(f"{path} {why}. {MENDING}")


class Table(NamedTuple):
    path: Path
    is_unit: bool
    checksum: int


class ArrayWriter:
    """Writes a new folder, block by block. The blocks of one row must come in order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.checksums: dict[str, np.ndarray] = {}  # by array, of each row that is complete
        self._files: dict[str, tuple[BinaryIO, int]] = {}
        self._hashers: dict[tuple[str, int], xxhash.xxh3_64] = {}
        self._tables: dict[str, int] = {}  # checksums, by file

    def write(
        self, name: str, size: tuple[int, int], rows: np.ndarray, start: int, blocks: np.ndarray
    ) -> None:
        """Write a block into each of these rows, of an array whose shape begins with `size`."""
        if name not in self._files:
            self._files[name] = self._create(name, (*size, *blocks.shape[2:]))
            self.checksums[name] = np.zeros(size[0], WHOLE)
        (file, header), width = self._files[name], 8 * math.prod(blocks.shape[2:])
        if blocks.shape[1] == size[1]:
            self.checksums[name][rows] = np.fromiter(map(xxhash.xxh3_64_intdigest, blocks), WHOLE)
            pieces = [(rows[run.start], blocks[run]) for run in consecutive(rows)]
        else:
            pieces = list(zip(rows.tolist(), blocks, strict=True))
            for row, block in pieces:
                if start == 0:
                    self._hashers[name, row] = xxhash.xxh3_64()
                self._hashers[name, row].update(block.data)
                self.checksums[name][row] = self._hashers[name, row].intdigest()
        for row, piece in pieces:
            file.seek(header + (row * size[1] + start) * width)
            file.write(np.ascontiguousarray(piece).data)
        file.flush()

    def write_table(self, key: str, losses: np.ndarray, is_unit: bool) -> tuple[str, int]:
        """As CSV, for `replay` to play. Return the file's name and its checksum."""
        name = f"{_UNIT_TABLE if is_unit else 'losses'}-{key}.csv"
        if name not in self._tables:
            self.path.mkdir(parents=True, exist_ok=True)
            header = ",".join(["round", *(f"expert {i}" for i in range(losses.shape[1]))])
            rows = np.column_stack([np.arange(1, len(losses) + 1), losses])
            np.savetxt(self.path / name, rows, "%.17g", ",", header=header, comments="")
            self._tables[name] = _file_checksum(self.path / name)
        return name, self._tables[name]

    def _create(self, name: str, shape: tuple[int, ...]) -> tuple[BinaryIO, int]:
        self.path.mkdir(parents=True, exist_ok=True)
        file = (self.path / f"{name}.npy").open("xb")
        header = {"descr": np.dtype(float).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.truncate(file.tell() + 8 * math.prod(shape))
        return file, file.tell()

    def close(self) -> None:
        for file, _header in self._files.values():
            file.close()


class ArrayReader:
    """Reads games' rows from the folder `games`. It keeps one job's files open at a time."""

    def __init__(self, games: Path, dealt_columns: tuple[str, ...]) -> None:
        self._games, self._dealt = games, (*dealt_columns, *MEANS)
        self._folder, self._arrays = "", dict[str, np.ndarray]()
        self._checksums: dict[str, dict[int, int]] = {}  # by array and row, which games may share

    def curves(self, games: StoredGames) -> np.ndarray:
        curves = self._array(games, "curves")[self._checked_rows(games, "curves")]
        if games.checked == format_1.CHECKED and not format_1.are_their_curves(curves, games):
            raise DamagedArray(self._path("curves"), "is damaged")
        return curves

    def read(self, game: StoredGames, name: str) -> np.ndarray:
        """For a single game. One of format 1 has no checksum here, and is returned unchecked."""
        row = self._array(game, name)[self._checked_rows(game, name)[0]]
        if row.nbytes <= _LARGEST_COPIED:
            row = row.copy()
            row.flags.writeable = False
        return row

    def means(self, game: StoredGames) -> np.ndarray | None:
        return next((self.read(game, name) for name in MEANS if name in game.checked.split()), None)

    def table(self, game: StoredGames) -> Table | None:
        for name, checksums in game.checksums_by_name().items():
            if name.endswith(".csv"):
                path = self._games / game.folder / name
                return Table(path, name.startswith(_UNIT_TABLE), int(checksums[0]))
        return None

    def check_table(self, game: StoredGames) -> None:
        if table := self.table(game):
            if not table.path.is_file():
                raise DamagedArray(table.path, "is missing")
            if _file_checksum(table.path) != table.checksum:
                raise DamagedArray(table.path, "is damaged")

    def damaged(self, stored: Iterable[StoredGames]) -> Iterator[StoredGames]:
        """One game at a time."""
        for games in sorted(stored, key=lambda games: games.folder):
            if not self._are_sound(games):
                yield from itertools.filterfalse(self._are_sound, map(games.only, games.seeds))

    def _are_sound(self, games: StoredGames) -> bool:
        try:
            for name in games.checked.split():
                if name.endswith(".csv"):
                    self.check_table(games)
                elif name != format_1.CHECKED:
                    self._checked_rows(games, name)
        except DamagedArray:
            return False
        return True

    def _checked_rows(self, games: StoredGames, name: str) -> list[int]:
        array, found = self._array(games, name), self._checksums.setdefault(name, {})
        rows = np.frombuffer(
            games.dealt_rows if name in self._dealt else games.rows, WHOLE
        ).tolist()
        if max(rows) >= len(array):
            raise DamagedArray(self._path(name), "is damaged")
        if (stored := games.checksums_by_name().get(name)) is not None:
            found |= {
                row: xxhash.xxh3_64_intdigest(array[row]) for row in {*rows}.difference(found)
            }
            if [found[row] for row in rows] != stored.tolist():
                raise DamagedArray(self._path(name), "is damaged")
        return rows

    def _array(self, games: StoredGames, name: str) -> np.ndarray:
        if games.folder != self._folder:
            self._folder, self._arrays, self._checksums = games.folder, {}, {}
        if name not in self._arrays:
            self._arrays[name] = _mapped(self._path(name))
        return self._arrays[name]

    def _path(self, name: str) -> Path:
        return self._games / self._folder / f"{name}.npy"


def _file_checksum(path: Path) -> int:
    return xxhash.xxh3_64_intdigest(path.read_bytes())


def _mapped(path: Path) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):
            array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except FileNotFoundError:
        raise DamagedArray(path, "is missing") from None
    except Exception as error:  # a damaged header can fail in any step of parsing it
        if getattr(error, "winerror", 0) == _SHORTER_THAN_ITS_MAP:
            raise DamagedArray(path, "is damaged (it is cut short)") from None
        if isinstance(error, OSError) and error.errno in _NOT_THE_FILES_FAULT:
            raise
        raise DamagedArray(path, f"is damaged ({error})") from None
    if array.dtype != float or array.ndim < 2 or not array.flags.c_contiguous:
        raise DamagedArray(path, "is damaged")
    return array
