"""Starts a worker's process. It imports little, so that a command can do that before all else."""

import contextlib
import multiprocessing.connection
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from arena.workers import systems
from arena.workers.status import STATUS_BYTES, shared_status

# A tournament has a worker for each core already.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Launch(NamedTuple):
    """How a worker is started."""

    environment: Mapping[str, str]
    folder: Path
    reads_input: bool = False


def with_import_path(environment: Mapping[str, str]) -> dict[str, str]:
    """So that a worker imports what this process would."""
    path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)  # noqa: PTH100
    return {**environment, "PYTHONPATH": path}


class WorkerProcess:
    """It is not a `multiprocessing.Process`, which would run the user's main script again.

    It imports the `module` without waiting for a call. On Linux it ends with the thread that
    made it.
    """

    def __init__(self, launch: Launch, module: str) -> None:
        # It holds the status, and after a crash faulthandler's dump.
        self.file = tempfile.NamedTemporaryFile(prefix="arena-")  # noqa: SIM115
        self.file.truncate(STATUS_BYTES)
        self.status = shared_status(self.file.fileno())
        self.connection, theirs = multiprocessing.connection.Pipe()
        program = [sys.executable, "-Pu", "-m", "arena.workers", module]
        with theirs:
            self.popen = subprocess.Popen(
                [*program, str(os.getpid()), str(theirs.fileno()), self.file.name],
                stdin=None if launch.reads_input else subprocess.DEVNULL,
                stdout=2,  # what a player prints is a note, not a result
                env=launch.environment,
                cwd=launch.folder,
                **systems.start_options(theirs.fileno()),
            )

    def close(self) -> None:
        if self.file.closed:
            return
        systems.kill_with_descendants(self.popen)
        self.popen.wait()
        self.connection.close()
        with contextlib.suppress(FileNotFoundError):  # the worker has removed its name
            self.file.close()


_early: list[tuple[Launch, WorkerProcess]] = []


def start(launch: Launch, module: str) -> WorkerProcess:
    return _early.pop()[1] if _early and _early[0][0] == launch else WorkerProcess(launch, module)


@contextlib.contextmanager
def started_early(launch: Launch, module: str) -> Iterator[None]:
    """The next worker to be launched in this way imports now, while this process does too."""
    try:
        _early.append((launch, WorkerProcess(launch, module)))
        yield
    finally:
        while _early:
            _early.pop()[1].close()
