import json

import pytest

import arena
from arena.players.registry import Registry
from samples import installed, regrets, with_path

GOOD = """
import arena

class Mine:
    "Always the {0} expert."
    def predict(self): return [{0} == 0, {0} == 1]
    def update(self, losses): pass

@arena.hookimpl
def arena_learners(): return {{"{1}": Mine}}
"""


def test_a_faulty_plugin_is_named_and_takes_no_other_with_it(write, tmp_path, arena_process):
    write(installed("broken", "import nothing_of_this_name"))
    write(installed("quitter", "raise SystemExit(5)"))
    write(installed("sound", GOOD.format(0, "first"), "1.2"))
    listed = arena_process("list", "--json", env=with_path(tmp_path / "site-packages"))
    learners = {entry["name"]: entry for entry in json.loads(listed.stdout)["learners"]}
    assert (learners["first"]["origin"], learners["first"]["version"]) == ("sound", "1.2")
    assert "ewa" in learners
    assert "(broken) failed to load: ModuleNotFoundError" in listed.stderr
    assert "(quitter) failed to load" in listed.stderr


def test_a_package_may_name_classes_that_load_when_they_are_used(write, tmp_path, arena_process):
    names = {"first": ".first:Mine", "second": "many.second:Mine", "absent": ".absent:Mine"}
    hook = f"import arena\n@arena.hookimpl\ndef arena_learners(): return {names}"
    write(installed("many", hook) | {"site-packages/many/first.py": GOOD.format(0, "unused")})
    write({"site-packages/many/second.py": GOOD.format(1, "unused").replace("update", "learn")})
    environment = with_path(tmp_path / "site-packages")
    run = ["run", "--adversary=alternating", "--experts=2", "--rounds=1", "--json"]
    done = arena_process(*run, "--learner=first", env=environment)
    assert regrets(done) == {"first": 0}  # the first round costs expert 0 nothing
    assert "failed" not in done.stderr
    done = arena_process(*run, "--learner=absent", env=environment)
    assert done.returncode == 2
    assert "the learner absent (many) failed to load: ModuleNotFoundError" in done.stderr
    write({"site-packages/many/absent.py": "RATE = 1 / 0"})
    misspelt = arena_process(*run, "--learner=firts", env=environment)
    assert "no learner is named firts. Did you mean first?" in misspelt.stderr
    listed = json.loads(arena_process("list", "--json", env=environment).stdout)
    assert {"first", "ewa"} < {entry["name"] for entry in listed["learners"]}
    assert [fault.split()[2] for fault in listed["faults"]] == ["second", "absent"]
    assert listed["faults"][1].endswith("absent.py, line 1: RATE = 1 / 0")


def test_two_that_claim_one_name_are_never_confused(tmp_path):
    files = [tmp_path / "one.py", tmp_path / "two.py"]
    for expert, file in enumerate(files):
        file.write_text(GOOD.format(expert, "Same_Name"))
    with pytest.raises(arena.BadInput, match="Write one:Same_Name or two:Same_Name"):
        arena.play("same-name", [[0, 1]], plugins=files)
    assert [arena.play(f"{f.stem}:same-name", [[0, 1]], plugins=files).loss for f in files] == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("arena_learners", "arena_learner", "Did you mean arena_learners?"),
        ("@arena.hookimpl", "", "needs the line @arena.hookimpl"),
        ("arena_learners()", "arena_learners(config)", "config"),
        ('{"mine": Mine}', "[Mine]", "must return a dictionary"),
        ('{"mine": Mine}', '{"mine": Mine()}', "as a name or a class"),
        ("def update(self, losses)", "def update(self)", r"written update\(self, losses\)"),
        ("def update", "def learn", "it needs predict"),
        (
            "def update",
            "def bounds(self, t): pass\n    def update",
            r"Did you mean bound\(self, t\)",
        ),
        ("class Mine:", "class Mine", "SyntaxError"),
    ],
)
def test_a_slip_in_a_plugin_file_is_named(old, new, message, tmp_path):
    (tmp_path / "mine.py").write_text(GOOD.format(0, "mine").replace(old, new))
    with pytest.raises(arena.BadInput, match=f"(?s)mine.py failed to load.*{message}"):
        Registry([tmp_path / "mine.py"])


def test_a_constructor_argument_that_arena_does_not_know_is_named():
    class Needy:
        def __init__(self, n_experts):
            pass

        def choose(self, weights):
            pass

    with pytest.raises(arena.BadInput, match=r"`n_experts`.*fills in only experts, rounds"):
        arena.play("ewa", Needy)
