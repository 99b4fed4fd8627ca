"""False theorems are refuted with a line that shows it, and true ones pass."""

import math
import re

import numpy as np
import pytest

import arena
from arena.game.theorems.checker import TheoremChecker
from arena.players.registry import Registry
from arena.players.theorems import find_theorem
from arena.testing import check_learner, measure_theorem
from arena.testing.replay import as_python
from testing import textbook


def claiming(base, formula, against="expert"):
    def claim(self, case):
        return formula(self, case)

    return type("Mine", (base,), {"claim": arena.theorem(against=against)(claim)})


def failure(learner, only="theorems", **options):
    """The message, and a function that runs its last line."""
    with pytest.raises(AssertionError) as caught:
        check_learner(learner, only=only, **options)
    cls = learner[0] if isinstance(learner, tuple) else learner
    line = str(caught.value).rpartition("Replay it: ")[2]
    return str(caught.value), lambda: eval(line, {"arena": arena, "Mine": cls})


def refutation(learner, **options):
    """What the replay measures, which must be what the message says."""
    message, replay = failure(learner, **options)
    found = replay()
    assert found.excess > 0 and "fails theorem:claim" in message
    regret, bound = re.search(
        r" is (\S+).* above its bound of (\S+)\.\n", message.replace(",", "")
    ).groups()
    assert found.place in message
    assert (found.regret, found.bound) == pytest.approx((float(regret), float(bound)))
    return found


def share_used(learner, **options):
    (outcome,) = check_learner(learner, only="theorems", **options)
    assert outcome.status == "passed"
    return float(re.search(r"([\d.]+)% used", outcome.detail)[1]) / 100


def small_loss(factor):
    def formula(self, case):
        q = 1 - math.exp(-self.eta)
        return factor * (self.eta / q - 1) * case.comparator_loss + math.log(self.experts) / q

    return claiming(textbook.Hedge, formula)


def test_the_small_loss_bound_of_hedge_holds_and_is_nearly_tight():
    assert 0.85 < share_used(small_loss(1), effort=0.1) <= 1


def test_three_tenths_of_its_first_term_is_refuted():
    assert refutation(small_loss(0.3)).round <= 30
    straight = [[1, 0], [0, 1]] * 25 + [[1, 0]] * 10
    assert arena.play(small_loss(0.3), straight).theorem("claim").share > 1.2


class WithPrior(textbook.Hedge):
    def __init__(self, experts, eta=0.5):
        super().__init__(experts, eta)
        self.prior = 0.5 ** np.arange(experts) / (2 - 0.5 ** (experts - 1))

    def predict(self):
        weights = self.prior * super().predict()
        return weights / weights.sum()


def entropy(self, case):
    return case.kl(self.prior) / self.eta + self.eta * case.t / 8


def test_the_kl_bound_of_hedge_with_a_prior_holds_against_mixtures():
    assert 0.9 < share_used(claiming(WithPrior, entropy, "mixture"), effort=0.05) <= 1


def test_it_is_refuted_if_the_code_forgets_the_prior():
    class Forgetful(WithPrior):
        predict = textbook.Hedge.predict

    refutation(claiming(Forgetful, entropy, "mixture"))


def squared_entropy(self, case):
    return case.kl() ** 2 / (self.eta * math.log(self.experts)) + self.eta * case.t / 8


def test_a_bound_that_is_true_of_each_expert_is_refuted_by_a_mixture():
    assert share_used((claiming(textbook.Hedge, squared_entropy), {"eta": 0.1}), effort=0.05) <= 1
    learner = claiming(textbook.Hedge, squared_entropy, "mixture"), {"eta": 0.1}
    assert isinstance(refutation(learner).comparator, tuple)


def test_forty_rounds_against_the_two_good_experts_give_the_known_figures():
    def only_there(self, case):
        is_half_on_each = np.isclose(case.kl(), math.log(2), 0, 1e-12) & (case.comparator_loss == 0)
        return np.where(is_half_on_each & (case.t == 40), squared_entropy(self, case), np.inf)

    learner = claiming(textbook.Hedge, only_there, "mixture"), {"eta": 0.1}
    found = arena.play(learner, [[0, 0, 1, 1]] * 40).theorem("claim")
    assert found.comparator == pytest.approx((0.5, 0.5, 0, 0))
    assert (found.regret, found.bound) == pytest.approx((6.993, 3.966), abs=1e-3)


def test_hedge_is_refuted_on_an_interval_that_starts_late():
    def usual(self, case):
        return math.log(self.experts) / self.eta + self.eta * case.t / 8

    assert refutation(claiming(textbook.Hedge, usual, "interval")).first > 1


def test_a_theorem_that_is_false_only_where_regret_is_small_is_refuted():
    def unless_losses_are_tiny(self, case):
        return np.where(case.learner_loss < case.t / 5, case.variance, np.inf)

    assert refutation(claiming(textbook.Hedge, unless_losses_are_tiny)).regret < 1


@pytest.mark.parametrize(
    ("name", "theorem", "field", "reached"),
    [
        ("ewa", "relative_entropy", "t", 0.99),
        ("prod", "second_order", "total", 0.41),
        ("optimistic-hedge", "spans", "total", 0.89),
        ("fixed-share", "adaptive", "t", 0.95),
    ],
)
def test_a_built_ins_constant_is_refuted_a_tenth_below_what_an_attack_reached(
    name, theorem, field, reached
):
    """The constant is the one in front of this field, and `reached` is a share of it."""
    cls = Registry().player("learner", name).cls
    true = find_theorem(cls, theorem)

    class Smaller:
        def __init__(self, case):
            self.case = case

        def __getattr__(self, wanted):
            value = getattr(self.case, wanted)
            if wanted != field:
                return value
            return (
                (lambda f: 0.9 * reached * value(f)) if callable(value) else 0.9 * reached * value
            )

    copy = claiming(cls, lambda self, case: true.function(self, Smaller(case)), true.against)
    refutation(copy, only="theorem:claim")


def test_a_random_learner_is_refuted_on_its_mean_by_a_line_that_takes_the_mean():
    mine = claiming(textbook.Sampling, lambda self, case: 0.05 * case.comparator_loss)
    assert refutation(mine, effort=0.1).seeds >= 20


def test_the_mean_of_a_sampling_learner_is_the_regret_of_its_weights():
    losses = [[1, 0], [0, 1]] * 5 + [[1, 0]] * 5
    mean = measure_theorem(textbook.Sampling, "bound", losses, seeds=400)
    exact = arena.play(textbook.Hedge, losses).regrets[mean.round - 1]
    assert 0 < mean.error < 0.2 and abs(mean.regret - exact) < 4 * mean.error


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (lambda self, case: math.sqrt(case.t.ravel()), "write np.sqrt"),
        (lambda self, case: np.sqrt(6 - case.comparator_loss) + case.t, "is nan after round"),
        (lambda self, case: case.t[:, 0], "does not broadcast"),
    ],
)
def test_a_faulty_theorem_fails_with_a_line_that_raises_the_same(formula, cause):
    message, replay = failure(claiming(textbook.Hedge, formula), effort=0.1)
    assert cause in message
    with pytest.raises(arena.Forfeit, match=cause):
        replay()


def test_a_theorem_that_reads_the_totals_is_refused_and_the_others_are_still_checked():
    class Both(claiming(textbook.Hedge, lambda self, case: self.totals.min())):
        @arena.theorem
        def trivial(self, case):
            return case.t

    message, _ = failure(Both, effort=0.02)
    assert "take what happened from `case`" in message and "above its bound" not in message
    assert check_learner(Both, only="theorem:trivial", effort=0.02)[0].status == "passed"


@pytest.mark.parametrize(
    ("learner", "options", "why"),
    [
        (textbook.Hedge, {}, "no method is marked"),
        (claiming(textbook.Hedge, lambda self, case: None), {}, "None or inf"),
        (small_loss(0), {"delay": 1}, "under delay"),
    ],
)
def test_a_theorem_that_was_not_tested_is_never_reported_as_passed(learner, options, why):
    (outcome,) = check_learner(learner, only="theorems", effort=0.02, **options)
    assert outcome.status == "skipped" and why in outcome.detail


@pytest.mark.parametrize("against", ["expert", "mixture", "interval"])
def test_games_that_are_judged_together_have_the_grids_that_they_have_alone(against):
    def formula(self, case):
        so_far = case.total(lambda r: r.totals * r.previous_regrets)
        return case.path_length + case.largest(lambda r: r.losses) + so_far + case.first + case.kl()

    learner = claiming(textbook.Hedge, formula, against)
    games = [arena.play(learner, losses) for losses in np.random.default_rng(0).random((3, 7, 4))]
    checker = TheoremChecker(games[0].guarantee, 4, 7)
    together, alone = checker.stacked_grids(games)["claim"], [checker.grids(g) for g in games]
    for part in "regrets", "bounds":
        expected = np.vstack([getattr(grids["claim"], part) for grids in alone])
        np.testing.assert_allclose(getattr(together, part), expected, atol=1e-12)


def test_each_theorem_is_a_pytest_test_of_its_own():
    (mark,) = arena.testing.as_tests(small_loss(1)).pytestmark
    assert "theorem:claim" in [case.id for case in mark.args[1]]


def test_a_wide_game_has_a_short_replay_line():
    losses = np.tile(np.repeat([[0.0, 1.0], [1.0, 0.5]], 300, axis=1), (30, 1))
    assert np.array_equal(eval(as_python(losses)), losses) and len(as_python(losses)) < 100


def test_a_misspelt_theorem_is_pointed_out():
    with pytest.raises(arena.BadInput, match="Did you mean small_loss"):
        arena.play("ewa", "greedy", rounds=3).theorem("smal-loss")
