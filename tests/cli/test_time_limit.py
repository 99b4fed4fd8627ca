"""`check`, `attack` and `play` outlive whatever a plugin does."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from samples import fixed, with_path

COMMANDS = {
    "play": ["play", "fixed", "greedy", "--plugin=mine.py"],
    "attack": ["attack", "mine.py", "--seconds=0.1"],
    "check": ["check", "mine.py", "--effort=0.02", "--experts=2"],
    "run": ["run", "--learner=fixed", "--adversary=greedy", "--plugin=mine.py", "--experts=2"],
}
SPINS = fixed("0.5", update="while True: pass")
SPINS_NATIVELY = """
import arena

@arena.compiled
class Fixed:
    def __init__(self):
        self.spin = 0.0
        open("started", "w").close()
    def predict(self): return (0.5, 0.5)
    def update(self, losses):
        for _ in range(10**18):
            self.spin = self.spin * 0.5 + 1

@arena.hookimpl
def arena_learners(): return {"fixed": Fixed}
"""


def printed(done):
    return done.stdout + done.stderr


@pytest.mark.parametrize("command", ["play", "attack", "check"])
def test_an_endless_move_meets_the_time_limit(command, write, arena_process):
    write({"mine.py": SPINS})
    done = arena_process(*COMMANDS[command], "--time-limit=0.5", timeout=120)
    assert done.returncode == 1
    assert "one move took over 0.5 s (the time_limit)" in printed(done)
    assert f"mine.py, line {SPINS[: SPINS.index('while')].count(chr(10)) + 1}" in printed(done)


@pytest.mark.parametrize("command", ["play", "attack"])
def test_so_does_a_compiled_one(command, write, arena_process):
    write({"mine.py": SPINS_NATIVELY})
    done = arena_process(*COMMANDS[command], "--time-limit=0.5", timeout=120)
    assert (done.returncode, "took over 0.5 s" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    "source",
    [
        fixed("0.5", top="while True: pass"),
        fixed("0.5").replace(
            "    def predict", "    def bound(self, t):\n        while True: pass\n    def predict"
        ),
    ],
    ids=["loading", "bound"],
)
def test_so_does_an_endless_call_outside_the_game(source, write, arena_process):
    write({"mine.py": source})
    done = arena_process(*COMMANDS["play"], "--time-limit=0.5", timeout=120)
    assert (done.returncode, "mine.py, line" in done.stderr) == (1, True)


def test_a_slow_player_has_all_the_time_that_its_game_takes(write, arena_process):
    write({"mine.py": fixed("0.5", "import time", update="time.sleep(0.1)")})
    only = ["--rounds=35", "--seconds=0.01", "--time-limit=0.5"]
    assert arena_process("attack", "mine.py", *only).returncode == 0


@pytest.mark.parametrize("command", ["play", "attack", "check"])
@pytest.mark.parametrize("misdeed", ["os._exit(0)", "os.abort()"])
def test_an_exit_or_a_crash_is_a_failure(command, misdeed, write, arena_process):
    write({"mine.py": fixed("0.5", update=misdeed)})
    done = arena_process(*COMMANDS[command])
    assert done.returncode == 1
    assert "ended the process" in printed(done) or "died of SIGABRT" in printed(done)


def test_check_goes_on_to_the_next_player(write, arena_process):
    write({"mine.py": fixed("0.5", update="os._exit(0)")})
    done = arena_process("check", "mine.py", "ftl", "--only=legal", "--effort=0.02", "--json")
    crashed, sound = json.loads(done.stdout)
    assert (done.returncode, crashed["status"], sound["status"]) == (1, "failed", "passed")
    assert "with status 0" in crashed["checks"][-1]["detail"]


def test_a_destructor_that_blocks_forfeits_its_own_games_alone(write, arena_process):
    blocks = "    def __del__(self):\n        if self.round: time.sleep(600)\n    def predict"
    write({"mine.py": fixed("0.5", "import time").replace("    def predict", blocks)})
    done = arena_process(
        *COMMANDS["run"], "--learner=ftl", "--time-limit=0.5", "--json", timeout=120
    )
    statuses = {cell["learner"]: cell["status"] for cell in json.loads(done.stdout)["cells"]}
    assert statuses == {"fixed": "forfeit", "ftl": "ok"}
    assert "took over 0.5 s" in done.stderr
    assert "in __del__" in done.stderr


def test_a_file_that_a_plugin_leaves_open_is_complete_afterwards(write, arena_process, tmp_path):
    write({"mine.py": fixed("0.5", "LOG = open('log', 'w')", update="LOG.write('.')")})
    assert arena_process(*COMMANDS["play"], "--rounds=7").returncode == 0
    assert (tmp_path / "log").read_text() == "." * 7


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("command", COMMANDS)
def test_ctrl_c_ends_the_command_and_its_workers(command, write, tmp_path):
    write({"mine.py": SPINS_NATIVELY})
    line = [sys.executable, "-m", "arena", *COMMANDS[command], "--time-limit=inf"]
    with psutil.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            while not (tmp_path / "started").exists() and process.poll() is None:
                time.sleep(0.05)
            time.sleep(1)
            workers = process.children()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[1].endswith("arena: interrupted\n")
        finally:
            if process.poll() is None:
                process.kill()
    assert process.returncode == 130
    assert workers
    assert not any(worker.is_running() for worker in workers)


@pytest.mark.parametrize("error", ["", "ImportError"])
def test_ctrl_c_during_the_first_imports_gives_no_traceback(error, write, arena_process, tmp_path):
    """A library in C may turn the interrupt into an error of its own."""
    interrupt = "import signal\ntry: signal.raise_signal(signal.SIGINT)\nexcept KeyboardInterrupt:"
    write({"library/cyclopts.py": f"{interrupt} raise {error}"})
    done = arena_process("run", env=with_path(tmp_path / "library"))
    assert (done.returncode, done.stderr) == (130, "arena: interrupted\n")
