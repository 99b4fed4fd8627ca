"""What differs between POSIX and Windows in shells, streams and the names of files."""

import errno
import io
import os
import re
import shlex
import sys
from collections.abc import Sequence

IS_WINDOWS = sys.platform == "win32"

_PLAIN_WORD = re.compile(r"(--)?[\w./][\w./:=+-]*")
# What cmd or PowerShell would act on even inside double quotes, and what looks like an escape.
_UNQUOTABLE = re.compile(r'["“”„`\x00-\x1f]|[$%!](?![ )]|\Z)|(?<=--)%|\\\Z|\{(?=U\+)')
_ESCAPE = re.compile(r"\{U\+([0-9A-F]{4})\}")
_NOT_IN_A_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


def quote(word: str) -> str:
    """One argument of `arena`, written so that this system's shell hands it over as it is."""
    return quote_for_windows(word) if IS_WINDOWS else shlex.quote(word)


def quote_for_windows(word: str) -> str:
    """For cmd and PowerShell alike.

    They share no way to escape a character, so such a one is written as in {U+0024}.
    """
    if _PLAIN_WORD.fullmatch(word):
        return word
    escaped = _UNQUOTABLE.sub(lambda found: f"{{U+{ord(found[0]):04X}}}", word)
    return f'"{escaped}"'


def unescaped(word: str) -> str:
    """An argument that `quote_for_windows` wrote, as it was."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), word)


def command_arguments(given: Sequence[str] | None = None) -> Sequence[str]:
    """Those of this process unless others are given, as they were before `quote`."""
    words = sys.argv[1:] if given is None else given
    return [*map(unescaped, words)] if IS_WINDOWS else words


def prepare_streams() -> None:
    """Write UTF-8 to pipes and files, unless PYTHONIOENCODING says otherwise.

    A terminal keeps its own encoding, and gets an escape for each character that it lacks.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            keeps_encoding = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            encoding = stream.encoding if keeps_encoding else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def is_closed_pipe(error: OSError) -> bool:
    """Whether a write failed because its reader has gone."""
    return isinstance(error, BrokenPipeError) or (IS_WINDOWS and error.errno == errno.EINVAL)


def as_file_name(text: str) -> str:
    """The text itself, but for what this system allows in no file's name."""
    if not IS_WINDOWS:
        return text
    name = _NOT_IN_A_NAME.sub("_", text)
    return f"_{name}" if _DEVICE.fullmatch(name) else name
