"""Applies a game's loss to predictions that the learner did not make."""

import contextlib
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit
from arena.game.comparators.sweeps import sweep
from arena.game.engine.adapters import put_at, read_only_copy
from arena.game.setting import Setting
from arena.native.marks import CannotCompile, is_compiled
from arena.wording import describe_error

_ONLY_TRACED: set[type] = set()  # compiled losses that numba has refused, which run as plain Python


@attrs.define(eq=False)
class _Pass:
    """The arrays have a row for each round."""

    player: Any  # the loss
    forecasts: np.ndarray
    given: np.ndarray  # what the loss takes beside those: outcomes, or weights
    out: np.ndarray

    def run(self) -> None:
        raise NotImplementedError


@attrs.define(eq=False)
class _Values(_Pass):
    wanted: np.ndarray

    def run(self) -> None:
        for t in range(len(self.forecasts)):
            forecasts, outcome = self.forecasts[t], read_only_copy(self.given[t])
            out, wanted = self.out[t], self.wanted[t]
            for i in range(len(out)):
                if wanted[i]:
                    out[i] = self.player.value(read_only_copy(forecasts[i]), outcome)


@attrs.define(eq=False)
class _Gradients(_Pass):
    def run(self) -> None:
        for t in range(len(self.forecasts)):
            slope = self.player.gradient(
                read_only_copy(self.forecasts[t]), read_only_copy(self.given[t])
            )
            put_at(slope, self.out, t)


@attrs.define(eq=False)
class _Combinations(_Pass):
    def run(self) -> None:
        for t in range(len(self.forecasts)):
            mix = self.player.combine(
                read_only_copy(self.given[t]), read_only_copy(self.forecasts[t])
            )
            put_at(mix, self.out, t)


class Scorer:
    """Applies the loss of a game's `setting` to predictions of your own, as a comparator may.

    `dimension` is how many numbers one forecast has. Arrays have a row for each round.
    """

    def __init__(self, setting: Setting, dimension: int = 1) -> None:
        if setting.loss is None:
            raise BadInput("only a game of forecasts has a loss that scores predictions")
        self._name, self.loss = str(setting.loss), setting.loss.build(dimension=dimension)

    def predictions(self, weights: np.ndarray, forecasts: np.ndarray) -> np.ndarray:
        """What a learner with these weights predicts. Sleepers are NaN, and have no weight."""
        axes = tuple(range(1, forecasts.ndim))
        lowest = np.fmin.reduce(forecasts, axes, keepdims=True)
        highest = np.fmax.reduce(forecasts, axes, keepdims=True)
        filled = np.where(np.isnan(forecasts), lowest, forecasts)
        if hasattr(self.loss, "combine"):
            return self._apply(_Combinations, filled, weights, np.empty_like(filled[:, 0], float))
        means = np.einsum("ti,ti...->t...", weights, filled)
        return means.clip(lowest[:, 0], highest[:, 0])  # rounding must not leave the loss's domain

    def values(self, predictions: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """The loss of each prediction, at its own outcome."""
        return self.losses(predictions[:, None], outcomes, wanted=np.array(True))[:, 0]

    def losses(self, forecasts: np.ndarray, outcomes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Each expert's loss in each round where `wanted` is true, and 0 elsewhere."""
        out = np.zeros(forecasts.shape[:2])
        wanted = np.require(np.broadcast_to(wanted, out.shape), bool, ["C", "W"])
        return self._apply(_Values, forecasts, outcomes, out, wanted)

    def gradients(self, predictions: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """The loss's gradient at each prediction."""
        return self._apply(_Gradients, predictions, outcomes, np.empty(predictions.shape))

    def accepts(self, forecast: np.ndarray, outcome: np.ndarray) -> bool:
        """Whether one round's values are in the loss's domain."""
        if not hasattr(self.loss, "accepts"):
            return True
        with self._blaming_the_loss():
            return self.loss.accepts(read_only_copy(forecast), read_only_copy(outcome))

    def _apply(
        self,
        kind: type[_Pass],
        forecasts: np.ndarray,
        given: np.ndarray,
        out: np.ndarray,
        *more: np.ndarray,
    ) -> np.ndarray:
        if len(forecasts) != len(given):  # native code would read past the end
            raise ValueError(f"{len(forecasts):,} predictions have {len(given):,} outcomes")
        forecasts, given = (np.require(array, float, ["C", "W"]) for array in (forecasts, given))
        worker = kind(self.loss, forecasts, given, out, *more)
        with self._blaming_the_loss():
            if is_compiled(type(self.loss)) and type(self.loss) not in _ONLY_TRACED:
                try:
                    sweep(worker, out.size)
                    return out
                except CannotCompile:
                    _ONLY_TRACED.add(type(self.loss))
            worker.run()
        return out

    @contextlib.contextmanager
    def _blaming_the_loss(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            what = f"{self._name} failed on a combination of the forecasts"
            raise Forfeit(f"{what}: {describe_error(error)}", "loss") from error
