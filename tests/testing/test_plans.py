"""A plan gives the losses that its tactics describe, and the same game alone and in a batch."""

import random

import numpy as np
import pytest

import arena
from arena.game.engine.options import USUAL
from arena.game.settings.linear import LinearSetting
from arena.players.registry import Registry
from arena.testing import targeting
from arena.testing.mutations import Mutator
from arena.testing.rematch import ForfeitOn, Rematch, dealt
from arena.testing.tactics import TACTICS, fixed_plan


def rematch(learner, experts, rounds, seed=0, delay=0):
    player = Registry().player("learner", learner)
    return Rematch(
        dealt(player, np.zeros((rounds, experts)), seed, LinearSetting(delay=delay)), USUAL
    )


class Steady:
    def predict(self):
        return np.array([0.1, 0.35, 0.05, 0.3, 0.2])

    def update(self, losses):
        pass


@pytest.mark.parametrize(
    ("tactic", "charged"),
    [
        (TACTICS["split"], [1, 3]),  # 0.65 is no further from a half than 0.35 is
        (TACTICS["hit-heaviest"], [1]),
        (TACTICS["greedy"], [1, 2, 3, 4]),
        (TACTICS["spare-lightest"], [0, 1, 3, 4]),
        (TACTICS["spare-leader"], [1, 2, 3, 4]),
        (TACTICS["hit-leaders"], [0, 3, 4]),
        (TACTICS["split-leaders"], [1, 2, 3]),
        (targeting.SPARE_TARGET, [0, 2, 3, 4]),
        (targeting.HIT_TARGET, [1]),
        (targeting.HIT_HEAVY_RIVALS, [3]),
        (targeting.SPARE_HEAVY_RIVALS, [0, 1, 2, 4]),
        (targeting.HIT_LIGHT_RIVALS, [0, 2, 4]),
        (targeting.HIT_HEAVIEST_RIVAL, [3]),
        (targeting.SPARE_HEAVIEST_RIVAL, [0, 1, 2, 4]),
    ],
)
def test_a_tactic_charges_those_whom_it_names(tactic, charged):
    """Experts 1 and 2 fall behind in round 1, and expert 1 is the target."""
    plan = np.vstack([fixed_plan(np.array([[0, 1, 1, 0, 0]])), [tactic, 0.5, 1, 0, 0, 0]])
    (game,) = rematch(Steady, 5, 2).play([plan])
    assert game.losses[1].tolist() == [0.5 * (expert in charged) for expert in range(5)]


@pytest.mark.parametrize(
    ("learner", "experts", "delay"), [("flipflop", 3, 0), ("exp3", 2, 0), ("exp3", 2, 6)]
)
def test_plans_in_lanes_give_the_games_that_their_losses_give_alone(
    learner, experts, delay, monkeypatch
):
    batch = rematch(learner, experts, 40, seed=5, delay=delay)
    mutator = Mutator(experts, 40, random.Random(0))
    plans = [mutator.random_plan() for _ in range(11)]
    alone = [batch.play([plan])[0].losses.copy() for plan in plans]
    batch.compile_lanes()
    monkeypatch.delattr(Rematch, "_play_alone")
    for part in slice(8), slice(8, None):
        for game, losses in zip(batch.play(plans[part]), alone[part], strict=True):
            replayed = arena.play(learner, losses, seed=5, delay=delay)
            for column in "losses", "weights", "paid", "regrets", "drawn":
                np.testing.assert_array_equal(getattr(game, column), getattr(replayed, column))


def test_a_forfeit_in_a_lane_names_its_round_and_its_losses():
    @arena.compiled
    class Brittle:
        def __init__(self, experts):
            self.totals = np.zeros(experts)

        def predict(self):
            return np.full(2, 0.5) * (self.totals[0] < 3)

        def update(self, losses):
            self.totals += losses

    batch = rematch(Brittle, 2, 6)
    batch.compile_lanes()
    harmless, harmful = (fixed_plan(np.tile(row, (6, 1))) for row in ([0, 1], [1, 0]))
    with pytest.raises(ForfeitOn, match="Brittle broke the rules in round 4") as caught:
        batch.play([harmless, harmful, harmless])
    assert caught.value.losses[:3].tolist() == [[1, 0]] * 3
