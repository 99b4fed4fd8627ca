"""Each cause of a forfeit or a skip gets one message."""

import json
import re

import pytest

from arena.cli import main
from arena.report.causes import by_cause
from arena.tournament.store.records import GameRecord

PLUGIN = """
import arena

class Faulty:
    def __init__(self, experts): self.experts = experts
    def predict(self): raise ValueError("two") if self.experts == 2 else KeyError("ten")
    def update(self, losses): pass

@arena.hookimpl
def arena_learners(): return {"faulty": Faulty}
"""
LINE = "\n  mine.py, line 7: self.step()"


def sizes(reasons, status="forfeit"):
    games = [
        GameRecord("a", "x", 2, 100, seed, None, status, blame="learner", reason=reason)
        for seed, reason in enumerate(reasons)
    ]
    return [*map(len, by_cause(games))]


def test_two_faults_of_one_plugin_are_both_shown_with_their_replays(
    tmp_path, arena_process, monkeypatch, capsys
):
    (tmp_path / "faulty.py").write_text(PLUGIN)
    (tmp_path / "t.toml").write_text(
        'learners = ["faulty", "ftl"]\nadversaries = ["bernoulli"]\nplugins = ["faulty.py"]\n'
        "rounds = [10]\nseeds = 3\n"
    )
    text = arena_process("run", "t.toml", "--workers", 1).stderr
    monkeypatch.chdir(tmp_path)
    assert main(["show", "runs/t", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["setbacks"]
    assert [(entry["experts"], entry["games"]) for entry in listed] == [(2, 3), (10, 3)]
    assert main(["report", "runs/t", "--out", "t.html"]) == 0
    page = (tmp_path / "t.html").read_text("utf-8").partition('<section id="setbacks">')[2]
    page = re.sub(r"<[^>]*>", "", page)
    for entry, error in zip(listed, ["ValueError: two", "KeyError: "], strict=True):
        assert f"--experts {entry['experts']} " in entry["replay"]
        assert error in entry["reason"]
        for shown in (text, page):
            assert error in shown
            assert entry["replay"] in shown


@pytest.mark.parametrize("status", ["forfeit", "skipped"])
@pytest.mark.parametrize(
    "reason",
    [
        lambda n: f"a failed in round {n * 7:,}: ValueError: got {n / 7 - 9}{LINE}",
        lambda n: f"a failed in round 1: KeyError: '{n * 2654435761:x}'{LINE}",
        lambda n: f"a failed in round 1: TypeError: <A object at {n * 977:#x}>{LINE}",
        lambda n: (
            f"a broke the rules: its weight on expert {n} is {[-1e-9, 'nan', '-inf'][n % 3]}."
        ),
        lambda n: f"a broke the rules: it returned {n} number{'s' * (n != 1)} for 2 experts.",
        lambda n: f"a cannot take round {n}: the forecast is {[0.5] * (n % 5 + 1)}",
    ],
)
def test_a_thousand_seeds_of_one_cause_are_one_message(reason, status):
    assert sizes(map(reason, range(1000)), status) == [1000]


@pytest.mark.parametrize(
    "reasons",
    [
        [f"a failed: ValueError: empty{LINE}", f"a failed: ValueError: too full{LINE}"],
        [f"a failed: KeyError: 1{LINE}", f"a failed: KeyError: 1{LINE.replace('7', '9')}"],
        ["a broke the rules: its weights sum to 2", "a failed: the process died of SIGSEGV."],
    ],
)
def test_other_words_or_another_line_are_another_cause(reasons):
    assert sizes(reasons * 5) == [5, 5]
