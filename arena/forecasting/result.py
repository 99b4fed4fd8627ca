"""What a backtest and a run of a daily job both give, to the command and to Python."""

import abc
from collections.abc import Mapping

from arena.forecasting.backtest import Issued
from arena.forecasting.excerpt import Excerpt
from arena.forecasting.plan import Plan
from arena.forecasting.summary import Json, Summary
from arena.players.protocols import Best
from arena.tables import Table


class Result(abc.ABC):
    plan: Plan
    table: Table  # the one that was given
    issued: Issued  # for each of its rows
    known: str  # what a forecast has seen

    @property
    @abc.abstractmethod
    def notes(self) -> list[str]: ...

    @property
    @abc.abstractmethod
    def summary(self) -> Summary: ...

    @abc.abstractmethod
    def best_mixture(self) -> Best | str:
        """Or why there is none."""

    @abc.abstractmethod
    def as_json(self, mixture: Best | str | None = None) -> Json:
        """What `--json` prints."""

    @abc.abstractmethod
    def excerpt(self, wanted: Mapping[str, str]) -> Excerpt | None:
        """What a chart shows, or None if there are no rows."""
