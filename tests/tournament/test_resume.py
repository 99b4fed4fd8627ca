import random
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import arena

PLUGIN = """
import time, arena

class Dawdler:
    def __init__(self, rng): self.share = rng.random(); time.sleep(0.04)
    def predict(self): return [self.share, 1 - self.share]
    def update(self, losses): pass

@arena.hookimpl
def arena_learners(): return {"dawdler": Dawdler}
"""
PLAYERS = ["--learner=dawdler", "--learner=ewa", "--adversary=bernoulli", "--adversary=greedy"]


@pytest.fixture
def start(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    started = []

    def launch(seeds, *flags, **options):
        size = ["--experts=2", "--rounds=300", f"--seeds={seeds}", "--workers=2"]
        command = [sys.executable, "-m", "arena", "run", *PLAYERS, *size, "--plugin=mine.py"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        started.append(
            psutil.Popen([*command, "--out=out", *flags], cwd=tmp_path, **pipes, **options)
        )
        return started[-1]

    yield launch
    for process in started:
        if process.poll() is None:
            process.kill()
        process.communicate()


def assert_whole(tmp_path, seeds):
    results = arena.load(tmp_path / "out")
    assert (results.number, results.unplayed, len(results.games)) == (1, 0, 3 * seeds + 1)
    for game in results.games[::7]:
        again = arena.play(*game[:5], plugins=[tmp_path / "mine.py"])
        assert game.regret == again.regret
        np.testing.assert_array_equal(results.history(game).weights, again.weights)
        np.testing.assert_array_equal(results.history(game).losses, again.losses)
    assert all(results.history(game).regret == game.regret for game in results.games)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_twenty_kills_at_random_moments_change_nothing(start, tmp_path):
    dice, interrupted = random.Random(0), 0
    for attempt in range(20):
        folders = set(tmp_path.glob("out/games/*"))
        run = start(seeds=150)
        if attempt % 4:  # most kills fall in mid-play, however slow the machine is
            wait_for(lambda: set(tmp_path.glob("out/games/*")) - folders or run.poll() is not None)  # noqa: B023
        time.sleep(dice.uniform(0, 0.7))
        if run.poll() is None:
            workers, interrupted = run.children(), interrupted + 1
            run.send_signal(signal.SIGINT if attempt % 4 == 1 else signal.SIGKILL)
            run.wait()
            wait_for(lambda: all(map(is_gone, workers)), seconds=10)  # noqa: B023
    assert interrupted >= 15
    last = start(seeds=150)
    assert last.wait() == 0
    assert "Played 451 new games" not in last.stderr.read()
    assert_whole(tmp_path, 150)


def test_two_runs_aimed_at_one_folder_both_finish(start, tmp_path):
    assert [run.wait() for run in (start(seeds=8), start(seeds=8))] == [0, 0]
    assert_whole(tmp_path, 8)


def test_a_worker_that_is_killed_from_outside_costs_no_game(start, tmp_path):
    run = start(seeds=25)
    wait_for(lambda: any(tmp_path.glob("out/games/*")))
    run.children()[0].kill()
    assert run.wait() == 0
    assert_whole(tmp_path, 25)


def test_a_disk_that_fills_stops_the_run_cleanly_and_it_goes_on_later(start, tmp_path):
    arena.play("ewa", "greedy")  # so that nothing is left to compile

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    run = start(seeds=12, preexec_fn=small_disk)
    assert run.wait() == 2
    assert "the same command goes on" in run.stderr.read()
    assert start(seeds=12).wait() == 0
    assert_whole(tmp_path, 12)
