"""mypy and arena hold a plugin to the same protocols."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import arena
from arena.players.contract import check_contract
from arena.players.registry import Registry

ROOT = Path(__file__).parents[2]
PREDICT = "def predict(self) -> V: ...\n    "
COMBINE = "def combine(self, forecasts: V) -> tuple[float, V]: ...\n    "
RIGHT = [
    ("Learner", PREDICT + "def update(self, mine: V) -> None: ..."),
    ("Learner", PREDICT + "def update(self, losses: V, weights: V) -> None: ..."),
    ("BanditLearner", PREDICT + "def observe(self, i: int, loss: float) -> None: ..."),
    ("BanditLearner", PREDICT + "def observe(self, i: int, x: float, weights: V) -> None: ..."),
    ("Combiner", COMBINE + "def learn(self, past: arena.Round) -> None: ..."),
    ("Adversary", "def choose(self, weights: V) -> V: ..."),
    ("Dealer", "def deal(self, count: int) -> V: ..."),
    ("ForecastingAdversary", "def advise(self) -> V: ...\n    def outcome(self, p: V) -> V: ..."),
    ("ForecastDealer", "def deal_forecasts(self, count: int) -> tuple[V, V]: ..."),
    ("Loss", "def value(self, prediction: float, outcome: float) -> float: ..."),
    ("Comparator", "def best(self, history: arena.History) -> arena.Best: ..."),
]
WRONG = [
    ("Learner", PREDICT + "def update(self, losses: V, played: V) -> None: ..."),
    ("Learner", "def update(self, losses: V) -> None: ..."),
    ("BanditLearner", PREDICT + "def observe(self, i: str, loss: float) -> None: ..."),
    ("Combiner", COMBINE + "def learn(self, outcome: float) -> None: ..."),
    ("Adversary", "def choose(self) -> V: ..."),
    ("Loss", "def value(self, prediction: float, outcome: float) -> str: ..."),
    ("Comparator", "def best(self, history: arena.History) -> float: ..."),
    ("Comparator", "def best(self, history: V) -> arena.Best: ..."),
]


def plugin(cases):
    classes = [
        f"class C{at}:\n    {body}\nc{at}: type[arena.{protocol}] = C{at}\n"
        for at, (protocol, body) in enumerate(cases)
    ]
    return "import arena\nfrom arena import Vector as V\n" + "".join(classes)


def test_mypy_passes_a_right_plugin_and_finds_each_fault_in_a_wrong_one(write, tmp_path):
    write({"right.py": plugin(RIGHT), "wrong.py": plugin(WRONG)})
    # The project's settings let it reuse the cache of `make lint`.
    command = [sys.executable, "-m", "mypy", tmp_path / "right.py", tmp_path / "wrong.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    errors = re.findall(
        r"(right|wrong)\.py:(\d+): error: .*\[(?!empty-body)[\w-]+\]$", done.stdout, re.M
    )
    lines = plugin(WRONG).splitlines()
    assigning = [("wrong", str(at)) for at, line in enumerate(lines, 1) if ": type[" in line]
    assert errors == assigning, done.stdout


class Plain:
    def predict(self):
        return [0.5, 0.5]

    def update(self, losses):
        pass


def test_each_documented_form_of_a_method_is_accepted():
    forms = {
        "update": lambda self, losses, weights: None,
        "add_expert": lambda self, total: None,
    }
    assert Registry().player("learner", type("Mine", (Plain,), forms)).has("add_expert")


def test_weights_must_be_a_name_that_arena_can_pass():
    mine = type("Mine", (Plain,), {"update": lambda self, losses, weights=None, /: None})
    with pytest.raises(arena.BadInput, match=r"must be written update\(self, losses\)"):
        check_contract(mine, "learner")


def test_a_protocols_empty_method_is_no_method():
    class Empty(arena.Loss):
        pass

    with pytest.raises(arena.BadInput, match=r"it needs value\(self, prediction, outcome\)"):
        check_contract(Empty, "loss")


def test_a_class_that_is_given_again_is_looked_at_again():
    mine = type("Mine", (Plain,), {})
    assert not Registry().player("learner", mine).has("bound")
    mine.bound = lambda self, t: t
    assert Registry().player("learner", mine).has("bound")
