"""The risk of a false split, and the time to rank: `python -m benchmarks.ranks [risks|time]`."""

import itertools
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterable

import numpy as np

import arena
from arena.game.comparators import ComparatorTitle
from arena.tournament.ranking import ranks as ranking
from arena.tournament.ranking.leaderboard import rank
from arena.tournament.store.cell_games import CellGames
from arena.tournament.store.records import Cell
from benchmarks.common import best_seconds

LEARNERS = (2, 5, 27, 300)
SEEDS = (2, 3, 5, 10, 20, 50, 1000)
BOARDS = {2: 2000, 5: 1000, 27: 400, 300: 200}

# Each kind gives every learner's columns, and a label that is the same for equally good learners.
Board = tuple[list[list[np.ndarray]], list[int]]
Kind = Callable[[np.random.Generator, int, int], Board]


def _equal(scores: np.ndarray) -> Board:
    return [list(columns) for columns in scores], [0] * len(scores)


def normal(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    return _equal(rng.normal(size=(learners, 1, seeds)))


def coins(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    return _equal(rng.choice([0.0, 50.0], size=(learners, 1, seeds)))


def log_normal(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    return _equal(rng.lognormal(size=(learners, 1, seeds)))


def unequal_variances(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    spreads = np.geomspace(0.01, 100, learners).reshape(-1, 1, 1)
    return _equal(spreads * rng.normal(size=(learners, 1, seeds)))


def eight_worst_columns(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    """One learner has a sure score. The others have eight random columns of the same mean."""
    scores, labels = _equal(rng.normal(size=(learners, 8, seeds)))
    scores[0] = [np.zeros(1)]
    return scores, labels


def hidden_worst_column(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    """They differ in a sure column, but the worst is a random one that is the same for all."""
    shared = rng.choice([0.0, 2.0], size=seeds)
    return [[np.array([i / learners]), shared] for i in range(learners)], [0] * learners


def ladder_of_pairs(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    """Each pair is four standard errors worse than the one before."""
    labels = [i // 2 for i in range(learners)]
    return [[rng.normal(4 * label / math.sqrt(seeds), size=seeds)] for label in labels], labels


def _pairs_far_apart(noise: np.ndarray) -> Board:
    """In each pair, one has a sure score, and the other has that score plus noise of mean 0."""
    labels = [i // 2 for i in range(len(noise))]
    return [
        [1000.0 * label + (noise[i] if i % 2 else np.zeros(1))] for i, label in enumerate(labels)
    ], labels


def sure_or_normal(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    return _pairs_far_apart(rng.normal(size=(learners, seeds)))


def sure_or_coin(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    return _pairs_far_apart(rng.choice([-25.0, 25.0], size=(learners, seeds)))


def sure_or_log_normal(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    return _pairs_far_apart(rng.lognormal(size=(learners, seeds)) - math.exp(0.5))


def sure_or_rare_loss(rng: np.random.Generator, learners: int, seeds: int) -> Board:
    """Beyond any test: the seeds often hold no trace of a loss that comes once in ten games."""
    return _pairs_far_apart((rng.random((learners, seeds)) < 0.1) - 0.1)


KINDS: tuple[Kind, ...] = (
    normal,
    coins,
    log_normal,
    unequal_variances,
    eight_worst_columns,
    hidden_worst_column,
    ladder_of_pairs,
    sure_or_normal,
    sure_or_coin,
    sure_or_log_normal,
    sure_or_rare_loss,
)


def risk(kind: Kind, learners: int, seeds: int, boards: int) -> float:
    """The share of boards on which two equally good learners have different ranks."""
    rng, split = np.random.default_rng([learners, seeds]), 0
    for _ in range(boards):
        scores, labels = kind(rng, learners, seeds)
        places = ranking.ranks(scores, scaled=True)
        split += len(set(zip(labels, places, strict=True))) > len(set(labels))
    return split / boards


def whole_board_risks(learners: int, seeds: int, scale: float | None) -> np.ndarray:
    """The shares of 200 boards that split equal learners, and four equal adversaries."""
    rng, splits = np.random.default_rng([learners, seeds]), []
    for _ in range(200):
        games = {}
        for learner, adversary in itertools.product(range(learners), "wxyz"):
            cell = Cell(str(learner), adversary, 2, 100, is_random=True, scale=scale)
            regrets = rng.poisson(2, seeds).astype(float)
            games[cell] = CellGames(np.arange(seeds), regrets, regrets, [])
        board = rank(
            games, {"seeds": seeds, "loss": None, "delay": 0}, ComparatorTitle("expert", "")
        )
        splits.append([board.learners[-1].rank != 1, board.adversaries[-1].rank != 1])
    return np.mean(splits, axis=0)


def _print_row(name: str, shares: Iterable[float]) -> None:
    print(f"| {name} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


def print_risks() -> None:
    print("| Scores |", " | ".join(f"{seeds:,} seeds" for seeds in SEEDS), "|")
    print("|---|" + "--:|" * len(SEEDS))
    for kind in KINDS:
        largest = [max(risk(kind, n, seeds, BOARDS[n]) for n in LEARNERS) for seeds in SEEDS]
        _print_row(f"`{kind.__name__}`", largest)
    for scale, suffix in ((1.0, "with a range"), (None, "with no range")):
        risks = np.array([[whole_board_risks(n, s, scale) for s in SEEDS] for n in (2, 5, 10)])
        _print_row(f"Learners, {suffix}", risks.max(axis=0)[:, 0])
        _print_row(f"Adversaries, {suffix}", risks.max(axis=0)[:, 1])


def print_times() -> None:
    learners = [f"ogd(eta={0.1 + i * 1e-6:.6f})" for i in range(3000)]
    print("| Adversaries | Range | Playing | Ranking and printing |\n|---|---|--:|--:|")
    rosters = ["greedy"], ["bernoulli"], ["greedy", "bernoulli"]
    for adversaries, loss_range in itertools.product(rosters, [(0, 1), None]):
        tournament = arena.Tournament(learners, adversaries, 2, 100, 20, loss_range=loss_range)
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            results = tournament.run(folder, workers=1)
            playing = time.perf_counter() - start
            ranking_time = best_seconds(lambda r=results: repr(r.leaderboard()), 1, warm_up=False)
        names, ends = ", ".join(adversaries), "[0, 1]" if loss_range else "none"
        print(f"| {names} | {ends} | {playing:.1f} s | {ranking_time:.2f} s |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["risks", "time"]:
        {"risks": print_risks, "time": print_times}[part]()
