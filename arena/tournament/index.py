"""The SQLite index of a folder of runs. A game counts only once it has a row here."""

import contextlib
import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from arena.errors import BadInput
from arena.tournament.records import Outcome

FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE runs (number INTEGER PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE games (
    cell TEXT, seed INTEGER, status TEXT, regret REAL, loss REAL, blame TEXT, reason TEXT,
    limits TEXT, retry INTEGER, folder TEXT, row INTEGER, dealt_row INTEGER, checksum INTEGER,
    PRIMARY KEY (cell, seed, limits)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Index:
    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder, self.games_folder = folder, folder / "games"
        self.path = folder / "index.sqlite"
        if not self.path.is_file():
            if not create:
                raise BadInput(f"{folder} holds no run: it has no {self.path.name}")
            if self.games_folder.exists():
                raise BadInput(f"{folder} has a folder named games but no index: choose another")
        with self._explained():
            self._database = sqlite3.connect(self.path)
            (version,) = self._database.execute("PRAGMA user_version").fetchone()
            if version == 0 and create:
                self._database.executescript(_SCHEMA)
            elif version != FORMAT:
                later = (
                    "a later arena wrote it: upgrade" if version else "its first run never began"
                )
                raise BadInput(f"{folder} is in format {version}, not {FORMAT}; {later}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(None, str(error), str(self.path)) from error
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise BadInput(f"{self.path} is damaged: {error}") from error

    def runs(self) -> int:
        with self._explained():
            return self._database.execute("SELECT count(*) FROM runs").fetchone()[0]

    def description(self, number: int) -> dict[str, Any]:
        with self._explained():
            query = "SELECT description FROM runs WHERE number = ?"
            return json.loads(self._database.execute(query, (number,)).fetchone()[0])

    def begin_run(self, description: dict[str, Any]) -> int:
        """Return the run's number. The latest run keeps its own, if this is that run again."""
        text, latest = json.dumps(description), self.runs()
        if latest and self.description(latest) == json.loads(text):
            return latest
        with self._explained(), self._database:
            self._database.execute("INSERT INTO runs VALUES (?, ?)", (latest + 1, text))
        return latest + 1

    def add(self, outcomes: Iterable[Outcome]) -> None:
        places = ", ".join("?" * len(Outcome._fields))
        with self._explained(), self._database:
            self._database.executemany(f"INSERT OR REPLACE INTO games VALUES ({places})", outcomes)

    def outcomes(self, cell: str, seeds: range, limits: str) -> dict[int, Outcome]:
        """A cell's results by seed. After a game that overran a limit, later seeds forfeit too."""
        query = f"""SELECT {", ".join(Outcome._fields)} FROM games
            WHERE cell = ? AND seed BETWEEN ? AND ? AND limits IN ('', ?) ORDER BY seed, limits"""
        with self._explained():
            rows = self._database.execute(query, (cell, seeds[0], seeds[-1], limits)).fetchall()
        found: dict[int, Outcome] = {}
        for outcome in map(Outcome._make, rows):
            if found.setdefault(outcome.seed, outcome).limits:
                reason = f"not played, because with seed {outcome.seed} {outcome.reason}"
                for seed in range(outcome.seed + 1, seeds.stop):
                    found[seed] = outcome._replace(seed=seed, reason=reason)
                break
        return found

    def remove_unfinished(self) -> None:
        """Delete what an interrupted run left of games that never counted."""
        with self._explained():
            used = {name for (name,) in self._database.execute("SELECT DISTINCT folder FROM games")}
        for folder in self.games_folder.glob("[0-9a-f]" * 16):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)
