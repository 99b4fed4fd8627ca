"""NumPy's median, and its reductions that skip NaN, in terms that a trace takes."""

import math
from typing import Any

import numpy as np

from arena.native.roots import repeat_until

__all__ = ["median", "nanmax", "nanmean", "nanmedian", "nanmin", "nansum"]


def nanmedian(values: np.ndarray) -> Any:
    """It halves the range that holds the two middle numbers, which needs no sorted copy."""
    numbers = np.asarray(values, float).ravel()
    count, highest, _ = _split(numbers, math.inf)
    lowest = np.where(np.isnan(numbers), math.inf, numbers).min()
    low, high = repeat_until(_halve, (lowest, highest), numbers, count)
    return np.where(count % 2 == 1, low, (low + high) / 2)


def median(values: np.ndarray) -> Any:
    return np.where(np.isnan(values).any(), math.nan, nanmedian(values))


def _split(numbers: np.ndarray, pivot: float) -> tuple[int, float, float]:
    """How many are at most the pivot, the largest of those, and the least of the others."""
    below = np.where(numbers <= pivot, numbers, -math.inf).max()
    above = np.where(numbers > pivot, numbers, math.inf).min()
    return (numbers <= pivot).sum(), below, above


def _halve(
    ends: tuple[float, float], numbers: np.ndarray, count: int
) -> tuple[bool, tuple[float, float]]:
    low, high = ends
    if not low < high:
        return True, ends
    middle = (low + high) / 2
    at_most, below, above = _split(numbers, middle if middle < high else low)
    if 2 * at_most == count:
        return True, (below, above)
    return False, ((low, below) if 2 * at_most > count else (above, high))


def nansum(values: np.ndarray, axis: int | None = None) -> Any:
    return np.where(np.isnan(values), 0, values).sum(axis)


def nanmean(values: np.ndarray, axis: int | None = None) -> Any:
    return nansum(values, axis) / (~np.isnan(values)).sum(axis)


def nanmin(values: np.ndarray, axis: int | None = None) -> Any:
    least = np.where(np.isnan(values), math.inf, values).min(axis)
    return np.where(np.isnan(values).all(axis), math.nan, least)


def nanmax(values: np.ndarray, axis: int | None = None) -> Any:
    return -nanmin(-values, axis)
