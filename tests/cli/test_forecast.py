import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.cli import main


@pytest.fixture
def forecast(tmp_path, monkeypatch, capsys):
    """Runs the command on a table, and returns its JSON, the rows it wrote and its notes."""
    monkeypatch.chdir(tmp_path)

    def run(table, *options, status=0):
        Path("in.csv").write_text(table)
        assert main(["forecast", "in.csv", "--json", "--out", "out.csv", *options]) == status
        printed = capsys.readouterr()
        if status:
            return printed.err
        with Path("out.csv").open() as file:
            rows = list(csv.DictReader(file))
        return json.loads(printed.out, parse_constant=pytest.fail), rows, printed.err

    return run


def numbers(rows, name="forecast"):
    return [float(row[name] or "nan") for row in rows]


Y = ("--target", "y")
PLAIN_EWA = (*Y, "--learner", "ewa(eta=1)", "--no-gradient")


@pytest.mark.parametrize(
    ("file", "figures"),
    [
        ("electric.csv", ["1560.17 ", "1479.796", "1442.428", "1457.476"]),
        ("regional.csv", ["1773.582", "1476.446", "1259.608", "1056.946"]),
        ("electric_gaps.csv", ["1679.28 ", "1604.763", "undefined: the forecasts have gaps"]),
        ("football.csv", ["1088.9854", "1090.1339"]),
    ],
)
def test_real_files_give_the_published_figures(shared, capsys, file, figures):
    options = ["--target", "result", "--loss", "log"] if file == "football.csv" else Y
    assert main(["forecast", str(shared / "data" / file), *options, "--learner", "mlpoly"]) == 0
    printed = capsys.readouterr().out
    assert [figure for figure in figures if figure not in " ".join(printed.split("\n"))] == []


def test_negative_regret_and_the_best_mixture(forecast):
    summary, _, _ = forecast("y,a,b\n0.5,0,1\n", *Y)
    assert summary["learners"][0]["regret"] == -0.25
    assert summary["best_mixture"]["total_loss"] == pytest.approx(0, abs=1e-15)


@pytest.mark.parametrize(
    ("flag", "excess"), [("--no-gradient", 135.66093), ("--gradient", 0.27292)]
)
def test_tuned_ewa_against_the_best_mixture(forecast, flag, excess):
    options = "--learner", "ewa", "--outcome-range", "0,1", flag
    summary, _, _ = forecast("y,a,b\n" + "0.4,0,1\n" * 1000, *Y, *options)
    lost = summary["learners"][0]["total_loss"] - summary["best_mixture"]["total_loss"]
    assert lost == pytest.approx(excess, abs=1e-5)


@pytest.mark.parametrize("table", ["y,a,b\n,1,3\n", "y,a,b,c\n,1,,3\n"])
def test_one_row_with_no_outcome_gives_the_next_forecast(forecast, table):
    summary, rows, _ = forecast(table, *Y)
    assert (summary["next"], numbers(rows)) == ([{"time": "row 2", "forecast": 2}], [2])


def test_nobody_awake_gives_a_note_and_no_forecast(forecast):
    summary, rows, notes = forecast("y,a,b\n0,0,1\n7,,\n0,0,1\n", *PLAIN_EWA)
    assert numbers(rows) == pytest.approx([0.5, math.nan, 0.268941], abs=1e-6, nan_ok=True)
    assert "No forecast for row 3" in notes
    assert summary["rounds"] == 2


def test_a_missing_outcome_is_not_scored(forecast):
    summary, rows, _ = forecast("y,a,b\n0,0,1\n,0,1\n0,0,1\n", *PLAIN_EWA)
    assert numbers(rows) == pytest.approx([0.5, 0.268941, 0.268941], abs=1e-6)
    assert summary["rounds"] == 2


def test_the_leader_sleeps(forecast):
    _, rows, _ = forecast("y,a,b,c\n0,0,1000,1001\n,,1,2\n", *PLAIN_EWA, "--loss", "absolute")
    weights = [float(rows[1][f"weight:{name}"]) for name in "abc"]
    assert weights == pytest.approx([0, 0.731059, 0.268941], abs=1e-6)


def test_probability_zero_leaves_valid_json(forecast):
    summary, rows, _ = forecast("y,a,b\n1,0,0.5\n,0.5,0.5\n", *PLAIN_EWA, "--loss", "log")
    assert summary["learners"][0]["total_loss"] == pytest.approx(math.log(4))
    assert (summary["experts"][1]["total_loss"], numbers(rows, "weight:b")) == ("inf", [0.5, 1])


@pytest.mark.parametrize(
    ("loss", "measure", "score", "total"),
    [("absolute", "MAE", 3, 3), ("square", "RMSE", 3, 9), ("percentage", "MAPE %", 100, 1)],
)
def test_every_figure_is_in_the_chosen_loss(forecast, loss, measure, score, total):
    summary, _, _ = forecast("y,a\n3,0\n", *Y, "--loss", loss)
    rows = [*summary["learners"], *(summary[k] for k in ("uniform", "best_expert", "best_mixture"))]
    assert {(row["score"], row["total_loss"]) for row in rows} == {(score, total)}
    assert summary["measure"] == measure


def test_units_do_not_change_the_weights(forecast):
    table = "y,a,b\n5@,4@,7@\n6@,4@,9@\n4@,5@,2@\n7@,6@,9@\n"
    runs = [forecast(table.replace("@", unit), *Y) for unit in ("", "e9", "e-9")]
    weights = [numbers(rows, "weight:a") for _, rows, _ in runs]
    assert weights[1] == pytest.approx(weights[0]) == weights[2]


def test_several_learners_are_ranked_and_the_first_gives_the_forecast(forecast):
    learners = "--learner", "uniform", "--learner", "ftl"
    summary, rows, _ = forecast("y,a,b\n0,0,4\n0,0,4\n", *Y, *learners)
    ranked = [(row["name"], row["total_loss"]) for row in summary["learners"]]
    assert ranked == [("ftl", 4), ("uniform", 8)]
    assert (numbers(rows), numbers(rows, "forecast by ftl")) == ([2, 2], [2, 0])


def test_probabilities_are_written_by_outcome_beside_the_time(forecast):
    table = (
        "Day,won,x:home,x:away,z:away,z:home\n31/01/2024,Away,.5,.5,.9,.1\n01/02/2024,,.8,.2,,\n"
    )
    summary, rows, _ = forecast(table, "--target", "won", "--loss", "log")
    assert summary["learners"][0]["total_loss"] == pytest.approx(-math.log(0.7))
    assert summary["next"] == [{"time": "01/02/2024", "forecast": {"home": 0.8, "away": 0.2}}]
    assert [(row["Day"], row["forecast"]) for row in rows][1] == ("01/02/2024", "home")
    assert numbers(rows, "forecast:away") == pytest.approx([0.7, 0.2])


def test_colons_in_the_names_of_ordinary_experts_mean_nothing(forecast):
    assert numbers(forecast("y,gam:v1,gam:v2\n2.5,1,3\n", *Y)[1]) == [2]


def test_a_portfolio_needs_no_target(forecast):
    summary, _, _ = forecast("cash,stock\n1,2\n1,0.5\n", "--loss", "portfolio")
    assert summary["uniform"]["total_loss"] == pytest.approx(-math.log(1.5 * 0.75))


def test_names_stay_text(forecast):
    _, rows, _ = forecast("=when,y,=a\n=1+1,1,2\n", *Y, "--time", "=when")
    assert rows == [{"'=when": "'=1+1", "y": "1", "forecast": "2", "weight:=a": "1"}]


def test_a_plugin_gives_a_loss(forecast):
    Path("mine.py").write_text(
        "import arena\nclass Cubic:\n    def value(self, x, y): return abs(x - y) ** 3\n"
        "@arena.hookimpl\ndef arena_losses(): return {'cubic': Cubic}\n"
    )
    summary, _, _ = forecast("y,a,b\n0,1,3\n", *Y, "--loss", "cubic", "--plugin", "mine.py")
    assert (summary["learners"][0]["score"], summary["best_mixture"]["score"]) == (8, 1)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("y,a\n1,2\n", (), "--target"),
        ("y,a,A\n1,2,3\n", Y, "one name"),
        ("y,a\n1,2\n0,3\n", (*Y, "--loss", "percentage"), "in.csv, row 3, expert a"),
        ("y,a:H,a:A\nD,.5,.5\n", (*Y, "--loss", "log"), "row 2, the outcome D is none"),
        ("y,a:H,a:A,b:H\nH,.5,.5,.5\n", (*Y, "--loss", "log"), "no column b:A"),
        ("y,a:H,a:A\nH,.5,.5\nH,.5,\n", (*Y, "--loss", "log"), "partly blank"),
        ("y,a:H,a:A\nH,.5,.5\n", Y, "choose norm or log"),
        ("y,a\n1,2\n", (*Y, "--state", "./in.csv"), "overwrite the input"),
        ("y,a\n1,2\n", (*Y, "--state", "out.csv"), "overwrite --state"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(forecast, table, options, message):
    assert message in forecast(table, *options, status=2)
    assert (Path("in.csv").read_text(), Path("out.csv").exists()) == (table, False)


def test_out_may_not_be_the_input_by_another_name(forecast):
    Path("in.csv").touch()
    Path("out.csv").hardlink_to("in.csv")  # on Windows, few users may make a symbolic link
    assert "overwrite the input" in forecast("y,a\n1,2\n", *Y, status=2)


HUB = """model_id,location,reference_date,horizon,target_end_date,output_type_id,value
a,06,2024-11-30,0,2024-11-30,0.10,52
b,06,2024-11-30,0,2024-11-30,0.10,58
a,06,2024-11-23,0,2024-11-23,0.10,50
b,06,2024-11-23,0,2024-11-23,0.10,60
"""


def test_a_hubs_files_need_only_the_target_and_the_keys_stay_as_written(arena_process, tmp_path):
    (tmp_path / "hub.csv").write_text(HUB)
    (tmp_path / "truth.csv").write_text("location,target_end_date,cases\n06,2024-11-23,49\n")
    command = "forecast", "hub.csv", "--outcomes", "truth.csv", "--target", "cases"
    done = arena_process(*command, "--learner", "ftl", "--out", "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "location,reference_date,target_end_date,horizon,output_type_id,cases,forecast,"
        "weight:a,weight:b",
        "06,2024-11-30,2024-11-30,0,0.10,,52,1,0",
        "06,2024-11-23,2024-11-23,0,0.10,49,55,0.5,0.5",
    ]
    assert "whose target_end_date is at most its reference_date" in done.stdout.splitlines()[1]
    assert "overwrite the input" in arena_process(*command, "--out", "truth.csv").stderr


def test_statsforecasts_layout_is_read_by_its_keys_and_does_not_look_ahead(shared, arena_process):
    done = arena_process("forecast", shared / "data" / "backtest.csv", *Y, "--learner", "mlpoly")
    assert (done.returncode, "1023.275" in done.stdout) == (0, True)


def shops(count):
    rows = [
        f"{shop:03},{day + 1},{day},{50.5 + day if day < 3 else ''},{50 + day},"
        f"{51 + day + shop / 50}"
        for shop in range(count)
        for day in range(4)
    ]
    return "\n".join(["unique_id,ds,cutoff,y,a,b", *rows])


def test_json_has_the_scores_of_each_series_and_the_forecasts_that_wait(forecast):
    summary, _, _ = forecast(shops(2), *Y, "--learner", "uniform", "--interval", "50")
    scores = dict.fromkeys(["uniform", "mean", "median"], pytest.approx(0.01))
    expected = {"unique_id": "001", "rounds": 3, **scores}
    assert {name: summary["by_series"][1][name] for name in expected} == expected
    assert summary["next"][0] == {
        "time": "4",
        "keys": {"unique_id": "000", "cutoff": "3", "ds": "4"},
        **dict.fromkeys(["forecast", "lower", "upper"], 53.5),
    }


def test_the_terminal_shows_the_ends_of_many_series(tmp_path, capsys):
    (tmp_path / "in.csv").write_text(shops(300))
    assert main(["forecast", str(tmp_path / "in.csv"), *Y, "--learner", "ftl"]) == 0
    printed = capsys.readouterr().out
    # Past shop 50 the mean errs by over 0.5, which is the error of `a`, whom ftl comes to follow.
    assert "Of 300 series that were scored, ftl beats the mean in 249" in printed
    assert "and 290 more" in printed
    assert len(printed.splitlines()) < 70


def test_parquet_keeps_the_types_of_its_keys(tmp_path, arena_process):
    import pandas as pd

    days = pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo", unit="us")
    frame = pd.DataFrame({"unique_id": 7, "ds": days, "y": 5.5, "a": 5.25, "b": 6.5})
    frame.to_parquet(tmp_path / "in.parquet")
    for _ in range(2):
        done = arena_process("forecast", "in.parquet", *Y, "--learner", "ftl", "--out", "o.parquet")
        assert done.returncode == 0, done.stderr
    joined = frame.merge(pd.read_parquet(tmp_path / "o.parquet"))
    assert joined["forecast"].tolist() == [5.875, 5.25, 5.25]


def test_an_output_is_replaced_whatever_its_weights_but_not_once_it_is_edited(forecast):
    for _ in range(2):
        _, rows, _ = forecast(shops(2), *Y, "--learner", "ridge", "--interval", "50")
    edited = "".join(f"note,{line}" for line in Path("out.csv").read_text().splitlines(True))
    Path("out.csv").write_text(edited)
    assert "has been edited" in forecast(shops(2), *Y, status=2)
    assert (len(rows), Path("out.csv").read_text()) == (8, edited)


def test_a_column_with_the_name_of_one_of_arenas_is_kept(forecast):
    _, rows, _ = forecast("forecast,a,b\n2.5,1,3\n", "--target", "forecast")
    assert (numbers(rows, "forecast (given)"), numbers(rows)) == ([2.5], [2])


def test_a_chart_of_a_late_series_has_its_regret(tmp_path):
    (tmp_path / "in.csv").write_text("y,a,b,c\n5,4,7,\n6,4,9,\n4,,2,3\n,6,9,8\n7,6,9,7\n")
    run = arena.combine(tmp_path / "in.csv", "y", learner="mlpoly", delay=1)
    drawn = run._result.excerpt({})
    game = arena.forecast(drawn.run.forecasts, drawn.run.outcomes, "mlpoly", delay=1)
    assert drawn.regrets == pytest.approx(game.regrets)


def test_a_chart_of_many_series_says_which_it_shows(forecast):
    assert "shows unique_id 000" in forecast(shops(2), *Y, "--plot", "chart.html")[2]


def test_a_large_file_gives_the_same_with_its_work_spread_over_threads(forecast, monkeypatch):
    numbers = np.random.default_rng(0).normal(50, 3, (40, 4)).round(2)
    text = "y,a,b,c\n" + "".join(",".join(map(str, row)) + "\n" for row in numbers)
    alone = forecast(text, *Y)
    monkeypatch.setattr("arena.forecasting.job._LARGE_FILE", 0)
    monkeypatch.setattr("arena.forecasting.once._CELLS_FOR_A_THREAD", 0)
    assert forecast(text, *Y) == alone
    assert alone[0]["best_mixture"]["total_loss"] < alone[0]["best_expert"]["total_loss"]
