"""What `auto` promises: beside ML-Poly, after a wild cell, and under each loss."""

import math

import numpy as np
import pandas as pd
import pytest

import arena


def series(rounds=300, experts=4, bias=0.0, seed=0):
    rng = np.random.default_rng(seed)
    outcomes = 100 + 10 * np.sin(np.arange(rounds) / 5) + rng.normal(size=rounds)
    noise = rng.normal(size=(rounds, experts)) * np.linspace(1, 3, experts)
    return outcomes[:, None] + bias + noise + rng.normal(size=(rounds, 1)), outcomes


def rmse(run, start=0):
    return math.sqrt(run.paid[start:].mean())


def test_it_is_the_default_unless_the_loss_is_not_convex():
    assert arena.forecast([[0, 1]], [1]).learner == "auto"
    assert arena.forecast([[0, 1]], [1], loss="zero-one").learner == "mlpoly"
    assert "auto" in repr(arena.Forecaster())


class Punisher:
    """Puts each outcome where auto loses the most beside 1.0295² times ML-Poly's loss."""

    def __init__(self):
        self.rng, self.rival = np.random.default_rng(0), arena.Forecaster("mlpoly")
        self.rounds = 0

    def advise(self):
        forecasts = self.rng.normal(size=3)
        self.theirs = self.rival.predict(dict(zip("abc", forecasts, strict=True)))
        return forecasts

    def outcome(self, prediction):
        self.rounds += 1
        worst = self.theirs + (self.theirs - prediction) / (1.0295**2 - 1)
        outcome = worst if self.rounds % 10 == 0 else self.rng.normal(1)
        self.rival.update(float(outcome))
        return outcome


def test_no_outcomes_take_its_rmse_3_percent_above_mlpolys():
    history = arena.play("auto", Punisher, 3, 200, loss="square", gradient=True, outcome_range=None)
    theirs = arena.forecast(history.forecasts, history.outcomes, "mlpoly").paid
    ratios = np.sqrt(history.paid.cumsum() / theirs.cumsum())
    assert 1.029 < ratios.max() < 1.03


def test_it_removes_a_bias_that_all_experts_share():
    unbiased, biased = (arena.forecast(*series(bias=bias)) for bias in (0, 8))
    assert rmse(biased, start=100) < 1.15 * rmse(unbiased, start=100)


@pytest.mark.parametrize("level", [0.1, 0.9])
def test_under_the_pinball_loss_it_moves_towards_the_quantile(level):
    forecasts, outcomes = series(2000)  # they aim at the median
    run = arena.forecast(forecasts, outcomes, loss=f"pinball({level})")
    assert np.mean(outcomes[500:] < run.predictions[500:]) == pytest.approx(level, abs=0.04)


@pytest.mark.parametrize(("experts", "delay"), [(2, 0), (5, 0), (5, 3)])
@pytest.mark.parametrize("row", [0, 1, 2, 5, 150])
def test_one_wild_cell_costs_at_most_a_tenth_of_later_rmse(experts, delay, row):
    table = np.column_stack(series(experts=experts))
    clean = rmse(arena.forecast(table[:, :-1], table[:, -1], delay=delay), row + 1)
    for column in (0, 1, -1):
        for wild in (0, 1000, -9999, 1e12, 1e149):
            dirty = table.copy()
            dirty[row, column] = wild
            assert (
                rmse(arena.forecast(dirty[:, :-1], dirty[:, -1], delay=delay), row + 1)
                < 1.1 * clean
            )


def test_a_wild_outcome_that_several_horizons_share_is_still_wild():
    forecasts, outcomes = series(600)
    forecasts += (np.repeat(outcomes[::3], 3) - outcomes)[:, None]
    outcomes, times = np.repeat(outcomes[::3], 3), np.arange(600) // 3
    dirty = np.where(times == 50, 1e6, outcomes)
    clean, wild = (rmse(arena.forecast(forecasts, y, times=times), 153) for y in (outcomes, dirty))
    assert wild < 1.03 * clean


@pytest.mark.parametrize("experts", [2, 5])
def test_a_wild_forecast_gets_no_weight_in_its_own_round(experts):
    forecasts, outcomes = series(experts=experts)
    forecasts[40, 0] = 1e4
    run = arena.forecast(forecasts, outcomes)
    assert run.weights[40, 0] == 0
    assert run.predictions[40] == pytest.approx(outcomes[40], abs=10)


def test_an_expert_whose_wild_forecast_came_true_is_believed_the_next_time():
    forecasts, outcomes = series(800)
    forecasts[[100, 700], 0] += 500
    outcomes[[100, 700]] += 500
    weights = arena.forecast(forecasts, outcomes).weights[:, 0]
    assert weights[100] == 0
    assert weights[700] > 0.5


def test_it_follows_a_lasting_change_of_scale():
    forecasts, outcomes = series(400)
    forecasts[200:] = outcomes[200:, None] + 1000 * (forecasts - outcomes[:, None])[200:, ::-1]
    assert arena.forecast(forecasts, outcomes).weights[300:, -1].mean() > 0.5


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (-1, 0), (1, -1e5)])
def test_the_unit_and_the_origin_do_not_matter(unit, origin):
    forecasts, outcomes = series(bias=2)
    moved = arena.forecast(unit * forecasts + origin, unit * outcomes + origin).predictions
    assert (moved - origin) / unit == pytest.approx(arena.forecast(forecasts, outcomes).predictions)


def test_its_weights_are_a_distribution_that_gives_a_prediction_of_probabilities():
    rng = np.random.default_rng(0)
    forecasts, outcomes = rng.dirichlet(np.ones(3), (100, 4)), rng.integers(3, size=100)
    forecasts[:, 0], forecasts[::3, 1] = [1, 0, 0], np.nan  # one is sure, and often wrong
    run = arena.forecast(forecasts, outcomes, loss="log")
    assert run.weights.min() >= 0
    assert run.weights.sum(axis=1) == pytest.approx(1)
    assert run.predictions == pytest.approx(np.nansum(run.weights[..., None] * forecasts, axis=1))
    assert np.isfinite(run.paid).all()


class Poisson:
    """It fails on a prediction of 0, which is a common outcome."""

    def value(self, prediction, outcome):
        return prediction - outcome * math.log(prediction)


class PoissonWithGradient(Poisson):
    def gradient(self, prediction, outcome):
        return 1 - outcome / prediction


@pytest.mark.parametrize("loss", [Poisson, PoissonWithGradient])
def test_under_a_users_loss_it_stays_within_the_forecasts_that_it_has_seen(loss):
    rng = np.random.default_rng(0)
    forecasts = rng.uniform(0.9, 1.1, (300, 3)) * [0.3, 1, 3]
    run = arena.forecast(forecasts, rng.poisson(0.1, 300), loss=loss)
    assert run.predictions.min() >= forecasts.min()
    assert run.predictions[100:].mean() < 0.35


RECIPE = {"electric": 1393.5, "regional": 1029.2, "prices": 5.899, "temperature": 4.050}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("electric", {}),
        ("regional", {}),
        ("prices", {"batch": "day"}),
        ("temperature", {"delay": "30h"}),
    ],
)
def test_it_beats_the_reference_recipe_on_real_data(shared, name, options):
    table = pd.read_csv(shared / "data" / f"{name}.csv")
    frame = arena.combine(table, target="y", **options).frame
    assert math.sqrt(np.mean((frame["forecast"] - frame["y"]) ** 2)) < RECIPE[name]


def test_its_wis_on_real_quantile_forecasts_is_below_the_medians(shared):
    table = pd.read_csv(shared / "data" / "hospital.csv", dtype={"location": str})
    frame = arena.combine(table, target="y").frame
    errors, levels = frame["y"] - frame["forecast"], frame["output_type_id"]
    assert 2 * np.maximum(levels * errors, (levels - 1) * errors).mean() < 51.103333


@pytest.mark.parametrize("row", [0, 1])
def test_five_experts_show_that_one_is_wild_before_any_error_does(row):
    forecasts, outcomes = series(experts=5)
    forecasts[row, 2] = -999
    run = arena.forecast(forecasts, outcomes)
    assert run.weights[row, 2] == 0
    assert run.predictions[row] == pytest.approx(outcomes[row], abs=10)


def test_a_sum_that_decays_to_the_least_floats_gives_no_nan():
    """The forgetful rule follows the exact expert, so its regret against it only decays."""
    outcomes = np.random.default_rng(0).normal(size=80_000)
    forecasts = outcomes[:, None] + [0.1, 1, 2]
    assert np.isfinite(arena.forecast(forecasts, outcomes).predictions).all()


def test_a_vector_that_is_wild_in_one_coordinate_gets_no_weight():
    forecasts, outcomes = series(60)
    forecasts[30, 1] = 1e6
    in_the_plane = [
        np.stack([each, np.zeros_like(each)], axis=-1) for each in (forecasts, outcomes)
    ]
    run = arena.forecast(*in_the_plane, loss="norm")
    assert run.weights[30, 1] == 0
    assert run.predictions[:, 0] == pytest.approx(outcomes, abs=10)
