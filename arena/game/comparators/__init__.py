"""What regret is measured against."""

import math
from typing import TYPE_CHECKING

import numpy as np

from arena.game.comparators.names import Best, Comparator

if TYPE_CHECKING:
    from arena.game.history import History

__all__ = ["Best", "Comparator", "find_best", "regret_against"]


def regret_against(history: "History", comparator: Comparator) -> float | None:
    """None where the comparator is undefined, or where it and the learner both lose infinitely."""
    if comparator.name == "expert" or (comparator.name == "mixture" and not history.setting.loss):
        return history.regret
    best = find_best(history, comparator)
    regret = history.loss - best.loss if best else math.nan
    return None if math.isnan(regret) else regret


def find_best(history: "History", comparator: Comparator) -> Best | None:
    """The best comparator over the rounds that were scored, or None if there is no such thing."""
    from arena.game.comparators import sequences

    name, loss = comparator.name, history.setting.loss
    scored = ~np.isnan(history.paid)
    if not scored.any():
        return Best(0.0)
    rows = slice(None) if scored.all() else scored  # a slice copies nothing
    losses = history.losses[rows]
    if name == "swap":
        return sequences.best_swap(history.weights[rows], losses)
    if not loss or history.forecasts is None or history.outcomes is None:
        if name in ("expert", "mixture"):
            return sequences.best_expert(losses)
        return None if name == "linear" else sequences.best_sequence(losses, comparator.switches)

    forecasts = history.forecasts[rows]
    asleep = np.isnan(forecasts.reshape(*losses.shape, -1)[..., 0])
    present = ~asleep.all(axis=0)  # one who never forecast is no gap, and no rival
    if name == "expert":
        return sequences.best_expert(losses, present)
    if name == "per-round":
        return Best(float(losses.min(axis=1, where=~asleep, initial=math.inf).sum()))
    if not present.all():
        forecasts, losses, asleep = forecasts[:, present], losses[:, present], asleep[:, present]
    if asleep.any():
        return None
    if name == "shifting":
        return sequences.best_sequence(losses, comparator.switches)

    from arena.game.comparators.combinations import best_combination

    leader = int(losses.sum(axis=0).argmin())
    best = best_combination(loss, forecasts, history.outcomes[rows], leader, name == "linear")
    if best is None:
        return None
    weights = np.zeros(history.experts)
    weights[present] = best.weights
    return Best(best.loss, best.gap, weights)
