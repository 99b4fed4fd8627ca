"""The attack finds known worst cases, and does as well on learners that it has never met."""

import itertools
import math
import subprocess
import sys
import time

import numpy as np
import pytest

import arena
from arena.players.registry import Registry
from arena.testing.rematch import dealt
from arena.testing.search import LossSearch, final_regret
from testing import textbook


def most_regret(learner, experts, rounds, games):
    """Counts games and not seconds, so that the result is the same on any machine."""
    match = dealt(Registry().player("learner", learner), np.zeros((rounds, experts)))
    return arena.play(learner, LossSearch(match).maximise(final_regret, games).losses).regret


@pytest.mark.parametrize(
    ("learner", "experts", "rounds", "target"),
    [
        ("ewa", 2, 100, 0.9999 * 5.5509),
        ("ewa", 2, 1000, 0.9999 * 18.1501),
        ("ewa", 10, 1000, 0.98 * textbook.minimax_rate(1000, 10)),
        ("ftl", 2, 100, 100 / 2 - 1 / 4),
        ("ftl", 2, 1001, 1001 / 2 - 1 / 4),
        ("anytime-ewa", 2, 100, 0.99 * 7.284),
        ("adahedge", 10, 100, 0.98 * 13.95),
        (textbook.Tuned, 2, 100, 0.9999 * 5.5509),
    ],
)
def test_a_few_hundred_games_find_the_known_worst_case(learner, experts, rounds, target):
    assert most_regret(learner, experts, rounds, games=600) >= target


@pytest.mark.parametrize("learner", ["doubling", "prod", "optimistic-hedge", "rm-plus", "mlpoly"])
@pytest.mark.parametrize(("experts", "rounds"), [(2, 12), (3, 5)])
def test_it_matches_brute_force_with_a_fraction_of_the_games(learner, experts, rounds):
    instance = Registry().player("learner", learner).build(experts=experts, rounds=rounds)
    simulator = arena.Simulator(instance, experts)
    rows = list(itertools.product((0, 1), repeat=experts))[1:-1]
    # These learners treat experts alike, so round 1 may list its losses in rising order.
    firsts = [row for row in rows if list(row) == sorted(row)]
    every = itertools.product(firsts, *[rows] * (rounds - 1))
    brute_force = max(simulator.play(losses).regret for losses in every)
    assert most_regret(learner, experts, rounds, games=1500) >= 0.99 * brute_force


def test_it_nears_the_exact_worst_case_of_a_learner_with_a_flaw_in_mid_game():
    class Napping(textbook.Hedge):
        totals_only = True

        def predict(self):
            return textbook.softmin(self.totals, 0.0 if 12 <= self.played < 18 else 2.0)

    exact = arena.play(Napping, "exact", experts=2, rounds=30).regret
    assert most_regret(Napping, 2, 30, games=1000) >= 0.99 * exact


def test_attack_returns_the_game_that_it_found():
    worst = arena.attack("ewa", experts=2, rounds=100, games=400)
    assert worst.regret == pytest.approx(5.5509, abs=1e-4)
    assert worst.regret == arena.play("ewa", worst.losses).regret
    assert worst.bound == pytest.approx(textbook.minimax_rate(100, 2))


def test_it_keeps_to_its_time_when_games_are_slow(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    class Slow(textbook.Hedge):
        def update(self, losses):
            now[0] += 0.01

    arena.attack(Slow, rounds=10, seconds=3)
    assert 2 < now[0] < 3.3


def test_a_budget_in_games_is_kept_and_repeats_exactly():
    first, again, other = (arena.attack("mlpoly", 3, 60, seed=s, games=1500) for s in (0, 0, 1))
    np.testing.assert_array_equal(first.losses, again.losses)
    assert not np.array_equal(first.losses, other.losses)
    assert first.games == pytest.approx(1500, rel=0.03)


def test_with_patience_it_stops_once_nothing_more_is_found():
    worst = arena.attack(
        "uniform", rounds=20, games=10**9, patience=50, objective=lambda h: h.regret
    )
    assert worst.regret == 10
    assert worst.games < 100


def test_a_random_learner_is_scored_by_its_mean_and_its_draws_stay_unseen():
    worst = arena.attack(textbook.Sampling, experts=2, rounds=20, games=1000)
    # On average it pays what Hedge does. Seeing its draws would give regret of 10 or more.
    assert arena.play(textbook.Hedge, worst.losses).regret > 1
    assert worst.regret < 8
    assert not worst.counterexamples


def test_a_breach_in_an_early_round_is_found_though_the_worst_game_has_none():
    class Early(textbook.Hedge):
        def bound(self, t):
            return 1.0 if t == 5 else math.inf

    small = arena.attack(Early, 2, 30, games=400).counterexamples["bound"]
    assert small.measurement.round == len(small.losses) == 5
    assert arena.play(Early, small.losses).regret > 1


class FalseSmallLoss(textbook.Hedge):
    """Its first theorem is the true one with a smaller constant, and its second is true."""

    @arena.theorem
    def too_good(self, case):
        q = 1 - math.exp(-self.eta)
        return 0.3 * (self.eta / q - 1) * case.comparator_loss + math.log(self.experts) / q

    @arena.theorem(against="mixture")
    def divergence(self, case):
        return case.kl(None) / self.eta + self.eta * case.t / 8


def test_it_refutes_a_false_theorem_alone_and_still_returns_the_most_regret():
    worst = arena.attack(FalseSmallLoss, rounds=60, games=600)
    assert worst.regret >= 0.999 * arena.play("ewa(eta=0.5)", "exact", rounds=60).regret
    assert list(worst.counterexamples) == ["too_good"]
    small = worst.counterexamples["too_good"]
    assert len(small.losses) < 30
    replayed = eval(small.replay_line, {"arena": arena, "FalseSmallLoss": FalseSmallLoss})
    assert replayed == small.measurement
    assert replayed.regret > replayed.bound
    assert f"too_good is broken: {small}" in repr(worst)


def test_a_named_theorem_gets_the_game_that_breaks_it_furthest():
    worst = arena.attack(FalseSmallLoss, rounds=60, games=500, theorem="too_good")
    assert list(worst.results) == ["too_good"]
    assert worst.theorem("too_good").share > 1.2


def turnover(history):
    return np.abs(np.diff(history.weights, axis=0)).sum()


@pytest.mark.parametrize(
    ("learner", "objective", "most"),
    [
        ("ftl", turnover, 1 + 2 * 18),  # from the middle to one expert, and then to and fro
        ("uniform", lambda history: -history.loss, 0),
        ("uniform", lambda history: history.regret / history.bound, 1),
        ("ewa", lambda history: 1e-9 * history.losses.sum(), 40e-9),
        ("ewa", lambda history: history.loss if history.regret < 0.1 else None, 20),
    ],
)
def test_any_objective_is_maximised(learner, objective, most):
    worst = arena.attack(learner, rounds=20, games=1500, objective=objective)
    assert objective(worst) == pytest.approx(most, abs=1e-12)


def test_an_objective_may_keep_and_change_the_histories_that_it_is_given():
    kept = []

    def spoiling(history):
        regret = history.regret
        kept.append((history, history.weights.copy()))
        history.losses[...] = 7
        return regret

    assert arena.attack("ewa", games=200, objective=spoiling).regret == pytest.approx(5.5509, 1e-4)
    assert all(np.array_equal(history.weights, weights) for history, weights in kept)


def test_a_learner_that_breaks_the_rules_forfeits():
    class Brittle(textbook.Hedge):
        def predict(self):
            return super().predict() * (np.ptp(self.totals) < 3)

    with pytest.raises(arena.Forfeit, match=r"Brittle broke the rules in round \d+"):
        arena.attack(Brittle, seconds=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": 0}, "seconds must be a positive"),
        ({"seconds": math.inf}, "seconds must be a positive"),
        ({"games": 0}, "games must be from 1"),
        ({"objective": "regret"}, "an objective is a function"),
        ({"objective": lambda history: history.paid}, "must return one number"),
        ({"objective": lambda history: math.nan, "games": 5}, "no number in any of 5 games"),
        ({"objective": turnover, "theorem": "bound"}, "not both"),
        ({"theorem": "nothing"}, "no theorem named nothing"),
        ({"theorem": "bound", "delay": 1}, "claims nothing for ewa under delay"),
        ({"rounds": 0}, "rounds must be from 1"),
        ({"experts": 2.5}, "experts must be a whole number"),
        ({"experts": 1000, "rounds": 10**6}, "at most 2,000,000 losses"),
    ],
)
def test_bad_input_is_refused_at_once(options, message):
    with pytest.raises(arena.BadInput, match=message):
        arena.attack("ewa", **options)


def test_an_attack_on_a_traced_learner_imports_neither_numba_nor_hypothesis():
    code = (
        "import arena, arena.cli.attack, sys; arena.attack('ewa', games=1000); "
        "assert not {'numba', 'hypothesis'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
