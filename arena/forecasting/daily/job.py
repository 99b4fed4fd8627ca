"""`arena forecast --state`: open the state, take in today's files, and write what was issued."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import attrs

from arena.errors import BadInput
from arena.forecasting import out
from arena.forecasting.daily import inherited, retiming, store
from arena.forecasting.daily.day import Day
from arena.forecasting.daily.log import Log
from arena.forecasting.daily.notes import notes_on
from arena.forecasting.daily.results import DayResult, log_columns
from arena.forecasting.daily.settings import Settings, read_first
from arena.forecasting.plan import Plan
from arena.forecasting.recognition import check_can_replace, is_log
from arena.forecasting.request import Request
from arena.forecasting.result import Result
from arena.forecasting.saving import state
from arena.tables import Schema, read_outcomes
from arena.tables.write import is_parquet


def run_day(request: Request, path: Path, report: Callable[[Result], None] | None) -> Result:
    """A run that fails leaves the state as it was."""
    if request.out and is_parquet(request.out):
        raise BadInput(
            f"a job adds rows to its log, so that is CSV: name it {request.out.stem}.csv"
        )
    notes: list[str] = []
    with state.locked(path), _opened(path, request, notes) as (own, settings):
        is_first = settings is None
        if settings is None:
            plan = Plan.of(request)
            table = read_first(plan, request)
            settings = Settings.of(plan, table, plan.sheet(table))
        else:
            plan = settings.resume(request, path)
            table = settings.read(plan, request)
        outcomes = None
        if "outcomes" in request.reading:
            schema, loss = Schema.from_data(settings.schema), plan.methods()[0].loss.cls
            outcomes = read_outcomes(request.reading["outcomes"], schema, loss)
            settings.check_keys(outcomes)
        is_replaced = bool(is_first and request.out and not is_log(request.out))
        if request.out and is_replaced:
            check_can_replace(request.out, out.given_columns(table), list(table.names))

        parts = None
        if settings.part_of_time and table.names and len(table):
            parts = retiming.part_of_time(settings, request, table)
        day = Day(own, plan, settings, table, outcomes, parts)
        day.run(request)
        result = DayResult(day, path, [*notes, *table.notes, *notes_on(day, is_first)])
        if report:
            report(result)
        if request.out:
            log = Log(request.out, own, log_columns(day), settings.entries)
            result.notes.extend(log.write(is_replaced))
        settings.entries += len(day.new)
        settings.keep_plugins(plan, path)
        own.set("job", attrs.asdict(settings))
    result.is_committed = True
    return result


@contextlib.contextmanager
def _opened(
    path: Path, request: Request, notes: list[str]
) -> Iterator[tuple[store.Store, Settings | None]]:
    if state.is_database(path):
        with store.changing(path) as own:
            with state.opening(path):
                settings = Settings.kept_in(own)
            yield own, settings
    elif path.exists():
        data = state.read(path)
        if "ledger" not in data:
            raise BadInput(
                f"{path} was saved by a Forecaster, which does not know what rows it has seen. "
                "Go on with arena.Forecaster.load, or name another state."
            )
        with store.creating(path) as own:
            with state.opening(path):
                settings = inherited.settings_of(data, request.registry)
                retiming.take_whole_time(settings, data, request)
                inherited.migrate(own, data, settings, request.registry)
            notes.append(f"Brought {path} up to date. It is now an SQLite database.")
            yield own, settings
    else:
        with store.creating(path) as own:
            notes.append(f"Started a new state, {path}.")
            yield own, None
