"""Finds the code and constants that a class reaches, so that an edit to any of them is noticed."""

import dis
import functools
import hashlib
import inspect
import itertools
import sys
from collections.abc import Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import attrs
import numpy as np

LIBRARIES = frozenset({"numpy", "scipy", "numba", "attr", "attrs", *sys.stdlib_module_names})
_CONSTANTS = (type(None), bool, int, float, complex, str, bytes, range, np.generic, PurePath)


def is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in LIBRARIES


def source_of(value: Any) -> Any:
    """The Python function that stands behind `value` in native code, or else `value` itself."""
    if type(value).__module__.startswith("numba."):
        return getattr(value, "py_func", value)
    return vars(value).get("_arena_stand_in", value) if isinstance(value, FunctionType) else value


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def names_in(function: FunctionType) -> list[str]:
    """Every global and attribute name that the function mentions."""
    return sorted({name for code in _codes(function.__code__) for name in code.co_names})


@functools.cache
def _assigned_attributes(code: CodeType) -> frozenset[str]:
    steps = list(dis.get_instructions(code))
    # `self.totals += x` ends in SWAP, STORE_ATTR, and leaves the field on the same array.
    return frozenset(
        step.argval
        for before, step in itertools.pairwise(steps)
        if step.opname == "STORE_ATTR" and before.opname != "SWAP"
    )


@attrs.define(eq=False)
class Reach:
    """What can be reached from some attributes of a class."""

    names: set[str] = attrs.Factory(set)
    assigned: set[str] = attrs.Factory(set)
    digest: str = ""
    places: list[tuple[str, int, bytes]] = attrs.Factory(list)  # errors quote these lines
    _hasher: Any = attrs.Factory(hashlib.sha256)
    _seen: dict[int, Any] = attrs.Factory(dict)
    _pending: list[Any] = attrs.Factory(list)
    _bindings: list[tuple[Any, str, Any]] = attrs.Factory(list)
    _mutable: bool = False

    @classmethod
    def of(cls, owner: type, names: frozenset[str], also: Any = None) -> "Reach":
        """Follow the named attributes of `owner`, and every attribute that their code names."""
        reach = cls(names=set(names), pending=[also])
        followed: set[str] = set()
        while fresh := sorted(reach.names - followed):
            followed.update(fresh)
            for name in fresh:
                home = next((base for base in owner.__mro__ if name in vars(base)), None)
                if home is not None and not is_library(home.__module__):
                    reach._follow(vars(home), name)
            while reach._pending:
                reach._visit(reach._pending.pop())
        reach.digest = reach._hasher.hexdigest()
        return reach

    @functools.cached_property
    def frozen_names(self) -> frozenset[str]:
        return frozenset(self.names)

    @functools.cached_property
    def digest_with_lines(self) -> str:
        return hashlib.sha256(f"{self.digest}{self.places}".encode()).hexdigest()

    def is_current(self) -> bool:
        """False once something reached was rebound, as in a notebook, or may have changed."""
        return not self._mutable and all(
            space.get(name) is value for space, name, value in self._bindings
        )

    def _note(self, *facts: Any) -> None:
        self._hasher.update(repr(facts).encode())

    def _follow(self, space: Any, name: str) -> None:
        if name in space:
            self._bindings.append((space, name, space[name]))
            self._note(name)
            self._pending.append(space[name])

    def _visit(self, value: Any) -> None:
        if isinstance(value, _CONSTANTS):
            return self._note(value)
        if id(value) in self._seen:
            return self._note("again", self._seen[id(value)][0])
        if not isinstance(
            value, tuple | frozenset | CodeType
        ):  # whether these are shared is chance
            self._seen[id(value)] = len(self._seen), value
        value = source_of(value)
        if isinstance(value, FunctionType) and not is_library(value.__globals__.get("__name__")):
            return self._visit_function(value)
        self._mutable |= isinstance(value, np.ndarray | list | dict | set)
        parts = self._parts(value)
        named = isinstance(value, ModuleType) or callable(value)
        self._note(type(value).__name__, named and getattr(value, "__name__", ""), len(parts))
        return self._pending.extend(parts)

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, np.ndarray):
            return [value.dtype.str, value.shape, value.tobytes()]
        if isinstance(value, tuple | list):
            return list(value)
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, dict):
            return list(value.items())
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, attrs.Factory):  # type: ignore[arg-type]
            return [value.factory]
        if isinstance(value, type) and issubclass(value, BaseException):
            return [value.__module__]  # native code refers to it by name
        if isinstance(value, type):
            homes = [base for base in value.__mro__ if not is_library(base.__module__)]
            members = [item for home in homes for item in vars(home).items()]
            return [item for item in members if item[0] == "__init__" or item[0][:2] != "__"]
        if isinstance(value, ModuleType):
            return []
        if callable(value) or isinstance(value, classmethod):
            return [value.__wrapped__] if hasattr(value, "__wrapped__") else []
        if attrs.has(type(value)) and not is_library(type(value).__module__):
            return [type(value), attrs.astuple(value, recurse=False)]
        if isinstance(value, SimpleNamespace) or not is_library(type(value).__module__):
            return [type(value), getattr(value, "__dict__", None)]
        return []

    def _visit_function(self, function: FunctionType) -> None:
        code, names = function.__code__, names_in(function)
        self.names.update(names)
        self.places.append(
            (PurePath(code.co_filename).name, code.co_firstlineno, code.co_linetable)
        )
        self.assigned.update(*map(_assigned_attributes, _codes(code)))
        self._note(hasattr(function, "_arena_vectorised"))
        self._pending += [code, function.__defaults__]
        self._pending += [tuple((function.__kwdefaults__ or {}).items())]
        cells = [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
        self._mutable |= any(not isinstance(cell, type) for cell in cells)
        self._pending += cells
        spaces = [function.__globals__]
        modules = [*cells, *(function.__globals__.get(name) for name in names)]
        for module in modules:  # grows as `package.module.helper` is followed
            own = inspect.ismodule(module) and not is_library(module.__name__)
            if own and not any(vars(module) is space for space in spaces):
                spaces.append(vars(module))
                modules += [vars(module).get(name) for name in names]
        for space in spaces:
            for name in names:
                self._follow(space, name)


def _is_filled(cell: Any) -> bool:
    try:
        return cell.cell_contents is not cell
    except ValueError:
        return False


_known: dict[tuple[type, frozenset[str]], Reach] = {}


def reach(owner: type, names: frozenset[str]) -> Reach:
    known = _known.get((owner, names))
    if known is None or not (owner.__module__.startswith("arena.") or known.is_current()):
        known = _known[owner, names] = Reach.of(owner, names)
    return known
