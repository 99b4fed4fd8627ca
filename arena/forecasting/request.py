"""What `arena forecast` or `arena.combine` was asked to do."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from arena.errors import BadInput
from arena.forecasting.timing import Delay, Timing
from arena.players.registry import PlayerLike, Registry
from arena.tables import Schema, Table, read_table
from arena.tables.messages import listed, option
from arena.tables.names import folded

DEFAULT_LEARNER, DEFAULT_LOSS = "auto", "square"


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

    def file_status(self) -> os.stat_result | None:
        """None unless the table is a file on disk."""
        if isinstance(self.table, str | os.PathLike):
            with contextlib.suppress(OSError, ValueError):  # the reader says what is wrong
                return Path(self.table).stat() if Path(self.table).is_file() else None
        return None

    def read(self, exact_times: bool = False) -> Table:
        """The table, with no earlier one to go by."""
        loss = self.registry.player("loss", self.choices.get("loss", DEFAULT_LOSS)).cls
        exact_times |= Timing.of(self.delay, self.batch).needs_dates
        reading = {"loss": loss, "exact_times": exact_times, **self.reading}
        if "target" in reading or not getattr(loss, "needs_outcome", True):
            return read_table(self.table, **reading)
        try:
            names = read_table(self.table, **reading).names
            choices = f" The columns of numbers are {listed(names)}."
        except BadInput:  # the reader may need the target to find the header
            choices = ""
        if self.state:
            choices += f" There is no state {self.state} yet, to remember it."
        raise BadInput(f"name the column of outcomes, with {option('target', 'COLUMN')}.{choices}")

    def reading_without_time(self, name: str | None) -> dict[str, Any]:
        """Leave out the option `time`, if it names only this column."""
        times = Schema.from_data({"time": self.reading.get("time")}).time
        is_named = name and list(map(folded, times)) == [folded(name)]
        return self.reading | {"time": None} if is_named else self.reading
