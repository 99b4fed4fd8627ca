"""The stretches of rounds on which a theorem is tried: all of them, or else a sample."""

import functools
from typing import NamedTuple

import numpy as np

_FEWEST_LENGTHS = 8


class Spans(NamedTuple):
    """Each is the rounds after `before`, up to and with `last`. The final one is the whole game."""

    before: np.ndarray
    last: np.ndarray
    is_sample: bool = False

    def only(self, row: int) -> "Spans":
        return Spans(self.before[row : row + 1], self.last[row : row + 1], self.is_sample)

    def repeated(self, games: int) -> "Spans":
        return Spans(np.tile(self.before, games), np.tile(self.last, games), self.is_sample)


def distinct(rounds: np.ndarray) -> np.ndarray:
    """In order, as `np.unique` has them, but without its import of `numpy.ma`."""
    ordered = np.sort(rounds)
    return ordered[np.diff(ordered, prepend=-1) > 0]


@functools.lru_cache(maxsize=4)
def from_the_start(rounds: int, most: int) -> Spans:
    """A sample is half evenly spaced, and half spaced by ratio so as to cover the opening."""
    if rounds <= most:
        last = np.arange(1, rounds + 1)
    else:
        half = max(most // 2, 1)
        both = np.r_[np.geomspace(rounds, 1, half), np.linspace(rounds, 1, half)]
        last = distinct(both.round().astype(int))
    return Spans(np.zeros_like(last), last, rounds > most)


@functools.lru_cache(maxsize=4)
def intervals(rounds: int, most: int) -> Spans:
    """A sample has intervals of all lengths, and the longer they are the further apart."""
    ends, lengths = np.arange(min(rounds, most) + 1), rounds
    if is_sample := rounds * (rounds + 1) // 2 > most:
        steps = min(rounds, max(most // (2 * _FEWEST_LENGTHS), 1))
        ends = np.linspace(0, rounds, steps + 1).round().astype(int)
        lengths = max(most // (2 * steps), _FEWEST_LENGTHS)
    steps = len(ends) - 1
    starts, stops = [], []
    stride, length = 1, 1
    while length < steps:
        start = np.append(np.arange(0, steps - length, stride), steps - length)
        starts.append(start)
        stops.append(start + length)
        if length >= lengths * stride:
            stride *= 2
        length += stride
    before, last = ends[np.hstack([*starts, 0])], ends[np.hstack([*stops, steps])]
    return Spans(before, last, is_sample)
