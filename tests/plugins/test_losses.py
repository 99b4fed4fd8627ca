import math

import numpy as np
import pytest

import arena
from arena.players.registry import Registry


def built(name, dimension=1):
    return Registry().player("loss", name).build(dimension=dimension)


@pytest.mark.parametrize(
    ("loss", "forecast", "outcome", "value"),
    [
        ("square", 0, 3, 9),
        ("absolute", 0, 3, 3),
        ("pinball(tau=0.9)", 0, 3, 2.7),
        ("pinball(tau=0.9)", 3, 0, 0.3),
        ("percentage", -3, -4, 0.25),
        ("norm", 0, 3, 3),
        ("norm", [0, 0], [3, 4], 5),
        ("norm(q=1)", [0, 0], [3, -4], 7),
        ("norm(q=inf)", [0, 0], [3, -4], 4),
        ("norm(q=500)", [0, 0], [3e9, -4e9], 4e9),
        ("log", 0.25, 1, math.log(4)),
        ("log", 0.75, 0, math.log(4)),
        ("log", [0.5, 0.25, 0.25], 2, math.log(4)),
        ("zero-one", 0, 1, 1),
        ("portfolio", 0.5, None, math.log(2)),
    ],
)
def test_values_are_the_textbook_ones(loss, forecast, outcome, value):
    assert arena.forecast([[forecast]], [outcome], loss=loss).loss == pytest.approx(value)


SCALAR = ["square", "absolute", "pinball(0.8)", "percentage", "log", "portfolio", "norm"]
VECTOR = ["norm(1)", "norm(2.5)", "norm(inf)", "log"]


@pytest.mark.parametrize(("name", "size"), [(n, 1) for n in SCALAR] + [(n, 3) for n in VECTOR])
def test_gradients_are_slopes_and_ranges_hold(name, size):
    loss, rng = built(name, size), np.random.default_rng(0)
    (least, most), span = loss.value_range(0.1, 0.8), loss.gradient_span(0.1, 0.8)
    for _ in range(200):
        x, y, one, other = rng.uniform(0.1, 0.8, (4, size) if size > 1 else 4)
        y = float(rng.integers(max(size, 2))) if name == "log" else y
        slope = np.dot(loss.gradient(x, y), one - other)
        step = 1e-7 * (one - other)
        rise = loss.value(x + step, y) - loss.value(x - step, y)
        assert slope == pytest.approx(rise / 2e-7, abs=1e-5)
        assert least <= loss.value(x, y) <= most
        assert abs(slope) <= span


def test_errors_that_tie_share_the_slope_of_the_largest():
    slope = built("norm(inf)", 3).gradient(np.array([2.0, -2.0, 1.0]), np.zeros(3))
    assert slope.tolist() == [0.5, -0.5, 0]


def test_a_tied_vote_says_one_and_sleepers_have_no_say():
    advice = [[0, 1] * 5, [0, 0, 1] + [math.nan] * 7]
    assert arena.forecast(advice, [1, 1], "uniform", "zero-one").predictions.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("loss", "forecast", "outcome"),
    [
        ("log", 0.5, 0.5),
        ("log", [0.5, 0.5], 2),
        ("log", [0.5, 0.5], -1),
        ("log", [2.0, 3.5], 0),
        ("zero-one", 0.4, 1),
        ("portfolio", -0.02, 0),
        ("pinball(tau=1.5)", 0, 0),
        ("norm(q=0.5)", 0, 0),
    ],
)
def test_what_lies_outside_a_domain_is_refused(loss, forecast, outcome):
    with pytest.raises(arena.BadInput, match=r"needs|must be"):
        arena.forecast([[forecast]], [outcome], loss=loss)
