"""Results go to standard output; progress and notes go to standard error."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, TextIO

results: TextIO = sys.stdout


def show(text: str) -> None:
    print(text, file=results, flush=True)


def show_json(value: Any) -> None:
    from arena.report.exports import to_json

    show(to_json(value))


def note(text: str) -> None:
    print(text, file=sys.stderr)


@contextlib.contextmanager
def compiling_shown() -> Iterator[None]:
    from arena.native import cache

    @contextlib.contextmanager
    def announce(subject: str) -> Iterator[None]:
        note(f"Compiling {subject}, once.")
        yield

    before, cache.while_compiling = cache.while_compiling, announce
    try:
        yield
    finally:
        cache.while_compiling = before
