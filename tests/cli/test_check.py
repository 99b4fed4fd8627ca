import json
from pathlib import Path

import pytest

import arena
from arena.cli import main

QUICK = "--effort", "0.02"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(kind, *edits):
    main(["new", kind, "mine"])
    text = Path("mine.py").read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    Path("mine.py").write_text(text)


def test_a_failure_exits_1_with_a_line_that_replays_it(capsys):
    write("learner", ("return softmin", "return 2 * softmin"))
    assert main(["check", "mine.py", *QUICK]) == 1
    printed = capsys.readouterr().out
    assert "FAILED   legal" in printed
    assert "skipped  bound              fix legal first" in printed
    line = printed.partition("Replay it: ")[2].splitlines()[0]
    with pytest.raises(arena.Forfeit, match="its weights sum to 2"):
        eval(line)


UNCOMPILABLE = "self.totals += losses", "self.totals += np.apply_along_axis(abs, 0, losses)"


def test_a_plain_class_is_told_which_line_keeps_it_from_compiling(capsys):
    write("learner", UNCOMPILABLE)
    assert main(["check", "mine.py", "--skip", "bound", *QUICK]) == 0
    advice = capsys.readouterr().out.partition("@arena.compiled would not work: ")[2].strip()
    assert advice.endswith(f": {UNCOMPILABLE[1]}")
    assert len(advice.splitlines()) == 2


def test_a_class_is_told_which_way_it_compiles_and_what_keeps_it_from_a_trace(capsys):
    marked = "@attrs.define", "@arena.compiled\n@attrs.define"
    looping = "for i in range(len(losses)): self.totals[i] += losses[i]"
    write("learner", marked)
    assert main(["check", "mine.py", "--skip", "bound", *QUICK]) == 0
    assert "It compiles as a trace" in capsys.readouterr().out
    write("learner", marked, (UNCOMPILABLE[0], looping))
    assert main(["check", "mine.py", "--skip", "bound", *QUICK]) == 0
    advice = capsys.readouterr().out.partition("It compiles through numba. ")[2].splitlines()
    assert "a loop goes over the elements" in advice[1]
    assert advice[2].endswith(looping)


def test_a_marked_class_that_cannot_compile_fails_that_check_alone(capsys):
    write("learner", UNCOMPILABLE, ("@attrs.define", "@arena.compiled\n@attrs.define"))
    capsys.readouterr()
    assert main(["check", "mine.py", *QUICK, "--json"]) == 1
    (report,) = json.loads(capsys.readouterr().out)
    (failed,) = (check for check in report["checks"] if check["status"] == "failed")
    assert failed["check"] == "compiled"
    assert failed["detail"].endswith(f": {UNCOMPILABLE[1]}")
    assert len(failed["detail"].splitlines()) == 2


def test_a_player_that_needs_a_parameter_is_not_called_passed(capsys):
    write("loss", ("delta: float = 0.5", "delta: float"))
    assert main(["check", "mine.py", "square", "--only", "convex"]) == 2
    printed = capsys.readouterr()
    assert "mine was not checked: mine needs a value for `delta`" in printed.err
    assert "Loss square" in printed.out
    assert main(["check", "mine(delta=2)", "--plugin", "mine.py", "--only", "convex"]) == 0


def test_a_file_is_checked_even_if_its_player_has_a_built_ins_name(capsys):
    write("loss", ('"mine"', '"square"'), ("error**2 / 2", "error**2 / 3"))
    assert main(["check", "mine.py", "--only", "gradient"]) == 1
    assert "Loss mine:square (mine.py)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("def bound(", "def bounds("), "Did you mean bound(self, t)?"),
        (("arena_learners", "arena_learner"), "Did you mean arena_learners?"),
        (("def predict(self)", "def predict(self, t)"), "must be written predict(self)"),
        (("import math", "import math as"), "SyntaxError"),
    ],
)
def test_a_name_or_signature_that_arena_does_not_know_is_pointed_out(edit, message, capsys):
    write("learner", edit)
    assert main(["check", "mine.py"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a plugin file or a player"),
        (["adahegde"], "Did you mean adahedge?"),
        (["absent.py"], "cannot read the plugin file absent.py"),
        (["ewa", "--only", "legal", "--skip", "legal"], "leaves no check"),
        (["ewa", "--effort", "-1"], "effort must be above 0"),
    ],
)
def test_bad_input_exits_2(arguments, message, capsys):
    assert main(["check", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_checking_leaves_nothing_in_the_users_folder(arena_process):
    assert arena_process("check", "ftl", "--only", "legal", *QUICK).returncode == 0
    assert not list(Path().iterdir())
