"""A comparator from outside the package works wherever a built-in one does."""

import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest

import arena
from arena.players.registry import Registry
from arena.tournament.roster import Roster
from arena.tournament.running.packing import pack
from samples import AGAINST_IT, FIRST_LOSES, ROUNDS, WORST, installed, regrets

LOSSES = [[1, 0]] * ROUNDS
PAID = ROUNDS / 2  # by `uniform`
RUN = ["run", "--learner=uniform", *AGAINST_IT, "--out=out", "--json"]


class Constant:
    def __init__(self, total: float = 5.0):
        self.total = total

    def best(self, history):
        return arena.Best(self.total)


def having(**members):
    return type("Odd", (Constant,), members)


@pytest.fixture
def files(write):
    write({"worst.py": WORST, "first.csv": FIRST_LOSES})


def test_a_history_takes_a_name_from_its_files_a_class_or_a_pair(files, tmp_path):
    plugins = [tmp_path / "worst.py"]
    history = arena.play("uniform", LOSSES, plugins=plugins)
    run = arena.forecast(LOSSES, [0] * ROUNDS, "uniform", "absolute", plugins=plugins)
    bounded = arena.play("ewa", LOSSES, plugins=plugins)
    plugins[0].unlink()
    assert history.regret_against("worst(2)") == run.regret_against("Worst(extra=2)") == -22
    assert history.best("worst").loss == ROUNDS
    assert history.regret_against(Constant) == PAID - 5
    assert history.regret_against((Constant, {"total": 1})) == PAID - 1
    assert bounded.bound_against("worst") == pytest.approx(math.sqrt(ROUNDS * math.log(2) / 2))
    assert bounded.bound_against(Constant) is None


def test_a_comparator_owns_its_regret_and_names_its_bound():
    class Promising:
        def predict(self):
            return [0.5, 0.5]

        def update(self, losses):
            pass

        def window_bound(self, t, width):
            return t + width

    odd = having(regret=lambda _, history: 7, covered_by=lambda _, setting: ("window_bound", 3))
    history = arena.play(Promising, LOSSES, loss_range=(0, 2))
    assert (history.regret_against(odd), history.bound_against(odd)) == (7, 2 * (ROUNDS + 3))


def test_a_scorer_applies_the_games_loss():
    scorer = arena.Scorer(arena.forecast([[0, 1]], [1]).setting)
    predictions, outcomes = np.array([1.0, 5.0]), np.array([0.0, 2.0])
    assert scorer.values(predictions, outcomes).tolist() == [1, 9]
    assert scorer.gradients(predictions, outcomes).tolist() == [2, 6]
    wanted = np.array([[True, False], [True, True]])
    forecasts = np.array([[1.0, np.nan], [5.0, 6.0]])
    assert scorer.losses(forecasts, outcomes, wanted).tolist() == [[1, 0], [9, 16]]
    with pytest.raises(ValueError, match="2 predictions have 1 outcomes"):
        scorer.values(predictions, outcomes[:1])


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [
        ("best", lambda history: 1 / 0, "failed in best: ZeroDivisionError"),
        ("best", lambda history: history.losses.fill(0), "failed in best: .*read-only"),
        ("best", lambda history: 3.0, "is 3.0, not an arena.Best or None"),
        ("best", lambda history: arena.Best(math.nan), "loss is nan, not a number"),
        ("best", lambda history: arena.Best("3"), "loss is '3', not a number"),
        ("best", lambda history: arena.Best(1, -1), "gap is -1"),
        ("best", lambda history: arena.Best(1, 0, np.ones(3)), "an array of 2 numbers"),
        ("regret", lambda history: [1], r"is \[1\], not a number or None"),
        ("covered_by", lambda setting: "bound", "is 'bound', not None or a tuple"),
    ],
)
def test_a_failure_or_nonsense_names_the_comparator(method, answer, message):
    history = arena.play("ewa", LOSSES)
    ask = history.bound_against if method == "covered_by" else history.regret_against
    with pytest.raises(arena.Forfeit, match=f"the comparator Odd .*{message}"):
        ask(having(**{method: lambda _, given: answer(given)}))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("mixtur", "Did you mean mixture"),
        ("shifting", r"write shifting\(switches=...\).$"),
        ("shifting(-1)", "a whole number of switches"),
        ("shifting(1.5)", "switches must be int"),
        ("swap(1)", "takes no parameters"),
        (dict, r"no comparator: it needs best\(self, history\)"),
    ],
)
def test_a_bad_name_or_class_is_bad_input(given, message):
    with pytest.raises(arena.BadInput, match=message):
        arena.play("ewa", LOSSES).regret_against(given)


def test_play_and_list_find_it_in_a_file(files, arena_process):
    game = "uniform", "replay('first.csv')", "--against=worst(2)", "--plugin=worst.py"
    assert "-22 against the worst expert plus 2" in arena_process("play", *game).stdout.replace(
        "−", "-"
    )
    listed = json.loads(arena_process("list", "--plugin=worst.py", "--json").stdout)["comparators"]
    assert {one["name"]: one["parameters"] for one in listed}["worst"] == ["extra"]
    assert "has only comparators" in arena_process("check", "worst.py").stderr


def test_a_run_follows_its_code_and_shows_without_it(files, arena_process, write, tmp_path):
    line = *RUN, "--against=worst(2)", "--plugin=worst.py"
    assert regrets(arena_process(*line)) == {"uniform": PAID - ROUNDS - 2}
    assert "Played 0 new games" in arena_process(*line).stderr
    write({"worst.py": WORST.replace("+ self.extra", "- self.extra")})
    assert regrets(arena_process(*line)) == {"uniform": PAID - ROUNDS + 2}
    again = arena_process("show", "out", "--against=worst(5)", "--plugin=worst.py", "--json")
    assert regrets(again) == {"uniform": PAID - ROUNDS + 5}
    (tmp_path / "worst.py").unlink()
    assert "regret against the worst expert plus 2" in arena_process("show", "out").stdout
    assert regrets(arena_process("show", "out", "--against=expert", "--json")) == {"uniform": PAID}


def test_a_run_finds_it_in_a_package(files, arena_process, write, tmp_path):
    write(installed("worst", WORST))
    path = os.pathsep.join([str(tmp_path / "site-packages"), os.getenv("PYTHONPATH", "")])
    (tmp_path / "worst.py").unlink()
    done = arena_process(*RUN, "--against=worst", env=os.environ | {"PYTHONPATH": path})
    assert regrets(done) == {"uniform": PAID - ROUNDS}


def test_a_tournament_takes_a_class(tmp_path):
    against = Constant, {"total": 1}
    results = arena.Tournament("uniform", "alternating", 2, 4, against=against).run(tmp_path, 1)
    (game,) = results.games
    assert game.regret == results.history(game).loss - 1
    assert "against=(Constant, {'total': 1})" in results.command
    assert arena.load(tmp_path).leaderboard(Constant).cells[0].regret == game.regret - 4


@pytest.mark.parametrize(
    ("body", "reason"),
    [("1 / 0", "ZeroDivisionError"), ("__import__('time').sleep(60)", "time_limit")],
)
def test_a_comparator_that_fails_in_a_tournament_takes_the_blame(body, reason, write, tmp_path):
    write({"worst.py": WORST.replace("return arena.Best", f"{body}; return arena.Best")})
    rules = {"against": "worst", "plugins": tmp_path / "worst.py", "time_limit": 0.5}
    (game,) = arena.Tournament("uniform", "alternating", 2, 4, **rules).run(tmp_path / "o", 1).games
    assert (game.status, game.blame) == ("forfeit", "comparator")
    assert reason in game.reason and "worst.py, line" in game.reason


def test_its_origin_keeps_workers_apart(files, tmp_path):
    file = str(tmp_path / "worst.py")
    roster = Roster.of(arena.Tournament("ewa", "greedy", against="worst", plugins=file))
    assert roster.origins_of("ewa", "greedy") == {file}
    assert pack(roster).origins["comparator", "worst"] == {file}


def test_every_spelling_has_one_label():
    spellings = "shifting(3)", "Shifting(Switches=3)", "regret-arena:shifting(3)"
    labels = {Registry().player("comparator", text).label for text in spellings}
    assert labels == {"shifting(switches=3)"}


def test_a_default_game_imports_no_solver():
    program = (
        "import sys, arena; history = arena.play('ewa', 'greedy'); history.bound;"
        "history.regret_against('expert'); print([m for m in sys.modules if '.solvers' in m"
        " and m.startswith('arena')])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
