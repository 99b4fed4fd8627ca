"""Runs a Python function with stand-ins for all that it can reach, so that nothing escapes a trace.

A function gets globals of its own. They hold numbers, stand-ins and other such functions, and
refuse anything else, such as `print` or `np.random`.
"""

import builtins
import collections
import dis
import functools
import inspect
import itertools
import sys
from collections.abc import Callable, Hashable, Mapping
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, TypeGuard

import numpy as np

from arena.native import in_step, medians
from arena.native.dependencies import codes_in, source_of
from arena.native.indices import each_index
from arena.native.parts import is_library
from arena.native.places import is_engine
from arena.native.roots import repeat_until
from arena.native.tracing import elements, loops, python_functions, special_functions
from arena.native.tracing.branches import every_way
from arena.native.tracing.graph import INT
from arena.native.tracing.numpy_functions import FUNCTIONS
from arena.native.tracing.recording import Line, graph, recording, refuse
from arena.native.tracing.values import Array, Number, lift

CONSTANTS = (type(None), bool, int, float, str, range, slice, np.bool_, np.int64, np.float64)
_LACKING = {
    **dict.fromkeys(("STORE_GLOBAL", "DELETE_GLOBAL"), "it changes a global"),
    **dict.fromkeys(("MATCH_CLASS", "MATCH_SEQUENCE", "MATCH_MAPPING"), "a trace lacks `match`"),
    "IMPORT_NAME": "it imports in a move: import at the top of the file",
    "DELETE_ATTR": "it deletes a field",
    "LOAD_BUILD_CLASS": "it defines a class",
}
_ROOT_FINDERS = ("brentq", "brenth", "bisect", "ridder", "toms748", "newton", "root_scalar")
assert python_functions  # importing it fills `FUNCTIONS`


class StandIn:
    """One that cannot change, or whose changes are all in the recording's state."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return refuse("a trace compares only numbers, arrays and text")

    __hash__ = object.__hash__


class _GlobalList(list[Any]):
    def _change(self, *_: Any, **__: Any) -> Any:
        refuse("it changes a list that is not its own")

    append = extend = insert = pop = remove = clear = reverse = sort = _change
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _change


class _Globals(dict[str, Any]):
    def __init__(self, real: Mapping[str, Any]) -> None:
        self._real = real

    def __missing__(self, name: str) -> Any:
        if name not in self._real and not hasattr(builtins, name):
            raise NameError(f"name {name!r} is not defined")
        value = self._real[name] if name in self._real else getattr(builtins, name)
        return self.setdefault(name, stand_in_for(value, name))


class Namespace(StandIn):
    """A module or a class."""

    def __init__(self, real: ModuleType | type) -> None:
        self._arena_real = real

    def __getattr__(self, name: str) -> Any:
        real = self._arena_real
        if isinstance(real, ModuleType):
            return stand_in_for(getattr(real, name), f"{real.__name__}.{name}")
        return member_of(real, inspect.getattr_static(real, name), name, None)

    def __call__(self, *given: object, **named: object) -> tuple[Any, ...]:
        real = self._arena_real
        if not _is_plain_named_tuple(real):
            refuse(f"it makes a {real.__name__} in a move")
        return real(*given, **named)


def _is_plain_named_tuple(cls: object) -> TypeGuard[Callable[..., tuple[Any, ...]]]:
    """One with methods of its own would run them outside the trace."""
    if not (isinstance(cls, type) and cls.__bases__ == (tuple,) and hasattr(cls, "_fields")):
        return False
    bare = vars(collections.namedtuple("Bare", cls._fields))
    return all(name in bare or name in ("__annotations__", "__orig_bases__") for name in vars(cls))


def member_of(cls: type, member: Any, name: str, instance: object) -> Any:
    """What an attribute of the class gives, on this instance or on none."""
    if isinstance(member, staticmethod):
        return stand_in_for(member.__func__, name)
    if isinstance(member, classmethod) and isinstance(member.__func__, FunctionType):
        return Function(member.__func__, Namespace(cls))
    if isinstance(member, property) and isinstance(member.fget, FunctionType) and instance:
        return Function(member.fget, instance)()
    if isinstance(member, FunctionType) and instance:
        return Function(member, instance)
    return stand_in_for(member, name)


def stand_in_for(value: Any, name: str) -> Any:
    if type(value) in CONSTANTS or isinstance(value, np.dtype):
        return value
    known = recording().stand_ins
    if id(value) not in known:
        known[id(value)] = value, _new_stand_in(value, name)  # which keeps the id in use
    return known[id(value)][1]


def _new_stand_in(value: Any, name: str) -> Any:
    if type(value) in (tuple, list):
        items = (stand_in_for(item, name) for item in value)
        return tuple(items) if type(value) is tuple else _GlobalList(items)
    if type(value) is dict:
        return MappingProxyType({key: stand_in_for(item, name) for key, item in value.items()})
    if type(value) is np.ndarray:
        array = lift(value)
        assert isinstance(array, Array)
        array.is_writable = False
        return array
    if value is super or value is repeat_until:
        return _super if value is super else loops.repeat_until
    if value is each_index:
        return elements.each_index
    if isinstance(value, Hashable) and value in FUNCTIONS:
        return FUNCTIONS[value]
    if isinstance(value, type) and issubclass(value, Exception):
        return value
    if isinstance(value, ModuleType) and not value.__name__.endswith("random"):
        return Namespace(value)
    if isinstance(value, type) and not is_library(value.__module__):
        return Namespace(value)
    if isinstance(source_of(value), FunctionType) and not is_library(value.__module__):
        return Function(value)
    return special_functions.stand_in_for(value) or refuse(_lacks(value, name))


def _lacks(value: object, name: str) -> str:
    name = name.replace("numpy", "np")
    if getattr(value, "__name__", "") in _ROOT_FINDERS:
        return (
            f"a trace lacks `{name}`: use arena.find_root(function, low, high), with no tolerance"
        )
    advice = ": draw from the `rng` that arena gives" if name.endswith("random") else ""
    return f"a trace lacks `{name}`{advice}"


class Function(StandIn):
    """`first` is the instance of a method."""

    def __init__(self, real: FunctionType, *first: object) -> None:
        self._real, self._first = getattr(real, "_arena_traced", None) or source_of(real), first

    def __call__(self, *given: Any, **named: Any) -> Any:
        trace, real = recording(), self._real
        run = functools.partial(_copy_of(real), *self._first, *given, **named)
        outer = trace.is_checked, trace.is_vectorised
        trace.is_checked |= not is_engine(real.__code__.co_filename)
        trace.is_vectorised |= hasattr(real, "_arena_vectorised")
        try:
            # What a list or an iterator has been through cannot be undone for the next way round.
            can_run_again = all(map(_can_run_again, (*given, *named.values())))
            return every_way(run) if can_run_again else run()
        finally:
            trace.is_checked, trace.is_vectorised = outer


FUNCTIONS.update({getattr(np, name): Function(getattr(medians, name)) for name in medians.__all__})
FUNCTIONS[in_step.common_index] = lambda at: Number(graph().add("common", [at.node], (), INT))
FUNCTIONS[in_step.end_turn_unless] = lambda holds: recording().end_block(goes_on=holds.node)


def _can_run_again(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_can_run_again, value))
    if isinstance(value, FunctionType):  # one that the traced code has just made
        return all(_can_run_again(cell.cell_contents) for cell in value.__closure__ or ())
    return not (isinstance(value, list | dict | set) or hasattr(type(value), "__next__"))


def _copy_of(real: FunctionType) -> FunctionType:
    known = recording().stand_ins
    if (key := real.__code__, id(real)) not in known:
        if is_library(real.__globals__.get("__name__")):
            refuse(f"a trace lacks `{real.__qualname__}`")
        if lack := _what_a_trace_lacks(real.__code__):
            refuse(*lack)
        free = zip(real.__code__.co_freevars, real.__closure__ or (), strict=True)
        cells = tuple(CellType(stand_in_for(cell.cell_contents, name)) for name, cell in free)
        defaults = stand_in_for(real.__defaults__, "a default")
        copy = FunctionType(real.__code__, _Globals(real.__globals__), None, defaults, cells)
        copy.__kwdefaults__ = dict(stand_in_for(real.__kwdefaults__ or {}, "a default"))
        known[key] = real, copy
    return known[key][1]


@functools.cache
def _what_a_trace_lacks(function: CodeType) -> tuple[str, Line] | None:
    """The syntax that would act on the stand-ins themselves, or outside the trace."""
    for code in codes_in(function):
        for step, after in itertools.pairwise(dis.get_instructions(code)):
            reason = _LACKING.get(after.opname)
            if step.opname == "PUSH_EXC_INFO" and after.opname != "WITH_EXCEPT_START":
                reason = "a trace lacks `try`"
            if after.opname == "IS_OP" and (step.opname, step.argval) != ("LOAD_CONST", None):
                reason = "a trace has `is` only for None"
            if after.opname == "STORE_DEREF" and after.argval in code.co_freevars:
                reason = "it changes a nonlocal variable"
            if reason:
                number = (after.positions and after.positions.lineno) or code.co_firstlineno
                return reason, Line(code.co_filename, number)
    return None


class _Super(StandIn):
    def __init__(self, cls: type, instance: Any) -> None:
        self._arena_start = cls, instance

    def __getattr__(self, name: str) -> Any:
        cls, instance = self._arena_start
        order = instance._arena_class.__mro__
        home = next(base for base in order[order.index(cls) + 1 :] if name in vars(base))
        return member_of(order[0], vars(home)[name], name, instance)


def _super(cls: Namespace | None = None, instance: object = None) -> Callable[..., Any] | _Super:
    frame = sys._getframe(1)
    cls = cls or frame.f_locals["__class__"]
    instance = instance or frame.f_locals[frame.f_code.co_varnames[0]]
    assert cls and isinstance(cls._arena_real, type)
    return _Super(cls._arena_real, instance)
