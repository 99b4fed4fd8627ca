"""Finds out whether a loss takes numbers or vectors, and gives points at which to try it."""

import functools
import inspect
import itertools
import math
import random
from collections.abc import Iterator

import attrs
import numpy as np

from arena.errors import Unfit
from arena.game.engine.adapters import WrongShape, as_numbers, read_only_copy
from arena.game.limits import Range
from arena.players.protocols import Loss, Point
from arena.testing.checks.compare import shown
from arena.testing.trial import Failed, Trial
from arena.wording import describe_error

RANGES = ((0.0, 1.0), (-1.0, 1.0), (0.25, 0.75), (1.0, 3.0), (0.0, 10.0), (-math.inf, math.inf))
# The plainest come first, so that the first failure is an easy one to read.
_NUMBERS = [0.0, 1.0, 0.5, 0.25, 0.75, 2.0, 3.0, -1.0, 0.1, 0.9, 0.37, 0.01, 1.5, -0.4, -2.5, 10.0]
_PROBABILITIES = [(0.5, 0.25, 0.25), (0.25, 0.5, 0.25), (0.1, 0.2, 0.7), (0.9, 0.09, 0.01)]
_VECTORS = [
    np.array(vector)
    for vector in dict.fromkeys(
        [
            *itertools.product((0.0, 1.0), repeat=3),
            *_PROBABILITIES,
            *((a, b, a) for ends in RANGES[1:-1] for a, b in itertools.product(ends, repeat=2)),
            (-2.5, 0.37, 1.5),
        ]
    )
]


@attrs.define(eq=False)
class Form:
    """A loss's instance for one shape of forecast and outcome. A fault in a call is `Failed`."""

    name: str
    loss: Loss
    forecasts: list[Point]
    outcomes: list[Point]

    def _call(self, method: str, shape: tuple[int, ...], *arguments: Point) -> np.ndarray:
        def call() -> str:
            return f"{method}({', '.join(map(shown, arguments))})"

        advice = "If that is outside its domain, say so with accepts(forecast, outcome)."
        try:
            result = as_numbers(getattr(self.loss, method)(*map(read_only_copy, arguments)), shape)
        except WrongShape as error:
            raise Failed(f"in {call()}, {error}.") from None
        except Exception as error:
            raise Failed(f"{call()} fails: {describe_error(error)}\n{advice}") from None
        if np.isnan(result).any() or (method == "value" and result == -math.inf):
            raise Failed(f"{call()} is {shown(result)}.\n{advice}")
        return result.astype(float)

    def accepts(self, forecast: Point, outcome: Point) -> bool:
        return not hasattr(self.loss, "accepts") or bool(
            self._call("accepts", (), forecast, outcome)
        )

    def value(self, prediction: Point, outcome: Point) -> float:
        return float(self._call("value", (), prediction, outcome))

    def gradient(self, prediction: Point, outcome: Point) -> np.ndarray:
        return self._call("gradient", np.shape(prediction), prediction, outcome)

    def combine(self, weights: np.ndarray, forecasts: np.ndarray) -> np.ndarray:
        return self._call("combine", forecasts.shape[1:], weights, forecasts)

    @functools.cached_property
    def pairs(self) -> list[tuple[Point, Point]]:
        """Each forecast and outcome that the loss accepts."""
        pairs = itertools.product(self.forecasts, self.outcomes)
        return [pair for pair in pairs if self.accepts(*pair)]

    def pairs_within(self, ends: Range) -> list[tuple[Point, Point]]:
        limited = 1 if getattr(self.loss, "categorical", False) else 2
        inside = {
            id(point)
            for point in (*self.forecasts, *self.outcomes)
            if ends[0] <= np.min(point) and np.max(point) <= ends[1]
        }
        return [pair for pair in self.pairs if inside.issuperset(map(id, pair[:limited]))]

    def segments(self, most: int) -> Iterator[tuple[Point, Point, Point]]:
        """Two forecasts and an outcome, for which both have a finite loss."""
        by_outcome: dict[int, list[int]] = {}
        for place, pair in enumerate(self.pairs):
            if self.value(*pair) < math.inf:
                by_outcome.setdefault(id(pair[1]), []).append(place)
        every = [two for own in by_outcome.values() for two in itertools.permutations(own, 2)]
        for one, other in sorted(random.Random(0).sample(every, min(most, len(every))), key=max):
            yield self.pairs[one][0], *self.pairs[other]

    def trouble(self) -> Exception | None:
        """Why the loss is not meant for this form, unless it gives a value somewhere."""
        faults = []
        for pair in itertools.product(self.forecasts, self.outcomes):
            try:
                if self.accepts(*pair):
                    self.value(*pair)
                    return None
            except Failed as fault:
                faults.append(fault)
        return faults[0] if faults else Unfit("it accepts none of the points that arena tries")


def _annotation(trial: Trial) -> str:
    parameters = inspect.signature(trial.player.cls.value).parameters  # type: ignore[attr-defined]
    return str(list(parameters.values())[-2:][0].annotation)


@functools.lru_cache(maxsize=8)
def forms(trial: Trial) -> list[Form]:
    """The forms that the loss is meant for. An annotation on the prediction settles any doubt."""
    annotation = _annotation(trial).lower()
    is_vector = "array" in annotation or "vector" in annotation
    is_number = "float" in annotation.replace("float64", "")
    indexed = "vectors with an index as outcome", _VECTORS, [0.0, 1.0, 2.0]
    choices: list[list[tuple[str, list[Point], list[Point]]]] = []
    if is_number or not is_vector:
        choices.append([("numbers", _NUMBERS, _NUMBERS)])
    if is_vector or not is_number:
        is_categorical = getattr(trial.player.cls, "categorical", False)
        choices.append([indexed] if is_categorical else [("vectors", _VECTORS, _VECTORS), indexed])
    found: list[Form] = []
    troubles: list[Exception] = []
    for alternatives in choices:
        for name, forecasts, outcomes in alternatives:
            try:
                loss = trial.player.build(dimension=np.size(forecasts[0]))
            except Unfit as refusal:
                troubles.append(refusal)
                continue
            form = Form(name, loss, forecasts, outcomes)
            if (trouble := form.trouble()) is None:
                found.append(form)
                break
            troubles.append(trouble)
    if not found:
        raise troubles[0]
    return found


def names_of_forms(trial: Trial) -> str:
    return "on " + ", and on ".join(form.name for form in forms(trial))
