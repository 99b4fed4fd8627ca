"""The best mixture and the best linear combination of forecasts, under any convex loss."""

import math
import warnings
from typing import Any

import numpy as np

from arena.errors import BadInput, Forfeit
from arena.game.comparators.names import Best
from arena.game.comparators.newton import descend
from arena.game.comparators.objective import Objective
from arena.game.comparators.tangents import refine
from arena.game.seats import lend
from arena.players.player import Player
from arena.wording import describe_error

MOST_EXPERTS = 2000  # the solvers take time N³


def best_combination(
    player: Player, forecasts: np.ndarray, outcomes: np.ndarray, leader: int, linear: bool = False
) -> Best | None:
    """None unless the loss is convex and scores a weighted mean. `leader` is the best expert."""
    loss = player.build(dimension=forecasts[0, 0].size)
    if player.has("combine") or not getattr(loss, "convex", True):
        return None
    if forecasts.shape[1] > MOST_EXPERTS:
        raise BadInput(
            f"arena finds the best combination of at most {MOST_EXPERTS:,} experts, not "
            f"{forecasts.shape[1]:,}. Measure regret against the best expert instead."
        )
    try:
        with np.errstate(all="ignore"):
            if linear and not _takes_any_forecast(loss, forecasts[0, 0], outcomes[0]):
                return None
            objective = Objective(loss, forecasts, outcomes)
            objective.offer(np.eye(1, objective.experts, leader)[0])
            mixture = _minimise(objective)
            best = _best_linear(objective, mixture) if linear else mixture
    except Exception as error:
        message = f"{player} failed on a combination of the forecasts: {describe_error(error)}"
        raise Forfeit(message, "loss") from error
    if best and best.gap > 1e-6 * abs(best.loss) + 1e4 * objective.noise:
        message = f"the best combination may lose up to {best.gap:.3g} less than the one found"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return best


def _minimise(objective: Objective) -> Best:
    uniform = np.full(objective.experts, 1 / objective.experts)
    if objective.offer(uniform) == math.inf and objective.least == math.inf:
        return Best(math.inf, weights=uniform)  # in some round, every expert lost infinitely
    # A total near 0 can be known only as well as rounding in the predictions allows.
    points = objective.mix(objective.weights)
    wobble = np.nansum(np.abs(objective.slopes(points) * points))
    objective.noise = 1e-14 * (np.abs(objective.values(points)).sum() + wobble)
    objective.prove(objective.least + _steepest(objective))
    for method in (descend, refine):
        if not objective.is_solved:
            method(objective)
    return Best(objective.least, objective.gap, objective.weights)


def _steepest(objective: Objective) -> float:
    gradient = objective.by_expert(objective.slopes(objective.mix(objective.weights)))
    return gradient.min() - gradient @ objective.weights


def _takes_any_forecast(loss: Any, forecast: np.ndarray, outcome: np.ndarray) -> bool:
    """A linear combination leaves any domain, such as the probabilities."""
    far = np.abs(forecast) + 1e6
    return not hasattr(loss, "accepts") or all(
        loss.accepts(lend(sign * far), lend(outcome)) for sign in (-1, 1)
    )


def _best_linear(inner: Objective, start: Best) -> Best | None:
    """The best mixture of the corners of a simplex that is so wide that the best lies well inside.

    By convexity nothing outside is then better. None if the loss falls without end.
    """
    assert start.weights is not None
    scales = np.linalg.norm(inner.matrix, axis=0)
    scales[scales == 0] = 1.0
    _, lengths, axes = np.linalg.svd(np.linalg.qr(inner.matrix / scales, "r"), full_matrices=False)
    kept = lengths > 1e-12 * lengths.max()
    if not kept.any():
        return start
    steps = (axes[kept] / scales).T / lengths[kept]  # each moves the predictions by a length of 1
    steps = np.column_stack([steps, np.zeros(inner.experts)])
    steps -= steps.mean(axis=1, keepdims=True)
    centre, reach = start.weights, 1e-2 * np.linalg.norm(inner.matrix, axis=0).min() or 1.0
    for _ in range(12):
        corners = centre[:, None] + reach * steps.shape[1] * steps
        forecasts = (inner.forecasts @ corners).transpose(0, 2, 1)
        shape = (inner.rounds, -1, *inner.shape)
        best = _minimise(Objective(inner.loss, forecasts.reshape(shape), inner.outcomes))
        assert best.weights is not None
        centre, reach = corners @ best.weights, 8 * reach
        if best.weights.min() > 0.1 / len(best.weights):
            return Best(best.loss, best.gap, centre)
    return None
