"""Results go to standard output; progress and notes go to standard error."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from arena import portability

results: TextIO = sys.stdout
forward: Callable[[str, str], None] | None = None  # in a worker, hands text to the command


def show(text: str) -> None:
    if forward:
        forward("show", text)
    else:
        _print(text, results)


def show_json(value: object) -> None:
    from arena.report.exports import to_json

    show(to_json(value))


def note(text: str) -> None:
    if forward:
        forward("note", text)
    else:
        _print(text, sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    with reader_may_leave(stream):
        print(text, file=stream, flush=True)


@contextlib.contextmanager
def reader_may_leave(stream: TextIO) -> Iterator[None]:
    """When `head` has all that it wants, files and the exit status are still due."""
    try:
        yield
    except OSError as error:
        if not portability.is_closed_pipe(error):
            raise
        discard(stream)


def discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    portability.prepare_streams()


def _can_write_in(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def announce_compiling(subject: str) -> None:
    from arena.native import cache

    unkept = f"Set ARENA_CACHE to keep it, since {cache.folder()} cannot be written."
    kept = _can_write_in(cache.folder())
    note(f"Compiling {subject}, once." if kept else f"Compiling {subject}. {unkept}")


@contextlib.contextmanager
def compiling_shown() -> Iterator[None]:
    from arena.native import cache

    @contextlib.contextmanager
    def announce(subject: str) -> Iterator[None]:
        announce_compiling(subject)
        yield

    before, cache.while_compiling = cache.while_compiling, announce
    try:
        yield
    finally:
        cache.while_compiling = before
