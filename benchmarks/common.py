"""What the benchmarks share: a row of the table, timers, and the outside peer."""

import contextlib
import functools
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import psutil

PEER = Path(__file__).parents[2] / "shared" / "peers" / "by_hand.py"
ARENA = [sys.executable, "-m", "arena"]


class Row(NamedTuple):
    """One workload. `ours` and `theirs` are costs in one `unit`, so their ratio is the speed-up."""

    workload: str
    peer: str
    ours: float
    theirs: float
    unit: str
    goal: float | None = None  # the least speed-up that counts as met


class NoPeer(Exception):
    """A peer is not on this machine. The rest of that benchmark is skipped, with the reason."""


@functools.cache
def by_hand() -> ModuleType:
    """Tuned NumPy and JAX code, which is not part of arena and lies beside the checkout."""
    spec = importlib.util.spec_from_file_location("by_hand", PEER)
    if not (PEER.is_file() and spec and spec.loader):
        raise NoPeer("needs the hand-written peer in ../shared/peers/by_hand.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def best_seconds(job: Callable[[], Any], repeats: int = 5, warm_up: bool = True) -> float:
    """The least wall time of a few runs, after one that warms caches."""
    times = []
    for _ in range(repeats + warm_up):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times[warm_up:])


def process(command: Sequence[Any], cwd: Any = None, **environment: str) -> str:
    """Run a command to its end, and return its standard output."""
    words, variables = [str(word) for word in command], os.environ | environment
    return subprocess.run(
        words, cwd=cwd, env=variables, check=True, capture_output=True, text=True
    ).stdout


def side_by_side(*jobs: Callable[[], Any], repeats: int = 5) -> list[float]:
    """Each job's least time. They take turns, so that a busy moment slows all of them alike."""
    times = [[best_seconds(job, 1, warm_up=False) for job in jobs] for _ in range(repeats + 1)]
    return [min(column) for column in zip(*times[1:], strict=True)]


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Threads and processes that start inside keep to the same core."""
    cores = psutil.Process().cpu_affinity()
    psutil.Process().cpu_affinity(cores[-1:])
    try:
        yield
    finally:
        psutil.Process().cpu_affinity(cores)
