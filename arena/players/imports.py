"""Gives each plugin file its own copy of the modules that lie beside it.

Two plugins may each have a `helpers.py`. So a plugin's code gets an `__import__` of its own, which
puts that plugin's modules into `sys.modules` and then imports as usual.
"""

import builtins
import contextlib
import functools
import importlib
import importlib.util
import linecache
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from arena.native.marks import natively
from arena.native.parts import is_library
from arena.players.origins import BUILT_IN, is_library_file, package_of

# For each top-level name in `sys.modules` that is some plugin's own, whose it is.
_holders: dict[str, "PrivateImports"] = {}


@functools.lru_cache(maxsize=256)
def compile_source(source: bytes, location: str) -> CodeType:
    """Messages quote the lines that were loaded, even if the file has changed since."""
    text = importlib.util.decode_source(source)
    linecache.cache[location] = (len(text), None, text.splitlines(keepends=True), location)
    return compile(text, location, "exec", dont_inherit=True)


class PrivateImports:
    """`sources` has the code of modules by their file. Any other is read, and added to it."""

    def __init__(self, folder: str, sources: Mapping[str, bytes]) -> None:
        self.sources = dict(sources)
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._folder = folder
        self._added_path: list[str] = []  # what the plugin put on `sys.path` as it loaded
        self._path_before: list[str] | None = None
        self._owned: dict[str, dict[str, ModuleType]] = {}  # by top-level name: those set aside
        self._importlib = self._own_importlib()

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Folders that the plugin adds to `sys.path` stay its own, unless they hold libraries."""
        importlib.invalidate_caches()
        self._path_before = list(sys.path)
        try:
            yield
        finally:
            self._added_path, self._path_before = self._own_path()[:-1], None
            sys.path[:] = [folder for folder in sys.path if folder not in self._added_path]

    def _own_path(self) -> list[str]:
        if self._path_before is None:
            return [*self._added_path, self._folder]
        added = (folder for folder in sys.path if folder not in self._path_before)
        return [
            *(folder for folder in added if not is_library_file(f"{folder}{os.sep}")),
            self._folder,
        ]

    def _owns(self, top: str) -> bool:
        """The standard library and installed packages come before the plugin's folder."""
        if top in self._owned:
            return True
        loaded = getattr(sys.modules.get(top), "__file__", None) or ""
        if is_library(top) or top in ("arena", BUILT_IN, "__main__") or is_library_file(loaded):
            return False
        *added, folder = own_path = self._own_path()
        if _has_module(added, top):
            return True
        others = [path for path in sys.path if path not in own_path]
        if _has_module([path for path in others if is_library_file(f"{path}{os.sep}")], top):
            return False
        # Through `os.stat`, so that a watcher notices a module that appears later.
        if Path(folder, f"{top}.py").is_file() or _has_module([folder], top):
            return True
        is_folder = any(Path(path, top).is_dir() for path in own_path)
        return is_folder and not loaded and not _has_module(others, top)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = package_of((globals or {}).get("__package__") if level else name)
        if is_library(top):
            module = builtins.__import__(name, globals, locals, fromlist, level)
            return self._importlib if module is importlib else module
        with self._in_force(top):
            return builtins.__import__(name, globals, locals, fromlist, level)

    def _own_importlib(self) -> ModuleType:
        """`import_module` does not go through `__import__`."""

        @natively(importlib.import_module)
        def import_module(name: str, package: str | None = None) -> ModuleType:
            with self._in_force(package_of(package if name.startswith(".") else name)):
                return importlib.import_module(name, package)

        module = ModuleType("importlib")
        vars(module).update(
            import_module=import_module, __getattr__=functools.partial(getattr, importlib)
        )
        return module

    @contextlib.contextmanager
    def _in_force(self, top: str) -> Iterator[None]:
        """Have imports of the package `top` find this plugin's own copy.

        Afterwards the copy stays where pickle can find it, unless the user has a module so named.
        """
        if _holders.get(top, self) is not self:
            _holders[top]._set_aside(top)
        if not self._owns(top):
            yield
            return
        users_modules = {}
        if top not in _holders:
            users_modules = _take_out(top)
            sys.modules.update(self._owned.setdefault(top, {}))
            _holders[top] = self
        finder = _Finder(self, top, self._own_path())
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            if users_modules or top not in sys.modules:
                self._set_aside(top)
                sys.modules.update(users_modules)

    def _set_aside(self, top: str) -> None:
        self._owned[top] = _take_out(top)
        _holders.pop(top, None)


def _has_module(folders: list[str], name: str) -> bool:
    """A folder with no `__init__.py` does not count, since any true module comes before it."""
    spec = PathFinder.find_spec(name, folders)
    return spec is not None and spec.origin is not None


def _take_out(top: str) -> dict[str, ModuleType]:
    if top not in sys.modules:
        return {}
    return {name: sys.modules.pop(name) for name in list(sys.modules) if package_of(name) == top}


class _Finder:
    def __init__(self, imports: PrivateImports, top: str, folders: list[str]) -> None:
        self._imports, self._top, self._folders = imports, top, folders

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if package_of(name) != self._top:
            return None
        spec = PathFinder.find_spec(name, path or self._folders)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, self._imports)
        return spec


class _Loader(SourceFileLoader):
    """Always from source: bytecode can outlive an edit that is made within a second."""

    def __init__(self, name: str, path: str, imports: PrivateImports) -> None:
        super().__init__(name, path)
        self._imports = imports

    def exec_module(self, module: ModuleType) -> None:
        sources = self._imports.sources
        if self.path not in sources:
            sources[self.path] = Path(self.path).read_bytes()
        vars(module)["__builtins__"] = self._imports.builtins
        exec(compile_source(sources[self.path], self.path), vars(module))
