"""What a chart shows of a table: one series in full, and the regret over all the rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.backtest import Backtest, Interval, Issued
from arena.forecasting.batch import Run, play_arrays
from arena.forecasting.keys import Groups, Keys
from arena.forecasting.method import Method
from arena.forecasting.plan import Plan
from arena.forecasting.quantiles import Distributions
from arena.forecasting.scores import ROUNDS, regrets_of, score_rows
from arena.forecasting.sorting import sort_order
from arena.wording import fold, suggestion

_MOST_SUMS = 1_000_000  # times by experts, in the regret over time; past it, times are pooled


class Times(NamedTuple):
    instants: np.ndarray  # they rise
    clock: np.ndarray | None  # local dates or numbers; None if the rows are only counted

    def take(self, rows: np.ndarray) -> "Times":
        return Times(self.instants[rows], None if self.clock is None else self.clock[rows])


@attrs.frozen(eq=False, kw_only=True)
class Excerpt:
    run: Run  # the first learner, on the rows that are shown
    times: Times
    which: str = ""  # the rows that those are, or "" for all
    interval: Interval | None = None
    percent: float | None = None
    regrets: np.ndarray
    regret_times: Times
    is_one_game: bool = False  # the regrets are the run's own, and its bound applies
    lacks_first_rows: bool = False


@attrs.frozen(eq=False, kw_only=True)
class Source:
    """All that was issued. `earlier` has each expert's sums over any rows that are not kept."""

    plan: Plan
    issued: Issued
    by: Sequence[str]
    horizons: Groups | None
    has_clock: bool  # whether the times are dates or numbers
    earlier: np.ndarray | None = None

    def excerpt(self, wanted: Mapping[str, str], percent: float | None) -> Excerpt:
        """`wanted` has values of the `by` columns, of "horizon" and of "quantile"."""
        issued, keys, times = self.issued, self.issued.keys, self._times()
        rows, which = self._chosen(wanted)
        level = None if keys.levels is None else float(keys.levels[rows[0]])
        shown = issued.take(rows)
        interval = shown.interval
        if percent and not interval:
            ends = Distributions(keys).central(issued.predictions[0], percent)
            interval = Interval(*(end[rows] for end in ends))
        regrets, lasts = self._regrets(times.instants)
        return Excerpt(
            run=_run_of(self.plan.methods(level)[0], shown),
            times=times.take(rows),
            which=which if len(rows) < len(keys) else "",
            interval=interval,
            percent=percent,
            regrets=regrets,
            regret_times=times.take(lasts),
            lacks_first_rows=self.earlier is not None and bool(self.earlier.any()),
        )

    def _times(self) -> Times:
        keys = self.issued.keys
        if not self.has_clock:
            order, rounds = sort_order(keys.series, keys.time), np.empty(len(keys))
            series = keys.series[order]
            rounds[order] = np.arange(len(keys)) - np.searchsorted(series, series) + 1
            return Times(rounds, None)
        if not keys.is_dated:
            return Times(keys.time, keys.time)
        offsets = np.zeros(1) if keys.offsets is None else keys.offsets
        # One offset for all, since a local clock can go back.
        return Times(keys.time + offsets[0], (keys.time + offsets).astype(np.int64).view("M8[us]"))

    def _chosen(self, wanted: Mapping[str, str]) -> tuple[np.ndarray, str]:
        """The first series, nearest the median and the time, as far as `wanted` leaves it open."""
        keys, horizons = self.issued.keys, self.horizons
        rows = self._matching(wanted)
        rows = _least(rows, keys.series)
        cells = keys.series_labels[keys.series[rows[0]]]
        which = [f"{name} {cell}" for name, cell in zip(self.by, cells, strict=True)]
        if keys.levels is not None:
            rows = _least(_least(rows, abs(keys.levels - 0.5)), keys.levels)
            which.append(f"quantile {keys.levels[rows[0]]:g}")
        if horizons:
            latest = _latest(rows, keys, horizons)
            if len(np.unique(horizons.codes[latest])) == 1:
                which.append(f"horizon {horizons.labels[horizons.codes[latest[0]]]}")
            elif len(latest) < len(rows):
                which.append("the latest forecast for each time")
            rows = latest
        return rows[sort_order(keys.time[rows])], ", ".join(which)

    def _matching(self, wanted: Mapping[str, str]) -> np.ndarray:
        keys = self.issued.keys
        columns = {
            name: Groups(keys.series, [cells[at] for cells in keys.series_labels])
            for at, name in enumerate(self.by)
        }
        if self.horizons:
            columns.setdefault("horizon", self.horizons)
        if keys.levels is not None:
            levels, codes = np.unique(keys.levels, return_inverse=True)
            columns.setdefault("quantile", Groups(codes, [f"{level:g}" for level in levels]))
        rows = np.arange(len(keys))
        for name, value in wanted.items():
            found = next((own for key, own in columns.items() if fold(key) == fold(name)), None)
            if found is None:
                hint = suggestion(name, columns) if columns else "The table is one series."
                raise BadInput(f"a chart cannot choose rows by {name}. {hint}")
            labels, codes = np.array(found.labels), found.codes[rows]
            rows = rows[labels[codes] == value]
            if not len(rows):
                hint = suggestion(value, dict.fromkeys(labels[np.unique(codes)].tolist()))
                raise BadInput(f"the chart finds no row with {name} = {value}. {hint}")
        return rows

    def _regrets(self, instants: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Over all the rows up to each time, as the summary counts it, and a row of that time."""
        _, members, codes = np.unique(instants, return_index=True, return_inverse=True)
        step = 1 + len(members) * len(self.issued.sheet.names) // _MOST_SUMS
        lasts = np.union1d(np.arange(step - 1, len(members), step), len(members) - 1)
        _, sums = score_rows(self.plan, self.issued, codes // step, len(lasts))
        sums = sums.cumsum(axis=0) + (0 if self.earlier is None else self.earlier)
        highest = regrets_of(sums)[..., 0].max(axis=1)
        return np.where(sums[..., ROUNDS].any(axis=1), highest, 0), members[lasts]


def excerpt_of(backtest: Backtest, wanted: Mapping[str, str], percent: float | None) -> Excerpt:
    rounds, issued = backtest.rounds, backtest.issued
    plan, table, keys, schedule = rounds.plan, rounds.table, rounds.keys, rounds.schedule
    source = Source(
        plan=plan,
        issued=issued,
        by=[key.name for key in table.by],
        horizons=keys.horizons(),
        has_clock=table.time is not None and table.time.values is not None,
    )
    excerpt, rows = source.excerpt(wanted, percent), np.arange(len(keys))[schedule.order]
    sees_all_before = (keys.time[rows[:-1]] < schedule.sees_before[rows[1:]]).all()
    if not rounds.has_one_learner or keys.levels is not None or not sees_all_before:
        return excerpt
    run = play_arrays(plan.methods()[0], issued.take(rows).sheet)  # only a whole game has a bound
    return attrs.evolve(
        excerpt, run=run, regrets=run.regrets, regret_times=excerpt.times, is_one_game=True
    )


def _least(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    return rows[values[rows] == values[rows].min()]


def _latest(rows: np.ndarray, keys: Keys, horizons: Groups) -> np.ndarray:
    """For each time, the rows that were issued last."""
    ages = (horizons.codes if keys.issued is None else -keys.issued)[rows]
    times, codes = np.unique(keys.time[rows], return_inverse=True)
    least = np.full(len(times), np.inf)
    np.minimum.at(least, codes, ages)
    return rows[ages == least[codes]]


def _run_of(method: Method, issued: Issued) -> Run:
    """Its regrets are left blank: the learner also learnt from rows that are not among these."""
    sheet, predictions = issued.sheet, issued.predictions[0]
    is_scored, paid = issued.is_scored(), np.full(len(predictions), np.nan)
    scorer = method.scorer(sheet.forecasts)
    paid[is_scored] = scorer.values(predictions[is_scored], sheet.outcomes[is_scored])
    record = {"weights": issued.weights, "predictions": predictions, "paid": paid}
    return Run.of(method, sheet, record | {"regrets": np.full(len(paid), np.nan)})
