"""Finds the code and constants that a class reaches, so that an edit to any of them is noticed."""

import contextlib
import dis
import functools
import hashlib
import importlib.util
import inspect
import itertools
import sys
from collections.abc import Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

from arena.native.parts import is_behaviour, is_installed, is_library, parts_of

_CONSTANTS = (type(None), bool, int, float, complex, str, bytes, range, np.generic, PurePath)


def source_of(value: Any) -> Any:
    """The Python function that stands behind `value` in native code, or else `value` itself."""
    if str(type(value).__module__).startswith("numba."):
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
    _bodies: list[tuple[FunctionType, CodeType, Any]] = attrs.Factory(list)
    _mutable: bool = False
    _own_packages: frozenset[str] | None = None

    @classmethod
    def of(cls, owner: type, names: frozenset[str], also: Any = None, deep: bool = True) -> "Reach":
        """Follow the named attributes of `owner`, and every attribute that their code names.

        Unless `deep`, another installed package, such as pandas, counts by its version alone.
        """
        own = {"arena", *(base.__module__.partition(".")[0] for base in owner.__mro__)}
        reach = cls(names=set(names), pending=[also], own_packages=None if deep else frozenset(own))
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
        return (
            not self._mutable
            and all(space.get(name) is value for space, name, value in self._bindings)
            and all(
                f.__code__ is code and f.__defaults__ is given for f, code, given in self._bodies
            )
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
        if isinstance(value, type | FunctionType) and (version := self._foreign(value.__module__)):
            return self._note(str(value.__module__), value.__qualname__, version)
        if isinstance(value, FunctionType) and not is_library(value.__globals__.get("__name__")):
            return self._visit_function(value)
        self._mutable |= isinstance(value, np.ndarray | list | dict | set)
        parts = parts_of(value)
        if self._own_packages and _is_users(value):  # a plain player can pick from it by any means
            parts = [item for item in vars(value).items() if is_behaviour(*item)]
        named = isinstance(value, ModuleType) or callable(value)
        self._note(type(value).__name__, named and getattr(value, "__name__", ""), len(parts))
        return self._pending.extend(parts)

    def _foreign(self, module: str | None) -> str:
        """The version of the installed package that holds this module, if it is left out."""
        package = sys.modules.get(str(module).partition(".")[0])
        if self._own_packages is None or not package or package.__name__ in self._own_packages:
            return ""
        about = vars(package)
        return str(about.get("__version__", "")) * is_installed(about.get("__file__"))

    def _visit_function(self, function: FunctionType) -> None:
        code, names = function.__code__, names_in(function)
        self.names.update(names)
        self.places.append(
            (PurePath(code.co_filename).name, code.co_firstlineno, code.co_linetable)
        )
        self.assigned.update(*map(_assigned_attributes, _codes(code)))
        self._note(hasattr(function, "_arena_vectorised"))
        self._pending += [code, function.__defaults__, tuple(vars(function).items())]
        self._bodies.append((function, code, function.__defaults__))
        self._pending += [tuple((function.__kwdefaults__ or {}).items())]
        cells = [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
        self._mutable |= any(not isinstance(cell, type) for cell in cells)
        self._pending += cells
        spaces = [function.__globals__]
        modules = [*cells, *(function.__globals__.get(name) for name in names)]
        imported = list(_imported_inside(code))
        self._pending += imported
        modules += imported
        if "globals" in names:
            names = sorted(name for name in function.__globals__ if not name.startswith("__"))
        for module in modules:  # grows as `package.module.helper` is followed
            own = inspect.ismodule(module) and not is_library(module.__name__)
            if own and not any(vars(module) is space for space in spaces):
                spaces.append(vars(module))
                modules += [vars(module).get(name) for name in names]
        for space in spaces:
            for name in names:
                self._follow(space, name)


def _is_users(value: Any) -> bool:
    if not isinstance(value, ModuleType) or is_library(value.__name__):
        return False
    return value.__name__.partition(".")[0] != "arena" and not is_installed(
        vars(value).get("__file__")
    )


def _imported_inside(code: CodeType) -> Iterator[ModuleType]:
    """The user's own modules that a function imports only when it runs."""
    steps = (step for inner in _codes(code) for step in dis.get_instructions(inner))
    package = ""
    for step in (step for step in steps if step.opname in ("IMPORT_NAME", "IMPORT_FROM")):
        package = step.argval if step.opname == "IMPORT_NAME" else package
        name = package if step.opname == "IMPORT_NAME" else f"{package}.{step.argval}"
        with contextlib.suppress(Exception):  # the player will meet that error itself
            spec = None if is_library(name) else importlib.util.find_spec(name.partition(".")[0])
            if spec and spec.name != "arena" and not is_installed(spec.origin):
                importlib.import_module(name)
                yield from (sys.modules[name], sys.modules[spec.name])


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
