"""A job that goes on from a JSON state, which kept its learners but only checksums of its rows."""

import base64
import functools
import itertools
import json
import math
import zlib
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput
from arena.forecasting.daily.incoming import END, Incoming
from arena.forecasting.daily.merging import News, Trust, paired_in_order
from arena.forecasting.daily.outcomes import OutcomeTable
from arena.forecasting.daily.rows import RowFormat, is_silent, joined, taken
from arena.forecasting.daily.settings import LABELS, NO_TIMES, Settings
from arena.forecasting.daily.store import Checkpoint, Chunk, Store
from arena.forecasting.daily.sums import TERMS, SeriesSums
from arena.forecasting.daily.update import INHERITED_START
from arena.forecasting.mixer import is_blank
from arena.forecasting.plan import Plan
from arena.forecasting.saving import state, waiting
from arena.forecasting.scores import LOSSES, LOSSES_BESIDE, OWN_LOSS, ROUNDS
from arena.forecasting.series import SeriesMixer, stop_of_fields
from arena.forecasting.sorting import sort_order
from arena.game.engine.dealing import time_numbers
from arena.players.registry import Registry
from arena.tables import Schema, Table
from arena.tables.names import folded
from arena.tables.sheet import ForecastTable

_SETTING = "inherited"
_ONLY = np.zeros(1, int)  # such a job has one series


def migrate(store: Store, data: dict[str, Any], settings: Settings, registry: Registry) -> None:
    """Fill an empty store from a job's JSON state. Its waiting rounds become the first rows."""
    past = Past(store, data)
    store.set(_SETTING, data)
    store.add_series([()], 0)
    if settings.clock == NO_TIMES:
        store.set_label(0, END, settings.next_time)
    form = RowFormat(settings, [()])
    rows = form.blank(len(past.waiting))
    rows["series"], rows["limit"] = 0, -math.inf
    if "offset" in (rows.dtype.names or ()):
        rows["offset"] = 0
    for row, (entry, saved) in zip(rows, past.waiting.items(), strict=True):
        experts = len(saved["forecasts"])
        row["time"], row["outcome"] = past.times[entry], np.array(saved["outcome"], float)
        row["spelling"] = store.number_of(json.dumps([saved["time"] or f"entry {entry + 1}"]))
        row["forecasts"][:experts] = np.array(saved["forecasts"], float)
        row["weights"] = 0.0
        row["weights"][:experts] = np.array(saved["weights"][0], float)
        is_scored = float(saved["due"]) < math.inf  # and so it is in the sums already
        row["predictions"] = math.nan if is_scored else np.array(saved["issued"], float)
    sums = _sums(SeriesSums.zeros(settings.plan(registry), form, range(1)), data)
    store.add_chunks(
        [Chunk(0, INHERITED_START, math.inf, len(data["experts"]), sums, rows.tobytes())]
    )


def settings_of(data: dict[str, Any], registry: Registry) -> Settings:
    habits, ledger = data["habits"], data["ledger"]
    time = [] if ledger["clock"] == NO_TIMES else [habits["time"]]
    schema = Schema(
        time=tuple(time),
        experts=tuple(habits["experts"]),
        ignore=tuple(habits["others"]),
        given=("experts",) if habits["is_closed"] else (),
        **{name: habits[name] for name in ("target", "decimal", "dates", "order")},
    )
    recipes = [learner["recipe"] for learner in data["learners"]]
    methods = [state.method_from(recipe, registry) for recipe in recipes]
    entries = len(_unpacked(ledger["outcomes"], "<u4"))
    return Settings(
        recipes=recipes,
        schema=schema.as_data(),
        columns={"by": [], "time": time},
        clock=ledger["clock"],
        experts=list(data["experts"]),
        founders=len(data["experts"]),
        present=[
            n for n, end in zip(data["experts"], ledger["retired"], strict=True) if end == entries
        ],
        classes=habits["classes"] or [],
        shape=data["shape"],
        outcome_shape=list(methods[0].shapes(tuple(data["shape"]))[1]),
        entries=entries,
        next_time=float(entries),
        is_migrated=True,
    )


def _sums(zeros: SeriesSums, data: dict[str, Any]) -> bytes:
    """The median was not scored, so its sums are NaN."""
    scores = {name: np.array(values, float) for name, values in data["scores"].items()}
    rivals, experts = len(scores["paid"]), zeros.experts
    groups = np.zeros((1, zeros.groups.shape[1]))
    terms = groups[0, TERMS:]
    terms[ROUNDS] = data["rounds"]
    experts[0, :, ROUNDS], experts[0, :, OWN_LOSS] = scores["awake"], scores["totals"]
    terms[LOSSES:] = experts[0, :, LOSSES_BESIDE:] = math.nan if data["rounds"] else 0.0
    terms[LOSSES:][:rivals] = scores["paid"]
    experts[0, :, LOSSES_BESIDE:][:, :rivals] = scores["paid_beside"].T
    return SeriesSums(0, groups, experts).as_bytes(_ONLY)[0]


@attrs.frozen(eq=False, slots=False)
class Past:
    """The ledger of a JSON state: an entry for each row that had a forecast."""

    store: Store
    data: dict[str, Any]

    @classmethod
    def of(cls, store: Store) -> "Past | None":
        data = store.setting(_SETTING)
        return cls(store, data) if data else None

    @functools.cached_property
    def _written_times(self) -> np.ndarray:
        """For labels, their checksums."""
        return _times_of(self.data["ledger"])

    @functools.cached_property
    def times(self) -> np.ndarray:
        clock = self.data["ledger"]["clock"]
        if clock == NO_TIMES:
            return np.arange(len(self._written_times), dtype=float)
        return time_numbers(self._written_times) if clock == LABELS else self._written_times

    @functools.cached_property
    def waiting(self) -> dict[int, waiting.SavedRound]:
        """By their entries from 0, in order of time."""
        rounds = {int(saved["key"]) - 1: saved for saved in self.data["waiting"]}
        return {entry: rounds[entry] for entry in sorted(rounds, key=lambda e: (self.times[e], e))}

    def fingerprints(self, name: str) -> np.ndarray:
        return _unpacked(self.data["ledger"][name], "<u4")

    def is_settled(self) -> np.ndarray:
        """For each entry, and last for none."""
        return np.append(~np.isin(np.arange(len(self.times)), list(self.waiting)), False)

    def checkpoint(self, plan: Plan, settings: Settings) -> Checkpoint:
        stops, names = {}, self.data["experts"]
        for index, method in enumerate(plan.methods()):
            mixer = SeriesMixer.from_data(
                method, names, settings.shapes, self.data["learners"][index]
            )
            mixer.game.make_room(1)
            waiting.restore(mixer.game, dict(enumerate(self.waiting.values(), 1)), index)
            if newcomers := settings.experts[len(names) :]:
                mixer.join(newcomers, has_learnt=self.data["rounds"] > 0)
            rounds = mixer.game.queue.rounds[: len(self.waiting)]
            stops[index, 0.0] = stop_of_fields(mixer, rounds.tobytes())
        return stops

    def number_labels(self, table: Table) -> None:
        """Give the store those of the table's labels that the ledger has."""
        if self.data["ledger"]["clock"] != LABELS or table.time is None:
            return
        known = dict(zip(self._written_times.tolist(), self.times.tolist(), strict=True))
        for label in map(folded, table.time.labels):
            time = known.get(zlib.crc32(label.encode()))
            if time is not None and self.store.time_of_label(0, label) is None:
                self.store.set_label(0, label, time)

    def sift(
        self,
        plan: Plan,
        form: RowFormat,
        incoming: Incoming,
        source: np.ndarray,
        trust: Trust,
        notes: list[str],
    ) -> tuple[np.ndarray, News]:
        """The rows of today's table that the store has or is to have, and news of the others.

        A change among the others is learnt if the table has them all: they then join the store.
        """
        is_old = incoming.columns["time"][source] <= self.times.max()
        old = source[is_old]
        rows = incoming.rows(form, old)
        entries, is_altered = self._entries(rows, incoming, trust)
        is_settled, is_spoken = self.is_settled()[entries], ~is_silent(rows)
        outcomes = _fingerprints(rows["outcome"][:, None])[:, 0]
        is_corrected = (
            is_settled & (outcomes != 0) & (outcomes != self.fingerprints("outcomes")[entries])
        )
        is_stray = (entries < 0) & (rows["time"] < self.times.max())
        is_altered &= is_settled
        faults = {
            "the forecasts are not those that were used": old[is_altered],
            "the outcome is not the one that was learnt": old[is_corrected],
            "no such row was there, and later rounds have been played": old[is_stray & is_spoken],
        }
        found = [f"{incoming.named(own)}: {why}" for why, own in faults.items() if len(own)]
        is_whole = (is_settled & is_spoken & (outcomes != 0)).sum() == self.is_settled().sum()
        is_whole &= set(incoming.places) >= set(range(len(self.data["experts"])))
        if found and is_whole and (trust.allow_revisions or not is_altered.any()):
            self._adopt(plan, form, taken(rows, is_settled), entries[is_settled])
            return source, News(corrected=old[is_corrected], revised=old[is_altered])
        _refuse_or_tell(found, trust, notes)
        return np.setdiff1d(source, old[is_settled | is_stray]), News(seen=old[is_settled])

    def with_same_forecasts(
        self, rows: np.ndarray, times: np.ndarray, entry_times: np.ndarray
    ) -> np.ndarray:
        """Each row's entry with the same time and forecasts, or −1."""
        entries, is_spoken = np.full(len(rows), -1), ~is_silent(rows)
        joined_at, prints = np.array(self.data["ledger"]["joined"]), self.fingerprints("forecasts")
        cells = _fingerprints(rows["forecasts"][:, : len(joined_at)])
        for start, end in itertools.pairwise([*np.unique(joined_at), len(prints)]):
            left = np.flatnonzero(is_spoken & (entries < 0))
            sums = cells[left][:, joined_at <= start].sum(axis=1, dtype=np.uint32)
            # Complex numbers sort by one part and then the other.
            held = entry_times[start:end] + 1j * prints[start:end]
            found = paired_in_order(times[left] + 1j * sums, held)
            entries[left] = np.where(found < 0, -1, start + found)
        return entries

    def _entries(
        self, rows: np.ndarray, incoming: Incoming, trust: Trust
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's entry or −1, and whether its forecasts differ from that entry's."""
        if trust.all_new:
            return np.full(len(rows), -1), np.zeros(len(rows), bool)
        entries = self.with_same_forecasts(rows, rows["time"], self.times)
        is_spoken = ~is_silent(rows)
        is_exact, free = entries >= 0, np.setdiff1d(np.arange(len(self.times)), entries)
        left = np.flatnonzero(~is_exact)
        left = left[sort_order(~is_spoken[left])]
        entries[left] = np.append(free, -1)[paired_in_order(rows["time"][left], self.times[free])]
        retired = np.array(self.data["ledger"]["retired"])
        lacks_a_column = entries < np.delete(
            retired, [p for p in incoming.places if p < len(retired)]
        ).max(initial=0)
        return entries, is_spoken & ~is_exact & ~lacks_a_column

    def _adopt(self, plan: Plan, form: RowFormat, rows: np.ndarray, entries: np.ndarray) -> None:
        """What was issued for these rows is not known, so their scores stay as they were."""
        joined_at = np.full(len(form.settings.experts), math.inf)
        joined_at[: len(self.data["experts"])] = self.data["ledger"]["joined"]
        rows["forecasts"][entries[:, None] < joined_at] = math.nan
        chunks = self.store.chunks(0, -math.inf)
        rows = joined(rows, form.read(chunks))
        rows["limit"] = rows["time"]
        positions = np.concatenate([entries, list(self.waiting)])
        positions = np.append(positions, len(self.times) + np.arange(len(rows) - len(positions)))
        rows = taken(rows, sort_order(rows["time"], positions))
        self._replace(plan, form, chunks, rows, start=-math.inf)
        self.store.set(_SETTING, None)

    @staticmethod
    def set_time_aside(data: dict[str, Any], clock: str) -> None:
        """Keep the ledger's times as a part of those of another clock, which are not yet shown."""
        ledger, times = data["ledger"], _times_of(data["ledger"]).tolist()
        aside = {"times": times, "shown": [math.nan] * len(times), "first_new": math.inf}
        data["part_of_time"] = aside | {"clock": ledger["clock"]}
        ledger |= {"clock": clock, "times": _packed_times(np.arange(len(times), dtype=float))}

    def move_to(self, plan: Plan, form: RowFormat, times: np.ndarray) -> None:
        """Give the entries and the rows that waited other times. This `Past` is then outdated."""
        if not np.array_equal(times, self.times):
            chunks = self.store.chunks(0, -math.inf)
            rows = form.read(chunks).copy()
            rows["time"][rows["limit"] == -math.inf] = times[list(self.waiting)]
            rows = taken(rows, sort_order(rows["time"]))
            self._replace(plan, form, chunks, rows, INHERITED_START)
            self.data["ledger"]["times"] = _packed_times(times)
        self.store.set(_SETTING, self.data)

    def _replace(
        self, plan: Plan, form: RowFormat, chunks: list[Chunk], rows: np.ndarray, start: float
    ) -> None:
        """One chunk takes the place of all these, and the scores before them stay."""
        sums = SeriesSums.zeros(plan, form, range(1)).with_those_before(chunks[:1])
        experts = len(form.settings.experts)
        self.store.cut_off([(0, -math.inf)])
        self.store.add_chunks(
            [Chunk(0, start, math.inf, experts, sums.as_bytes(_ONLY)[0], rows.tobytes())]
        )

    def check_outcomes(self, table: OutcomeTable, notes: list[str]) -> None:
        """Those that came alone, and may be of rows that only the ledger has."""
        outcomes, is_settled = table.outcomes, self.is_settled()[:-1]
        own = np.isin(outcomes.time, self.times[is_settled]) & ~table.is_matched
        given = outcomes.time + 1j * _fingerprints(outcomes.values[:, None])[:, 0]
        differs = own & ~np.isin(given, self.times + 1j * self.fingerprints("outcomes"))
        table.is_matched |= own
        table.is_stored |= own
        if differs.any():
            rows = table.incoming.named(table.source[differs])
            _refuse_or_tell(
                [f"{rows}: the outcome is not the one that was learnt"], table.trust, notes
            )


def lacks_a_time(
    store: Store, settings: Settings, table: Table, sheet: ForecastTable
) -> np.ndarray:
    """The rows with no forecast that a ledger, having no entry for such, gave no place in time."""
    is_left_out = is_blank(sheet.forecasts) & (settings.clock in (NO_TIMES, LABELS))
    if table.time is not None:
        for row in np.flatnonzero(is_left_out):
            is_left_out[row] = store.time_of_label(0, folded(table.time.texts[row])) is None
    return is_left_out


def _refuse_or_tell(faults: list[str], trust: Trust, notes: list[str]) -> None:
    if faults and not (trust.allow_revisions or trust.was_seen):
        raise BadInput(
            f"{'. '.join(faults)}. Nothing was changed. The job's first state kept no rows, so to "
            "learn a change among those it needs them all in one file, and --allow-revisions too "
            "if forecasts were revised. With fewer, --allow-revisions goes on from what was learnt."
        )
    notes += [f"{fault}. What was learnt and issued stays." for fault in faults]


def _fingerprints(values: np.ndarray) -> np.ndarray:
    """The ledger's 32 bits for eight digits of each row and column, and 0 for a blank."""
    cells = (values + 0.0).reshape(*values.shape[:2], math.prod(values.shape[2:]))
    blank, bits = np.isnan(cells), np.ascontiguousarray(cells).view(np.uint64)
    bits += 1 << 23
    bits >>= 24
    columns = np.arange(1, 1 + math.prod(cells.shape[1:]), dtype=np.uint64)
    bits += columns.reshape(bits.shape[1:]) << 40
    for odd in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        bits *= odd
        bits ^= bits >> 32
    return np.where(blank, 0, bits.astype(np.uint32) | 1).sum(axis=2, dtype=np.uint32)


def _unpacked(text: str, dtype: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).astype(dtype[1:])


def _times_of(ledger: dict[str, Any]) -> np.ndarray:
    return _unpacked(ledger["times"], "<i8").cumsum().view(float)


def _packed_times(times: np.ndarray) -> str:
    steps = np.diff(times.view(np.int64), prepend=0).astype("<i8")
    return base64.b64encode(zlib.compress(steps.tobytes())).decode()
