"""Boils numba's pages down to one reason and one line of the user's code."""

import re
import traceback

from numba import NumbaError
from numba.core.typing.npydecl import NumpyRulesInplaceArrayOperator

from arena.native.places import quote

_LIBRARY = re.compile(r"[\\/](numba|arena[\\/](native|game))[\\/]")
_PLACE = re.compile(r'File "(.+?)", line (\d+)|During: .* at (.+) \((\d+)\)')
_NOISE = ("Failed in", "During:", "File ", "Internal error at", "Traceback", "- Resolution fail")
_REWORDINGS = {
    r"(?s)setitem\(readonly|(cannot write to a|floats only, not) readonly|Cannot modify readonly": (
        "it writes to an array that is read-only; copy the array first"
    ),
    r"unfit in place": "the result has a dtype or a shape that the array on the left cannot take",
    r"Untyped global name '(\w+)'": r"native code cannot use `\1`",
    r"Unknown attribute '(\w+)' of type Module\(<module '(\S+)'": r"native code lacks `\2.\1`",
    r"Use of unsupported NumPy function '(\S+)'": r"native code lacks `\1`",
    r"Unknown attribute '(\w+)' of type": r"native code lacks `.\1` on this value",
    r"TypingError: ((?:expected a number|a vectorised|a vector is).*)": r"\1",
    r"(?s)No implementation of function.*?>>> (.*?)\n": r"native code has no `\1`",
    r"Cannot capture the non-constant value": (
        "a lambda that uses the method's variables is passed to another function"
    ),
    r"unsupported opcode|Unsupported.*bytecode": "native code lacks this Python syntax",
}


def _context_of_internal(error: Exception) -> str:
    """Where numba stumbles, as it does on `+=` for a read-only array, only its frames know why."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    frames.reverse()  # the innermost first
    workers = [frame.f_locals.get("self") for frame in frames]
    places = (getattr(worker, "loc", None) for worker in workers)
    lines = [f'File "{place.filename}", line {place.line}' for place in places if place]
    for frame, worker in zip(frames, workers, strict=True):
        if function := getattr(frame.f_locals.get("state"), "func_id", None):
            lines.append(f'File "{function.filename}", line {function.firstlineno}')
        if isinstance(worker, NumpyRulesInplaceArrayOperator) and "args" in frame.f_locals:
            target = frame.f_locals["args"][0]
            lines.append("unfit in place" if target.mutable else "cannot write to a readonly array")
    return "\n".join(["", *lines])


def explain(error: Exception) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    if not isinstance(error, NumbaError):
        text += _context_of_internal(error)
    lines = (line.strip() for line in text.splitlines())
    reason = next((line for line in lines if line and not line.startswith(_NOISE)), repr(error))
    for pattern, wording in _REWORDINGS.items():
        if found := re.search(pattern, text):
            reason = found.expand(wording)
            break
    for found in _PLACE.finditer(text):
        file, line = found[1] or found[3], int(found[2] or found[4])
        if not _LIBRARY.search(file):
            return reason + quote(file, line)
    return reason
