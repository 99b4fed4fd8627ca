"""Small pieces that messages share."""

import difflib
import functools
import traceback
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).parent
_STANDARD_LIBRARY = Path(difflib.__file__).parent


def fold(name: str) -> str:
    """A name as arena compares it: letter case, `-` and `_` do not matter."""
    return name.strip().lower().replace("-", "").replace("_", "")


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Ask whether the nearest name was meant, or else give the choices."""
    by_fold = {fold(name): name for name in known}
    if near := difflib.get_close_matches(fold(wrong), by_fold, n=1):
        return f"Did you mean {by_fold[near[0]]}?"
    return f"The choices are {', '.join(by_fold.values())}." if by_fold else "There are none."


@functools.cache
def version() -> str:
    from importlib import metadata

    return metadata.version("regret-arena")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_error(error: BaseException) -> str:
    """The exception, and the deepest line that is the user's own."""
    text = "".join(
        [f"{type(error).__name__}: {error}".rstrip(": "), *getattr(error, "__notes__", ())]
    )
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if _PACKAGE not in Path(frame.filename).parents
        and not frame.filename.startswith(("<frozen", "<attrs"))
        and Path(frame.filename).parent != _STANDARD_LIBRARY
        and _STANDARD_LIBRARY / "importlib" not in Path(frame.filename).parents
    ]
    if not frames:
        return text
    own = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f"{text}\n  {Path(own.filename).name}, line {own.lineno}: {own.line}".rstrip(": ")
