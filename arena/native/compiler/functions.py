"""Hands a function to numba together with the helpers that it calls, none of them decorated."""

import inspect
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from numba import types

from arena.native.compiler.pipeline import EnginePipeline, PlayerPipeline
from arena.native.compiler.vectorised.kernels import kernel
from arena.native.dependencies import names_in, source_of
from arena.native.parts import is_library
from arena.native.places import is_engine

_VALUES = (types.Array, types.Number, types.Boolean, types.NoneType, types.Omitted)
_dispatchers: dict[tuple[FunctionType, bool], Callable] = {}


def forget_players() -> None:
    """numba freezes the globals that a function reads, so only arena's own helpers are kept.

    One that was handed an object or a function is not, since it may hold a player's code.
    """
    for key, dispatcher in list(_dispatchers.items()):
        given = (kind for kinds in getattr(dispatcher, "signatures", ()) for kind in kinds)
        takes_values = all(isinstance(kind, _VALUES) for kind in given)
        if not (takes_values and is_engine(key[0].__code__.co_filename)):
            del _dispatchers[key]


def native_function(function: FunctionType, checked: bool) -> Callable:
    """A player's code is checked whoever calls it, and so is all that it calls."""
    checked = checked or not is_engine(function.__code__.co_filename)
    key = function, checked
    if key in _dispatchers:
        return _dispatchers[key]
    if hasattr(function, "_arena_vectorised"):
        return _dispatchers.setdefault(key, kernel(function, checked))
    names, space = names_in(function), dict(function.__globals__)
    cells = tuple(CellType() for _ in function.__closure__ or ())
    copy = FunctionType(function.__code__, space, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    _dispatchers[key] = dispatcher = numba.njit(
        copy,
        pipeline_class=PlayerPipeline if checked else EnginePipeline,
        error_model="numpy",
        boundscheck=checked,
        forceinline=checked,  # so that the reference counts of a player's arrays cancel
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )
    dispatcher.is_arenas = True
    # Filled in only now, so that a function that calls itself finds its own copy.
    for name in space.keys() & names:
        space[name] = _native(space[name], names, checked, {})
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = _native(original.cell_contents, names, checked, {})
    return dispatcher


def _native(value: Any, names: list[str], checked: bool, modules: dict[int, ModuleType]) -> Any:
    value = source_of(value)
    if isinstance(value, FunctionType) and not is_library(value.__globals__.get("__name__")):
        return native_function(value, checked)
    if inspect.ismodule(value) and not is_library(value.__name__):
        if id(value) not in modules:
            copy = modules[id(value)] = ModuleType(value.__name__)
            for name in vars(value).keys() & names:
                setattr(copy, name, _native(vars(value)[name], names, checked, modules))
        return modules[id(value)]
    return value
