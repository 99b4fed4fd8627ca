"""The best mixture and the best linear combination of forecasts, under any convex loss."""

import math
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from arena import Best, Scorer
from arena_plugins.comparators.solvers.newton import descend
from arena_plugins.comparators.solvers.objective import Objective
from arena_plugins.comparators.solvers.tangents import refine


def best_combination(
    scorer: Scorer, forecasts: np.ndarray, outcomes: np.ndarray, leader: int, linear: bool
) -> Best | None:
    """`leader` is the best expert."""
    # Threads gain little at these sizes, and are many times slower on a busy machine.
    with np.errstate(all="ignore"), threadpool_limits(1, "blas"):
        if linear and not _takes_any_forecast(scorer, forecasts[0, 0], outcomes[0]):
            return None
        objective = Objective(scorer, forecasts, outcomes, leader)
        mixture = _minimise(objective)
        best = _best_linear(objective, mixture) if linear else mixture
    if best and best.gap > 1e-6 * max(abs(best.loss), abs(mixture.loss)) + 1e4 * objective.noise:
        message = f"the best combination may lose up to {best.gap:.3g} less than the one found"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return best


def _minimise(objective: Objective, enough: float = 0.0) -> Best:
    uniform = np.full(objective.experts, 1 / objective.experts)
    if math.isfinite(objective.least):  # the leader's loss gives a scale if uniform fits perfectly
        enough += 1e-14 * abs(objective.least)
    if objective.offer(uniform) == math.inf and objective.least == math.inf:
        return Best(math.inf, weights=uniform)  # in some round, every expert lost infinitely
    # A total near 0 can be known only as well as rounding in the predictions allows.
    points = objective.mix(objective.weights)
    wobble = np.nansum(np.abs(objective.slopes(points) * points))
    objective.noise = 1e-14 * (np.abs(objective.values(points)).sum() + wobble) + enough
    objective.prove(objective.least + _steepest(objective))
    for method in (descend, refine):
        if not objective.is_solved:
            method(objective)
    return Best(objective.least, objective.gap, objective.weights)


def _steepest(objective: Objective) -> float:
    gradient = objective.gradient(objective.weights)
    return gradient.min() - gradient @ objective.weights


def _takes_any_forecast(scorer: Scorer, forecast: np.ndarray, outcome: np.ndarray) -> bool:
    """A linear combination leaves any domain, such as the probabilities."""
    far = np.abs(forecast) + 1e6
    return scorer.accepts(-far, outcome) and scorer.accepts(far, outcome)


def _best_linear(inner: Objective, start: Best) -> Best | None:
    """The best mixture of the corners of a simplex that is so wide that the best lies well inside.

    By convexity nothing outside is then better. None if the loss falls without end.
    """
    assert start.weights is not None
    matrix = inner.matrix + inner.base.reshape(-1, 1)
    scales = np.linalg.norm(matrix, axis=0)
    scales[scales == 0] = 1.0
    _, lengths, axes = np.linalg.svd(np.linalg.qr(matrix / scales, "r"), full_matrices=False)
    kept = lengths > 1e-12 * lengths.max()
    if not kept.any():
        return start
    steps = (axes[kept] / scales).T / lengths[kept]  # each moves the predictions by a length of 1
    steps = np.column_stack([steps, np.zeros(inner.experts)])
    steps = steps.shape[1] * (steps - steps.mean(axis=1, keepdims=True))
    moves = np.moveaxis((matrix @ steps).reshape(inner.rounds, *inner.shape, -1), -1, 1)
    centre, points = start.weights, inner.mix(start.weights).reshape(inner.rounds, 1, *inner.shape)
    disagreements = np.linalg.norm(matrix - points.reshape(-1, 1), axis=0)
    reach = np.median(disagreements) or 1e-6 * scales.min()
    for _ in range(20):
        # A perfect fit loses 0, so precision is measured against the best mixture's loss.
        corners = Objective(inner.scorer, points + reach * moves, inner.outcomes, 0)
        best = _minimise(corners, 1e-8 * abs(start.loss))
        assert best.weights is not None
        centre = centre + reach * steps @ best.weights
        if best.weights.min() > 0.1 / len(best.weights):
            is_better = best.loss < start.loss
            return Best(
                min(best.loss, start.loss), best.gap, centre if is_better else start.weights
            )
        points = points + reach * np.tensordot(best.weights, moves, (0, 1))[:, None]
        reach *= 8
    return None
