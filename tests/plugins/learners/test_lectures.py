"""The five learners of the lectures, against their formulas and without outside data."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import arena
from plugins.roster import after, build

# Eighths add up exactly, so a tie is a tie in any order of summing.
eighths = st.integers(0, 8).map(lambda k: k / 8)
SIZES = [2, 3, 5, 10, 40]  # each is compiled apart: these reach every width of vector, and a loop
tables = arrays(float, st.tuples(st.integers(2, 19), st.sampled_from(SIZES)), elements=eighths)


def exponential(totals, eta):
    behind = totals - totals.min()
    weights = behind == 0 if eta == math.inf else np.exp(-eta * behind)
    return weights / weights.sum()


def doubling(past, rounds):
    period = 2 ** int(math.log2(len(past) + 1))
    return past[period - 1 :].sum(axis=0), math.sqrt(8 * math.log(past.shape[1]) / period)


def adahedge(past, rounds):
    totals, gap, eta = np.zeros(past.shape[1]), 0.0, math.inf
    for losses in past:
        p = exponential(totals, eta)
        mix = losses[p > 0].min() if gap == 0 else -math.log(p @ np.exp(-eta * losses)) / eta
        gap += p @ losses - mix if p @ losses - mix > 1e-14 else 0
        totals, eta = totals + losses, math.log(len(p)) / gap if gap else math.inf
    return totals, eta


# Each is exponential weights: from the past losses and the horizon, on which totals at what rate.
RULES = {
    "uniform": lambda past, rounds: (past.sum(axis=0), 0),
    "ftl": lambda past, rounds: (past.sum(axis=0), math.inf),
    "ewa": lambda past, rounds: (past.sum(axis=0), math.sqrt(8 * math.log(past.shape[1]) / rounds)),
    "doubling": doubling,
    "adahedge": adahedge,
}


@pytest.mark.parametrize("name", RULES)
@settings(max_examples=25)
@given(losses=tables)
def test_compiled_and_plain_weights_lie_on_the_simplex_and_follow_the_formula(name, losses):
    plain = build(name, losses.shape[1], len(losses))
    for t, compiled in enumerate(arena.play(name, losses).weights):
        assert compiled.min() >= 0 and abs(compiled.sum() - 1) < 1e-14
        assert np.abs(compiled - exponential(*RULES[name](losses[:t], len(losses)))).max() < 1e-9
        assert np.abs(compiled - plain.predict()).max() < 1e-12
        plain.update(losses[t])


@pytest.mark.parametrize("name", ["ftl", "ewa", "doubling", "adahedge"])
def test_among_the_awake_the_same_formula_holds(name):
    losses, awake = np.random.default_rng(0).random((12, 4)), np.array([True, False, True, True])
    totals, eta = RULES[name](losses, 12)
    expected = np.insert(exponential(totals[awake], eta), 1, 0)
    assert after(name, losses).predict_among(awake) == pytest.approx(expected)


def test_ftl_follows_the_smallest_lead():
    assert arena.play("ftl", [[1e-300, 0], [0, 0]]).weights[1].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "bound"),
    [
        ("uniform", 6.4),
        ("ewa(eta=0)", 6.4),
        ("ewa(eta=2)", math.log(5) / 2 + 2),
        ("ewa", math.sqrt(math.log(5)) * (2 + 0.5)),
        ("doubling", 3 * (math.sqrt(2) + 1) * math.sqrt(math.log(5) / 2)),
        ("adahedge", math.sqrt(8 * math.log(5)) + math.log(5**4) / 3 + 2),
    ],
)
def test_the_bound_after_8_of_32_rounds_with_5_experts(name, bound):
    assert build(name, 5, 32).bound(8) == pytest.approx(bound)


@settings(max_examples=100)
@given(
    name=st.sampled_from(["uniform", "ewa", "ewa(eta=0.05)", "ewa(eta=4)", "doubling", "adahedge"]),
    adversary=st.sampled_from(["greedy", "spare-lightest", "hit-heaviest", "split-half"]),
    experts=st.sampled_from([1, *SIZES]),
    rounds=st.integers(1, 300),
)
def test_the_bound_holds_after_every_round_against_adaptive_adversaries(
    name, adversary, experts, rounds
):
    bounds = list(map(build(name, experts, rounds).bound, range(1, rounds + 1)))
    assert (arena.play(name, adversary, experts, rounds).regrets <= np.add(bounds, 1e-9)).all()
