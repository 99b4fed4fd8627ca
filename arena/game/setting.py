"""The rules of a game: what the losses are, and in what range."""

import math
from typing import Any

import attrs

from arena.errors import BadInput
from arena.players.player import Player

Range = tuple[float, float]
LARGEST = 1e150  # so that the square of a loss is still finite
MOST_EXPERTS = 1_000_000
MOST_ROUNDS = 10_000_000_000
MOST_SEED = 2**63 - 1


def as_range(given: Any) -> Range | None:
    if given is None:
        return None
    try:
        low, high = (float(end) for end in given if not isinstance(end, str | bool))
    except (TypeError, ValueError):
        raise BadInput(f"a range is two numbers, such as (0, 1), not {given!r}") from None
    if not -LARGEST <= low < high <= LARGEST:
        raise BadInput(f"a range is finite and goes from low to high, unlike ({low:g}, {high:g})")
    return low, high


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, float) and value.is_integer():  # as 1e6 is
        value = int(value)
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise BadInput(f"{name} must be a whole number, not {value!r}")
    if not least <= value <= most:
        raise BadInput(f"{name} must be from {least:,} to {most:,}, not {value:,}")
    return int(value)


@attrs.frozen
class Setting:
    """Linear losses when there is no `loss`; otherwise forecasts, outcomes and that loss."""

    loss_range: Range | None = attrs.field(default=(0.0, 1.0), converter=as_range)
    loss: Player | None = None
    gradient: bool = False
    outcome_range: Range | None = attrs.field(default=None, converter=as_range)

    def __attrs_post_init__(self) -> None:
        if self.gradient and self.loss is None:
            raise BadInput("`gradient` is for games of forecasts: name a loss too, such as square")
        if self.gradient and self.loss and not self.loss.has("gradient"):
            raise BadInput(f"the loss {self.loss} has no gradient: set gradient to false")

    def fed_range(self, loss: Any) -> Range | None:
        """The range that is rescaled to [0, 1] for the learner. `loss` is the loss's instance."""
        if self.loss is None:
            return self.loss_range
        ends = self.outcome_range or (-math.inf, math.inf)
        if self.gradient and self.loss.has("gradient_span"):
            low, high = 0.0, loss.gradient_span(*ends)
        elif not self.gradient and self.loss.has("value_range"):
            low, high = loss.value_range(*ends)
        else:
            return None
        return (float(low), float(high)) if math.isfinite(high - low) else None
