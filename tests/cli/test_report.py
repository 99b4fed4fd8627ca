import html
import re
import shutil
import sqlite3

import pytest

import arena
from arena.cli import main

PLUGIN = """
import numpy as np
import arena

class First:
    def __init__(self, experts):
        self.weights = np.eye(experts)[0]
    def predict(self):
        return self.weights
    def update(self, losses):
        pass

@arena.hookimpl
def arena_learners():
    return {"first": First}
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Two runs in one folder: a plugin's summaries, and then games with no range."""
    folder = tmp_path_factory.mktemp("stored")
    (folder / "first.py").write_text(PLUGIN)
    sizes = {"experts": 2, "rounds": 30, "seeds": 4}
    arena.Tournament("first", "greedy", plugins=folder / "first.py", record="summary", **sizes).run(
        folder / "run", workers=1
    )
    arena.Tournament(["ftl", "adahedge"], "bernoulli", loss_range=None, **sizes).run(
        folder / "run", workers=1
    )
    return folder


@pytest.fixture
def report(stored, tmp_path, monkeypatch, capsys):
    """Run the command on a copy of the folder, and give the words of the page that it names."""
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        assert main(["report", "run", *arguments]) == 0
        page = (tmp_path / capsys.readouterr().out.strip()).read_text("utf-8")
        return html.unescape(
            re.sub("<.*?>", "", page.partition("<main>")[2].partition("</main>")[0])
        )

    return run


def test_a_run_with_no_range_is_reported_by_ranks_in_its_own_folder(report, tmp_path):
    words = report()
    assert "losses in no known range" in words
    assert "Blue marks the better ranks" in words
    assert (tmp_path / "run" / "report.html").stat().st_size < 1_200_000


def test_a_summary_is_reported_without_its_plugin_and_replayed_with_it(report):
    words = report("--run", "1")
    assert "Regret curves" in words
    assert "first against greedy is not shown" in words
    assert "first against greedy: 2 experts, 30 rounds" in report("--run=1", "--plugin=first.py")


def test_the_game_that_is_shown_can_be_chosen(report, tmp_path):
    assert "ftl against bernoulli: 2 experts" in report("--learner", "ftl", "--out", "mine.html")
    assert (tmp_path / "mine.html").is_file()


@pytest.mark.parametrize(("kept", "left"), [(1, 6), (0, 8)])
def test_an_unfinished_run_says_so(report, kept, left):
    with sqlite3.connect("run/index.sqlite") as index:
        index.execute("DELETE FROM batches WHERE seed >= ?", [kept])
    index.close()
    assert f"This run is unfinished, with {left} games to go" in report()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--out", "run/index.sqlite"], "end its name with .html"),
        (["run", "--out", "absent/a.html"], "there is no folder absent"),
        (["run", "--learner", "adahedg"], "Did you mean adahedge"),
        (["run", "--run", "3"], "holds 2 runs"),
        (["elsewhere"], "elsewhere"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_the_run_whole(report, capsys, arguments, message):
    assert main(["report", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert len(arena.load("run").games) == 8
