"""Machine code on disk, under a name made from everything that went into it.

Loading it needs llvmlite alone, which starts several times sooner than numba.
"""

import contextlib
import functools
import hashlib
import json
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import platformdirs

from arena.locks import locked
from arena.native.layout import Layout
from arena.native.object_code import ObjectCode, host, target_machine
from arena.native.source_code import source_digest

# Entered around each compilation, so that the caller can show progress.
while_compiling: Callable[[str], AbstractContextManager] = contextlib.nullcontext
# Entered around finding any code, compiled or cached, since that is no player's time.
while_loading: Callable[[], AbstractContextManager] = contextlib.nullcontext
_engines: list[object] = []  # the code lives as long as its engine
_loaded: dict[Path, dict[str, int]] = {}
_PATIENCE = 30  # seconds to wait for another process that is compiling the same code


def folder() -> Path:
    return Path(os.environ.get("ARENA_CACHE") or platformdirs.user_cache_path("regret-arena"))


@functools.cache
def _toolchain() -> str:
    import llvmlite
    import numpy as np

    sources = source_digest(Path(__file__).parent, without="compiler")
    return f"{sources}{llvmlite.__version__}{np.__version__}{sys.version}{host()}"


@functools.cache
def _numba_toolchain() -> str:
    """What only the code that numba compiles depends on."""
    from importlib import metadata

    return f"{source_digest(Path(__file__).with_name('compiler'))}{metadata.version('numba')}"


def warm_up() -> None:
    """Do now what the first `machine_code` would have to."""
    _toolchain()


@functools.cache
def machine_code(layout: Layout, methods: tuple[str, ...], checked: bool) -> dict[str, int]:
    """Each method's address. It takes an object's address, and gives 1, or 0 if it raised."""

    def compile_once(path: Path) -> ObjectCode:
        with while_compiling(_subject(layout)), contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):  # going without the lock only costs time
                stack.enter_context(locked(path.with_suffix(".lock"), patience=_PATIENCE))
            if compiled_meanwhile := _read(path):
                return compiled_meanwhile
            from arena.native.compiler.methods import compile_methods

            return _write(path, compile_methods(layout, methods, checked))

    with while_loading():
        description = f"{_numba_toolchain()}{layout.describe()}{methods}{checked}"
    return _find(description, methods, compile_once)


def traced_code(
    digest: str, methods: tuple[str, ...], compile_now: Callable[[], ObjectCode]
) -> dict[str, int]:
    """Each method's address in a trace, which compiles too quickly to need a lock or a note."""
    return _find(digest, methods, lambda path: _write(path, compile_now()))


def _find(
    description: str, methods: tuple[str, ...], make: Callable[[Path], ObjectCode]
) -> dict[str, int]:
    with while_loading():
        key = hashlib.sha256(f"{_toolchain()}{description}".encode())
        path = folder() / f"{key.hexdigest()[:32]}.o"
        if path in _loaded:  # for another copy of the class
            return _loaded[path]
        made = _read(path) or make(path)
        addresses = _load(made, methods)
        if made.portable:
            _loaded[path] = addresses
        return addresses


def _write(path: Path, made: ObjectCode) -> ObjectCode:
    if made.portable:
        header = json.dumps([made.needs_numba, zlib.crc32(made.code)]).encode()
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(header + b"\n" + made.code)
    return made


def _subject(layout: Layout) -> str:
    player = dict(layout.fields).get("player")
    return player.cls.__name__ if isinstance(player, Layout) else "the game loop"


def _read(path: Path) -> ObjectCode | None:
    """The checksum turns a half-written or damaged file into a miss."""
    try:
        header, _, code = path.read_bytes().partition(b"\n")
        needs_numba, checksum = json.loads(header)
    except (OSError, ValueError, TypeError):
        return None
    return ObjectCode(code, needs_numba) if zlib.crc32(code) == checksum else None


def _load(made: ObjectCode, methods: tuple[str, ...]) -> dict[str, int]:
    from llvmlite import binding as llvm

    if made.needs_numba:
        from arena.native.compiler.runtime import load_symbols

        load_symbols()
    engine = llvm.create_mcjit_compiler(empty := llvm.parse_assembly(""), target_machine())
    engine.remove_module(empty)  # or it would be compiled
    engine.add_object_file(llvm.ObjectFileRef.from_data(made.code))
    engine.finalize_object()
    _engines.append(engine)
    return {method: engine.get_function_address(f"arena_{method}") for method in methods}
