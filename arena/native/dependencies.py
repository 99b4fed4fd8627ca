"""Finds the code and constants that a class uses, so that an edit to any of them is noticed."""

import dis
import functools
import hashlib
import inspect
import itertools
import operator
import sys
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

from arena.native.parts import SLOTS, closure_of, is_behaviour, is_installed, is_library, parts_of

_CONSTANTS = (type(None), bool, int, float, complex, str, bytes, range, np.generic, PurePath)

# What these hold cannot change, or is followed name by name.
_UNCHANGING = (tuple, frozenset, CodeType, property, type, ModuleType, np.dtype, *SLOTS)
_UNBOUND = object()


def source_of(value: Any) -> Any:
    """The Python function that stands behind `value` in native code, or else `value` itself."""
    if str(type(value).__module__).startswith("numba."):
        return getattr(value, "py_func", value)
    return vars(value).get("_arena_stand_in", value) if isinstance(value, FunctionType) else value


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def names_in(function: FunctionType) -> list[str]:
    """Every global and attribute name that the function mentions."""
    return sorted({name for code in codes_in(function.__code__) for name in code.co_names})


@functools.cache
def _stores(code: CodeType) -> list[tuple[str, bool]]:
    """Each attribute that the code sets, and whether it does so in place."""
    if dis.opmap["STORE_ATTR"] not in code.co_code[::2]:  # far quicker than `dis`
        return []
    # `self.totals += x` ends in SWAP, STORE_ATTR, and leaves the field on the same array.
    return [
        (step.argval, before.opname == "SWAP")
        for before, step in itertools.pairwise(dis.get_instructions(code))
        if step.opname == "STORE_ATTR"
    ]


def _read_names(code: CodeType) -> Iterator[str]:
    """The names that it mentions, but for `x` in `len(self.x)`, `self.x.size` or `self.x.shape`."""
    steps = list(dis.get_instructions(code))
    for at, (step, after) in enumerate(itertools.pairwise(steps)):
        caller = steps[max(at - 2, 0)]
        is_in_len = (caller.opname, caller.argval) == ("LOAD_GLOBAL", "len")
        is_length = is_in_len and after.opname in ("PRECALL", "CALL")
        is_size = after.opname == "LOAD_ATTR" and after.argval in ("size", "shape")
        if step.opcode in dis.hasname and not (is_length or is_size):
            yield step.argval


def _global_arrays(function: FunctionType, names: list[str]) -> list[np.ndarray]:
    """Those that it loads. Any of the `names` may be only an attribute's."""
    held = {name: found for name in names if (found := _arrays_in(function.__globals__.get(name)))}
    codes = codes_in(function.__code__) if held else ()
    steps = itertools.chain.from_iterable(map(dis.get_instructions, codes))
    loaded = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    return [array for name in held.keys() & loaded for array in held[name]]


def _arrays_in(value: Any) -> list[np.ndarray]:
    if isinstance(value, tuple):
        return [array for item in value for array in _arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


@attrs.define(eq=False)
class Dependencies:
    """The code and constants that some attributes of a class depend on."""

    names: frozenset[str]
    digest: str = ""
    places: list[tuple[str, int, bytes]] = attrs.Factory(list)  # errors quote these lines
    arrays: list[np.ndarray] = attrs.Factory(list)  # native code has a copy of each
    _codes: list[CodeType] = attrs.Factory(list)
    _hasher: "hashlib._Hash" = attrs.Factory(hashlib.sha256)
    _seen: dict[int, tuple[int, Any]] = attrs.Factory(dict)
    _pending: list[Any] = attrs.Factory(list)
    _bindings: list[tuple[Mapping, str, Any]] = attrs.Factory(list)
    _unbound: dict[int, tuple[Mapping, set[str]]] = attrs.Factory(dict)  # names that a space lacks
    _contents: list[tuple[type | FunctionType, list[Any]]] = attrs.Factory(list)
    _mutable: bool = False
    _own_packages: frozenset[str] | None = None

    @classmethod
    def of(
        cls, owner: type, names: frozenset[str], also: Any = None, deep: bool = True
    ) -> "Dependencies":
        """Follow the named attributes of `owner`, and every attribute that their code names.

        Unless `deep`, another installed package, such as pandas, counts by its version alone.
        """
        own = {"arena", *(base.__module__.partition(".")[0] for base in owner.__mro__)}
        found = cls(names, pending=[also], own_packages=None if deep else frozenset(own))
        found._contents.append((owner, _contents(owner)))
        followed: set[str] = set()
        while (fresh := sorted(found.names - followed)) or found._pending:
            followed.update(fresh)
            for name in fresh:
                home = next((base for base in owner.__mro__ if name in vars(base)), None)
                if home is not None and not is_library(home.__module__):
                    found._follow(vars(home), name)
            while found._pending:
                found._visit(found._pending.pop())
        found.digest = found._hasher.hexdigest()
        return found

    @functools.cached_property
    def changed(self) -> set[str]:
        """The attributes that the code sets."""
        return {name for code in self._codes for name, _ in _stores(code)}

    @functools.cached_property
    def assigned(self) -> set[str]:
        """Those that it sets otherwise than by an operator such as `+=`."""
        return {name for code in self._codes for name, in_place in _stores(code) if not in_place}

    @functools.cached_property
    def read(self) -> set[str]:
        """The names of which the code asks more than a size."""
        return {name for code in self._codes for name in _read_names(code)}

    @functools.cached_property
    def digest_with_lines(self) -> str:
        return hashlib.sha256(f"{self.digest}{self.places}".encode()).hexdigest()

    def is_current(self) -> bool:
        """False once a dependency was rebound, as in a notebook, or may have changed."""
        return (
            not self._mutable
            and all(space.get(name, _UNBOUND) is value for space, name, value in self._bindings)
            and all(space.keys().isdisjoint(names) for space, names in self._unbound.values())
            and all(_are_same(_contents(holder), before) for holder, before in self._contents)
        )

    def _note(self, *facts: Any) -> None:
        self._hasher.update(repr(facts).encode())

    def _follow(self, space: Mapping, name: str) -> None:
        if name not in space:
            self._unbound.setdefault(id(space), (space, set()))[1].add(name)
        else:
            self._bindings.append((space, name, space[name]))
            self._note(name)
            self._pending.append(space[name])

    def _visit(self, value: Any) -> None:
        if isinstance(value, _CONSTANTS):
            return self._note(value)
        if id(value) in self._seen:
            return self._note("again", self._seen[id(value)][0])
        if not isinstance(value, tuple | frozenset | CodeType):  # these are shared by chance
            self._seen[id(value)] = len(self._seen), value
        value = source_of(value)
        if isinstance(value, type | FunctionType) and (version := self._foreign(value.__module__)):
            return self._note(str(value.__module__), value.__qualname__, version)
        if isinstance(value, FunctionType) and not is_library(value.__globals__.get("__name__")):
            return self._visit_function(value)
        if isinstance(value, type):
            self._contents.append((value, _contents(value)))
        self._mutable |= not (isinstance(value, _UNCHANGING) or _is_library_function(value))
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
        return str(about.get("__version__", "")) if is_installed(about.get("__file__")) else ""

    def _visit_function(self, function: FunctionType) -> None:
        code, names = function.__code__, names_in(function)
        self.names |= frozenset(names)
        file = PurePath(code.co_filename).name
        self.places.append((file, code.co_firstlineno, code.co_linetable))
        self._codes += codes_in(code)
        self._note(hasattr(function, "_arena_vectorised"))
        self._pending += [code, function.__defaults__, tuple(vars(function).items())]
        self._contents.append((function, _contents(function)))
        self._pending += [tuple((function.__kwdefaults__ or {}).items())]
        cells = closure_of(function)
        self._mutable |= any(not isinstance(cell, type) for cell in cells)
        self._pending += cells
        spaces = [function.__globals__]
        modules = [*cells, *(function.__globals__.get(name) for name in names)]
        if "globals" in names:
            names = sorted(name for name in function.__globals__ if not name.startswith("__"))
        for module in modules:  # grows as `package.module.helper` is followed
            own = inspect.ismodule(module) and not is_library(module.__name__)
            if own and not any(vars(module) is space for space in spaces):
                spaces.append(vars(module))
                modules += [vars(module).get(name) for name in names]
        held = [space.get(name) for space in spaces[1:] for name in names]
        self.arrays += _global_arrays(function, names)
        self.arrays += _arrays_in((*held, *cells, function.__defaults__))
        for space in spaces:
            for name in names:
                self._follow(space, name)


def _contents(holder: type | FunctionType) -> list[Any]:
    if isinstance(holder, type):
        contents: list[Any] = []
        for members in map(vars, holder.__mro__[:-1]):
            contents += *members, *members.values()
        return contents
    named = (holder.__kwdefaults__ or {}) | vars(holder)
    return [holder.__code__, holder.__defaults__, *named.values()]


def _are_same(these: list[Any], those: list[Any]) -> bool:
    return len(these) == len(those) and all(map(operator.is_, these, those))


def _is_library_function(value: Any) -> bool:
    is_ufunc = isinstance(value, np.ufunc)
    return is_ufunc or (callable(value) and is_library(getattr(value, "__module__", None)))


def _is_users(value: Any) -> bool:
    if not isinstance(value, ModuleType) or is_library(value.__name__):
        return False
    is_arenas = value.__name__.partition(".")[0] == "arena"
    return not (is_arenas or is_installed(vars(value).get("__file__")))


_known: dict[tuple[type, frozenset[str]], Dependencies] = {}


def dependencies_of(owner: type, names: frozenset[str]) -> Dependencies:
    known = _known.get((owner, names))
    if known is None or not (owner.__module__.startswith("arena.") or known.is_current()):
        known = _known[owner, names] = Dependencies.of(owner, names)
    return known
