"""The accounts and the rules in games of forecasts."""

import math

import numpy as np
import pytest

import arena

NAN = math.nan


class Square:
    def value(self, prediction, outcome):
        return (prediction - outcome) ** 2

    def value_range(self, low, high):
        return 0, (high - low) ** 2


def test_on_the_gradient_a_sleeper_is_fed_what_the_mixture_is():
    run = arena.forecast([[1, 3, NAN], [0, 0, 0]], [1.5, NAN], "ewa(eta=1)", "square", True)
    weights = np.exp([-1, -3, -2])  # the slope at the prediction, 2, is 1
    assert run.weights[1] == pytest.approx(weights / weights.sum())


def test_an_infinite_loss_that_all_share_leaves_the_regret_as_it_was():
    run = arena.forecast([[0.25, 0.75], [0, 0]], [1, 1], "ewa(eta=1)", "log", False)
    assert run.regrets == pytest.approx([math.log(0.75 / 0.5)] * 2)


@pytest.mark.parametrize("stray", [-1e-9, 1 + 1e-9])
def test_forecasts_and_outcomes_keep_to_both_ends_of_the_range(stray):
    with pytest.raises(arena.BadInput, match="round 2, the forecast of expert 1"):
        arena.forecast([[0, 1], [0, stray]], [0, 0], outcome_range=(0, 1))
    with pytest.raises(arena.BadInput, match="round 2, the outcome"):
        arena.forecast([[0, 1], [0, 1]], [0, stray], outcome_range=(0, 1))


@pytest.mark.parametrize("claim", [(0, 0.5), (0.5, 1)])
def test_a_loss_that_leaves_its_own_range_is_to_blame(claim):
    class Boastful(Square):
        def value_range(self, low, high):
            return claim

    with pytest.raises(arena.Forfeit, match="beyond its own value_range") as caught:
        arena.forecast([[0, 1]], [0], "ewa", Boastful, False, (0, 1))
    assert caught.value.role == "loss"


def test_the_bound_counts_scored_rounds_only_and_needs_a_convex_loss():
    class Dented(Square):
        convex = False

    convex, dented = (
        arena.forecast([[0, 1]] * 3, [0, NAN, 0], "ewa(eta=1)", loss, False, (0, 1))
        for loss in (Square, Dented)
    )
    assert (convex.bound, dented.bound) == (pytest.approx(math.log(2) + 2 / 8), None)
