"""Parses a command line, and calls its command."""

import contextlib
import sys
from collections.abc import Sequence

import cyclopts

from arena.cli import help, output
from arena.errors import BadInput
from arena.wording import version


def make_app() -> cyclopts.App:
    app = cyclopts.App(
        name="arena",
        help="Online learning with expert advice.",
        version=version,
        help_format="plaintext",
        result_action="return_value",
        default_parameter=cyclopts.Parameter(negative=(), show_default=False),
    )
    for place, (name, about) in enumerate(help.COMMANDS.items()):
        pages = {"usage": help.usage(name), "help_epilogue": help.examples(name)}
        app.command(
            f"arena.cli.{name}:command", name=name, help=about.summary, sort_key=place, **pages
        )
    return app


def run(arguments: Sequence[str]) -> int:
    if arguments and arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    try:
        command, bound, _ = make_app().parse_args(arguments, print_error=False, exit_on_error=False)
    except cyclopts.CycloptsError as error:
        raise BadInput(help.explain(error, arguments)) from None
    output.results = sys.stdout
    if not command.__module__.startswith("arena."):  # help, or the version
        # On POSIX, rich answers a closed pipe by exiting.
        with contextlib.suppress(SystemExit), output.reader_may_leave(sys.stdout):
            command(*bound.args, **bound.kwargs)
        return 0
    # Whatever a plugin prints is a note, and must not mix with the results.
    with contextlib.redirect_stdout(sys.stderr), output.compiling_shown():
        return command(*bound.args, **bound.kwargs) or 0
