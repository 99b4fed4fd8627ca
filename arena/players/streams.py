"""The random numbers of many games, seeded in one step.

This repeats the arithmetic of NumPy's `SeedSequence` and `PCG64` on arrays. NumPy promises
never to change either.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

from arena.players.player import spawn_key

_POOL_WORDS = 4
_MULTIPLIER = 0x2360ED051FC65DA4_4385DF649FCCF645  # of PCG64's state, at each step
_LOW_HALF = 2**32 - 1


class Streams:
    """What `stream` gives for each of these seeds, which are below 2⁶⁴."""

    def __init__(self, seeds: np.ndarray, *names: object) -> None:
        self.seeds, self._key = np.asarray(seeds, np.uint64), spawn_key(names)
        self._words = _seeding_words(self.seeds, self._key)

    def __len__(self) -> int:
        return len(self.seeds)

    @functools.cached_property
    def states(self) -> np.ndarray:
        """A row for each seed: the high and low halves of PCG64's state, and of its increment."""
        start_high, start_low, high, low = self._words.T
        increment = high << 1 | low >> 63, low << 1 | 1
        state = _sum(_times_multiplier(*_sum((start_high, start_low), increment)), increment)
        return np.column_stack([*state, *increment])

    def generators(self) -> list[Generator]:
        pairs = zip(self.seeds.tolist(), self._words, strict=True)
        return [Generator(PCG64(_Hashed(seed, self._key, words))) for seed, words in pairs]


class _Hashed(ISpawnableSeedSequence):
    """Stands in for a seed sequence whose words for a PCG64 are known, and makes it if need be."""

    def __init__(self, seed: int, key: tuple[int, ...], words: np.ndarray) -> None:
        self.entropy, self.spawn_key, self._words = seed, key, words

    @functools.cached_property
    def _sequence(self) -> SeedSequence:
        return SeedSequence(self.entropy, spawn_key=self.spawn_key)

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        if n_words == _POOL_WORDS and dtype is np.uint64:
            return self._words.copy()
        return self._sequence.generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> list[Any]:
        return self._sequence.spawn(n_children)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sequence, name)

    def __reduce__(self) -> Any:
        return self._sequence.__reduce__()


def _seeding_words(seeds: np.ndarray, key: tuple[int, ...]) -> np.ndarray:
    """For each seed, `SeedSequence(seed, spawn_key=key).generate_state(4, np.uint64)`."""
    hashed = _hasher(0x43B0D7E5, 0x931E8875)
    low, high, zeros = seeds.astype(np.uint32), (seeds >> 32).astype(np.uint32), np.zeros(1, "u4")
    pool = [hashed(word) for word in (low, high, zeros, zeros)]
    for source, target in itertools.permutations(range(_POOL_WORDS), 2):
        pool[target] = _mixed(pool[target], hashed(pool[source]))
    for word in key:
        pool = [_mixed(own, hashed(zeros + word)) for own in pool]
    hashed = _hasher(0x8B51F9DD, 0x58F38DED)
    halves = np.column_stack([hashed(word) for word in 2 * pool])
    return halves.astype("<u4", copy=False).view("<u8").astype(np.uint64, copy=False)


def _hasher(first: int, factor: int) -> Callable[[np.ndarray], np.ndarray]:
    """Each call of it takes the next of a sequence of constants."""
    constants: Iterator[int] = (first * factor**power & _LOW_HALF for power in itertools.count())
    pairs = itertools.pairwise(constants)

    def hashed(words: np.ndarray) -> np.ndarray:
        constant, following = next(pairs)
        words = (words ^ constant) * following
        return words ^ words >> 16

    return hashed


def _mixed(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    words = own * 0xCA01F9DD - other * 0x4973F715
    return words ^ words >> 16


Wide = tuple[np.ndarray, np.ndarray]  # the high and low halves of numbers modulo 2¹²⁸


def _sum(one: Wide, other: Wide) -> Wide:
    low = one[1] + other[1]
    return one[0] + other[0] + (low < other[1]), low


def _times_multiplier(high: np.ndarray, low: np.ndarray) -> Wide:
    by_high, by_low = divmod(_MULTIPLIER, 2**64)
    (a, b), (c, d) = (low >> 32, low & _LOW_HALF), divmod(by_low, 2**32)
    middle = a * d + (b * d >> 32)
    carried = a * c + (middle >> 32) + (b * c + (middle & _LOW_HALF) >> 32)
    return carried + low * by_high + high * by_low, low * by_low
