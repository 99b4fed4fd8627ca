"""Watches what players read: files, folders, modules and environment variables.

Python's audit events show most of it. Looking at `os.environ`, or at whether a file exists, raises
none, so those are wrapped for as long as a watch lasts.
"""

import contextlib
import functools
import importlib.util
import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, Self

from arena.native import cache
from arena.native.marks import natively
from arena.native.parts import is_installed, is_library
from arena.players import origins, reads
from arena.players.reads import Reads

VERSIONED = ("numpy", "numba", "scipy")
_PYTHONS_FOLDER = f"{Path(os.__file__).parent}{os.sep}"
_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")
_STARTS_A_PROCESS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork")
# What these read is about the code, not for it. Compiling has a cache with its own keys.
_BOOKKEEPERS = ("linecache", "importlib.metadata", "subprocess", "tempfile", "arena.native.cache")
_watchers: list["ReadWatcher"] = []
_noting = threading.local()
_RealEnvironment = type(os.environ)
_LOOKS = [(os, name, getattr(os, name)) for name in ("stat", "access")]
_LOOKS += [(os.path, name, getattr(os.path, name)) for name in ("exists", "isfile", "isdir")]


class ReadWatcher:
    """A context in which `reads` fills up. `report` hears of each new read at once."""

    def __init__(self, report: Callable[[Reads], None] = lambda reads: None) -> None:
        self.reads: Reads = {}
        self._written: set[Path] = {cache.folder().absolute()}  # files, and folders that it made
        self.is_loading = False  # while true, imports count though no player is running yet
        self._report, self._home = report, Path.cwd()
        self._environment = dict(os.environ)  # what a player itself sets is no input

    def __enter__(self) -> Self:
        _add_audit_hook()
        _watchers.append(self)
        os.environ.__class__ = _WatchedEnvironment
        for module, name, look in _LOOKS:
            setattr(module, name, _observed(look))
        return self

    def __exit__(self, *_: object) -> None:
        _watchers.remove(self)
        if not _watchers:
            os.environ.__class__ = _RealEnvironment
            for module, name, look in _LOOKS:
                setattr(module, name, look)

    def note(self, kind: str, name: str = "") -> None:
        if (read := f"{kind}:{name}") not in self.reads:
            self._set(read, reads.present_value(read, self._environment))

    def note_path(self, kind: str, path: str) -> None:
        absolute = os.path.abspath(path)  # noqa: PTH100
        is_own = not self._written.isdisjoint((Path(absolute), *Path(absolute).parents))
        if not (is_own or absolute.startswith(_SYSTEM_FOLDERS)):
            for name in self._names(path):
                if (read := f"{kind}:{name}") not in self.reads:
                    self._set(read, reads.present_value(f"{kind}:{absolute}"))

    def note_source(self, file: str) -> None:
        """An imported file is named from the import path, so that another machine can find it."""
        for folder in sorted(map(Path, map(os.path.abspath, sys.path)), reverse=True):
            if Path(file).is_relative_to(folder):
                name = Path(file).relative_to(folder)
                if Path(reads.find_source(str(name)) or "") == Path(file):
                    self.note(reads.SOURCE, name.as_posix())
                    return
        self.note_path(reads.FILE, file)

    def note_write(self, path: str) -> None:
        self.note_path(reads.WRITTEN, path)
        self._written.add(Path(os.path.abspath(path)))  # noqa: PTH100

    def _names(self, path: str) -> list[str]:
        """A path within the working folder counts from there too, in case that is copied."""
        absolute = Path(os.path.abspath(path))  # noqa: PTH100
        names = [str(absolute)] if Path(path).is_absolute() else []
        if not names or absolute.is_relative_to(self._home):
            with contextlib.suppress(ValueError):  # it is on another drive
                names.append(os.path.relpath(absolute, self._home))
        return names or [str(absolute)]

    def _set(self, read: str, value: str) -> None:
        self.reads[read] = value
        self._report({read: value})


def named_files(code: CodeType) -> Iterator[str]:
    """The files that the code's text names, here or beside its own file."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from named_files(constant)
        elif isinstance(constant, str) and constant:
            beside = os.path.join(os.path.dirname(code.co_filename), constant)  # noqa: PTH118, PTH120
            yield from filter(os.path.isfile, (constant, beside))


class _Caller:
    """Who is behind a read, from the stack."""

    def __init__(self, frame: FrameType) -> None:
        self.is_player = threading.current_thread() is not threading.main_thread()
        self.is_bookkeeping = self.is_library_loading = False
        self.is_import = frame.f_code.co_filename.startswith("<frozen importlib")
        has_met_player = False
        for outer in origins.frames_from(frame):
            module = str(outer.f_globals.get("__name__"))
            if origins.is_players_frame(outer):
                has_met_player = True
                if origins.package_of(module) != origins.BUILT_IN:
                    self.is_player = True
                    break
            elif not has_met_player:
                is_top_level = outer.f_code.co_name == "<module>"
                self.is_library_loading |= is_top_level and module != "__main__"
                self.is_bookkeeping |= module.startswith(_BOOKKEEPERS)

    @property
    def reads_data(self) -> bool:
        """A library that looks at the machine as it loads is not reading a player's data."""
        return self.is_player and not (
            self.is_bookkeeping or self.is_library_loading or self.is_import
        )


def _observe(handle: Callable[..., None], *arguments: object) -> None:
    """Call a handler for each watcher. What the handlers themselves read is not observed."""
    if not _watchers or getattr(_noting, "is_busy", False):
        return
    _noting.is_busy = True
    try:
        caller = _Caller(sys._getframe(2))
        for watcher in _watchers:
            handle(watcher, caller, *arguments)
    finally:
        _noting.is_busy = False


def _as_text(path: object) -> str:
    """Empty for a descriptor, whose file was seen when it was opened."""
    text = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    return "" if "\0" in text else text


def _opened(watcher: ReadWatcher, caller: _Caller, path: object, _mode: object, flags: int) -> None:
    if not (file := _as_text(path)):
        return
    only_writes = flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)
    if caller.is_import and not only_writes:
        _loaded(watcher, caller, file)
        return
    if caller.reads_data and not only_writes:
        watcher.note_path(reads.FILE, file)
    if only_writes or flags & os.O_RDWR:
        _wrote(watcher, caller, file)


def _wrote(watcher: ReadWatcher, caller: _Caller, path: object) -> None:
    """Note a file or a new folder as the player's own. An old folder may hold its inputs."""
    name = _as_text(path)
    if caller.is_player and not caller.is_import and name and not Path(name).is_dir():
        watcher.note_write(name)


def _loaded(watcher: ReadWatcher, caller: _Caller, file: str) -> None:
    if not (caller.is_player or watcher.is_loading):
        return
    if Path(file).parent.name != "__pycache__":
        watcher.note_source(file)
        return
    source = importlib.util.source_from_cache(file)
    watcher.note_source(source)
    # Python trusts bytecode if its source has the same size, and the same time to the second.
    if Path(source).stat().st_mtime_ns > Path(file).stat().st_mtime_ns:
        raise FileNotFoundError(file)


def _imported(
    watcher: ReadWatcher, caller: _Caller, module: str, file: str | None, *_: object
) -> None:
    if not (caller.is_player or watcher.is_loading) or caller.is_library_loading:
        return
    if file and not origins.is_library_file(file):  # an extension that the user builds
        watcher.note_source(file)
    if "." not in module and not caller.is_bookkeeping and importlib.util.find_spec(module) is None:
        watcher.note(reads.MODULE, module)  # one that is found counts by its source


def _looked_at(watcher: ReadWatcher, caller: _Caller, kind: str, path: object) -> None:
    if caller.reads_data and (name := _as_text("." if path is None else path)):
        watcher.note_path(kind, name)


def _asked(watcher: ReadWatcher, caller: _Caller, kind: str, name: str = "") -> None:
    if caller.reads_data:
        watcher.note(kind, name)


def _reached_out(watcher: ReadWatcher, caller: _Caller) -> None:
    if caller.is_player and not caller.is_library_loading:
        watcher.note(reads.PROCESS)


@functools.cache
def _versioned_folders() -> tuple[str, ...]:
    specs = map(importlib.util.find_spec, (*VERSIONED, "llvmlite", "arena", origins.BUILT_IN))
    return tuple(f"{Path(spec.origin).parent}{os.sep}" for spec in specs if spec and spec.origin)


def _is_versioned(path: object) -> bool:
    """Whether it is a file of Python, or of a package whose version every stored game has."""
    if not isinstance(path, str):
        return False
    is_pythons = path.startswith(_PYTHONS_FOLDER) and not is_installed(path)
    return is_pythons or path.startswith(_versioned_folders())


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _watchers:
        return
    if event == "open":
        if not _is_versioned(arguments[0]):
            _observe(_opened, *arguments)
    elif event == "import":
        if not is_library(arguments[0]):
            _observe(_imported, *arguments)
    elif event in ("os.listdir", "os.scandir"):
        _observe(_looked_at, reads.LISTING, arguments[0])
    elif event in ("os.mkdir", "os.remove", "os.rename"):
        _observe(_wrote, arguments[1 if event == "os.rename" else 0])
    elif event == "sqlite3.connect":
        file = _as_text(arguments[0]).removeprefix("file:").partition("?")[0]
        _observe(_looked_at, reads.FILE, file)
    elif event == "ctypes.dlopen":
        _observe(_looked_at, reads.FILE, arguments[0] or "")
    else:
        _observe(_reached_out)


_EVENTS = frozenset(
    {"open", "import", "os.listdir", "os.scandir", "sqlite3.connect", "ctypes.dlopen"}
    | {*_STARTS_A_PROCESS, "socket.connect", "os.mkdir", "os.remove", "os.rename"}
)


@functools.cache
def _add_audit_hook() -> None:
    _versioned_folders()  # finding them reads files
    sys.addaudithook(_audit)


def _observed(look: Callable[..., object]) -> Callable[..., object]:
    @natively(look)
    @functools.wraps(look)
    def observed(path: object, *arguments: object, **options: object) -> object:
        if options.get("dir_fd") is None and not _is_versioned(path):
            _observe(_looked_at, reads.EXISTENCE, path)
        return look(path, *arguments, **options)

    return observed


class _WatchedEnvironment(_RealEnvironment):  # type: ignore[misc, valid-type]
    def __getitem__(self, name: str) -> str:
        if isinstance(name, str):
            _observe(_asked, reads.VARIABLE, name.upper() if os.name == "nt" else name)
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        _observe(_asked, reads.ENVIRONMENT)
        return super().__iter__()
