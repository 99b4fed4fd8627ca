"""A metric is stored for each game, is never stale, and can cost no player anything."""

import csv
import ctypes
import io
import json
import math
import os
import shlex
import sys
import threading
import time

import numpy as np
import pytest

import arena
from arena.report.page import render

TURNOVER = """
import numpy as np
def turnover(history): return {factor} * np.abs(np.diff(history.weights, axis=0)).sum()
def broken(history): return {{}}["key"]
"""


def turnover(history):
    return np.abs(np.diff(history.weights, axis=0)).sum()


def run(folder, metrics, learners=("ftl",), adversaries=("alternating",), **keys):
    keys = {"experts": 2, "rounds": 12, "seeds": 3} | keys
    return arena.Tournament(learners, adversaries, metrics=metrics, **keys).run(folder, workers=1)


@pytest.mark.parametrize("record", ["full", "summary"])
def test_each_game_has_its_value_and_the_board_their_means(tmp_path, record):
    """The leader moves half its weight once, and then all of it in each of ten rounds."""
    scale = 3
    metrics = {"turnover": turnover, "seed": lambda history: scale * history.seed}
    run(tmp_path, metrics, ["ftl", "uniform"], ["alternating", "bernoulli"], record=record)
    results = arena.load(tmp_path)
    assert results.games[0].metrics == {"turnover": 1 + 2 * 10, "seed": 0}
    for game in results.games:
        assert game.metrics["turnover"] == turnover(arena.play(*game[:5]))
    board = results.leaderboard()
    assert [cell.metrics["seed"] for cell in board.cells] == [0, 0, 3, 3]
    assert {row.learner: row.metrics for row in board}["uniform"] == {"turnover": 0, "seed": 1.5}
    assert len(set(results.games)) == 8


def test_a_value_is_used_again_only_while_its_metric_is_the_same(tmp_path):
    def times(factor):
        return lambda history: factor * history.rounds

    def from_a_file(history):
        return float((tmp_path / "factor").read_text()) * history.rounds

    def values(metrics):
        results = run(tmp_path / "run", metrics)
        return results.games[0].metrics, results.played

    assert values({}) == ({}, 1)
    assert values({"a": times(1)}) == ({"a": 12}, 1)
    assert values({"a": times(1)}) == ({"a": 12}, 0)
    assert values({"a": times(2)}) == ({"a": 24}, 1)
    assert values({"b": times(2), "a": times(1)}) == ({"a": 12, "b": 24}, 1)
    for factor, played in ((5, 1), (5, 0), (6, 1)):
        (tmp_path / "factor").write_text(str(factor))
        assert values({"a": from_a_file}) == ({"a": 12 * factor}, played)
    assert arena.load(tmp_path / "run", run=2).games[0].metrics == {"a": 12}


def test_a_metrics_file_runs_in_the_worker_with_the_modules_beside_it(tmp_path, write):
    code = "import functools\n@functools.cache\ndef rate():\n    import rates; return rates.RATE\n"
    write({"study/mine.py": f"{code}def paid(history): return rate() * history.rounds"})
    for rate, played in ((2, 1), (2, 0), (3, 1)):
        write({"study/rates.py": f"RATE = {rate}"})
        results = run(tmp_path / "run", f"{tmp_path}/study/mine.py:paid")
        assert (results.games[0].metrics, results.played) == ({"paid": 12 * rate}, played)


def scribbles(history):
    history.weights[:] = 0


MISDEEDS = {
    "raises": (lambda history: 1 / 0, "ZeroDivisionError"),
    "exits": (lambda history: sys.exit(3), "SystemExit"),
    "scribbles": (scribbles, "read-only"),
    "forgets": (lambda history: None, "returned None, not a number"),
    "spells": (lambda history: "1.5", "returned '1.5', not a number"),
    "lists": (lambda history: history.paid, "not a number"),
    "hangs": (lambda history: time.sleep(600), "one call took over 1.5 s"),
    "vanishes": (lambda history: os._exit(3), "ended the process, with status 3"),
    "crashes": (lambda history: ctypes.c_int.from_address(8).value, "the process died of"),
}


def test_a_metric_that_fails_costs_no_game_and_no_other_metric(tmp_path):
    metrics = {name: metric for name, (metric, _) in MISDEEDS.items()}
    metrics |= {"undefined": lambda history: math.nan, "turnover": turnover}
    results = run(tmp_path, metrics, adversaries=["bernoulli"], time_limit=1.5)
    for game in results.games:
        history = arena.play(*game[:5])
        assert (game.status, game.regret) == ("ok", history.regret)
        assert game.metrics == dict.fromkeys(metrics) | {"turnover": turnover(history)}
        np.testing.assert_array_equal(results.history(game).weights, history.weights)
    assert len(results.metric_failures) == 3 * len(MISDEEDS)
    for name, _, reason in results.metric_failures:
        assert MISDEEDS[name][1] in reason
    assert results.leaderboard()[0].rank == 1


def test_a_metric_that_takes_too_much_memory_is_blamed_for_it(tmp_path):
    def swells(history):
        return np.ones(5 * 10**7), time.sleep(600)

    results = run(tmp_path, swells, memory_limit=0.35)
    assert results.games[0].status == "ok"
    assert "over 0.35 GB of memory" in results.metric_failures[0].reason


def test_a_metric_that_keeps_ending_workers_is_given_up_until_the_next_run(tmp_path):
    learners = [f"ewa(eta={eta})" for eta in range(1, 6)]
    results = run(tmp_path, {"vanishes": lambda history: os._exit(3)}, learners)
    assert sum("was not tried" in failure.reason for failure in results.metric_failures) == 2
    assert run(tmp_path, {"vanishes": lambda history: os._exit(3)}, learners[:1]).played == 1


def test_a_metric_can_ask_for_any_regret_and_is_still_used_again(tmp_path):
    metrics = {"each round": lambda history: history.regret_against("per-round")}
    assert run(tmp_path, metrics).games[0].metrics == {"each round": 12 - 3 / 4}
    assert run(tmp_path, metrics).played == 0


@pytest.mark.parametrize(
    ("metrics", "keys", "words"),
    [
        ({"a": 3}, {}, "a metric is a function"),
        ({3: turnover}, {}, "needs a name"),
        ([turnover, turnover], {}, "two metrics have the name turnover"),
        ("absent.py:f", {}, "cannot read"),
        ("statistics:meen", {}, "Did you mean mean"),
        ({"a": lambda history, lock=threading.Lock(): 0}, {}, "cannot be sent"),  # noqa: B008
        (turnover, {"rounds": 10**8, "record": "summary"}, "past the limit of 2 GB"),
        (turnover, {"rounds": 10**7, "memory_limit": 0.5}, "half the memory_limit"),
    ],
)
def test_bad_metrics_are_refused_before_play(tmp_path, metrics, keys, words):
    with pytest.raises(arena.BadInput, match=words):
        run(tmp_path, metrics, **keys)
    assert not list(tmp_path.glob("games/*"))


def test_names_stay_text(tmp_path):
    name = "=<script>&|_\x1b[2J"
    results = run(tmp_path, {name: turnover})
    board = results.leaderboard()
    assert next(csv.DictReader(io.StringIO(board.export("csv"))))[f"metric:{name}"] == "21.0"
    assert json.loads(board.export("json"))["learners"][0]["metrics"] == {name: 21}
    assert "\x1b" not in board.export("text")
    assert r"\&\textbar{}\_" in board.export("latex")
    page = render(results)
    assert "=&lt;script&gt;" in page
    assert "=<script>" not in page


def test_files_and_flags_name_metrics_and_the_command_repeats(arena_process, write, tmp_path):
    toml = """learners = ["ftl"]\nadversaries = ["alternating"]\nexperts = 2\nrounds = 12
        [metrics]\n"moved weight" = "mine.py:turnover"
    """
    write({"study/mine.toml": toml, "study/mine.py": TURNOVER.format(factor=1)})
    done = arena_process("run", "study/mine.toml", "--metric", "study/mine.py:broken")
    assert done.returncode == 1
    assert "ftl                21       -" in done.stdout
    assert "The metric broken failed in 1 game" in done.stderr
    assert "mine.py, line 4" in done.stderr

    write({"study/mine.py": TURNOVER.format(factor=2)})
    arena_process(*shlex.split(arena.load(tmp_path / "runs/mine").command)[1:])
    games = arena_process("show", "runs/mine", "--games", "--format=csv").stdout
    (game,) = csv.DictReader(io.StringIO(games))
    assert (game["metric:moved weight"], game["metric:broken"], game["loss"]) == (
        "42.0",
        "",
        "11.25",
    )
