"""One run of a job: today's tables go into the store, some series at a time."""

import functools
import math
from collections.abc import Iterator

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.backtest import checked_keys
from arena.forecasting.daily.incoming import Clock, Incoming, digest_of, series_numbers, take_in
from arena.forecasting.daily.inherited import Past, lacks_a_time
from arena.forecasting.daily.merging import News, Trust
from arena.forecasting.daily.outcomes import OutcomeTable
from arena.forecasting.daily.retiming import Retiming
from arena.forecasting.daily.rows import RowFormat, Rows, extreme_by_series, is_silent, taken
from arena.forecasting.daily.settings import NO_TIMES, Settings
from arena.forecasting.daily.store import Store
from arena.forecasting.daily.sums import SeriesSums
from arena.forecasting.daily.update import Today, Update, Updated
from arena.forecasting.mixer import is_blank
from arena.forecasting.plan import Plan
from arena.forecasting.request import Request
from arena.forecasting.series import SeriesMixer
from arena.forecasting.sorting import sort_order, starts_of_runs
from arena.tables import Table
from arena.tables.names import index_by_name
from arena.tables.sheet import ForecastTable

_ROWS_AT_ONCE = 100_000
_STORED_ROWS = 50  # that a series is taken to bring along
_NO_ROWS = np.zeros(0, np.int64)


@attrs.define(eq=False)
class Day:
    """After `run`, the fields from `form` on say what happened."""

    store: Store
    plan: Plan
    settings: Settings
    table: Table
    outcomes: Table | None
    parts: Table | None = None  # the table with only `settings.part_of_time` for its time

    form: RowFormat = attrs.field(init=False)
    incoming: Incoming = attrs.field(init=False)
    digest: str = attrs.field(init=False)
    trust: Trust = attrs.field(init=False)
    past: Past | None = None
    alone: list[OutcomeTable] = attrs.Factory(list)
    news: News = attrs.Factory(News)
    remarks: list[str] = attrs.Factory(list)
    newcomers: list[str] = attrs.Factory(list)  # experts
    leavers: list[str] = attrs.Factory(list)
    new_series: int = 0
    new: np.ndarray = _NO_ROWS  # the rows of the table that a forecast was issued for
    issued: dict[str, np.ndarray] = attrs.Factory(dict)  # by the table's rows, new or not
    waiting: list[Rows] = attrs.Factory(list)
    last_weights: list[np.ndarray] = attrs.Factory(list)  # of each series and level
    sums: list[SeriesSums] = attrs.Factory(list)
    whole: Rows | None = None  # every row of a job with one series, if all were loaded

    def run(self, request: Request) -> None:
        store, settings = self.store, self.settings
        sheet = self.plan.sheet(self.table, settings.classes)
        self.digest = digest_of(self.table, sheet)
        self.trust = self._trust(request)
        self.newcomers = index_by_name(settings.experts, sheet.names)[1]
        settings.experts += self.newcomers
        self._check_the_checkpoints()
        self.form, self.past = RowFormat(settings, store.series_labels()), Past.of(store)
        for name in {"predictions", "weights", "lower", "upper"} & {*(self.form.dtype.names or ())}:
            self.issued[name] = np.full((len(self.table), *self.form.dtype[name].shape), math.nan)
        source = self._take_in(sheet)
        if self.outcomes is not None:
            sheet = self.plan.sheet(self.outcomes, settings.classes)
            was_seen = store.has_seen(digest_of(self.outcomes, sheet))
            trust = Trust(request.allow_revisions, False, was_seen)
            self._take_alone(self.outcomes, sheet, trust)
        for update in self._updates(source):
            self._gather(update.run())
        for table in self.alone:
            if self.past:
                self.past.check_outcomes(table, self.remarks)
            table.keep(store)
        if len(self.new):
            present = [settings.experts[at] for at in sorted(self.incoming.places)]
            self.leavers = [name for name in settings.present if name not in present]
            settings.present = present

    def _trust(self, request: Request) -> Trust:
        """A table that came before is not new for being called so, unless it is a repeat."""
        was_seen, settings = self.store.has_seen(self.digest), self.settings
        all_new = request.new_rows and not settings.has_full_keys
        if settings.clock == NO_TIMES and len(self.table) and (all_new or not was_seen):
            file = request.file_status()
            is_same_file = file and self.store.has_seen(f"{self.digest} {file.st_mtime_ns}")
            if was_seen and not (is_same_file or request.allow_repeats):
                raise BadInput(
                    f"{self.table.path} has the very rows of an earlier run, and no time column to "
                    "tell whether they were sent twice, so nothing was changed. If they are new "
                    "rounds, add --allow-repeats. If not, the job has them already."
                )
        if all_new and was_seen and not request.allow_repeats:
            all_new = False
            self.remarks.append(
                "These rows came before, and count once. If they are further rounds with the same "
                "numbers, add --allow-repeats."
            )
        return Trust(request.allow_revisions, all_new, was_seen and not all_new)

    def _check_the_checkpoints(self) -> None:
        """They are of no use once the experts or a learner's code have changed."""
        settings = self.settings
        level = 0.5 if settings.has("quantile") else None
        signature = "".join(
            SeriesMixer(
                method, settings.experts, settings.shapes, None, settings.founders
            ).signature()
            for method in self.plan.methods(level)
        )
        if signature != settings.signature:
            self.store.forget_checkpoints()
            settings.signature = signature

    def _take_in(self, sheet: ForecastTable) -> np.ndarray:
        """Return the rows of the table that are to be merged with the stored ones."""
        table, form, settings = self.table, self.form, self.settings
        if not (len(table) and table.names):
            self.incoming = Incoming(table, sheet, {}, list(range(len(sheet.names))))
            if len(table):
                self._take_alone(table, sheet, self.trust)
            return _NO_ROWS
        known = len(form.series_labels)
        series = series_numbers(self.store, form.series_labels, table, settings.columns["by"])
        self.new_series = len(form.series_labels) - known
        keys = attrs.evolve(checked_keys(self.plan, table), series=series)
        if self.past:
            self.past.number_labels(table)
        source = np.arange(len(table))
        if settings.is_migrated:
            source = source[~lacks_a_time(self.store, settings, table, sheet)]
        clock = Clock(self.store, settings, self.trust.all_new, self.trust.was_seen, self.digest)
        self.incoming = take_in(
            self.store, form, table, sheet, keys, clock.times(table, keys, source)
        )
        if self.past and self.parts:
            Retiming(self.past, form, self.incoming, self.parts).run(self.plan, self.trust.all_new)
            self.past = Past.of(self.store)
        if self.past:
            source, self.news = self.past.sift(
                self.plan, form, self.incoming, source, self.trust, self.remarks
            )
            self.past = Past.of(self.store)
        return source

    def _take_alone(self, table: Table, sheet: ForecastTable, trust: Trust) -> None:
        if self.past:
            self.past.number_labels(table)
        self.alone.append(OutcomeTable.of(self.store, self.form, table, sheet, trust))

    def _updates(self, source: np.ndarray) -> Iterator[Update]:
        count, columns = len(self.form.series_labels), self.incoming.columns
        checkpoint = None
        if self.past:
            checkpoint = functools.partial(self.past.checkpoint, self.plan, self.settings)
        today = Today(
            store=self.store,
            plan=self.plan,
            form=self.form,
            incoming=self.incoming,
            trust=self.trust,
            alone=self.alone,
            inherited_checkpoint=checkpoint,
        )
        series, since, most_rows = _NO_ROWS, np.full(count, math.inf), float(_ROWS_AT_ONCE)
        if len(source):
            source = source[sort_order(columns["series"][source])]
            series, times = columns["series"][source], columns["time"][source]
            if "issued" in columns:
                if (times <= columns["issued"][source]).any():
                    most_rows = math.inf  # one series may then hold another back
                times = np.minimum(times, columns["issued"][source])
            since = extreme_by_series(np.minimum, series, times, count)
        for table in self.alone:
            since = np.minimum(since, table.earliest())
        loads = np.bincount(series, minlength=count) + _STORED_ROWS
        firsts = np.flatnonzero(starts_of_runs((np.cumsum(loads) - loads) // most_rows)).tolist()
        for first, end in zip(firsts, [*firsts[1:], count], strict=True):
            own = source[slice(*np.searchsorted(series, [first, end]))]
            yield Update(today, range(first, end), own, since[first:end])

    def _gather(self, updated: Updated) -> None:
        self.news.add(updated.news)
        self.sums.append(updated.sums)
        self.new = np.concatenate([self.new, updated.new])
        for source, rows in updated.issued:
            for name, column in self.issued.items():
                column[source] = rows[name]
        if len(self.form.series_labels) == 1:
            self.whole = updated.whole
        latest = taken(updated.latest, ~np.isnan(updated.latest["weights"][:, 0]))
        self.waiting.append(taken(latest, is_blank(latest["outcome"]) & ~is_silent(latest)))
        keys = self.form.keys(latest)
        learners = [keys.series] if keys.levels is None else [keys.series, keys.levels]
        order = sort_order(*learners, latest["limit"], keys.issued, keys.time)[::-1]
        lasts = order[starts_of_runs(*(column[order] for column in learners))]
        self.last_weights.append(latest["weights"][lasts])
