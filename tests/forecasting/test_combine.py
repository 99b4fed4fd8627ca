import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import arena

EXPERTS = ["a", "b", "c"]


@pytest.fixture
def sales():
    """statsforecast's layout, shuffled: 3 shops, 8 monthly cutoffs and 2 horizons."""
    rng, months = np.random.default_rng(0), pd.date_range("2023-01-31", periods=10, freq="ME")
    truths = rng.normal(100, 5, (10, 10))
    rows = [
        (shop, months[made + ahead], months[made], truths[shop, made + ahead])
        for shop in (7, 3, 5)
        for made in range(8)
        for ahead in (1, 2)
    ]
    frame = pd.DataFrame(rows, columns=["unique_id", "ds", "cutoff", "y"])
    frame[EXPERTS] = frame[["y"]].to_numpy() + rng.normal(0, [1, 2, 3], (len(frame), 3))
    frame.loc[[4, 30], "b"] = frame.loc[[15, 47], "y"] = np.nan
    return frame.sample(frac=1, random_state=1)


def rmse(errors):
    return np.sqrt((errors**2).mean())


@pytest.mark.parametrize(
    ("file", "options", "figures"),
    [
        ("prices", {"batch": "day"}, [5.983662, 6.039530, 5.864870]),
        ("prices", {}, [5.983662, 6.039530, 5.600718]),
        ("temperature", {"delay": "30h"}, [9.804855, 9.803780, 9.819113]),
        ("backtest", {"by": "unique_id", "issued": "cutoff"}, [1042.1304, 1033.8815, 1023.2747]),
        ("backtest", {}, [1042.1304, 1033.8815, 1023.2747]),
        ("hospital", {}, [51.716925, 51.103333]),
    ],
)
def test_real_files_give_the_published_figures(shared, file, options, figures):
    run = arena.combine(shared / "data" / f"{file}.csv", "y", learner="mlpoly", **options)
    scores = [run.scores.overall[name] for name in ("mean", "median", "mlpoly")]
    assert scores[: len(figures)] == pytest.approx(figures, rel=1e-7)


def test_a_frame_keeps_its_rows_columns_and_index(sales):
    sales.index = pd.Index([f"r{row // 2}" for row in range(len(sales))], name="label")
    before = sales.copy()
    frame = arena.combine(sales, "y", learner="mlpoly").frame
    pd.testing.assert_frame_equal(sales, before)
    pd.testing.assert_frame_equal(frame[list(sales)], before)
    assert list(frame)[7:] == ["forecast", "weight:a", "weight:b", "weight:c"]
    mixed = np.nansum(frame[EXPERTS].to_numpy() * frame.iloc[:, 8:].to_numpy(), axis=1)
    np.testing.assert_allclose(frame["forecast"], mixed)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, lambda frame: dict(frame.items())])
def test_every_kind_of_table_comes_back_as_itself(sales, convert):
    given = convert(sales.reset_index(drop=True))
    run = arena.combine(given, "y", interval=50)
    expected = arena.combine(sales, "y", interval=50).frame
    assert type(run.frame) is type(run.scores.by_series) is type(given)
    for name in ("forecast", "lower", "weight:b"):
        np.testing.assert_array_equal(np.asarray(run.frame[name]), expected[name])


@pytest.mark.parametrize("name", ["sales.csv", "sales.parquet"])
def test_a_file_gives_an_arrow_table_in_its_own_order(sales, tmp_path, name):
    getattr(sales, f"to_{name[6:]}")(tmp_path / name, index=False)
    frame = arena.combine(tmp_path / name, "y").frame
    assert frame.column_names[:5] == ["unique_id", "cutoff", "ds", "y", "forecast"]
    np.testing.assert_allclose(frame["forecast"], arena.combine(sales, "y").frame["forecast"])


def test_each_series_is_combined_as_it_would_be_alone(sales):
    alone = [arena.combine(rows, "y").frame for _, rows in sales.groupby("unique_id")]
    together = arena.combine(sales, "y").frame
    pd.testing.assert_frame_equal(together, pd.concat(alone).loc[sales.index], check_exact=True)


def test_a_table_that_is_played_in_parts_gives_the_same_run(sales, monkeypatch):
    whole = arena.combine(sales, "y", interval=50)
    expected = whole.scores.by_horizon
    monkeypatch.setattr("arena.forecasting.backtest._CELLS_AT_ONCE", 200)
    monkeypatch.setattr("arena.forecasting.scores._ROWS_AT_ONCE", 20)
    parts = arena.combine(sales, "y", interval=50)
    pd.testing.assert_frame_equal(parts.frame, whole.frame, check_exact=True)
    pd.testing.assert_frame_equal(parts.scores.by_horizon, expected)
    assert repr(parts) == repr(whole)


def test_a_row_for_each_model_and_outcomes_apart_give_the_same_forecasts(sales):
    keys = ["unique_id", "ds", "cutoff"]
    long = sales.melt(keys, EXPERTS, var_name="model", value_name="forecast")
    outcomes = sales.dropna(subset="y").drop_duplicates(keys[:2])[[*keys[:2], "y"]]
    frame = arena.combine(long, "y", outcomes=outcomes).frame
    expected = long[keys].merge(arena.combine(sales, "y").frame, how="left")
    pd.testing.assert_frame_equal(frame[["y", "forecast"]], expected[["y", "forecast"]])
    np.testing.assert_array_equal(frame["forecast (given)"], long["forecast"])
    hub, outcomes = (
        long.rename(columns={"forecast": "value"}),
        outcomes.rename(columns={"y": "value"}),
    )
    frame = arena.combine(hub, "value", outcomes=outcomes).frame
    np.testing.assert_array_equal(frame["value (outcome)"], expected["y"])


def test_scores_are_by_series_and_by_horizon_beside_the_mean_and_the_median(sales):
    run = arena.combine(sales, "y", learner=["mlpoly", "ftl"])
    forecasts = {
        "mlpoly": run.frame["forecast"],
        "ftl": run.frame["forecast by ftl"],
        "mean": sales[EXPERTS].mean(axis=1),
        "median": sales[EXPERTS].median(axis=1),
    }
    errors = pd.DataFrame(forecasts).sub(sales["y"], axis=0)
    assert run.scores.overall == pytest.approx({"rounds": 46, **rmse(errors)})
    horizons = np.where((sales["ds"] - sales["cutoff"]).dt.days < 40, "1 month", "2 months")
    for scores, key, groups in (
        (run.scores.by_series, "unique_id", sales["unique_id"]),
        (run.scores.by_horizon, "horizon", horizons),
    ):
        scores, expected = scores.set_index(key).sort_index(), errors.groupby(groups).agg(rmse)
        pd.testing.assert_frame_equal(scores[list(errors)], expected, check_names=False)
        assert scores["rounds"].tolist() == errors["mean"].groupby(groups).count().tolist()


@pytest.mark.parametrize(
    ("times", "minutes_early", "labels"),
    [
        (pd.date_range("2024-01-01", periods=9, freq="MS"), 0, ["1 month", "2 months"]),
        (pd.date_range("2024-01-01", periods=9, freq="28D"), 0, ["28 days", "56 days"]),
        (pd.date_range("2024-03-28", periods=9, tz="Europe/Rome"), 0, ["1 day", "2 days"]),
        (pd.date_range("2024-01-01", periods=9, freq="h"), 0, ["1 hour", "2 hours"]),
        (pd.date_range("2024-01-01", periods=9), 7, ["step 1", "step 2"]),
        (pd.RangeIndex(700, 709), 0, ["1", "2"]),
    ],
)
def test_a_horizon_is_named_by_its_span(times, minutes_early, labels):
    made = np.repeat(np.arange(7), 2)
    cutoffs = times[made]
    if minutes_early:
        cutoffs -= pd.to_timedelta(made * minutes_early, "min")
    frame = pd.DataFrame({"ds": times[made + np.tile([1, 2], 7)], "cutoff": cutoffs})
    run = arena.combine(frame.assign(y=5.5, a=5.25), "y", experts=["a"])
    assert run.scores.by_horizon["horizon"].tolist() == labels


def test_horizons_that_have_their_own_learners_are_still_scored_apart(sales):
    sales["lead"] = (sales["ds"] - sales["cutoff"]).dt.days // 28
    scores = arena.combine(sales, "y", by=["unique_id", "lead"], learner="mlpoly").scores
    assert (len(scores.by_series), list(scores.by_horizon["rounds"])) == (6, [24, 22])


def test_one_series_is_combined_as_arrays_are(sales):
    rows = sales.sort_index()[["y", *EXPERTS]]
    expected = arena.forecast(rows[EXPERTS], rows["y"], delay=2).predictions
    run = arena.combine(rows, "y", delay=2)
    np.testing.assert_array_equal(run.frame["forecast"], expected)
    assert (run.scores.by_series, run.scores.by_horizon, run.scores.intervals) == (None,) * 3


def test_a_bad_cell_is_named_by_its_place_in_the_table_as_given(sales, tmp_path):
    sales.iloc[10, sales.columns.get_loc("y")] = 0
    sales.to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(arena.BadInput, match=r"in\.csv, row 12"):
        arena.combine(tmp_path / "in.csv", "y", loss="percentage")


def test_the_target_must_be_named(sales):
    with pytest.raises(arena.BadInput, match="name the column of outcomes"):
        arena.combine(sales)


def test_a_horizon_among_the_series_does_not_say_what_was_known():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"time": [1, 2, 3] * 2, "horizon": [1] * 3 + [2] * 3, "y": 10.0})
    table["low"], table["high"] = 8.0, 11.0
    with pytest.raises(arena.BadInput, match="several steps ahead"):
        arena.combine(table, target="y", by=["horizon"], learner="mlpoly")
    run = arena.combine(table, target="y", by=["horizon"], learner="mlpoly", delay=1)
    assert run.frame["forecast"].tolist()[3:] == [9.5, 9.5, 11.0]


def test_a_daily_job_on_frames_issues_what_one_run_would(sales, tmp_path):
    expected, state = arena.combine(sales, "y", interval=50, seed=3), tmp_path / "job.db"
    options = {"target": "y", "interval": 50, "seed": 3}  # which the state then remembers
    for _, day in sales.groupby("cutoff"):
        for _ in range(2):  # a day that is sent again gets the forecasts that it was given
            run, options = arena.combine(day, state=state, **options), {}
            pd.testing.assert_frame_equal(run.frame, expected.frame.loc[day.index])
    assert "Found 0 new rows, and 6 seen before." in run.notes
    assert run.scores.overall == pytest.approx(expected.scores.overall)
    outcome = sales.loc[[0], ["unique_id", "ds", "y"]]
    scores = (arena.combine(outcome, state=state).scores, expected.scores)
    pd.testing.assert_frame_equal(
        *(each.by_series.sort_values("unique_id", ignore_index=True) for each in scores)
    )


def test_a_daily_job_takes_a_class_that_is_no_plugin_if_it_is_passed_each_time(tmp_path):
    class Cubic:
        def value(self, prediction, outcome):
            return abs(prediction - outcome) ** 3

    state, day = tmp_path / "job.db", {"y": [0.5], "a": [1.5], "b": [3.5]}
    arena.combine(day | {"time": [1]}, "y", learner="ftl", loss=Cubic, state=state)
    with pytest.raises(arena.BadInput, match="Cubic"):
        arena.combine(day | {"time": [2]}, state=state)
    run = arena.combine(day | {"time": [2]}, loss=Cubic, state=state)
    assert (run.frame["forecast"], run.scores.overall["ftl"]) == ([1.5], (2**3 + 1) / 2)


def axis_and_title(chart):
    drawn = chart.to_dict(validate=False)
    return "'type': 'utc'" in str(drawn), str(drawn["title"])


@pytest.mark.parametrize("has_state", [False, True])
def test_a_chart_has_dates_along_its_axis(sales, tmp_path, has_state):
    run = arena.combine(sales, "y", state=tmp_path / "job.db" if has_state else None)
    is_dated, title = axis_and_title(run.plot(unique_id=5, horizon="2 months"))
    assert is_dated
    assert "unique_id 5, horizon 2 months" in title


def test_so_has_that_of_a_frame_with_dates():
    frame = pd.DataFrame({"a": [1.0, 2.0, 4.0], "b": 3.0}, pd.date_range("2024-03-01", periods=3))
    run = arena.forecast(frame[::-1], np.ones(3))
    np.testing.assert_array_equal(run.dates, frame.index)
    assert axis_and_title(run.plot())[0]
    assert not axis_and_title(arena.forecast(frame.to_numpy(), np.ones(3)).plot())[0]


def test_a_loss_that_can_only_be_traced_is_scored_too():
    @arena.compiled
    class Weighted:
        def value(self, prediction, outcome):
            return sum(weight * abs(prediction - outcome) for weight in {"x": 1, "y": 2}.values())

    table = {"y": np.full(600, 1.5), "a": np.full(600, 2.5), "b": np.full(600, 4.5)}
    run = arena.combine(table, "y", experts=["a", "b"], learner="uniform", loss=Weighted)
    assert run.scores.overall["median"] == 3 * 2
