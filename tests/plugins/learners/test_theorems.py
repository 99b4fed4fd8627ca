"""The built-ins' theorems: which there are, what they come to, and that they hold."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

import arena
from arena.game.theorems.checker import TheoremChecker, tightest_points
from plugins.roster import BANDITS, LEARNERS, build

ADVERSARIES = ["greedy", "split-half", "spare-lightest", "alternating", "switching", "gap(0.4)"]
PRIOR = "prior=[0.9, 0.099, 0.001]"
VARIANTS = [
    *(name for name in LEARNERS if name not in (*BANDITS, "cover")),
    *(f"{name}({PRIOR})" for name in ("squint", "adanormalhedge", "mlprod", "cbce")),
    *(f"anytime-ewa(c={c}, {PRIOR})" for c in (0.01, 4, 100)),
    *(f"coin-betting({shift}{PRIOR})" for shift in ("", "0, ", "1000, ")),
    *(f"{name}({eta}, {PRIOR})" for name in ("prod", "boa") for eta in (0, 0.05, 0.5)),
    *(
        f"{name}({eta}, {PRIOR})"
        for name in ("ewa", "optimistic-hedge", "ftpl")
        for eta in (0, 0.05, 1, 30, "inf")
    ),
    *(f"fixed-share({eta}, {alpha})" for eta in (0.1, 5) for alpha in (0, 0.01, 1)),
    "mlpoly(scale_free=False)",
]


@pytest.mark.parametrize("name", VARIANTS)
def test_no_theorem_is_broken(name):
    for adversary in ADVERSARIES:
        history = arena.play(name, adversary, 3, 150)
        checker = TheoremChecker(history.guarantee, 3, 150, cells=2**14)
        for found in checker.measure(history).values():
            assert found.tightest.excess <= 0, f"{adversary}: {found.tightest}"


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "cover"])
@pytest.mark.parametrize("losses", [[[0.3], [0.9]], np.zeros((3, 2))], ids=["alone", "no losses"])
def test_theorems_are_defined_where_nothing_happens(name, losses):
    assert all(found.excess <= 0 for found in tightest_points(arena.play(name, losses)).values())


@pytest.mark.parametrize("name", ["ftl", "flipflop"])
@pytest.mark.parametrize("loss_range", [(0, 1), (-0.3, 0.7), (0, 3)])
def test_ties_that_rounding_splits_break_no_theorem(name, loss_range):
    losses = np.tile([[0.1, 0.3], [0.2, 0.0], [0.7, 0.1], [0.0, 0.6]], (200, 1))
    history = arena.play(name, losses, loss_range=loss_range)
    assert all(found.excess <= 0 for found in tightest_points(history).values())


def clock_of_normalhedge(regrets):
    """The c at which the mean of exp((R⁺)² / 2c) is e."""
    x = np.maximum(regrets, 0) / regrets.max()
    return regrets.max() ** 2 / (2 * brentq(lambda u: np.exp(u * x**2).mean() - math.e, 0.5, 20))


@pytest.mark.parametrize("experts", [2, 3, 50])
def test_the_clock_of_normalhedge_grows_no_faster_than_its_theorem_says(experts):
    rng, steps_of_large_clocks = np.random.default_rng(experts), []
    for scale in np.geomspace(2, 200, 100):
        learner = build("normalhedge", experts)
        learner.regrets[:] = scale * np.append(1, rng.uniform(-0.2, 1, experts - 1))
        before = clock_of_normalhedge(learner.regrets)
        learner.u = learner.regrets.max() ** 2 / (2 * before)
        learner.update(1.0 * (rng.random(experts) < 0.5))
        after = clock_of_normalhedge(learner.regrets)
        assert math.sqrt(after) <= math.sqrt(before) + math.sqrt(0.5)
        if before >= 76 * (1 + math.log(experts)):
            steps_of_large_clocks.append(after - before)
    assert 0 < max(steps_of_large_clocks) <= 3


# After the losses (0, 1/2) and (1, 0), expert 1 is the best, with 1/2. Each learner starts uniform.
LN_2, Q = math.log(2), 1 - math.exp(-1)
G = 2 * (0.5 + math.log(3))


def variance(p):
    """Against expert 1, for a learner that gives expert 0 the weight p in round 2."""
    return 1 / 16 + p**2


def mlprod(p):
    c = 3 * LN_2 + math.log(1 + (1 + math.log(3)) / math.e)
    return c * math.sqrt((1 + variance(p)) / LN_2) + 2 * c


def squint(p):
    return math.sqrt(2 * variance(p)) * (1 + math.sqrt(2 * math.log(G))) + 5 * math.log(1 + 2 * G)


def adanormalhedge(p):
    return math.sqrt(3 * (0.25 + p) * math.log(2 * (2.5 + 1.5 * math.log(3))))


@pytest.mark.parametrize(
    ("name", "theorem", "by_hand"),
    [
        ("ftl", "leader_changes", lambda p: 2),
        ("ewa(1)", "relative_entropy", lambda p: LN_2 + 2 / 8),
        ("ewa(1)", "small_loss", lambda p: (0.5 + LN_2) / Q - 0.5),
        ("anytime-ewa", "relative_entropy", lambda p: math.sqrt(2 * LN_2)),
        ("optimistic-hedge(1)", "path_length", lambda p: LN_2 + (0.25 + 1) / 2),
        ("optimistic-hedge(1)", "spans", lambda p: LN_2 + (0.25 + 2.25) / 8),
        ("ftpl(1)", "small_loss", lambda p: LN_2 + 0.25 + p),
        ("prod(0.5)", "second_order", lambda p: 2 * LN_2 + 0.125),
        ("boa(0.5)", "second_order", lambda p: 2 * LN_2 + variance(p) / 2),
        ("mlprod", "second_order", mlprod),
        ("normalhedge", "quantile", lambda p: math.sqrt((1 + LN_2) * (12 + 178 * (1 + LN_2)))),
        ("squint", "second_order", squint),
        ("adanormalhedge", "own_clock", adanormalhedge),
        ("mlpoly(False)", "second_order", lambda p: math.sqrt(2 * (1 + math.log(3)) * 33 / 16)),
        ("regret-matching", "second_order", lambda p: math.sqrt(1 / 8 + 1)),
        ("predictive-rm-plus", "second_order", lambda p: math.sqrt(1 / 8 + 1 / 16 + 25 / 16)),
        ("adahedge", "second_order", lambda p: 2 * (0.2225 * LN_2) ** 0.5 + 4 / 3 * LN_2 + 2),
        ("adahedge", "small_loss", lambda p: 2 * (LN_2 / 3) ** 0.5 + 16 / 3 * LN_2 + 2),
        ("flipflop", "follows_the_leader", lambda p: 5.64 * (0.5 + 0.5) + 4.64),
        ("fixed-share(1, 0.5)", "adaptive", lambda p: LN_2 - math.log(0.75) + 2 / 8),
        ("coin-betting", "horizon", lambda p: math.sqrt(6 * (3 + LN_2))),
        ("coin-betting", "any_shift", lambda p: 2 * math.sqrt(2 * LN_2 + math.log(4 / 1.5))),
    ],
)
def test_a_theorem_comes_to_what_its_statement_gives_by_hand(name, theorem, by_hand):
    history = arena.play(name, [[0, 0.5], [1, 0]])
    measured = TheoremChecker(history.guarantee, 2, 2).measure(history)
    assert measured[theorem].final.bound == pytest.approx(by_hand(history.weights[1, 0]))
