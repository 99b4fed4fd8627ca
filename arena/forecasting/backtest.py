"""From a table to the forecasts that could have been issued for it, for Python and the command."""

from typing import NamedTuple

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.intervals import half_widths
from arena.forecasting.keys import Keys, check_distinct
from arena.forecasting.mixer import Place, is_blank
from arena.forecasting.plan import Plan
from arena.forecasting.quantiles import Distributions
from arena.forecasting.schedule import Schedule
from arena.forecasting.series import SeriesRows, play_series
from arena.forecasting.sorting import as_index, in_parts, starts_of_runs
from arena.forecasting.timing import Timing
from arena.tables import Table
from arena.tables.messages import option, rows_named
from arena.tables.names import folded
from arena.tables.sheet import ForecastTable
from arena.wording import count

_CELLS_AT_ONCE = 2**20  # so that no step takes a copy of a large table


class Interval(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray


@attrs.frozen(eq=False, kw_only=True)
class Issued:
    """Some rows, and what was issued for them. Each array has an entry for each row."""

    keys: Keys
    sheet: ForecastTable
    predictions: list[np.ndarray]  # by each learner
    weights: np.ndarray  # of the first learner, as is the interval
    interval: Interval | None = None

    def take(self, rows: np.ndarray | slice) -> "Issued":
        forecasts, outcomes = self.sheet.forecasts[rows], self.sheet.outcomes[rows]
        return Issued(
            keys=self.keys.take(rows),
            sheet=attrs.evolve(self.sheet, forecasts=forecasts, outcomes=outcomes),
            predictions=[each[rows] for each in self.predictions],
            weights=self.weights[rows],
            interval=self.interval and Interval(*(end[rows] for end in self.interval)),
        )

    def is_scored(self) -> np.ndarray:
        return ~(is_blank(self.sheet.outcomes) | is_blank(self.predictions[0]))

    def is_waiting(self) -> np.ndarray:
        return is_blank(self.sheet.outcomes) & ~is_blank(self.predictions[0])


@attrs.frozen(eq=False)
class Rounds:
    """A table that is ready to be played. Its keys and its sheet have its rows, in its order."""

    plan: Plan
    table: Table
    sheet: ForecastTable
    keys: Keys
    schedule: Schedule

    @classmethod
    def of(cls, plan: Plan, table: Table) -> "Rounds":
        sheet = plan.sheet(table)
        if not len(table):
            raise BadInput(f"{table.path} has no rows")
        keys = checked_keys(plan, table)
        return cls(plan, table, sheet, keys, Schedule.of(keys, plan.timing))

    @property
    def has_one_learner(self) -> bool:
        """Whether it is one series, with one quantile level at most."""
        return len(self.schedule.bounds) == 2


@attrs.frozen(eq=False)
class Backtest:
    rounds: Rounds
    issued: Issued
    last_weights: np.ndarray  # of the first learner's latest forecast in each series and level

    @classmethod
    def of(cls, rounds: Rounds, keeps_weights: bool) -> "Backtest":
        plan, keys, sheet = rounds.plan, rounds.keys, rounds.sheet
        issued, last_weights = _play(rounds, keeps_weights)
        if keys.levels is not None:
            issued = with_rising_quantiles(plan, issued)
        elif plan.percent:
            errors = sheet.outcomes - issued.predictions[0]
            widths = half_widths(keys, rounds.schedule.sees_before, errors, plan.percent)
            issued = with_interval(plan, issued, widths)
        return cls(rounds, issued, last_weights)

    def notes(self) -> list[str]:
        table, keys = self.rounds.table, self.rounds.keys
        notes = list(table.notes)
        if keys.issued is None and keys.levels is None:
            order = self.rounds.schedule.order
            times = int(starts_of_runs(keys.series[order], keys.time[order]).sum())
            if times < len(table):
                within = " within their series" if table.by else ""
                notes.append(
                    f"The {len(table):,} rows have {count(times, 'time')}{within}. Rows that share "
                    "one are issued together, and none sees another's outcome."
                )
        return notes + silence(table.lines[is_blank(self.issued.predictions[0])])


def checked_keys(plan: Plan, table: Table) -> Keys:
    keys = Keys.of(table)
    plan.timing.check_fits(keys, table.time_name)
    check_distinct(keys, table.place)
    if not table.issued and plan.timing == Timing():
        _check_one_step_ahead(table)
    return keys


def _check_one_step_ahead(table: Table) -> None:
    """A horizon has no unit, so it does not say what was known."""
    among_series = (key for key in table.by if folded(key.name) == "horizon")
    horizon = table.horizon or next(among_series, None)
    if horizon is None:
        return
    steps = horizon.values
    if (set(horizon.labels) - {"0", "1"}) if steps is None else steps.max(initial=0) > 1:
        ignore = option("ignore", horizon.name)
        raise BadInput(
            f"column {horizon.name} shows forecasts of several steps ahead, but not when they were "
            f"issued. Name the column that does, with {option('issued', 'COLUMN')}, or say how "
            f"long an outcome takes to be known, with {option('delay', 'SPAN')}."
            + (
                f" If each outcome was known by the next time, give {ignore}."
                if table.horizon
                else ""
            )
        )


def what_is_known(plan: Plan, table: Table) -> str:
    return plan.timing.describe(table.time_name, table.issued.name if table.issued else None)


def silence(lines: np.ndarray) -> list[str]:
    """The note on rows for which no expert had a forecast, if there are any."""
    return [f"No forecast for {rows_named(lines)}: nobody is awake."] if len(lines) else []


def with_rising_quantiles(plan: Plan, issued: Issued) -> Issued:
    """Sort the forecasts over the levels, and take any interval from two of those."""
    distributions = Distributions(issued.keys)
    predictions = [distributions.uncrossed(each) for each in issued.predictions]
    interval = None
    if plan.percent:
        interval = Interval(*distributions.central(predictions[0], plan.percent))
    return attrs.evolve(issued, predictions=predictions, interval=interval)


def with_interval(plan: Plan, issued: Issued, widths: np.ndarray) -> Issued:
    low, high = plan.methods()[0].setting.outcome_range or (-np.inf, np.inf)
    centres = issued.predictions[0]
    ends = (np.clip(centres + sign * widths, low, high) for sign in (-1, 1))
    return attrs.evolve(issued, interval=Interval(*ends))


def _play(rounds: Rounds, keeps_weights: bool) -> tuple[Issued, np.ndarray]:
    """Also the last weights. Unless the others are kept, they have no columns."""
    keys, sheet, schedule = rounds.keys, rounds.sheet, rounds.schedule
    methods, levels = rounds.plan.methods_by_level(keys)
    learners = list(zip(*methods, strict=True))
    predictions = [np.empty_like(sheet.forecasts[:, 0]) for _ in learners]
    weights, last_weights = np.empty((len(keys), len(sheet.names) if keeps_weights else 0)), []
    columns = sheet.forecasts, sheet.outcomes, schedule.sees_before, keys.time
    for order, bounds in in_parts(schedule.order, schedule.bounds, _rows_at_once(keys, sheet)):
        rows = as_index(order)
        forecasts, outcomes, issued, known = (column[rows] for column in columns)
        part = SeriesRows(forecasts, outcomes, issued, known, bounds)
        for index, of_learner in enumerate(learners):
            own = {"predictions": predictions[index]}
            own |= {"weights": weights} if keeps_weights and not index else {}
            into = {name: column[rows] for name, column in own.items()}
            place, method_of = place_among(order, rounds.table.place), levels[order[bounds[:-1]]]
            played = play_series(of_learner, sheet.names, part, place, into, method_of=method_of)
            if not isinstance(rows, slice):  # so those were copies
                for name, column in own.items():
                    column[rows] = into[name]
            if not index:
                last_weights.append(played.last_weights)
    played_rows = Issued(keys=keys, sheet=sheet, predictions=predictions, weights=weights)
    return played_rows, np.concatenate(last_weights)


def _rows_at_once(keys: Keys, sheet: ForecastTable) -> int:
    """Each level is set up afresh in each part, so quantiles go in larger ones."""
    cells = _CELLS_AT_ONCE if keys.levels is None else 8 * _CELLS_AT_ONCE
    return cells // max(sheet.forecasts[:1].size, 10)


def place_among(rows: np.ndarray, place: Place) -> Place:
    """Names a row by its place among some of a table's."""
    return lambda index: place(rows[index])
