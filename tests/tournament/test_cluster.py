"""A real scheduler and workers on loopback, each in a folder of its own, and `arena run` apart."""

import contextlib
import json
import os
import shlex
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import arena
from samples import AGAINST_IT, FIRST_LOSES, WORST, fixed, installed, regrets, with_path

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
SEARCHER = """
import os, arena, numpy as np

class Searcher:
    fixed_in_advance = True
    def __init__(self, learner): pass
    def deal(self, count): return np.random.default_rng().random((count, 2))

def vanishes(history): os._exit(3)

@arena.hookimpl
def arena_adversaries(): return {"searcher": Searcher}
"""
SMALL = ["--experts=2", "--rounds=50", "--seeds=3"]
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self._file = folder / "scheduler.json"
        self.scheduler = self._launch("scheduler", "--port=0")

    def _launch(self, *arguments, env=None):
        home = self.folder / f"{arguments[0]}-{len(self.workers)}"
        home.mkdir(parents=True)
        command = [sys.executable, "-m", "dask", *arguments, f"--scheduler-file={self._file}"]
        return psutil.Popen([*command, *LOOPBACK], cwd=home, env=env, stderr=subprocess.DEVNULL)

    @property
    def address(self):
        def announced():
            with contextlib.suppress(OSError, ValueError):
                return json.loads(self._file.read_text())["address"]

        return wait_for(announced)

    def add_workers(self, *environments):
        for env in environments:
            self.workers.append(self._launch("worker", "--nthreads=1", "--no-nanny", env=env))
        self._wait_for_workers()

    def remove_workers(self):
        for worker in self.workers:
            end(worker)
        self._wait_for_workers()

    def _wait_for_workers(self):
        with distributed.Client(self.address, timeout=120, set_as_default=False) as client:
            running = sum(worker.poll() is None for worker in self.workers)
            wait_for(lambda: len(client.nthreads()) == running)

    def close(self):
        for process in (self.scheduler, *self.workers):
            end(process)


def end(process):
    if process.poll() is None:
        process.kill()
    process.wait()


@pytest.fixture(scope="module")
def lasting_cluster(tmp_path_factory):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        yield started


@pytest.fixture
def cluster(lasting_cluster):
    """It has no workers yet."""
    yield lasting_cluster
    lasting_cluster.remove_workers()


@pytest.fixture
def dawdling(write, tmp_path):
    """Starts the command for a run that takes a few seconds."""
    write({"mine.py": PLUGIN, "pace.py": "PAUSE = 0.05", "l.csv": "a,b\n0,1\n1,0.5\n0.25,0\n"})
    players = ["--learner=ewa", "--learner=dawdler", "--plugin=mine.py", "--adversary=bernoulli"]
    players += ["--adversary=greedy", "--adversary=replay('l.csv')"]
    line = [sys.executable, "-m", "arena", "run", *players, "--experts=3", "--rounds=40"]
    started = []

    def start(*flags):
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        started.append(subprocess.Popen([*line, "--seeds=6", *flags], cwd=tmp_path, **pipes))
        return started[-1]

    yield start
    for process in started:
        end(process)
        process.stderr.close()


def assert_same_runs(one, other):
    one, other = arena.load(one), arena.load(other)
    assert (one.games, one.unplayed) == (other.games, 0)
    for game in one.games:
        np.testing.assert_array_equal(one.history(game).weights, other.history(game).weights)


def test_the_command_gives_the_local_results_even_when_a_worker_dies(cluster, dawdling, tmp_path):
    cluster.add_workers(None, None)
    local, remote = dawdling("--out=local"), dawdling("--out=remote", "--cluster", cluster.address)
    wait_for(lambda: [worker for worker in cluster.workers if worker.children()])[0].kill()
    assert (remote.wait(), local.wait()) == (0, 0), remote.stderr.read()
    assert_same_runs(tmp_path / "remote", tmp_path / "local")
    assert "Played 0 new games" in dawdling("--out=remote").communicate()[1]


def test_metrics_and_tables_come_back(cluster, write, tmp_path, monkeypatch):
    cluster.add_workers(None)
    write({"factor": "3", "mine.py": SEARCHER})
    monkeypatch.chdir(tmp_path)
    metrics = {
        "scaled": lambda history: float(Path("factor").read_text()) * history.loss,
        "vanishes": "mine.py:vanishes",
    }
    keys = {"record": "summary", "metrics": metrics, "plugins": "mine.py"}
    tournament = arena.Tournament("ewa", "searcher", 2, 10, **keys)
    results = tournament.run("out", cluster=cluster.address)
    (game,) = results.games
    assert game.metrics == {"scaled": 3 * results.history(game).loss, "vanishes": None}
    assert "status 3" in results.metric_failures[0].reason
    assert game.theorems["small_loss"].share < 1


def test_players_and_comparators_find_on_a_worker_what_they_would_find_here(
    cluster, write, arena_process, tmp_path
):
    cluster.add_workers(os.environ | {"SHARE": "1"})
    late = {
        "file": "float(Path('SHARE'.lower()).read_text())",
        "beside": "float((Path(__file__).parent / 'BESIDE'.lower()).read_text())",
        "variable": "float(os.environ['SHARE'])",
        "helper": "importlib.import_module('rates').SHARE",
    }
    write({f"p/{k}.py": fixed(f"{v} if self.round == 39 else 0", name=k) for k, v in late.items()})
    write({"p/worst.py": WORST})  # a comparator that loses 1 more than 40, where the best loses 0
    write({"first.csv": FIRST_LOSES, "share": "0.25", "p/beside": "0.5", "p/rates.py": "SHARE = 1"})
    flags = [flag for name in late for flag in (f"--plugin=p/{name}.py", f"--learner={name}")]
    flags += [*AGAINST_IT, "--against=worst(1)", "--plugin=p/worst.py"]
    flags += ["--json", "--cluster", cluster.address]
    done = arena_process("run", *flags, env=os.environ | {"SHARE": "0.75"})
    shares = {"file": 0.25, "beside": 0.5, "variable": 0.75, "helper": 1}
    assert regrets(done) == {name: share - 41 for name, share in shares.items()}
    write({"mine.py": PLUGIN, "pace.py": "PAUSE = 0"})
    tournament = arena.Tournament(["ewa", "crasher"], ["greedy"], 3, plugins=tmp_path / "mine.py")
    with distributed.Client(cluster.address, set_as_default=False) as client:
        games = tournament.run(tmp_path / "out", cluster=client).games
    assert [game.status for game in games] == ["ok", "forfeit"]


OTHER_PYTHON = {
    "there/sitecustomize.py": "import platform\nplatform.python_version = lambda: '3.9'"
}


@pytest.mark.parametrize(
    ("there", "message"),
    [
        (installed("fixed", fixed("1"), "0.9", "there"), "the plugin fixed is 0.9 with code"),
        (OTHER_PYTHON, "Python is 3.9 there"),
    ],
    ids=["an older plugin", "another Python, and no plugin"],
)
def test_a_worker_that_differs_is_refused_and_nothing_is_stored(
    there, message, cluster, write, arena_process, tmp_path
):
    write(there | installed("fixed", fixed("0.5"), "1.0", "here"))
    cluster.add_workers(with_path(tmp_path / "there"))
    flags = ["--learner=fixed", "--adversary=greedy", "--out=out", "--cluster", cluster.address]
    done = arena_process("run", *flags, env=with_path(tmp_path / "here"))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert message in done.stderr
    assert ("the plugin fixed is missing there" in done.stderr) == (there is OTHER_PYTHON)
    assert not (tmp_path / "out").exists()


def test_a_cluster_with_no_workers_gets_one_message(cluster, dawdling):
    run = dawdling("--cluster", cluster.address)
    assert f"arena: the dask scheduler at {cluster.address} has no workers" in run.communicate()[1]
    assert run.returncode == 2


def test_a_scheduler_that_closes_gets_one_message_and_the_run_goes_on(dawdling, tmp_path, request):
    cluster = Cluster(tmp_path / "cluster")
    request.addfinalizer(cluster.close)
    cluster.add_workers(None)
    address = cluster.address
    run, local = dawdling("--out=remote", "--cluster", address), dawdling("--out=local")
    wait_for(lambda: any(tmp_path.glob("remote/games/*")))
    cluster.scheduler.terminate()
    notes = [line for line in run.communicate(timeout=120)[1].splitlines() if "% " not in line]
    assert run.returncode == 2
    assert notes[-1].startswith(f"arena: the dask scheduler at {address} has gone")
    assert all(note.startswith("Waiting") for note in notes[:-1]), notes
    assert (dawdling("--out=remote").wait(), local.wait()) == (0, 0)
    assert_same_runs(tmp_path / "remote", tmp_path / "local")
    unanswered = dawdling("--cluster", address)
    assert f"arena: no dask scheduler answers at {address}" in unanswered.communicate()[1]


def test_the_manuals_commands_work_as_written(tmp_path, arena_process):
    """But for the size, and the port, which may be taken."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    manual = (Path(__file__).parents[2] / "docs/tournaments.md").read_text("utf-8")
    block = manual.partition("```console\n")[2].partition("```")[0].replace("8786", port)
    *servers, run = (shlex.split(line, comments=True)[1:] for line in block.splitlines())
    with contextlib.ExitStack() as stack:
        for server in servers:
            process = psutil.Popen(
                [sys.executable, "-m", *server], stderr=subprocess.PIPE, encoding="utf-8"
            )
            stack.enter_context(process)
            stack.callback(kill_with_children, process)
            assert any("Scheduler at" in line or "Registered to" in line for line in process.stderr)
            threading.Thread(target=process.stderr.read, daemon=True).start()
        remote = arena_process(*run[1:], *SMALL)
    assert remote.returncode == 0, remote.stderr
    assert remote.stdout == arena_process("run", "--out=local", *SMALL).stdout


def kill_with_children(process):
    for one in [process, *process.children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            one.kill()
