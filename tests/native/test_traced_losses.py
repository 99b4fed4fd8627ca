"""A loss is written for one forecast. Its trace takes all the experts at once, or is refused."""

import math

import numpy as np
import pytest

import arena
from arena.game.engine.dealing import GivenForecasts
from arena.game.engine.options import Options
from arena.game.match import Match
from arena.game.settings.forecasts import ForecastSetting
from arena.players.registry import Registry

FORECASTS, OUTCOMES = np.random.default_rng(0).random((6, 11)), np.linspace(0.1, 0.9, 6)
SLOPES = np.array([0.5, 2.0])


def play(loss, way, forecasts=FORECASTS):
    registry, dealer = Registry(), (GivenForecasts, {"forecasts": forecasts, "outcomes": OUTCOMES})
    players = registry.player("learner", "mlpoly"), registry.player("adversary", dealer)
    setting = ForecastSetting(loss=registry.player("loss", loss), outcome_range=None)
    return Match(*players, 11, 6, setting=setting).play(Options({"loss": way}))


class Huber:
    def accepts(self, forecast, outcome):
        return 0 <= forecast <= 2

    def value(self, prediction, outcome):
        error = abs(prediction - outcome)
        if error < 0.25:
            return error**2 / 2
        return 0.25 * (error - 0.125)


class Constant:
    def value(self, prediction, outcome):
        return SLOPES[int(outcome > 0.5)]


class Root:
    def value(self, prediction, outcome):
        return math.sqrt(prediction) if outcome > 0.5 else 0.0


@pytest.mark.parametrize("loss", [Huber, Constant, Root])
def test_each_expert_gets_the_loss_that_plain_python_gives(loss):
    expected = [
        [loss().value(x, y) for x in row] for row, y in zip(FORECASTS, OUTCOMES, strict=True)
    ]
    assert play(loss, "trace").losses == pytest.approx(np.array(expected), rel=1e-15)


def test_one_expert_outside_the_domain_is_found_but_a_sleeper_is_not():
    forecasts = FORECASTS.copy()
    forecasts[1, 3], forecasts[4, 9] = math.nan, 2.5
    with pytest.raises(arena.BadInput, match=r"round 5.*expert 9 forecast 2.5"):
        play(Huber, "trace", forecasts)


def test_it_raises_for_one_expert_but_only_in_the_branch_that_is_taken():
    forecasts = FORECASTS.copy()
    forecasts[:, 10] = -0.001
    with pytest.raises(arena.Forfeit, match=r"round 4: ValueError: math domain error"):
        play(Root, "trace", forecasts)


class Counting:
    def __init__(self):
        self.calls = 0

    def value(self, prediction, outcome):
        self.calls += 1
        return self.calls * prediction


class Tabulated:
    def value(self, prediction, outcome):
        return SLOPES[int(prediction > outcome)]


@pytest.mark.parametrize("loss", [Counting, Tabulated])
def test_a_loss_that_cannot_take_the_experts_at_once_goes_to_numba(loss):
    with pytest.raises(arena.Forfeit, match="each expert"):
        play(loss, "trace")
    assert play(loss, True).losses == pytest.approx(play(loss, False).losses)
