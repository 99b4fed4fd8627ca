"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from arena.errors import BadInput

Json = Annotated[bool, Parameter(help="Print the results as JSON.")]
Plugins = Annotated[
    tuple[Path, ...], Parameter(name="--plugin", help="A plugin file to load. May be repeated.")
]
Plot = Annotated[Path | None, Parameter(help="Draw a chart into an SVG, PNG, PDF or HTML file.")]
LossRange = Annotated[
    str | None,
    Parameter(help="LOW,HIGH (0,1 unless given), or none if unknown.", allow_leading_hyphen=True),
]
OutcomeRange = Annotated[
    str | None,
    Parameter(help="LOW,HIGH of forecasts and outcomes, or none.", allow_leading_hyphen=True),
]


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
