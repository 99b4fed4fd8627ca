"""Several objects with one program, which take their turns together, each in a vector lane."""

import copy
import itertools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from arena.native import survey
from arena.native.addresses import address_of, address_of_bits
from arena.native.emitting import listing as table
from arena.native.linked import caller
from arena.native.programs import Code
from arena.native.survey import Survey
from arena.native.traced import snapshot
from arena.native.tracing.graph import NUMPY_TYPES
from arena.native.vectors import CACHE_LINE, aligned


class Member(NamedTuple):
    """Members may share a survey, since each has copies of its numbers and arrays."""

    survey: Survey
    generators: Mapping[int, np.random.Generator]  # by place


class Lockstep:
    """The members fill the code's lanes, one pack after another.

    Lanes that are left over repeat the last member, and so write what it writes.
    """

    def __init__(self, code: Code, members: Sequence[Member]) -> None:
        listing, self._lanes = code.listing, code.listing.games
        spares, last = range(-len(members) % self._lanes), members[-1]
        self._members = [*members, *(Member(last.survey, copy.deepcopy(last[1])) for _ in spares)]
        self._words = np.zeros((len(self._members) // self._lanes, listing.length), np.int64)
        self._scratch = aligned(code.scratch_size)
        self._words[:, table.CONSTANTS] = address_of(listing.data)
        self._words[:, table.SCRATCH] = address_of(self._scratch)
        self._copies: dict[int, np.ndarray] = {}  # by place; the axes are pack, element and lane
        self._memories: list[memoryview] = []  # those that the copies lie in
        self._streams: dict[str, int] = {}  # the first entry of each
        alike = itertools.groupby(self._members, operator.attrgetter("survey"))
        self._surveys, self._counts = zip(*((one, len([*own])) for one, own in alike), strict=True)
        for place, entry in listing.entries.items():
            assert isinstance(place, int)  # it calls through no link
            field = last.survey.fields[place]
            if field.kind == survey.STREAM:
                self._streams[field.name] = entry
            elif field.kind == survey.GENERATOR:
                self._point(entry, [address_of_bits(m.generators[place]) for m in self._members])
            else:
                self._copies[place] = self._copy(place, NUMPY_TYPES[listing.loads[place].dtype])
                self._words[:, entry] = row_addresses(self._copies[place])
        (entry,) = (code.entries[method] for method in listing.program.methods)
        self._words[:-1, table.NEXT] = row_addresses(self._words)[1:]
        self._run = caller(entry, address_of(self._words), keeps_gil=False)

    def _copy(self, place: int, dtype: type) -> np.ndarray:
        given, packs = [own.fields[place].value for own in self._surveys], len(self._words)
        values: np.ndarray = np.array(given, dtype)
        size, width = values[0].size, values[0].nbytes * self._lanes
        memory = aligned(packs * (width + -width % CACHE_LINE))
        self._memories.append(memory.data)
        room = memory.reshape(packs, -1)
        copies: np.ndarray = room[:, :width].view(dtype).reshape(packs, size, self._lanes)
        if len(values) > 1:
            values = values.repeat(self._counts, axis=0)
        copies[:] = values.reshape(-1, min(len(values), self._lanes), size).transpose(0, 2, 1)
        return copies

    def _point(self, entry: int, addresses: Sequence[int] | np.ndarray) -> None:
        self._words[:, entry : entry + self._lanes] = np.reshape(addresses, (-1, self._lanes))

    def run(self, turns: int, streams: Mapping[str, np.ndarray]) -> bool:
        """Whether all went well. A stream has the address of a contiguous table for each member.

        Those that are not given stay where they were.
        """
        for name in self._streams.keys() & streams.keys():
            rows = streams[name].take(np.arange(len(self._members)), mode="clip")
            self._point(self._streams[name], rows)
        self._words[:, table.TURNS] = turns
        return bool(self._run())

    def set_stretches(self, ends: np.ndarray, points: int) -> None:
        """Those of the next run, for code with a `Summary`."""
        self._ends = np.ascontiguousarray(ends, np.int64)
        columns = [table.ENDS, table.STRETCHES, table.POINTS]
        self._words[:, columns] = address_of(self._ends), len(ends), points

    def snapshot(self) -> Callable[[], None]:
        """Return a function that puts every member's fields and generators back as they are now."""
        generators = {own for one in self._members for own in one.generators.values()}
        return snapshot(self._memories, [*generators])

    def value(self, member: int, place: int) -> np.ndarray:
        """A field's elements as they are now, if the code keeps that field up to date."""
        return self._copies[place][member // self._lanes, :, member % self._lanes]


def tables(
    count: int, shape: tuple[int, ...], dtype: np.dtype | type = float, spare: int = 0
) -> np.ndarray:
    """Each of them is contiguous, and `spare` elements follow the last."""
    size, width = math.prod(shape), np.dtype(dtype).itemsize
    # Tables that lay a multiple of 1 kB apart would compete for a few lines of the cache.
    stride = size if size * width % 1024 else size + 64 // width
    room = np.empty(count * stride + spare, dtype)[: count * stride]
    return room.reshape(count, stride)[:, :size].reshape(count, *shape)


def row_addresses(array: np.ndarray) -> np.ndarray:
    return address_of(array) + array.strides[0] * np.arange(len(array))
