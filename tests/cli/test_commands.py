import csv
import json
import os
import shlex
import subprocess
import sys

import pytest

import arena
from arena.cli import main, output
from arena.cli.help import COMMANDS
from arena.cli.parsing import make_app
from arena.native import cache


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_bare_run_plays_the_lectures_and_show_gives_the_same_board(capsys):
    assert main(["run"]) == 0
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    assert main(["show", "runs/lectures"]) == 0
    assert capsys.readouterr().out == printed
    assert main(["show", "runs/lectures", "--cells", "--format", "csv"]) == 0
    cells = {tuple(row[:3]): row for row in csv.reader(capsys.readouterr().out.splitlines())}
    assert float(cells["ftl", "alternating", "2"][5]) == 1000 / 2 - 1 / 4
    assert {row.learner for row in arena.load("runs/lectures").leaderboard()[3:]} == {
        "ftl",
        "uniform",
    }


def test_flags_override_the_file_and_the_recorded_command_repeats_the_run(tmp_path):
    (tmp_path / "t.toml").write_text(
        'learners = ["ewa"]\nadversaries = ["bernoulli"]\nrounds = [9]'
    )
    flags = ["--rounds", "20,30", "--seeds=2", "--seed=3", "--loss-range", "-1,2"]
    assert main(["run", "t.toml", *flags]) == 0
    first = arena.load("runs/t")
    assert {game.rounds for game in first.games} == {20, 30}
    assert main([*shlex.split(first.command)[1:-1], "again"]) == 0
    assert arena.load("again").games == first.games


def test_play_prints_json_alone_whatever_a_plugin_prints(tmp_path, capsys):
    (tmp_path / "loud.py").write_text(
        "import arena\nprint('hello')\nclass Loud:\n"
        "    def choose(self, weights): print('move'); return [1, 0]\n"
        "@arena.hookimpl\ndef arena_adversaries(): return {'loud': Loud}"
    )
    assert main(["play", "ftl", "loud", "--plugin", "loud.py", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["regret"], printed["bound"], printed["against"]) == (0.5, None, "expert")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pley ewa greedy", "Did you mean play?"),
        ("play ewa", "ADVERSARY"),
        ("play ewa greedy --round 5", "--round"),
        ("play ewa greedy --rounds many", "many"),
        ("--verison", "Did you mean --version?"),
        ("play ewa greedy 100", "did not expect 100"),
        ("play ewa greedy --eta 0.1", "arena play --help"),
        ("play ewa greedy --rounds 2.5", "whole number"),
        ("play ewa greedy --rounds 1.000", "whole number"),
        ("run --seeds 1.5", "whole number"),
        ("attack ewa --experts 2.5", "whole number"),
        ("play hedge greedy", "Did you mean ewa?"),
        ("play my-own greedy", "add --plugin my_own.py"),
        ("play ewa wide.csv", "replay('wide.csv')"),
        ("list --plugin huge.py", "over 10 MB"),
        ("run my_own.py", "arena run --plugin my_own.py"),
        ("run --experts 2 10", "with commas"),
        ("run --learner ewa ftl", "--learner before each learner"),
        ("run --json --format csv", "not both"),
        ("show .", "Did you mean damaged?"),
        ("forecast wide.csv", "The columns of numbers are a, b."),
        ("play ewa greedy --rounds 0", "rounds must be from 1"),
        ("play ewa greedy --seed=-1", "seed must be from 0"),
        ("play ewa greedy --experts 1000000 --rounds 1000000", "GB of memory"),
        ("play ewa gready", "Did you mean greedy?"),
        ("play 'ewa(eta=-1)' greedy", "eta must be from 0 to inf"),
        ("play ewa replay", "needs a value for `file`"),
        ("play ewa 'replay(l.csv)'", "in quotes"),
        ("play ewa 'replay(\"l.csv\")'", "cannot read l.csv"),
        ("play ewa 'replay(\"wide.csv\")'", "row 3, column b: the loss 1.5 in round 2"),
        ("play ewa greedy --loss-range 1", "LOW,HIGH"),
        ("play ewa greedy --loss-range none", "known range"),
        ("play ewa greedy --against mixtures", "Did you mean mixture?"),
        ("play ewa greedy --plugin absent.py", "cannot read the plugin file absent.py"),
        ("play ewa greedy --plugin empty.toml", "registers no player"),
        ("run lecture", "Did you mean lectures?"),
        ("run absent.toml", "no tournament file absent.toml"),
        ("run empty.toml", "names no learners"),
        ("run typo.toml", "unknown key, roundz. Did you mean rounds?"),
        ("run broken.toml", "not valid TOML"),
        ("run --rounds 1,000", "whole numbers"),
        ("run --record all", '"full" or "summary"'),
        ("run --workers 0", "workers must be from 1"),
        ("run --format xls", "no format xls"),
        ("run --out empty.toml", "empty.toml"),
        ("show absent", "holds no run"),
        ("show damaged", "is damaged"),
    ],
)
def test_a_mistake_gets_a_short_message_and_status_2(line, message, tmp_path, capsys):
    (tmp_path / "damaged").mkdir()
    files = {"empty.toml": "", "typo.toml": "roundz = 3", "broken.toml": "learners = [ewa]"}
    files |= {"wide.csv": "a,b\n0,1\n0.5,1.5\n", "damaged/index.sqlite": "no database" * 50}
    for name, text in (files | {"my_own.py": ""}).items():
        (tmp_path / name).write_text(text)
    with (tmp_path / "huge.py").open("wb") as file:
        file.truncate(10**7 + 1)
    assert main(shlex.split(line)) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert message in err
    assert len(err[err.index("arena: ") :].splitlines()) <= 4


@pytest.mark.parametrize(
    ("line", "status"),
    [("list", 0), ("--help", 0), ("check boast.py --only bound --effort 0.01", 1)],
)
def test_a_reader_that_leaves_early_changes_no_status(line, status, tmp_path):
    (tmp_path / "boast.py").write_text(
        "import arena\nfrom arena_plugins.learners.ewa import Ewa\n"
        "class Boast(Ewa):\n    def bound(self, t): return 0.0\n"
        "@arena.hookimpl\ndef arena_learners(): return {'boast': Boast}"
    )
    command = [sys.executable, "-m", "arena", *line.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert all(note.startswith(b"Compiling") for note in process.stderr)
    assert process.returncode == status


def test_with_standard_error_closed_no_note_joins_the_results(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["play", "ewa", "gready"]) == 2
    sys.stderr.close()
    assert capsys.readouterr().out == ""


def test_compiling_is_not_called_once_when_the_cache_cannot_keep_it(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "folder", lambda: tmp_path / "file" / "cache")
    with output.compiling_shown(), cache.while_compiling("Ewa"):
        assert "Set ARENA_CACHE" in capsys.readouterr().err


def test_a_size_may_have_an_exponent_in_every_command(capsys):
    assert main(["play", "ewa", "greedy", "--rounds", "1.5e2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rounds"] == 150
    assert main(["run", "--learner", "ewa", "--adversary", "greedy", "--rounds", "1e1,2e1"]) == 0
    assert {game.rounds for game in arena.load("runs/tournament").games} == {10, 20}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_names_each_value_and_its_examples_parse(name, capsys):
    assert main(["help", name]) == 0
    page = capsys.readouterr().out
    assert page.startswith(f"Usage: arena {name}")
    assert not {"STR", "STR...", "INT", "FLOAT", "PATH", "PATH...", "[ARGS]"} & {*page.split()}
    for example in COMMANDS[name].examples:
        command, *_ = make_app().parse_args([name, *shlex.split(example)], exit_on_error=False)
        assert command.__module__ == f"arena.cli.{name}"


@pytest.mark.skipif(sys.platform != "linux", reason="even root cannot write in /proc")
@pytest.mark.parametrize(
    "line",
    [
        "play ewa greedy --plot /proc/x.svg",
        "theory leader --plot /proc/x.svg",
        "attack ewa --seconds 1000 --out /proc/x.csv",
        "forecast x.csv --target y --out /proc/x.csv",
        "forecast x.csv --target y --state /proc/x.json",
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_any_work(line, capsys):
    assert main(line.split()) == 2
    out, err = capsys.readouterr()
    assert not out and "cannot write /proc/x." in err


def test_an_ascii_terminal_gets_escapes_and_no_traceback():
    ascii = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "-m", "arena", "theory"], env=ascii, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"ln N / \u03b7" in done.stdout


@pytest.mark.parametrize("state", [[], ["--state", "state.json"]])
def test_forecast_replaces_its_own_output_but_no_other_table(state, tmp_path):
    table = "day,y,a,b\n1,1,2,3\n2,2,2,4\n"
    for name in ("today.csv", "history.csv"):
        (tmp_path / name).write_text(table)
    line = ["forecast", "today.csv", "--target", "y", *state, "--out"]
    assert main([*line, "history.csv"]) == 2
    assert (tmp_path / "history.csv").read_text() == table
    assert [main([*line, "mixed.csv"]) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "game",
    [
        ["replay('t.csv', columns=['a', 'b'])"],
        ["replay-forecasts('t.csv', target='y', columns=['a', 'b'])", "--loss", "square"],
    ],
)
def test_an_adversary_that_plays_a_file_says_how_it_read_it(game, tmp_path, capsys):
    (tmp_path / "t.csv").write_text("date,y,a,b,c\n2024-01-13,1,0,1,0\n2024-01-14,0,1,0.5,1\n")
    assert main(["play", "ftl", *game]) == 0
    out, err = capsys.readouterr()
    assert "2 experts, 2 rounds" in out
    assert "Took the time from column date." in err
