"""Finds what is to be known of a game that has ended, besides its regret curve and its loss."""

import weakref

from arena.errors import BadInput, Unfit
from arena.game.batch import Batch
from arena.game.bounds import Guarantee
from arena.game.comparators import EXPERT_BOUND, CheckedComparator
from arena.game.game import Game, Record
from arena.game.history import History
from arena.players.player import Player
from arena.tournament.running.judging import Judge
from arena.tournament.running.loaded import LoadedRoster
from arena.tournament.running.measuring import Overruns, measure
from arena.tournament.store.findings import Findings
from arena.tournament.store.records import REAL, Cell, StoredGames, as_bytes


def has_doubtful_bound(cell: Cell, learner: Player) -> bool:
    """The built-ins' bounds are known to be fixed. Any other might move with the game."""
    return bool(learner.origins) and (learner.has("bound") or cell.bound is not None)


class Assessor:
    def __init__(self, players: LoadedRoster, overruns: Overruns) -> None:
        self._players, self._overruns = players, overruns
        # The games of a batch end in their template's game, one after another.
        self._guarantees = weakref.WeakKeyDictionary[Game, Guarantee]()
        self._fixed_bounds: set[str] = set()  # by cell

    def bounds_to_check(self, cell: Cell, batch: Batch, game: int) -> int:
        """In how many of the cell's games, from this one on, the bound must be asked for again.

        One that mentions nothing that a game changes is tried once, in case it hides its reading.
        """
        learner, _, setting, against = self._players.pairing(cell)
        if cell.key in self._fixed_bounds or not has_doubtful_bound(cell, learner):
            return 0
        number = batch.owners[game]
        template = batch.seats[number].template
        methods = [call[0] for call in (EXPERT_BOUND, against.covered_by(setting)) if call]
        if not template.serves_any_seed or template.may_change(batch.traces[number], methods):
            return len(batch.owners)
        self._fixed_bounds.add(cell.key)
        return 1

    def assessed(
        self,
        outcome: StoredGames,
        cell: Cell,
        game: Game,
        whole: Record | None,
        judge: Judge | None = None,
    ) -> StoredGames:
        """`whole` is the game's record, if anything needs its history."""
        learner, _, _, against = self._players.pairing(cell)
        history = self._players.match(cell, outcome.seed).history(game, whole) if whole else None
        if history and not against.is_tracked_by_loop:
            outcome = outcome._replace(regrets=as_bytes(_regret(history, against), REAL))
        theorems = judge.findings(game, history) if judge else {}
        is_doubtful = has_doubtful_bound(cell, learner)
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
