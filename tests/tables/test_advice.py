"""A refusal that offers an option names the true cause, and the option gives the right table."""

import re
from pathlib import Path

import pytest

import arena.tables
from arena.errors import BadInput
from arena.tables import read_table

VALUES, TARGET = [[52, 49], [54, 56]], [51, 55]
FIRST = "Load\ndate,y,a,b\n2024-01-01,51,52,49\n"
SECOND = "Prices\ndate,y,a,b\n2024-01-02,55,54,56\n"
PLAIN = "date,y,a,b\n2024-01-01,51,52,49\n2024-01-02,55,54,56\n"
BY_SOURCE = "date,team,guess,y\n" + "".join(
    f"2024-01-0{day},{name},{VALUES[day - 1][at]},{TARGET[day - 1]}\n"
    for day in (1, 2)
    for at, name in enumerate("ab")
)

# The table, the advice that its refusal gives, and the options that were given at first.
CASES = [
    (PLAIN + "\n" + SECOND.replace("55", "9"), "--table 1", {}),
    (SECOND.replace("55", "9") + PLAIN.replace("date", "Next\ndate"), "--table 2", {}),
    (FIRST + SECOND, "--table all", {}),
    (PLAIN + SECOND.replace("b\n", "b\n,MW,MW,MW\n"), "--table 1", {}),
    (PLAIN + "\nmodel,rmse,mae\na,1.5,1.2\n", "--table 1", {}),
    (PLAIN, "--table 1", {"table": 3}),
    ("date;y;a;b\n01/02/2024;55;54;56\n02/01/2024;51;52;49\n", "--dates day-first", {}),
    ("date;y;a;b\n01/02/2024;51;52;49\n02/01/2024;55;54;56\n", "--dates month-first", {}),
    (
        "date,y,a,b\n01/13/24,51,52,49\n01/14/24,55,54,56\n",
        "--dates month-first",
        {"dates": "day-first"},
    ),
    ("y;a;b\n51;52,000;49\n55;54;56\n", "--decimal ,", {}),
    ("y;a;b\n51;52,0;49\n55;54;56\n", "--decimal ,", {"decimal": "."}),
    (PLAIN, "--decimal .", {"decimal": "dot"}),
    (PLAIN, "--order oldest-first", {"order": "newest-first"}),
    (PLAIN.replace("y,a", "y,ä").encode("cp1252"), "--encoding cp1252", {}),
    (PLAIN.encode("utf-16"), "--encoding utf-16", {}),
    ("y,a,b,\n51,52,49,7\n55,54,56,8\n", "--ignore 4", {}),
    ("y,a,b,rain\n51,52,49,50\n55,54,56,5 mm\n", "--ignore rain", {}),
    (BY_SOURCE, "--model team", {}),
]


@pytest.mark.parametrize(("content", "advice", "options"), CASES, ids=range(len(CASES)))
def test_following_the_advice_gives_the_clean_table(follow, content, advice, options):
    table = follow(content, advice, target="y", **options)
    assert (table.values.tolist(), table.target.tolist()) == (VALUES, TARGET)


@pytest.mark.parametrize(
    ("content", "name", "value", "options"),
    [
        ("y:a:b\n51:52:49\n55:54:56\n", "separator", ":", {}),
        (BY_SOURCE, "model", "team", {"value": "guess"}),
        (BY_SOURCE.replace("\n", ",1\n"), "value", "guess", {"model": "team"}),
        (
            BY_SOURCE.replace("2024-01-0", "").replace("date", "k"),
            "time",
            "k",
            {"model": "team", "value": "guess"},
        ),
        ("cutoff,horizon,k,y,a,b\n1,1,2,51,52,49\n2,1,3,55,54,56\n", "time", "k", {}),
        ("y,id,code\n51,52,49\n55,54,56\n", "experts", ["id", "code"], {}),
    ],
)
def test_advice_that_leaves_the_value_to_the_user(read, content, name, value, options):
    with pytest.raises(BadInput, match=f"--{name} [A-Z]+ "):
        read(content, target="y", **options)
    table = read(content, target="y", **options, **{name: value})
    assert (table.values.tolist(), table.target.tolist()) == (VALUES, TARGET)


def test_a_target_that_is_a_label_shows_the_column_of_models(follow):
    text = "date,run,value\n2024-01-01,DAM,52\n2024-01-01,Actual,51\n"
    table = follow(text, "--model run", target="actual")
    assert (table.values.tolist(), table.target.tolist()) == ([[52]], [51])


def test_times_across_the_top_are_named_as_the_cause(read):
    with pytest.raises(BadInput, match="Transpose it"):
        read("Forecaster,2024Q1,2024Q2\nActual,2.1,2.2\nBank,2.0,2.4\n", target="Outturn")


def test_an_hour_by_an_unknown_name_is_offered_as_one(read):
    rows = [f"2024-01-0{1 + at // 24},{at % 24},{500 + at % 7},{501 + at % 7}" for at in range(48)]
    text = "\n".join(["Data,Godz,y,a", *rows])
    assert "--time Data --time Godz " in " ".join(read(text, target="y").notes)
    assert read(text, target="y", time=["Data", "Godz"]).instants[25].item().hour == 1


def test_a_header_of_numbers_can_be_named(follow):
    assert follow("10,20\n52,49\n54,56\n", "--header-row 1").values.tolist() == VALUES


def test_header_rows_that_are_given_win(read):
    table = read("x,z,w\n,Low,\ny,a,b\n51,52,49\n", header_row=[2, 3], target="y")
    assert table.names == ("Low a", "Low b")


def stores(order):
    rows = {
        (day, store): f"2024-01-0{day},{store},{50 + day + at},{51 + day},49\n"
        for day in (1, 2, 3)
        for at, store in enumerate(["north", "south"])
    }
    return "date,store,y,a,b\n" + "".join(rows[key] for key in sorted(rows, key=order))


def test_stacked_series_are_not_advised_into_one(follow, read):
    by_store = stores(lambda key: key[::-1])
    assert follow(by_store, "--by store", target="y").series.tolist() == [0, 0, 0, 1, 1, 1]
    assert follow(by_store, "--order any", target="y").lines.tolist() == [2, 5, 3, 6, 4, 7]
    assert "--by store" in " ".join(read(stores(lambda key: key), target="y").notes)


def test_a_further_series_is_added_to_those_that_are_known(read):
    rows = [f"A,2024-01-0{day},{store},5,6,7\n" for day in "12" for store in "NS"]
    text = "unique_id,ds,store,y,a,b\n" + "".join(rows)
    with pytest.raises(BadInput, match="--by unique_id --by store "):
        read(text, target="y")
    assert read(text, target="y", by=["unique_id", "store"]).series.tolist() == [0, 1, 0, 1]
    assert read(text, target="y", order="any").series.tolist() == [0, 0, 0, 0]


def test_a_series_that_a_long_table_hides_is_named(follow):
    text = "date,store,model,value,y\n2024-01-01,N,a,52,51\n2024-01-01,S,a,54,55\n"
    assert follow(text, "--by store", target="y").values.tolist() == [[52], [54]]


@pytest.mark.parametrize("names", ["made,due", "due,made"])
def test_a_time_of_issue_by_another_name_is_asked_about(follow, names):
    pairs = [(made, made + ahead) for made in (1, 2, 3) for ahead in (1, 2, 3)]
    step = 1 if names == "made,due" else -1
    rows = ["2024-01-0{},2024-01-0{},51,52,49\n".format(*pair[::step]) for pair in pairs]
    table = follow(f"{names},y,a,b\n" + "".join(rows), "--issued made", target="y")
    assert (table.issued.name, table.time.name) == ("made", "due")


def test_a_date_that_is_only_named_like_an_issue_is_asked_about(follow):
    table = follow(
        "date,forecast_date,y,a\n2024-01-01,2024-01-02,5,6\n", "--issued date", target="y"
    )
    assert table.time.name == "forecast_date"


def test_dates_in_another_language_are_not_learnt_backwards(follow):
    text = "date,y,a\nstyczeń 2024,5,6\ngrudzień 2023,3,4\n"
    assert follow(text, "--order newest-first", target="y").target.tolist() == [3, 5]


def test_a_series_that_is_named_like_a_model_is_asked_about(follow):
    text = "date,variable,y,forecast\n2024-01-01,heat,5,6\n2024-01-01,power,7,8\n"
    assert follow(text, "--by variable", target="y").values.tolist() == [[6], [8]]


def test_prices_with_a_row_for_each_asset(read):
    text = "date,ticker,close\n" + "".join(
        f"2024-01-0{day},{row}\n"
        for day, row in zip("1122", ["A,400", "B,20", "A,380", "B,22"], strict=True)
    )
    with pytest.raises(BadInput, match="--model COLUMN"):
        read(text, assets="prices")
    assert read(text, assets="prices", model="ticker").values.tolist() == [[0.95, 1.1]]


def test_repeated_times_out_of_order_can_be_sorted(follow):
    text = "date,y,a\n2024-01-02,5,6\n2024-01-01,3,4\n2024-01-02,7,8\n"
    assert follow(text, "--order any", target="y").target.tolist() == [3, 5, 7]


def test_weeks_of_several_series_must_not_start_again(follow):
    text = "unique_id,week,y,a\nN,2,5,6\nN,1,3,4\nN,3,7,8\n"
    assert follow(text, "--order any", target="y").time.values.tolist() == [2, 1, 3]


def test_outcomes_apart_need_a_target_and_a_time(read):
    outcomes = {"k": [1, 2], "y": TARGET}
    forecasts = {"k": [1, 2], "a": [52, 54]}
    with pytest.raises(BadInput, match="--target COLUMN"):
        read_table(forecasts, outcomes=outcomes, time="k")
    with pytest.raises(BadInput, match="--time COLUMN"):
        read_table(forecasts, outcomes=outcomes, target="y")
    assert read_table(forecasts, outcomes=outcomes, target="y", time="k").target.tolist() == TARGET


def test_no_option_is_offered_that_no_test_follows():
    source = "".join(p.read_text("utf-8") for p in Path(arena.tables.__file__).parent.rglob("*.py"))
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("*.py"))
    offered = set(re.findall(r"""(?<!\.)option\(["'](\w+)["'],""", source))
    assert len(offered) > 12
    assert not {n for n in offered if not re.search(f'--{n.replace("_", "-")}|"{n}"', tests)}
