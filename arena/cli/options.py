"""Options that several commands share."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, Token

from arena.errors import BadInput

# 1.000 is a thousand to some people, so a point needs an exponent.
_NUMBER = re.compile(r"[-+]?\d[\d_]{0,40}((\.\d+)?[eE]\+?\d\d?)?")


def option(metavar: str, help: str, **more: Any) -> Parameter:
    return Parameter(metavar=metavar, help=help, **more)


def repeated(metavar: str, help: str, **more: Any) -> Parameter:
    return option(metavar, f"{help} May be repeated.", **more)


def whole(metavar: str, help: str) -> Parameter:
    def convert(_: type, tokens: Sequence[Token]) -> int:  # cyclopts would round 2.5
        return parse_whole(tokens[0].value)

    return option(metavar, help, converter=convert)


Json = Annotated[bool, Parameter(help="Print the results as JSON.")]
Plugins = Annotated[tuple[Path, ...], repeated("FILE.py", "A plugin to load.", name="--plugin")]
Plot = Annotated[Path | None, option("FILE", "Draw a chart, as SVG, PNG, PDF or HTML.")]
Loss = Annotated[str | None, option("NAME", "Play a game of forecasts, scored by this loss.")]
LossRange = Annotated[
    str | None,
    option(
        "LOW,HIGH",
        "The range of the losses: 0,1 unless given, or none if it is unknown.",
        allow_leading_hyphen=True,
    ),
]
OutcomeRange = Annotated[
    str | None,
    option(
        "LOW,HIGH",
        "The range of the forecasts and outcomes, or none if it is unknown.",
        allow_leading_hyphen=True,
    ),
]
Delay = Annotated[int, whole("ROUNDS", "How late feedback reaches the learner: 0 unless given.")]
TimeLimit = Annotated[float, option("SECONDS", "The limit for one move: 30 unless given, or inf.")]
Against = Annotated[
    str | None,
    option("NAME", 'What regret is measured against, such as mixture or "shifting(3)".'),
]


def parse_whole(text: str) -> int:
    """Read 1000, 1_000 or 1e3."""
    if _NUMBER.fullmatch(text.strip()) and (number := Decimal(text)) == int(number):
        return int(number)
    raise BadInput(f"Write a whole number, such as 1000 or 1e6, not {text}")


def parse_range(
    text: str | None, default: tuple[float, float] | None
) -> tuple[float, float] | None:
    if text is None:
        return default
    if text.strip().lower() == "none":
        return None
    try:
        low, high = map(float, text.strip("()[] ").split(","))
    except ValueError:
        raise BadInput(f"write a range as LOW,HIGH or as none, not as {text!r}") from None
    return low, high
