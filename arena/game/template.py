"""A game at round 0, from which any number of the games of a batch set out."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from arena.game.engine.as_trace import survey_of
from arena.game.engine.options import Options
from arena.game.match import Match
from arena.native.lockstep import Member
from arena.native.programs import Variants, program_for
from arena.native.survey import ARRAY, GENERATOR, OTHER, Field, Survey
from arena.players.player import Player, stream
from arena.players.streams import Streams, WatchedGenerator

LANES = 8
MOST_EXPERTS_IN_LANES = 128  # with more, the experts of one game fill the lanes just as well
_MOST_NUMBERS_IN_LANES = 2**12  # in the players of one game
_MOST_NUMBERS = 2**17
_READING_ANY_FIELD = ("getattr", "attrgetter", "vars", "__dict__", "asdict", "astuple")


class Trace(NamedTuple):
    survey: Survey
    program: Variants
    kept: frozenset[int]  # the places of the players' fields that are handed back
    homes: dict[int, np.ndarray]  # by place: where the template's own game holds each of those


class Template:
    """`lanes` says how many of its games to play at a time, and is 0 if they must be played alone.

    With `keeps_players`, `take_on` can leave its players as they are at the end of any such game.
    """

    def __init__(self, match: Match, options: Options, keeps_players: bool = False) -> None:
        self.match, self.game, self._keeps_players = match, match.start(options), keeps_players
        self._traced = [link.traced for link in self.game.links.values() if link.traced]
        self.lanes = self._lanes()
        self._traces: dict[tuple[tuple[str, bool], ...], Trace] = {}  # by the streams in use
        self._restorers: list[Callable[[], None]] = []
        fields = survey_of(self.game.loop, True).fields if self.lanes else []
        self._generators = {at: f.value for at, f in enumerate(fields) if f.kind == GENERATOR}
        self._streams = self._stream_names()

    def _lanes(self) -> int:
        game = self.game
        is_traced = game.is_traced and all(link.is_traced_or_unused for link in game.links.values())
        fields = (field for traced in self._traced for field in traced.survey.fields)
        size = sum(field.value.size for field in fields if field.kind == ARRAY)
        if not is_traced or size > _MOST_NUMBERS or self.match.adversary.wants("learner"):
            return 0
        is_small = game.experts <= MOST_EXPERTS_IN_LANES and size <= _MOST_NUMBERS_IN_LANES
        return LANES if is_small else 1

    def _stream_names(self) -> dict[int, tuple[object, ...]] | None:
        """What names each generator, by its id. None if the seed may have shaped anything else."""
        match = self.match
        movers = [match.learner] if match.is_dealt else [match.learner, match.adversary]
        wanted = [mover.stream_names(match.experts) for mover in movers if mover.wants("rng")]
        wanted += [("draws", match.experts)] if match.learner.is_bandit else []
        generators = {id(generator): generator for generator in self._generators.values()}
        if len(generators) != len(wanted) or any(mover.partners for mover in movers):
            return None
        if any(_uses_generator_when_built(mover, match) for mover in movers if mover.wants("rng")):
            return None
        found = {
            key: names
            for names in wanted
            for key, generator in generators.items()
            if _is_untouched(generator, stream(match.seed, *names))
        }
        return found if len(set(found.values())) == len(wanted) else None

    @property
    def serves_any_seed(self) -> bool:
        """Otherwise, as when a constructor draws, it serves one game of its own seed."""
        return self._streams is not None

    @property
    def may_meet_doubles(self) -> bool:
        """True until it has played on losses that take less room, as bytes do."""
        return all(("dealt", True) in streams for streams in self._traces)

    def members(self, trace: Trace, seeds: np.ndarray) -> list[Member]:
        if not self._streams:
            return [Member(trace.survey, self._generators)] * len(seeds)
        fresh = {key: Streams(seeds, *names).generators() for key, names in self._streams.items()}
        by_place = [fresh[id(old)] for old in self._generators.values()]
        return [
            Member(trace.survey, dict(zip(self._generators, own, strict=True)))
            for own in zip(*by_place, strict=True)
        ]

    def may_change(self, trace: Trace, methods: Sequence[str]) -> bool:
        """Whether these methods of its learner read anything that a game can change."""
        stored = [trace.survey.fields[place] for place in trace.program.listing.stored]
        names = {(id(field.owner), field.name) for field in stored}
        arrays = [field.value for field in stored if field.kind == ARRAY]
        surveyed = Survey(self.game.learner, methods)
        read = set[str]().union(*(used.read for used in surveyed.dependencies.values()))
        return not read.isdisjoint(_READING_ANY_FIELD) or any(
            (id(field.owner), field.name) in names
            or field.kind in (GENERATOR, OTHER)
            or (field.kind == ARRAY and any(np.may_share_memory(field.value, x) for x in arrays))
            for field in surveyed.fields
            if field.kind != ARRAY or field.name in read  # a trace changes no array's size
        )

    def trace(self, samples: Mapping[str, np.ndarray]) -> Trace:
        """For streams like these. It may raise `Untraceable`."""
        key = tuple((name, len(rows) > 0) for name, rows in samples.items())
        if key not in self._traces:
            surveyed = survey_of(self.game.loop, True, samples)
            program = program_for(surveyed)
            stored = program.listing.stored if self._keeps_players else ()
            found = {at: self._home_of(surveyed.fields[at]) for at in stored}
            homes = {at: home for at, home in found.items() if home is not None}
            kept = frozenset(homes)
            self._traces[key] = Trace(surveyed, program, kept, homes)
        return self._traces[key]

    def _home_of(self, field: Field) -> np.ndarray | None:
        """The elements of a player's field, as its traced methods keep them."""
        for traced in self._traced:
            owners = {id(own.owner) for own in traced.survey.fields} - {id(traced.survey.target)}
            if id(field.owner) in owners:
                held = traced.numbers.get((id(field.owner), field.name), field.value)
                return np.asarray(held).reshape(-1)
        return None

    def take_on(self, trace: Trace, value_at: Callable[[int], np.ndarray]) -> None:
        """Give its players the state of those that played, as if this game had been played."""
        self._restorers = self._restorers or [traced.snapshot() for traced in self._traced]
        for place, home in trace.homes.items():
            home[:] = value_at(place)

    def rewind(self) -> None:
        for restore in self._restorers:
            restore()
        self.game.sync()


def _uses_generator_when_built(player: Player, match: Match) -> bool:
    own = stream(match.seed, *player.stream_names(match.experts))
    watched, fixtures = WatchedGenerator(own.bit_generator), match.adversary_fixtures()
    player.build(match.seed, **fixtures, rng=watched)  # a learner takes those that it names
    return watched.was_used


def _is_untouched(generator: np.random.Generator, fresh: np.random.Generator) -> bool:
    bits = generator.bit_generator
    is_pcg = isinstance(bits, np.random.PCG64)  # the state of others cannot be compared so
    return is_pcg and bits.state == fresh.bit_generator.state
