"""An object whose methods run as a traced program, on its own arrays."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from arena.native import survey
from arena.native.addresses import address_of, address_of_bits
from arena.native.emitting import listing as table
from arena.native.linked import caller
from arena.native.programs import Code, program_for
from arena.native.survey import Field, Survey
from arena.native.tracing.graph import BOOL, FLOAT, INT
from arena.native.tracing.recording import Failure
from arena.native.vectors import aligned

Number: TypeAlias = ctypes.c_double | ctypes.c_int64 | ctypes.c_bool
Numbers: TypeAlias = dict[tuple[int, str], Number]  # by the id of a field's owner, and its name
_NUMBER_TYPES: dict[str, type[Number]] = {
    FLOAT: ctypes.c_double,
    INT: ctypes.c_int64,
    BOOL: ctypes.c_bool,
}


class Table:
    """The words that a program's code is given."""

    def __init__(self, code: Code) -> None:
        self.code, self.entries = code, code.listing.entries
        self.words = (ctypes.c_int64 * code.listing.length)()
        self.address = ctypes.addressof(self.words)
        self._scratch = aligned(code.scratch_size)
        self.words[table.CONSTANTS] = address_of(code.listing.data)
        self.words[table.SCRATCH] = address_of(self._scratch)

    def take_failure(self) -> Failure | None:
        """None if nothing failed, or if it was a call through a link."""
        number, self.words[table.FAILURE] = self.words[table.FAILURE], 0
        return self.code.listing.failures[number - 1] if number > 0 else None


class BoundProgram:
    """A program for one game, on the surveyed fields. It adds those that it lacks to `numbers`."""

    def __init__(self, surveyed: Survey, numbers: Numbers) -> None:
        self.survey, self.variants = surveyed, program_for(surveyed)
        self.listing = self.variants.listing
        self.numbers: dict[int, Number] = {}  # by place
        for place, load in self.listing.loads.items():
            if not load.shape:
                owner, name, value, *_ = surveyed.fields[place]
                number = _NUMBER_TYPES[load.dtype](
                    value.item() if hasattr(value, "item") else value
                )
                self.numbers[place] = numbers.setdefault((id(owner), name), number)

    @functools.cached_property
    def table(self) -> Table:
        """Nothing is compiled until this is asked for."""
        words = Table(self.variants.code)
        for key, entry in words.entries.items():
            if isinstance(key, tuple):
                words.words[entry : entry + 2] = self.survey.fields[key[0]].value.slots(key[1])
            elif key in self.numbers:
                words.words[entry] = ctypes.addressof(self.numbers[key])
            elif (field := self.survey.fields[key]).kind == survey.GENERATOR:
                words.words[entry] = address_of_bits(field.value)
            else:
                words.words[entry] = address_of(field.value)
        return words


class TracedLoop:
    """The method of a survey with streams, run on the object's own fields.

    `numbers` is as for a `BoundProgram`. The GIL must be kept if a link leads to Python.
    """

    def __init__(self, surveyed: Survey, numbers: Numbers, keeps_gil: bool) -> None:
        self._bound = BoundProgram(surveyed, numbers)  # which keeps what the table points at
        self._table, fields = self._bound.table, surveyed.fields
        self._streams = [
            (entry, fields[key])
            for key, entry in self._table.entries.items()
            if isinstance(key, int) and fields[key].kind == survey.STREAM
        ]
        (method,) = surveyed.methods
        self._run = caller(self._table.code.entries[method], self._table.address, keeps_gil)

    def run(self, turns: int) -> bool:
        """Whether all went well. Each stream is the table that its field holds now."""
        words = self._table.words
        for entry, field in self._streams:
            words[entry] = address_of(getattr(field.owner, field.name))
        words[table.TURNS] = turns
        return not turns or bool(self._run())

    def take_failure(self) -> Failure | None:
        return self._table.take_failure()


class TracedObject:
    """Shares the object's arrays and generators; its numbers come back with `sync`.

    `methods` take no argument. It has the interface of a `NativeObject`.
    """

    calls_python = False

    def __init__(
        self, target: object, methods: Sequence[str], surveyed: Survey | None = None
    ) -> None:
        self.survey = surveyed or Survey(target, methods)
        self.numbers: Numbers = {}
        self._bound = BoundProgram(self.survey, self.numbers)
        self._stored = sorted(self._bound.listing.stored)
        for place in self._stored:
            # Its new contents go into the same memory, which others may still be reading.
            if (field := self.survey.fields[place]).is_replaced:
                self.survey.fields[place] = field._replace(value=field.value.copy())
                object.__setattr__(field.owner, field.name, self.survey.fields[place].value)

    @property
    def code(self) -> dict[str, int]:
        return self._bound.table.code.entries

    @property
    def address(self) -> int:
        return self._bound.table.address

    def caller(self, method: str) -> Callable[[], int]:
        return caller(self.code[method], self.address, keeps_gil=False)

    def failure(self) -> BaseException | None:
        failure = self._bound.table.take_failure()
        return failure and failure.exception()

    def sync(self) -> None:
        for place in self._stored:
            owner, name, first, *_ = self.survey.fields[place]
            if (number := self._bound.numbers.get(place)) is not None:
                is_still_whole = isinstance(first, int) and number.value == first
                object.__setattr__(owner, name, first if is_still_whole else number.value)

    def changing_memory(self) -> list[tuple[str, memoryview]]:
        """Each field that a method can change, but for a generator, by name."""
        fields, numbers = self.survey.fields, self._bound.numbers
        held = ((fields[at].name, numbers.get(at, fields[at].value)) for at in self._stored)
        return [(name, memoryview(value).cast("B")) for name, value in held]

    @property
    def generators(self) -> list[np.random.Generator]:
        return generators_in(self.survey.fields)

    def snapshot(self) -> Callable[[], None]:
        """Return a function that puts the object back as it is now."""
        return snapshot([memory for _, memory in self.changing_memory()], self.generators)


def generators_in(fields: Sequence[Field]) -> list[np.random.Generator]:
    return [field.value for field in fields if field.kind == survey.GENERATOR]


def snapshot(
    memories: Sequence[memoryview], generators: Sequence[np.random.Generator]
) -> Callable[[], None]:
    saved = [(memory, bytes(memory)) for memory in memories]
    states = [(rng.bit_generator, rng.bit_generator.state) for rng in generators]

    def restore() -> None:
        for memory, contents in saved:
            memory[:] = contents
        for bits, state in states:
            bits.state = state

    return restore
