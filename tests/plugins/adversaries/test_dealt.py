import functools
import math
from types import SimpleNamespace

import numpy as np
import pytest

import arena
from arena.players.registry import Registry
from arena_plugins.adversaries.coins import Comb
from plugins.roster import GOLDEN_NAMES, size


def test_regrets_on_the_alternating_sequence(golden):
    for game, expected in golden["alternating"]["regret"].items():
        found = {
            n: arena.play(GOLDEN_NAMES[n], "alternating", *size(game)).regret for n in expected
        }
        assert found == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("experts", "rounds"), [(2, 5), (2, 100), (8, 33)])
def test_ftl_loses_nearly_every_round_of_the_alternating_sequence(experts, rounds):
    regret = arena.play("ftl", "alternating", experts, rounds).regret
    assert regret == pytest.approx((1 - 1 / experts) * (rounds - 0.5))


@pytest.mark.parametrize("experiment", [1, 2, 3, 4])
def test_the_experiments_of_de_rooij(experiment, golden):
    expected = golden["de_rooij_2014"][f"experiment_{experiment}"]
    for name, regret in expected["regret"].items():
        history = arena.play(GOLDEN_NAMES[name], f"de-rooij({experiment})")
        assert history.regret == pytest.approx(regret, abs=1e-8)
        assert history.losses[:6].tolist() == expected["first_6_rounds"]
        assert history.losses.sum(axis=0).tolist() == expected["cumulative"]


@pytest.mark.parametrize(("experiment", "power"), [(3, 0.4), (4, 0.6)])
def test_de_rooij_steps_towards_its_curve(experiment, power):
    losses = arena.play("uniform", f"de-rooij({experiment})", rounds=50_000).losses
    assert (losses.sum(axis=1) == 1).all()
    assert np.abs(losses.cumsum(axis=0) @ [1, -1] - np.arange(1, 50_001) ** power).max() <= 1


def test_loop_then_straight_against_tuned_ewa(golden):
    for game, expected in golden["loop_then_straight_vs_tuned_ewa"].items():
        for name in ("loop-then-straight", f"loop-then-straight({expected['straight_rounds']})"):
            history = arena.play("ewa", name, *size(game))
            assert history.regret == pytest.approx(expected["regret"], abs=1e-8)
            assert history.regret / history.bound == pytest.approx(expected["ratio_to_bound"])


def test_the_bound_of_tuned_ewa(golden):
    for game, expected in golden["tuned_ewa_bound"].items():
        assert arena.play("ewa", "alternating", *size(game)).bound == pytest.approx(expected)


@pytest.mark.parametrize(("experts", "rounds"), [(2, 1), (2, 31), (5, 40)])
def test_loop_then_straight_finds_the_best_length(experts, rounds):
    names = [f"loop-then-straight({straight})" for straight in range(rounds % 2, rounds + 1, 2)]
    best = max(arena.play("ewa", name, experts, rounds).regret for name in names)
    assert arena.play("ewa", "loop-then-straight", experts, rounds).regret == best


def test_switching_spares_each_expert_in_turn():
    losses = arena.play("uniform", "switching(switches=3)", 3, 8).losses
    assert np.array_equal(losses, 1 - np.eye(3)[[0, 0, 1, 1, 2, 2, 0, 0]])


@functools.cache
def comb_regret(gaps, rounds):
    """The exact mean, dealing each state both ways. Every learner pays 1/2 a round on average."""
    mean = 0.0
    for draw in (0.0, 0.9) if rounds else ():
        totals = comb_move(gaps, draw)
        after = tuple(total - totals[0] for total in totals)
        mean += (0.5 - totals[0] + comb_regret(after, rounds - 1)) / 2
    return mean


@functools.cache
def comb_move(totals, draw):
    teeth = Comb(len(totals), SimpleNamespace(random=lambda: draw)).teeth
    teeth.totals += totals  # these are sorted, as its ranking at the start assumes
    return sorted((totals + teeth.choose(None)).tolist())


@pytest.mark.parametrize("experts", [1, 2, 5, 12])
def test_the_comb_charges_every_other_expert_in_the_order_of_their_totals(experts):
    losses = arena.play("uniform", "comb", experts, 200).losses
    order = (losses.cumsum(axis=0) - losses).argsort(axis=1, kind="stable")
    ranked = np.take_along_axis(losses, order, axis=1)
    assert np.array_equal(ranked, (ranked[:, :1] + np.arange(experts)) % 2)
    assert 70 < ranked[:, 0].sum() < 130


def test_the_expected_regret_against_the_comb(golden):
    for experts, values in golden["comb_expected_regret"].items():
        for rounds, expected in values.items():
            found = comb_regret((0,) * int(experts[2:]), int(rounds[2:]))
            assert found == pytest.approx(expected, abs=1e-8)


def test_the_comb_is_minimax_for_two_experts():
    assert comb_regret((0, 0), 10) == 315 / 256


@pytest.mark.parametrize(("name", "experts"), [("ftl", 2), ("ewa", 10), ("exp3", 100)])
def test_mean_regret_against_fair_coins_is_the_exact_value(name, experts):
    regrets = [arena.play(name, "bernoulli", experts, 100, seed).regret for seed in range(400)]
    error = np.std(regrets) / math.sqrt(400)
    assert np.mean(regrets) == pytest.approx(arena.coin_regret(experts, 100), abs=3.5 * error)


@pytest.mark.parametrize(
    ("name", "means"), [("gap(0.2)", [0.3, 0.5, 0.5]), ("bernoulli(0.1)", [0.1] * 3)]
)
def test_coins_have_their_stated_means(name, means):
    losses = arena.play("uniform", name, 3, 40_000).losses
    assert losses.mean(axis=0) == pytest.approx(means, abs=0.01)


def test_a_gap_stops_the_regret_of_adahedge_but_not_that_of_tuned_ewa():
    short, long = (arena.play("adahedge", "gap(0.2)", 5, t).regret for t in (2500, 250_000))
    assert long == pytest.approx(short, abs=0.01)
    short, long = (arena.play("ewa", "gap(0.2)", 5, t).regret for t in (2500, 250_000))
    assert long > 5 * short


@pytest.mark.parametrize(
    "name", ["alternating", "gap", "switching", "comb", "loop-then-straight", "de-rooij(3)"]
)
def test_the_losses_do_not_depend_on_how_many_are_dealt_at_once(name):
    whole, parts = (Registry().player("adversary", name).build(experts=2, rounds=30) for _ in "ab")
    assert np.array_equal(whole.deal(30), np.vstack([parts.deal(count) for count in (1, 18, 11)]))


@pytest.mark.parametrize(
    "name", ["gap(0.6)", "bernoulli(2)", "switching(-1)", "de-rooij(5)", "loop-then-straight(-2)"]
)
def test_a_parameter_out_of_range_is_bad_input(name):
    with pytest.raises(arena.BadInput, match="must be from"):
        arena.play("ewa", name)
