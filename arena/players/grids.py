"""Several values in the place of one parameter, each of which a tournament plays."""

import itertools
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput

MOST_POINTS = 50_000


@attrs.frozen
class Grid:
    values: tuple[Any, ...]


def grid(*values: Any) -> Grid:
    """Give this in place of a parameter's value, and a tournament plays each of the values.

    Write `("ewa", {"eta": arena.grid(0.1, 0.3, 1)})`, or pass one list or array of the values.
    """
    if len(values) == 1:
        only = plain(values[0])
        if isinstance(only, Iterable) and not isinstance(only, str | dict):
            values = tuple(itertools.islice(only, MOST_POINTS + 1))
    if not 1 <= len(values) <= MOST_POINTS:
        raise BadInput(f"a grid needs from 1 to {MOST_POINTS:,} values")
    return Grid(tuple(map(plain, values)))


def plain(value: Any) -> Any:
    """NumPy's numbers become Python's."""
    is_number = isinstance(value, np.generic | np.ndarray) and value.ndim == 0
    return value.item() if is_number else value


def spaced(spacing: str, *arguments: Any) -> Grid:
    """`spacing` is "linspace" or "geomspace", and the values are exactly NumPy's."""
    match arguments:
        case (int() | float() as first, int() | float() as last, int() as points):
            if not 1 <= points <= MOST_POINTS:
                raise BadInput(f"a grid needs from 1 to {MOST_POINTS:,} values, not {points:,}")
            if not max(abs(first), abs(last)) < 1e300:
                raise BadInput(f"the ends of {spacing} must be finite")
            if spacing == "geomspace" and (min(first, last) <= 0 <= max(first, last)):
                raise BadInput("the ends of geomspace must be on one side of 0")
            return grid(getattr(np, spacing)(float(first), float(last), points))
    raise BadInput(f"write {spacing}(first, last, count), as in {spacing}(0.01, 1, 5)")
