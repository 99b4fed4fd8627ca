"""An object's fields, laid out in memory, where methods that numba compiled work on them."""

import ctypes
import functools
import itertools
import pickle
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arena.native import cache
from arena.native.addresses import address_of, have_overlap
from arena.native.declarations import declared_numbers, fault_of, setter_of
from arena.native.dependencies import dependencies_of
from arena.native.layout import FAILURE_SLOTS, READ_ONLY, WRITABLE, Kind, Layout, field_names
from arena.native.linked import Linked, caller
from arena.native.marks import CannotCompile
from arena.native.parts import is_library
from arena.native.places import LINES_PER_FILE, quote_use

_NUMBERS = {name: Kind(name) for name in ("bool", "int", "float", "int?", "float?")}
_NUMBER_NAMES: dict[type, str] = {bool: "bool", int: "int", float: "float"}
_FAILURE = struct.Struct("Pi")  # numba's record of an exception starts with a pickle and its size
_CALL, _GENERATOR = Kind("call"), Kind("generator")


@functools.cache
def _array_kind(dtype: np.dtype, axes: int, writable: bool, reassigned: bool) -> Kind | None:
    is_usable = axes and dtype.kind in "biuf" and dtype.isnative
    return Kind("array", dtype.str, axes, writable, reassigned) if is_usable else None


@functools.cache
def _packer(layout: Layout) -> struct.Struct:
    return struct.Struct("q" * FAILURE_SLOTS + layout.codes)


class NativeObject:
    """Shares the object's arrays and generators; its numbers come back with `sync`.

    `methods` take no argument. `checked` adds index checks, which every player gets.
    """

    def __init__(self, target: object, methods: Sequence[str], checked: bool = False) -> None:
        self._target, self._methods, self._checked = target, tuple(methods), checked
        self.calls_python = self._overlapping = False
        self._frozen: set[int] = set()  # a write to these would not show in the constants' copies
        layout = self._flatten()
        if checked:
            self._overlapping = have_overlap([array for array in self._arrays if array.ndim == 1])
            pairs = itertools.product(self._arrays, self._constants)
            self._frozen = {id(own) for own, constant in pairs if np.shares_memory(own, constant)}
        if self._overlapping or self._frozen:
            layout = self._flatten()
        self.code = cache.machine_code(layout, self._methods, checked)
        self._packer = _packer(layout)
        self._slots = (ctypes.c_int64 * len(self._values))()
        self.address = ctypes.addressof(self._slots)
        self._packer.pack_into(self._slots, 0, *self._values)

    def caller(self, method: str, is_brief: bool = False) -> Callable[[], int]:
        """A function that runs the method, and returns 0 if it raised natively.

        Other threads run meanwhile, unless it is so brief that letting them would cost too much.
        """
        return caller(self.code[method], self.address, self.calls_python or is_brief)

    def failure(self) -> BaseException | None:
        """The exception that a method of this object raised, if any."""
        if not self._slots[0]:
            return None
        pickled, size = _FAILURE.unpack(ctypes.string_at(self._slots[0], _FAILURE.size))
        self._slots[0] = 0
        kind, arguments, _ = pickle.loads(ctypes.string_at(pickled, size))
        error = (kind or Exception)(*(part for part in arguments if isinstance(part, str)))
        file, line = divmod(self._slots[1], LINES_PER_FILE)
        if file:
            files = ctypes.string_at(self._slots[2]).decode().split("/")
            error.add_note(f"\n  {files[file - 1]}, line {line}")
        return error

    def point(self, owner: object, name: str, array: np.ndarray) -> None:
        """Point a field at another contiguous array of the same dtype and dimensions."""
        setattr(owner, name, array)
        at = self._places[id(owner), name][2]
        self._slots[at : at + 2 + array.ndim] = [address_of(array), 0, *array.shape]

    def sync(self) -> None:
        """Copy numbers, and arrays that native code made, back into the object."""
        values = self._packer.unpack_from(self._slots)
        arrays = {(address_of(array), array.shape): array for array in self._arrays}
        for (_, name), (owner, kind, at) in self._places.items():
            if kind.starts_whole and values[at] == getattr(owner, name):
                continue
            if kind.name in ("int", "float", "bool"):
                value = bool(values[at]) if kind.name == "bool" else values[at]
            elif kind.name in ("int?", "float?"):
                value = values[at + 1] if values[at] else None
            elif kind.reassigned:
                data, shape = place = values[at], values[at + 2 : at + 2 + kind.axes]
                if place not in arrays:
                    arrays[place] = np.empty(shape, kind.text)
                    ctypes.memmove(address_of(arrays[place]), data, arrays[place].nbytes)
                value = arrays[place]
            else:
                continue
            object.__setattr__(owner, name, value)

    def snapshot(self) -> Callable[[], None]:
        """Return a function that puts an object that has not yet run back as it is now."""
        slots = bytes(self._slots)
        arrays = [(array, array.copy()) for array in self._arrays if array.flags.writeable]
        generators = [(bits, bits.state) for bits in self._generators]

        def restore() -> None:
            self._release()
            ctypes.memmove(self._slots, slots, len(slots))
            for array, saved in arrays:
                array[...] = saved
            for bits, state in generators:
                bits.state = state

        return restore

    def _release(self) -> None:
        for _, kind, at in self._places.values():
            if kind.reassigned and self._slots[at + 1]:
                from arena.native.compiler.runtime import release_array

                release_array(self._slots[at + 1])
                self._slots[at + 1] = 0

    def __del__(self) -> None:
        if hasattr(self, "_slots"):
            self._release()

    def _flatten(self) -> Layout:
        self._places: dict[tuple[int, str], tuple[object, Kind, int]] = {}
        self._arrays: list[np.ndarray] = []
        self._constants: list[np.ndarray] = []
        self._generators: list[np.random.BitGenerator] = []
        self._values: list[int | float | None] = [0] * FAILURE_SLOTS
        return self._lay_out(self._target, frozenset(self._methods), frozenset())

    def _lay_out(self, owner: object, wanted: frozenset[str], assigned: frozenset[str]) -> Layout:
        cls: type = type(owner)
        used = dependencies_of(cls, wanted)
        names, assigned = used.names, assigned | used.assigned
        self._constants += used.arrays
        numbers = declared_numbers(cls)
        is_trusted = not self._checked and cls.__module__.startswith("arena.")
        fields: list[tuple[str, Kind | Layout]] = []
        for name in field_names(owner):
            if name not in names:
                continue  # what native code never mentions may hold anything
            if (id(owner), name) in self._places:
                twice = f"is held twice, as one {cls.__name__} is in two fields"
                raise _refusal(cls, name, names, twice)
            if not hasattr(owner, name):
                raise _refusal(cls, name, names, "needs a first value")
            value, at = getattr(owner, name), len(self._values)
            if not is_trusted and (fault := fault_of(cls, name, value)):
                raise _refusal(cls, name, names, fault)
            kind = self._kind(value, numbers.get(name), name in assigned)
            if kind is not None:
                self._places[id(owner), name] = owner, kind, at
                fields.append((name, kind))
            elif isinstance(value, Linked):
                self.calls_python |= value.calls_python
                self._values += [slot for method in value.names for slot in value.slots(method)]
                fields.append((name, Layout(Linked, "", tuple((m, _CALL) for m in value.names))))
            elif callable(value) or is_library(type(value).__module__):
                takes = "native code takes only numbers, contiguous arrays, a Generator and objects"
                raise _refusal(cls, name, names, f"holds a {type(value).__name__}, and {takes}")
            else:
                fields.append((name, self._lay_out(value, names, assigned)))
        # Code that was cached before a field gained a converter must not be found.
        with_setters = [name for name, _ in fields if setter_of(cls, name)]
        return Layout(cls, f"{used.digest_with_lines}{with_setters}", tuple(fields))

    def _kind(self, value: Any, declared: str | None, assigned: bool) -> Kind | None:
        """Append the slots of a field that is not an object of its own, and return its kind."""
        if isinstance(value, np.ndarray):
            flags = value.flags
            writable = flags.writeable and id(value) not in self._frozen
            may_write = flags.writeable if assigned else writable  # else the tag decides
            kind = _array_kind(value.dtype, value.ndim, may_write, assigned)
            if kind is None or not flags.c_contiguous:
                return None
            self._values += [address_of(value), 0, *value.shape]
            if assigned:
                self._values.append(WRITABLE if writable else READ_ONLY)
            self._arrays.append(value)
            return kind._replace(overlaps=True) if self._overlapping else kind
        if isinstance(value, np.generic):
            value = value.item()
        if number := _NUMBER_NAMES.get(type(value)):
            self._values.append(value)
            if declared == "float" and number != "float":
                return Kind("float", starts_whole=self._checked)
            return _NUMBERS[number]
        if value is None and declared:
            self._values += [0, 0]
            return _NUMBERS[declared + "?"]
        if value is None and not assigned:
            return Kind("none")
        if isinstance(value, str):
            return Kind("text", value)
        if isinstance(value, np.random.Generator):
            bits = value.bit_generator.ctypes
            self._values.append(bits.state_address)
            for function in (bits.next_uint64, bits.next_uint32, bits.next_double):
                self._values.append(ctypes.c_void_p.from_buffer(function).value)
            self._generators.append(value.bit_generator)
            return _GENERATOR
        return None


def _refusal(cls: type, name: str, methods: frozenset[str], fault: str) -> CannotCompile:
    place = quote_use(cls, name, methods)
    return CannotCompile(f"the field `{name}` of {cls.__name__} {fault}{place}")
