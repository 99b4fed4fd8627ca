from datetime import datetime

import numpy as np
import pytest

from arena.errors import BadInput
from arena.tables import read_table

DAYS = [datetime(2024, 1, 5), datetime(2024, 1, 31), datetime(2024, 2, 1)]
HOURS = [datetime(2024, 1, 31, 0, 30), datetime(2024, 1, 31, 13), datetime(2024, 2, 1, 12)]


def with_times(name, cells):
    return f"{name};y;a\n" + "".join(f"{cell};1;{i}.5\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize("name", ["Date", "when", ""])
@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d", "%d %b %Y"),
        *("%d-%b-%y", "%B %d, %Y", "%A, %d %B %Y", "%d%b%Y", "%Y-%m-%dT00:00:00Z"),
    ],
)
def test_every_spelling_of_a_date_gives_the_same_instant(read, name, spelling):
    cells = [day.strftime(spelling) for day in DAYS]
    table = read(with_times(name, cells), target="y")
    assert (table.instants.tolist(), list(table.times), table.names) == (DAYS, cells, ("a",))


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("time", "%Y-%m-%d %H:%M"),
        ("time", "%m/%d/%Y %I:%M:%S %p"),
        ("time", "%Y%m%d%H%M"),
        ("time", "%Y-%m-%d %H:%M:%S UTC"),
        ("date;time", "%d.%m.%Y;%H:%M"),
        ("Date;Hour;Minute", "%Y-%m-%d;%H;%M"),
        ("year;month;day;hour;minute", "%Y;%b;%d;%H;%M"),
    ],
)
def test_a_time_of_day_counts_in_one_column_or_several(read, name, spelling):
    table = read(with_times(name, [hour.strftime(spelling) for hour in HOURS]), target="y")
    assert (table.instants.tolist(), table.names) == (HOURS, ("a",))


@pytest.mark.parametrize(
    ("cell", "instant"),
    [
        ("45322", datetime(2024, 1, 31)),
        ("45322.8333333", datetime(2024, 1, 31, 20)),
        ("1706659200", datetime(2024, 1, 31)),
        ("31/01/2024 01:00+05:30", datetime(2024, 1, 30, 19, 30)),
        ("2024-02", datetime(2024, 2, 1)),
        ("202402", datetime(2024, 2, 1)),
        ("Feb-24", datetime(2024, 2, 1)),
        ("2024 Q2", datetime(2024, 4, 1)),
        ("2Q24", datetime(2024, 4, 1)),
        ("Q2 '24", datetime(2024, 4, 1)),
        ("24Q2", datetime(2024, 4, 1)),
        ("2024 H2", datetime(2024, 7, 1)),
        ("März 2024", datetime(2024, 3, 1)),
        ("5 févr. 2024", datetime(2024, 2, 5)),
        ("5 de abril de 2024", datetime(2024, 4, 5)),
        ("2024-W02", datetime(2024, 1, 8)),
        ("01.02.2024", datetime(2024, 2, 1)),
    ],
)
def test_a_single_row_shows_its_instant(read, cell, instant):
    assert read(with_times("date", [cell]), target="y").instants.tolist() == [instant]


def test_a_date_that_reads_both_ways_needs_an_option(read):
    text = with_times("date", ["01/01/2024", "01/02/2024"])
    with pytest.raises(BadInput, match=r"row 3, column date: '01/02/2024'.*--dates day-first"):
        read(text, target="y", exact_times=True)
    assert read(text, target="y", dates="day-first").instants[1] == np.datetime64("2024-02-01")
    assert read(text, target="y", dates="month-first").instants[1] == np.datetime64("2024-01-02")


def test_otherwise_only_the_order_of_dates_matters(read):
    table = read(with_times("date", ["01/02/2024", "01/01/2024"]))
    assert (table.lines.tolist(), table.instants, table.dates) == ([3, 2], None, None)
    with pytest.raises(BadInput, match="--dates"):
        read(with_times("date", ["01/02/2024", "02/01/2024"]))


@pytest.mark.parametrize("cell", ["2024-02-30", "tomorow", ""])
def test_a_round_with_a_bad_time_is_an_error(read, cell):
    with pytest.raises(BadInput, match="row 3, column date"):
        read(with_times("date", ["2024-01-01", cell, "2024-03-01"]))


def test_newest_first_is_turned_round_with_repeated_dates(read):
    table = read(with_times("date", ["2024-01-09", "2024-01-02", "2024-01-02"]), target="y")
    assert (table.values[:, 0].tolist(), table.order) == ([2.5, 1.5, 0.5], "newest-first")
    assert table.place(0, 0).endswith("table.csv, row 4, column a")


def test_rows_out_of_order_need_an_option(read):
    text = with_times("date", ["2024-01-01", "2024-01-03", "2024-01-02", "2024-01-03"])
    with pytest.raises(BadInput, match=r"row 4, column date: '2024-01-02'.*--order"):
        read(text)
    assert read(text, order="oldest-first").lines.tolist() == [2, 3, 4, 5]


def test_an_order_that_the_dates_contradict_is_an_error(read):
    with pytest.raises(BadInput, match="oldest-first, not newest-first"):
        read(with_times("date", ["2024-01-01", "2024-01-03"]), order="newest-first")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("time", [f"2024-10-27 {clock}" for clock in ("02:00", "02:30", "02:00", "02:30")]),
        ("week", ["51", "52", "1"]),
        ("week", ["52", "1"]),
        ("month", ["12", "1"]),
        ("day", ["Mon", "Tue", "Wed"]),
    ],
)
def test_times_that_start_again_keep_the_order_of_the_file(read, name, cells):
    assert list(read(with_times(name, cells)).times) == cells


@pytest.mark.parametrize("cells", [["2023", "2022", "2021"], ["2020", "2016"]])
def test_years_put_the_rounds_in_order(read, cells):
    assert list(read(with_times("Year", cells)).times) == cells[::-1]


def test_a_first_day_above_a_total_is_still_a_date_and_an_empty_remark_no_expert(tmp_path):
    path = tmp_path / "day.csv"
    path.write_text("Datum;y;a;b;Bemerkung\n01.03.2024;;1,5;2,5;\nSumme;0;1,5;2,5;\n")
    table = read_table(path, target="y", exact_times=True)
    assert table.instants == np.datetime64("2024-03-01")
    assert table.names == ("a", "b")


def test_distinct_times_may_come_in_any_order(read):
    table = read(with_times("date", ["2024-01-01", "2024-01-03", "2024-01-02"]))
    assert (table.lines.tolist(), table.source_rows.tolist()) == ([2, 4, 3], [0, 2, 1])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("year;week", ["2023;52", "2024;1", "2024;2"]),
        ("epiweek;year", ["52;2014", "53;2014", "1;2015"]),
        ("Year;Week", ["2020;53", "2021;0", "2021;1"]),
        ("Jahr;Quartal", ["2023;Q4", "2024;Q1", "2024;Q2"]),
        ("year;month", ["2023;Dec", "2024;Jan", "2024;Feb"]),
        ("season;round", ["2023/24;38", "2024/25;1", "2024/25;2"]),
        ("month;day", ["1;30", "1;31", "2;1"]),
        ("yearweek", ["202352", "202401", "202402"]),
        ("date;time", ["2024-01-01;0000", "2024-01-01;0030", "2024-01-01;0100"]),
        ("date;time", ["2024-01-01;12 AM", "2024-01-01;1 AM", "2024-01-01;1 PM"]),
        ("date;time", ["2024-01-01;0", "2024-01-01;0.0416667", "2024-01-01;0.5"]),
        ("date;heure", ["2024-01-01;0h00", "2024-01-01;0h30", "2024-01-01;1h00"]),
        ("date;period", ["2024-01-01;1", "2024-01-01;2", "2024-01-01;3"]),
        ("time", ["20240101T0000Z", "20240101T0100Z", "20240101T0200Z"]),
        ("time", ["2024-01-01 00", "2024-01-01 01", "2024-01-01 02"]),
        ("time", [f"01JAN2024:0{hour}:00:00" for hour in "012"]),
        ("time", [f"2024-01-01 0{hour}:00 Europe/Berlin" for hour in "012"]),
        ("week", ["01.01.2024-07.01.2024", "08.01.2024-14.01.2024", "15.01.2024-21.01.2024"]),
        ("date", ["1999:Q4", "2000:Q1", "2000:Q2"]),
        ("date", ["1999M12", "2000M01", "2000M02"]),
        ("period", ["2023-12-25/2023-12-31", "2024-01-01/2024-01-07", "2024-01-08/2024-01-14"]),
        ("date;hour;interval", ["2024-01-01;24;4", "2024-01-02;1;1", "2024-01-02;1;2"]),
        ("date;hour;interval", ["2024-01-01;24;1", "2024-01-01;24;2", "2024-01-02;1;1"]),
    ],
)
def test_a_whole_time_is_made_from_its_parts_though_the_newest_is_first(read, name, cells):
    table = read(with_times(name, cells[::-1]), target="y")
    assert (table.names, table.values[:, 0].tolist()) == (("a",), [2.5, 1.5, 0.5])
    assert (np.diff(table.instants).astype(int) > 0).all()
    alone = read(with_times(name, cells[1:2]), schema=table.schema)
    assert alone.instants[0] == table.instants[1]


def test_a_time_that_is_named_is_not_completed(read):
    table = read(with_times("Date;Hour", ["2024-01-01;5"]), target="y", time="Date")
    assert (table.instants.tolist(), table.skipped) == ([datetime(2024, 1, 1)], ("Hour",))
