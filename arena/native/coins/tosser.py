"""The generators of many games, as far as coins need them."""

import ctypes
import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from arena.native import cache
from arena.native.addresses import address_of
from arena.native.coins.pcg import DRAWS_AT_ONCE, FUNCTIONS, MULTIPLIER, jump
from arena.native.lockstep import tables
from arena.native.object_code import ObjectCode

_SPILL = 64 * DRAWS_AT_ONCE  # bytes past a game's coins that may be written, before the next game's


class Tosser:
    """`words` has a row of four for each game: those from which NumPy would start its PCG64."""

    def __init__(self, words: np.ndarray) -> None:
        self._generators = words.copy()
        self._generators[:, 2] = words[:, 2] << 1 | words[:, 3] >> 63
        self._generators[:, 3] = words[:, 3] << 1 | 1
        self._advance(MULTIPLIER, MULTIPLIER + 1)

    def toss(self, shape: tuple[int, int], chances: ArrayLike | None) -> np.ndarray:
        """For each game, `rng.random(shape) < chances` as bytes. With none, `fair_coins`."""
        coins, draws = tables(len(self._generators), shape, np.uint8, _SPILL), math.prod(shape)
        if chances is None:
            draws = math.ceil(draws / 64)
            self._call("toss_fair", coins.strides[0], address_of(coins), draws)
        else:
            limits = _limits(np.atleast_2d(np.asarray(chances, float)), shape)
            rest = draws, address_of(limits), len(limits) - DRAWS_AT_ONCE
            self._call("toss_biased", coins.strides[0], address_of(coins), *rest)
        self._advance(*jump(draws))
        return coins

    def _advance(self, of_state: int, of_increment: int) -> None:
        multiples = np.array([divmod(of_state, 2**64), divmod(of_increment, 2**64)], np.uint64)
        self._call("advance", 0, address_of(multiples))

    def _call(self, name: str, *arguments: int) -> None:
        function = _function(name, 2 + len(arguments))
        function(address_of(self._generators), len(self._generators), *arguments)


def _limits(chances: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A uniform number is a whole multiple of 2⁻⁵³, so it can be compared as that integer."""
    limits = np.ceil(np.fmin(np.fmax(chances, 0), 1) * 2**53).astype(np.int64)
    rows = len(chances) * math.ceil(DRAWS_AT_ONCE / shape[1] / len(chances))
    once = np.broadcast_to(limits, (len(chances), shape[1]))
    return np.resize(once, rows * shape[1] + DRAWS_AT_ONCE)


@functools.cache
def _function(name: str, arguments: int) -> Callable[..., None]:
    address = cache.traced_code("coins", FUNCTIONS, _compile)[name]
    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arguments)(address)


def _compile() -> ObjectCode:
    from arena.native.coins.emitting import compile_coins

    return compile_coins()
