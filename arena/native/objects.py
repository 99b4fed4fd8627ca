"""An object's fields, laid out in memory, where methods that numba compiled work on them."""

import ctypes
import functools
import pickle
import struct
import sys
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from arena.native import cache
from arena.native.addresses import address_of
from arena.native.layout import FAILURE_SLOTS, Layout
from arena.native.linked import caller
from arena.native.places import LINES_PER_FILE
from arena.native.placing import Placing
from arena.native.survey import Survey
from arena.native.traced import snapshot

_FAILURE = struct.Struct("Pi")  # numba's record of an exception starts with a pickle and its size


@functools.cache
def _packer(layout: Layout) -> struct.Struct:
    return struct.Struct("q" * FAILURE_SLOTS + layout.codes)


class NativeObject:
    """Shares the object's arrays and generators; its numbers come back with `sync`.

    `methods` take no argument. `checked` adds index checks, which every player gets.
    """

    def __init__(
        self,
        target: object,
        methods: Sequence[str],
        surveyed: Survey | None = None,
        checked: bool = False,
    ) -> None:
        placing = Placing(surveyed or Survey(target, methods), checked)
        self.calls_python, self._places = placing.calls_python, placing.places
        self._arrays, self._generators = placing.arrays, placing.generators
        self.code = cache.machine_code(placing.layout, tuple(methods), checked)
        self._packer = _packer(placing.layout)
        self._slots = (ctypes.c_int64 * len(placing.values))()
        self.address = ctypes.addressof(self._slots)
        self._packer.pack_into(self._slots, 0, *placing.values)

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
        arrays = [_memory_of(array) for array in self._arrays if array.flags.writeable]
        put_back = snapshot([memoryview(self._slots).cast("B"), *arrays], self._generators)

        def restore() -> None:
            self._release()
            put_back()

        return restore

    def changing_memory(
        self, owners: Iterable[object] | None = None
    ) -> list[tuple[str, memoryview]] | None:
        """The fields of all the objects within, or of these. Numbers side by side count as one.

        None if some lie at no fixed place, as a generator's state or a reassigned array does.
        """
        slots = memoryview(self._slots).cast("B")
        fields: list[tuple[str, memoryview]] = []
        wanted = None if owners is None else set(map(id, owners))
        start = end = 0  # of the latest numbers
        for (owner_id, name), (owner, kind, at) in self._places.items():
            if wanted is not None and owner_id not in wanted:
                continue
            if kind.reassigned or kind.name == "generator":
                return None
            if kind.name != "array":
                if at == end:
                    name = f"{fields.pop()[0]} {name}"
                else:
                    start = at
                end = at + len(kind.codes)
                fields.append((name, slots[8 * start : 8 * end]))
            elif kind.writable and (array := getattr(owner, name)).size:
                fields.append((name, _memory_of(array)))
        return fields

    def _release(self) -> None:
        for _, kind, at in self._places.values():
            if kind.reassigned and self._slots[at + 1]:
                from arena.native.compiler.runtime import release_array

                release_array(self._slots[at + 1])
                self._slots[at + 1] = 0

    def __del__(self) -> None:
        if hasattr(self, "_slots") and not sys.is_finalizing():
            self._release()


def _memory_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data
