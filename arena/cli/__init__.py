"""The command line: one thin file for each command, imported only when it is called."""

import contextlib
import os
import sys
from collections.abc import Sequence

import cyclopts

from arena.cli import output
from arena.errors import BadInput, Forfeit
from arena.wording import version

COMMANDS = {
    "run": "Play a tournament, and print its leaderboard.",
    "play": "Play one game.",
    "list": "List the learners, adversaries, losses and shipped tournaments.",
    "show": "Print or export the leaderboard of a stored run.",
    "report": "Write a stored run's report, as one HTML file.",
    "theory": "Test a claim of the theory by experiment, and draw it.",
    "new": "Write a new plugin, ready to play.",
    "check": "Test a plugin: is it legal, and is its bound true?",
    "attack": "Search for the losses that give a learner the most regret.",
    "forecast": "Combine the forecasts in a CSV or Excel file.",
}


def _app() -> cyclopts.App:
    app = cyclopts.App(
        name="arena",
        help="Online learning with expert advice.",
        version=version,
        help_format="plaintext",
        result_action="return_value",
        default_parameter=cyclopts.Parameter(negative=(), show_default=False),
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"arena.cli.{name}:command", name=name, help=summary, sort_key=place)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 for success, 1 for a failed check or a forfeit, and 2 for bad input."""
    try:
        status = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (BadInput, cyclopts.CycloptsError) as error:
        output.note(f"arena: {error}")
        return 2
    except OSError as error:
        output.note(f"arena: {error.filename or 'error'}: {error.strerror or error}")
        return 2
    except Forfeit as error:
        output.note(str(error))
        return 1
    except KeyboardInterrupt:
        output.note("arena: interrupted")
        return 130


def _run(arguments: Sequence[str]) -> int:
    command, bound, _ = _app().parse_args(arguments, print_error=False, exit_on_error=False)
    output.results = sys.stdout
    if not command.__module__.startswith("arena."):  # help, or the version
        return command(*bound.args, **bound.kwargs) or 0
    # Whatever a plugin prints is a note, and must not mix with the results.
    with contextlib.redirect_stdout(sys.stderr), output.compiling_shown():
        return command(*bound.args, **bound.kwargs) or 0
