"""What a run of a job gives: the summary, the rows for the log, and a chart."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

import attrs
import numpy as np

from arena.forecasting import out
from arena.forecasting.backtest import Interval, Issued
from arena.forecasting.daily.day import Day
from arena.forecasting.daily.rows import RowFormat, Rows, joined, series_of
from arena.forecasting.daily.settings import DATES, NUMBERS, Settings
from arena.forecasting.daily.store import Store, reading
from arena.forecasting.daily.sums import SeriesSums, horizons_of, totals
from arena.forecasting.excerpt import Excerpt, Source
from arena.forecasting.hindsight import best_mixture, own_weights
from arena.forecasting.mixer import is_blank
from arena.forecasting.plan import Plan
from arena.forecasting.result import Result
from arena.forecasting.scores import ROUNDS
from arena.forecasting.sorting import as_index
from arena.forecasting.summary import Json, Summary, waiting_rows
from arena.players.protocols import Best
from arena.tables.names import folded


class DayResult(Result):
    """Made while the state is open. Only `excerpt` reads it later."""

    def __init__(self, day: Day, path: Path, notes: list[str]) -> None:
        settings, self._day, self._path, self._notes = day.settings, day, path, notes
        self.plan, self.table = day.plan, day.table
        self.known = day.plan.timing.describe(settings.column("time"), settings.column("issued"))
        self.issued = _issued(day, slice(None))
        self._summary = Summary(
            plan=day.plan,
            totals=totals(day.store, day.form, day.sums),
            by=settings.columns["by"],
            known=self.known,
            shape=settings.shape,
        )
        rows = joined(*day.waiting)
        self._waiting = waiting_rows(*_labels(day, rows), day.form.issued(rows), slice(None))
        self.is_committed = False

    @property
    def notes(self) -> list[str]:
        return self._notes

    @property
    def summary(self) -> Summary:
        return self._summary

    def best_mixture(self) -> Best | str:
        day, scores = self._day, self.summary.totals
        if len(day.form.series_labels) > 1 or day.settings.has("quantile"):
            return own_weights(has_levels=day.settings.has("quantile"))
        rounds = int(scores.parts["series"].values[:, ROUNDS].sum())
        rows = _every_row(day, rounds) if day.settings.is_migrated else day.whole
        if rows is None:
            return "it needs every round in one file"
        sheet, experts = day.form.issued(rows).sheet, scores.parts["expert"].values
        return best_mixture(day.plan.methods()[0], sheet, experts, rounds)

    def as_json(self, mixture: Best | str | None = None) -> Json:
        day = self._day
        news = [day.news, *(table.news for table in day.alone)]
        corrected = sum(len(np.unique(each.corrected)) for each in news)
        counts = {"new_rows": len(day.new), "corrected": corrected, "schema": day.settings.schema}
        return self.summary.as_json(_last_weights(day), mixture, self._waiting) | counts

    def excerpt(self, wanted: Mapping[str, str]) -> Excerpt | None:
        if not self.is_committed:
            source = _all_issued(self._day.store, self._day.settings, self.plan)
        else:
            with reading(self._path) as store:
                source = _all_issued(store, Settings.kept_in(store), self.plan)
        return source.excerpt(wanted, self.summary.totals.percent) if source else None


def _last_weights(day: Day) -> np.ndarray:
    weights = np.concatenate(day.last_weights)
    if day.past and not len(weights):
        saved = np.array(day.past.data["learners"][0]["weights"], float)
        return np.pad(saved, (0, weights.shape[1] - len(saved)))[None]
    return weights


def _every_row(day: Day, rounds: int) -> Rows | None:
    """A migrated job lacks its first rows, but today's table may have them all."""
    sheet = day.incoming.sheet
    is_scored = ~(is_blank(sheet.outcomes) | is_blank(sheet.forecasts))
    if len(sheet.names) < len(day.settings.experts) or is_scored.sum() != rounds:
        return None
    return day.incoming.rows(day.form, np.flatnonzero(is_scored))


def _labels(day: Day, rows: Rows) -> tuple[list[str], out.Columns]:
    """The times of waiting rows as they were written, and all their keys if they have more."""
    settings, by = day.settings, day.settings.columns["by"]
    spellings = rows["spelling"].astype(int).tolist()
    spelt = {n: json.loads(day.store.text_of(n)) for n in set(spellings) if n}
    names = [own[0] for role, own in settings.columns.items() if own and role != "by"]
    keys = {name: [spelt[n][at] for n in spellings] for at, name in enumerate(names)}
    time = settings.column("time")
    times = keys[time] if time else [f"entry {place + 1:.0f}" for place in rows["time"]]
    labels = [day.form.series_labels[series] for series in series_of(rows).tolist()]
    keys = {name: [cells[at] for cells in labels] for at, name in enumerate(by)} | keys
    return times, keys if by or len(names) > 1 else {}


def _issued(day: Day, rows: np.ndarray | slice) -> Issued:
    """For some rows of today's table, today or before. It has no keys, and its sheet only names."""
    fields = {name: values[rows] for name, values in day.issued.items()}
    return attrs.evolve(
        day.form.issued(day.form.blank(0)),
        predictions=list(fields["predictions"].swapaxes(0, 1)),
        weights=fields["weights"],
        interval=Interval(fields["lower"], fields["upper"]) if day.settings.percent else None,
    )


def log_columns(day: Day) -> out.Columns:
    """In the order of today's table."""
    new, settings = np.sort(day.new), day.settings
    results = out.results(day.plan, _issued(day, as_index(new)))
    table, names = day.table, [name for own in settings.columns.values() for name in own]
    if settings.part_of_time:  # the log keeps the column that it began with
        table, names = day.parts or table, [settings.part_of_time]
    written = {folded(key.name): key.texts for key in table.keys}
    keys: out.Columns = {name: written[folded(name)][new] if len(new) else [] for name in names}
    entries = {out.ENTRY: settings.entries + 1 + np.arange(len(new))}
    return entries | out.apart_from([*results, out.ENTRY], keys) | results


def _all_issued(store: Store, settings: Settings, plan: Plan) -> Source | None:
    """Every row that the job holds, of today and before."""
    form = RowFormat(settings, store.series_labels())
    members = range(len(form.series_labels))
    chunks = [store.chunks(series, -math.inf) for series in members]
    if not len(rows := form.read(chunk for own in chunks for chunk in own)):
        return None
    firsts = [own[0] for own in chunks if own]
    earlier = SeriesSums.zeros(plan, form, members).with_those_before(firsts)
    return Source(
        plan=plan,
        issued=form.issued(rows),
        by=settings.columns["by"],
        horizons=horizons_of(store, form, rows["horizon"]) if form.has_horizons else None,
        has_clock=settings.clock in (DATES, NUMBERS),
        earlier=earlier.experts.sum(axis=0),
    )
