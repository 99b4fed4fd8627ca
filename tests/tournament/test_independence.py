"""A player plays as it would alone, whoever else is entered."""

import os
import sys
import types

import pytest

import arena
from samples import AGAINST_IT, FIRST_LOSES, ROUNDS, fixed, installed, regrets

AT_THE_TOP = "helpers.SHARE", "import helpers"
IN_A_MOVE = "late()", "def late():\n    from helpers import SHARE\n    return SHARE"
# Each way of importing has a module of its own, so that none of them hides another's fault.
IN_EVERY_WAY = (
    "np.mean([first.SHARE, late(), importlib.import_module('kit.rates').SHARE, tools.late(), "
    "deep.SHARE])",
    "sys.path.insert(0, str(Path(__file__).parent / 'lib'))\n"
    f"import deep, first, tools\n{IN_A_MOVE[1]}",
)


def two_plugins(way):
    files = {"first.csv": FIRST_LOSES}
    for folder, name, share in [("a", "one", 0.25), ("b", "two", 0.5)]:
        files[f"{folder}/{name}.py"] = fixed(*way, name=name)
        files[f"{folder}/tools.py"] = "def late():\n    import last\n    return last.SHARE"
        for module in ("first", "helpers", "last", "kit/__init__", "kit/rates", "lib/deep"):
            files[f"{folder}/{module}.py"] = f"SHARE = {share}"
    return files


def test_two_plugins_each_have_their_own_helpers(write, tmp_path, arena_process):
    write(two_plugins(IN_EVERY_WAY))
    flags = ["--plugin=a/one.py", "--plugin=b/two.py", "--learner=one", "--learner=two"]
    assert regrets(arena_process("run", *flags, *AGAINST_IT, "--json")) == {"one": 10, "two": 20}
    files = [tmp_path / "a/one.py", tmp_path / "b/two.py"]
    played = [arena.play(name, [[1, 0]], plugins=files).regret for name in ["one", "two"] * 2]
    assert played == [0.25, 0.5] * 2


def test_opponents_in_one_game_each_have_their_own_helpers(write, tmp_path):
    adversary = """import arena
class Charges:
    def choose(self, weights):
        import helpers
        return [helpers.SHARE, 0]
@arena.hookimpl
def arena_adversaries(): return {"charges": Charges}"""
    write(two_plugins(IN_A_MOVE) | {"b/charges.py": adversary})
    files = [tmp_path / "a/one.py", tmp_path / "b/charges.py"]
    tournament = arena.Tournament(["one"], ["charges"], 2, 8, plugins=files)
    assert tournament.run(tmp_path / "out", 1).games[0].regret == 8 * 0.25 * 0.5
    assert arena.play("one", "charges", 2, 8, plugins=files).regret == 8 * 0.25 * 0.5


def test_a_helper_is_neither_borrowed_from_another_plugin_nor_from_the_user(
    write, tmp_path, monkeypatch
):
    write(two_plugins(AT_THE_TOP) | {"c/three.py": fixed(*AT_THE_TOP)})
    with pytest.raises(arena.BadInput, match="No module named 'helpers'"):
        arena.play("fixed", [[1, 0]], plugins=[tmp_path / "a/one.py", tmp_path / "c/three.py"])
    monkeypatch.setitem(sys.modules, "helpers", own := types.ModuleType("helpers"))
    assert arena.play("two", [[1, 0]], plugins=[tmp_path / "b/two.py"]).regret == 0.5
    assert sys.modules["helpers"] is own


def test_plugins_that_set_up_one_helper_differently_do_not_share_it(write, tmp_path):
    write({"helpers.py": "SHARE = 0"})
    for name, share in [("one", 0.25), ("two", 0.5)]:
        top = f"import helpers\nhelpers.SHARE = {share}"
        write({f"{name}.py": fixed("helpers.SHARE", top, name=name)})
    files = [tmp_path / "one.py", tmp_path / "two.py"]
    assert arena.play("one", [[1, 0]], plugins=files).regret == 0.25


def test_what_one_plugin_does_to_its_process_reaches_no_other(write, arena_process):
    meddler = fixed(
        "np.exp(0)", "np.exp = lambda x: 0.25\nos.environ['SHARE'] = '0'", name="meddler"
    )
    victim = fixed("np.exp(0) * float(os.getenv('SHARE', 1))")
    write({"first.csv": FIRST_LOSES, "meddler.py": meddler, "mine.py": victim})
    flags = ["--plugin=meddler.py", "--plugin=mine.py", "--learner=meddler", "--learner=fixed"]
    done = arena_process("run", *flags, *AGAINST_IT, "--workers=1", "--json")
    assert regrets(done) == {"meddler": ROUNDS / 4, "fixed": ROUNDS}


REMEMBERS = fixed(
    "self.share",
    parameters=", share",
    setup="self.share = Fixed.first = getattr(Fixed, 'first', share)",
)


@pytest.mark.parametrize("is_installed", [False, True])
def test_two_entrants_of_one_class_share_no_state(is_installed, write, arena_process, tmp_path):
    write({"first.csv": FIRST_LOSES, "mine.py": REMEMBERS} | installed("fixed", REMEMBERS))
    flags = ["--learner=fixed(0.25)", "--learner=fixed(0.5)", "--workers=1", "--json"]
    environment = dict(os.environ)
    if is_installed:
        path = [str(tmp_path / "site-packages"), *filter(None, [os.getenv("PYTHONPATH")])]
        environment["PYTHONPATH"] = os.pathsep.join(path)
    else:
        flags.append("--plugin=mine.py")
    done = arena_process("run", *flags, *AGAINST_IT, env=environment)
    assert regrets(done) == {"fixed(0.25)": 10, "fixed(0.5)": 20}


def test_that_holds_for_a_class_given_in_python_which_its_opponent_still_knows(tmp_path):
    class Remembers:
        def __init__(self, share):
            self.share = Remembers.first = getattr(Remembers, "first", share)

        def predict(self):
            return [self.share, 1 - self.share]

        def update(self, losses):
            pass

    class Knows:
        def __init__(self, learner):
            self.loss = float(isinstance(learner(), Remembers))

        def choose(self, weights):
            return [self.loss, 0]

    learners = [(Remembers, {"share": share}) for share in (0.25, 0.5)]
    games = arena.Tournament(learners, [Knows], 2, 4).run(tmp_path, workers=1).games
    assert [game.regret for game in games] == [1, 2]
