import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arena.errors import BadInput

A = [0.5, 0.25, 0.75, 0.125, 0.5, 1.5, 0.25, 0.875, 0.375, 2.5]
B = [1.5, 0.5, 0.125, 0.25, 0.75, 0.25, 2.25, 0.5, 0.25, 0.625]
SUMS = np.add(A, B)


def csv(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", range(10)),
        ("Unnamed: 0", range(10)),
        ("matchID", [7, 3, 9, 4, 1, 8, 2, 6, 5, 0]),
        ("case", range(1, 11)),
        ("when", range(45300, 45370, 7)),
        ("city", ["Oslo", "Rome"] * 5),
        ("notes", ["", "5", "storm", *[""] * 7]),
        ("Total", SUMS),
        ("Average", (SUMS / 2).round(2)),
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_ids_text_and_totals_are_no_experts_and_are_told(read, name, cells, first):
    text = csv(**{name: cells}, a=A, b=B) if first else csv(a=A, b=B, **{name: cells})
    if not first and not name:
        with pytest.raises(BadInput, match=r"row 2, column 3.*no name"):
            read(text)
        assert read(text, ignore=["3"]).names == ("a", "b")
    elif first or name != "when":
        table = read(text)
        assert_array_equal(table.values, np.transpose([A, B]))
        assert f"column {name or 1}" in " ".join(table.notes)


def test_a_total_by_any_name_is_no_expert(read):
    assert read(csv(a=A, b=B, both=SUMS)).skipped == ("both",)


def test_a_calendar_name_with_large_whole_numbers_is_an_expert(read):
    assert read("date,week,year\n2024-01-01,5120,4980\n").names == ("week", "year")


@pytest.mark.parametrize(
    "name",
    [
        "mean",
        "index",
        "year to date",
        "week",
        "t",
        "day_ahead",
        "last year",
        "time_series",
        "NQ 2024",
    ],
)
def test_an_expert_may_have_a_misleading_name(read, name):
    assert read(csv(a=A, b=B, **{name: A[::-1]})).names == ("a", "b", name)


def test_an_expert_named_mean_stays_one_while_it_is_asleep(read):
    assert read("a,b,mean\n1,2,\n").names == ("a", "b", "mean")


def test_doubtful_columns_need_an_option(read):
    for text in (csv(total=A[::-1], a=A, b=B), csv(case=np.arange(10) ** 2, a=A, b=B)):
        name = text.partition(",")[0]
        with pytest.raises(BadInput, match=f"--ignore {name}.*--experts"):
            read(text)
        assert read(text, ignore=[name]).names == ("a", "b")
        assert read(text, experts=["B", name]).names == ("b", name)


def test_chosen_experts_come_in_the_order_given(read):
    assert read("a,b,c\n1,2,3\n", experts=["c", "a"]).values.tolist() == [[3, 1]]


def test_a_blank_column_is_an_expert_and_a_header_alone_is_a_table(read):
    assert_array_equal(read("y,a,b\n,,2\n", target="y").values, [[np.nan, 2]])
    table = read("Date,y,a,b\n", target="Y ")
    assert (table.names, table.values.shape, table.time_name) == (("a", "b"), (0, 2), "Date")
    assert (table.target_name, len(table.target), len(table.times)) == ("y", 0, 0)


@pytest.mark.parametrize(("one", "other"), ["HA", "1X"])
def test_a_target_may_be_labels(read, one, other):
    text = f"y,p:{one},p:{other}\n{one},0.4,0.6\n {other},0.5,0.5\n,0.1,0.9\n"
    assert read(text, target="y").target.tolist() == [one, other, ""]


def test_a_typo_does_not_turn_a_target_into_labels(read):
    with pytest.raises(BadInput, match="row 3, column y"):
        read("y,a\n1,2\nx,3\n", target="y")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("load,a\n1,2\n", {"target": "laod"}, "Did you mean 'load'"),
        ("a,b,a\n1,2,3\n", {}, "columns 1 and 3 are both named 'a'"),
        ("y,a\n1,2\n", {"target": "y", "experts": ["y"]}, "both target and experts"),
        ("y,a\n1,2\n", {"order": "up"}, "--order oldest-first"),
        ("date,y\n2024-01-01,2\n", {"target": "y"}, "no column of numbers"),
    ],
)
def test_a_mistake_about_columns_is_named(read, text, options, message):
    with pytest.raises(BadInput, match=message):
        read(text, **options)
