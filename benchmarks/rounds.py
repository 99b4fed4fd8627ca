"""The cost of a round, in processor time on one core, through `Tournament`.

It is the difference between a large run and one with a tenth of the work, so it counts dealing,
checks, storing and ranking, but not starting up or compiling. Nor is the compiling of JAX counted,
which gets the better of its two layouts.
"""

import functools
import statistics
import tempfile
from collections.abc import Iterator, Sequence

import numpy as np

import arena
from benchmarks import drafts
from benchmarks.common import Row, one_core, processor_seconds

LEARNERS, SIZES = ("ewa", "ftl", "adahedge"), (2, 10, 100, 1000)
SHORT, LONG = 1_000, 20_000  # rounds in each game of many seeds
DELAY = 50  # rounds
REPEATS = 3  # of which the least is taken, since the first may have to compile


def tournament_seconds(
    learner: str, adversary: str, experts: int, rounds: int, seeds: int, delay: int = 0
) -> float:
    plugins = [drafts.__file__] if learner.startswith("draft") else []
    tournament = arena.Tournament(
        [learner],
        [adversary],
        experts,
        rounds,
        seeds,
        record="summary",
        plugins=plugins,
        delay=delay,
    )
    with tempfile.TemporaryDirectory() as folder:
        return processor_seconds(lambda: tournament.run(folder, workers=1).leaderboard())


def arenas_round(
    learner: str, adversary: str, experts: int, rounds: int, seeds: int, delay: int = 0
) -> float:
    """In nanoseconds."""
    run = functools.partial(tournament_seconds, learner, adversary, experts, delay=delay)
    fewer_rounds, fewer_seeds = (rounds, seeds // 10) if seeds > 1 else (rounds // 10, 1)
    pairs = [(run(fewer_rounds, fewer_seeds), run(rounds, seeds)) for _ in range(REPEATS)]
    small, large = np.min(pairs, axis=0)
    return 1e9 * (large - small) / (rounds * seeds - fewer_rounds * fewer_seeds)


@functools.cache
def jaxs_round(
    learner: str, adversary: str, experts: int, rounds: int, seeds: int, delay: int = 0
) -> float:
    """In nanoseconds. It first checks that arena plays the same game."""
    from benchmarks.peers import games

    cell = learner, adversary, experts, rounds, seeds
    opponent = adversary if seeds == 1 else games.loss_table(*cell[1:], axis=0)[..., 0]
    regret = arena.play(learner, opponent, experts, rounds, delay=delay).regret
    layouts = [functools.partial(games.play, *cell, axis, delay) for axis in (0, 1)]
    first, _ = (play() for play in layouts)
    np.testing.assert_allclose(regret, first[0], rtol=1e-6)
    return 1e9 * min(map(processor_seconds, 2 * layouts)) / (rounds * seeds)


def seeds_for(experts: int, rounds: int) -> int:
    """Enough for about half a second."""
    return max(100, int(6e8 / (rounds * (experts + 4) + 50_000)))


def many_seeds(learner: str, experts: int, rounds: int, delay: int = 0) -> Row:
    seeds, at_once = seeds_for(experts, rounds), min(100, 10_000 // experts)
    ours = arenas_round(learner, "bernoulli", experts, rounds, seeds, delay)
    theirs = jaxs_round(learner, "bernoulli", experts, rounds, at_once, delay)
    size = f"{experts:,} experts, {seeds:,} seeds of {rounds:,} rounds"
    size += f", a delay of {delay}" if delay else ""
    return Row(f"`{learner}` on coins, {size}", "JAX", ours, theirs, "ns")


def one_game(learner: str, experts: int) -> Row:
    rounds = 4 * 10**8 // (experts + 30)
    ours = arenas_round(learner, "greedy", experts, rounds, 1)
    theirs = jaxs_round(learner, "greedy", experts, LONG, 1)
    size = f"{experts:,} experts, one game of {rounds:,} rounds"
    return Row(f"`{learner}` against `greedy`, {size}", "JAX", ours, theirs, "ns")


def with_their_mean(workload: str, cells: Iterator[Row]) -> Iterator[Row]:
    done: list[Row] = []
    for row in cells:
        done.append(row)
        yield row
    yield mean_of(f"**The geometric mean: {workload}**", done)


def mean_of(workload: str, cells: Sequence[Row]) -> Row:
    ours = statistics.geometric_mean(row.ours for row in cells)
    return Row(workload, "JAX", ours, statistics.geometric_mean(r.theirs for r in cells), "ns")


def short_game(learner: str, experts: int) -> Row:
    play = functools.partial(arena.play, learner, "greedy", experts, LONG)
    theirs = jaxs_round(learner, "greedy", experts, LONG, 1)
    ours = 1e9 * min(processor_seconds(play) for _ in range(3)) / LONG
    return Row(f"{learner}, {experts}", "JAX", ours, theirs, "ns")


def rows() -> Iterator[Row]:
    cells = [(learner, experts) for learner in LEARNERS for experts in SIZES]
    with one_core():
        for name, rounds in ("long", LONG), ("short", SHORT):
            each = (many_seeds(*cell, rounds) for cell in cells)
            yield from with_their_mean(f"many {name} games", each)
        yield from (many_seeds("ewa", 10, rounds, DELAY) for rounds in (LONG, SHORT))
        yield from with_their_mean("one long game", (one_game(*cell) for cell in cells))
        workload = f"The same for `arena.play`: one game of {LONG:,} rounds, and its full history"
        yield mean_of(workload, [short_game(*cell) for cell in cells])
        for experts in SIZES[1:]:
            size = experts, LONG, seeds_for(experts, LONG)
            costs = (arenas_round(one, "bernoulli", *size) for one in ("draft-hedge", "ewa(0.1)"))
            yield Row(f"A first draft of Hedge, {experts:,} experts", "`ewa`", *costs, "ns")
