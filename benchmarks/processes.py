"""Whole commands, from the start of the process to its exit."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import ARENA, PEER, Row, best_seconds, by_hand, process, side_by_side


def arena_run(*flags: str, cold: bool = False) -> str:
    with tempfile.TemporaryDirectory() as folder:
        cache = {"ARENA_CACHE": str(Path(folder, "cache"))} if cold else {}
        return process([*ARENA, "run", *flags], cwd=folder, **cache)


def peer_tournament(engine: str, cold: bool = False) -> str:
    with tempfile.TemporaryDirectory() as folder:
        home = {"HOME": folder} if cold else {}  # the peer caches under the home folder
        return process([sys.executable, PEER, "tournament", engine], **home)


def check_agreement(ours: str, theirs: str) -> None:
    cells = {(c["learner"], c["adversary"], c["experts"]): c for c in json.loads(ours)["cells"]}
    for learner, adversary, experts, regret in map(str.split, theirs.splitlines()):
        cell = cells[learner, adversary, int(experts)]
        noise = 3 * (cell["regret_interval"] or 0)  # each draws its own coins
        np.testing.assert_allclose(cell["regret"], float(regret), rtol=1e-6, atol=noise)


def rows() -> Iterator[Row]:
    python = [sys.executable, "-c"]
    commands = {
        "import numpy": [*python, "import numpy"],
        "import arena": [*python, "import arena"],
        "arena --help": [*ARENA, "--help"],
        "arena list": [*ARENA, "list"],
    }
    numpy, *ours = side_by_side(*(lambda c=c: process(c) for c in commands.values()), repeats=9)
    for name, seconds in zip([*commands][1:], ours, strict=True):
        yield Row(f"`{name}`", "`import numpy`", seconds, numpy, "s", 1 / 4)
    first = best_seconds(lambda: arena_run(cold=True), repeats=1, warm_up=False)
    yield Row("The first `arena run` ever", "the allowance", first, 30, "s", 1)
    yield Row("A later `arena run`", "the allowance", best_seconds(arena_run, 3), 4, "s", 1)

    peer = by_hand()
    flags = [f"--learner={name}" for name in peer.LEARNERS]
    flags += [f"--adversary={name}" for name in peer.ADVERSARIES]
    flags += ["--experts=2,10,100", "--rounds=10000", "--seeds=100", "--record=summary", "--json"]
    check_agreement(arena_run(*flags), peer_tournament("jax"))
    ours_warm, jax = side_by_side(
        lambda: arena_run(*flags), lambda: peer_tournament("jax"), repeats=3
    )
    by_numpy = best_seconds(lambda: peer_tournament("numpy"), repeats=1, warm_up=False)
    name, theirs = min(("JAX", jax), ("NumPy", by_numpy), key=lambda pair: pair[1])
    yield Row("A tournament of 918 games of 10,000 rounds", name, ours_warm, theirs, "s", 2)
    cold = side_by_side(
        lambda: arena_run(*flags, cold=True), lambda: peer_tournament("jax", cold=True), repeats=2
    )
    yield Row("The same, with every cache cold", "JAX", *cold, "s", 1)
