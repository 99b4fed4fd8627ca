"""Printed commands paste into the system's shells, and text survives its streams."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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


def test_quoted_words_reach_the_program_whole_through_the_systems_shell(received, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["arena", *received(map(portability.quote, WORDS))])
    assert portability.command_arguments() == WORDS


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
