"""Printed commands paste into the system's shells, and text survives its streams."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import arena
from arena import portability
from arena.game import commands

POWERSHELL = shutil.which("pwsh")
WORDS = [
    *("ewa(eta=0.1)", "replay('my losses.csv')", 'replay("it\'s.csv")', "--loss-range=-1.0,1.0"),
    *("C:\\my runs\\", "runs\\new", "\\\\server\\share", "a,b", "-x.y", "1e3", "@all", "#1", "~"),
    *("a&b", "a|b", "a>b", "a;b", "a^b", "{a}", "{U+0041}", "--%", "*.py", "η ± √2", "two\nlines"),
    *("%PATH%", "%PATH:~0,2%", "!PATH!", "top 10%", "$HOME", "$(exit)", "cost ($)", "$", "`n"),
    *('"&exit&"', "“;exit;”", "„|exit", "‘a’", "–dash"),
]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.fixture
def received(tmp_path, monkeypatch):
    """What a program is given, when a shell runs it with these quoted words."""
    (tmp_path / "echo.py").write_text(ECHO)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def run(quoted, powershell=None, before=""):
        line = f"{before}{Path(sys.executable).name} echo.py {' '.join(quoted)}"
        if not powershell:
            return json.loads(subprocess.check_output(line, shell=True))
        Path("line.ps1").write_text(line, "utf-8-sig")
        options = ["-NoProfile", "-ExecutionPolicy", "Bypass", "-File", "line.ps1"]
        return json.loads(subprocess.check_output([powershell, *options]))

    return run


def test_quoted_words_reach_the_program_whole_through_the_systems_shell(received):
    assert portability.command_arguments(received(map(portability.quote, WORDS))) == WORDS


@pytest.mark.skipif(not POWERSHELL, reason="needs PowerShell")
@pytest.mark.parametrize("passing", ["Legacy", "Standard"])  # version 5 knows only the first
def test_and_through_powershell(passing, received):
    before = f"$PSNativeCommandArgumentPassing = '{passing}'\n"
    words = received(map(portability.quote_for_windows, WORDS), POWERSHELL, before)
    assert [*map(portability.unescaped, words)] == WORDS


def test_an_ordinary_command_for_windows_has_no_escapes(monkeypatch):
    monkeypatch.setattr(commands, "IS_WINDOWS", True)
    monkeypatch.setattr(portability, "IS_WINDOWS", True)
    options = {"plugins": ["my code\\mine.py"], "loss": "pinball(0.9)", "name": "cost ($)"}
    assert commands.command_line(["play", "ewa", 'replay("a.csv")'], options, {}) == (
        """arena play ewa "replay('a.csv')" --plugin "my code\\mine.py" --loss "pinball(0.9)" """
        '--name "cost ($)"'
    )


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("η and console", "η and console"),
        ("Week 3: a/b?", "Week 3_ a_b_"),
        ("etc.", "etc_"),
        ("CON", "_CON"),
        ("nul.2024", "_nul.2024"),
    ],
)
def test_a_name_loses_only_what_windows_forbids(text, name, monkeypatch):
    monkeypatch.setattr(portability, "IS_WINDOWS", True)
    assert portability.as_file_name(text) == name
    monkeypatch.setattr(portability, "IS_WINDOWS", False)
    assert portability.as_file_name(text) == text


LABEL = "η ± 学 $x"


@pytest.mark.parametrize("encoding", ["", "cp1252"])
def test_a_pipe_gets_utf_8_unless_another_encoding_is_asked_for(encoding):
    program = "from arena.cli import main; main(['theory']); main(['run', '学'])"
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": encoding}
    command = [sys.executable, "-c", program.encode("ascii", "backslashreplace").decode()]
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert ("ln N / \\u03b7" if encoding else "ln N / η").encode() in done.stdout
    assert ("\\u5b66" if encoding else "学").encode() in done.stderr


def test_a_run_with_any_name_is_repeated_by_its_command_in_the_systems_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my losses.csv").write_text("a,b\n1,0\n0,1\n")
    adversary = 'replay("my losses.csv")'
    first = arena.Tournament({LABEL: "ftl"}, adversary, name="con: 1%").run(workers=1)
    line = f'"{sys.executable}" -m {first.command} --format csv'
    done = subprocess.run(line, shell=True, capture_output=True, encoding="utf-8", check=True)
    assert f",{LABEL}," in done.stdout
    assert "Played 0 new games" in done.stderr
    assert arena.load(first.folder).number == 1


# As Linux prints it. The regrets behind it are tested against their formulas elsewhere.
BOARD = """\
Learners, by regret against the best expert
rank  learner        worst         mean  bound used  worst against
----  --------  ----------  -----------  ----------  -------------
  =1  ewa       0.71 ±0.03   0.45 ±0.01         84%  bernoulli
  =1  adahedge  0.71 ±0.06   0.43 ±0.02         62%  bernoulli
   3  doubling        1.32   0.88 ±0.02         39%  greedy
   4  ftl            26.84  11.44 ±0.03           -  alternating
   5  uniform        26.86  13.48 ±0.03        100%  greedy
A score is regret divided by the range and by √(T ln N / 2). Lower is better.
± is a 95% interval over the seeds; = marks a tie that more seeds may break.

Scores by adversary, at the worst size
learner   alternating  bernoulli  greedy  spare-lightest
--------  -----------  ---------  ------  --------------
ewa              0.51       0.71    0.51            0.50
adahedge         0.71       0.71    0.04            0.69
doubling         1.15       0.73    1.32            1.19
ftl             26.84       0.75   13.43           13.43
uniform          0.01       0.65   26.86           26.86
"""


def test_every_system_prints_the_same_board(arena_process):
    adversaries = ("alternating", "bernoulli", "greedy", "spare-lightest")
    done = arena_process("run", *(f"--adversary={name}" for name in adversaries))
    assert done.stdout.startswith(BOARD)
