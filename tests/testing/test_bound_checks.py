"""False bounds are refuted with a game that shows it, and true ones pass."""

import math
import re

import attrs
import numpy as np
import pytest

import arena
from arena.players.registry import Registry
from arena.testing import check_learner
from testing import textbook
from testing.textbook import minimax_rate


@pytest.fixture(autouse=True)
def _brief_shrinking(monkeypatch):
    """A game that cannot be made smaller would take all the time that shrinking has."""
    monkeypatch.setattr("arena.testing.shrink._SECONDS", 0.3)


def claiming(cls, bound):
    return type(cls.__name__, (cls,), {"bound": bound})


def claiming_at(size, cls, limit):
    """A claim for one size alone, which no smaller game can refute."""

    def bound(self, t):
        return limit if (self.experts, t) == size else None

    return claiming(cls, bound)


def anytime_minimax(self, t):
    return minimax_rate(t, self.experts)


def refutation(learner, **options):
    """The message, and the game that its last line plays."""
    with pytest.raises(AssertionError, match="above its bound") as caught:
        check_learner(learner, **options)
    cls = learner[0] if isinstance(learner, tuple) else learner
    line = str(caught.value).rpartition("Replay it: ")[2]
    game = re.sub(r"\.(theorem|regret_against)\(.*", "", line)
    return str(caught.value), eval(game, {"arena": arena, cls.__name__: cls})


FALSE_CLAIMS = {
    "ftl": claiming(textbook.Leader, anytime_minimax),
    "tuned": (textbook.Tuned, {"share": 0.9}),
    "decreasing": claiming(textbook.Decreasing, anytime_minimax),
    "doubling": claiming(textbook.Doubling, anytime_minimax),
    "adahedge": claiming(textbook.AdaHedge, anytime_minimax),
    "adahedge-at-10-by-100": claiming_at((10, 100), textbook.AdaHedge, minimax_rate(100, 10)),
    "below-minimax": claiming_at((2, 10), textbook.Decreasing, 1.23),
}


@pytest.mark.parametrize("learner", FALSE_CLAIMS.values(), ids=FALSE_CLAIMS)
def test_a_false_bound_is_refuted_by_a_game_that_replays(learner):
    message, history = refutation(learner, only="bound")
    t = int(re.search(r"after round (\d+)", message)[1])
    cls, parameters = learner if isinstance(learner, tuple) else (learner, {})
    if cls is textbook.Tuned:
        parameters = {**parameters, "rounds": history.rounds}
    assert history.regrets[t - 1] > cls(history.experts, **parameters).bound(t)


def test_not_even_the_minimax_learner_keeps_to_less_than_the_minimax_regret():
    class Cover(textbook.Hedge):
        def __init__(self, experts, rounds):
            if (experts, rounds) != (2, 10):
                raise arena.Unfit("it is for 2 experts and 10 rounds")
            super().__init__(experts)

        def predict(self):
            n, lead = 9 - self.played, self.totals[0] - self.totals[1]
            walks = [math.comb(n, k) * min(max(lead + 2 * k - n, -1), 1) for k in range(n + 1)]
            first = 0.5 - sum(walks) / 2 ** (n + 1)
            return np.array([first, 1 - first])

    _, history = refutation(claiming(Cover, lambda self, t: 1.23), only="bound")
    assert history.regret == pytest.approx(315 / 256)
    assert check_learner(claiming(Cover, lambda self, t: 315 / 256), only="bound", effort=0.2)


def test_the_game_that_refutes_a_bound_is_small_and_plain(monkeypatch):
    monkeypatch.undo()
    message, history = refutation(FALSE_CLAIMS["ftl"], only="bound")
    assert history.rounds <= 3
    assert history.experts == 2
    assert len(message.splitlines()[-1]) < 90


def test_a_true_bound_passes_with_default_settings():
    outcomes = {outcome.check: outcome for outcome in check_learner(textbook.Tuned)}
    assert outcomes["bound"].status == "passed"
    assert float(re.search(r"([\d.]+)% used", outcomes["bound"].detail)[1]) > 97


def test_a_bound_that_is_false_only_before_the_horizon_is_refuted():
    hasty = claiming(textbook.Tuned, lambda self, t: minimax_rate(t, self.experts))
    message, history = refutation(hasty, only="bound")
    assert int(re.search(r"after round (\d+)", message)[1]) < history.rounds


@pytest.mark.parametrize("cls", [textbook.Sampling, textbook.Exp3])
def test_a_random_learner_is_held_to_its_bound_on_the_mean(cls):
    (outcome,) = check_learner(cls, only="bound", effort=0.1, experts=2)
    assert outcome.status == "passed"
    assert "on the mean" in outcome.detail
    message, _ = refutation((cls, {"share": 0.25}), only="bound", effort=0.3)
    assert "on average" in message


def test_luck_does_not_refute_a_bound_that_the_mean_attains():
    class Dice(textbook.Sampling):
        def predict(self):
            return np.eye(self.experts)[self.rng.integers(self.experts)]

        def bound(self, t):
            return (1 - 1 / self.experts) * t

    assert check_learner(Dice, only="bound", effort=0.03, experts=50)[0].status == "passed"


@pytest.mark.parametrize(
    "learner", [textbook.Hedge, claiming(textbook.Hedge, lambda self, t: math.inf)]
)
def test_no_bound_is_never_reported_as_passed(learner):
    (outcome,) = check_learner(learner, only="bound", effort=0.1)
    assert (outcome.status, outcome.detail[:8]) == ("skipped", "no bound")


@pytest.mark.parametrize(
    ("method", "against"), [("shifting_bound", "shifting(switches=1)"), ("swap_bound", "swap")]
)
def test_hedges_bound_is_refuted_against_stronger_comparators(method, against):
    def usual(self, t, switches=0):
        return self.limit

    cls = type("Hopeful", (textbook.Tuned,), {method: usual})
    _, history = refutation(cls, only=method)
    assert history.regret_against(against) > minimax_rate(history.rounds, history.experts)


def test_a_bound_that_only_a_long_and_patient_game_breaks_is_refuted():
    """An attack on regret matching reaches 0.95 √t, and this is a tenth below that."""
    cls = Registry().player("learner", "regret-matching").cls
    copy = claiming(cls, lambda self, t: 0.855 * math.sqrt((self.experts - 1) * t))
    assert refutation(copy, only="bound", experts=2)[1].rounds > 20


def test_a_compiled_learner_is_refuted_too():
    @arena.compiled
    @attrs.define(eq=False)
    class Boastful:
        experts: int
        totals: np.ndarray = arena.per_expert()
        weights: np.ndarray = arena.per_expert()

        def predict(self):
            return arena.softmin(self.totals, 0.1, self.weights)

        def update(self, losses):
            self.totals += losses

        def bound(self, t):
            return math.log(self.experts) / 0.1 + 0.1 * t / 10  # the truth has 8

    _, history = refutation(Boastful, only="bound", effort=0.2)
    assert history.regret > history.bound
