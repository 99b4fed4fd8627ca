"""Which way to machine code the built-ins take, and first drafts of learners."""

import pytest

import arena
from arena.game.engine.options import Options
from arena.game.match import Match
from arena.game.settings.forecasts import ForecastSetting
from arena.players.registry import Registry
from arena_plugins.combiners import arena_learners as combiners
from arena_plugins.losses import arena_losses
from plugins.roster import LEARNERS

VARIANTS = [
    *("boa(eta=0.1)", "boa(scale_free=False)", "mlpoly(scale_free=False)", "ogd(anytime=True)"),
    "fixed-share(alpha=0)",
    *(f"{name}(prior=[1, 3])" for name in ("ewa", "ftpl", "boa", "squint", "coin-betting")),
]


def match(learner, adversary="bernoulli", experts=2, plugins=(), loss=None):
    registry = Registry(plugins)
    players = registry.player("learner", learner), registry.player("adversary", adversary)
    if loss is None:
        return Match(*players, experts, 40)
    setting = ForecastSetting(loss=registry.player("loss", loss), outcome_range=(0, 1))
    return Match(*players, experts, 40, setting=setting)


def is_traced(game, role):
    try:
        game.start(Options({"learner": False, "adversary": False, "loss": False, role: "trace"}))
    except arena.Forfeit as forfeit:
        if "cannot be compiled" not in str(forfeit):
            raise
        return False
    return True


def test_only_the_learners_whose_loops_depend_on_the_game_need_numba():
    untraced = {name for name in LEARNERS + VARIANTS if not is_traced(match(name), "learner")}
    assert untraced == {"cbce", "ons", "swap"}


def test_every_reacting_adversary_is_traced():
    reacting = {
        entry.name
        for entry in Registry().of_kind("adversary")
        if arena.is_compiled(entry.cls) and hasattr(entry.cls, "choose")
    }
    traced = {name for name in reacting if is_traced(match("uniform", name), "adversary")}
    assert traced == reacting >= {"greedy", "spare-lightest", "hit-heaviest", "split-half"}


def test_in_a_game_of_forecasts_only_ridge_needs_numba():
    games = {name: match(name, "contrarian", loss="square") for name in combiners()}
    assert {name for name, game in games.items() if not is_traced(game, "learner")} == {"ridge"}
    assert is_traced(games["auto"], "loss") and is_traced(games["auto"], "adversary")
    assert all(is_traced(match("uniform", "contrarian", loss=x), "loss") for x in arena_losses())


@pytest.mark.parametrize(
    "name",
    ["kt", "msmwc", "smallloss", "hedge", "tsallis", "tnewton", "dartboard", "ucb", "thompson"],
)
def test_nine_of_the_eleven_drafts_compile_and_play_their_plain_game(name, shared, tmp_path):
    original, swapped = shared / "drafts.py", tmp_path / "swapped.py"
    source = original.read_text("utf-8")
    source = source.replace("brentq(", "arena.find_root(").replace(", xtol=1e-14", "")
    swapped.write_text(source, "utf-8")
    plain = match(name, experts=4, plugins=[original]).play()
    native = match(name, experts=4, plugins=[swapped]).play(Options({"learner": True}))
    assert native.weights == pytest.approx(plain.weights, abs=1e-9)


@pytest.mark.parametrize("name", ["normalhedge", "adahedge", "ftpl"])
def test_numba_takes_a_formula_too_since_a_player_that_needs_numba_may_hold_one(name):
    through_numba = match(name, experts=3).play(Options({"learner": "numba"}))
    assert through_numba.weights == pytest.approx(match(name, experts=3).play().weights, abs=1e-12)
