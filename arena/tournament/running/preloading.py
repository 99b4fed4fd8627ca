"""Lets workers import SciPy for a plugin while their parent does, since that takes a long time.

No other library is imported ahead, because a run has to see what any other reads as it loads.
"""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena.errors import BadInput
from arena.native.parts import is_library
from arena.players.origins import package_of
from arena.players.sources import PluginFile

Import = tuple[str, tuple[str, ...]]  # a module, and the names that are taken from it


def scipy_imports(plugins: Sequence[str | Path]) -> list[Import]:
    """There are none for several files, since one may set SciPy up in its own way."""
    if len(plugins) == 1 and Path(plugins[0]).is_file():  # a pipe could be read only once
        with contextlib.suppress(BadInput, SyntaxError, ValueError):  # loading it will say why
            opening = _opening_imports(ast.parse(PluginFile.read(plugins[0]).source))
            return [one for one in opening if package_of(one[0]) == "scipy"]
    return []


def _opening_imports(module: ast.Module) -> Iterator[Import]:
    """Those that come before any code of the user's own."""
    for statement in module.body:
        match statement:
            case ast.Expr(value=ast.Constant()):
                continue
            case ast.Import(names=names):
                imports: list[Import] = [(one.name, ()) for one in names]
            case ast.ImportFrom(module=str(name), names=names, level=0):
                imports = [(name, tuple(one.name for one in names))]
            case _:
                return
        if not all(is_library(name) or package_of(name) == "arena" for name, _ in imports):
            return
        yield from imports


def preload(imports: Sequence[Import]) -> None:
    for module, names in imports:
        with contextlib.suppress(ImportError):
            __import__(module, fromlist=names)
