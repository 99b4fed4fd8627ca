import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena_plugins.adversaries.heavy import SplitHalf
from plugins.roster import GOLDEN_NAMES, size


@pytest.mark.parametrize(
    "key", ["greedy_low_weight", "spare_lightest", "hit_heaviest", "split_half"]
)
def test_regrets_match_the_reference(key, golden):
    adversary = key.removesuffix("_low_weight")
    for game, expected in golden["adaptive_adversaries"][key]["regret"].items():
        found = {n: arena.play(GOLDEN_NAMES[n], adversary, *size(game)).regret for n in expected}
        assert found == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("name", ["ftl", "ewa", "rm-plus"])
def test_no_move_gives_more_regret_this_round_than_that_of_greedy(name):
    history = arena.play(name, "greedy", 3, 30)
    moves = np.array(list(itertools.product((0, 0.5, 1), repeat=3)))
    for t in range(30):
        paid = history.paid[:t].sum() + moves @ history.weights[t]
        best = (history.losses[:t].sum(axis=0) + moves).min(axis=1)
        assert history.regrets[t] == pytest.approx((paid - best).max())


@pytest.mark.parametrize("name", ["uniform", "ewa", "squint"])
def test_no_learner_keeps_up_with_each_rounds_best_expert(name):
    assert arena.play(name, "spare-lightest", 4, 100).regret_against("per-round") >= 75 - 1e-9


def test_hit_heaviest_charges_the_first_of_the_heaviest():
    assert np.array_equal(
        arena.play("ftl", "hit-heaviest", 3, 6).losses, np.tile(np.eye(3), (2, 1))
    )


@given(st.lists(st.integers(0, 5) | st.floats(0, 5), min_size=1, max_size=30).filter(any))
def test_split_half_charges_the_prefix_that_sorting_finds(masses):
    weights = np.divide(masses, sum(masses))
    order = np.argsort(-weights.round(12), kind="stable")
    needed = 1 + np.argmax(weights[order].cumsum() >= 0.5 - 1e-12)
    assert set(np.flatnonzero(SplitHalf(len(weights)).choose(weights))) == set(order[:needed])
