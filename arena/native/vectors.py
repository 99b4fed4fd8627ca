"""Vector maths for players: NumPy in a plain player, and fused loops in a compiled one."""

import math
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from arena.native.addresses import address_of
from arena.native.marks import natively, vectorised

Vector: TypeAlias = NDArray[np.float64]
CACHE_LINE = 64  # bytes
_LOG2_E = 1 / math.log(2)


def aligned(size: int) -> np.ndarray:
    """So many bytes, from the start of a cache line."""
    room = np.empty(size + CACHE_LINE, np.uint8)
    return room[-address_of(room) % CACHE_LINE :][:size]


def filled(length: int, start: float = 0.0) -> Vector:
    """A long vector starts on a cache line, so that no group of its numbers straddles two."""
    vector = np.empty(length) if length < 32 else aligned(8 * length).view(np.float64)
    vector.fill(start)
    return vector


def per_expert(start: float = 0.0) -> Any:
    """An attrs field with one number for each expert."""
    default = attrs.Factory(lambda self: filled(self.experts, start), takes_self=True)
    return attrs.field(init=False, default=default)


@vectorised
def dot(a: Vector, b: Vector) -> float:
    """The sum of products, such as what weights `a` pay on losses `b`."""
    return (a * b).sum()


@vectorised
def least(values: Vector) -> float:
    """The least of the numbers."""
    return values.min()


@vectorised
def largest(values: Vector) -> float:
    """The largest of the numbers."""
    return values.max()


@vectorised
def assign(out: Vector, values: Vector | float) -> None:
    out[:] = values


@vectorised
def total(values: Vector) -> float:
    """The sum of the numbers."""
    return values.sum()


def normalise(weights: Vector) -> Vector:
    """Scale non-negative numbers, in place, to sum to 1. All zeros become uniform."""
    mass = total(weights)
    if mass == 0:
        assign(weights, 1 / len(weights))
    else:
        weights /= mass
    return weights


def softmin(totals: Vector, eta: float, out: Vector | None = None) -> Vector:
    """Weights ∝ exp(−η totals), for any η from 0 to infinity. They go into `out`, if given."""
    if not eta >= 0:
        raise ValueError("softmin needs a rate from 0 to infinity")
    weights = _given_or_new(out, len(totals))
    _exponential_weights(totals, _least_number(totals), eta, weights)
    return weights


def softmin_among(
    totals: Vector, eta: float, awake: NDArray[np.bool_], out: Vector | None = None
) -> Vector:
    """`softmin` over the awake experts alone, however far behind a sleeper they are."""
    weights = _given_or_new(out, len(totals))
    _hide_sleepers(totals, awake, weights)
    return restrict(softmin(weights, eta, weights), awake)


def _given_or_new(out: Vector | None, length: int) -> Vector:
    if out is None:
        return np.empty(length)
    return out


def _draw_with_no_array(weights: Vector, rng: np.random.Generator) -> int:
    mass = 0.0
    for weight in weights:
        mass += weight
    _require_weights(least(weights), mass)
    point, end = rng.random() * mass, 0.0
    for expert in range(len(weights)):
        end += weights[expert]
        if point < end:
            break
    return expert


def _draw(weights: Vector, rng: np.random.Generator) -> int:
    ends = np.cumsum(weights)
    _require_weights(np.min(weights), ends[-1])
    return int((ends <= rng.random() * ends[-1]).sum())


@natively(_draw_with_no_array, _draw)
def draw(weights: Vector, rng: np.random.Generator) -> int:
    """An expert's index, with a chance in proportion to its weight. It takes one `rng.random()`."""
    return _draw(weights, rng)


def _require_weights(lightest: float, mass: float) -> None:
    if not (lightest >= 0) & (mass > 1e-300) & (mass < math.inf):
        raise ValueError("draw needs weights that are not negative, with a positive, finite sum")


def restrict(weights: Vector, awake: NDArray[np.bool_]) -> Vector:
    """Renormalise weights, in place, over the awake: uniformly if those hold no weight."""
    _restrict(weights, awake)
    return weights


@vectorised
def _least_number(values: Vector) -> float:
    """Quicker than `least`. A NaN among the totals reaches the weights by itself."""
    return np.fmin.reduce(values, initial=math.inf)


@vectorised
def _fused_exponential_weights(totals: Vector, lowest: float, eta: float, out: Vector) -> None:
    is_level = (totals == lowest) | (eta == 0)  # where 0 × infinity would give a NaN
    out[:] = np.exp2(np.where(is_level, 0.0, eta * _LOG2_E * (lowest - totals)))
    out *= 1 / out.sum()


@natively(_fused_exponential_weights)
def _exponential_weights(totals: Vector, lowest: float, eta: float, out: Vector) -> None:
    with np.errstate(over="ignore", invalid="ignore"):  # a huge rate gives −inf, and weight 0
        _fused_exponential_weights(totals, lowest, eta, out)


@vectorised
def _hide_sleepers(totals: Vector, awake: NDArray[np.bool_], out: Vector) -> None:
    out[:] = np.where(awake, totals, math.inf)


@vectorised
def _restrict(weights: Vector, awake: NDArray[np.bool_]) -> None:
    mass = (weights * awake).sum()
    weights[:] = np.where(mass > 0, weights * awake, awake) / np.where(mass > 0, mass, awake.sum())
