"""Nothing that one player does may cost another's games."""

import json
import os
import shlex
import sys
import time
import warnings

import numpy as np
import pytest

import arena
from arena.players.player import stream

BAD_READ = "0xc0000005" if sys.platform == "win32" else "SIGSEGV"
MISDEEDS = {
    "raises": ("1 / 0", "ZeroDivisionError"),
    "cheats": ("move[0] = 1.75", "broke the rules"),
    "scribbles": ("given[0] = 0", "read-only"),
    "hangs": ("time.sleep(600)", "one move took over 1.5 s"),
    "exits": ("sys.exit(3)", "SystemExit"),
    "vanishes": ("os._exit(3)", "ended the process, with status 3"),
    "crashes": ("ctypes.c_int.from_address(8).value", BAD_READ),
}
HEAD = "import ctypes, os, sys, time\nimport numpy as np\nimport arena\n"
PLAYER = """
class {name}:
    def __init__(self): self.played, self.given = 0, None
    def update(self, losses): self.given = losses
    def predict(self): return self.move(self.given)
    def choose(self, weights): return self.move(weights)
    def move(self, given):
        self.played += 1
        move = np.array([0.5, 0.5])
        if self.played == 3:
            print("noise"); os.write(1, b"more noise")
            {misdeed}
        return move
"""


def plugin(hook):
    classes = "".join(PLAYER.format(name=n, misdeed=code) for n, (code, _) in MISDEEDS.items())
    names = ", ".join(f"'{name}': {name}" for name in MISDEEDS)
    return f"{HEAD}{classes}\n@arena.hookimpl\ndef {hook}(): return {{{names}}}\n"


@pytest.mark.parametrize(("role", "hook"), [("learner", "learners"), ("adversary", "adversaries")])
def test_each_misdeed_forfeits_that_game_alone(role, hook, tmp_path, arena_process):
    source = plugin(f"arena_{hook}")
    (tmp_path / "bad.py").write_text(source)
    roster = ["--learner", "ewa", "--adversary", "greedy", *(f"--{role}={n}" for n in MISDEEDS)]
    limits = ["--time-limit", 1.5, "--experts", 2, "--rounds", 50]
    done = arena_process("run", *roster, *limits, "--plugin", "bad.py", "--out", "out", "--json")
    assert done.returncode == 1, done.stderr
    setbacks = {setback[role]: setback for setback in json.loads(done.stdout)["setbacks"]}
    assert setbacks.keys() == MISDEEDS.keys()
    for name, (code, message) in MISDEEDS.items():
        reason, line = setbacks[name]["reason"], source[: source.index(code)].count("\n") + 1
        assert (setbacks[name]["blame"], setbacks[name]["status"]) == (role, "forfeit")
        assert reason.startswith(name) and "in round 3" in reason and message in reason
        assert name in ("cheats", "vanishes") or f"bad.py, line {line}" in reason
    (good,) = (game for game in arena.load(tmp_path / "out").games if game.status == "ok")
    assert good.regret == arena.play("ewa", "greedy", 2, 50).regret
    replayed = arena_process(*shlex.split(setbacks["cheats"]["replay"])[1:])
    assert replayed.returncode == 1
    assert setbacks["cheats"]["reason"] in replayed.stderr


@pytest.mark.parametrize(("role", "hook"), [("learner", "learners"), ("adversary", "adversaries")])
def test_too_much_memory_forfeits_that_game_alone(role, hook, write, arena_process):
    """Apart from the others, since fresh memory can take longer to fill than their time limit."""
    eats = PLAYER.format(name="eats", misdeed="[np.ones(10**7) for _ in range(50)]")
    write({"bad.py": f"{HEAD}{eats}\n@arena.hookimpl\ndef arena_{hook}(): return {{'eats': eats}}"})
    roster = ["--learner=ewa", "--adversary=greedy", f"--{role}=eats", "--plugin=bad.py"]
    done = arena_process("run", *roster, "--memory-limit=0.6", "--experts=2", "--json")
    (setback,) = json.loads(done.stdout)["setbacks"]
    assert (setback["blame"], setback["games"]) == (role, 1)
    assert setback["reason"].startswith("eats failed in round 3: it used over 0.6 GB of memory")
    assert "bad.py, line" in setback["reason"]


class Even:
    def predict(self):
        return [0.5, 0.5]

    def update(self, losses):
        pass


@arena.compiled
class SpinsNatively:
    def __init__(self):
        self.spin = 0.0

    def predict(self):
        while self.spin >= 0:
            self.spin = self.spin * 0.5 + 1
        return (0.5, 0.5)

    def update(self, losses):
        pass


class HangsAtBirth(Even):
    def __init__(self):
        time.sleep(600)


class Slow(Even):
    played = 0

    def update(self, losses):
        self.played += 1
        time.sleep(0.05 * (self.played > 32))  # the opening is played three times


def test_a_hang_costs_the_limit_once_for_all_seeds_and_slowness_costs_nothing(tmp_path):
    learners = [SpinsNatively, HangsAtBirth, "ftl"]
    tournament = arena.Tournament(learners, ["bernoulli"], 2, 20, seeds=6, time_limit=1)
    games = tournament.run(tmp_path).games
    assert [game.status for game in games] == ["forfeit"] * 12 + ["ok"] * 6
    assert [game.reason.startswith("not played") for game in games[:6]] == [False] + [True] * 5
    (slow,) = arena.Tournament([Slow], ["greedy"], 2, 60, time_limit=1).run(tmp_path).games
    assert slow.status == "ok"


class Stalls(Even):
    def __init__(self):
        self.pause = 0.6

    def update(self, losses):
        time.sleep(self.pause)
        self.pause = 0


def test_a_longer_limit_tries_a_timed_out_game_again(tmp_path):
    for limit, status in [(0.2, "forfeit"), (9, "ok")]:
        (game,) = arena.Tournament([Stalls], ["greedy"], 2, 2, time_limit=limit).run(tmp_path).games
        assert game.status == status


class SecretlyRandom(Even):
    def predict(self):
        import random

        return [share := random.random(), 1 - share]


def test_randomness_that_is_not_declared_forfeits(tmp_path):
    (game,) = arena.Tournament([SecretlyRandom], ["greedy"], 2, 10).run(tmp_path).games
    assert (game.status, game.blame) == ("forfeit", "learner")
    assert "`rng`" in game.reason


class Poisons(Even):
    """Harms whichever game comes after it in the same process."""

    def update(self, losses):
        import builtins

        builtins.poisoned = True


class Victim(Even):
    def update(self, losses):
        import builtins

        if hasattr(builtins, "poisoned"):
            os.abort()


def test_a_crash_that_an_earlier_game_caused_is_not_a_forfeit(tmp_path):
    results = arena.Tournament([Poisons, Victim], ["bernoulli"], 2, 5, seeds=2).run(tmp_path, 1)
    assert [game.status for game in results.games] == ["ok"] * 4


class Unlucky(Even):
    def __init__(self, rng):
        if rng.random() < 0.5:
            raise ValueError("bad luck")


class Undecided(Even):
    @property
    def needs_range(self):
        return 1 / 0


class Sizeless:
    @property
    def size(self):
        raise OSError("no such table")

    def choose(self, weights):
        return [0, 1]


def test_a_failure_in_a_constructor_or_property_costs_only_that_player(tmp_path):
    def is_lucky(seed):
        return stream(seed, "learner", "Unlucky", 2).random() >= 0.5

    master = next(master for master in range(99) if is_lucky(master * 10**9))
    tournament = arena.Tournament([Unlucky], ["greedy"], 2, 5, seeds=12, seed=master)
    games = tournament.run(tmp_path, 1).games
    assert [game.blame for game in games] == ["" if is_lucky(g.seed) else "learner" for g in games]
    assert {game.status for game in games} == {"ok", "forfeit"}
    tournament = arena.Tournament([Undecided, "ftl"], ["greedy", Sizeless], 2, 5, loss_range=None)
    games = tournament.run(tmp_path, 1).games
    assert [game.blame for game in games] == ["learner", "", "adversary", "adversary"]


class Aborts(Even):
    def update(self, losses):
        os.abort()


class Uncopyable(Even):
    def __init__(self):
        self.rates = (1 / t for t in range(1, 9))


def test_a_searching_adversary_is_not_blamed_for_its_copies_of_the_learner(tmp_path):
    tournament = arena.Tournament([Aborts, Uncopyable], ["rollout"], 2, 5, seeds=1)
    crashed, skipped = tournament.run(tmp_path, 1).games
    assert (crashed.status, crashed.blame, skipped.status) == ("forfeit", "learner", "skipped")
    assert "in update" in crashed.reason


class SlowDealer:
    def deal(self, count):
        time.sleep(0.03 * count * (count != 32))  # the rehearsed opening would only cost time
        return np.zeros((count, 2))


def test_a_slow_dealer_has_time_for_its_whole_block(tmp_path):
    (game,) = arena.Tournament([Even], [SlowDealer], 2, 50, time_limit=1).run(tmp_path, 1).games
    assert game.status == "ok"


class Strict(Even):
    def __init__(self):
        np.seterr(all="raise")
        warnings.simplefilter("error")


class Sloppy(Even):
    def update(self, losses):
        np.exp(-1000 * losses)
        warnings.warn("sloppy", stacklevel=1)


def test_one_players_strictness_does_not_reach_the_next(tmp_path):
    games = arena.Tournament([Sloppy, Strict], ["bernoulli"], 2, 5, seeds=2).run(tmp_path, 1).games
    assert [game.status for game in games] == ["ok"] * 4


class Needy(Even):
    def update(self, losses):
        import a_solver_to_install  # noqa: F401


def test_a_forfeit_for_a_missing_package_ends_once_it_is_installed(tmp_path, monkeypatch):
    (site := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(site)
    for status in ("forfeit", "ok"):
        (game,) = arena.Tournament([Needy], ["greedy"], 2, 5).run(tmp_path / "out", 1).games
        assert game.status == status
        (site / "a_solver_to_install.py").touch()


class SearchesForever:
    def __init__(self, learner):
        self.learner = learner

    def choose(self, weights):
        simulator = arena.Simulator(self.learner(), 2)
        while True:
            simulator.play([[0, 1]] * 50)


def test_a_search_that_never_ends_forfeits_the_adversary(tmp_path):
    (game,) = arena.Tournament(["ewa"], [SearchesForever], 2, 5, time_limit=0.5).run(tmp_path).games
    assert (game.status, game.blame) == ("forfeit", "adversary")
    assert "in round 1: it simulated for over 2.5 s" in game.reason
