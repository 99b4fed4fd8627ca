"""The program of each kind of object that this process has traced, and its machine code."""

import ctypes
import functools
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from arena.native import cache
from arena.native.addresses import have_overlap
from arena.native.emitting.listing import Listing, Summary
from arena.native.marks import Untraceable
from arena.native.object_code import ObjectCode
from arena.native.survey import ARRAY, STREAM, Survey
from arena.native.tracing.program import Program
from arena.native.tracing.settled import Answers, still_hold

_MOST_KINDS = 2000
_known: dict[Hashable, list[tuple[Answers, "Variants | Untraceable"]]] = {}


class Code(NamedTuple):
    listing: Listing
    entries: dict[str, int]  # each method's address
    scratch_size: int


class Variants:
    """One program, and its code for an object's own fields or for copies in any number of lanes."""

    def __init__(self, program: Program, surveyed: Survey) -> None:
        self._program = program
        self._kinds = [field.kind for field in surveyed.fields]
        self.listing = Listing(program, self._kinds, 1)
        self._streams = {f.name: at for at, f in enumerate(surveyed.fields) if f.kind == STREAM}
        self._in_lanes: dict[Hashable, Code] = {}

    @functools.cached_property
    def code(self) -> Code:
        return _code_of(self.listing)

    def in_lanes(
        self, games: int, kept: frozenset[int], summary: Summary[str] | None = None
    ) -> Code:
        """It computes only what the streams need, and the fields at the places that are `kept`."""
        if not self.has_code(games, kept, summary):
            program = self._program.keeping_only({*self._streams.values(), *kept})
            places = Summary(*(self._streams[name] for name in summary)) if summary else None
            listing = Listing(program, self._kinds, games, places)
            self._in_lanes[games, kept, summary] = _code_of(listing)
        return self._in_lanes[games, kept, summary]

    def has_code(
        self, games: int, kept: frozenset[int], summary: Summary[str] | None = None
    ) -> bool:
        return (games, kept, summary) in self._in_lanes


def _code_of(listing: Listing) -> Code:
    names = (*listing.program.methods, "scratch_size")
    entries = cache.traced_code(listing.digest, names, functools.partial(_compile, listing))
    return Code(listing, entries, ctypes.CFUNCTYPE(ctypes.c_int64)(entries["scratch_size"])())


def _compile(listing: Listing) -> ObjectCode:
    from arena.native.emitting.methods import compile_listing

    return compile_listing(listing)


def program_for(surveyed: Survey) -> Variants:
    """Raise `Untraceable` if there is none."""
    if len(_known) > _MOST_KINDS:
        _known.clear()
    known, values = _known.setdefault(surveyed.key, []), [field.value for field in surveyed.fields]
    found = next((each for answers, each in known if still_hold(answers, values)), None)
    if found is None:
        with cache.while_loading():
            from arena.native.tracing.tracer import trace
        answers, program = trace(surveyed)
        found = program if isinstance(program, Untraceable) else Variants(program, surveyed)
        known.append((answers, found))
    if isinstance(found, Untraceable):
        raise Untraceable(*found.args)
    listing = found.listing
    places = (at for at in listing.loads if surveyed.fields[at].kind == ARRAY)
    arrays = [values[at] for at in places]
    if have_overlap(arrays) or _changes_a_constant(surveyed, listing):
        raise Untraceable("two of its arrays share some of their memory: give one a .copy()")
    return found


def _changes_a_constant(surveyed: Survey, listing: Listing) -> bool:
    """A trace holds a copy of each global array, which would not follow."""
    fields = (surveyed.fields[place] for place in listing.stored)
    changed = (field.value for field in fields if field.kind == ARRAY and not field.is_replaced)
    return any(np.may_share_memory(array, x) for array in changed for x in surveyed.constants)
