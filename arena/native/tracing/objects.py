"""What stands in for `self`: its fields are read from memory, and what they hold is stored back."""

from __future__ import annotations

import inspect
from collections import deque
from typing import Any

import attrs
import numpy as np

from arena.native import survey
from arena.native.declarations import declared_numbers, fault_of, setter_of
from arena.native.survey import Field, Survey
from arena.native.tracing.branches import LAST_DRAW
from arena.native.tracing.draws import Generator
from arena.native.tracing.functions import StandIn, member_of
from arena.native.tracing.graph import BOOL, FLOAT, INT, SMALL_INT, Node, dtype_of, puts_of
from arena.native.tracing.program import Block, Store
from arena.native.tracing.recording import Line, graph, recording, refuse
from arena.native.tracing.values import Array, Number, Storage, lift

_STORED_AS = {"<f8": FLOAT, "<i8": INT, "|b1": BOOL}


class Widened(BaseException):
    """A field turns out to hold integers and floats, so the trace has to start again."""

    def __init__(self, place: int) -> None:
        self.place = place


@attrs.define(eq=False)
class _Slot:
    """One field. `place` counts into the survey's fields."""

    memory: Memory
    place: int
    field: Field
    first: Any = None

    def first_value(self) -> Any:
        if self.first is None:
            self.first = self.memory.read(self)
        return self.first

    @property
    def value(self) -> Any:
        state = recording().state
        return state[self] if self in state else self.first_value()

    def assign(self, value: Any) -> None:
        field, first = self.field, self.first_value()
        if value is self.value:  # as after `+=` on an array
            return
        is_array = isinstance(value, Array) and field.is_replaced and field.kind == survey.ARRAY
        is_number = field.kind == survey.NUMBER and not isinstance(value, Array | list | tuple)
        if not (is_array or is_number) or value is None:
            refuse(f"`{field.name}` is given another kind of value than it starts with")
        given, held = lift(value), first.node
        dtypes = {given.node.dtype, held.dtype}
        if is_number and not first.may_be_int and (given.may_be_int or dtypes == {INT, FLOAT}):
            raise Widened(self.place)
        fits = len(dtypes) == 1 or (is_number and BOOL not in dtypes)
        if not fits or given.node.shape != held.shape or (is_array and given.may_be_int):
            refuse(f"`{field.name}` is given another dtype or shape than it starts with")
        recording().state[self] = value


class Instance(StandIn):
    __slots__ = ("_arena_class", "_arena_slots")
    _arena_class: type
    _arena_slots: dict[str, _Slot]

    def __init__(self, cls: type, slots: dict[str, _Slot]) -> None:
        object.__setattr__(self, "_arena_class", cls)
        object.__setattr__(self, "_arena_slots", slots)

    def __getattr__(self, name: str) -> Any:
        cls = self._arena_class
        if name in self._arena_slots:
            return self._arena_slots[name].value
        if not hasattr(cls, name) or inspect.ismemberdescriptor(getattr(cls, name)):
            refuse(f"the field `{name}` of {cls.__name__} needs a first value")
        return member_of(cls, inspect.getattr_static(cls, name), name, self)

    def __setattr__(self, name: str, value: Any) -> None:
        if setter := setter_of(self._arena_class, name):
            refuse(f"a trace cannot assign to `{name}`, because that would skip {setter}")
        if name not in self._arena_slots:
            refuse(f"`{name}` is assigned, so the constructor must give it a first value")
        self._arena_slots[name].assign(value)


class _Player(StandIn):
    """An object behind a link, traced along with its caller."""

    def __init__(self, instance: Instance, link: str) -> None:
        self._instance, self._link = instance, link

    def __getattr__(self, name: str) -> Any:
        def call() -> None:
            trace = recording()
            trace.is_checked, trace.link = True, self._link
            try:
                getattr(self._instance, name)()
            finally:
                trace.is_checked, trace.link = False, ""

        return call


class _Link(StandIn):
    def __init__(self, memory: Memory, place: int) -> None:
        self._memory, self._place = memory, place

    def __getattr__(self, name: str) -> Any:
        return lambda: self._memory.end_block((self._place, name))


class Memory:
    """The fields of a surveyed object, for one run of one method.

    The run is cut into blocks where it calls through a link, since the callee reads and writes
    the same arrays, and where a turn may end.
    """

    def __init__(self, surveyed: Survey, widened: frozenset[int]) -> None:
        self.blocks: list[Block] = []
        self.shared: set[int] = set()  # arrays that plain Python may hold under another name too
        self._widened = widened
        self._slots = [_Slot(self, at, field) for at, field in enumerate(surveyed.fields)]
        self._storages: dict[int, Storage] = {}
        for at, field in enumerate(surveyed.fields):
            first = surveyed.fields[field.same_as]
            if field.same_as not in (-1, at) and (field.is_replaced or first.is_replaced):
                self.shared |= {at, field.same_as}
        self.root = self._instance(surveyed.target)
        recording().end_block = self.end_block

    @property
    def changed_in_place(self) -> dict[int, Line | None]:
        written = recording().written
        return {
            at: written[storage] for at, storage in self._storages.items() if storage in written
        }

    def _instance(self, owner: object) -> Instance:
        cls: type = type(owner)
        own = {slot.field.name: slot for slot in self._slots if slot.field.owner is owner}
        if any(hasattr(cls, name) for name in ("__bool__", "__len__", "__getattr__")):
            refuse(f"a trace lacks the special methods of {cls.__name__}")
        return Instance(cls, own)

    def read(self, slot: _Slot) -> Any:
        owner, name, value, kind, _, same_as = slot.field
        cls: type = type(owner)
        if fault := fault_of(cls, name, value):
            refuse(f"the field `{name}` of {cls.__name__} {fault}")
        if kind in (survey.FIXED, survey.NUMBER):
            return self._number(slot)
        if kind in (survey.ARRAY, survey.STREAM):
            return self._array(slot)
        if kind == survey.OBJECT:
            if isinstance(value, Survey):
                return _Player(self._instance(value.target), name)
            return self._instance(value)
        if kind == survey.OTHER:
            takes = "a trace takes only numbers, contiguous arrays, a Generator and objects"
            if isinstance(value, list | dict | set | deque):
                takes += ": keep an array of fixed size, with a row for each item"
            refuse(f"the field `{name}` holds a {type(value).__name__}, and {takes}")
        if kind == survey.CONSTANT:
            return value
        return Generator(same_as) if kind == survey.GENERATOR else _Link(self, slot.place)

    def _number(self, slot: _Slot) -> Number:
        field, trace = slot.field, recording()
        if field.kind == survey.FIXED:
            node = trace.graph.add("load", (), (), FLOAT, (slot.place, None))
            return Number(node, isinstance(field.value, np.generic))
        dtype = dtype_of(field.value)
        is_declared = dtype == INT and declared_numbers(field.cls).get(field.name) == FLOAT
        may_be_int = is_declared or slot.place in self._widened
        return Number(self._load(slot.place, (), FLOAT if may_be_int else dtype), False, may_be_int)

    def _array(self, slot: _Slot) -> Array:
        field, array = slot.field, slot.field.value
        is_stream = field.kind == survey.STREAM
        dtype = _STORED_AS.get(array.dtype.str)
        if is_stream:
            dtype = SMALL_INT if array.itemsize == 1 else FLOAT
        if not (dtype and array.flags.c_contiguous and array.ndim in (1, 2)):
            takes = "contiguous arrays of float64, int64 or bool, with one or two axes"
            refuse(f"the field `{field.name}` holds another array than a trace takes: {takes}")
        is_own = field.same_as < 0 or field.is_replaced
        is_own = is_own or self._slots[field.same_as].field.is_replaced
        place = slot.place if is_own else field.same_as
        shape = (min(len(array), 1), *array.shape[1:]) if is_stream else array.shape
        if place not in self._storages:
            self._storages[place] = Storage(self._load(place, shape, dtype))
        return Array(self._storages[place], array.flags.writeable)

    def _load(self, place: int, shape: tuple[int, ...], dtype: str) -> Node:
        return graph().add("load", (), shape, dtype, (place, recording().calls))

    def end_block(self, call: tuple[int, str] | None = None, goes_on: Node | None = None) -> None:
        trace = recording()
        if trace.route and trace.route.taken():
            refuse("a function both branches and calls a player that is not traced with it")
        stores = []
        for storage in self._replace_arrays():
            stores += _stores(storage.first, Array(storage).node)
        for slot in self._slots:
            if slot in trace.state:
                old = slot.first.storage.first if slot.field.is_replaced else slot.first.node
                stores += _stores(old, graph().convert(lift(slot.value).node, old.dtype))
            if slot.field.kind == survey.NUMBER:
                slot.first = None
        self.blocks.append(Block(stores, trace.failures, trace.state.get(LAST_DRAW), call, goes_on))
        trace.state, trace.failures, trace.calls = {}, {}, trace.calls + 1
        for at, storage in self._storages.items():
            storage.first = self._load(at, storage.first.shape, storage.first.dtype)

    def _replace_arrays(self) -> list[Storage]:
        """Note which arrays end under two names, and give the storages of those that stay."""
        held = [slot for slot in self._slots if isinstance(slot.first, Array)]
        replaced = [slot for slot in held if slot in recording().state]
        for slot in replaced:
            value: Array = slot.value
            if not value.is_writable:  # so it never changes, or was the player's own copy
                self.shared.add(slot.place)
                continue
            for other in held:
                if other is not slot and value.storage.origins & other.value.storage.origins:
                    self.shared |= {slot.place, other.place, other.field.same_as}
        gone = {slot.place for slot in replaced}
        return [storage for at, storage in self._storages.items() if at not in gone]


def _stores(old: Node, new: Node) -> list[Store]:
    base, puts = puts_of(new)
    if base is old:
        return [Store(old, put.inputs[2], put.inputs[1]) for put in puts]
    return [Store(old, graph().whole(new))]
