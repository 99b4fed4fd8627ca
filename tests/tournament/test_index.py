"""The index holds runs of seeds, and behaves as if it had a row for each game."""

import math
import sqlite3
from contextlib import closing

import numpy as np

from arena.tournament.store.index import Index
from arena.tournament.store.records import REAL, Cell, StoredGames, as_bytes

CELL = Cell("a", "x", 2, 100, key="key")


def finished(seed, regrets):
    rows = as_bytes(seed + np.arange(len(regrets)))
    numbers = {"regrets": as_bytes(regrets, REAL), "losses": as_bytes(np.abs(regrets), REAL)}
    return StoredGames(CELL.key, seed, len(regrets), "ok", rows=rows, dealt_rows=rows, **numbers)


def from_the_view(folder, columns):
    with closing(sqlite3.connect(folder / "index.sqlite")) as database:
        return database.execute(f"SELECT {columns} FROM games ORDER BY seed").fetchall()


def test_the_latest_result_of_each_game_stands(tmp_path):
    rng, expected = np.random.default_rng(0), {}
    with closing(Index(tmp_path, for_writing=True)) as index:
        for _ in range(60):
            seed, regrets = int(rng.integers(50)), rng.random(rng.integers(1, 12))
            index.add([finished(seed, regrets)], [])
            expected |= dict(enumerate(regrets.tolist(), seed))
            wanted = range(*sorted(rng.choice(60, 2, replace=False).tolist()))
            found = [
                pair
                for games in index.outcomes(CELL, wanted, "limits")
                for pair in zip(games.seeds, np.frombuffer(games.regrets, REAL), strict=True)
            ]
            assert found == [(seed, expected[seed]) for seed in wanted if seed in expected]
    assert from_the_view(tmp_path, "seed, regret") == sorted(expected.items())


def test_an_overrun_counts_only_under_its_limits_and_if_no_run_finished_that_game(tmp_path):
    def statuses(limits):
        return [one.status for one in index.outcomes(CELL, range(6), limits) for _ in one.seeds]

    overrun = StoredGames(CELL.key, 2, 1, "forfeit", limits="tight")
    with closing(Index(tmp_path, for_writing=True)) as index:
        index.add([finished(0, [1, 1]), overrun, finished(4, [1, 1])], [])
        assert (statuses("tight"), statuses("loose")) == (["ok"] * 2 + ["forfeit"] * 4, ["ok"] * 4)
        index.add([finished(1, [1, 1, 1])], [])
        assert statuses("tight") == ["ok"] * 6


def test_the_view_gives_every_double_exactly(tmp_path):
    edges = [0.0, 5e-324, -2.3e-308, 1.7e308, math.inf, -math.inf, math.nan]
    doubles = np.frombuffer(np.random.default_rng(0).bytes(8 * 200))
    regrets, first = [*edges, *doubles[np.isfinite(doubles)].tolist()], 4 * 10**18
    with closing(Index(tmp_path, for_writing=True)) as index:
        index.add([StoredGames(CELL.key, 0, 1, "forfeit"), finished(first, regrets)], [])
    assert from_the_view(tmp_path, "seed, regret, loss, row") == [(0, None, None, None)] + [
        (seed, None, None, seed) if math.isnan(regret) else (seed, regret, abs(regret), seed)
        for seed, regret in enumerate(regrets, first)
    ]
