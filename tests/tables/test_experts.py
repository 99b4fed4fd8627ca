"""A column that could not be a forecast is never mixed in silently. A bad expert stays."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arena.errors import BadInput
from arena.tables import read_table
from arena_plugins.losses.logarithmic import Portfolio

RNG = np.random.default_rng(0)
ROWS = 60
Y = (55 + 5 * RNG.normal(size=ROWS)).round(1)
GOOD = {"a": (Y + RNG.normal(size=ROWS)).round(1), "b": (Y + 2 * RNG.normal(size=ROWS)).round(1)}
COUNT = np.arange(ROWS)

DECOYS = {
    "row number": COUNT + 1,
    "row number near the target": COUNT + 30,
    "hour": COUNT % 24,
    "weekday": COUNT % 7 + 1,
    "cutoff": COUNT + 700,
    "cards": RNG.poisson(0.4, ROWS),
    "shots": RNG.poisson(20, ROWS),
    "visitors near the target": RNG.poisson(45, ROWS),
    "station": np.full(ROWS, 10382),
    "postcode": RNG.choice([1010, 4020, 6020], ROWS),
    "kilowatts": 1000 * GOOD["a"],
    "gigawatts": GOOD["a"] / 1000,
    "degrees": (14 + 4 * RNG.normal(size=ROWS)).round(1),
    "share": RNG.random(ROWS).round(2),
}
BAD_EXPERTS = {
    "biased up": GOOD["a"] + 40,
    "biased down": GOOD["a"] - 30,
    "twice": 2 * GOOD["a"],
    "a third": GOOD["a"] / 3,
    "noisy": Y + 40 * RNG.normal(size=ROWS),
    "unrelated": 70 + 5 * RNG.normal(size=ROWS),
    "contrary": 110 - Y,
    "constant": np.full(ROWS, 50),
    "zero": np.zeros(ROWS),
    "rounded": (Y + 9).round(),
    "wild once": np.where(COUNT == 5, 1e9, GOOD["a"]),
    "mostly asleep": np.where(COUNT > 56, Y + 8, np.nan),
}


def with_column(cells, name="x", rows=ROWS, **others):
    columns = {"y": Y} | GOOD | {name: cells} | others
    return {name: column[:rows] for name, column in columns.items()}


@pytest.mark.parametrize("decoy", DECOYS)
def test_a_decoy_is_left_out_or_asked_about(decoy):
    try:
        table = read_table(with_column(DECOYS[decoy]), target="y")
    except BadInput as refusal:
        assert "column x" in str(refusal) and "--ignore x" in str(refusal)
        table = read_table(with_column(DECOYS[decoy]), target="y", ignore="x")
    else:
        assert table.skipped == ("x",) and "column x" in " ".join(table.notes)
    assert table.names == ("a", "b")
    chosen = read_table(with_column(DECOYS[decoy]), target="y", experts=["a", "x"])
    assert_array_equal(chosen.values[:, 1], DECOYS[decoy])


@pytest.mark.parametrize("rows", [1, 3, 10, ROWS])
@pytest.mark.parametrize("expert", BAD_EXPERTS)
def test_a_bad_expert_stays(expert, rows):
    assert "x" in read_table(with_column(BAD_EXPERTS[expert], rows=rows), target="y").names


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("X", [1, 2, 3]),
        ("HR", [0, 1, 0]),
        ("red cards", [1, 0, 2]),
        ("lead", [24, 48, 72]),
        ("cutoff", [700, 701, 702]),
        ("output_type_id", [17, 18, 19]),
        ("n_obs", [30, 31, 28]),
        ("No. of responses", [30, 31, 28]),
        ("station_id", [54, 54, 54]),
        ("holiday", [0, 0, 0]),
        ("residual", [1.5, -2.5, 0.5]),
        ("Theta-lo-90", [50.5, 49.5, 52.5]),
        ("train_size", [700, 701, 702]),
    ],
)
def test_a_decoy_shows_in_a_short_table(name, cells, rows):
    dates = ["2024-01-01", "2024-01-02", "2024-01-03"]
    table = read_table(with_column(cells, name, rows, date=dates), target="y")
    assert (table.names, table.skipped, table.time_name) == (("a", "b"), (name,), "date")


def test_a_code_is_asked_about_though_the_outcomes_are_few(follow):
    rows = [f"{y},{y + who / 10},{who + 5}" for y in (1.5, 2.5, 3.25) for who in (1, 2, 4, 5)]
    table = follow(
        "\n".join(["y,point,panellist", *rows]),
        "--ignore panellist",
        target="y",
    )
    assert table.names == ("point",)


def test_before_any_outcome_is_known_the_other_columns_show_the_scale():
    columns = with_column(DECOYS["station"], y=np.full(ROWS, np.nan))
    assert read_table(columns, target="y").names == ("a", "b")


@pytest.mark.parametrize("row", ["1.5,19.5,1.25,12.5,8.25,9.75", "12,7.5,0.25,6.5,9.75,15.5"])
def test_one_number_near_zero_puts_no_expert_on_another_scale(read, row):
    table = read(f"y,a,b,c,d,e,station,watts\n{row},10382,9750.5\n", target="y")
    assert table.names == tuple("abcde")


def test_small_forecasts_of_returns_and_of_rare_events_stay():
    returns = {"y": 0.02 * RNG.normal(size=ROWS), "a": np.full(ROWS, 3e-4), "b": np.zeros(ROWS)}
    events = {"y": COUNT % 20 == 0, "a": np.full(ROWS, 0.05), "b": RNG.random(ROWS) / 100}
    for columns in (returns, events):
        assert read_table(columns, target="y").names == ("a", "b")


def test_odds_are_no_forecast_of_an_event():
    columns = {"y": [1, 0, 1], "a": [0.9, 0.2, 0.7], "b": [0.1, 1.05, 0.2], "odds": [1.5, 3.5, 1.3]}
    assert read_table(columns, target="y").names == ("a", "b")


def test_an_expert_that_starts_with_words_is_not_dropped_as_text(follow):
    text = "y,a,b\n" + "51,pending,49\n" * 40 + "55,54,56\n" * 5
    assert follow(text, "--blank pending", target="y").names == ("a", "b")


def test_a_name_like_a_covariates_is_an_expert_if_it_follows_the_target():
    assert "temperature" in read_table(with_column(GOOD["b"], "temperature"), target="y").names


@pytest.mark.parametrize("name", ["temperature", "regional", "backtest", "hospital", "prices"])
def test_no_real_expert_is_lost_from_any_stretch_of_rows(shared, name):
    frame = pytest.importorskip("pandas").read_csv(shared / "data" / f"{name}.csv")
    names = read_table(frame, target="y").names
    assert len(names) == {"temperature": 11, "regional": 65, "backtest": 6}.get(name, len(names))
    for start in range(0, len(frame), len(frame) // 5):
        for rows in (1, 4, 12, 70):
            assert read_table(frame[start : start + rows], target="y").names == names, (start, rows)


@pytest.mark.parametrize("code", [-999, -9999, -99.9, 9999, 99999.9])
@pytest.mark.parametrize("column", ["y", "a"])
def test_a_code_for_no_value_is_a_blank_and_is_told(code, column):
    columns = with_column(GOOD["b"])
    columns[column] = np.where(COUNT % 3 > 0, code, columns[column])
    table = read_table(columns, target="y")
    cells = table.target if column == "y" else table.values[:, 0]
    assert_array_equal(np.isnan(cells), COUNT % 3 > 0)
    assert f"Took {code} as a blank" in " ".join(table.notes)
    kept = read_table(columns, target="y", blank="none", experts=["a"])
    assert_array_equal(kept.target if column == "y" else kept.values[:, 0], columns[column])


def test_nines_among_their_like_are_numbers(read):
    table = read("y,a,b\n-950,-999,-930\n990,999,975\n", target="y")
    assert table.values[:, 0].tolist() == [-999, 999]
    assert read("y,a,b\n,999,\n", target="y").values[0, 0] == 999


def test_any_text_or_number_can_be_named_a_blank(read, follow):
    text = "y,a,b\n51,52,49\n55,kein Wert,-1\n"
    assert np.isnan(follow(text, "--blank 'kein Wert'", target="y").values[1, 0])
    assert np.isnan(read(text, target="y", blank=["kein Wert", -1]).values[1]).all()


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("True", "False"), ("yes", "no")])
def test_true_and_false_are_outcomes_of_one_and_zero(read, yes, no):
    table = read(f"y,a,b\n{yes},0.9,{yes}\n{no},0.2,{yes}\n,0.5,{no}\n", target="y")
    assert_array_equal(table.target, [1, 0, np.nan])
    assert table.values[:, 1].tolist() == [1, 1, 0]
    assert read(f"y,a,b\n1.5,0.9,{yes}\n0,0.2,{no}\n", target="y").skipped == ("b",)


@pytest.mark.parametrize(
    ("cells", "assets"),
    [
        ("400,20\n380,22\n361,24.2", "prices"),
        ("-0.05,0.1\n-0.05,0.1", "returns"),
        ("-5,10\n-5,10", "percent"),
        ("-5%,10%\n-5%,10%", "returns"),
    ],
)
def test_prices_and_returns_are_not_played_as_ratios(follow, cells, assets):
    table = follow(f"A,B\n{cells}\n", f"--assets {assets}", loss=Portfolio)
    np.testing.assert_allclose(table.values, [[0.95, 1.1], [0.95, 1.1]])


def test_wild_ratios_are_ratios(read, follow):
    assert read("cash,stock\n1,2\n1,0.5\n", loss=Portfolio).values.tolist() == [[1, 2], [1, 0.5]]
    assert follow("A,B\n3,1\n3,1\n", "--assets ratios", loss=Portfolio).values[0, 0] == 3
