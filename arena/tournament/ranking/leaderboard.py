"""The leaderboard: who is ranked, on which games, and with what score."""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from arena import displays
from arena.game.comparators import ComparatorTitle
from arena.game.yardsticks import minimax_rate
from arena.players.theorems import BOUND
from arena.tournament.ranking import ranks as ranking
from arena.tournament.ranking.intervals import half_width
from arena.tournament.ranking.theorems import TheoremRow, theorem_rows, tightest
from arena.tournament.store.cell_games import CellGames
from arena.tournament.store.findings import ByName
from arena.tournament.store.records import Cell


class LearnerRow(NamedTuple):
    """A learner's row of the leaderboard.

    Each `_interval` is the half-width of a 95% interval, or None where nothing is random.
    """

    rank: int | None  # None for a learner that is listed apart
    learner: str
    worst: float | None = None
    mean: float | None = None
    worst_interval: float | None = None
    mean_interval: float | None = None
    worst_adversary: str | None = None
    bound_used: float | None = None  # the largest share of a declared bound
    growth: float | None = None  # the exponent of T, fitted over the horizons
    forfeits: int = 0
    feedback: str = "full"
    metrics: ByName[float | None] = ByName()  # the mean over its cells
    theorems: ByName[float | None] = ByName()  # the largest share that was used of each


class AdversaryRow(NamedTuple):
    """An adversary's row of the leaderboard. Its intervals are as in `LearnerRow`."""

    rank: int | None
    adversary: str
    least: float | None = None  # the score that it forces on every learner, at every size
    mean: float | None = None
    least_interval: float | None = None
    mean_interval: float | None = None
    looks_inside: bool = False
    forfeits: int = 0
    feedback: str = "full"


class CellRow(NamedTuple):
    """The result of one learner against one adversary at one size."""

    learner: str
    adversary: str
    experts: int
    rounds: int
    status: str  # "ok", "forfeit", "skipped" or "unfinished"
    regret: float | None = None  # the mean over the seeds
    regret_interval: float | None = None
    score: float | None = None
    bound: float | None = None
    ranked: bool = False  # whether it counts in its learner's `worst` and `mean`
    feedback: str = "full"
    metrics: ByName[float | None] = ByName()  # the mean over the games that have a value
    theorems: ByName[float | None] = ByName()


@attrs.frozen(eq=False, repr=False)
class Leaderboard(Sequence[LearnerRow]):
    """A run's ranking, as a sequence of `LearnerRow`. Bandit learners are ranked separately."""

    learners: list[LearnerRow]
    adversaries: list[AdversaryRow]
    cells: list[CellRow]
    against: ComparatorTitle
    loss: str | None
    by_ranks: bool  # with no range, scores are ranks within each cell
    delay: int = 0
    theorems: list[TheoremRow] = attrs.Factory(list)  # one for each theorem of each learner
    metrics: dict[str, int] = attrs.Factory(dict)  # by name: how many games gave no value
    unjudged: int = 0  # how many finished games were left out of the judging of theorems

    def __getitem__(self, index: Any) -> Any:
        return self.learners[index]

    def __len__(self) -> int:
        return len(self.learners)

    @property
    def broken_bounds(self) -> list[str]:
        """The learners whose regret went past their `bound`."""
        return [row.learner for row in self.theorems if row.broken and row.theorem == BOUND]

    def shown(self, cell: CellRow) -> float:
        """Return what a table of cells shows: the score or, where scores are ranks, the regret."""
        return (cell.regret if self.by_ranks else cell.score) or 0.0

    def export(self, format: str) -> str:
        """Return the leaderboard as "text", "json", "csv", "markdown", "latex" or "html"."""
        return displays.show("leaderboard", self, format)

    def __repr__(self) -> str:
        return self.export("text")

    def _repr_html_(self) -> str:
        return self.export("html")


@attrs.define(eq=False)
class _Entry:
    """What became of one cell."""

    cell: Cell
    games: CellGames
    status: str
    theorems: list[TheoremRow]
    scores: np.ndarray | None = None  # None unless it counts

    @classmethod
    def of(cls, cell: Cell, games: CellGames, seeds: int, against: str) -> "_Entry":
        status = "ok" if len(games.seeds) == len(cell.seeds(range(seeds))) else "unfinished"
        for setback in ("skipped", "forfeit"):  # the last is the gravest
            if any(game.status == setback for game in games.special):
                status = setback
        theorems = list(theorem_rows(cell, games, against)) if status == "ok" else []
        return cls(cell, games, status, theorems)

    @property
    def regrets(self) -> np.ndarray:
        return self.games.regrets

    @property
    def finished(self) -> int:
        return len(self.games.seeds) - len(self.games.setbacks)

    @property
    def column(self) -> tuple[str, int, int]:
        return self.cell.adversary, self.cell.experts, self.cell.rounds

    @functools.cached_property
    def metrics(self) -> ByName[float | None]:
        return _means([game.metrics for game in self.games.special])

    @property
    def sets_learner_apart(self) -> bool:
        blamed = (game.blame for game in self.games.special if game.status == "skipped")
        return "learner" in blamed or self.status == "unfinished"

    def row(self) -> CellRow:
        cell = self.cell
        row = CellRow(*cell[:4], self.status, bound=cell.bound, feedback=cell.feedback)
        if self.status != "ok":
            return row
        return row._replace(
            regret=float(self.regrets.mean()),
            regret_interval=half_width(self.regrets),
            score=None if self.scores is None else float(self.scores.mean()),
            ranked=self.scores is not None,
            metrics=self.metrics,
            theorems=_shares(self.theorems),
        )


def rank(
    games: dict[Cell, CellGames], spec: dict[str, Any], against: ComparatorTitle
) -> Leaderboard:
    entries = [_Entry.of(cell, games[cell], spec["seeds"], against.description) for cell in games]
    special = [game for own in games.values() for game in own.special if game.status == "ok"]
    finished = sum(entry.finished for entry in entries)
    # One cell with no range must not change the kind of score in all the others.
    by_ranks = finished > 0 and all(cell.scale is None for cell in games)
    metrics = {
        name: finished - sum(game.metrics.get(name) is not None for game in special)
        for name in spec.get("metrics", ())
    }
    judgeable = sum(entry.finished for entry in entries if entry.cell.has_theorems)
    unjudged = judgeable - sum(bool(game.theorems) for game in special)
    rules = against, spec["loss"], by_ranks, spec["delay"]
    board = Leaderboard([], [], [], *rules, metrics=metrics, unjudged=unjudged)
    for feedback in ("full", "bandit"):
        own = [entry for entry in entries if entry.cell.feedback == feedback]
        division = _Division(own, by_ranks, feedback)
        board.learners.extend(rows := division.learner_rows())
        board.adversaries.extend(division.adversary_rows())
        board.cells.extend(entry.row() for entry in own)
        board.theorems.extend(one for row in rows for one in division.theorems[row.learner])
    return board


def _means(rows: list[ByName[float | None]]) -> ByName[float | None]:
    """Of each name's values, leaving out those that are None."""
    means = ByName[float | None]()
    for name in rows[0] if rows else ():
        values = [value for row in rows if (value := row.get(name)) is not None]
        means[name] = sum(values) / len(values) if values else None
    return means


def _shares(theorems: list[TheoremRow]) -> ByName[float | None]:
    return ByName({row.theorem: row.used for row in theorems if row.theorem != BOUND})


def _ranks_within(
    groups: Iterable[list[_Entry]], sign: int, places: int
) -> dict[_Entry, np.ndarray]:
    """By `sign` times the regret. A smaller group is stretched over the same `places`."""
    groups, result = list(groups), {}
    random_groups = sum(any(len(entry.regrets) > 1 for entry in group) for group in groups)
    risk = ranking.RISK / max(random_groups, 1)
    for group in groups:
        ranks = ranking.mid_ranks([[sign * entry.regrets] for entry in group], risk)
        for entry, place in zip(group, ranks, strict=True):
            result[entry] = np.array([(place - 0.5) * places / len(group) + 0.5])
    return result


def _summary(
    scores: list[np.ndarray], sign: int = 1
) -> tuple[float, float, float | None, float | None]:
    """The worst and the mean, and their intervals."""
    worst, mean = ranking.worst(scores), ranking.mean(scores)
    means = sign * float(worst.mean()) + 0.0, sign * float(mean.mean()) + 0.0
    return *means, half_width(worst), half_width(mean)


class _Division:
    """The games under one kind of feedback.

    A player is scored on all the cells that it finished, whatever became of anyone else's.
    """

    def __init__(self, entries: list[_Entry], by_ranks: bool, feedback: str) -> None:
        self.entries, self.by_ranks, self.feedback = entries, by_ranks, feedback
        finished = [entry for entry in entries if entry.status == "ok"]
        self.finished: dict[str, list[_Entry]] = {entry.cell.learner: [] for entry in entries}
        for entry in finished:
            self.finished[entry.cell.learner].append(entry)
        self.theorems = {
            name: tightest(row for entry in own for row in entry.theorems)
            for name, own in self.finished.items()
        }
        self.forfeits = Counter(
            (game.blame, getattr(game, game.blame))
            for entry in entries
            for game in entry.games.special
            if game.status == "forfeit" and game.blame in ("learner", "adversary")
        )
        self.in_use = {e.column for e in finished if by_ranks or e.cell.scale is not None}
        apart = {
            e.cell.learner for e in entries if e.column in self.in_use and e.sets_learner_apart
        }
        self.ranked = {
            name: own
            for name, own in self.finished.items()
            if own and name not in apart and not self.forfeits["learner", name]
        }
        if by_ranks:
            columns = defaultdict(list)
            for entry in itertools.chain(*self.ranked.values()):
                columns[entry.column].append(entry)
            for entry, place in _ranks_within(columns.values(), 1, len(self.ranked)).items():
                entry.scores = place
        for entry in finished:
            if entry.cell.scale is not None:
                minimax = minimax_rate(entry.cell.experts, entry.cell.rounds) * entry.cell.scale
                entry.scores = entry.regrets / minimax if minimax else np.zeros(len(entry.regrets))

    def _places(self, scores: dict[str, list[np.ndarray]]) -> dict[str, int]:
        if self.by_ranks:
            places = ranking.ranks([[ranking.mean(own)] for own in scores.values()])
        else:
            places = ranking.ranks(list(scores.values()), scaled=True)
        return dict(zip(scores, places, strict=True))

    def learner_rows(self) -> list[LearnerRow]:
        scores = {
            name: [entry.scores for entry in own if entry.scores is not None]
            for name, own in self.finished.items()
        }
        places = self._places({name: scores[name] for name in self.ranked if scores[name]})
        rows = []
        for name, own in self.finished.items():
            if forfeits := self.forfeits["learner", name]:
                row = LearnerRow(len(places) + 1, name, forfeits=forfeits)
            elif scores[name]:
                worst = ranking.worst(scores[name])
                hardest = next(entry.cell.adversary for entry in own if entry.scores is worst)
                about = *_summary(scores[name]), hardest, _bound_used(own), _growth(own)
                row = LearnerRow(places.get(name), name, *about)._replace(
                    metrics=_means([entry.metrics for entry in own]),
                    theorems=_shares(self.theorems[name]),
                )
            else:
                row = LearnerRow(None, name)
            rows.append(row._replace(feedback=self.feedback))
        return sorted(
            rows, key=lambda r: (r.rank or math.inf, r.worst or 0, r.mean or 0, r.learner)
        )

    def _forced(self) -> dict[str, list[np.ndarray]]:
        """Each adversary's scores against the learners, signed so that low is good."""
        # With one expert there is no regret to force.
        counted = {column for column in self.in_use if column[1] > 1} or self.in_use
        if self.by_ranks:
            groups = [[e for e in own if e.column in counted] for own in self.ranked.values()]
            scores = _ranks_within(groups, -1, places=max(map(len, groups), default=0))
        else:
            scores = {e: -e.scores for e in self.entries if e.scores is not None}
        forced = defaultdict(list)
        for entry, score in scores.items():
            if entry.column in counted and not self.forfeits["adversary", entry.cell.adversary]:
                forced[entry.cell.adversary].append(score)
        return forced

    def adversary_rows(self) -> list[AdversaryRow]:
        # Those that played some learners at a size, but not all of the ranked ones, have no rank.
        missed = (e for e in self.entries if e.status != "ok" and e.cell.learner in self.ranked)
        forced, apart = (
            self._forced(),
            {e.cell.adversary for e in missed if e.column in self.in_use},
        )
        places = self._places({name: own for name, own in forced.items() if name not in apart})
        sign = 1 if self.by_ranks else -1
        rows = []
        for name, inside in {e.cell.adversary: e.cell.looks_inside for e in self.entries}.items():
            if forfeits := self.forfeits["adversary", name]:
                row = AdversaryRow(len(places) + 1, name, forfeits=forfeits)
            elif name in forced:
                row = AdversaryRow(places.get(name), name, *_summary(forced[name], sign))
            else:
                row = AdversaryRow(None, name)
            rows.append(row._replace(looks_inside=inside, feedback=self.feedback))
        return sorted(rows, key=lambda r: (r.rank or math.inf, sign * (r.least or 0), r.adversary))


def _bound_used(finished: list[_Entry]) -> float | None:
    """A random learner's bound is on its mean; any other's is on every single game."""
    shares = []
    for entry in finished:
        if entry.cell.bound:
            regret = entry.regrets.mean() if entry.cell.learner_is_random else entry.regrets.max()
            shares.append(float(regret / entry.cell.bound))
    return max(shares, default=None)


def _growth(finished: list[_Entry]) -> float | None:
    """The slope of log worst regret against log T."""
    by_pairing: dict[tuple[str, int], dict[int, float]] = defaultdict(dict)
    for entry in finished:
        adversary, experts, rounds = entry.column
        if entry.scores is not None and experts > 1:
            regret = entry.regrets.mean() / math.sqrt(math.log(experts))
            by_pairing[adversary, experts][rounds] = regret
    horizons, worst = worst_by_horizon(list(by_pairing.values()) or [{}])
    if len(horizons) < 2 or not (np.isfinite(worst).all() and (worst > 0).all()):
        return None
    return float(np.polyfit(np.log(horizons), np.log(worst), 1)[0])


def worst_by_horizon(series: list[dict[int, float]]) -> tuple[list[int], np.ndarray]:
    """The horizons of the longest series, and the highest value of the series that have all."""
    horizons = max(map(sorted, series), key=len)
    whole = [one for one in series if one.keys() >= set(horizons)]
    return horizons, np.max([[one[t] for t in horizons] for one in whole], axis=0)
