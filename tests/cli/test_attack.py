import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings

import arena
from arena.cli import main
from arena.cli.attacking import _save
from arena.players.registry import Registry
from arena.testing import loss_sequences

QUICK = "--seconds", "0.1"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_learner(old="", new=""):
    main(["new", "learner", "mine"])
    Path("mine.py").write_text(Path("mine.py").read_text("utf-8").replace(old, new), "utf-8")


def replay(printed):
    return shlex.split(printed.rpartition("Replay it: arena ")[2])


@pytest.mark.parametrize("learner", ["ewa(eta=0.3)", "adahedge", "exp3"])
def test_the_saved_losses_replay_to_exactly_the_same_regret(learner, capsys):
    assert main(["attack", learner, "--experts", "3", *QUICK, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert arena.play(learner, f"replay({found['file']!r})").regret == found["replay_regret"]
    assert (found["regret"] == found["replay_regret"]) == (learner != "exp3")


@settings(suppress_health_check=list(HealthCheck))
@given(loss_sequences())
@example(np.array([[0.125, 0.25], [0.375, 0.5], [0.5, 0.75]]))  # ends in what looks like totals
@example(np.array([[0, 1, 0.5], [1, 0.5, 0.75], [0, 0.25, 0.125]] * 9))  # one looks like a mean
@example(np.ones((1, 1)))
def test_any_losses_come_back_from_the_saved_file(losses):
    path = _save(Registry().player("learner", "ftl"), losses, None)
    np.testing.assert_array_equal(arena.play("ftl", f"replay('{path}')").losses, losses)
    path.unlink()


def test_a_broken_bound_exits_1_with_a_line_that_shows_it(capsys):
    write_learner("math.log(self.experts) / self.eta + ", "")
    assert main(["attack", "mine.py", *QUICK]) == 1
    printed = capsys.readouterr().out
    assert "BROKEN  after round" in printed
    assert main([*replay(printed), "--json"]) == 0
    replayed = json.loads(capsys.readouterr().out)
    assert replayed["regret"] > replayed["bound"]


def test_a_learner_without_a_bound_is_told_so(capsys):
    assert main(["attack", "ons", *QUICK]) == 0
    assert "bound   no bound\n" in capsys.readouterr().out


def test_a_forfeit_is_saved_so_that_it_can_be_replayed(capsys):
    write_learner("self.totals, self.eta)", "self.totals, self.eta) * (np.ptp(self.totals) < 3)")
    assert main(["attack", "mine", "--plugin", "mine.py", "--out", "it's here.csv"]) == 1
    printed = capsys.readouterr().err
    assert main(replay(printed)) == 1
    (verdict,) = (line for line in printed.splitlines() if "broke the rules" in line)
    assert verdict in capsys.readouterr().err


def test_no_file_is_overwritten(capsys):
    Path("attack-ewa.csv").write_text("mine")
    assert main(["attack", "ewa", *QUICK]) == 0
    assert "attack-ewa-2.csv" in capsys.readouterr().out
    assert main(["attack", "ewa", "--out", "attack-ewa.csv"]) == 2
    assert "will not overwrite" in capsys.readouterr().err
    assert Path("attack-ewa.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ewa", "--out", "nowhere/losses.csv"], "there is no folder nowhere"),
        (["ewa", "--out", "losses.xlsx"], "with .csv"),
        (["cover", "--experts", "3"], "does not fit this game"),
        (["median"], "it combines forecasts"),
        (["ewa", "--objective", "turnover"], "as FILE.py:FUNCTION"),
        (["ewa", "--theorem", "bound", "--against", "swap"], "give only one of"),
        (["greedy"], "greedy is no learner"),
    ],
)
def test_bad_input_exits_2_before_the_search_and_writes_nothing(arguments, message, capsys):
    assert main(["attack", *arguments, "--seconds", "1000"]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_each_broken_theorem_is_named_with_its_round_and_comparator_and_replays(arena_process):
    theorems = """
    @arena.theorem
    def none(self, case):
        return 0.0

    @arena.theorem(against="interval")
    def little(self, case):
        return 3.0

    def bound(self"""
    write_learner("\n    def bound(self", theorems)
    done = arena_process("attack", "mine.py", "--rounds=30", "--games=300")
    assert done.returncode == 1
    assert "BROKEN  after round 1 against expert " in done.stdout
    lines = [line for line in done.stdout.splitlines() if line.startswith("Replay it:")]
    for name, line in zip(("none", "little"), lines, strict=True):
        assert f"that {name} allows" in done.stdout
        assert f"{name} is BROKEN" in arena_process(*replay(line)).stdout


@pytest.mark.parametrize(
    ("aim", "most"), [(("--objective", "aims.py:paid"), 8), (("--against", "shifting(7)"), 4)]
)
def test_another_aim_is_maximised(aim, most, capsys):
    Path("aims.py").write_text("def paid(history):\n    return history.loss\n")
    assert main(["attack", "uniform", "--rounds=8", "--games=1000", "--json", *aim]) == 0
    assert json.loads(capsys.readouterr().out)["objective"] == most


def test_an_objective_that_fails_is_bad_input_and_no_fault_of_the_learner(capsys):
    Path("aims.py").write_text("def broken(history):\n    return 1 / 0\n")
    assert main(["attack", "ewa", "--objective", "aims.py:broken"]) == 2
    assert "the objective aims.py:broken failed: ZeroDivisionError" in capsys.readouterr().err
