"""What takes a process of its own: numba's settings, and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

OVERRUNS = """
import sys, numpy as np, arena

@arena.compiled
class Overrunning:
    def __init__(self):
        self.room = np.zeros(8)
        self.totals, self.played = self.room[:2], 0
    def predict(self):
        weights = np.exp(-self.totals) + 0 * self.room[self.room == 0][0]  # no trace takes a mask
        return weights / weights.sum()
    def update(self, losses):
        self.totals[self.played] += losses[0]
        self.played += 1

print(f"{arena.play(Overrunning, [[1, 0]] * 2).weights[1, 0]:.12f}")
try:
    arena.play(Overrunning, [[1, 0]] * 3)
except arena.Forfeit as forfeit:
    print(forfeit)
"""
PLAIN_RESULT = (
    "0.268941421370\n"  # 1 / (1 + e)
    "Overrunning failed in round 3: IndexError: index is out of bounds\n  main.py, line 13\n"
)
OWN_USE = """
import numba
read = numba.njit(boundscheck=True)(lambda values: values[2])
print(type(read).__name__, read(np.arange(4.0)[:{length}]))
"""


def printed(folder, program, **settings):
    (folder / "main.py").write_text(program)
    usual = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment = {**usual, "ARENA_CACHE": str(folder / "cache"), **settings}
    command = [sys.executable, "-B", "main.py"]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_turning_off_numbas_index_checks_reaches_the_users_code_alone(tmp_path):
    program = OVERRUNS + OWN_USE.format(length=2)
    found = printed(tmp_path, program, NUMBA_BOUNDSCHECK="0", NUMBA_FULL_TRACEBACKS="1")
    assert found == PLAIN_RESULT + "CPUDispatcher 2.0\n"
    assert len(list(tmp_path.glob("cache/*.o"))) == 2  # the loop and the player
    assert printed(tmp_path, OVERRUNS) == PLAIN_RESULT


def test_turning_off_numba_reaches_the_users_code_alone(tmp_path):
    program = OVERRUNS + OWN_USE.format(length=4)
    for _ in ("compiled", "from the cache"):
        assert printed(tmp_path, program, NUMBA_DISABLE_JIT="1") == PLAIN_RESULT + "function 2.0\n"


def test_code_that_a_settings_file_would_slow_down_is_right_and_is_not_cached(tmp_path):
    pytest.importorskip("yaml")
    (tmp_path / ".numba_config.yaml").write_text("boundscheck: 0\nopt: '0'\ncpu_name: generic\n")
    assert printed(tmp_path, OVERRUNS) == PLAIN_RESULT
    assert len(list(tmp_path.glob("cache/*.o"))) == 1  # the loop's trace, which numba never sees


ENDLESS = """
import signal, numpy as np, arena

signal.signal(signal.SIGINT, signal.default_int_handler)

@arena.compiled
class Endless:
    def __init__(self):
        self.started = np.memmap("started", np.int64, "r+")
    def predict(self):
        return (0.5, 0.5)
    def update(self, losses):
        while losses[0] >= 0:
            self.started[0] = 1

class Plain:
    def choose(self, weights):
        return weights

try:
    {play}
except KeyboardInterrupt:
    print(arena.play("ftl", [[0, 1]]).regret)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "play",
    [
        "arena.play(Endless, [[0, 1]])",
        "arena.play(Endless, Plain, experts=2, rounds=1)",
        "arena.forecast([[0.0, 1.0]], [1.0], Endless, outcome_range=(0, 1), gradient=False)",
    ],
)
def test_ctrl_c_stops_an_endless_loop_and_the_process_can_play_on(tmp_path, play):
    (tmp_path / "main.py").write_text(ENDLESS.format(play=play))
    started = np.memmap(tmp_path / "started", np.int64, "w+", shape=1)
    command = [sys.executable, "-B", "main.py"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        watchdog = threading.Timer(120, process.kill)  # so that a failure does not hang the suite
        watchdog.start()
        try:
            while not started[0] and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            assert process.stdout.read() == "0.5\n"
        finally:
            watchdog.cancel()
            process.kill()
