"""`arena.combine`: a backtest or a daily job, on a frame or a file of forecasts."""

import functools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from arena import displays
from arena.errors import BadInput
from arena.forecasting.frames import Frame, joined_back, like
from arena.forecasting.job import carry_out
from arena.forecasting.out import Columns
from arena.forecasting.request import Request
from arena.forecasting.result import Result
from arena.forecasting.sorting import starts_of_runs
from arena.forecasting.timing import Delay
from arena.game.limits import Range
from arena.players.registry import PlayerLike, Registry
from arena.tables import Key
from arena.tables.texts import Arrow, from_strings, take

if TYPE_CHECKING:
    from altair import VConcatChart


def combine(
    table: object,
    target: str | None = None,
    *,
    time: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    issued: str | None = None,
    delay: Delay | None = None,
    batch: str | None = None,
    quantile: str | None = None,
    interval: float | None = None,
    outcomes: object = None,
    learner: PlayerLike | list[PlayerLike] | None = None,
    loss: PlayerLike | None = None,
    gradient: bool | None = None,
    outcome_range: Range | None = None,
    seed: int | None = None,
    plugins: Iterable[str | Path] = (),
    state: str | Path | None = None,
    allow_revisions: bool = False,
    new_rows: bool = False,
    allow_repeats: bool = False,
    **reading: Any,
) -> "Combination":
    """Combine each row's forecasts, using only the outcomes that were known when it was issued.

    It returns a `Combination`, with the forecasts in `frame` and their errors in `scores`.

    `table` is a pandas or polars frame, an Arrow table, a dictionary of columns or a file. `target`
    names the column of outcomes, which is in `outcomes` if that second table is given. `time` names
    what a row is for, `issued` when it was made, and `quantile` its level. Each series, as the
    columns `by` tell them apart, has its own learner. The columns of statsforecast and of the
    forecast hubs are known by name.

    An outcome is known after its time plus the `delay`: a number of times, or a span such as "30h".
    With a `batch`, the rows of each "day", "week" or "month" are issued at its start. `interval=90`
    adds bounds that should hold 90% of the outcomes. The `learner` is auto and the `loss` is square
    unless given. Of a list of learners, the first gives `forecast`. Other options go to
    `read_table`.

    With a `state`, the call is a run of a daily job, as with `arena forecast --state`. It goes on
    from that file, which remembers the options, and `table` needs only the rows that are new.
    """
    keys = {"time": time, "by": by, "issued": issued, "quantile": quantile}
    request = Request(
        table=table,
        reading=reading | keys | {"target": target, "outcomes": outcomes},
        registry=Registry(plugins),
        learners=learner if isinstance(learner, list) else [] if learner is None else [learner],
        choices={"loss": loss, "gradient": gradient, "outcome_range": outcome_range, "seed": seed},
        delay=delay,
        batch=batch,
        interval=interval,
        state=None if state is None else Path(state),
        allow_revisions=allow_revisions,
        new_rows=new_rows,
        allow_repeats=allow_repeats,
    )
    return Combination(carry_out(request), table)


class Combination:
    """What `arena.combine` returns. Printing it shows the scores.

    `frame` is the table that was given, with the forecasts and the weights added. `known` is a
    sentence that says which outcomes a forecast has seen. `notes` say how the table was read, and
    what a daily job learnt.
    """

    def __init__(self, result: Result, source: object) -> None:
        self._result, self._source = result, source
        self.frame: Frame = joined_back(result, source)
        self.known = result.known
        self.notes = tuple(result.notes)

    @functools.cached_property
    def scores(self) -> "Scores":
        """The `Scores` of all the rows. For a daily job, that includes those of earlier runs."""
        return Scores(self._result, self._source)

    def plot(self, **only: object) -> "VConcatChart":
        """An Altair chart of one series along its times, with the regret over all the rows.

        `only` chooses the rows, by the columns of the series, `horizon` or `quantile`.
        """
        excerpt = self._result.excerpt({name: str(value) for name, value in only.items()})
        if excerpt is None:
            raise BadInput("the job holds no rows yet, so there is nothing to draw")
        return displays.show("forecast_chart", excerpt, self._result.as_json())

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, ["\n".join(self.notes), repr(self.scores)]))


class Scores:
    """Each learner's score, beside those of the `mean` and the `median` of the forecasts.

    `overall` is a dictionary of them, and `measure` names the score, such as "RMSE". `by_series`,
    `by_horizon`, `by_quantile` and `intervals` are frames of the kind that was given, or None if
    there is no such key or interval.
    """

    def __init__(self, result: Result, source: object) -> None:
        self._result, summary = result, result.summary
        self.measure = summary.measure
        self.overall = summary.overall()

        def frame(columns: Columns | None) -> Frame:
            return columns and like(source, columns)

        table = result.table
        self.by_series = frame(_with_own_cells(summary.table("series"), table.by))
        horizon = [attrs.evolve(table.horizon, name="horizon")] if table.horizon else []
        self.by_horizon = frame(_with_own_cells(summary.table("horizon"), horizon))
        self.by_quantile = frame(summary.table("quantile"))
        self.intervals = frame(summary.intervals())

    def __repr__(self) -> str:
        return str(displays.show("forecast_summary", self._result.as_json()))


def _with_own_cells(columns: Columns | None, keys: Sequence[Key]) -> Columns | None:
    """Labels take the types that the table has them in, so that they join to it."""
    if columns is None:
        return None
    return columns | {
        name: _typed_like(columns[name], key) for name, key in zip(columns, keys, strict=False)
    }


def _typed_like(labels: Sequence[str], key: Key) -> Arrow:
    """A daily job may have labels that today's table lacks. Those are cast, if they can be."""
    import pyarrow as pa

    starts = np.flatnonzero(starts_of_runs(key.codes))[::-1]  # so that the first row is kept
    members = np.empty(len(key.labels), np.int64)
    members[key.codes[starts]] = starts
    rows = dict(zip(key.labels, members.tolist(), strict=True))
    if all(label in rows for label in labels):
        return take(key.cells, np.array([rows[label] for label in labels], np.int64))
    try:
        return from_strings(labels).cast(key.cells.type)
    except pa.ArrowException:
        return labels
