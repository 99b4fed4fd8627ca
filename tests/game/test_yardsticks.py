import functools
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

import arena


def test_the_minimax_regret_matches_the_reference(golden):
    for experts in (2, 3, 4):
        for rounds, expected in golden["minimax"][f"N={experts}"].items():
            found = arena.minimax_regret(experts, int(rounds[2:]))
            assert found == pytest.approx(expected["value"], abs=1e-12)


@pytest.mark.parametrize(("experts", "rounds"), [(2, 5), (3, 4), (4, 3)])
def test_the_minimax_regret_is_that_of_a_linear_programme_in_each_state(experts, rounds):
    moves = np.array(list(itertools.product((0, 1), repeat=experts)))

    @functools.cache
    def value(totals, left):
        if not left:
            return -min(totals)
        after = [value(tuple(sorted(totals + move)), left - 1) for move in moves]
        limits = np.column_stack([moves, -np.ones(len(moves))]), -np.array(after)
        bounds = [(0, 1)] * experts + [(None, None)]
        return linprog([0] * experts + [1], *limits, [[1] * experts + [0]], [1], bounds).fun

    assert arena.minimax_regret(experts, rounds) == pytest.approx(value((0,) * experts, rounds))


@pytest.mark.parametrize("rounds", [1999, 2000, 2001, 20_000])
def test_the_series_for_long_games_agrees_with_whole_numbers(rounds):
    exact = Fraction(rounds * math.comb(rounds - 1, (rounds - 1) // 2), 2**rounds)
    assert arena.minimax_regret(2, rounds) == pytest.approx(float(exact), rel=1e-14)


def test_the_coin_regret_matches_the_reference(golden):
    for size, expected in golden["bernoulli_half"]["values"].items():
        experts, rounds = (int(part[2:]) for part in size.split(","))
        found = arena.coin_regret(experts, rounds)
        assert found == pytest.approx(expected["expected_regret"], abs=1e-8)


@pytest.mark.parametrize(("experts", "rounds"), [(1, 3), (2, 1), (3, 4), (5, 2), (3, 0)])
def test_the_coin_regret_is_the_mean_over_every_table_of_coins(experts, rounds):
    tables = itertools.product((0, 1), repeat=experts * rounds)
    best = [np.reshape(table, (rounds, experts)).sum(axis=0).min() for table in tables]
    assert arena.coin_regret(experts, rounds) == pytest.approx(rounds / 2 - np.mean(best))


def test_long_games_reach_the_normal_limits():
    assert arena.coin_regret(2, 10**10) == pytest.approx(math.sqrt(1e10 / (4 * math.pi)), rel=1e-9)
    assert arena.minimax_regret(2, 10**18) == pytest.approx(math.sqrt(1e18 / (2 * math.pi)))
    assert arena.minimax_regret(3, 100) == pytest.approx(math.sqrt(800 / (9 * math.pi)), rel=0.01)


@pytest.mark.parametrize(("experts", "rounds"), [(3, 301), (4, 41), (5, 1), (10**6, 10**9)])
def test_a_minimax_regret_out_of_reach_is_refused_with_the_limits(experts, rounds):
    with pytest.raises(arena.BadInput, match="3 up to 300 rounds, 4 up to 40"):
        arena.minimax_regret(experts, rounds)


@pytest.mark.parametrize("yardstick", [arena.minimax_regret, arena.coin_regret])
@pytest.mark.parametrize("size", [(0, 10), (2, -1), (2.5, 10), (2, 10**30)])
def test_a_size_that_is_no_game_is_bad_input(yardstick, size):
    with pytest.raises(arena.BadInput):
        yardstick(*size)
