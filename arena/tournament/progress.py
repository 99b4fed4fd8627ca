"""One line on standard error that says how far long work has come."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator


class Progress:
    """Silent at first. A terminal's line is redrawn; anything else gets a line now and then."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._started = time.monotonic()
        self._due = self._started + (0.5 if self._is_terminal else 3.0)
        self._drawn = False

    def show(self, share: float, text: str) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + (0.1 if self._is_terminal else 10.0)
        line = f"{share:4.0%}  {now - self._started:.0f} s  {text}"
        if self._is_terminal:
            bar = "#" * round(20 * share)
            print(f"\r[{bar:.<20}] {line}"[:80] + "\x1b[K", end="", file=sys.stderr, flush=True)
            self._drawn = True
        else:
            print(line, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def watching(rounds_played: Callable[[], int], rounds: int) -> Iterator[None]:
    """Show the progress of a game that plays in this thread."""
    progress, over = Progress(), threading.Event()

    def tick() -> None:
        while not over.wait(0.1):
            if played := rounds_played():
                progress.show(played / rounds, f"round {played:,} of {rounds:,}")
        progress.clear()

    ticker = threading.Thread(target=tick)
    ticker.start()
    try:
        yield
    finally:
        over.set()
        ticker.join()
