"""Tables of every layout, cut into days, give the forecasts of one run.

Precisely: a row's forecast has the bits that `arena.combine` gives it on the table as that stood
after the day on which the row came. That table has the rows so far, and for each the latest outcome
that has been sent, or a blank. So a late or corrected outcome reaches all forecasts from its day
on, and none that was issued before it.
"""

import contextlib
import itertools
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import arena
from arena.forecasting.daily import cuts, day, store
from arena.players.player import Player
from forecasting.jobs import Job
from forecasting.known import EXPERTS, cases, instant

DAYS = 6


class Killed(BaseException):
    pass


@pytest.fixture(scope="module", autouse=True)
def short_chunks():
    """So that a small table has several checkpoints."""
    with mock.patch.multiple(cuts, MOST_IN_THE_LAST=1, LEAST_IN_THE_LAST=1, GROWTH=2):
        yield


@pytest.fixture(scope="module", autouse=True)
def unchanging_code():
    """Each run looks for changes in its players' code, which is slow beside a small table."""
    with mock.patch.object(Player, "fingerprint", lambda player: player.label):
        yield


@contextlib.contextmanager
def killed_at(step):
    """Stop the job as it is about to write to its store for the `step`-th time from 0."""
    steps = itertools.count()

    def guarded(method):
        def write(self, *arguments):
            if next(steps) == step or arguments[0] == "job":  # the last of all
                raise Killed
            return method(self, *arguments)

        return write

    names = "set", "cut_off", "add_chunks", "add_checkpoint"
    patches = {name: guarded(getattr(store.Store, name)) for name in names}
    with mock.patch.multiple(store.Store, **patches), pytest.raises(Killed):
        yield


def lines_of(frame, is_long=False):
    if is_long:
        frame = frame.melt(list(frame.columns.drop(EXPERTS)), var_name="model_id")
    return frame.to_csv(index=False).splitlines()


class Story:
    """When each row and each outcome comes. `events` numbers the rows that share an outcome."""

    def __init__(self, frame, issues, times, events, rng, rows_may_be_late):
        self.frame, self.events, count = frame, events, events.max() + 1
        moments = np.sort(rng.choice(np.unique([*issues, *times]), DAYS - 2))
        late = rng.integers(1, 3, issues.max() + 1) * (rng.random(issues.max() + 1) < 0.1)
        self.arrives = moments.searchsorted(issues) + late[issues] * rows_may_be_late
        self.arrives -= self.arrives.min()
        due = np.zeros(count, int)
        due[events] = moments.searchsorted(times)
        self.known = due + rng.choice([0, 1, 1, 1, 2, 3, 9], count)
        self.corrected = self.known + rng.choice([0, 0, 0, 0, 1, 3], count)

    def outcomes(self, today):
        rows = self.frame.index
        events = self.events[rows]
        truths = self.frame["y"] + 20 * (today < self.corrected[events])
        return truths.where(today >= self.known[events])

    def table(self, today):
        return self.frame.assign(y=self.outcomes(today))[self.arrives[self.frame.index] <= today]

    def changed(self, today):
        return self.outcomes(today).fillna(0) != self.outcomes(today - 1).fillna(0)

    def is_new(self, table, today):
        return self.arrives[table.index] == today


def tell(story, job, options, way, rng, keys, together=None, is_long=False):
    """Run the days, and check each day's rows of the log. `keys` are those of an outcome."""
    sent, logged, issued = [], 0, pd.Series(np.nan, story.frame.index)
    for today in range(DAYS):
        table, truth = story.table(today), None
        is_new, is_changed = story.is_new(table, today), story.changed(today)
        rows = table if way == "growing" else table[is_new | is_changed[table.index]]
        if together:
            rows = table[table[together].isin(rows[together])]
        if way == "outcomes apart":
            known = story.frame.assign(y=story.outcomes(today))[is_changed | (today == 0)]
            rows, truth = table[is_new].drop(columns="y"), known[[*keys, "y"]].drop_duplicates()
        sent.append((lines_of(rows, is_long), None if truth is None else lines_of(truth)))
        if rng.random() < 0.3:
            size = job.out.stat().st_size if today else 0
            with killed_at(rng.integers(8)):
                job(*sent[-1][0], outcomes=sent[-1][1])
            if today:  # in the middle of a line, perhaps
                text = job.out.read_bytes()
                job.out.write_bytes(text[: rng.integers(size, len(text) + 1)])
        job(*sent[-1][0], outcomes=sent[-1][1])
        if rng.random() < 0.3:
            before, (lines, outcomes) = job.files(), sent[rng.integers(len(sent))]
            job(*lines, outcomes=outcomes)
            assert job.files() == before

        is_spoken = is_new & table[EXPERTS].notna().any(axis=1).to_numpy()
        if is_spoken.any():
            table.to_csv(job.folder / "so far.csv", index=False)
            whole = arena.combine(job.folder / "so far.csv", "y", **options).frame
            for name in {"forecast", "lower", "upper", "weight:a"}.intersection(whole.column_names):
                expected = whole[name].to_numpy()[is_spoken]
                np.testing.assert_array_equal(job.log(name)[logged:], expected, f"day {today}")
            issued[table.index[is_spoken]] = job.log()[logged:]
        logged += is_spoken.sum()
        assert len(job.log()) == logged
    errors = issued - story.outcomes(DAYS - 1)
    levels = story.frame.get("output_type_id")
    losses = errors**2 if levels is None else ((errors > 0) - levels) * errors
    own = next(row for row in job.summary["learners"] if row["name"] == job.summary["learner"])
    assert (own["rounds"], own["total_loss"]) == (losses.count(), pytest.approx(losses.sum()))


def flags(options):
    given = {name: value for name, value in options.items() if value}
    return [word for name, value in given.items() for word in (f"--{name}", value)]


def with_gaps(frame, rng):
    frame[EXPERTS] = frame[EXPERTS].mask(rng.random((len(frame), len(EXPERTS))) < 0.2)
    return frame


@settings(max_examples=20, phases=[Phase.generate])
@given(
    case=cases(),
    way=st.sampled_from(["growing", "changes", "outcomes apart"]),
    learner=st.sampled_from(["auto", "mlpoly"]),
    has_interval=st.booleans(),
    is_long=st.booleans(),
    rows_at_once=st.sampled_from([1, 10**5]),
)
def test_keyed_tables(tmp_path_factory, case, way, learner, has_interval, is_long, rows_at_once):
    rng = np.random.default_rng(case.seed)
    if "series" not in case.columns:  # the reader puts such a table in order
        case.rows.sort(key=lambda row: instant(row.time))
    frame, rows = with_gaps(case.frame(), rng), case.rows
    moments = sorted({instant(m) for row in rows for m in (row.time, row.issued or row.time)})
    times = np.array([moments.index(instant(row.time)) for row in rows])
    issues = np.array([moments.index(instant(row.issued or row.time)) for row in rows])
    events = 2 * times + np.array([row.series == "x" for row in rows])
    story = Story(frame, issues, times, events, rng, rows_may_be_late=True)
    interval = has_interval and (80 if "level" in case.columns else 50)
    options = case.options | {"learner": learner, "interval": interval or None}
    job = Job(tmp_path_factory.mktemp("job"), *flags(options))
    keys = [name for role, name in case.columns.items() if role in ("series", "time")]
    with mock.patch.object(day, "_ROWS_AT_ONCE", rows_at_once):
        tell(story, job, options, way, rng, keys, is_long=is_long)


@settings(max_examples=6, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**32),
    clock=st.sampled_from(["shared times", "labels", "none"]),
    grows=st.booleans(),
    delay=st.sampled_from([None, 2]),
)
def test_tables_whose_keys_do_not_tell_the_rows_apart(tmp_path_factory, seed, clock, grows, delay):
    rng, count = np.random.default_rng(seed), 16
    frame = pd.DataFrame(rng.normal(50, 3, (count, 4)), columns=["y", *EXPERTS])
    times = np.cumsum(rng.integers(clock == "none", 2, count))
    if clock != "none":
        form = (
            "2024-01-{:02}".format if clock == "shared times" else lambda t: f"step {chr(97 + t)}"
        )
        frame.insert(0, "time", [form(time + 1) for time in times])
    story = Story(with_gaps(frame, rng), times, times, np.arange(count), rng, False)
    options = {"learner": "mlpoly", "delay": delay, "time": None if clock == "none" else "time"}
    job = Job(tmp_path_factory.mktemp("job"), *flags(options))
    way = "growing" if grows or clock == "none" else "changes"
    together = "time" if way == "changes" else None
    tell(story, job, options, way, rng, [], together)
