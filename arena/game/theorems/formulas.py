"""The one place where arena calls a theorem, and checks what it gives."""

import functools
import math

import numpy as np

from arena.errors import Forfeit
from arena.game.bounds import Guarantee
from arena.game.theorems.case import Case
from arena.players.protocols import AnyLearner
from arena.players.theorems import BOUND, Theorem
from arena.wording import describe_error

_ARRAYS = (
    "The fields of `case` are arrays: write np.sqrt, np.maximum and np.where, "
    "not math.sqrt, max and if."
)
_SIGNS_OF_A_SCALAR = ("converted to Python scalars", "truth value of an array")


class Formula:
    """One theorem of a learner that has not played. Its bounds are in units of the range."""

    def __init__(self, theorem: Theorem, guarantee: Guarantee) -> None:
        self.theorem, self._guarantee = theorem, guarantee
        self._rounds = self._bounds = np.empty(0)  # `bound(t)` is the same in game after game
        self._bound_at = functools.lru_cache(maxsize=4096)(guarantee.in_units)

    def bounds(
        self, case: Case, shape: tuple[int, ...], learner: AnyLearner | None = None
    ) -> np.ndarray:
        """With a `learner`, they are that instance's. NaN is left for the caller to report."""
        if self.theorem.name == BOUND:
            return np.broadcast_to(self._in_t_alone(case.t), shape)
        try:
            given = self.theorem.function(
                self._guarantee.learner if learner is None else learner, case
            )
        except (Exception, SystemExit) as error:
            problem = describe_error(error)
            if any(sign in problem for sign in _SIGNS_OF_A_SCALAR):
                problem += f"\n{_ARRAYS}"
            message = f"{self._guarantee.name} failed in its theorem {self.theorem.name}: {problem}"
            raise Forfeit(message, "learner") from error
        try:
            bounds = np.asarray(math.inf if given is None else given)
        except ValueError:  # a list of arrays of several shapes
            bounds = np.asarray(None)
        if bounds.dtype.kind == "b":
            raise self.broke_the_rules("gives True or False. Return the bound on the regret")
        if bounds.dtype.kind not in "fiu":
            raise self.broke_the_rules(f"gives {given!r:.60}, not numbers or None")
        try:
            return np.broadcast_to(bounds.astype(float, copy=False), shape)
        except ValueError:
            raise self.broke_the_rules(
                f"gives the shape {bounds.shape}, which does not broadcast to {shape}: a row for "
                "each span of rounds and a column for each comparator. "
                "Write values[:, None] for an array with a number for each round"
            ) from None

    def broke_the_rules(self, fault: str) -> Forfeit:
        name = self._guarantee.name
        return Forfeit(
            f"{name} broke the rules: its theorem {self.theorem.name} {fault}.", "learner"
        )

    def _in_t_alone(self, rounds: np.ndarray) -> np.ndarray:
        if not np.array_equal(rounds, self._rounds):
            bounds = [self._bound_at(int(t)) if t else math.inf for t in rounds[:, 0].tolist()]
            self._rounds, self._bounds = rounds, np.array(bounds)[:, None]
        return self._bounds
