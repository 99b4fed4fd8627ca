"""What a worker is asked to do: look at cells before play, or play games. Each is a step."""

import contextlib
import copy
import functools
import math
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit, Unfit
from arena.game.comparators import Comparator, regret_against
from arena.game.dealing import block_length
from arena.game.game import Game, Record, columns
from arena.game.loop import ENGINE, LEARNER
from arena.game.match import Match
from arena.game.options import Options
from arena.tournament.arrays import ArrayFolder, dealt_columns
from arena.tournament.curves import LAST, Curve
from arena.tournament.records import Cell, Outcome, checkpoints
from arena.tournament.roster import PackedRoster

_REHEARSED_ROUNDS = 32
_LARGEST_KEPT_DEAL = 2**26  # bytes; a longer sequence is dealt again for each learner
_EXPERT = Comparator()
Allow = Callable[[float], None]  # gives the adversary more seconds for a move


def _failed(cell: Cell, seed: int, error: Forfeit | BadInput) -> Outcome:
    status = "skipped" if isinstance(error, Unfit) else "forfeit"
    retry = isinstance(error.__cause__, ImportError | OSError | MemoryError)
    return Outcome(cell.key, seed, status, blame=error.role, reason=str(error), retry=retry)


@attrs.frozen
class Survey:
    """Builds each cell's players once, to learn its size and bounds, and whether it can be played.

    Each step gives a `Cell` and the adversary's notes, or an `Outcome` if there will be no game.
    """

    steps: list[tuple[Cell, int]]
    against: Comparator

    def run(self, roster: PackedRoster, options: Options, allow: Allow) -> Iterator[Any]:
        for cell, seed in self.steps:
            try:
                match = roster.match(*cell[:4], seed)
                experts, rounds = match.own_size(options)
                cell = cell._replace(experts=experts or cell.experts, rounds=rounds or cell.rounds)
                match = attrs.evolve(match, experts=cell.experts, rounds=cell.rounds)
                yield self._survey(cell, match, options), match.notes(options)
            except (Forfeit, Unfit) as error:
                yield cell, _failed(cell, seed, error)

    def failure(self, cell: Cell, outcome: Outcome) -> Any:
        return cell, outcome

    def _survey(self, cell: Cell, match: Match, options: Options) -> Cell:
        players = match.seat(options)
        options.show_turn(LEARNER)
        guarantee = match.guarantee(players.loss)
        row = columns(cell.experts, players.loss and players.shapes, match.learner.is_bandit)
        curve = tuple(guarantee(int(t), _EXPERT) for t in checkpoints(cell.rounds))
        fed_range = match.setting.fed_range(players.loss)
        names = getattr(players.adversary, "expert_names", None)
        return cell._replace(
            scale=fed_range and fed_range[1] - fed_range[0],
            bound=guarantee(cell.rounds, self.against),
            bound_curve=curve if any(bound is not None for bound in curve) else (),
            numbers_a_round=sum(map(math.prod, row.values())),
            expert_names=names and tuple(map(str, names)),
        )


class _Redealer:
    """Stands in for a dealing adversary, and deals each learner what it dealt the first."""

    def __init__(self, adversary: Any) -> None:
        self._adversary, self._blocks, self.dealt = adversary, [], 0  # type: ignore[var-annotated]

    def __getattr__(self, name: str) -> Any:
        original = getattr(self._adversary, name)
        if name not in ("deal", "deal_forecasts"):
            return original

        def deal(count: int) -> Any:
            if self.dealt == len(self._blocks):
                self._blocks.append(copy.deepcopy(original(count)))
            self.dealt += 1
            return self._blocks[self.dealt - 1]

        return deal


@attrs.define
class Games:
    """Games of one adversary at one size, seed after seed. Each step gives an `Outcome`."""

    steps: list[tuple[Cell, int]]
    against: Comparator
    full: bool
    first_seed: int
    root: Path
    _redealers: dict[int, _Redealer] = attrs.field(init=False, factory=dict)
    _dealt_rows: dict[int, int] = attrs.field(init=False, factory=dict)

    @functools.cached_property
    def _seeds(self) -> int:
        return len({seed for _, seed in self.steps})

    def run(self, roster: PackedRoster, options: Options, allow: Allow) -> Iterator[Outcome]:
        is_paced = False
        with ArrayFolder(self.root / uuid.uuid4().hex[:16]) as folder:
            for row, (cell, seed) in enumerate(self.steps):
                try:
                    match = roster.match(*cell[:4], seed)
                    if match.is_dealt and not is_paced:
                        allow(_dealing_allowance(match, options))
                        is_paced = True
                    if seed == self.first_seed or not cell.is_random:
                        _rehearse(match, options)
                    yield self._play(cell, match, options, folder, row)
                except (Forfeit, BadInput) as error:  # parameters were sound at the first seed
                    if error.role == "adversary":
                        self._redealers.clear()
                    yield _failed(cell, seed, error)

    def failure(self, cell: Cell, outcome: Outcome) -> Outcome:
        return outcome

    def _start(self, match: Match, options: Options, deal: int) -> Game:
        is_wanted_again = len(self.steps) > self._seeds or not match.adversary.is_random
        if (
            not (match.shares_deal and is_wanted_again)
            or 8 * match.experts * match.rounds > _LARGEST_KEPT_DEAL
        ):
            return match.start(options)
        if deal not in self._redealers:
            self._redealers = {deal: _Redealer(match.build_adversary(options))}
        self._redealers[deal].dealt = 0
        return match.start(options, self._redealers[deal])

    def _play(
        self, cell: Cell, match: Match, options: Options, folder: ArrayFolder, row: int
    ) -> Outcome:
        deal = match.seed if match.adversary.is_random else 0
        game = self._start(match, options, deal)
        shared = dealt_columns(match.setting.loss is not None) if match.shares_deal else ()
        dealt_row = self._dealt_rows.get(deal, len(self._dealt_rows)) if shared else row
        skipped = shared if deal in self._dealt_rows else ()
        deals = self._seeds if match.adversary.is_random else 1
        whole = game.play(cell.rounds) if self.against != _EXPERT else None
        curve, loss, start = Curve(cell.rounds), 0.0, 0
        for block in [whole] if whole else game.blocks(cell.rounds, self.full):
            curve.extend(block["regrets"])
            loss += _total(block["paid"])
            for name in block.keys() - skipped if self.full else ():
                rows, at = (deals, dealt_row) if name in shared else (len(self.steps), row)
                folder.write(name, (rows, cell.rounds), (at, start), block[name])
            start += len(block["paid"])
        folder.write("curves", (len(self.steps), 3), (row, 0), curve.points)
        if shared:
            self._dealt_rows[deal] = dealt_row
        regret = self._regret(match, game, whole) if whole else float(curve.points[LAST, -1])
        where = {"folder": folder.path.name, "row": row, "dealt_row": dealt_row}
        return Outcome(cell.key, match.seed, "ok", regret, loss, checksum=curve.checksum, **where)  # type: ignore[arg-type]

    def _regret(self, match: Match, game: Game, record: Record) -> float:
        try:
            regret = regret_against(match.history(game, record), self.against)
        except BadInput as error:
            raise Unfit(str(error), "engine") from error
        if regret is None:
            raise Unfit(f"{self.against.description} is undefined in this game", "engine")
        return regret


def _total(paid: np.ndarray) -> float:
    total = paid.sum()
    return float(total if total == total else np.nansum(paid))


def _dealing_allowance(match: Match, options: Options) -> float:
    """A whole block is dealt in one move, so a slow dealer needs time in proportion."""
    adversary, moments = match.build_adversary(options), []
    with contextlib.suppress(Exception, SystemExit):  # the game itself will say why
        for count in (1, 1, 5):  # to warm up, to learn what a call costs, and what a round does
            (adversary.deal_forecasts if match.setting.loss else adversary.deal)(count)
            moments.append(time.perf_counter())
    start, one, five = moments if len(moments) == 3 else (0, 0, 0)
    a_round = max(0.0, (five - one) - (one - start)) / 4
    return 4 * a_round * min(match.rounds, block_length(match.experts))


def _rehearse(match: Match, options: Options) -> None:
    """Play the opening twice. A player that differs is random, or has state, without saying so."""
    if match.adversary.wants("learner"):
        return  # such an adversary searches, which would cost as much again
    try:
        first, second = (
            match.start(options).play(min(match.rounds, _REHEARSED_ROUNDS)) for _ in range(2)
        )
    except (Forfeit, BadInput):
        return  # the game itself will say why
    finally:
        options.show_turn(ENGINE)
    moves = [("forecasts", "adversary"), ("weights", "learner"), ("outcomes", "adversary")]
    moves.append(("losses", "loss" if match.setting.loss else "adversary"))
    moves = [move for move in moves if move[0] in first]
    if all(first[name].tobytes() == second[name].tobytes() for name, _ in moves):
        return
    for row in range(len(first["paid"])):
        for name, role in moves:
            if first[name][row].tobytes() != second[name][row].tobytes():
                raise Forfeit(
                    f"{match.player(role)} broke the rules in round {row + 1}: it played the same "
                    "game differently twice. Take random numbers from a constructor argument named "
                    "`rng`, and share no state between instances.",
                    role,
                )
