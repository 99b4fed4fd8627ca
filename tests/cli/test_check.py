import contextlib
import io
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
    text = Path("mine.py").read_text("utf-8")
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    Path("mine.py").write_text(text, "utf-8")


def test_a_failure_exits_1_with_a_line_that_replays_it(capsys):
    write("learner", ("return softmin", "return 2 * softmin"))
    assert main(["check", "mine.py", *QUICK]) == 1
    printed = capsys.readouterr().out
    assert "FAILED   legal" in printed
    assert "skipped  bound              fix legal first" in printed
    line = printed.partition("Replay it: ")[2].splitlines()[0]
    with pytest.raises(arena.Forfeit, match="its weights sum to 2"):
        eval(line)


UPDATE = "self.totals += losses"
UNCOMPILABLE = "self.totals += np.apply_along_axis(abs, 0, losses)"
LOOPING = "for i in range(len(losses)): self.totals[i] += losses[i]"
MARKED = "@attrs.define", "@arena.compiled\n@attrs.define"
DRAFTS = {
    "traced": [MARKED],
    "looping": [MARKED, (UPDATE, LOOPING)],
    "plain": [(UPDATE, UNCOMPILABLE)],
    "marked": [MARKED, (UPDATE, UNCOMPILABLE)],
    "hindsight": [("self.eta * t / 8", "self.totals.min()")],
}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """One command checks them all, since numba takes seconds to start in each worker."""
    with contextlib.chdir(tmp_path_factory.mktemp("drafts")):
        for name, edits in DRAFTS.items():
            write("learner", *edits)
            Path("mine.py").rename(f"{name}.py")
        files = [f"{name}.py" for name in DRAFTS]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert main(["check", *files, "--skip", "bound", *QUICK, "--json"]) == 1
    return dict(zip(DRAFTS, json.loads(printed.getvalue()), strict=True))


def test_a_plain_class_is_told_which_line_keeps_it_from_compiling(reports):
    assert reports["plain"]["status"] == "passed"
    reason, line = reports["plain"]["compiling"].splitlines()
    assert "@arena.compiled would not work: " in reason
    assert line.endswith(f": {UNCOMPILABLE}")


def test_a_class_is_told_which_way_it_compiles_and_what_keeps_it_from_a_trace(reports):
    assert reports["traced"]["status"] == reports["looping"]["status"] == "passed"
    assert reports["traced"]["compiling"].startswith("It compiles as a trace")
    way, reason, line = reports["looping"]["compiling"].splitlines()
    assert way.startswith("It compiles through numba. ")
    assert "a loop goes over the elements" in reason
    assert line.endswith(LOOPING)


def test_a_class_that_fails_another_check_is_still_told_its_way(reports):
    assert reports["hindsight"]["status"] == "failed"
    assert "It would then compile as a trace" in reports["hindsight"]["compiling"]


def test_a_marked_class_that_cannot_compile_fails_that_check_alone(reports):
    (failed,) = (check for check in reports["marked"]["checks"] if check["status"] == "failed")
    assert failed["check"] == "compiled"
    assert failed["detail"].endswith(f": {UNCOMPILABLE}")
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
