"""How much of each theorem a cell's games used. The verdicts are those of `game/bounds.py`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from arena.game.bounds import Measured, Measurement, mean_over_seeds, over_seeds
from arena.tournament.store.cell_games import CellGames
from arena.tournament.store.records import Cell


class TheoremRow(NamedTuple):
    """Where a theorem came nearest to being broken. For a random learner that is a mean."""

    learner: str
    theorem: str
    used: float | None  # regret over bound, if the bound is positive
    broken: bool
    adversary: str
    experts: int
    rounds: int
    seed: int  # of that game or, for a mean, of the tightest game in it
    measurement: Measurement  # in units of the range
    feedback: str = "full"


def theorem_rows(cell: Cell, games: CellGames, against: str) -> Iterator[TheoremRow]:
    """For a cell whose games all finished."""
    if cell.bound is not None and cell.scale:
        bound, regrets = cell.bound / cell.scale, games.regrets / cell.scale
        final = Measurement(cell.rounds, float(regrets.max()), bound)
        if cell.learner_is_random:
            final = mean_over_seeds(final, regrets, np.full(len(regrets), bound))
        yield _row(cell, int(games.seeds[regrets.argmax()]), final._replace(comparator=against))
    judged = [game for game in games.special if game.theorems]
    for name in judged[0].theorems if judged else ():
        claims = [(one, game) for game in judged if (one := game.theorems.get(name))]
        if cell.learner_is_random and len(claims) < len(judged):
            continue  # the mean of some games alone may be anything
        if verdict := over_seeds([Measured(one, one) for one, _ in claims], cell.learner_is_random):
            _, game = max(claims, key=lambda claim: claim[0].tightness)
            yield _row(cell, game.seed, verdict)


def _row(cell: Cell, seed: int, verdict: Measurement) -> TheoremRow:
    return TheoremRow(
        cell.learner,
        verdict.theorem,
        verdict.share,
        verdict.excess > 0,
        *cell[1:4],
        seed,
        measurement=verdict,
        feedback=cell.feedback,
    )


def tightest(rows: Iterable[TheoremRow]) -> list[TheoremRow]:
    """Of each learner's theorem: a broken row if there is one, and else the largest share."""
    found: dict[tuple[str, str], list[TheoremRow]] = {}
    for row in rows:
        found.setdefault((row.learner, row.theorem), []).append(row)
    return [max(own, key=_gravity) for own in found.values()]


def _gravity(row: TheoremRow) -> tuple[bool, float]:
    return row.broken, -np.inf if row.used is None else row.used
