"""A tournament's games are the same, and fail the same, whether or not they are played together."""

import copy
import os
import time

import numpy as np
import pytest

import arena
from arena.game.batch import Batch
from arena.tournament.running import schedule

SEEDS = 19  # two full packs of lanes, and some over


@arena.compiled
class Hedge:
    def __init__(self, experts, eta=0.3):
        self.totals, self.eta, self.round = np.zeros(experts), eta, 0

    def predict(self):
        weights = np.exp(-self.eta * (self.totals - self.totals.min()))
        return weights / weights.sum()

    def update(self, losses):
        self.totals += losses
        self.round += 1


@arena.compiled
class Exp3:
    __init__, predict = Hedge.__init__, Hedge.predict

    def observe(self, expert, loss):
        self.totals[expert] += loss / self.predict()[expert]


@arena.compiled
class Jittery(Hedge):
    def __init__(self, experts, rng):
        super().__init__(experts)
        self.rng = rng

    def update(self, losses):
        self.totals += losses + self.rng.random(len(losses))


@arena.compiled
class Perturbed(Jittery):
    def __init__(self, experts, rng):
        super().__init__(experts, rng)
        self.totals += rng.random(experts)


@arena.compiled
class Jumping(Jittery):
    def __init__(self, experts, rng):
        super().__init__(experts, rng)
        self.eta = np.random.Generator(rng.bit_generator.jumped()).random()


@arena.compiled
class Copying(Jittery):
    def __init__(self, experts, rng):
        super().__init__(experts, rng)
        self.eta = copy.deepcopy(rng).random()


@arena.compiled
class Noisy:
    def __init__(self, experts, rng):
        self.rng, self.means = rng, np.zeros(experts)

    def choose(self, weights):
        self.means = np.minimum(weights + self.rng.random(len(weights)), 1)
        return self.means


class OneBuffer:
    """All of its instances deal into the same array."""

    buffers = {}  # noqa: RUF012

    def __init__(self, experts, rng):
        self.experts, self.rng = experts, rng

    def deal(self, count):
        shape = count, self.experts
        return self.rng.random(out=self.buffers.setdefault(shape, np.empty(shape)))


class Measuring(OneBuffer):
    def deal(self, count):
        uniform = self.rng.random((count, self.experts))
        return uniform < 1 / np.log(9 * np.size(uniform))


class Wary(OneBuffer):
    def deal(self, count):
        chance = self.rng.uniform() if isinstance(self.rng, np.random.Generator) else 0.5
        return self.rng.random((count, self.experts)) < chance


class Counting(OneBuffer):
    def deal(self, count):
        coins = self.rng.random((count, self.experts)) < 0.5
        self.means = np.full(self.experts, coins.mean() if hasattr(coins, "mean") else 0)
        return coins


def count_batches(history):
    """How many batches this worker has played so far. As a metric, it runs there."""
    import gc

    return sum(isinstance(one, Batch) for one in gc.get_objects())


@pytest.fixture(autouse=True)
def batches_always_repay(monkeypatch):
    monkeypatch.setattr(schedule, "_TRACING_SECONDS", 0)


def run_both_ways(tournament, folder, monkeypatch):
    together = tournament.run(folder / "together", workers=1)
    monkeypatch.setattr(schedule, "worth_batching", lambda *_: frozenset())
    return together, tournament.run(folder / "alone", workers=2)


def checksums(results):
    """These cover each game's curve and each of its arrays."""
    return [(own.checked, own.checksums) for own in map(results._outcome, results.games)]


@pytest.mark.parametrize(
    ("learners", "adversaries", "keys"),
    [
        ([Hedge, Exp3, Jittery, Perturbed], ["bernoulli", Noisy], {"experts": 3}),
        ([Hedge], [Measuring, Wary, Counting], {}),
        ([Jumping, Copying], ["gap"], {}),
        ([Hedge, "ewa"], [OneBuffer, "gap"], {"experts": 40, "loss_range": (0, 1)}),
        ([Hedge, Perturbed], ["gap"], {"rounds": 17_000, "seeds": 9, "record": "summary"}),
        ([f"ewa(eta={eta})" for eta in (0.1, 1, 3)], ["greedy", "alternating"], {"experts": 3}),
        ([Hedge], ["gap"], {"against": "pseudo", "loss_range": (-1, 3), "record": "summary"}),
    ],
)
def test_games_have_the_same_bits(learners, adversaries, keys, tmp_path, monkeypatch):
    keys = {"experts": 2, "rounds": 130, "seeds": SEEDS, "seed": 7} | keys
    tournament = arena.Tournament(learners, adversaries, **keys)
    together, alone = run_both_ways(tournament, tmp_path, monkeypatch)
    assert {game.status for game in together.games} == {"ok"}
    assert together.games == alone.games
    assert checksums(together) == checksums(alone)
    last = together.games[-1]
    assert together.history(last).regrets.tobytes() == alone.history(last).regrets.tobytes()


@pytest.mark.parametrize("record", ["full", "summary"])
def test_seeds_that_are_played_together_share_their_set_up(record, tmp_path):
    def counted(cls):
        def build(self, experts, rng):
            with (tmp_path / cls.__name__).open("a") as file:
                file.write("x")
            Hedge.__init__(self, experts)
            self.rng = rng

        def predict(self):
            return (1 - (share := self.rng.random() / 9)) * Hedge.predict(self) + share / 2

        return arena.compiled(type(cls.__name__, (cls,), {"__init__": build, "predict": predict}))

    learners = [counted(Jittery), counted(Exp3)]
    tournament = arena.Tournament(learners, ["gap", Noisy], 2, 30, 200, record=record)
    assert {game.reason for game in tournament.run(tmp_path / "out", 1).games} == {""}
    assert all(len((tmp_path / name).read_text()) < 50 for name in ("Jittery", "Exp3"))


def test_metrics_see_each_games_own_history(tmp_path, monkeypatch):
    metrics = {"batches": count_batches, "seed": lambda h: h.seed, "last": lambda h: h.regret}
    tournament = arena.Tournament([Hedge], ["gap"], 2, 50, SEEDS, metrics=metrics)
    together, alone = run_both_ways(tournament, tmp_path, monkeypatch)
    for game in together.games:
        assert game.metrics == {"batches": 1, "seed": game.seed, "last": game.regret}
    assert {game.metrics["batches"] for game in alone.games} == {0}


@arena.compiled
class Slipping(Hedge):
    def predict(self):
        return super().predict() * (1 + (self.totals[0] > 18))


@arena.compiled
class Boasting(Hedge):
    def bound(self, t):
        return 100 + (self.totals[0] > 18)


@arena.compiled
class Peeking(Hedge):
    @arena.theorem
    def rarely_moves(self, case):
        return case.t + (self.totals[0] > 18)


@arena.compiled
class Hiding(Hedge):
    def bound(self, t):
        return 100 + (vars(self)["totals"][0] > 18)


@arena.compiled
class Proven(Hedge):
    @arena.theorem
    def small_loss(self, case):
        return case.comparator_loss / 2 + 9

    @arena.theorem
    def from_history(self, case):
        return case.history.paid.cumsum()[:, None] + 1


def test_broken_rules_and_moving_claims_are_found_in_their_own_games(tmp_path, monkeypatch):
    learners = [Slipping, Boasting, Peeking, Hiding, Proven]
    tournament = arena.Tournament(learners, ["bernoulli"], 2, 30, 2 * SEEDS)
    together, alone = run_both_ways(tournament, tmp_path, monkeypatch)
    assert together.games == alone.games
    assert 0 < len(together.setbacks) < SEEDS
    assert together.refused_bounds == alone.refused_bounds
    assert {*together.refused_bounds} == {"Boasting", "Hiding"}
    assert [*together.refused_theorems] == [("Peeking", "rarely_moves")]
    assert all(len(game.theorems) == 2 for game in together.games_of(together.cells[-1]))
    reasons = [[r._outcome(g).reason for g in r.games_of(r.cells[1])] for r in (together, alone)]
    assert reasons[0] == reasons[1]
    assert reasons[0][0] == ""


class Unlucky:
    """It fails with one seed alone."""

    def __init__(self, rng, how, when):
        self.how, self.when = how, when
        self.is_unlucky = rng.bit_generator.seed_seq.entropy == 11
        self.fail("constructor")

    def fail(self, now):
        if self.is_unlucky and now == self.when:
            {"raise": lambda: 1 / 0, "exit": lambda: os._exit(3), "hang": lambda: time.sleep(99)}[
                self.how
            ]()

    def deal(self, count):
        self.fail("deal")
        return np.zeros((count, 2))


@pytest.mark.parametrize(
    ("how", "when", "words"),
    [
        ("raise", "constructor", "could not be set up: ZeroDivisionError"),
        ("raise", "deal", "failed in round 1: ZeroDivisionError"),
        ("exit", "constructor", "it ended the process, with status 3"),
        ("hang", "deal", "one move took over 1 s"),
    ],
)
def test_a_dealer_in_a_later_lane_fails_in_its_own_game(how, when, words, tmp_path):
    unlucky = Unlucky, {"how": how, "when": when}
    games = arena.Tournament([Hedge], [unlucky], 2, 30, SEEDS, time_limit=1).run(tmp_path, 1).games
    forfeits = [game for game in games if game.status != "ok"]
    assert [game.seed for game in forfeits] == list(range(11, SEEDS if how == "hang" else 12))
    assert forfeits[0].blame == "adversary"
    assert words in forfeits[0].reason
