"""Adapters move values between a player and the rules' arrays.

An adapter is compiled if its player is, and otherwise the loop calls back into this same code.
"""

from typing import Any, Protocol, cast

import attrs
import numpy as np

from arena.native.marks import natively
from arena.native.vectors import Vector, assign
from arena.players.contract import takes_weights
from arena.players.protocols import AnyLearner

_NOBODY = np.zeros(0, bool)


class WrongShape(Exception):
    """A player returned something that is not the expected array of numbers."""


class WrongLength(Exception):
    """A compiled player returned too few or too many numbers."""


def _put_natively(values: Any, out: Vector) -> None:
    if len(values) != len(out):
        out[0] = len(values)  # a native exception cannot carry it
        raise WrongLength
    assign(out, values)


def _put_in_trace(values: Any, out: Vector) -> None:
    if np.shape(values) != out.shape:
        raise WrongShape
    out[...] = values


@natively(_put_natively, _put_in_trace)
def put(values: Any, out: Vector) -> None:
    try:
        out.data[:] = values  # the quickest copy, and it takes only doubles of the right shape
    except (TypeError, ValueError, NotImplementedError):
        out[...] = as_numbers(values, out.shape)


def as_numbers(values: object, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biuf" or array.shape != shape:
        found = f"an array of shape {array.shape}" if array.ndim else f"{values!r:.60}"
        found += "" if array.dtype.kind in "biuf" or not array.ndim else f" and type {array.dtype}"
        wanted = f"numbers of shape {shape}" if shape else "one number"
        raise WrongShape(f"it returned {found}, not {wanted}")
    return array


def _put_at_natively(value: Any, out: np.ndarray, at: int = 0) -> None:
    if isinstance(value, (bool, int, float)):
        if out.size != len(out):
            raise WrongShape("it returned a number, not an array")
        out.flat[at] = value
    else:
        if value.shape != out[0].shape:
            raise WrongShape("it returned an array of the wrong shape")
        for i in range(value.size):
            out.flat[at * value.size + i] = value.flat[i]


def _put_at_in_trace(value: Any, out: np.ndarray, at: int = 0) -> None:
    if np.shape(value) != out.shape[1:]:
        raise WrongShape
    out[at] = value


@natively(_put_at_natively, _put_at_in_trace)
def put_at(value: object, out: np.ndarray, at: int = 0) -> None:
    """Store a number or an array as `out[at]`, which is how the loop holds either."""
    out[at] = (
        value if out.ndim == 1 and isinstance(value, float) else as_numbers(value, out.shape[1:])
    )


def _itself(values: object) -> Any:
    return values


@natively(_itself)
def read_only_vector(values: Vector) -> Vector:
    """A read-only copy, which a plain player may keep. Native code copies when it keeps one."""
    return np.frombuffer(values.tobytes())


def _as_pythons(values: Any) -> Any:
    return values if isinstance(values, np.ndarray) else float(values)


@natively(_itself, _as_pythons)
def read_only_copy(values: Any) -> Any:
    """The same for a number, or an array of any shape."""
    if type(values) is not np.ndarray:
        return float(values)
    return np.ndarray(values.shape, values.dtype, values.tobytes())


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


class CalledLearner(Protocol):
    """Every call that an adapter can make. The rules make only those that their learner has."""

    def predict(self) -> Vector: ...
    def predict_among(self, awake: np.ndarray, /) -> Vector: ...
    def update(self, losses: Vector, /, *, weights: Vector = ...) -> None: ...
    def observe(self, expert: int, loss: float, /, *, weights: Vector = ...) -> None: ...


@attrs.define(eq=False)
class LearnerAdapter:
    player: CalledLearner
    weights: Vector
    played: Vector = attrs.field(converter=read_only)  # `weights`, as the player may see them
    feed: Vector = attrs.field(converter=read_only)
    awake: np.ndarray = _NOBODY

    def predict(self) -> None:
        put(self.player.predict(), self.weights)

    def predict_among(self) -> None:
        put(self.player.predict_among(read_only_copy(self.awake)), self.weights)

    def update(self) -> None:
        self.player.update(read_only_vector(self.feed))


class LearnerAdapterWithWeights(LearnerAdapter):
    def update(self) -> None:
        self.player.update(read_only_vector(self.feed), weights=read_only_vector(self.played))


def adapter_for(
    learner: AnyLearner, weights: Vector, feed: Vector, awake: np.ndarray = _NOBODY
) -> LearnerAdapter:
    cls: type = type(learner)
    kind = LearnerAdapterWithWeights if takes_weights(cls) else LearnerAdapter
    return kind(cast(CalledLearner, learner), weights, weights, feed, read_only(awake))
