"""Games with a delay or a declared range are played in batches too, and need no numba."""

import os
import re

import numpy as np
import pytest

import arena
from arena.tournament.running import schedule

SEEDS = 19  # two full packs of lanes, and some over


@arena.compiled
class Wary:
    """It gives up on learning that the first expert has lost 12 rounds."""

    def __init__(self, experts):
        self.totals = np.zeros(experts)

    def predict(self):
        return arena.softmin(self.totals, 0.3)

    def update(self, losses):
        self.totals += losses
        if self.totals[0] == 12:
            raise ValueError("too many")


@pytest.fixture(autouse=True)
def batches_always_repay(monkeypatch):
    monkeypatch.setattr(schedule, "_TRACING_SECONDS", 0)


def test_each_game_has_the_regret_that_it_has_alone(tmp_path):
    sizes, keys = (2, 17_000), {"delay": 5, "loss_range": (-1, 3)}  # more than one block
    tournament = arena.Tournament(["ewa", "exp3"], ["gap"], *sizes, SEEDS, record="summary", **keys)
    games = tournament.run(tmp_path, workers=1).games
    assert len(games) == 2 * SEEDS
    for game in games[::5]:
        assert game.regret == arena.play(*game[:5], **keys).regret


def test_a_forfeit_names_the_seed_and_the_round_in_which_the_feedback_came(tmp_path):
    rounds, delay = 28, 4
    tournament = arena.Tournament([Wary], ["bernoulli"], 2, rounds, SEEDS, delay=delay)
    games = tournament.run(tmp_path, workers=1).games
    assert {game.status for game in games} == {"ok", "forfeit"}
    for game in games:
        totals = arena.play("ftl", "bernoulli", 2, rounds, game.seed).losses[:, 0].cumsum()
        arrival = totals.searchsorted(12) + 1 + delay
        assert (game.status == "forfeit") == (arrival <= rounds)
        assert game.status == "ok" or f"Wary failed in round {arrival}: ValueError" in game.reason


def test_a_run_imports_no_numba(arena_process):
    """Workers write their imports to the command's standard error."""
    sizes = "--experts=2", "--rounds=100", "--seeds=100", "--workers=1"  # enough for batches
    keys = "--learner=ewa", "--adversary=bernoulli", "--delay=5", "--loss-range=0,3"
    done = arena_process("run", *sizes, *keys, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    modules = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))
    assert "llvmlite" in modules  # which only a worker imports
    assert "numba" not in modules
