"""The leaderboard: who is ranked, on which games, and with what score."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from arena.game.comparators import Comparator
from arena.game.yardsticks import minimax_rate
from arena.tournament import ranking
from arena.tournament.records import Cell, GameRecord

Column = tuple[str, int, int]  # an adversary, experts and rounds


class LearnerRow(NamedTuple):
    """Each `_interval` is the half-width at 95%, or None where nothing is random."""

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


class AdversaryRow(NamedTuple):
    rank: int | None
    adversary: str
    least: float | None = None  # the score that it forces on every ranked learner, at every size
    mean: float | None = None
    least_interval: float | None = None
    mean_interval: float | None = None
    looks_inside: bool = False
    forfeits: int = 0
    feedback: str = "full"


class CellRow(NamedTuple):
    learner: str
    adversary: str
    experts: int
    rounds: int
    status: str  # "ok", "forfeit", "skipped" or "unfinished"
    regret: float | None = None  # the mean over the seeds
    regret_interval: float | None = None
    score: float | None = None
    bound: float | None = None
    ranked: bool = False
    feedback: str = "full"


@attrs.frozen(eq=False, repr=False)
class Leaderboard(Sequence[LearnerRow]):
    """A sequence of the learners' rows. Each kind of feedback is ranked on its own."""

    learners: list[LearnerRow]
    adversaries: list[AdversaryRow]
    cells: list[CellRow]
    against: Comparator
    loss: str | None
    by_ranks: bool  # with no range, scores are ranks within each cell

    def __getitem__(self, index: Any) -> Any:
        return self.learners[index]

    def __len__(self) -> int:
        return len(self.learners)

    def __iter__(self) -> Iterator[LearnerRow]:
        return iter(self.learners)

    def export(self, format: str) -> str:
        """As "text", "json", "csv", "markdown", "latex" or "html"."""
        from arena.report.leaderboards import export

        return export(self, format)

    def __repr__(self) -> str:
        return self.export("text")

    def _repr_html_(self) -> str:
        return self.export("html")


def rank(
    games: dict[Cell, list[GameRecord]], spec: dict[str, Any], against: Comparator
) -> Leaderboard:
    played = [cell for cell, records in games.items() if any(g.status == "ok" for g in records)]
    by_ranks = any(cell.scale is None for cell in played)
    board = Leaderboard([], [], [], against, spec["loss"], by_ranks)
    for feedback in ("full", "bandit"):
        if own := {cell: records for cell, records in games.items() if cell.feedback == feedback}:
            division = _Division(own, spec["seeds"], by_ranks, feedback)
            board.learners.extend(division.learner_rows())
            board.adversaries.extend(division.adversary_rows())
            board.cells.extend(division.cell_rows())
    return board


def _status(cell: Cell, games: list[GameRecord], seeds: int) -> str:
    statuses = {game.status for game in games}
    whole = len(games) == (seeds if cell.is_random else 1)
    return next(
        (s for s in ("forfeit", "skipped") if s in statuses), "ok" if whole else "unfinished"
    )


class _Division:
    """The games under one kind of feedback."""

    def __init__(
        self, games: dict[Cell, list[GameRecord]], seeds: int, by_ranks: bool, feedback: str
    ) -> None:
        self.by_ranks, self.feedback = by_ranks, feedback
        self.cells = {(cell.learner, cell[1:4]): cell for cell in games}
        self.status = {(c.learner, c[1:4]): _status(c, g, seeds) for c, g in games.items()}
        self.regrets = {
            key: np.array([game.regret for game in games[cell]], dtype=float)
            for key, cell in self.cells.items()
            if self.status[key] == "ok"
        }
        self.forfeits: dict[tuple[str, str], int] = defaultdict(int)
        in_use = {column for _, column in self.regrets}
        misfits = set()
        for game in (game for records in games.values() for game in records):
            if game.status == "forfeit" and game.blame in ("learner", "adversary"):
                self.forfeits[game.blame, getattr(game, game.blame)] += 1
            if game.status == "skipped" and game.blame == "learner" and game[1:4] in in_use:
                misfits.add(game.learner)
        self.learners = list(dict.fromkeys(learner for learner, _ in self.cells))
        active = {learner for learner, _ in self.regrets} - misfits
        self.ranked = [n for n in self.learners if n in active and not self.forfeits["learner", n]]
        self.columns: list[Column] = [
            column
            for column in dict.fromkeys(column for _, column in self.cells)
            if column in in_use and all((name, column) in self.regrets for name in self.ranked)
        ]
        self.scores = self._ranks_in_cells() if by_ranks else self._scaled_regrets()

    def _scaled_regrets(self) -> dict[tuple[str, Column], np.ndarray]:
        scores = {}
        for key, regrets in self.regrets.items():
            cell = self.cells[key]
            minimax = minimax_rate(cell.experts, cell.rounds) * (cell.scale or 0)
            scores[key] = regrets / minimax if minimax else np.zeros(len(regrets))
        return scores

    def _ranks_in_cells(self) -> dict[tuple[str, Column], np.ndarray]:
        scores: dict[tuple[str, Column], np.ndarray] = {}
        for column in self.columns:
            places = ranking.mid_ranks([[self.regrets[name, column]] for name in self.ranked])
            scores |= {(n, column): np.array([p]) for n, p in zip(self.ranked, places, strict=True)}
        return scores

    def _own(self, learner: str) -> dict[Column, np.ndarray]:
        return {c: self.scores[learner, c] for c in self.columns if (learner, c) in self.scores}

    def learner_rows(self) -> list[LearnerRow]:
        contestants = [name for name in self.ranked if self.columns]
        scores = [list(self._own(name).values()) for name in contestants]
        deciding = [[ranking.mean(own)] for own in scores] if self.by_ranks else scores
        places = dict(zip(contestants, ranking.ranks(deciding), strict=True))
        rows = []
        for name in self.learners:
            row = LearnerRow(places.get(name), name, feedback=self.feedback)
            if forfeits := self.forfeits["learner", name]:
                row = row._replace(rank=len(contestants) + 1, forfeits=forfeits)
            elif own := self._own(name):
                worst, mean = ranking.worst([*own.values()]), ranking.mean([*own.values()])
                row = row._replace(
                    worst=float(worst.mean()),
                    mean=float(mean.mean()),
                    worst_interval=ranking.half_width(worst),
                    mean_interval=ranking.half_width(mean),
                    worst_adversary=next(column[0] for column in own if own[column] is worst),
                    bound_used=self._bound_used(name),
                    growth=self._growth(name),
                )
            rows.append(row)
        return sorted(
            rows, key=lambda r: (r.rank or math.inf, r.worst or 0, r.mean or 0, r.learner)
        )

    def _bound_used(self, learner: str) -> float | None:
        """A random learner's bound is on its mean; any other's is on every single game."""
        shares = [
            float((regrets.mean() if cell.learner_is_random else regrets.max()) / cell.bound)
            for key, regrets in self.regrets.items()
            if (cell := self.cells[key]).learner == learner and cell.bound
        ]
        return max(shares, default=None)

    def _growth(self, learner: str) -> float | None:
        """The slope of log worst regret against log T, over what was played at every horizon."""
        by_pairing: dict[tuple[str, int], dict[int, float]] = defaultdict(dict)
        for column in self._own(learner):
            by_pairing[column[:2]][column[2]] = self.regrets[learner, column].mean()
        horizons = max(map(sorted, by_pairing.values()), key=len)
        series = [
            [regrets[t] / math.sqrt(math.log(experts)) for t in horizons]
            for (_, experts), regrets in by_pairing.items()
            if experts > 1 and regrets.keys() >= set(horizons)
        ]
        worst = np.max(series, axis=0) if series else np.zeros(1)
        if len(horizons) < 2 or not (np.isfinite(worst).all() and (worst > 0).all()):
            return None
        return float(np.polyfit(np.log(horizons), np.log(worst), 1)[0])

    def _forced(self) -> dict[str, list[np.ndarray]]:
        """Each adversary's scores against the ranked learners, signed so that low is good."""
        columns = [column for column in self.columns if column[1] > 1] or self.columns
        forced = defaultdict(list)
        for name in self.ranked:
            if self.by_ranks:
                places = ranking.mid_ranks([[-self.regrets[name, column]] for column in columns])
                scores = [np.array([place]) for place in places]
            else:
                scores = [-self.scores[name, column] for column in columns]
            for column, score in zip(columns, scores, strict=True):
                forced[column[0]].append(score)
        return {name: own for name, own in forced.items() if not self.forfeits["adversary", name]}

    def adversary_rows(self) -> list[AdversaryRow]:
        forced, sign = self._forced(), 1 if self.by_ranks else -1
        deciding = [[ranking.mean(own)] if self.by_ranks else own for own in forced.values()]
        places = dict(zip(forced, ranking.ranks(deciding), strict=True))
        rows = []
        for name, inside in {c.adversary: c.looks_inside for c in self.cells.values()}.items():
            row = AdversaryRow(places.get(name), name, looks_inside=inside, feedback=self.feedback)
            if forfeits := self.forfeits["adversary", name]:
                row = row._replace(rank=len(forced) + 1, forfeits=forfeits)
            elif name in forced:
                least, mean = ranking.worst(forced[name]), ranking.mean(forced[name])
                row = row._replace(
                    least=sign * float(least.mean()) + 0.0,
                    mean=sign * float(mean.mean()) + 0.0,
                    least_interval=ranking.half_width(least),
                    mean_interval=ranking.half_width(mean),
                )
            rows.append(row)
        return sorted(rows, key=lambda r: (r.rank or math.inf, sign * (r.least or 0), r.adversary))

    def cell_rows(self) -> list[CellRow]:
        rows, ranked = [], set(self.columns)
        for key, cell in self.cells.items():
            row = CellRow(*cell[:4], self.status[key], bound=cell.bound, feedback=self.feedback)
            if key in self.regrets:
                row = row._replace(
                    regret=float(self.regrets[key].mean()),
                    regret_interval=ranking.half_width(self.regrets[key]),
                    score=float(self.scores[key].mean()) if key in self.scores else None,
                    ranked=key[1] in ranked,
                )
            rows.append(row)
        return rows
