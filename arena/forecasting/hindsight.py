"""What the learners of one series are measured against. None of it depends on how they play."""

from typing import NamedTuple

import numpy as np

from arena.forecasting.backtest import Rounds
from arena.forecasting.method import Method
from arena.forecasting.mixer import is_blank
from arena.forecasting.scores import OWN_LOSS, ROUNDS, Baselines
from arena.forecasting.sorting import as_index
from arena.players.protocols import Best
from arena.players.registry import Registry
from arena.tables.sheet import ForecastTable


class Hindsight(NamedTuple):
    baselines: Baselines
    best_mixture: Best | str  # or why there is none

    @classmethod
    def of(cls, rounds: Rounds) -> "Hindsight":
        plan, keys, sheet = rounds.plan, rounds.keys, rounds.sheet
        has_outcome = ~is_blank(sheet.outcomes)
        baselines = Baselines.of(plan, keys, sheet, has_outcome)
        method = plan.methods(None if keys.levels is None else float(keys.levels[0]))[0]
        scored = int((has_outcome & ~is_blank(baselines.forecasts[0])).sum())
        return cls(baselines, best_mixture(method, sheet, baselines.experts[0], scored))


def own_weights(has_levels: bool) -> str:
    """Why several learners have no best mixture."""
    return f"each {'level' if has_levels else 'series'} has its own weights"


def best_mixture(
    method: Method, sheet: ForecastTable, experts: np.ndarray, rounds: int
) -> Best | str:
    """Of the experts that ever woke. `experts` has their sums over the sheet's scored `rounds`."""
    active = np.flatnonzero(experts[:, ROUNDS])
    if not rounds:
        return "no round has an outcome yet"
    if experts[active, ROUNDS].min() < rounds:
        return "the forecasts have gaps"
    mixture = Registry().player("comparator", "regret-arena:mixture").build()
    if len(active) > mixture.most_experts:
        return f"there are over {mixture.most_experts:,} experts"
    forecasts, outcomes = sheet.forecasts, sheet.outcomes
    if len(active) < len(experts):
        forecasts = forecasts[:, active]
    if rounds < len(outcomes):
        rows = as_index(np.flatnonzero(~(is_blank(outcomes) | is_blank(forecasts[:, 0]))))
        forecasts, outcomes = forecasts[rows], outcomes[rows]
    leader = int(experts[active, OWN_LOSS].argmin())
    best = mixture.best_of_forecasts(method.setting, forecasts, outcomes, leader)
    return best or "the loss is not a convex one of the mean"
