"""How a table is to be combined: by which learners, knowing what when, and with what interval."""

import itertools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.intervals import as_percent
from arena.forecasting.keys import Keys
from arena.forecasting.method import Method
from arena.forecasting.request import DEFAULT_LEARNER, DEFAULT_LOSS, Request
from arena.forecasting.timing import Timing
from arena.players.registry import PlayerLike, Registry
from arena.tables import Table
from arena.tables.names import index_by_name
from arena.tables.sheet import ForecastTable

_PINBALL = "regret-arena:pinball"


@attrs.frozen(eq=False, kw_only=True)
class Plan:
    """The first learner's forecasts are the ones that count. The others are there to compare."""

    registry: Registry
    learners: Sequence[PlayerLike] = ()
    choices: dict[str, Any] = attrs.Factory(dict)  # the arguments of `Method.of` that were given
    timing: Timing = attrs.Factory(Timing)
    percent: float | None = None  # of the outcomes that an interval should hold
    _methods: dict[float | None, list[Method]] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, request: Request) -> "Plan":
        return cls(
            registry=request.registry,
            learners=request.learners,
            choices=request.choices,
            timing=Timing.of(request.delay, request.batch),
            percent=as_percent(request.interval),
        )

    def methods(self, level: float | None = None) -> list[Method]:
        """One for each learner. A quantile level has its own pinball loss."""
        if level not in self._methods:
            self._methods[level] = self._make_methods(level)
        return self._methods[level]

    def _make_methods(self, level: float | None) -> list[Method]:
        choices = {"loss": DEFAULT_LOSS, **self.choices}
        if level is not None:
            choices["loss"] = f"{_PINBALL}(tau={level!r})"
        learners = self.learners or [DEFAULT_LEARNER]
        methods = [Method.of(self.registry, learner, **choices) for learner in learners]
        for one, other in itertools.combinations(methods, 2):
            if one.learner.label == other.learner.label:
                raise BadInput(f"the learner {one.learner.label} is named twice")
        return methods

    def methods_by_level(self, keys: Keys) -> tuple[list[list[Method]], np.ndarray]:
        """The methods of each level, and each row's place among those."""
        if keys.levels is None:
            return [self.methods()], np.zeros(len(keys), np.int64)
        levels, places = np.unique(keys.levels, return_inverse=True)
        return [self.methods(level) for level in levels.tolist()], places

    def sheet(self, table: Table, classes: Sequence[str] | None = None) -> ForecastTable:
        """The table's numbers as the loss takes them. Refuse options that do not suit it."""
        method = self.methods()[0]
        index_by_name((), table.names)  # refuses two names that differ only in letter case
        if table.quantile and "loss" in self.choices and not self._is_any_pinball(method):
            raise BadInput(
                f"column {table.quantile.name} holds quantile levels, and each is combined under "
                f"its own pinball loss, not under {method.loss.label}. Leave the loss out."
            )
        if method.needs_outcome:
            sheet = table.as_forecasts(method.loss.cls, classes)
        else:
            sheet = ForecastTable(table.names, table.values, method.no_outcomes(len(table)))
        if self.percent and not is_of_numbers(method, sheet):
            raise BadInput(
                f"an interval goes round a forecast of one number, and the loss "
                f"{method.loss.label} does not score such forecasts here"
            )
        return sheet

    def _is_any_pinball(self, method: Method) -> bool:
        is_pinball = method.loss.cls is self.registry.player("loss", _PINBALL).cls
        return is_pinball and not method.loss.parameters


def is_of_numbers(method: Method, sheet: ForecastTable) -> bool:
    """Whether a forecast is one number like the outcome: no probability, vote or price ratio."""
    is_special = method.is_categorical or hasattr(method.loss.cls, "combine")
    return sheet.forecasts.ndim == 2 and method.needs_outcome and not is_special
