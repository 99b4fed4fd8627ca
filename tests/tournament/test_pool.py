"""A tournament starts as many workers as its games repay."""

import os
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

import arena
from arena.tournament.running.preloading import scipy_imports
from arena.workers import launch


class Meeter:
    """Its game cannot end until one of each size has begun."""

    def __init__(self, experts, folder):
        self.experts, self.folder, self.played = experts, Path(folder), 0

    def predict(self):
        return [1 / self.experts] * self.experts

    def update(self, losses):
        self.played += 1
        if self.played == 35:  # after the opening that is rehearsed
            (self.folder / str(os.getpid())).touch()
            while len(list(self.folder.iterdir())) < 2:
                time.sleep(0.01)


def test_games_that_only_looked_short_get_another_worker(tmp_path):
    (folder := tmp_path / "workers").mkdir()
    tournament = arena.Tournament([(Meeter, {"folder": str(folder)})], "greedy", [2, 3], 40)
    assert [game.status for game in tournament.run(tmp_path / "out", workers=2).games] == ["ok"] * 2


def test_a_short_tournament_gets_one_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "WorkerProcess", start := Mock(wraps=launch.WorkerProcess))
    arena.Tournament("ftl", "greedy", 2, 10).run(tmp_path, workers=4)
    assert start.call_count == 1


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            '"Mine."\nimport arena, scipy.linalg\nfrom scipy import special as s\nimport numpy',
            [("scipy.linalg", ()), ("scipy", ("special",))],
        ),
        ("import os\nos.environ['SCIPY_ARRAY_API'] = '1'\nimport scipy", []),
        ("import my_settings\nimport scipy", []),
        ("import scipy\nclass", []),
    ],
)
def test_scipy_is_imported_ahead_only_if_no_users_code_comes_first(source, expected, tmp_path):
    (file := tmp_path / "mine.py").write_text(source)
    assert scipy_imports([file]) == expected
    assert scipy_imports([file, file]) == []
