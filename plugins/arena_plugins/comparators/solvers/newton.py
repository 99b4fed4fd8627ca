"""Newton's method on the simplex: a few steps find the best mixture under a smooth loss."""

import functools

import numpy as np

from arena import Vector
from arena_plugins.comparators.solvers.objective import Objective

_MOST_TO_PIVOT = 300  # experts. With more, a guess that fails costs more than the import.


def descend(objective: Objective) -> None:
    """Improve on uniform weights until they are proved best, or the loss shows kinks."""
    weights = np.full(objective.experts, 1 / objective.experts)
    total = objective.offer(weights)
    for _ in range(40):
        points = objective.mix(weights)
        gradient = objective.gradient(weights)
        gradient = gradient - gradient @ weights
        objective.prove(total + gradient.min())  # a convex function lies above its tangent
        if objective.is_solved:
            return
        curvature = functools.partial(_curvature, objective, points)
        if np.mean(curvature(slice(0, 400)).any(axis=(1, 2))) < 0.1:
            return
        hessian = objective.hessian(weights, curvature)
        if not (np.isfinite(hessian).all() and np.isfinite(gradient).all() and hessian.any()):
            return
        least = _least_by_pivoting(hessian, gradient, weights)
        if least is None:
            least = _least_of_quadratic(hessian, gradient, weights)
        move = least - weights
        for step in 0.5 ** np.arange(12):
            tried = objective.offer(weights + step * move)
            if tried <= total + 0.1 * step * (gradient @ move) + 0.01 * objective.tolerance:
                break
        else:
            return
        weights, total = weights + step * move, tried


def _curvature(objective: Objective, points: np.ndarray, rows: slice) -> np.ndarray:
    return objective.differences(objective.slopes, points[rows], rows, 1e-5)


def _least_by_pivoting(hessian: np.ndarray, gradient: Vector, weights: Vector) -> Vector | None:
    """Guess which experts have weight, and swap all that prove wrong. None if that does not settle.

    It mostly does, in far less time than SciPy takes to import.
    """
    if len(weights) > _MOST_TO_PIVOT:
        return None
    scale = np.abs(hessian.diagonal()).max()
    matrix, slopes = hessian / scale, (gradient - hessian @ weights) / scale
    is_used = np.ones(len(weights), bool)
    for _ in range(20):
        system = np.pad(matrix[np.ix_(is_used, is_used)], (0, 1), constant_values=1.0)
        system[-1, -1] = 0.0
        if not np.linalg.cond(system) < 1e8:
            return None
        *shares, level = np.linalg.solve(system, np.append(-slopes[is_used], 1.0))
        least = np.zeros(len(weights))
        least[is_used] = shares
        is_wrong = np.where(is_used, least, matrix @ least + slopes + level) < 0
        if not is_wrong.any():
            return least / least.sum()
        is_used ^= is_wrong
    return None


def _least_of_quadratic(hessian: np.ndarray, gradient: Vector, weights: Vector) -> Vector:
    """With H = RᵀR, it is the shortest vector in a convex hull: one non-negative least squares."""
    from scipy.optimize import nnls

    scales = np.sqrt(np.abs(hessian.diagonal()))
    scales = np.maximum(scales, 1e-9 * scales.max())
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2 / np.outer(scales, scales))
    roots = np.sqrt(np.maximum(values, 1e-12))
    factor = roots[:, None] * vectors.T * scales
    corners = factor - (factor @ weights - vectors.T @ (gradient / scales) / roots)[:, None]
    corners /= np.linalg.norm(corners, axis=0).min() or 1.0
    target = np.append(np.zeros(len(weights)), 1.0)
    try:
        found = nnls(np.vstack([corners, np.ones(len(weights))]), target, maxiter=30 * len(target))
    except RuntimeError:  # it did not converge, so the tangents must finish the job
        return weights
    return found[0] / found[0].sum()
