"""Lists the fields that some methods of an object can reach, and what a trace of them rests on."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.native.addresses import address_of
from arena.native.declarations import declared_numbers
from arena.native.dependencies import Dependencies, dependencies_of
from arena.native.layout import field_names
from arena.native.linked import Linked
from arena.native.parts import is_library

# What a field is to a trace. A FIXED float and a NUMBER are read as the game runs, but only a
# number can change. A STREAM is a table that the caller swaps, and that has a row for each turn.
CONSTANT, FIXED, NUMBER, ARRAY, STREAM = "constant", "fixed", "number", "array", "stream"
GENERATOR, OBJECT, LINK, OTHER = "generator", "object", "link", "other"
_PLAIN = (type(None), bool, int, str, np.bool_, np.int64)
_FLOATS = (float, np.float64)
Names = frozenset[str]
Streams = Mapping[str, Any]  # by name, with any table that is to stand in for one
_NONE: Names = frozenset()


class Field(NamedTuple):
    owner: object
    name: str
    value: Any
    kind: str
    is_replaced: bool = False  # whether a method may give it another array, or a value for None
    same_as: int = -1  # the first field that holds this array's memory, or this generator

    @property
    def cls(self) -> type:
        return type(self.owner)


class Survey:
    """Two objects with one `key` have one trace, if their fixed floats give the same answers.

    With `streams`, the target is the engine's loop. Its method is run many times at a call, is
    given their count so far, and has none of a player's checks. Traced objects behind its links
    count as its fields if the survey is `through_links`.
    """

    def __init__(
        self,
        target: object,
        methods: Sequence[str],
        streams: Streams | None = None,
        through_links: bool = False,
    ) -> None:
        self.target, self.methods = target, tuple(methods)
        self.is_loop = bool(streams)
        self.fields: list[Field] = []
        self.constants: list[np.ndarray] = []  # the global arrays that the methods read
        self.dependencies: dict[int, Dependencies] = {}  # by the id of each object
        self._through_links = through_links
        self._facts: list[Hashable] = [self.methods]
        self._memories: dict[Hashable, int] = {}
        self._visit(target, frozenset(methods), _NONE, _NONE, streams or {})
        self.key = tuple(self._facts)

    def _visit(
        self, owner: object, wanted: Names, replaced: Names, changed: Names, streams: Streams
    ) -> None:
        cls: type = type(owner)
        used = dependencies_of(cls, wanted)
        names, replaced, changed = used.names, replaced | used.assigned, changed | used.changed
        self.constants += used.arrays
        self.dependencies[id(owner)] = used
        self._facts += cls, used.digest_with_lines
        for name in field_names(owner):
            if name not in names or (value := getattr(owner, name, _UNSET)) is _UNSET:
                continue
            is_replaced, same_as = value is None and name in replaced, -1
            fact: Any = type(value)
            if isinstance(value, np.ndarray):
                kind, shape, is_replaced = ARRAY, value.shape, name in replaced
                if name in streams:
                    value = value if streams[name] is None else streams[name]
                    kind, shape = STREAM, (min(len(value), 1), *value.shape[1:])
                elif value.size:
                    memory = address_of(value), shape, value.dtype
                    same_as = self._memories.setdefault(memory, len(self.fields))
                fact = fact, value.dtype, shape, value.flags.writeable, value.flags.c_contiguous
                fact = fact, same_as
            elif fact in _FLOATS:
                kind = NUMBER if name in changed else FIXED
            elif name in changed and isinstance(value, int | np.int64 | np.bool_):
                kind, fact = (
                    NUMBER,
                    (fact, declared_numbers(cls).get(name), int(value).bit_length() > 63),
                )
            elif _is_constant(value):
                kind, fact = CONSTANT, repr(value)
            elif isinstance(value, Linked):
                kind = OBJECT if self._through_links and value.traced else LINK
                value = value.traced.survey if kind == OBJECT else value
            elif fact is np.random.Generator:
                kind, same_as = GENERATOR, self._memories.setdefault(id(value), len(self.fields))
                fact = same_as
            else:
                is_opaque = callable(value) or is_library(type(value).__module__)
                kind = OTHER if is_opaque or id(value) in self.dependencies else OBJECT
            self._facts += name, kind, fact
            self.fields.append(Field(owner, name, value, kind, is_replaced, same_as))
            if isinstance(value, Survey):
                self._visit(value.target, frozenset(value.methods), _NONE, _NONE, {})
            elif kind == OBJECT:
                self._visit(value, names, replaced, changed, streams)
        self._facts.append(None)


_UNSET = object()


def _is_constant(value: object) -> bool:
    if type(value) is tuple:
        return all(type(item) in _FLOATS or _is_constant(item) for item in value)
    return type(value) in _PLAIN
