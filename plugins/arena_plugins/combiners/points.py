"""Arithmetic on forecasts, each of which is a number or a vector. NaN is a sleeper's."""

from typing import Any

import numpy as np

from arena import Vector


def are_awake(forecasts: np.ndarray) -> np.ndarray:
    return ~np.isnan(forecasts if forecasts.ndim == 1 else forecasts[:, 0])


def distances(points: np.ndarray, point: Any) -> Vector:
    """From each of the points: the largest difference in any coordinate."""
    differences = np.abs(points - point)
    return differences if points.ndim == 1 else differences.max(axis=1)


def only(chosen: np.ndarray, points: np.ndarray, otherwise: float) -> np.ndarray:
    return np.where(chosen if points.ndim == 1 else chosen[:, None], points, otherwise)


def extremes(points: np.ndarray, chosen: np.ndarray) -> tuple[Any, Any]:
    """The least and the largest of the chosen points, in each coordinate."""
    return only(chosen, points, np.inf).min(axis=0), only(chosen, points, -np.inf).max(axis=0)


def mix(weights: Vector, points: np.ndarray, chosen: np.ndarray) -> Any:
    """The weighted mean of the chosen points. Rounding never takes it outside them."""
    return np.clip(weights @ only(chosen, points, 0.0), *extremes(points, chosen))
