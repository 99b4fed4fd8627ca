"""Frames and Series are matched by index and ordered by time, as files are."""

import datetime
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arena.errors import BadInput
from arena.forecasting.arrays import matched
from arena.tables import read_table

pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")

COLUMNS = {"y": [51.0, 55, 50, 53], "a": [52.0, 54, 51, 52], "b": [49.0, 56, 48, 55]}
VALUES = np.transpose([COLUMNS["a"], COLUMNS["b"]])
AUTUMN = pd.date_range("2024-10-27 01:00", periods=4, freq="h", tz="Europe/Berlin")
DAYS = pd.date_range("2024-01-30", periods=4)
INDEXES = {
    "days": DAYS,
    "dates": pd.Index(DAYS.date),
    "text": DAYS.strftime("%Y-%m-%d"),
    "zoned": AUTUMN,
    "months": pd.period_range("2023-11", periods=4, freq="M"),
    "quarters": pd.period_range("2023Q3", periods=4, freq="Q"),
    "seconds": DAYS.as_unit("s"),
}
ORDERS = [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("index", INDEXES)
def test_a_pandas_frame_is_put_oldest_first(index, order):
    frame = pd.DataFrame(COLUMNS, INDEXES[index]).iloc[order]
    for each in (frame, frame.reset_index(names="time")):
        table = read_table(each, target="y")
        assert_array_equal(table.values, VALUES)
        assert table.source_rows.tolist() == order
    rounds = matched(frame[["a", "b"]], frame["y"].sort_values())
    assert_array_equal(rounds.forecasts, VALUES)
    assert (rounds.outcomes.tolist(), rounds.rows.tolist()) == (
        COLUMNS["y"],
        np.argsort(order).tolist(),
    )


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("times", [DAYS.date.tolist(), AUTUMN.to_pydatetime().tolist()])
def test_a_polars_frame_is_put_oldest_first(times, order):
    frame = pl.DataFrame({"when": times} | COLUMNS)[order]
    assert_array_equal(read_table(frame, target="y").values, VALUES)
    assert_array_equal(read_table(frame.lazy(), target="y").values, VALUES)
    rounds = matched(frame.drop("y"), frame["y"])
    assert_array_equal(rounds.forecasts, VALUES)
    assert rounds.outcomes.tolist() == COLUMNS["y"]


def test_a_frame_with_no_rows_is_read_by_an_earlier_schema():
    frame = pl.DataFrame(
        {"ds": DAYS.to_pydatetime().tolist(), "cutoff": DAYS.date.tolist()} | COLUMNS
    )
    table = read_table(frame[:0], schema=read_table(frame, target="y").schema)
    assert (table.values.shape, table.time.kind, table.issued.kind) == ((0, 2), "dates", "dates")
    with pytest.raises(BadInput, match="row 1, column cutoff: '2024-01-30' is not a finite number"):
        read_table(frame, target="y", experts=["cutoff"])


def test_a_zoned_frame_keeps_its_wall_clock():
    time = read_table(pd.DataFrame(COLUMNS, AUTUMN), target="y").time
    assert [moment.hour for moment in time.local.tolist()] == [1, 2, 2, 3]
    assert_array_equal(time.values, AUTUMN.tz_convert(None))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (DAYS, DAYS),
        (AUTUMN, AUTUMN.tz_convert("America/New_York")),
        (DAYS, DAYS.to_period("D")),
        (DAYS, pd.Index(DAYS.date)),
        (INDEXES["months"], INDEXES["months"].to_timestamp(how="end").normalize()),
        (INDEXES["months"].to_timestamp(how="end").normalize(), INDEXES["months"]),
        (pd.RangeIndex(4), pd.RangeIndex(4)),
    ],
)
def test_series_are_matched_by_index(ours, theirs):
    a, b = pd.Series(COLUMNS["a"], ours), pd.Series(COLUMNS["b"], theirs)
    y = pd.Series(COLUMNS["y"], theirs)
    experts = {"a": a.iloc[1:], "b": b.iloc[[2, 1, 0]]}
    rounds, table = matched(experts, y.iloc[::-1]), read_table(experts | {"y": y}, target="y")
    for values, outcomes in ((rounds.forecasts, rounds.outcomes), (table.values, table.target)):
        assert_array_equal(values, [[np.nan, 49], [54, 56], [51, 48], [52, np.nan]])
        assert outcomes.tolist() == COLUMNS["y"]


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        (DAYS.tz_localize("UTC"), "time zone"),
        (DAYS[[0, 0, 1, 2]], "repeats"),
        (pd.RangeIndex(4), "no label in common"),
    ],
)
def test_indexes_that_cannot_be_matched_are_refused(index, cause):
    frame, outcomes = pd.DataFrame(VALUES, DAYS), pd.Series(COLUMNS["y"], index)
    with pytest.raises(BadInput, match=rf"{cause}.*\.to_numpy\(\)"):
        matched(frame, outcomes)
    assert matched(frame, outcomes.to_numpy()).outcomes.tolist() == COLUMNS["y"]


def test_stacked_series_are_sent_to_combine():
    stacked = pd.DataFrame(VALUES, pd.MultiIndex.from_product([["N", "S"], DAYS[:2]]))
    with pytest.raises(BadInput, match=r"arena\.combine"):
        matched(stacked, COLUMNS["y"])
    assert matched(stacked.sort_index(level=1), COLUMNS["y"]).times.tolist() == [0, 0, 1, 1]


def test_each_experts_forecasts_may_be_a_column():
    rounds = matched({"a": VALUES[:, :1], "b": VALUES[:, 1:]}, COLUMNS["y"])
    assert_array_equal(rounds.forecasts, VALUES)


def test_every_type_of_column_is_read_or_left_out():
    frame = pd.DataFrame(
        {
            "unique_id": pd.Categorical(["x", "z"]),
            "ds": [datetime.date(2024, 1, 1)] * 2,
            "y": pd.array([5, None], "Int64"),
            "small": np.float32([4.5, 6]),
            "text": ["5.5", "n/a"],
            "exact": [Decimal("5.25"), None],
            "mixed": [5, "6"],
            "none": [None, None],
            "open": [True, False],
            "wait": pd.to_timedelta([5, 6], "s"),
            "lists": [[1], [2]],
        }
    )
    table = read_table(frame, target="y")
    assert table.skipped == ("open", "wait", "lists")
    assert_array_equal(table.values, [[4.5, 5.5, 5.25, 5, np.nan], [6, np.nan, np.nan, 6, np.nan]])
    assert_array_equal(read_table(frame.set_index(["unique_id", "ds"]), target="y").series, [0, 1])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [52, np.inf, 51, 52]}, "row 2, column a: 'inf'"),
        ({"date": [*DAYS[:3], pd.NaT]}, "row 4, column date: a blank is not a time"),
    ],
)
def test_a_bad_cell_of_a_frame_is_named(columns, message):
    with pytest.raises(BadInput, match=message):
        read_table(pd.DataFrame(COLUMNS | columns), target="y")
