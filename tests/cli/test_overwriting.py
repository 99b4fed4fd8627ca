"""A command replaces only a file that arena wrote, and says so before it does any work."""

import shutil
from pathlib import Path

import pytest

import arena
from arena.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
FORECAST = "forecast", "in.csv", "--target", "y"
OURS = "date,forecast,weight:a,weight:b\n2024-01-01,2,0.5,0.5\n"
THEIRS = {
    "people": "name,body weight: kg\nAnn,61\n",
    "blank-first-line": "\nname,age\nAnn,31\n",
    "same-names": "date,forecast,weight:kg\n2024-01-01,70,71.5\n",
    "same-names-no-rows": "date,forecast,weight:kg\n",
    "same-names-no-weights": "date,forecast,weight:kg\n2024-01-01,70,\n",
    "column-at-the-end": "date,forecast,weight:a,weight:b,note\n2024-01-01,2,0.5,0.5,cold\n",
    "column-in-front": "id,date,forecast,weight:a,weight:b\n7,2024-01-01,2,0.5,0.5\n",
    "column-inside": "date,forecast,actual,weight:a,weight:b\n2024-01-01,2,3,0.5,0.5\n",
    "column-with-no-name": OURS.replace("0.5\n", "0.5,cold\n"),
    "row-added": OURS + "Total,2,,\n",
    "not-a-log": "entry,gross weight: kg\n1,20\n",
}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("date,y,a,b\n2024-01-01,0,1,3\n2024-01-02,0,2,0\n")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.fixture
def refusal(tmp_path, arena_process):
    """The message of a command that must stop with nothing shown, written or changed."""

    def run(*arguments):
        before, done = files(tmp_path), arena_process(*arguments)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        assert files(tmp_path) == before
        return " ".join(done.stderr.split())

    return run


def test_a_table_of_the_users_is_not_replaced(tmp_path, refusal):
    (tmp_path / "people.csv").write_text(THEIRS["people"])
    assert "people.csv exists" in refusal(*FORECAST, "--out", "people.csv", "--plot", "a.svg")


@pytest.mark.parametrize("text", THEIRS.values(), ids=THEIRS)
def test_nor_is_one_that_looks_like_arenas(text, tmp_path, capsys):
    (tmp_path / "people.csv").write_text(text)
    assert main([*FORECAST, "--out", "people.csv"]) == 2
    assert "people.csv exists" in capsys.readouterr().err
    assert (tmp_path / "people.csv").read_text() == text


def test_a_new_job_replaces_no_table_of_the_users(tmp_path, refusal):
    (tmp_path / "people.csv").write_text(THEIRS["people"])
    assert "people.csv exists" in refusal(*FORECAST, "--state", "a.json", "--out", "people.csv")
    assert "not a forecaster's state" in refusal(*FORECAST, "--state", "people.csv")


def test_a_log_is_refused_to_a_run_with_no_state_before_it_draws(tmp_path, refusal):
    shutil.copy(FIXTURES / "output-1" / "log.csv", tmp_path)
    assert "is the log of a job" in refusal(*FORECAST, "--out", "log.csv", "--plot", "a.svg")


@pytest.mark.parametrize(
    "text",
    [
        (FIXTURES / "output-1" / "mixed.csv").read_text(),
        "",
        "\ufeff" + OURS.replace("\n", "\r\n"),
        '"a\nb","forecast","forecast:x","forecast:y","weight:c,d"\n1,x,0.6,0.4,1\n2,,,,\n',
    ],
    ids=["earlier-version", "empty", "saved-by-a-spreadsheet", "labels-and-a-silent-row"],
)
def test_arenas_own_table_is_replaced(text, tmp_path):
    (tmp_path / "out.csv").write_text(text, "utf-8")
    assert main([*FORECAST, "--out", "out.csv"]) == 0
    assert (tmp_path / "out.csv").read_text().startswith("date,y,forecast,weight:a,weight:b\n")


@pytest.mark.parametrize(
    "command",
    [FORECAST, ("play", "ewa", "greedy"), ("attack", "ewa"), ("theory", "leader")],
    ids=lambda command: command[0],
)
def test_a_picture_of_the_users_is_not_drawn_over(command, tmp_path, refusal):
    (tmp_path / "logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"></svg>')
    assert "logo.svg exists" in refusal(*command, "--plot", "logo.svg")


def test_a_report_replaces_a_report_and_no_other_page(tmp_path, refusal):
    arena.Tournament(["ewa"], ["greedy"], rounds=10).run(tmp_path / "run", workers=1)
    (tmp_path / "index.html").write_text("<!doctype html>\n<p>Mine</p>")
    assert "index.html exists" in refusal("report", "run", "--out", "index.html")
    assert [main(["report", "run"]) for _ in range(2)] == [0, 0]
