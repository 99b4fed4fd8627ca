"""What `arena forecast` or `arena.combine` was asked to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from arena.errors import BadInput
from arena.forecasting.intervals import as_percent
from arena.forecasting.plan import Plan
from arena.forecasting.timing import Delay, Timing
from arena.players.registry import PlayerLike, Registry
from arena.tables import Schema
from arena.tables.names import folded


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@attrs.frozen(eq=False, kw_only=True)
class Request:
    """An option that was left out is None, or is missing."""

    table: object  # a file or a frame
    reading: dict[str, Any] = attrs.field(converter=_given)  # arguments of `read_table`
    registry: Registry
    learners: Sequence[PlayerLike]
    choices: dict[str, Any] = attrs.field(converter=_given)  # arguments of `Method.of`
    delay: Delay | None = None
    batch: str | None = None
    interval: float | None = None
    out: Path | None = None
    needs_weights: bool = True  # of every row, which take as much memory as the table
    state: Path | None = None
    allow_revisions: bool = False
    new_rows: bool = False
    allow_repeats: bool = False

    def __attrs_post_init__(self) -> None:
        if self.state is None and (self.allow_revisions or self.new_rows):
            raise BadInput("--allow-revisions and --new-rows are for a job that has a --state")
        if self.allow_repeats and not self.new_rows:
            raise BadInput("--allow-repeats goes with --new-rows")

    def plan(self) -> Plan:
        return Plan(
            registry=self.registry,
            learners=self.learners,
            choices=self.choices,
            timing=Timing.of(self.delay, self.batch),
            percent=as_percent(self.interval),
        )

    def reading_without_time(self, name: str | None) -> dict[str, Any]:
        """Leave out the option `time`, if it names only this column."""
        times = Schema.from_data({"time": self.reading.get("time")}).time
        is_named = name and list(map(folded, times)) == [folded(name)]
        return self.reading | {"time": None} if is_named else self.reading
