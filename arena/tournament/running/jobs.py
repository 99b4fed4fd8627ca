"""What a worker is asked to do: look at cells before play, or sign them. `games` plays them."""

import math
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

import attrs

from arena.errors import BadInput, Forfeit, Unfit
from arena.game.game import SUMMARY_COLUMNS
from arena.game.match import Match
from arena.game.roles import LEARNER
from arena.players.theorems import BOUND
from arena.tournament.roster import Origins
from arena.tournament.running import rehearsal
from arena.tournament.running.loaded import LoadedRoster
from arena.tournament.running.measuring import MACHINE_ERRORS
from arena.tournament.running.steps import Step
from arena.tournament.store.records import Cell, StoredGames

Notes = tuple[str, ...]  # what an adversary has to say
Result = TypeVar("Result")


@attrs.define
class Job(Generic[Result]):
    """Steps whose players have the same origins."""

    steps: Sequence[Step]
    origins: Origins

    def run(self, players: LoadedRoster) -> Iterator[list[Result]]:
        """The steps' results, as soon as they are known."""
        raise NotImplementedError

    def unfinished(self, results: list[Result]) -> Sequence[Step]:
        """Unless a job says otherwise, it gives one result for each step, in order."""
        return self.steps[len(results) :]

    def failure(self, cell: Cell, outcome: StoredGames) -> Result:
        """The result of a step that failed, or that its worker did not survive."""
        raise NotImplementedError


def failed(cell: Cell, seed: int, error: Forfeit | BadInput) -> StoredGames:
    status = "skipped" if isinstance(error, Unfit) else "forfeit"
    retry = isinstance(error.__cause__, MACHINE_ERRORS)
    return StoredGames(cell.key, seed, 1, status, error.role, str(error), retry=retry)


class Survey(Job[tuple[Cell, Notes]]):
    """Builds each cell's players once, to learn its size, its bounds and whether it has games."""

    def run(self, players: LoadedRoster) -> Iterator[list[tuple[Cell, Notes]]]:
        for cell, seed in self.steps:
            try:
                experts, rounds = players.match(cell, seed).own_size(players.options)
                cell = cell._replace(experts=experts or cell.experts, rounds=rounds or cell.rounds)
                match = players.match(cell, seed)
                yield [(self._survey(cell, match, players), match.notes(players.options))]
            except (Forfeit, Unfit) as error:
                yield [self.failure(cell, failed(cell, seed, error))]

    def failure(self, cell: Cell, outcome: StoredGames) -> tuple[Cell, Notes]:
        return cell._replace(unplayable=(outcome.status, outcome.blame, outcome.reason)), ()

    def _survey(self, cell: Cell, match: Match, players: LoadedRoster) -> Cell:
        built = match.build(players.options)
        if players.signer:  # a cluster needs to know of the files before its first job
            players.signer.inspect(match, built)
        players.options.show_turn(LEARNER)
        guarantee = match.guarantee(built.loss, built.times)
        row = {**SUMMARY_COLUMNS, **match.setting.columns(cell.experts, built.shapes)}
        curve = tuple(guarantee(t) for t in cell.checkpoints.tolist())
        fed_range = match.setting.fed_range(built.loss)
        names = getattr(built.adversary, "expert_names", None)
        has_theorems = any(one.name != BOUND for one in guarantee.theorems(cell.experts))
        return cell._replace(
            scale=fed_range and fed_range[1] - fed_range[0],
            bound=guarantee(cell.rounds, players.pairing(cell).against),
            bound_curve=curve if any(bound is not None for bound in curve) else (),
            numbers_a_round=sum(map(math.prod, row.values())),
            expert_names=names and tuple(map(str, names)),
            is_tailored=match.is_fixed_in_advance and not match.shares_deal,
            has_theorems=has_theorems,
            judges_all=cell.judges_all and has_theorems,
        )


class Signing(Job[tuple[str, str]]):
    """Each step gives its cell's key, and the signature that the game would have now."""

    def run(self, players: LoadedRoster) -> Iterator[list[tuple[str, str]]]:
        assert players.signer
        for cell, seed in self.steps:
            try:
                match = players.match(cell, seed)
                opening = rehearsal.opening(match, players.options)
                yield [(cell.key, players.signer.sign(match, players.options, opening))]
            except Forfeit:
                yield [(cell.key, "")]

    def failure(self, cell: Cell, outcome: StoredGames) -> tuple[str, str]:
        return cell.key, ""
