"""Processes take turns at a run or a daily job, even where the file system has no locks."""

import os
import subprocess
import sys

import pytest

# Windows has no flock to take away, so there the same tests try the system's own locks.
NO_FLOCK = """
import errno, sys
def flock(*_): raise OSError(errno.{0}, "not here")
if sys.platform != "win32":
    import fcntl
    fcntl.flock = flock
"""
HOLDS = """
import sys, time
from pathlib import Path
from arena.locks import locked
with locked(Path(sys.argv[1]), "another holder"):
    print("held", flush=True)
    time.sleep(float(sys.argv[2]))
"""
ALONE = ["-c", HOLDS, "lock", "0"], "lock"
RUN = ["-m", "arena", "run", "--learner=ftl", "--adversary=greedy", "--out=."], "lock"
JOB = ["-m", "arena", "forecast", "t.csv", "--target=y", "--learner=mlpoly", "--state=s"], ".s.lock"


@pytest.mark.parametrize(
    ("fault", "line", "lock"),
    [("ENOSYS", *ALONE), ("ENOLCK", *RUN), ("EOPNOTSUPP", *JOB)],
    ids=["alone", "run", "job"],
)
def test_a_command_waits_for_a_holder_and_takes_over_once_it_is_killed(
    fault, line, lock, write, tmp_path
):
    write({"site/sitecustomize.py": NO_FLOCK.format(fault), "t.csv": "y,a,b\n1,2,3\n2,1,3\n"})
    write({lock: ""})  # as a file system with locks leaves it
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.getenv("PYTHONPATH")]))
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": path}, "text": True}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDS, lock, "600"], **pipes, **options) as holder:
        try:
            assert holder.stdout.readline() == "held\n"
            command = subprocess.Popen([sys.executable, *line], **pipes, **options)
            assert any(note.startswith("Waiting for another") for note in command.stderr)
        finally:
            holder.kill()
    try:
        command.communicate(timeout=120)
    finally:
        command.kill()
    assert command.returncode == 0
