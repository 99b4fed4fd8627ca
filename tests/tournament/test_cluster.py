"""A real scheduler and two workers, on loopback, each in a folder of its own."""

import json
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

import arena

distributed = pytest.importorskip("distributed", reason="needs the `cluster` extra")

PLUGIN = """
import os, time, arena
from pace import PAUSE

class Dawdler:
    def __init__(self, experts, rng): self.weights = rng.dirichlet([1] * experts); time.sleep(PAUSE)
    def predict(self): return self.weights
    def update(self, losses): pass

class Crasher:
    def predict(self): os.abort()
    def update(self, losses): pass

@arena.hookimpl
def arena_learners(): return {"dawdler": Dawdler, "crasher": Crasher}
"""


@pytest.fixture
def cluster(tmp_path):
    processes = []

    def launch(folder, *arguments):
        (tmp_path / folder).mkdir()
        command = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"]
        command.append("--dashboard-address=127.0.0.1:0")
        processes.append(
            subprocess.Popen(command, cwd=tmp_path / folder, stderr=subprocess.DEVNULL)
        )

    announcement = tmp_path / "scheduler.json"
    try:
        launch("scheduler", "scheduler", "--port=0", f"--scheduler-file={announcement}")
        for name in ("first", "second"):
            launch(name, "worker", f"--scheduler-file={announcement}", "--nthreads=1", "--no-nanny")
        with distributed.Client(scheduler_file=str(announcement), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, json.loads(announcement.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_even_when_a_worker_dies(cluster, tmp_path, monkeypatch):
    client, address, workers = cluster
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "pace.py").write_text("PAUSE = 0.05")
    (tmp_path / "losses.csv").write_text("a,b\n0,1\n1,0.5\n0.25,0\n")
    adversaries = ["bernoulli", "greedy", "replay('losses.csv')"]
    tournament = arena.Tournament(["ewa", "dawdler"], adversaries, 3, 40, 8, plugins="mine.py")
    local = tournament.run("local")

    def kill_a_busy_worker():
        while not (busy := [w for w in workers if psutil.Process(w.pid).children()]):
            time.sleep(0.02)
        busy[0].kill()

    killer = threading.Thread(target=kill_a_busy_worker, daemon=True)
    killer.start()
    remote = tournament.run("remote", cluster=address)
    assert sum(worker.poll() is None for worker in workers) == 1
    assert remote.games == local.games
    for game in local.games:
        np.testing.assert_array_equal(remote.history(game).weights, local.history(game).weights)
    more = arena.Tournament(["ewa", "crasher"], ["greedy"], 3, 40, plugins="mine.py")
    resumed = more.run("remote", cluster=client)
    assert (resumed.played, [game.status for game in resumed.games]) == (1, ["ok", "forfeit"])
