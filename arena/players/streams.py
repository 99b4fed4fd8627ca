"""The random numbers of many games, seeded in one step.

This repeats the arithmetic of NumPy's `SeedSequence` on arrays of seeds.
"""

import functools
import itertools
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

from arena.players.player import spawn_key

_POOL_WORDS = 4
_OTHERS = [np.delete(np.arange(_POOL_WORDS), word) for word in range(_POOL_WORDS)]
_HALVES = 8  # of the words that a PCG64 takes


class Streams:
    """What `stream` gives for each of these seeds, which are below 2⁶⁴."""

    def __init__(self, seeds: np.ndarray, *names: object) -> None:
        self.seeds, self._key = np.asarray(seeds, np.uint64), spawn_key(names)
        self.words = _seeding_words(self.seeds, self._key)  # from which each PCG64 starts

    def generators(self) -> list[Generator]:
        pairs = zip(self.seeds.tolist(), self.words, strict=True)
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


class WatchedGenerator(Generator):
    """Notes any use. Its state would not show that it was copied, or that another was derived."""

    was_used = False

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        if name not in ("was_used", "__class__"):
            self.was_used = True
        return found


def _seeding_words(seeds: np.ndarray, key: tuple[int, ...]) -> np.ndarray:
    """For each seed, `SeedSequence(seed, spawn_key=key).generate_state(4, np.uint64)`."""
    constants = _constants(0x43B0D7E5, 0x931E8875, _POOL_WORDS * (_POOL_WORDS + len(key)))
    pool = np.zeros((_POOL_WORDS, len(seeds)), np.uint32)
    pool[0], pool[1] = seeds, seeds >> 32
    pool, used = _hashed(pool, constants[:_POOL_WORDS]), _POOL_WORDS
    for source, others in enumerate(_OTHERS):
        pool[others] = _mixed(pool[others], _hashed(pool[source], constants[used:][: len(others)]))
        used += len(others)
    hashed_key = _hashed(np.array(key, np.uint32).repeat(_POOL_WORDS)[:, None], constants[used:])
    for word in hashed_key.reshape(-1, _POOL_WORDS, 1):
        pool = _mixed(pool, word)
    halves = _hashed(np.concatenate([pool, pool]), _constants(0x8B51F9DD, 0x58F38DED, _HALVES))
    return np.ascontiguousarray(halves.T, "<u4").view("<u8").astype(np.uint64, copy=False)


@functools.cache
def _constants(first: int, factor: int, count: int) -> np.ndarray:
    """Each hashing has a row of two, and the second is the first of the next."""
    powers = (first * factor**power % 2**32 for power in range(count + 1))
    return np.array(list(itertools.pairwise(powers)), np.uint32)


def _hashed(words: np.ndarray, constants: np.ndarray) -> np.ndarray:
    words = (words ^ constants[:, :1]) * constants[:, 1:]
    return words ^ words >> 16


def _mixed(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    words = own * 0xCA01F9DD - other * 0x4973F715
    return words ^ words >> 16
