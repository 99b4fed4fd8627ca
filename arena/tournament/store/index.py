"""The SQLite index of a folder of runs. A game counts only once it has a row here."""

import contextlib
import itertools
import json
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from arena.errors import BadInput
from arena.tournament.store import format_1, schema
from arena.tournament.store.records import Cell, StoredGames

FORMAT = 2
NAME = "index.sqlite"
MENDING = "The `arena run` that made it plays again what is lost."
_INSERT = f"INSERT INTO batches VALUES ({', '.join('?' * len(StoredGames._fields))}, ?)"
_SELECT = f"""SELECT rowid, seal, {schema.COLUMNS} FROM batches
    WHERE cell = ? AND limits = ? AND seed + games > ? ORDER BY seed + games"""


class DamagedIndex(BadInput):
    def __init__(self, path: Path, why: object) -> None:
        super().__init__(f"{path} is damaged: {why}. {MENDING}")


class Variant(NamedTuple):
    """The games of one cell in which the players read the same things."""

    key: str
    base: str
    reads: str  # as JSON


class Index:
    """Whoever opens it for writing must hold the folder's lock."""

    def __init__(self, folder: Path, for_writing: bool = False) -> None:
        self.folder, self.games_folder, self.path = folder, folder / "games", folder / NAME
        self._is_writing = for_writing
        if not (for_writing or self.path.is_file()):
            raise BadInput(f"{folder} holds no run: it has no {NAME}")
        with contextlib.ExitStack() as on_error, self._explained():
            self._database = self._connect()
            on_error.callback(self.close)
            (format,) = self._database.execute("PRAGMA user_version").fetchone()
            if format > FORMAT:
                later = "a later arena wrote it: upgrade"
                raise BadInput(f"{folder} is in format {format}, not {FORMAT}; {later}")
            if for_writing:
                self._prepare_for_writing(format)
            elif not format:
                raise BadInput(f"{folder} holds no run: its first never began")
            elif format < FORMAT:  # a reader leaves the file as it is, and upgrades a copy
                with contextlib.closing(self._database) as on_disk:
                    self._database = sqlite3.connect("")
                    on_disk.backup(self._database)
                self._migrate(format)
            on_error.pop_all()

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path)
        try:
            database.execute("PRAGMA schema_version")
        except sqlite3.DatabaseError as error:
            database.close()
            # A reader of a write-ahead log makes a file beside it, which a read-only disk forbids.
            is_unwritable = error.sqlite_errorname.startswith(
                ("SQLITE_CANTOPEN", "SQLITE_READONLY")
            )
            if self._is_writing or not is_unwritable or Path(f"{self.path}-wal").exists():
                raise
            return sqlite3.connect(f"{self.path.absolute().as_uri()}?immutable=1", uri=True)
        return database

    def _prepare_for_writing(self, format: int) -> None:
        tables = {name for (name,) in self._database.execute("SELECT name FROM sqlite_master")}
        if tables and not (format and {"runs", "games"} <= tables):
            raise BadInput(f"{self.path} exists, and arena did not write it: choose another --out")
        if (finding := self._database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise DamagedIndex(self.path, finding)
        # An empty file has nothing to lose, and a log stays whole without a wait at each commit.
        self._database.execute(f"PRAGMA synchronous = {'NORMAL' if tables else 'OFF'}")
        self._use_write_ahead_log()
        self._database.execute("PRAGMA synchronous = NORMAL")
        self._migrate(format)
        self._database.execute(_SELECT, ("", "", 0)).close()  # a lost table or column is damage too
        for number in range(1, self.runs() + 1):
            self.description(number)

    def _migrate(self, format: int) -> None:
        """Each step is one transaction."""
        database = self._database
        if format < 1:
            database.executescript(f"BEGIN; {schema.FORMAT_1} PRAGMA user_version = 1; COMMIT;")
        if format < 2:
            games = database.execute("SELECT * FROM games").fetchall()
            with database:
                database.executescript(f"BEGIN; {schema.TO_FORMAT_2} PRAGMA user_version = 2;")
                self._insert(itertools.starmap(format_1.upgraded, games))

    def _use_write_ahead_log(self) -> None:
        """Then no reader holds up a run. One can hold up this change, which is made only once."""
        while True:
            try:
                self._database.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                print(f"Waiting for a program to finish reading {self.path}.", file=sys.stderr)

    def close(self) -> None:
        self._database.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                raise DamagedIndex(self.path, error) from error
            reason = str(error)
            if any(word in code for word in ("LOCK", "SHMOPEN", "SHMMAP", "PROTOCOL")):
                reason += ", as on a file system without locks: choose an --out on a local disk"
            raise OSError(None, reason, str(self.path)) from error

    def _execute(self, query: str, *values: object) -> list[Any]:
        with self._explained(), self._database:
            return self._database.execute(query, values).fetchall()

    def runs(self) -> int:
        return len(self._execute("SELECT number FROM runs"))

    def description(self, number: int) -> dict[str, Any]:
        rows = self._execute("SELECT description, seal FROM runs WHERE number = ?", number)
        text, seal = rows[0] if rows else ("", "")
        if seal not in (None, _seal(text)):
            raise DamagedIndex(self.path, f"the description of run {number} has changed")
        with self._explained():
            return json.loads(text)

    def begin_run(self, description: dict[str, Any]) -> int:
        """Return the run's number. The latest run keeps its own, if this is that run again."""
        text, latest = json.dumps(description), self.runs()
        if latest and self.description(latest) == json.loads(text):
            return latest
        self._execute("INSERT INTO runs VALUES (?, ?, ?)", latest + 1, text, _seal(text))
        return latest + 1

    def add(self, outcomes: Iterable[StoredGames], variants: list[Variant]) -> None:
        """In one transaction, so that no game is stored without what its players read."""
        seals = {text: _seal(text) for text in {variant.reads for variant in variants}}
        sealed = [(seal, text) for text, seal in seals.items()]
        links = [(variant.base, variant.key, seals[variant.reads]) for variant in variants]
        with self._explained(), self._database as database:
            for outcome in outcomes:
                self._put(outcome)
            database.executemany("INSERT OR IGNORE INTO reads VALUES (?, ?)", sealed)
            database.executemany("INSERT OR REPLACE INTO variants VALUES (?, ?, ?)", links)

    def _put(self, new: StoredGames) -> None:
        """An earlier row gives up the games that the new one has."""
        rows = [new]
        for number, old in self._sound_rows(new.cell, new.seeds, new.limits).items():
            self._delete(number)
            rows += old.among(0, new.seed), old.after(new.seeds[-1])
        self._insert(row for row in rows if row.games)

    def _insert(self, rows: Iterable[StoredGames]) -> None:
        self._database.executemany(_INSERT, ((*row, _seal_of_games(row)) for row in rows))

    def _delete(self, number: int) -> None:
        self._database.execute("DELETE FROM batches WHERE rowid = ?", [number])

    def variants(self, base: str) -> list[Variant]:
        query = """SELECT key, found, variants.reads FROM variants
            LEFT JOIN reads ON variants.reads = seal WHERE base = ?"""
        rows = self._execute(query, base)
        lost = json.dumps({"file:": "unknown"})  # which nothing matches
        return [Variant(k, base, text if seal == _seal(text) else lost) for k, text, seal in rows]

    def signed_game(self, cell: str) -> tuple[int, str] | None:
        """The seed and signature of the cell's first game that has one."""
        query = "SELECT seed, signature FROM batches WHERE cell = ? AND signature != ''"
        return min(self._execute(query, cell), default=None)

    def outcomes(self, cell: Cell, seeds: range, limits: str) -> list[StoredGames]:
        """A cell's results, in order. After a game that overran a limit, later ones forfeit too."""
        if cell.unplayable:
            return [StoredGames(cell.key, seeds.start, len(seeds), *cell.unplayable)]
        with self._explained(), self._database:
            rows = [
                r for own in {"", limits} for r in self._sound_rows(cell.key, seeds, own).values()
            ]
        found: list[StoredGames] = []
        for row in sorted(rows, key=lambda row: (row.seed, row.limits)):
            if found and row.seed in found[-1].seeds:  # under other limits it was played to the end
                continue
            found.append(row.among(seeds.start, seeds.stop))
            if row.limits:
                reason = f"not played, because with seed {row.seed} {row.reason}"
                later = seeds.stop - row.seed - 1
                rest = StoredGames(row.cell, row.seed + 1, later, row.status, row.blame, reason)
                return [*found, rest] if later else found
        return found

    def _sound_rows(self, cell: str, seeds: range, limits: str) -> dict[int, StoredGames]:
        """Those with any of these games, by their numbers.

        A writer deletes a row that has changed, so that its games are played again.
        """
        found, changed = {}, []
        with contextlib.closing(self._database.execute(_SELECT, (cell, limits, seeds[0]))) as rows:
            for number, seal, *columns in rows:
                if seal != _seal_of_games(row := StoredGames._make(columns)):
                    changed.append(number)
                elif row.seed < seeds.stop:
                    found[number] = row
                else:
                    break
        if changed and not self._is_writing:
            raise DamagedIndex(self.path, "the row of a game has changed")
        for number in changed:
            self._delete(number)
        return found

    def folders_in_use(self) -> set[str]:
        return {name for (name,) in self._execute("SELECT DISTINCT folder FROM batches")}


def _seal(value: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(value).encode())


def _seal_of_games(row: StoredGames) -> str:
    """It is the same for the row that SQLite gives back, which has no booleans."""
    facts = [
        xxhash.xxh3_64_intdigest(value) if type(value) is bytes else value
        for value in row._replace(retry=bool(row.retry))
    ]
    return _seal(facts)
