"""What several learners share."""

import math
from typing import Any

import attrs
import numpy as np

import arena
from arena import Vector

ROUNDING = 1e-12


def uniform_weights() -> Any:
    """An attrs field that starts with the same weight on each expert."""
    uniform = attrs.Factory(lambda self: np.full(self.experts, 1 / self.experts), takes_self=True)
    return attrs.field(init=False, default=uniform)


def instant_regrets(weights: Vector, losses: Vector) -> Vector:
    """r = p·l − l, for use inside a vectorised function.

    Rounding noise becomes 0. Otherwise a learner that is free of scale would take it for a signal,
    and hand all the weight to an expert that was only asleep.
    """
    regrets = (weights * losses).sum() - losses
    return np.where(abs(regrets) < ROUNDING * abs(losses).max(), 0.0, regrets)


def horizon(rounds: int | None, otherwise: str) -> int:
    """The horizon to tune to. `otherwise` shows how to do without one."""
    if rounds is None:
        raise arena.Unfit(f"with no horizon to tune to it needs parameters, as in {otherwise}")
    return rounds


def between(low: float, high: float) -> Any:
    """An attrs validator for a parameter that may also be left out."""

    def check(_: Any, field: Any, value: float | None) -> None:
        if value is not None and not low <= value <= high:
            raise ValueError(f"{field.name} must be from {low:g} to {high:g}, not {value}")

    return check


def parameter(default: Any, low: float, high: float = math.inf) -> Any:
    """An attrs field for a number that is checked once, when the player is built."""
    check = between(low, high)
    return attrs.field(default=default, validator=check, on_setattr=attrs.setters.NO_OP)


def over(cost: float, eta: float) -> float:
    """The term cost / η of a bound, down to η = 0, which is the tuned rate for one expert."""
    if cost == 0:
        return 0.0
    return cost / eta if eta > 0 and cost < math.inf else math.inf
