"""A request with no state: one backtest on the whole table."""

import functools
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future

import numpy as np

from arena.forecasting import out
from arena.forecasting.backtest import Backtest, Rounds, what_is_known
from arena.forecasting.excerpt import Excerpt, excerpt_of
from arena.forecasting.hindsight import Hindsight, own_weights
from arena.forecasting.plan import Plan
from arena.forecasting.recognition import check_can_replace
from arena.forecasting.request import Request
from arena.forecasting.result import Result
from arena.forecasting.scores import Totals
from arena.forecasting.summary import Json, Summary, waiting_rows
from arena.native.marks import is_compiled
from arena.players.protocols import Best
from arena.tables import Table
from arena.tables.write import is_parquet, write_table

_CELLS_FOR_A_THREAD = 2**20


def run_once(request: Request, table: Table, report: Callable[[Result], None] | None) -> Result:
    plan = Plan.of(request)
    if request.out:
        given = out.given_columns(table, as_text=False)
        check_can_replace(request.out, given, list(table.names))
    result = BacktestResult(
        Rounds.of(plan, table),
        will_be_scored=report is not None,
        keeps_weights=request.needs_weights,
    )
    if report:
        report(result)
    if request.out:
        columns = out.whole_output(plan, table, result.issued, not is_parquet(request.out))
        write_table(request.out, columns)
    return result


class BacktestResult(Result):
    def __init__(self, rounds: Rounds, will_be_scored: bool, keeps_weights: bool) -> None:
        self.plan, self.table = rounds.plan, rounds.table
        self.known = what_is_known(self.plan, self.table)
        self._hindsight: Callable[[], Hindsight] | None = None
        if will_be_scored and rounds.has_one_learner:
            self._hindsight = functools.cache(functools.partial(Hindsight.of, rounds))
            if rounds.sheet.forecasts.size > _CELLS_FOR_A_THREAD and _takes_any_number(self.plan):
                self._hindsight = _started(self._hindsight)  # while the learners play
        self._backtest = Backtest.of(rounds, keeps_weights)
        self.issued = self._backtest.issued

    @property
    def notes(self) -> list[str]:
        return self._backtest.notes()

    @functools.cached_property
    def summary(self) -> Summary:
        baselines = self._hindsight().baselines if self._hindsight else None
        return Summary(
            plan=self.plan,
            totals=Totals.of(self.plan, self.issued, baselines),
            by=[key.name for key in self.table.by],
            known=self.known,
            shape=self.issued.sheet.forecasts.shape[2:],
        )

    def best_mixture(self) -> Best | str:
        rounds = self._backtest.rounds
        if not rounds.has_one_learner:
            return own_weights(has_levels=rounds.keys.levels is not None)
        return (self._hindsight() if self._hindsight else Hindsight.of(rounds)).best_mixture

    def as_json(self, mixture: Best | str | None = None) -> Json:
        table, rows = self.table, np.flatnonzero(self.issued.is_waiting())
        times = table.time.texts[rows] if table.time else [f"row {n}" for n in table.lines[rows]]
        keys = {key.name: key.texts[rows] for key in table.keys if table.is_keyed}
        waiting = waiting_rows(times, keys, self.issued, rows)
        summary = self.summary.as_json(self._backtest.last_weights, mixture, waiting)
        return summary | {"schema": table.schema.as_data()}

    def excerpt(self, wanted: Mapping[str, str]) -> Excerpt:
        return excerpt_of(self._backtest, wanted, self.summary.totals.percent)


def _takes_any_number(plan: Plan) -> bool:
    """Only the game checks numbers against a loss's domain. Plain Python would gain nothing."""
    method = plan.methods()[0]
    return is_compiled(method.loss.cls) and not (
        method.loss.has("accepts") or method.is_categorical
    )


def _started(work: Callable[[], Hindsight]) -> Callable[[], Hindsight]:
    """On a thread that, unlike an executor's, holds up neither an error nor Ctrl-C."""
    future: Future[Hindsight] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future.result
