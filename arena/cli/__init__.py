"""The command line: one thin file for each command, imported only when it is called."""

import sys
from collections.abc import Sequence

from arena.errors import BadInput, Forfeit


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 for success, 1 for a failed check or a forfeit, and 2 for bad input."""
    try:
        return _run_and_explain(arguments)
    except KeyboardInterrupt:  # all imports come after this point, since they take a while
        from arena.cli import output

        output.note("arena: interrupted")
        return 130


def _run_and_explain(arguments: Sequence[str] | None) -> int:
    import contextlib

    from arena.cli import output, process
    from arena.portability import command_arguments

    output.prepare_streams()
    words = command_arguments(arguments)
    try:
        with process.taken_over(words) if arguments is None else contextlib.nullcontext():
            from arena.cli import parsing

            status = parsing.run(words)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # from a file or a progress line, so the command did not finish
        output.discard(sys.stdout)
        output.discard(sys.stderr)
        return 141
    except BadInput as error:
        output.note(f"arena: {error}")
        return 2
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        output.note(f"arena: {place}{error.strerror or error}")
        return 2
    except Forfeit as error:
        output.note(str(error))
        return 1
