"""When a learner's declared bound holds, and what it is in the game's own units."""

import math
from collections.abc import Callable
from typing import Any

import attrs

from arena.errors import Forfeit
from arena.game.comparators import Comparator
from arena.game.setting import Setting
from arena.wording import describe_error


@attrs.frozen
class Guarantee:
    """Call it with a round and a comparator. None means that no bound holds."""

    learner: Any  # an instance that has not played
    name: str
    scale: float | None
    methods: dict[str, str]  # by comparator

    @classmethod
    def of(
        cls, learner: Any, name: str, setting: Setting, loss: Any, is_dealt: bool
    ) -> "Guarantee":
        methods = {"expert": "bound", "shifting": "shifting_bound"}
        if not loss or setting.gradient:
            methods["mixture"] = "bound"
        if not loss:
            methods["swap"] = "swap_bound"
        jensen_applies = not hasattr(loss, "combine") and getattr(loss, "convex", True)
        holds = jensen_applies and (is_dealt or hasattr(learner, "update"))
        ends = setting.fed_range(loss)
        return cls(learner, name, ends[1] - ends[0] if ends and holds else None, methods)

    def __call__(self, t: int, against: Comparator) -> float | None:
        method: Callable[..., float] | None
        method = getattr(self.learner, self.methods.get(against.name, ""), None)
        if self.scale is None or method is None:
            return None
        try:
            declared = method(t, *against.parameters.values())
            bound = math.inf if declared is None else float(declared)
        except Exception as error:
            message = f"{self.name} failed in bound({t}): {describe_error(error)}"
            raise Forfeit(message, "learner", t) from error
        if math.isnan(bound):
            raise Forfeit(f"{self.name} broke the rules: bound({t}) is nan.", "learner", t)
        return None if bound == math.inf else bound * self.scale
