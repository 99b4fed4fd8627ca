"""Online learning with expert advice: play games, run tournaments, attack bounds, mix forecasts."""

import importlib
from typing import TYPE_CHECKING, Any

from arena import displays
from arena.errors import BadInput, Forfeit, Unfit

if TYPE_CHECKING:
    from arena import testing
    from arena.forecasting.batch import forecast
    from arena.forecasting.combine import combine
    from arena.forecasting.forecaster import Forecaster
    from arena.game.comparators.scorer import Scorer
    from arena.game.comparators.sweeps import sweep
    from arena.game.history import History
    from arena.game.play import play
    from arena.game.setting import Setting
    from arena.game.simulator import Simulator
    from arena.game.theorems.case import Case
    from arena.game.yardsticks import coin_regret, minimax_regret
    from arena.native.marks import compiled, is_compiled, vectorised
    from arena.native.roots import find_root, newton
    from arena.native.vectors import (
        Vector,
        dot,
        draw,
        largest,
        least,
        normalise,
        per_expert,
        softmin,
        softmin_among,
        total,
    )
    from arena.players.coins import fair_coins
    from arena.players.grids import grid
    from arena.players.hooks import hookimpl
    from arena.players.protocols import (
        Adversary,
        BanditLearner,
        Best,
        Combiner,
        Comparator,
        Dealer,
        ForecastDealer,
        ForecastingAdversary,
        Learner,
        Loss,
        Round,
    )
    from arena.players.theorems import theorem
    from arena.tables import Schema, read_table
    from arena.testing.attack import attack
    from arena.tournament.results import Results, load
    from arena.tournament.tournament import Tournament

# The names that players use. They all become globals as soon as one name is asked for, since a
# class's dependencies are looked up there. Till then a command can start its worker without NumPy.
_FOR_PLAYERS = (
    "native.marks",
    "native.roots",
    "native.vectors",
    "players.coins",
    "players.hooks",
    "players.protocols",
)
# Imported on first use, so that a plugin which imports arena pays for none of them.
_LAZY = {
    "Case": "game.theorems.case",
    "Forecaster": "forecasting.forecaster",
    "History": "game.history",
    "Results": "tournament.results",
    "Schema": "tables",
    "Scorer": "game.comparators.scorer",
    "Setting": "game.setting",
    "Simulator": "game.simulator",
    "Tournament": "tournament.tournament",
    "attack": "testing.attack",
    "coin_regret": "game.yardsticks",
    "combine": "forecasting.combine",
    "forecast": "forecasting.batch",
    "grid": "players.grids",
    "load": "tournament.results",
    "minimax_regret": "game.yardsticks",
    "play": "game.play",
    "read_table": "tables",
    "sweep": "game.comparators.sweeps",
    "theorem": "players.theorems",
}

displays.functions.update(
    forecast_summary="arena.report.forecasts:describe",
    forecast_chart="arena.report.charts:plot_forecast",
    run_chart="arena.report.charts.forecast:plot_run",
    history_chart="arena.report.charts:plot_history",
    results_chart="arena.report.charts:plot_results",
    sweep_chart="arena.report.charts.sweep:plot_sweep",
    settings_table="arena.report.settings_table:of_results",
    leaderboard="arena.report.leaderboards:export",
)

__all__ = [
    "Adversary",
    "BadInput",
    "BanditLearner",
    "Best",
    "Case",
    "Combiner",
    "Comparator",
    "Dealer",
    "ForecastDealer",
    "Forecaster",
    "ForecastingAdversary",
    "Forfeit",
    "History",
    "Learner",
    "Loss",
    "Results",
    "Round",
    "Schema",
    "Scorer",
    "Setting",
    "Simulator",
    "Tournament",
    "Unfit",
    "Vector",
    "attack",
    "coin_regret",
    "combine",
    "compiled",
    "dot",
    "draw",
    "fair_coins",
    "find_root",
    "forecast",
    "grid",
    "hookimpl",
    "is_compiled",
    "largest",
    "least",
    "load",
    "minimax_regret",
    "newton",
    "normalise",
    "per_expert",
    "play",
    "read_table",
    "softmin",
    "softmin_among",
    "sweep",
    "testing",
    "theorem",
    "total",
    "vectorised",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("arena.wording").version()
    if name not in __all__:
        raise AttributeError(f"arena has no {name!r}")
    if "compiled" not in globals():
        globals().update(_names_for_players())
    if name == "testing":
        return importlib.import_module("arena.testing")
    if name in _LAZY:
        return getattr(importlib.import_module(f"arena.{_LAZY[name]}"), name)
    return globals()[name]


def _names_for_players() -> dict[str, object]:
    modules = [importlib.import_module(f"arena.{module}") for module in _FOR_PLAYERS]
    names = set(__all__) - _LAZY.keys()
    return {name: vars(one)[name] for one in modules for name in names & vars(one).keys()}


def __dir__() -> list[str]:
    return __all__
