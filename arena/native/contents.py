"""The numbers and arrays that native objects hold, as bytes that can be put back."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arena.native.objects import NativeObject
from arena.native.traced import TracedObject


class Field(NamedTuple):
    name: str
    memory: memoryview


def fields_of(
    native: NativeObject | TracedObject, owners: Iterable[object] | None = None
) -> list[Field] | None:
    """Those that can change, of all the objects within, or of these.

    None if some lie at no fixed place, as a generator's state or a reassigned array does.
    """
    if isinstance(native, NativeObject):
        memories = native.changing_memory(owners)
    else:
        assert owners is None
        memories = None if native.generators else native.changing_memory()
    return None if memories is None else list(map(Field._make, memories))


class Contents:
    """Reads and writes some fields all at once."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.views = [field.memory for field in fields]
        self.layout = [(field.name, len(field.memory)) for field in fields]
        ends = itertools.accumulate(map(len, self.views), initial=0)
        self._parts = list(
            zip(self.views, itertools.starmap(slice, itertools.pairwise(ends)), strict=True)
        )
        self.size = sum(map(len, self.views))

    def read(self) -> bytes:
        return b"".join(self.views)

    def write(self, data: bytes) -> None:
        for view, part in self._parts:
            view[:] = data[part]
