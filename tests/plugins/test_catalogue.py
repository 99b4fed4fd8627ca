import runpy
import tomllib
from pathlib import Path

import pytest

import arena
from arena.players.registry import Registry
from arena.players.specs import parse_spec
from arena.tournament.shipped import shipped_tournaments
from arena_plugins.adversaries import arena_adversaries
from arena_plugins.learners import arena_learners
from arena_plugins.losses import arena_losses

DOCS = Path(__file__).parents[2] / "docs"


def shipped(name):
    return tomllib.loads(shipped_tournaments()[name].read_text("utf-8"))


def test_the_catalogue_is_what_the_plugins_say():
    fresh = runpy.run_path(str(DOCS / "make_catalogue.py"))["catalogue"]()
    assert (DOCS / "catalogue.md").read_text("utf-8") == fresh, "run python docs/make_catalogue.py"
    for name in (*arena_learners(), *arena_adversaries(), *arena_losses()):
        assert f"\n### {name}\n" in fresh


def test_grand_has_everyone_who_needs_no_file_and_no_loss():
    classes = {entry.name: entry.cls for entry in Registry().of_kind("adversary")}
    linear = {
        name
        for name, cls in classes.items()
        if (hasattr(cls, "deal") or hasattr(cls, "choose")) and not hasattr(cls, "file")
    }
    assert set(shipped("grand")["learners"]) == set(arena_learners())
    assert {parse_spec(name).name for name in shipped("grand")["adversaries"]} == linear


@pytest.mark.parametrize("name", ["grand", "easy-data", "tracking", "bandits"])
def test_every_player_of_a_shipped_tournament_gets_to_play(name, tmp_path):
    keys = {**shipped(name), "experts": [2], "rounds": [12], "seeds": 1}
    keys["adversaries"] = [{"attack": "attack(games=30)"}.get(x, x) for x in keys["adversaries"]]
    games = arena.Tournament(**keys).run(out=tmp_path / "run", workers=1).games
    assert "forfeit" not in {game.status for game in games}
    assert {game.learner for game in games if game.status == "ok"} == set(keys["learners"])
    assert {game.adversary for game in games if game.status == "ok"} == set(keys["adversaries"])
