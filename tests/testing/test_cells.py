"""The cell search finds what exact methods do, on compiled and on plain learners."""

import attrs
import numpy as np
import pytest

import arena
from arena.game.engine.options import USUAL
from arena.players.registry import Registry
from arena.testing.cells import CellSearch, Style
from arena.testing.rematch import Rematch, dealt
from arena.testing.timer import Timer
from testing import textbook

BY_WEIGHTS, BY_LEADS = Style(0, False, 0), Style(0, True, 0)


def swept(learner, experts, rounds, games, style=BY_WEIGHTS, opening=()):
    """The game that the sweep's plan gives, or None if there is no plan."""
    match = dealt(Registry().player("learner", learner), np.zeros((rounds, experts)))
    opening = np.reshape(opening, (-1, experts)).astype(float)
    found = CellSearch(match, USUAL).sweep(opening, 0, style, games, Timer())
    return found and Rematch(match, USUAL).play([found.plan])[0]


@arena.compiled
@attrs.define(eq=False)
class Allocating:
    """Native code gives its field a new array in every round, so its state has no fixed place."""

    experts: int
    totals: arena.Vector = arena.per_expert()

    def predict(self):
        weights = np.exp(-0.5 * (self.totals - self.totals.min()))
        return weights / weights.sum()

    def update(self, losses):
        self.totals = self.totals + losses


@pytest.mark.parametrize(
    ("learner", "games", "style"),
    [
        ("ewa(eta=0.5)", 200, BY_WEIGHTS),
        ("ewa(eta=0.5)", 200, BY_LEADS),
        (textbook.Hedge, 500, BY_WEIGHTS),
        (Allocating, 30_000, BY_WEIGHTS),
    ],
)
def test_it_reaches_the_exact_worst_case(learner, games, style):
    exact = arena.play("ewa(eta=0.5)", "exact", rounds=40).regret
    assert swept(learner, 2, 40, games, style).regret == pytest.approx(exact)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_sweep_that_drops_every_state_still_gives_a_whole_game():
    assert swept("ewa(eta=0.5)", 2, 40, 200, Style(np.nan, True, 0)).rounds == 40


def test_a_short_attack_gets_30_from_regret_matching():
    worst = arena.attack("regret-matching", 2, 1000, games=1000)
    assert 29.995 < worst.regret <= 1000**0.5  # its bound


def test_a_traced_learner_with_a_boolean_field_is_searched_at_full_speed():
    assert swept("flipflop", 2, 100, 100).regret > swept("adahedge", 2, 100, 100).regret


def test_it_goes_on_from_an_opening():
    opening = [[0.25, 0.0], [0.0, 0.5]]
    game = swept("ftl", 2, 12, 200, BY_LEADS, opening)
    assert game.losses[:2].tolist() == opening
    # It pays 1/8, 1/2 and then 1 in each round, while each expert pays 1 in every other one.
    assert game.regret == 0.125 + 0.5 + 10 - 5.25


def test_a_learner_that_cannot_be_copied_is_left_to_the_annealing():
    class Locked(textbook.Hedge):
        def __deepcopy__(self, memo):
            raise TypeError("cannot copy a lock")

    assert swept(Locked, 2, 20, 1000) is None
    exact = arena.play("ewa(eta=0.5)", "exact", rounds=20).regret
    assert arena.attack(Locked, 2, 20, games=1000).regret >= exact - 1e-9


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: np.array([np.nan, 1.0])])
def test_a_fault_that_it_meets_is_shown_by_a_real_game(fault):
    class Flawed(textbook.Hedge):
        def predict(self):
            return fault() if self.totals.tolist() == [7, 2] else super().predict()

    with pytest.raises(arena.Forfeit, match=r"Flawed .* in round 10"):
        swept(Flawed, 2, 30, 1000)
