"""Runs the part of a command that calls players in a worker, which holds them to the time limit."""

import contextlib
import math
import os
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.cli import output
from arena.errors import BadInput
from arena.workers.launch import Launch, with_import_path
from arena.workers.watch import Limits
from arena.workers.worker import Listener, Worker

if TYPE_CHECKING:
    from arena.workers.child import Parent

_PRINTERS = {"show": output.show, "note": output.note, "compiling": output.announce_compiling}


@contextlib.contextmanager
def started(time_limit: float) -> Iterator[Worker]:
    """A worker that shares the terminal, so that a plugin can stop at a `breakpoint()`."""
    if not 0 < time_limit <= math.inf:
        raise BadInput(f"time_limit must be a positive number of seconds, not {time_limit}")
    launch = Launch(with_import_path(os.environ), Path.cwd(), reads_input=True)
    worker = Worker(Limits(time_limit), launch, __name__)
    with contextlib.closing(worker):
        yield worker
        worker.finish()


def call(
    worker: Worker, function: str, *arguments: object, listener: Listener | None = None
) -> Any:
    """Call "module:function", which only the worker imports. Its `output` is printed here."""

    def listen(kind: str, content: object) -> None:
        if listener:
            listener(kind, content)
        if kind in _PRINTERS:
            _PRINTERS[kind](str(content))

    return worker.call(listen, _forwarding_output, function, *arguments)


def _forwarding_output(parent: "Parent", function: str, *arguments: object) -> object:
    output.forward = parent.send
    return pkgutil.resolve_name(function)(parent, *arguments)
