"""Finds what is to be known of a game that has ended, besides its regret curve and its loss."""

import functools
import weakref
from collections.abc import Callable, Iterable

import numpy as np

from arena.errors import BadInput, Forfeit, Unfit
from arena.game.batch import Batch
from arena.game.bounds import Guarantee
from arena.game.comparators import EXPERT_BOUND, CheckedComparator
from arena.game.game import Game, Record
from arena.game.history import History
from arena.players.player import Player
from arena.players.theorems import theorems_of
from arena.tournament.running.jobs import failed
from arena.tournament.running.judging import Judge
from arena.tournament.running.loaded import LoadedRoster
from arena.tournament.running.measuring import Overruns, measure
from arena.tournament.store.findings import Findings
from arena.tournament.store.records import REAL, Cell, StoredGames, as_bytes

# By cell and seed: what finds a played game's outcome, by asking its players or its metrics.
Pending = dict[tuple[str, int], Callable[[], StoredGames]]


def has_doubtful_bound(cell: Cell, learner: Player) -> bool:
    """The built-ins' bounds are known to be fixed. Any other might move with the game."""
    return bool(learner.origins) and (learner.has("bound") or cell.bound is not None)


class Assessor:
    """For one job. Its metrics or its comparator may need each game's history."""

    def __init__(self, players: LoadedRoster, overruns: Overruns, needs_history: bool) -> None:
        self._players, self._overruns, self._needs_history = players, overruns, needs_history
        # The games of a batch end in their template's game, one after another.
        self._guarantees = weakref.WeakKeyDictionary[Game, Guarantee]()
        self._judges: dict[str, Judge] = {}  # by cell
        self._with_fixed_claims: set[str] = set()  # the cells whose learner need not be asked again

    def needs_rounds(self, cell: Cell) -> bool:
        """Whether each of its games in a batch must be kept whole."""
        return self._needs_history or cell.judges_all

    def judge(self, cell: Cell, seed: int, game: Game, may_draw_parameters: bool) -> Judge:
        if cell.key not in self._judges or may_draw_parameters:
            guarantee = self._players.match(cell, seed).guarantee(game.loss, game.times)
            self._judges[cell.key] = Judge(cell, guarantee)
        self._judges[cell.key].begin()
        return self._judges[cell.key]

    def of_batch(
        self,
        outcomes: Iterable[tuple[Cell, StoredGames]],
        batch: Batch,
        blocks: dict[int, list[Record]],
    ) -> tuple[list[StoredGames], Pending]:
        """Those that are complete, and the rest. `blocks` has the rounds that are needed."""
        known, pending, first = list[StoredGames](), Pending(), 0
        for cell, games in outcomes:
            doubted = games.seeds[: self._games_to_doubt(cell, batch, first)]
            asked = games.seeds if self.needs_rounds(cell) else doubted
            for number, seed in enumerate(asked, first):
                about = games.only(seed), cell, batch, number, blocks[number], seed in doubted
                pending[cell.key, seed] = functools.partial(self._of_game_in_batch, *about)
            if len(asked) < games.games:
                known.append(games.after(games.seed + len(asked) - 1))
            first += games.games
        return known, pending

    def _games_to_doubt(self, cell: Cell, batch: Batch, game: int) -> int:
        """In how many, from this one on, the learner's claims may have moved with the game.

        Claims that mention nothing that a game changes are tried once, in case they hide it.
        """
        learner, _, setting, against = self._players.pairing(cell)
        has_claims = cell.judges_all or has_doubtful_bound(cell, learner)
        if cell.key in self._with_fixed_claims or not has_claims:
            return 0
        claims = [call[0] for call in (EXPERT_BOUND, against.covered_by(setting)) if call]
        claims += (theorem.name for theorem in theorems_of(learner.cls) if cell.judges_all)
        template, trace = batch.seats[batch.owners[game]].template, batch.traces[batch.owners[game]]
        if not template.serves_any_seed or template.may_change(trace, claims):
            return len(batch.owners)
        self._with_fixed_claims.add(cell.key)
        return 1

    def _of_game_in_batch(
        self,
        outcome: StoredGames,
        cell: Cell,
        batch: Batch,
        number: int,
        blocks: list[Record],
        is_doubted: bool,
    ) -> StoredGames:
        game, judge, whole = batch.ended(number), None, None
        try:
            if cell.judges_all:
                is_its_own = not batch.seats[batch.owners[number]].template.serves_any_seed
                judge = self.judge(cell, outcome.seed, game, is_its_own)
                for block in blocks:
                    judge.add(block)
            if self._needs_history or (judge and judge.wants_history):
                whole = {name: np.concatenate([own[name] for own in blocks]) for name in blocks[0]}
            return self.assessed(outcome, cell, game, whole, judge, is_doubted)
        except (Forfeit, BadInput) as error:
            return failed(cell, outcome.seed, error)

    def assessed(
        self,
        outcome: StoredGames,
        cell: Cell,
        game: Game,
        whole: Record | None,
        judge: Judge | None,
        is_doubted: bool = True,
    ) -> StoredGames:
        """`whole` is the game's record, if anything needs its history."""
        learner, _, _, against = self._players.pairing(cell)
        history = self._players.match(cell, outcome.seed).history(game, whole) if whole else None
        if history and not against.is_tracked_by_loop:
            outcome = outcome._replace(regrets=as_bytes(_regret(history, against), REAL))
        theorems = judge.findings(game if is_doubted else None, history) if judge else {}
        is_doubtful = is_doubted and has_doubtful_bound(cell, learner)
        refusal = self._refusal_of_bound(cell, game, against) if is_doubtful else ""
        metrics, retry = measure(history, self._players, cell.key, self._overruns)
        if not (refusal or metrics or theorems):
            return outcome
        findings = Findings(metrics, theorems).as_text()
        return outcome._replace(reason=refusal, retry=retry, findings=findings)

    def _refusal_of_bound(self, cell: Cell, game: Game, against: CheckedComparator) -> str:
        game.sync()
        if not (guarantee := self._guarantees.get(game)):
            match = self._players.match(cell, game.seed)
            guarantee = self._guarantees[game] = match.guarantee_after(game)
        refusal = guarantee.refusal(cell.rounds, against)
        if refusal or against.covered_by(guarantee.setting) == EXPERT_BOUND:
            return refusal
        return guarantee.refusal(cell.rounds)


def _regret(history: History, against: CheckedComparator) -> float:
    try:
        regret = against.regret(history)
    except BadInput as error:
        raise Unfit(str(error), "engine") from error
    if regret is None:
        raise Unfit(f"{against.description} is undefined in this game", "engine")
    return regret
