"""What `--help` says of each command, and what a line that cannot be parsed is told."""

from collections.abc import Sequence
from typing import NamedTuple

import cyclopts

from arena.wording import suggestion


class About(NamedTuple):
    summary: str
    arguments: str
    examples: Sequence[str] = ()


COMMANDS = {
    "run": About(
        "Play a tournament, and print its leaderboard.",
        "[SOURCE]",
        ["lectures --plugin mine.py", '--learner ftl --learner "ewa(eta=0.1)" --experts 2,10'],
    ),
    "play": About(
        "Play one game.",
        "LEARNER ADVERSARY",
        ['"ewa(eta=0.1)" greedy --experts 10 --plot game.svg', "ewa \"replay('losses.csv')\""],
    ),
    "list": About("List the learners, adversaries, losses, comparators and tournaments.", ""),
    "show": About(
        "Print or export the leaderboard of a stored run.",
        "FOLDER",
        ["runs/lectures --format latex"],
    ),
    "report": About("Write a stored run's report, as one HTML file.", "FOLDER", ["runs/lectures"]),
    "theory": About(
        "Test a claim of the theory by experiment, and draw it.",
        "[CLAIM]",
        ["rates --plot rates.svg"],
    ),
    "new": About("Write a new plugin, ready to play.", "KIND NAME", ["learner mine"]),
    "check": About(
        "Test a plugin: is it legal, and is its bound true?",
        "TARGETS...",
        ["mine.py", '"ewa(eta=0.1)" --only bound'],
    ),
    "attack": About(
        "Search for the losses that give a learner the most regret.",
        "LEARNER",
        ["mine.py", '"ewa(eta=0.1)" --experts 3 --seconds 2'],
    ),
    "forecast": About(
        "Combine the forecasts in a CSV, Excel or Parquet file.",
        "FILE",
        [
            "load.xlsx --target load --out mixed.csv",
            "prices.csv --target y --batch day --interval 90",
            "today.csv --target load --state load.db",
        ],
    ),
}


def usage(name: str) -> str:
    return f"Usage: arena {name} {COMMANDS[name].arguments}".rstrip() + " [OPTIONS]"


def examples(name: str) -> str:
    lines = [f"  arena {name} {example}" for example in COMMANDS[name].examples]
    return "\n".join(["For example:", *lines]) if lines else ""


def explain(error: cyclopts.CycloptsError, arguments: Sequence[str]) -> str:
    name = arguments[0]
    if name not in COMMANDS:
        known = ["--help", "--version"] if name.startswith("-") else COMMANDS
        return f"there is no command {name}. {suggestion(name, known)}"
    cause = str(error).removeprefix(f'Command "{name}" parameter ')
    if isinstance(error, cyclopts.UnusedCliTokensError):
        cause = (
            f"{name} did not expect {' '.join(error.unused_tokens or ())}. An option takes one "
            "value, and a value with spaces needs quotes."
        )
    return f"{cause}\n{usage(name)}. For more: arena {name} --help"
