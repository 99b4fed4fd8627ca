"""Series, issues, horizons and levels; a row for each model; outcomes apart; tomorrow's file."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arena.errors import BadInput
from arena.tables import Schema, read_outcomes, read_table, write_table

BACKTEST = """unique_id,ds,cutoff,y,a,a-lo-90,a-hi-90,b
06,701,700,51,52,45,59,49
NA,701,700,20,21,15,27,19
06,702,700,55,54,44,64,56
"""
HUB = """reference_date,target,horizon,location,target_end_date,output_type,output_type_id,model_id,value
2024-11-23,admissions,1,06,2024-11-30,quantile,0.50,north,100
2024-11-23,admissions,1,06,2024-11-30,quantile,0.9,north,130
2024-11-23,admissions,1,06,2024-11-30,mean,NA,north,104
2024-11-23,admissions,1,US,2024-11-30,quantile,0.5,south,9000
2024-11-23,admissions,1,06,2024-11-30,quantile,0.5,south,90
"""  # noqa: E501
TRUTH = "date,location,location_name,value\n2024-11-30,6,CA,95\n2024-11-23,US,US,8000\n"
LONG = "date,model,forecast,y\n2024-01-02,b,56,55\n2024-01-01,a,52,51\n2024-01-01,b,49,\n"


@pytest.fixture
def truth(tmp_path):
    (tmp_path / "truth.csv").write_text(TRUTH)
    return tmp_path / "truth.csv"


def test_the_columns_of_statsforecast_are_known_by_name(read):
    table = read(BACKTEST, target="y")
    assert (table.names, table.skipped) == (("a", "b"), ("a-lo-90", "a-hi-90"))
    assert (table.series.tolist(), table.series_labels) == ([0, 1, 0], [("06",), ("NA",)])
    assert (table.time.values.tolist(), table.issued.values.tolist()) == (
        [701, 701, 702],
        [700] * 3,
    )


def test_a_hubs_table_is_pivoted_and_joined_to_its_outcomes(read, truth):
    table = read(HUB, target="value", outcomes=truth)
    assert table.series_labels == [("admissions", "06"), ("admissions", "US")]
    assert (table.names, list(table.quantile.texts)) == (("north", "south"), ["0.50", "0.9", "0.5"])
    assert_array_equal(table.values, [[100, 90], [130, np.nan], [np.nan, 9000]])
    assert_array_equal(table.target, [95, 95, np.nan])
    assert (table.source_rows.tolist(), table.rows.tolist()) == ([0, 1, -1, 2, 0], [0, 1, 3])
    assert table.horizon.values.tolist() == [1, 1, 1]
    assert read_outcomes(truth, table.schema).target.tolist() == [95, 8000]


def test_a_hubs_outcomes_may_come_alone_on_a_later_day(read, truth):
    schema = read(HUB, target="value", outcomes=truth).schema
    assert read_table(truth, schema=schema).target.tolist() == [95, 8000]


def test_another_output_type_can_be_chosen(read, follow, truth):
    table = read(HUB, target="value", outcomes=truth, output_type="mean")
    assert (table.values.tolist(), table.quantile) == ([[104]], None)
    with pytest.raises(BadInput, match="--output-type quantile or --output-type mean"):
        read(HUB, target="value", outcomes=truth, output_type="pmf")


def test_a_hubs_forecasts_are_not_taken_for_its_outcomes(read):
    with pytest.raises(BadInput, match="--outcomes FILE"):
        read(HUB, target="value")


def test_a_row_for_each_model_is_a_column_for_each(read):
    table = read(LONG, target="y")
    assert (table.names, table.target.tolist()) == (("b", "a"), [51, 55])
    assert_array_equal(table.values, [[49, 52], [56, np.nan]])
    assert table.source_rows.tolist() == [1, 0, 0]
    assert read(LONG, target="y", ignore="B").names == read(LONG, experts="a", target="y").names


def test_a_remark_on_the_method_makes_no_row_for_each_model(read):
    text = "date,method,forecast,b,y\n2024-01-01,old,52,49,51\n2024-01-02,new,54,56,55\n"
    assert read(text, target="y").names == ("forecast", "b")


def test_the_outcomes_may_be_one_of_the_models(read):
    table = read("date,variable,value\n2024-01-01,a,52\n2024-01-01,actual,51\n", target="Actual")
    assert (table.names, table.values.tolist(), table.target.tolist()) == (("a",), [[52]], [51])


def test_two_outcomes_or_forecasts_for_one_key_are_refused(read, truth):
    with pytest.raises(BadInput, match=r"row 5, column y: 50.0 differs from row 3"):
        read(LONG + "2024-01-01,c,48,50\n", target="y")
    with pytest.raises(BadInput, match=r"row 5, column forecast: 53.0 differs from row 3"):
        read(LONG + "2024-01-01,a,53,51\n", target="y")
    truth.write_text(TRUTH + "2024-11-30,6,CA,97\n")
    with pytest.raises(BadInput, match=r"truth.csv, row 4, column value: 97.0 differs from row 2"):
        read(HUB, target="value", outcomes=truth)


def test_a_copy_of_the_outcomes_among_the_forecasts_is_no_expert(read):
    outcomes = {"date": ["2024-01-01"], "y": [5.5]}
    table = read("date,y,a\n2024-01-01,5,6\n", target="y", outcomes=outcomes)
    assert (table.names, table.target.tolist()) == (("a",), [5.5])


def test_times_with_a_zone_are_not_joined_to_times_without(read, truth):
    truth.write_text("time,y\n2024-01-01T00:00+01:00,5\n")
    with pytest.raises(BadInput, match=r"are dates, but .* are dates with a zone"):
        read("time,a\n2024-01-01 00:00,4\n", target="y", outcomes=truth)


def test_a_location_is_no_series_where_each_row_has_its_own_date(read):
    table = read("date,location,y,a\n2024-01-01,Oslo,5,6\n2024-01-02,Rome,7,8\n", target="y")
    assert (table.by, table.skipped) == ((), ("location",))


def test_options_win_over_names(read):
    table = read(BACKTEST, target="y", time="cutoff", ignore=["unique_id"], experts=["a-lo-90"])
    assert (table.is_keyed, table.time_name, table.names) == (False, "cutoff", ("a-lo-90",))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("NA,701", ",701", "row 3, column unique_id: a blank names no series"),
        ("702,700", "702,", "row 4, column cutoff: a blank is not a time"),
        (",700,", ",2024-01-01,", "cutoff are dates, but those in ds are numbers"),
    ],
)
def test_a_bad_key_is_named(read, old, new, message):
    with pytest.raises(BadInput, match=message):
        read(BACKTEST.replace(old, new), target="y")


def stored(table):
    return Schema.from_data(json.loads(json.dumps(table.schema.as_data())))


FIRST = "Day;y;a;b;shots\n13/01/2024;51,5;52;49;3\n14/01/2024;55;54;56;2\n15/01/2024;50;ND;-999;4\n"


def test_tomorrows_one_row_is_read_as_the_first_file_was(read):
    first = read(FIRST, target="y")
    assert stored(first) == first.schema
    assert "experts: a, b\nignore: shots\nblank: -999\ndecimal: ," in str(first.schema)
    table = read("Day;y;A;b;shots;c\n01/02/2024;;0,001;-999;50;1,234\n", schema=stored(first))
    assert (table.names, table.instants[0]) == (("A", "b", "c"), np.datetime64("2024-02-01"))
    assert_array_equal(table.values, [[0.001, np.nan, 1.234]])
    assert {"Took -999 as a blank", "Skipped column shots, as before"} <= {
        note.partition(".")[0] for note in table.notes
    }


def test_a_schema_keeps_its_options_and_yields_to_todays(read):
    schema = stored(read(FIRST, target="y", experts=["a"]))
    tomorrow = "Day;y;a;b;c\n16/01/2024;50;51;52;53\n"
    assert read(tomorrow, schema=schema).names == ("a",)
    changed = read(tomorrow, schema=schema, experts=["b", "c"])
    assert changed.names == read(tomorrow, schema=stored(changed)).names == ("b", "c")


def test_a_later_file_may_hold_only_outcomes_or_only_forecasts(read):
    schema = stored(read(BACKTEST, target="y"))
    outcomes = read("unique_id,ds,y\n06,703,57\n", schema=schema)
    assert (outcomes.names, outcomes.target.tolist(), outcomes.issued) == ((), [57], None)
    assert outcomes.schema.issued == "cutoff"
    forecasts = read("unique_id,ds,cutoff,a\n06,703,702,57\n", schema=schema)
    assert forecasts.names == ("a",) and np.isnan(forecasts.target).all()
    assert len(read("unique_id,ds,cutoff,y,a,b\n", schema=schema)) == 0
    with pytest.raises(BadInput, match="no column 'y'"):
        read("unique_id,ds,cutoff,actual,a\n06,703,702,57,56\n", schema=schema)
    with pytest.raises(BadInput, match="no column 'cutoff'"):
        read("unique_id,ds,y,a\n06,703,57,56\n", schema=schema)


def test_a_time_of_several_columns_may_go_by_their_joined_names(read):
    table = read("Date,Hour,y,a\n2024-01-01,5,1,2\n", target="y", time="Date Hour")
    assert table.instants[0] == np.datetime64("2024-01-01T05")


def test_parquet_is_written_and_read(tmp_path):
    columns = {"unique_id": ["06", "=7"], "ds": [1, 1], "y": [5.0, np.nan], "a": [4.5, 6.0]}
    write_table(tmp_path / "t.parquet", columns)
    table = read_table(tmp_path / "t.parquet", target="y")
    assert (table.series_labels, table.values.tolist()) == ([("06",), ("=7",)], [[4.5], [6]])
    assert_array_equal(table.target, columns["y"])
