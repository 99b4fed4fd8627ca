"""When a learner's theorems apply, what its bound is in the game's units, and when one is broken.

Every command takes its verdicts from here.
"""

import math
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from arena.errors import Forfeit
from arena.game.comparators import EXPERT_BOUND, BoundCall, CheckedComparator
from arena.game.setting import Setting
from arena.players.contract import is_combiner
from arena.players.protocols import AnyLearner, Loss
from arena.players.theorems import BOUND, Theorem, theorems_of
from arena.wording import describe_error

FEWEST_SEEDS = 20  # a mean over fewer gives no verdict
STANDARD_ERRORS = 5
_ROUNDING = 1e-9  # several bounds are attained exactly
_WEIGHTS_SHOWN = 12


@attrs.frozen
class Guarantee:
    """Call it with a round, and perhaps a comparator. None means that no bound applies."""

    learner: AnyLearner  # an instance that has not played
    name: str
    scale: float | None
    setting: Setting
    draws_are_seen: bool = False  # the learner is random, and its adversary reacts to it
    played: AnyLearner | None = None  # the instance that played, whose bound must be the same
    low: float = 0.0  # the loss that the learner is fed as 0

    @classmethod
    def of(
        cls,
        learner: AnyLearner,
        name: str,
        setting: Setting,
        loss: Loss | None,
        *,
        is_delayed: bool = False,
        draws_are_seen: bool = False,
    ) -> "Guarantee":
        jensen_applies = not hasattr(loss, "combine") and getattr(loss, "convex", True)
        ends = setting.fed_range(loss)
        is_prompt = not (is_delayed or setting.delay)
        kind: type = type(learner)
        if is_combiner(kind):
            # It is fed the losses as they are, and no gradients that would cover mixtures too.
            ends, jensen_applies, setting = (0, 1), True, attrs.evolve(setting, gradient=False)
        scale = ends[1] - ends[0] if ends and jensen_applies and is_prompt else None
        return cls(learner, name, scale, setting, draws_are_seen, low=ends[0] if ends else 0.0)

    def theorems(self, experts: int) -> tuple[Theorem, ...]:
        """Those that apply. All but `bound` are about losses in [0, 1] that the history holds,
        which gradients and a combiner's losses are not. They may divide by ln N."""
        if self.draws_are_seen or not self.scale:
            return ()
        cls: type = type(self.learner)
        all_apply = experts > 1 and not (self.setting.gradient or is_combiner(cls))
        return tuple(one for one in theorems_of(cls) if all_apply or one.name == BOUND)

    def in_unit_range(self, losses: np.ndarray) -> np.ndarray:
        if (self.low, self.scale) == (0, 1):
            return losses
        return np.clip((losses - self.low) / self.scale, 0, 1)

    def in_units(self, t: int) -> float:
        """`bound(t)` as it is declared, for a range of width 1. It is inf if there is none."""
        bound = self._declared(self.learner, t, EXPERT_BOUND)
        return math.inf if bound is None else bound

    def __call__(self, t: int, against: CheckedComparator | None = None) -> float | None:
        if self.draws_are_seen or not (call := self._covering(against)):
            return None
        bound = self._declared(self.learner, t, call)
        if bound is None or self.scale is None or self._refusal(bound, t, call):
            return None
        return bound * self.scale

    def refusal(self, t: int, against: CheckedComparator | None = None) -> str:
        """Why the learner's bound is no bound at all, if it is one that moves with the game."""
        if not (call := self._covering(against)):
            return ""
        bound = self._declared(self.learner, t, call)
        return "" if bound is None else self._refusal(bound, t, call)

    def last_claimed(self, rounds: int) -> int | None:
        """The last of these rounds in which `bound` claims anything."""
        return next((t for t in range(rounds, 0, -1) if self.in_units(t) < math.inf), None)

    def _covering(self, against: CheckedComparator | None) -> BoundCall | None:
        if self.scale is None:
            return None
        return against.covered_by(self.setting) if against else EXPERT_BOUND

    def _refusal(self, before: float, t: int, call: BoundCall) -> str:
        if self.played is None:
            return ""
        after = self._declared(self.played, t, call)
        if after is not None and math.isclose(before, after):
            return ""
        written = f"{call[0]}({', '.join(map(str, (t, *call[1:])))})"
        return (
            f"{written} is {before:g} before the game, but {after and f'{after:g}'} after it.\n"
            "A bound must hold for all losses: let it depend on t and parameters alone."
        )

    def _declared(self, learner: AnyLearner, t: int, call: BoundCall) -> float | None:
        method: Callable[..., float] | None
        if (method := getattr(learner, call[0], None)) is None:
            return None
        try:
            declared = method(t, *call[1:])
            bound = math.inf if declared is None else float(declared)
        except (Exception, SystemExit) as error:
            message = f"{self.name} failed in bound({t}): {describe_error(error)}"
            raise Forfeit(message, "learner", t) from error
        if math.isnan(bound):
            raise Forfeit(f"{self.name} broke the rules: bound({t}) is nan.", "learner", t)
        return None if bound == math.inf else bound


class Measurement(NamedTuple):
    """The point in a game at which a theorem is nearest to being broken, or is broken furthest.

    `regret` and `bound` are over the rounds from `first` to `round`, for losses in [0, 1]. With
    several `seeds`, both are means.
    """

    round: int
    regret: float
    bound: float | None
    error: float = 0.0  # the standard error of regret minus bound
    seeds: int = 1
    theorem: str = BOUND
    first: int = 1
    comparator: int | tuple[float, ...] | str = "the best expert"  # an expert, weights, or words
    is_sample: bool = False  # whether the game was too large to try the theorem on every span

    @property
    def excess(self) -> float:
        """Positive if the bound is broken by more than rounding or chance explains."""
        if self.bound is None:
            return -math.inf
        slack = float(_rounding(self.regret)) + STANDARD_ERRORS * self.error
        length = self.round - self.first + 1
        # A sum of squares over an interval is a difference of two, which loses the small squares.
        slack += length * math.sqrt(sys.float_info.epsilon * (self.first - 1))
        if self.seeds > 1:  # for luck too rare to have shown up in the standard error
            slack += 10 * math.sqrt(length) / self.seeds
        return self.regret - self.bound - slack

    @property
    def share(self) -> float | None:
        """How much of the bound the regret uses, if the bound is positive."""
        return self.regret / self.bound if self.bound and self.bound > _ROUNDING else None

    @property
    def tightness(self) -> float:
        bound = math.inf if self.bound is None else self.bound
        return float(tightness(np.array(self.regret), np.array(bound)))

    @property
    def place(self) -> str:
        when = f"after round {self.round}"
        if self.first > 1:
            when = f"over rounds {self.first} to {self.round}"
        if isinstance(self.comparator, int):
            return f"{when} against expert {self.comparator}"
        if isinstance(self.comparator, str):
            return f"{when} against {self.comparator}"
        weights = [f"{weight:.4g}" for weight in self.comparator[:_WEIGHTS_SHOWN]]
        more = ", …" if len(self.comparator) > _WEIGHTS_SHOWN else ""
        return f"{when} against the mixture ({', '.join(weights)}{more})"

    @property
    def regret_in_words(self) -> str:
        mean = f" on average (± {self.error:.2g}, {self.seeds} seeds)" if self.seeds > 1 else ""
        return f"{self.regret:.10g}{mean}"

    def __str__(self) -> str:
        allowed = "anything" if self.bound is None else f"{self.bound:.10g}"
        return f"regret {self.regret_in_words} {self.place}, where {self.theorem} allows {allowed}"


class Measured(NamedTuple):
    """One theorem in one game."""

    tightest: Measurement  # of all the spans and comparators
    final: Measurement | None  # over the whole game against the best expert, if it claims that


def _rounding(regrets: float | np.ndarray) -> np.ndarray:
    return _ROUNDING * np.maximum(np.abs(regrets), 1)


@np.errstate(divide="ignore", invalid="ignore")
def tightness(regrets: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Orders cases by how near they come to breaking their bound, or how far they break it.

    Where a bound is broken, this is 1 plus the excess. Elsewhere it is the share that is used,
    since the excess is then nearly always largest in round 1, where bounds are smallest.
    """
    excess = regrets - bounds
    has_share = (bounds > _ROUNDING) & (bounds < math.inf)
    holding = np.where(has_share, np.minimum(regrets / bounds, 1), excess)
    return np.where(excess > _rounding(regrets), 1 + excess, holding)


def over_seeds(games: Sequence[Measured], learner_is_random: bool) -> Measurement | None:
    """One pairing's verdict on one theorem. A random learner's theorem is about its mean.

    The mean is of the final measurements, as the tightest ones are picked by each game's luck.
    """
    if not learner_is_random:
        return max((game.tightest for game in games), key=lambda one: one.tightness, default=None)
    finals = [game.final for game in games if game.final]
    if not finals or len(finals) < len(games):
        return None
    regrets, bounds = np.array([(final.regret, final.bound) for final in finals]).T
    return mean_over_seeds(finals[0], regrets, bounds)


def mean_over_seeds(like: Measurement, regrets: np.ndarray, bounds: np.ndarray) -> Measurement:
    return like._replace(
        regret=float(regrets.mean()),
        bound=float(bounds.mean()),
        error=_standard_error(regrets - bounds),
        seeds=len(regrets),
        comparator="the best expert",
    )


def _standard_error(values: np.ndarray) -> float:
    if len(values) < FEWEST_SEEDS:
        return math.inf
    return float(values.std(ddof=1)) / math.sqrt(len(values))
