"""One day's work on some of a job's series: load, merge, go back as far as need be, and store."""

import math
import sys
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from arena.forecasting.daily.cuts import edges_of
from arena.forecasting.daily.incoming import Incoming, numbers_of
from arena.forecasting.daily.merging import Merged, News, Trust, merge
from arena.forecasting.daily.outcomes import OutcomeTable, recalled
from arena.forecasting.daily.replay import Replay
from arena.forecasting.daily.rows import RowFormat, Rows, extreme_by_series, series_of, taken
from arena.forecasting.daily.store import Checkpoint, Chunk, Store
from arena.forecasting.daily.sums import SeriesSums
from arena.forecasting.keys import Keys
from arena.forecasting.mixer import is_blank
from arena.forecasting.plan import Plan
from arena.forecasting.schedule import sees_before
from arena.forecasting.sorting import group_numbers, sort_order, starts_of_runs

# A series begins at minus infinity, or here if it goes on from a state of format 1.
INHERITED_START = -sys.float_info.max


@attrs.frozen(eq=False, kw_only=True)
class Today:
    """What is the same for every series."""

    store: Store
    plan: Plan
    form: RowFormat
    incoming: Incoming
    trust: Trust
    alone: Sequence[OutcomeTable]
    inherited_checkpoint: Callable[[], Checkpoint] | None


@attrs.frozen(eq=False)
class Updated:
    news: News
    sums: SeriesSums
    new: np.ndarray  # the rows of today's table that a forecast was issued for
    issued: list[tuple[np.ndarray, Rows]]  # any rows of that table, and the job's rows for them
    latest: Rows  # of each series' last chunk
    whole: Rows | None  # every row, if all had to be loaded


@attrs.define(eq=False)
class Update:
    """`source` has the rows of today's table that are of these series."""

    today: Today
    members: range
    source: np.ndarray
    since: np.ndarray  # for each series: load the chunks that reach this time
    is_restarted: np.ndarray = attrs.field(init=False)  # whether it is played from its beginning
    chunks: list[list[Chunk]] = attrs.field(init=False)
    merged: Merged = attrs.field(init=False)
    owner: np.ndarray = attrs.field(init=False)  # each row's index among the members

    def run(self) -> Updated:
        self.is_restarted = np.zeros(len(self.members), bool)
        while True:
            news, news_of_outcomes = self._load_and_merge()
            is_whole = np.array([not c or c[0].start <= INHERITED_START for c in self.chunks])
            is_lacking = self._schedule(news)
            bases, checkpoints, is_short = self._choose_bases()
            is_lacking = (is_lacking | is_short | self.is_restarted) & ~is_whole
            if not is_lacking.any():
                break
            self.since = np.where(is_lacking, -math.inf, self.since)
        for table, told in zip(self.today.alone, news_of_outcomes, strict=True):
            table.news.add(told)
        whole = self.merged.rows if len(self.members) == 1 and is_whole[0] else None
        return self._play_and_store(news, bases, checkpoints, whole)

    def _load_and_merge(self) -> tuple[News, list[News]]:
        store, form = self.today.store, self.today.form
        pairs = zip(self.members, self.since.tolist(), strict=True)
        self.chunks = [store.chunks(series, since) for series, since in pairs]
        stored = form.read(chunk for own in self.chunks for chunk in own)
        merged, news = merge(form, stored, self.today.incoming, self.source, self.today.trust)
        self.merged, self.owner = merged, series_of(merged.rows) - self.members.start
        news_of_outcomes = [table.give_to(form, merged) for table in self.today.alone]
        lacks_outcome = merged.is_added & is_blank(merged.rows["outcome"])
        for outcomes in recalled(store, form, merged.rows["time"][lacks_outcome]):
            at, which = outcomes.join(merged)
            merged.rows["outcome"][at[lacks_outcome[at]]] = outcomes.values[
                which[lacks_outcome[at]]
            ]
        return news, news_of_outcomes

    def _extreme(self, extreme: np.ufunc, values: np.ndarray, where: np.ndarray) -> np.ndarray:
        return extreme_by_series(extreme, self.owner[where], values[where], len(self.members))

    def _has_any(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.owner[rows], minlength=len(self.members)) > 0

    def _schedule(self, news: News) -> np.ndarray:
        """Say what the added rows see. Return the series for which that takes earlier rows."""
        merged, form = self.merged, self.today.form
        rows, is_added = merged.rows, merged.is_added
        if not is_added.any():
            return np.zeros(len(self.members), bool)
        keys = form.keys(rows)
        limits = sees_before(keys, self.today.plan.timing)
        is_inserted = is_added & (
            keys.time < self._extreme(np.maximum, rows["limit"], ~is_added)[self.owner]
        )
        self.is_restarted |= self._has_any(is_inserted | self._shifts_others(keys))
        if keys.issued is not None and (keys.time <= keys.issued).any():
            self.is_restarted[:] = self.is_restarted.any()  # one series may then hold another back
        is_inherited = (rows["limit"] == -math.inf) & bool(self.today.inherited_checkpoint)
        is_set = (is_added | self.is_restarted[self.owner]) & ~is_inherited
        rows["limit"][is_set] = limits[is_set]
        if form.has_tracks:
            rows["track"][is_set] = (keys.horizon.codes if keys.horizon else keys.steps())[is_set]
        if not keys.horizon and (horizons := keys.horizons()):
            numbers = numbers_of(self.today.store, horizons.labels)
            rows["horizon"][is_added] = numbers[horizons.codes[is_added]]
        is_spoken = ~np.isnan(rows["weights"][:, 0])
        is_inserted &= keys.time < self._extreme(np.maximum, rows["limit"], is_spoken)[self.owner]
        news.inserted = merged.source[is_inserted & merged.is_new]
        earliest = self._extreme(np.minimum, keys.time, ~is_added)
        return self._has_any(is_added & (limits <= earliest[self.owner]))

    def _shifts_others(self, keys: Keys) -> np.ndarray:
        """The added rows that change how stored rows count their delay, or their steps ahead."""
        is_added = self.merged.is_added
        shifts = np.zeros(len(keys), bool)
        if self.today.plan.timing.times:
            times = group_numbers(keys.series, keys.time)
            latest = self._extreme(np.maximum, keys.time, ~is_added)
            shifts |= ~np.isin(times, times[~is_added]) & (keys.time < latest[self.owner])
        if self.today.form.has_tracks and keys.issued is not None and not keys.horizon:
            issues = group_numbers(keys.series, keys.issued)
            stored = issues[~is_added], keys.time[~is_added]
            shifts |= keys.time < extreme_by_series(np.maximum, *stored, len(keys))[issues]
        return shifts & is_added

    def _choose_bases(self) -> tuple[list[Chunk | None], dict[int, Checkpoint], np.ndarray]:
        """The latest chunk of each series whose checkpoint no change has touched.

        Also those checkpoints, for the series that have changed, and which series have none loaded.
        """
        merged, rows = self.merged, self.merged.rows
        changed_from = np.minimum(
            self._extreme(np.minimum, rows["time"], merged.has_other_outcome),
            self._extreme(np.minimum, rows["limit"], merged.has_other_forecasts),
        )
        changed_from[self.is_restarted] = -math.inf
        bases: list[Chunk | None] = []
        checkpoints, is_short = {}, np.zeros(len(self.members), bool)
        for index, (chunks, time) in enumerate(
            zip(self.chunks, changed_from.tolist(), strict=True)
        ):
            base = next((chunk for chunk in reversed(chunks) if chunk.start <= time), None)
            if time < math.inf:
                checkpoint = self.today.store.checkpoint(base.series, base.start) if base else {}
                if not checkpoint:
                    base, is_short[index] = (chunks[0] if chunks else None), True
                    if self.today.inherited_checkpoint:
                        checkpoint = self.today.inherited_checkpoint()
                checkpoints[index] = checkpoint
            bases.append(base)
        return bases, checkpoints, is_short

    def _play_and_store(
        self,
        news: News,
        bases: list[Chunk | None],
        checkpoints: dict[int, Checkpoint],
        whole: Rows | None,
    ) -> Updated:
        today, merged, first = self.today, self.merged, self.members.start
        starts = np.array([base.start if base else -math.inf for base in bases])
        order = sort_order(self.owner, merged.rows["time"])
        order = order[merged.rows["time"][order] >= starts[self.owner[order]]]
        rows, owner = taken(merged.rows, order), self.owner[order]
        source, is_new = merged.source[order], merged.is_new[order]
        if not today.form.settings.has_full_keys:
            is_repeat = ~starts_of_runs(owner, rows["time"])
            news.tied = source[is_new & (is_repeat | np.roll(is_repeat, -1))]

        def place(row: int) -> str:
            if source[row] >= 0:
                return today.incoming.table.place(source[row])
            return today.form.named(rows[row])

        is_changed = np.isin(np.arange(len(self.members)), list(checkpoints))
        edges = edges_of(rows, owner, starts, is_changed)
        replay = Replay(today.plan, today.form, rows, owner, is_new, edges, checkpoints, place)
        made = replay.run()
        today.store.cut_off([(first + index, starts[index]) for index in checkpoints])
        for index, start, checkpoint in made:
            today.store.add_checkpoint(first + index, start, checkpoint)

        sums = SeriesSums.zeros(today.plan, today.form, self.members)
        sums = sums.with_those_before([base for base in bases if base])
        for piece_starts, ends in zip(edges.T, edges.T[1:], strict=False):
            at = (rows["time"] >= piece_starts[owner]) & (rows["time"] < ends[owner])
            piece, written = taken(rows, at), np.flatnonzero(is_changed & (piece_starts < math.inf))
            self._store(piece, written, piece_starts, ends, sums)
            sums = sums.plus(today.plan, today.form, piece)
        last_starts = edges.max(axis=1, where=edges < math.inf, initial=-math.inf)
        latest = taken(rows, rows["time"] >= last_starts[owner])
        is_known = (merged.source >= 0) & ~merged.is_new
        issued = [
            (merged.source[is_known], taken(merged.rows, is_known)),
            (source[is_new], taken(rows, is_new)),
        ]
        return Updated(news, sums, source[is_new], issued, latest, whole)

    def _store(
        self,
        rows: Rows,
        written: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
        sums: SeriesSums,
    ) -> None:
        """One chunk for each of the `written` members, whose earlier rows have these sums."""
        settings, first = self.today.form.settings, self.members.start
        owner = series_of(rows) - first
        reach = np.where(ends < math.inf, np.nextafter(ends, -math.inf), math.inf)
        if settings.has("issued"):
            reach = np.maximum(
                reach, extreme_by_series(np.maximum, owner, rows["issued"], len(ends))
            )
        bounds = (np.searchsorted(owner, np.arange(len(ends) + 1)) * rows.itemsize).tolist()
        data, experts = rows.tobytes(), len(settings.experts)
        self.today.store.add_chunks(
            Chunk(
                first + at, starts[at], reach[at], experts, own, data[bounds[at] : bounds[at + 1]]
            )
            for at, own in zip(written.tolist(), sums.as_bytes(first + written), strict=True)
        )
