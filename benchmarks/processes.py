"""Whole commands, from the start of the process to its exit."""

import functools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import drafts
from benchmarks.common import ARENA, PEERS, Row, best_seconds, process, side_by_side
from benchmarks.peers import sweep

# It prints the seconds that a draft's first game takes beyond its second.
FIRST_GAME = """
import sys, time, arena
from benchmarks.drafts import Hedge
arena.play("uniform", "alternating", 3, 1)  # the imports
def seconds():
    start = time.perf_counter()
    arena.play(Hedge, "bernoulli", int(sys.argv[1]), 10)
    return time.perf_counter() - start
print(seconds(), seconds())
"""


def arena_run(*flags: str, cold: bool = False) -> str:
    with tempfile.TemporaryDirectory() as folder:
        cache = {"ARENA_CACHE": str(Path(folder, "cache"))} if cold else {}
        return process([*ARENA, "run", *flags], cwd=folder, **cache)


def jax_tournament(cache: str | None) -> str:
    with tempfile.TemporaryDirectory() as empty:
        script = [sys.executable, PEERS / "games.py"]
        return process(script, JAX_COMPILATION_CACHE_DIR=cache or empty)


def check_agreement(cells: list[dict], regrets: list[float]) -> None:
    for cell, regret in zip(cells, regrets, strict=True):
        noise = 3 * (cell["regret_interval"] or 0)  # each draws its own coins
        np.testing.assert_allclose(cell["regret"], regret, rtol=1e-6, atol=noise)


def starts() -> Iterator[Row]:
    python = [sys.executable, "-c"]
    commands = {
        "import numpy": [*python, "import numpy"],
        "from arena import play": [*python, "from arena import play"],
        "arena --help": [*ARENA, "--help"],
        "arena list": [*ARENA, "list"],
        "arena play ewa greedy": [*ARENA, "play", "ewa", "greedy"],
    }
    numpy, *ours = side_by_side(*(functools.partial(process, c) for c in commands.values()))
    for name, seconds in zip([*commands][1:], ours, strict=True):
        yield Row(f"`{name}`", "`import numpy`", seconds, numpy, "s")
    first = best_seconds(lambda: arena_run(cold=True), repeats=1, warm_up=False)
    yield Row.alone("The first `arena run` ever", first, "s")
    yield Row.alone("A later `arena run`", best_seconds(arena_run, 2), "s")
    for experts in (10, 100, 1000):
        with tempfile.TemporaryDirectory() as cache:
            printed = process([*python, FIRST_GAME, experts], PEERS.parents[1], ARENA_CACHE=cache)
        cold, warm = map(float, printed.split())
        yield Row.alone(f"Compiling a first draft of Hedge, {experts:,} experts", cold - warm, "s")


def whole_tournament() -> Iterator[Row]:
    from benchmarks.peers import games

    flags = [f"--learner={name}" for name in games.LEARNERS]
    flags += [f"--adversary={name}" for name in games.ADVERSARIES]
    flags += [f"--experts={experts}" for experts in games.EXPERTS]
    flags += [f"--rounds={games.ROUNDS}", f"--seeds={games.SEEDS}", "--record=summary", "--json"]
    with tempfile.TemporaryDirectory() as cache:
        ours, theirs = (
            functools.partial(arena_run, *flags),
            functools.partial(jax_tournament, cache),
        )
        cells = {
            (c["learner"], c["adversary"], c["experts"]): c for c in json.loads(ours())["cells"]
        }
        lines = [line.split() for line in theirs().splitlines()]
        check_agreement(
            [cells[learner, adversary, int(experts)] for learner, adversary, experts, _ in lines],
            [float(line[-1]) for line in lines],
        )
        warm = side_by_side(ours, theirs, repeats=2, warm_up=False)
    yield Row("A tournament of 918 games of 10,000 rounds", "JAX", *warm, "s")
    jobs = functools.partial(ours, cold=True), functools.partial(jax_tournament, None)
    cold = side_by_side(*jobs, repeats=1, warm_up=False)
    yield Row("The same, with every cache cold", "JAX", *cold, "s")


def experiment(plugin: str | Path, rounds: int, remark: str = "") -> Row:
    flags = [f"--plugin={plugin}", "--learner=draft-kt", "--record=summary", "--json"]
    flags += [f"--adversary=gap({gap})" for gap in sweep.GAPS]
    flags += [f"--experts={sweep.EXPERTS}", f"--seeds={sweep.SEEDS}", f"--rounds={rounds}"]
    ours = functools.partial(arena_run, *flags)
    theirs = functools.partial(process, [sys.executable, PEERS / "sweep.py", rounds])
    is_short = rounds <= 2_000
    if is_short:
        regrets = [float(line.split()[1]) for line in theirs().splitlines()]
        check_agreement(json.loads(ours())["cells"], regrets)
    seconds = side_by_side(ours, theirs, repeats=3 if is_short else 1, warm_up=False)
    workload = f"A draft of coin betting: 5 gaps, 1,000 seeds, 10 experts, {rounds:,} rounds"
    return Row(workload + remark, "a NumPy script", *seconds, "s")


def experiments() -> Iterator[Row]:
    yield experiment(drafts.__file__, 2_000)
    yield experiment(drafts.__file__, 20_000)
    with tempfile.TemporaryDirectory() as folder:  # each process imports what the plugin does
        plugin, source = Path(folder, "drafts.py"), Path(drafts.__file__).read_text("utf-8")
        plugin.write_text(f"import scipy.optimize, scipy.special\n{source}", "utf-8")
        yield experiment(plugin, 2_000, ", in a file that imports SciPy")


def rows() -> Iterator[Row]:
    yield from starts()
    yield from experiments()
    yield from whole_tournament()
