"""Who shares random numbers with whom."""

import copy
import zlib

import numpy as np
import pytest

import arena
from arena.native.coins.tosser import Tosser
from arena.players.player import stream
from arena.players.registry import Registry
from arena.players.streams import Streams


class Dice:
    """Shows its random numbers, as either side."""

    def __init__(self, rng, unused=0):
        self.rng = rng

    def predict(self):
        return [share := self.rng.random(), 1 - share]

    def update(self, losses):
        pass

    def choose(self, weights):
        return self.predict()


class OtherDice(Dice):
    pass


class Bandit:
    def predict(self):
        return [0.5, 0.5]

    def observe(self, expert, loss):
        pass


def test_each_side_class_and_seed_has_numbers_of_its_own():
    games = [arena.play(cls, cls, 2, 9, seed) for cls in (Dice, OtherDice) for seed in (0, 1)]
    assert len(np.unique([(game.weights[:, 0], game.losses[:, 0]) for game in games])) == 4 * 2 * 9


def test_parameters_do_not_change_the_numbers():
    one, other = (arena.play((Dice, {"unused": n}), "greedy", 2, 9) for n in (1, 2))
    np.testing.assert_array_equal(one.weights, other.weights)


def test_a_bandit_is_random_and_its_draws_follow_the_seed():
    assert Registry().player("learner", Bandit).is_random
    first, again, other = (arena.play(Bandit, "alternating", 2, 64, s).drawn for s in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()


def test_no_two_copies_of_a_learner_draw_alike():
    class Seer:
        def __init__(self, learner):
            self.learner = learner

        def choose(self, weights):
            return self.learner().predict()

    assert len(set(arena.play(Dice, Seer, rounds=9).losses[:, 0])) == 9


@pytest.mark.parametrize("names", [(), ("draws", 2), ("adversary", "Bernoulli", 10)])
def test_many_seeds_at_once_have_numpys_own_streams(names):
    edges = np.array([0, 1, 2**32 - 1, 2**32, 2**63, 2**64 - 1], np.uint64)
    seeds = np.append(edges, np.random.default_rng(0).integers(2**64, size=200, dtype=np.uint64))
    key, streams = [zlib.crc32(str(name).encode()) for name in names], Streams(seeds, *names)
    for seed, ours in zip(seeds.tolist(), streams.generators(), strict=True):
        numpys = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
        assert ours.bit_generator.state == numpys.bit_generator.state
    for _ in range(2):
        assert ours.spawn(2)[1].random() == numpys.spawn(2)[1].random()
        assert repr(ours.bit_generator.seed_seq.pool) == repr(numpys.bit_generator.seed_seq.pool)
        ours, numpys = copy.deepcopy((ours, numpys))


@pytest.mark.parametrize(("rounds", "experts"), [(1, 1), (3, 5), (16, 4), (515, 2), (7, 333)])
def test_coins_for_many_games_at_once_are_those_that_numpy_tosses(rounds, experts):
    seeds, shape = np.arange(5) * 10**9, (rounds, experts)
    tosser, generators = Tosser(Streams(seeds, "x").words), [stream(s, "x") for s in seeds]
    table, own = np.random.default_rng(0).random(shape), stream(0, "x").random(shape)
    for chances in own, 0.3, None, table[0], table[:, :1], None, table, 0, 1, -1, np.inf, np.nan:
        expected = [
            arena.fair_coins(rng, *shape) if chances is None else rng.random(shape) < chances
            for rng in generators
        ]
        np.testing.assert_array_equal(tosser.toss(shape, chances), expected)
