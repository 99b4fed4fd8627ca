"""Plays several games together, each in a vector lane, and each with the bits that it has alone."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from arena.game.dealers import Dealers, Dealt
from arena.game.engine.as_trace import SUMMARY
from arena.game.engine.dealing import block_length
from arena.game.engine.queue import Parts
from arena.game.game import SUMMARY_COLUMNS, Game, Record
from arena.game.roles import ADVERSARY, LEARNER
from arena.game.summaries import Summaries
from arena.game.template import Template, Trace
from arena.native.lockstep import Lockstep, row_addresses, tables
from arena.native.marks import Untraceable
from arena.native.programs import Code

_RECORDED_AT_ONCE = 2**17  # numbers, which then stay in the cache
_PLAYED_AT_ONCE = 2**23  # losses, since that is one move to the time limit
_FEWEST_IN_LANES = 3
_MOST_RECORDED_IN_LANES = 32  # experts, whose weights and losses are written one by one


class Apart(Exception):
    """The games of these `Seats` must be played alone, which says who broke a rule, and when."""

    def __init__(self, seats: Sequence[int]) -> None:
        self.seats = seats


class Seats(NamedTuple):
    """Games that differ only in their seed."""

    template: Template
    seeds: np.ndarray


class _Group(NamedTuple):
    """Some games, by their numbers, that have one program."""

    games: np.ndarray
    lockstep: Lockstep
    columns: Parts


class Batch:
    """Games of one adversary and size, numbered from one of the `seats` to the next.

    It may raise `Apart`, and what a dealer raises. Unless it is `full`, it makes only summaries.
    `on_move` is told who is about to deal or to play a block, and how many rounds are behind.
    """

    def __init__(
        self,
        seats: Sequence[Seats],
        full: bool,
        on_move: Callable[[int, int], None] = lambda role, rounds: None,
    ) -> None:
        self.seats, self._full, self._on_move, self._played = seats, full, on_move, 0
        first, seeds = seats[0].template, np.concatenate([own.seeds for own in seats])
        self._rounds = first.match.rounds
        self._step = min(self._rounds, block_length(first.game.experts))
        self.owners = np.repeat(np.arange(len(seats)), [len(own.seeds) for own in seats])
        self._dealers, self._dealt_rows = None, np.zeros(len(seeds), int)
        if first.game.is_dealt:
            deals = seeds[:1]
            if first.match.adversary.is_random:
                deals, self._dealt_rows = np.unique(seeds, return_inverse=True)
            self._dealers = Dealers(first, deals, lambda: on_move(ADVERSARY, self._played))
        self._dealt = self._deal(self._step)
        self.traces = [self._trace(number) for number in range(len(seats))]
        self._groups = list(self._grouped())

    def _deal(self, count: int) -> Dealt:
        return self._dealers.deal(count) if self._dealers else {}

    def _trace(self, number: int) -> Trace:
        template = self.seats[number].template
        samples = {name: dealt[0, :1].copy() for name, dealt in self._dealt.items()}
        for name, row in template.game.columns(self._full).items():
            shape = (1,) if name in SUMMARY_COLUMNS else (1, math.prod(row))
            samples[f"{name}_record"] = np.empty(shape)
        try:
            return template.trace(samples)
        except Untraceable:
            raise Apart([number]) from None

    def _grouped(self) -> Iterator[_Group]:
        alike: dict[object, list[int]] = defaultdict(list)
        for number, trace in enumerate(self.traces):
            alike[trace.program, trace.kept].append(number)
        for numbers in alike.values():
            members = []
            for number in numbers:
                template, seeds = self.seats[number]
                members += template.members(self.traces[number], seeds)
            code = self._code(numbers[0], len(members))
            columns, lanes = template.game.columns(self._full), code.listing.games
            rounds = _PLAYED_AT_ONCE // template.game.experts
            if self._full:
                rounds = _RECORDED_AT_ONCE // sum(map(math.prod, columns.values()))
            most = lanes * max(1, rounds // (lanes * self._step))
            games = np.flatnonzero(np.isin(self.owners, numbers, kind="table"))
            for at in range(0, len(games), most):
                own = slice(at, at + most)
                yield _Group(games[own], Lockstep(code, members[own]), columns)

    def _code(self, number: int, games: int) -> Code:
        """For so many games like those of these `Seats`."""
        template, (_, program, kept, _) = self.seats[number].template, self.traces[number]
        summary = None if self._full else SUMMARY
        repays = games >= _FEWEST_IN_LANES or program.has_code(template.lanes, kept, summary)
        is_too_wide = self._full and template.game.experts > _MOST_RECORDED_IN_LANES
        return program.in_lanes(template.lanes if repays and not is_too_wide else 1, kept, summary)

    def blocks(self, summaries: Summaries | None = None) -> Iterator[tuple[np.ndarray, Record]]:
        """Play them all. If `full`, give each block of some games, with a first axis for those."""
        for start in range(0, self._rounds, self._step):
            count = min(self._step, self._rounds - start)
            if start:
                self._deal_again(count)
            if summaries:
                summaries.begin_block(count)
            for group in self._groups:
                if self._full:
                    yield group.games, self._record(group, count, summaries)
                else:
                    assert summaries
                    self._summarise(group, count, summaries)

    def _deal_again(self, count: int) -> None:
        used = [bool(dealt.size) for dealt in self._dealt.values()]
        self._dealt.clear()  # so that the next block takes its memory
        self._dealt = self._deal(count)
        if used != [bool(dealt.size) for dealt in self._dealt.values()]:  # bytes, then doubles
            raise Apart(range(len(self.seats)))

    def _record(self, group: _Group, count: int, summaries: Summaries | None) -> Record:
        games = group.games
        record = {name: tables(len(games), (count, *row)) for name, row in group.columns.items()}
        self._run(group, count, {f"{name}_record": row_addresses(record[name]) for name in record})
        if summaries:
            summaries.add(games, record["regrets"], record["paid"])
        return record

    def _summarise(self, group: _Group, count: int, summaries: Summaries) -> None:
        group.lockstep.set_stretches(summaries.ends, summaries.curves.shape[-1])
        arrays = {SUMMARY.curve: summaries.points, SUMMARY.total: summaries.paid}
        self._run(group, count, {name: row_addresses(arrays[name])[group.games] for name in arrays})

    def _run(self, group: _Group, count: int, streams: dict[str, np.ndarray]) -> None:
        rows = self._dealt_rows[group.games]
        streams |= {name: row_addresses(dealt)[rows] for name, dealt in self._dealt.items()}
        self._on_move(LEARNER, self._played)
        if not group.lockstep.run(count, streams):
            raise Apart(np.unique(self.owners[group.games]).tolist())
        self._played += count * len(group.games)

    def ended(self, game: int) -> Game:
        """The template's game, with its players as this game's ended. `rewind` it afterwards."""
        number, (group, member) = self.owners[game], self._members[game]
        template, lockstep = self.seats[number].template, self._groups[group].lockstep
        template.take_on(self.traces[number], lambda place: lockstep.value(member, place))
        if self._dealers:
            template.game.adversary = self._dealers[self._dealt_rows[game]]
        return template.game

    @functools.cached_property
    def _members(self) -> dict[int, tuple[int, int]]:
        """Each game's group, and its place there."""
        return {
            game: (number, member)
            for number, group in enumerate(self._groups)
            for member, game in enumerate(group.games.tolist())
        }

    def means(self, games: np.ndarray) -> list[np.ndarray | None]:
        """Those that the adversary declares at the end of each of these games."""
        match, adversary = self.seats[0].template.match, self.seats[0].template.game.adversary
        if self._dealers and not self._dealers.are_alike:
            return [match.means_of(self._dealers[row]) for row in self._dealt_rows[games].tolist()]
        if self._dealers:
            return [match.means_of(self._dealers[0])] * len(games)
        if "means" not in dir(adversary):
            return [None] * len(games)
        return [match.means_after(self.ended(game)) for game in games.tolist()]
