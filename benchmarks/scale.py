"""Large tournaments: workers, many games, one very long game, and full recording."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import ARENA, Row, best_seconds, side_by_side
from benchmarks.processes import arena_run
from benchmarks.rounds import arenas_round

COINS = ["--learner=ewa", "--learner=adahedge", "--adversary=bernoulli"]


def two_processes(*flags: str) -> None:
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda seed: arena_run(*flags, f"--seed={seed}"), range(2)))


def peak_megabytes(*flags: str) -> float:
    """Of the command and its workers together."""
    peak = 0
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        run = psutil.Popen([*ARENA, "run", *flags], cwd=folder, **quiet)
        while run.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children()]))
            except psutil.Error:
                continue
            time.sleep(0.02)
    assert run.returncode == 0
    return peak / 1e6


def write_bytes(size: int) -> None:
    block = np.random.default_rng(0).random(2**20)
    with tempfile.TemporaryDirectory() as folder, Path(folder, "bytes").open("wb") as file:
        for _ in range(size // block.nbytes):
            file.write(block.data)


def rows() -> Iterator[Row]:
    long = [*COINS, "--experts=10", "--rounds=1000000", "--record=summary"]
    seconds = side_by_side(
        lambda: arena_run(*long, "--seeds=100", "--workers=2"),
        lambda: two_processes(*long, "--seeds=50", "--workers=1"),
        repeats=1,
    )
    yield Row("Two workers on a long tournament", "two separate runs", *seconds, "s")

    short = [*COINS, "--experts=2", "--rounds=100", "--seeds=50000"]
    many = best_seconds(lambda: arena_run(*short), repeats=2, warm_up=False)
    yield Row.alone("100,000 games of 100 rounds, stored and ranked", many, "s")

    one_more = 100 * arenas_round("ftl", "bernoulli", 2, 100, 200_000) / 1000
    yield Row.alone("One more game of 100 rounds in a batch, with its summary", one_more, "µs")

    game = ["--learner=ewa", "--adversary=greedy", "--experts=2", "--rounds=100000000"]
    peak = peak_megabytes(*game, "--record=summary")
    yield Row.alone("Peak memory in a game of 100 million rounds", peak, "MB")

    wide = ["--learner=ewa", "--adversary=greedy", "--experts=50", "--rounds=2000000"]
    full, summary, writing = side_by_side(
        lambda: arena_run(*wide),
        lambda: arena_run(*wide, "--record=summary"),
        lambda: write_bytes(2_000_000 * (2 * 50 + 2) * 8),
        repeats=1,
    )
    yield Row(
        "Recording 1.6 GB in full",
        "playing first, and then writing as many bytes",
        full,
        summary + writing,
        "s",
    )
