"""A theorem is evaluated on what happened, here against sums that are written out by hand."""

import itertools
import math

import attrs
import numpy as np
import pytest

import arena
from arena.game.bounds import Measured, Measurement, over_seeds
from arena.game.play import make_match
from arena.game.theorems import spans
from arena.game.theorems.checker import TheoremChecker, tightest_points
from arena.players.registry import Registry
from arena.players.theorems import theorems_of
from testing.textbook import Hedge

LOSSES = np.random.default_rng(0).random((12, 3))
PRIOR = np.array([0.5, 0.3, 0.2])


def claiming(formula, against="expert", base=Hedge):
    def claim(self, case):
        return formula(self, case)

    return type("Mine", (base,), {"claim": arena.theorem(against=against)(claim)})


def checker_of(history, **options):
    return TheoremChecker(history.guarantee, history.experts, history.rounds, **options)


def grid_of(formula, against="expert", losses=LOSSES, **rules):
    history = arena.play(claiming(formula, against), losses, **rules)
    return checker_of(history).grids(history)["claim"]


def by_hand(history, first, last, u):
    """Each field, over these rounds and against the weights u."""
    rounds = range(first - 1, last)
    losses = history.losses
    every = [weights @ row - row for weights, row in zip(history.weights, losses, strict=True)]
    regrets = every[first - 1 : last]
    changes = [losses[t] - (losses[t - 1] if t else 0) for t in rounds]
    return {
        "regret": sum(regrets) @ u,
        "t": len(rounds),
        "first": first,
        "last": last,
        "comparator_loss": sum(losses[t] @ u for t in rounds),
        "learner_loss": sum(history.weights[t] @ losses[t] for t in rounds),
        "variance": sum(regret**2 for regret in regrets) @ u,
        "path_length": sum(max(abs(change)) ** 2 for change in changes),
        "kl": sum(x * math.log(x / y) for x, y in zip(u, PRIOR, strict=True) if x),
        "previous": sum(every[t] * every[t - 1] @ u for t in rounds if t),
        "total": sum(losses[t] * losses[:t].sum(axis=0) for t in rounds) @ u,
        "largest": max(np.ptp(losses[t]) for t in range(last)),
    }


NAMED = ("t", "first", "last", "comparator_loss", "learner_loss", "variance", "path_length")
FIELDS = {name: lambda self, case, name=name: getattr(case, name) for name in NAMED} | {
    "kl": lambda self, case: case.kl(10 * PRIOR),
    "previous": lambda self, case: case.total(lambda r: r.regrets * r.previous_regrets),
    "total": lambda self, case: case.total(lambda r: r.losses * r.totals),
    "largest": lambda self, case: case.largest(lambda r: np.ptp(r.losses, axis=1)),
}


@pytest.mark.parametrize("against", ["expert", "mixture", "interval"])
@pytest.mark.parametrize("field", FIELDS)
def test_each_field_is_its_sum_written_out(field, against):
    grid, history = grid_of(FIELDS[field], against), arena.play(Hedge, LOSSES)
    for cell in np.ndindex(grid.regrets.shape):
        found = grid.at(*cell)
        is_expert = isinstance(found.comparator, int)
        u = np.eye(3)[found.comparator] if is_expert else np.array(found.comparator)
        right = by_hand(history, found.first, found.round, u)
        assert (found.regret, found.bound) == pytest.approx((right["regret"], right[field]))


@pytest.mark.parametrize("field", FIELDS)
def test_a_theorem_sees_losses_rescaled_to_the_unit_range(field):
    unit = grid_of(FIELDS[field])
    wide = grid_of(FIELDS[field], losses=40 * LOSSES - 10, loss_range=(-10, 30))
    assert np.allclose(wide.bounds, unit.bounds) and np.allclose(wide.regrets, unit.regrets)


@pytest.mark.parametrize("against", ["expert", "mixture", "interval"])
@pytest.mark.parametrize("field", FIELDS)
def test_blocks_give_what_the_whole_history_gives(field, against):
    history = arena.play(claiming(FIELDS[field], against), "bernoulli", experts=3, rounds=500)
    checker = checker_of(history, cells=600)
    tally = checker.tally()
    for start, stop in itertools.pairwise([0, 1, 130, 499, 500]):
        columns = ("paid", "losses", "weights")
        tally.add({name: getattr(history, name)[start:stop] for name in columns})
    blocks, whole = checker.grids(tally)["claim"], checker.grids(history)["claim"]
    assert whole.spans.is_sample and (whole.spans.before[-1], whole.spans.last[-1]) == (0, 500)
    assert np.allclose(blocks.bounds, whole.bounds) and np.allclose(blocks.regrets, whole.regrets)


def test_a_sum_that_blocks_cannot_carry_is_left_out_and_not_got_wrong():
    def formula(self, case):
        return sum(case.total(lambda r: r.losses**power) for power in (1, 2))  # noqa: B023

    history = arena.play(claiming(formula), LOSSES)
    checker = checker_of(history)
    tally = checker.tally()
    tally.add({"paid": history.paid, "losses": history.losses, "weights": history.weights})
    assert checker.measure(tally) == {} and "claim" in checker.measure(history)


def test_a_long_game_is_tallied_in_little_memory():
    mine = claiming(lambda self, case: np.sqrt(case.variance), base=ewa_class())
    match = make_match(Registry(), arena.compiled(mine), "bernoulli", 2, 100_000)
    checker = TheoremChecker(match.guarantee(None), 2, 100_000, cells=2**8, names=["claim"])
    tally = checker.tally()
    for block in match.start().blocks(100_000, full=True):
        tally.add(block)
    history, final = match.play(), checker.measure(tally)["claim"].final
    regrets = history.paid - history.losses[:, final.comparator]
    assert (final.regret, final.bound) == pytest.approx((history.regret, np.linalg.norm(regrets)))
    assert len(checker.grids(tally)["claim"].regrets) <= 2**7


def ewa_class():
    return Registry().player("learner", "ewa").cls


def test_all_intervals_are_tried_while_they_are_few():
    every = spans.intervals(20, 210)
    assert not every.is_sample
    assert sorted(zip(*every[:2], strict=True)) == list(itertools.combinations(range(21), 2))


@pytest.mark.parametrize("rounds", [100, 1000, 10**9])
def test_a_sample_of_intervals_keeps_to_its_budget(rounds):
    sample = spans.intervals(rounds, 2000)
    assert sample.is_sample and 1000 < len(sample.last) <= 2000
    assert (sample.before < sample.last).all() and sample.last.max() == rounds


def test_the_mixture_with_the_most_excess_over_a_kl_bound_is_found():
    """By Donsker and Varadhan, u·R − KL / 0.7 is at most ln Σ prior · exp(0.7 R), over 0.7."""
    history = arena.play(claiming(lambda self, case: case.kl(PRIOR) / 0.7 - 1, "mixture"), LOSSES)
    regrets = np.cumsum(history.paid[:, None] - LOSSES, axis=0)
    most = np.log(np.exp(0.7 * regrets) @ PRIOR).max() / 0.7 + 1
    assert tightest_points(history)["claim"].excess == pytest.approx(most, abs=1e-6)


def test_an_expert_outside_the_prior_has_an_infinite_kl():
    grid = grid_of(lambda self, case: case.kl([0.5, 0.5, 0]), "mixture")
    assert np.isinf(grid.bounds[:, 2]).all() and np.isfinite(grid.bounds[:, -12:]).all()


def test_the_tightest_point_is_the_largest_excess_or_else_the_largest_share():
    regrets = arena.play(Hedge, LOSSES).regrets
    t = np.arange(1, 13)
    holds = tightest_points(arena.play(claiming(lambda self, case: case.t**0.5), LOSSES))["claim"]
    assert holds.excess < 0 and holds.share == pytest.approx((regrets / t**0.5).max())
    false = tightest_points(arena.play(claiming(lambda self, case: case.t / 99), LOSSES))["claim"]
    assert false.excess == pytest.approx((regrets - t / 99).max())
    assert false.round == (regrets - t / 99).argmax() + 1


def test_rounding_does_not_break_the_cauchy_schwarz_inequality_on_a_late_interval():
    mine = claiming(lambda self, case: np.sqrt(case.t * case.variance), "interval")
    losses = [[0, 1], [1, 0]] * 100 + [[0, 1e-7]] * 100
    assert arena.play(mine, losses).theorem("claim").excess <= 0


def test_bound_is_the_theorem_in_t_alone():
    history = arena.play("ewa(eta=0.5)", "greedy", rounds=30, loss_range=(0, 4))
    final = checker_of(history).measure(history)["bound"].final
    assert (4 * final.regret, 4 * final.bound) == pytest.approx((history.regret, history.bound))


def test_a_theorem_may_read_the_history():
    def formula(self, case):
        return np.cumsum(case.history.losses**2, axis=0)

    history = arena.play(claiming(formula), 2 * LOSSES, loss_range=(0, 2))
    checker = checker_of(history, cells=4)
    assert checker.needs_history and checker.measure(checker.tally()) == {}
    assert np.allclose(checker.grids(history)["claim"].bounds, np.cumsum(LOSSES**2, axis=0))


@pytest.mark.parametrize("nothing", [None, math.inf])
def test_a_theorem_may_claim_nothing(nothing):
    assert tightest_points(arena.play(claiming(lambda self, case: nothing), LOSSES)) == {}


def test_a_theorem_may_claim_only_one_round():
    mine = claiming(lambda self, case: np.where(case.t == 7, 0, np.inf))
    assert tightest_points(arena.play(mine, LOSSES))["claim"].round == 7


def test_a_subclass_inherits_overrides_and_withdraws_theorems():
    class Both(claiming(lambda self, case: 1, "interval")):
        @arena.theorem
        def other(self, case):
            return 2

    class Changed(Both):
        other = None

        def claim(self, case):
            return 3

    assert [theorem.name for theorem in theorems_of(Both)] == ["claim", "other"]
    assert theorems_of(Changed) == (("claim", "interval", Changed.claim),)


@pytest.mark.parametrize("mark", [lambda cls: cls, arena.compiled])
def test_a_theorem_may_share_its_name_with_a_field(mark):
    @mark
    class Mine:
        def __init__(self):
            self.prior = PRIOR.copy()

        def predict(self):
            return self.prior

        def update(self, losses):
            pass

        @arena.theorem
        def prior(self, case):
            return case.kl(self.prior)

    history = arena.play(Mine, LOSSES)
    assert np.allclose(checker_of(history).grids(history)["prior"].bounds, -np.log(PRIOR))


def test_so_it_may_in_an_attrs_class():
    @attrs.define
    class Mine:
        prior: np.ndarray

        @arena.theorem
        def prior(self, case):
            return case.kl(self.prior)

    assert [theorem.name for theorem in theorems_of(Mine)] == ["prior"]


class WithBound(claiming(lambda self, case: case.t)):
    needs_range = False

    def bound(self, t):
        return t


@pytest.mark.parametrize(
    ("rules", "applying"),
    [({}, ["bound", "claim"]), ({"delay": 1}, []), ({"loss_range": None}, [])],
)
def test_theorems_need_a_range_and_prompt_feedback(rules, applying):
    assert list(tightest_points(arena.play(WithBound, LOSSES, **rules))) == applying


def test_a_random_learner_has_no_theorem_against_an_adversary_that_sees_its_draws():
    assert "bound" in tightest_points(arena.play("exp3", "bernoulli", rounds=10))
    assert tightest_points(arena.play("exp3", "greedy", rounds=10)) == {}


def forecast(learner, forecasts, outcomes, gradient=False):
    options = {"loss": "square", "outcome_range": (0, 1), "gradient": gradient}
    return arena.forecast(forecasts, outcomes, learner=learner, **options)


def test_with_gradients_or_sleepers_only_the_bound_in_t_applies():
    outcomes, gaps = LOSSES.mean(axis=1), np.where(np.eye(12, 3), np.nan, LOSSES)
    assert list(tightest_points(forecast(WithBound, LOSSES, outcomes))) == ["bound", "claim"]
    assert list(tightest_points(forecast(WithBound, LOSSES, outcomes, True))) == ["bound"]
    assert list(tightest_points(forecast(WithBound, gaps, outcomes))) == ["bound"]


def test_rounds_with_no_outcome_do_not_count():
    outcomes = np.where(np.arange(12) % 5, LOSSES.mean(axis=1), np.nan)
    mine, known = claiming(lambda self, case: case.t + case.path_length), outcomes == outcomes
    gaps = tightest_points(forecast(mine, LOSSES, outcomes))["claim"]
    whole = tightest_points(forecast(mine, LOSSES[known], outcomes[known]))["claim"]
    assert (gaps.regret, gaps.bound) == pytest.approx((whole.regret, whole.bound))


@pytest.mark.parametrize(
    "formula",
    [
        lambda self, case: self.totals.min() + case.t,
        lambda self, case: self.totals.min() * case.variance,
        lambda self, case: case.total(lambda r: r.losses * self.totals),
        lambda self, case: case.history.paid[:, None] * self.totals,
    ],
)
def test_a_theorem_that_reads_what_the_learner_has_learnt_is_refused(formula):
    history = arena.play(claiming(formula), LOSSES)
    assert tightest_points(history) == {}
    refusals = checker_of(history).refusals(history.guarantee.played, history)
    assert "take what happened from `case`" in refusals["claim"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda self, case: math.sqrt(case.t), "write np.sqrt"),
        (lambda self, case: max(case.t, 3), "np.maximum"),
        (lambda self, case: case.varience, "failed in its theorem claim: AttributeError"),
        (lambda self, case: np.sqrt(3 - case.t), "is nan after round 4 against expert 0"),
        (lambda self, case: case.t.ravel(), r"shape \(12,\), which does not broadcast to \(12, 3"),
        (lambda self, case: case.t > 3, "True or False"),
        (lambda self, case: "3", "not numbers or None"),
        (lambda self, case: case.kl([1, 1]), "for each of the 3 experts"),
        (lambda self, case: case.total(lambda r: r.losses.sum()), "a number for each round"),
        (lambda self, case: case.variance.fill(0), "read-only"),
    ],
)
def test_a_faulty_theorem_is_blamed_with_the_cause(formula, message):
    with pytest.raises(arena.Forfeit, match=message) as caught:
        tightest_points(arena.play(claiming(formula), LOSSES))
    assert caught.value.role == "learner"


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: arena.theorem(against="experts"), "not 'experts'"),
        (lambda: arena.theorem("mixture"), 'against="mixture"'),
        (lambda: arena.theorem(lambda self: 1), r"\(self, case\)"),
        (lambda: arena.theorem(WithBound.bound), "another name"),
    ],
)
def test_a_wrong_declaration_says_what_to_write(declare, message):
    with pytest.raises(arena.BadInput, match=message):
        declare()


def test_a_random_learner_is_judged_on_its_mean_over_enough_seeds():
    def games(regrets):
        return [Measured(*[Measurement(1, regret, 5.0)] * 2) for regret in regrets]

    assert over_seeds(games([0, 8] * 20), learner_is_random=False).excess > 0
    assert over_seeds(games([0, 8] * 20), learner_is_random=True).excess < 0
    assert over_seeds(games([7, 8] * 20), learner_is_random=True).excess > 0
    assert over_seeds(games([7, 8] * 9), learner_is_random=True).excess < 0
