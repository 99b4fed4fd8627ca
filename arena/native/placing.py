"""Gives each surveyed field its native type and its slots, for code that numba compiles."""

import ctypes
import functools
from collections import defaultdict

import numpy as np

from arena.native.addresses import address_of, have_overlap
from arena.native.declarations import declared_numbers, fault_of, setter_of
from arena.native.dependencies import Dependencies, dependencies_of
from arena.native.layout import FAILURE_SLOTS, READ_ONLY, WRITABLE, Kind, Layout
from arena.native.linked import Linked
from arena.native.marks import CannotCompile
from arena.native.places import quote_use
from arena.native.survey import ARRAY, OBJECT, Field, Survey

_NUMBERS = {name: Kind(name) for name in ("bool", "int", "float", "int?", "float?")}
_NUMBER_NAMES: dict[type, str] = {bool: "bool", int: "int", float: "float"}
_CALL, _GENERATOR = Kind("call"), Kind("generator")


class Placing:
    """`values` fill the slots. `places` are by the id of a field's owner, and its name."""

    def __init__(self, surveyed: Survey, checked: bool) -> None:
        self._surveyed, self._checked = surveyed, checked
        self._fields: dict[int, list[Field]] = defaultdict(list)
        for field in surveyed.fields:
            self._fields[id(field.owner)].append(field)
        self.arrays = [field.value for field in surveyed.fields if field.kind == ARRAY]
        self._overlapping = checked and have_overlap([x for x in self.arrays if x.ndim == 1])
        self.generators: list[np.random.Generator] = []
        self.values: list[int | float | None] = [0] * FAILURE_SLOTS
        self.places: dict[tuple[int, str], tuple[object, Kind, int]] = {}
        self.calls_python = False
        self.layout = self._lay_out(surveyed.target, surveyed.dependencies[id(surveyed.target)])

    def _lay_out(self, owner: object, used: Dependencies) -> Layout:
        cls: type = type(owner)
        is_trusted = not self._checked and cls.__module__.startswith("arena.")
        kinds: list[tuple[str, Kind | Layout]] = []
        for field in self._fields[id(owner)]:
            if not is_trusted and (fault := fault_of(cls, field.name, field.value)):
                raise _refusal(field, used, fault)
            at = len(self.values)
            if kind := self._place(field):
                self.places[id(owner), field.name] = owner, kind, at
            kinds.append((field.name, kind or self._place_object(field, used)))
        # Code that was cached before a field gained a converter must not be found.
        with_setters = [name for name, _ in kinds if setter_of(cls, name)]
        return Layout(cls, f"{used.digest_with_lines}{with_setters}", tuple(kinds))

    def _place_object(self, field: Field, used: Dependencies) -> Layout:
        value, cls = field.value, type(field.value)
        if isinstance(value, Linked):
            self.calls_python |= value.calls_python
            self.values += [slot for method in value.names for slot in value.slots(method)]
            return Layout(Linked, "", tuple((method, _CALL) for method in value.names))
        if field.kind == OBJECT:
            return self._lay_out(value, self._surveyed.dependencies[id(value)])
        if id(value) not in self._surveyed.dependencies:
            takes = "native code takes only numbers, contiguous arrays, a Generator and objects"
            raise _refusal(field, used, f"holds a {cls.__name__}, and {takes}")
        if self._fields[id(value)]:
            raise _refusal(field, used, f"holds a {cls.__name__} that another field holds too")
        return self._lay_out(value, dependencies_of(cls, used.names))

    def _place(self, field: Field) -> Kind | None:
        """Append the slots of a field that is not an object of its own, and return its kind."""
        if field.kind == ARRAY:
            return self._place_array(field.value, field.is_replaced)
        value = field.value.item() if isinstance(field.value, np.generic) else field.value
        declared = declared_numbers(field.cls).get(field.name)
        if number := _NUMBER_NAMES.get(type(value)):
            self.values.append(value)
            if declared == "float" and number != "float":
                return Kind("float", starts_whole=self._checked)
            return _NUMBERS[number]
        if value is None and declared:
            self.values += [0, 0]
            return _NUMBERS[declared + "?"]
        if value is None and not field.is_replaced:
            return Kind("none")
        if isinstance(value, str):
            return Kind("text", value)
        if isinstance(value, np.random.Generator):
            bits = value.bit_generator.ctypes
            self.values.append(bits.state_address)
            for function in (bits.next_uint64, bits.next_uint32, bits.next_double):
                self.values.append(ctypes.c_void_p.from_buffer(function).value)
            self.generators.append(value)
            return _GENERATOR
        return None

    def _place_array(self, array: np.ndarray, is_replaced: bool) -> Kind | None:
        flags = array.flags
        # Native code holds a copy of each global array, in which a write would not show.
        constants = self._surveyed.constants if self._checked else ()
        writable = flags.writeable and not any(np.shares_memory(array, x) for x in constants)
        may_write = flags.writeable if is_replaced else writable  # else the tag decides
        kind = _array_kind(array.dtype, array.ndim, may_write, is_replaced, self._overlapping)
        if kind is None or not flags.c_contiguous:
            return None
        self.values += [address_of(array), 0, *array.shape]
        if is_replaced:
            self.values.append(WRITABLE if writable else READ_ONLY)
        return kind


@functools.cache
def _array_kind(dtype: np.dtype, axes: int, *flags: bool) -> Kind | None:
    is_usable = axes and dtype.kind in "biuf" and dtype.isnative
    return Kind("array", dtype.str, axes, *flags) if is_usable else None


def _refusal(field: Field, used: Dependencies, fault: str) -> CannotCompile:
    place = quote_use(field.cls, field.name, used.names)
    return CannotCompile(f"the field `{field.name}` of {field.cls.__name__} {fault}{place}")
