"""Sorting, numbering and searching rows by several columns of numbers, the first foremost."""

import itertools
from collections.abc import Iterator

import numpy as np


def sort_order(*columns: np.ndarray | None) -> np.ndarray:
    """A stable order. Most tables are sorted by their last columns already, which saves work."""
    given = [column for column in columns if column is not None]
    if _is_sorted(given):
        return np.arange(len(given[0]))
    order = np.argsort(given[0], kind="stable")
    if _is_sorted([column[order] for column in given]):
        return order
    return np.lexsort(given[::-1])


def sort_index(*columns: np.ndarray | None) -> np.ndarray | slice:
    """The same, but a slice if the rows are sorted, since that takes no memory."""
    is_sorted = _is_sorted([column for column in columns if column is not None])
    return slice(None) if is_sorted else sort_order(*columns)


def _is_sorted(columns: list[np.ndarray]) -> bool:
    undecided = np.ones(max(len(columns[0]) - 1, 0), bool)
    for column in columns:
        if (undecided & (column[1:] < column[:-1])).any():
            return False
        undecided &= column[1:] == column[:-1]
    return True


def starts_of_runs(*columns: np.ndarray) -> np.ndarray:
    """Whether each row differs from the one before it."""
    starts = np.zeros(len(columns[0]), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def bounds_of_runs(*columns: np.ndarray) -> np.ndarray:
    """Where each run of equal rows starts, and then where the last one ends."""
    return np.append(np.flatnonzero(starts_of_runs(*columns)), len(columns[0]))


def in_parts(
    order: np.ndarray | slice, bounds: np.ndarray, rows: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Cut a `sort_index` at some of its bounds, into parts of about so many rows, with theirs."""
    cuts = bounds_of_runs(bounds[:-1] // max(rows, 1))
    for first, last in itertools.pairwise(cuts):
        start, end = bounds[first], bounds[last]
        part = np.arange(start, end) if isinstance(order, slice) else order[start:end]
        yield part, bounds[first : last + 1] - start


def as_index(rows: np.ndarray) -> np.ndarray | slice:
    """A slice if the rows are in a run, since that takes no copy."""
    is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all()
    return slice(rows[0], rows[-1] + 1) if is_run else rows


def group_numbers(*columns: np.ndarray | None) -> np.ndarray:
    """Number the different rows from 0, in sorted order."""
    order = sort_order(*columns)
    starts = starts_of_runs(*(column[order] for column in columns if column is not None))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(starts) - 1
    return numbers


def first_reaching(
    groups: np.ndarray, values: np.ndarray, asked_groups: np.ndarray, asked: np.ndarray
) -> np.ndarray:
    """For each question, the first row of its group whose value is at least that, or the next row.

    `groups` must be sorted, and `values` need not be.
    """
    distinct = np.unique(values)
    stride = np.int64(len(distinct) + 1)  # the groups may have fewer bits
    reached = np.maximum.accumulate(groups * stride + np.searchsorted(distinct, values))
    return np.searchsorted(reached, asked_groups * stride + np.searchsorted(distinct, asked))
