import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from arena.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", ["learner", "combiner", "adversary", "loss"])
def test_a_new_plugin_passes_and_plays_with_the_commands_that_it_prints(kind, capsys):
    assert main(["new", kind, "my-idea"]) == 0
    assert len(Path("my_idea.py").read_text("utf-8").splitlines()) < 40
    quick = {
        "check": ["--effort", "0.02"],
        "attack": ["--seconds", "0.1"],
        "run": ["--rounds", "5", "--experts", "2", "--seeds", "2", "--workers", "1"],
    }
    for line in capsys.readouterr().out.splitlines()[1:]:
        words = shlex.split(line)[1:]
        assert main([*words, *quick.get(words[0], [])]) == 0, line
    assert "@arena.compiled would work: put it above MyIdea" in capsys.readouterr().out


def test_a_new_package_has_an_entry_point_and_tests_that_pass():
    assert main(["new", "loss", "MyIdea", "--package"]) == 0
    project = tomllib.loads(Path("my-idea/pyproject.toml").read_text("utf-8"))["project"]
    assert project["entry-points"] == {"arena": {"my-idea": "my_idea"}}
    assert project["dependencies"] == []  # pip could not find arena on an index
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "my-idea"]
    assert "5 passed, 2 skipped" in subprocess.run(command, capture_output=True, text=True).stdout


def test_nothing_is_overwritten(capsys):
    Path("mine.py").write_text("my work")
    Path("mine").mkdir()
    for flags in ([], ["--package"]):
        assert main(["new", "learner", "mine", *flags]) == 2
        assert "will not overwrite" in capsys.readouterr().err
    assert Path("mine.py").read_text() == "my work"
    assert not list(Path("mine").iterdir())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("../up", "cannot be a name"),
        ("2fast", "cannot be a name"),
        ("two words", "cannot be a name"),
        ("Ada_Hedge", "already has the learner adahedge"),
        ("random", "Python already uses the name random"),
        ("lambda", "Python already uses the name lambda"),
        ("none", "Python already uses the name none"),
    ],
)
def test_a_name_that_would_not_work_is_refused(name, message, capsys):
    assert main(["new", "learner", name]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())
