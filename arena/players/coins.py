"""Coins that a dealer tosses, and a stand-in for its generator that only notes which it asks for.

A dealer that sees no random number is the same in every game. So if all that it does with its
generator is to toss a block of coins and return them, one call serves any number of seeds.
"""

import weakref
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np


def fair_coins(rng: "np.random.Generator", rounds: int, experts: int) -> np.ndarray:
    """Return an array (rounds, experts) of fair 0s and 1s. Each costs one random bit of `rng`."""
    if isinstance(rng, CoinRecorder):
        return _Coins(rng.random((rounds, experts)), None)
    word_count = (rounds * experts + 63) // 64
    words = rng.bit_generator.random_raw(word_count).astype("<u8", copy=False)
    return np.unpackbits(words.view(np.uint8), count=rounds * experts).reshape(rounds, experts)


class NotJustCoins(Exception):
    """The dealer needs a real generator."""


class _StandIn:
    """It notes each use that could tell it from the real thing, as a dealer may catch errors."""

    def __init__(self, misuses: list[object]) -> None:
        self._misuses = misuses

    def _refuse(self, *use: object) -> NoReturn:
        self._misuses.append(use)
        raise NotJustCoins

    __getattr__ = _refuse

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        self._misuses.append(isinstance)
        return type(self)


class CoinRecorder(_StandIn):
    """Give it to a dealer as its `rng`."""

    def __init__(self) -> None:
        super().__init__([])
        self._draws: list[weakref.ref[_Uniform]] = []

    def random(self, size: Any = None) -> "_Uniform":
        self._draws.append(weakref.ref(drawn := _Uniform(self._misuses, size)))
        return drawn

    def chances(self, deal: Callable[[], object], shape: tuple[int, int]) -> np.ndarray | None:
        """Those of the coins that `deal` returns, or None for `fair_coins`."""
        coins = deal()
        if not (isinstance(coins, _Coins) and coins._drawn._size == shape):
            raise NotJustCoins
        chances = coins._chances
        del coins
        if self._misuses or len(self._draws) != 1 or self._draws.pop()() is not None:
            raise NotJustCoins  # it drew more, or it has kept what it drew
        return chances


class _Unseen(_StandIn):
    """Random numbers that have not been drawn."""

    __array_ufunc__ = None
    __bool__ = __eq__ = __reduce__ = _StandIn._refuse


class _Uniform(_Unseen):
    def __init__(self, misuses: list[object], size: Any) -> None:
        super().__init__(misuses)
        self._size = size

    def __lt__(self, chances: Any) -> "_Coins":
        is_plain = type(chances) in (np.ndarray, list, tuple) or np.isscalar(chances)
        if not is_plain or np.broadcast_shapes(np.shape(chances), self._size) != self._size:
            self._refuse(chances)
        return _Coins(self, np.asarray(chances).astype(float, casting="safe"))


class _Coins(_Unseen):
    def __init__(self, drawn: _Uniform, chances: np.ndarray | None) -> None:
        super().__init__(drawn._misuses)
        self._drawn, self._chances = drawn, chances

    def astype(self, dtype: Any) -> "_Coins":
        if np.dtype(dtype).kind not in "biuf":
            self._refuse(dtype)
        return self
