import contextlib
import random
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import arena

# While the file `hold` exists, each worker plays 12 slow games and then waits. So a run is still
# going when a test comes to disturb it, however fast or slow the machine is. It asks in a
# way that arena cannot watch, so that taking the file away is no change in the player.
PLUGIN = """
import os, time, arena

def is_held(): return os.path.lexists("h-old".replace("-", ""))

class Dawdler:
    games = 0
    def __init__(self, rng): self.share, self.played = rng.random(), 0
    def predict(self): return [self.share, 1 - self.share]
    def update(self, losses):
        self.played += 1
        if self.played == 300 and is_held():
            Dawdler.games += 1
            time.sleep(0.03)
            while Dawdler.games > 12 and is_held(): time.sleep(0.01)

@arena.hookimpl
def arena_learners(): return {"dawdler": Dawdler}
"""
PLAYERS = ["--learner=dawdler", "--learner=ewa", "--adversary=bernoulli", "--adversary=greedy"]


@pytest.fixture
def start(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    started = []

    def launch(seeds, **options):
        flags = ["--out=out", "--time-limit=600"]
        size = ["--experts=2", "--rounds=300", f"--seeds={seeds}", "--workers=2"]
        command = [sys.executable, "-m", "arena", "run", *PLAYERS, *size, "--plugin=mine.py"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        started.append(psutil.Popen([*command, *flags], cwd=tmp_path, **pipes, **options))
        return started[-1]

    yield launch
    for process in started:
        if process.poll() is None:
            process.kill()
        process.wait()
        process.stderr.close()


@pytest.fixture
def hold(tmp_path):
    (tmp_path / "hold").touch()
    return tmp_path / "hold"


def assert_whole(tmp_path, seeds):
    results = arena.load(tmp_path / "out")
    assert (results.number, results.unplayed, len(results.games)) == (1, 0, 3 * seeds + 1)
    for game in results.games[:: seeds // 4]:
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


def freeze(run):
    """Return the workers that have begun. On Windows, one that is half made would wait for ever."""
    run.suspend()
    begun = []
    for worker in run.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if worker.num_threads() > 1:
                begun.append(worker)
            else:
                worker.kill()
    return begun


def stored_games(tmp_path):
    try:
        return len(arena.load(tmp_path / "out").games)
    except arena.BadInput:
        return 0


def test_twenty_kills_at_random_moments_change_nothing(start, hold, tmp_path):
    dice, seeds = random.Random(0), 250  # more than 20 runs of two held workers can finish
    for attempt in range(20):
        folders = set(tmp_path.glob("out/games/*"))
        run = start(seeds)
        if attempt % 4:  # most kills fall in mid-play
            wait_for(lambda: set(tmp_path.glob("out/games/*")) - folders)  # noqa: B023
        if attempt == 2:
            wait_for(lambda: stored_games(tmp_path))
        time.sleep(dice.uniform(0, 0.5))
        assert run.poll() is None
        workers = freeze(run) if sys.platform == "win32" else run.children(recursive=True)
        if attempt % 4 == 1 and sys.platform != "win32":
            run.send_signal(signal.SIGINT)
        else:
            run.kill()
        run.wait(60)
        wait_for(lambda: all(map(is_gone, workers)))  # noqa: B023
    hold.unlink()
    left = 3 * seeds + 1 - stored_games(tmp_path)
    last = start(seeds)
    assert f"Played {left} new games" in last.communicate()[1]
    assert (last.returncode, left <= 3 * seeds) == (0, True)
    assert_whole(tmp_path, seeds)


def test_a_second_run_aimed_at_one_folder_waits_for_the_first(start, hold, tmp_path):
    first = start(seeds=20)
    wait_for(lambda: any(tmp_path.glob("out/games/*")))
    second = start(seeds=20)
    assert any("Waiting for another run" in line for line in second.stderr)
    hold.unlink()
    assert (first.wait(), second.wait()) == (0, 0)
    assert_whole(tmp_path, 20)


def test_a_worker_that_is_killed_from_outside_costs_no_game(start, hold, tmp_path):
    run = start(seeds=25)
    wait_for(lambda: any(tmp_path.glob("out/games/*")))
    run.children()[0].kill()
    hold.unlink()
    assert run.wait() == 0
    assert_whole(tmp_path, 25)


def test_a_disk_that_fills_stops_the_run_cleanly_and_it_goes_on_later(start, tmp_path):
    resource = pytest.importorskip("resource", reason="needs POSIX's limit on a file's size")
    arena.play("ewa", "greedy")  # so that nothing is left to compile

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    run = start(seeds=12, preexec_fn=small_disk)
    assert run.wait() == 2
    assert "the same command goes on" in run.stderr.read()
    assert start(seeds=12).wait() == 0
    assert_whole(tmp_path, 12)
