"""Numbers that a user may set in a player's name."""

import math
from typing import Any

import attrs


def parameter(default: Any, low: float, high: float = math.inf) -> Any:
    """An attrs field that is checked once, when the player is built. None means "not given"."""

    def check(_: Any, field: Any, value: float | None) -> None:
        if value is not None and not low <= value <= high:
            raise ValueError(f"{field.name} must be from {low:g} to {high:g}, not {value}")

    return attrs.field(default=default, validator=check, on_setattr=attrs.setters.NO_OP)
