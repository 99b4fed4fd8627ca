"""`arena.attack`: the worst game that a search can find for a learner, and what that refutes."""

import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit
from arena.game.bounds import FEWEST_SEEDS, Measurement
from arena.game.copies import Copier
from arena.game.engine.options import USUAL, Options
from arena.game.history import History
from arena.game.limits import MOST_ROUNDS, MOST_SEED, whole_number
from arena.game.match import Match
from arena.game.settings.linear import LinearSetting
from arena.game.simulator import on_the_enclosing_clock
from arena.players.player import Player
from arena.players.registry import PlayerLike, Registry
from arena.players.theorems import find_theorem
from arena.testing.budget import Budget
from arena.testing.rematch import ForfeitOn, dealt
from arena.testing.search import SEARCH_SEEDS, LossSearch, Objective, final_regret
from arena.testing.theorems.claims import Claim, claims_of
from arena.testing.theorems.counterexamples import Counterexample, counterexample
from arena.testing.theorems.pursuit import pursue

MOST_EXPERTS, MOST_LOSSES = 10_000, 2_000_000
# A search fits the luck of its seeds, so they are none that a tournament or a replay would use.
FIRST_SEARCH_SEED = 10**9
_COLUMNS = "weights", "losses", "paid", "regrets"
_GAMES_TO_CONFIRM = 5  # that measuring one theorem takes, after its search


class TheoremResult(NamedTuple):
    """How near an attack came to breaking one theorem."""

    tightest: Measurement | None  # None if the theorem is refused
    losses: np.ndarray | None
    counterexample: Counterexample | None = None  # set if the theorem is broken
    refusal: str = ""  # why it is refused, if it reads state that changes as the learner plays


@attrs.frozen(eq=False, repr=False, kw_only=True)
class AttackHistory(History):
    """The `History` of the game that `arena.attack` found, with its results for each theorem."""

    games: int  # how many games it tried
    results: dict[str, TheoremResult]  # by the name of the theorem

    @property
    def counterexamples(self) -> dict[str, Counterexample]:
        """For each theorem that was broken, a small game that breaks it."""
        return {
            name: one.counterexample for name, one in self.results.items() if one.counterexample
        }

    def __repr__(self) -> str:
        lines = [f"{name} is broken: {small}" for name, small in self.counterexamples.items()]
        lines += [
            f"{name} is refused: {r.refusal}" for name, r in self.results.items() if r.refusal
        ]
        return "\n".join([History.__repr__(self), *lines])


def attack(
    learner: PlayerLike | Copier,
    experts: int = 2,
    rounds: int = 100,
    seconds: float | None = None,
    seed: int = 0,
    *,
    objective: Callable[[History], float | None] | None = None,
    theorem: str | None = None,
    games: int | None = None,
    patience: int | None = None,
    delay: int = 0,
    plugins: Iterable[str | Path] = (),
) -> AttackHistory:
    """Search for the losses in [0, 1] that give the most regret, and return that game.

    Half of the budget goes to breaking the learner's theorems: see the result's `counterexamples`.
    With an `objective`, it returns the game that maximises that function of the history. With a
    `theorem`, it returns the game that comes nearest to breaking that one, or breaks it furthest.

    It searches for 10 `seconds`, not counting compiling, unless a limit is given. With `games` as
    its only limit, it gives the same result each time. With `patience`, it stops once about that
    many games have brought no progress. For a random learner it maximises the mean over seeds, and
    returns the game with seed 0. An adversary may pass its `learner` fixture, and the search then
    has the delay of that adversary's game.
    """
    registry, budget = Registry(plugins), Budget.of(seconds, games, patience)
    if not isinstance(learner, Copier):
        match = blank_match(registry.player("learner", learner), experts, rounds, delay)
        return Attack(match, registry, seed).run(budget, objective, theorem)
    assert learner.player
    match = blank_match(learner.player, experts, rounds, learner.delay)
    with on_the_enclosing_clock() as options:
        return Attack(match, registry, seed, options).run(budget, objective, theorem, claims=[])


def blank_match(learner: Player, experts: int, rounds: int, delay: int) -> Match:
    size = (
        whole_number("rounds", rounds, 1, MOST_ROUNDS),
        whole_number("experts", experts, 1, MOST_EXPERTS),
    )
    if math.prod(size) > MOST_LOSSES:
        raise BadInput(f"an attack takes at most {MOST_LOSSES:,} losses (experts × rounds)")
    return dealt(learner, np.zeros(size), 0, LinearSetting(delay=delay))


class Attack:
    """On the learner of a match, in games of its size and setting."""

    def __init__(
        self, match: Match, registry: Registry, seed: int = 0, options: Options = USUAL
    ) -> None:
        self.match, self.registry, self.options = match, registry, options
        self._seed = whole_number("seed", seed, 0, MOST_SEED)

    def run(
        self,
        budget: Budget,
        objective: Callable[[History], float | None] | None = None,
        theorem: str | None = None,
        claims: Sequence[Claim] | None = None,
    ) -> AttackHistory:
        """It searches the `claims` too, which are all that apply unless there is an objective."""
        if objective is not None and theorem is not None:
            raise BadInput("give an objective or a theorem, not both")
        if theorem is not None:
            claims = [self._claim_named(theorem)]
        elif claims is None:
            claims = claims_of(self.match, self.options) if objective is None else []
        value = final_regret if objective is None else self._mean_of(objective)
        search = LossSearch(self.match, self.options, self._seed, FIRST_SEARCH_SEED)
        share = 0.2 if theorem else 0.5 if claims else 1
        worst = self._maximise(search, value, budget, share)
        results = self._pursue_all(search, claims, worst, budget)
        tables = [one.losses for one in results.values() if one.losses is not None]
        if tables:  # a theorem's search may have come upon more regret
            worst = tables[0] if theorem else self._best_of([worst, *tables], value)
        game = attrs.asdict(self.play(worst), recurse=False)
        return AttackHistory(**game, games=search.games, results=results)

    def play(self, losses: np.ndarray, seed: int = 0) -> History:
        try:
            game = dealt(self.match.learner, losses, seed, self.match.setting).play(self.options)
        except Forfeit as forfeit:
            raise ForfeitOn(forfeit, losses, seed) from forfeit
        return attrs.evolve(game, adversary="attack", plugins=tuple(self.registry.files))

    def replays(self, losses: np.ndarray, seeds: range) -> Iterator[History]:
        """One game, or for a random learner one with each seed."""
        return (self.play(losses, seed) for seed in (seeds if self.match.is_random else [0]))

    def _claim_named(self, theorem: str) -> Claim:
        name = find_theorem(self.match.learner.cls, theorem).name
        for claim in claims_of(self.match, self.options):
            if claim.name == name:
                return claim
        where = "under delay" if self.match.setting.delay else "in games of this size"
        raise BadInput(f"{name} claims nothing for {self.match.learner} {where}")

    def _mean_of(self, objective: Callable[[History], float | None]) -> Objective:
        if not callable(objective):
            raise BadInput(f"an objective is a function of a history, not {objective!r:.60}")
        guarantee, plugins = self.match.guarantee(None), tuple(self.registry.files)

        def value(game: History) -> float:
            # The search uses its arrays again, and the function may keep or change what it gets.
            arrays = {name: getattr(game, name).copy() for name in _COLUMNS}
            result = objective(attrs.evolve(game, **arrays, guarantee=guarantee, plugins=plugins))
            if not isinstance(result, numbers.Real | np.bool_ | None):
                raise BadInput(f"an objective must return one number, not {result!r:.60}")
            return math.nan if result is None else float(result)

        return lambda tables: [sum(map(value, games)) / len(games) for games in tables]

    def _maximise(
        self, search: LossSearch, value: Objective, budget: Budget, share: float
    ) -> np.ndarray:
        reserve = 6 * FEWEST_SEEDS if self.match.is_random else 2
        with budget.spending(share) as (games, timer):
            best = search.maximise(value, games, timer, reserve, patience=budget.patience)
            if best.value == -math.inf:
                raise BadInput(f"the objective gave no number in any of {search.games:,} games")
            if not self.match.is_random:
                return best.losses
            return self._best_of([one.losses for one in search.finalists], value)

    def _best_of(self, tables: Sequence[np.ndarray], value: Objective) -> np.ndarray:
        """On other seeds than the search's, whose luck it may have fitted."""
        first = FIRST_SEARCH_SEED + 1 + SEARCH_SEEDS
        distinct = list({losses.tobytes(): losses for losses in tables}.values())
        if len(distinct) == 1:
            return distinct[0]
        seeds = range(first, first + FEWEST_SEEDS)
        values = [
            np.mean([value([[game]]) for game in self.replays(losses, seeds)])
            for losses in distinct
        ]
        return distinct[np.nan_to_num(values, nan=-math.inf).argmax()]

    def _pursue_all(
        self, search: LossSearch, claims: Sequence[Claim], worst: np.ndarray, budget: Budget
    ) -> dict[str, TheoremResult]:
        games_apart = _GAMES_TO_CONFIRM * (FEWEST_SEEDS if self.match.is_random else 1)
        budget.seconds -= len(claims) * games_apart * search.seconds_a_game
        results = {}
        for done, claim in enumerate(claims):
            with budget.spending(1 / (len(claims) - done)) as (games, timer):
                closest = pursue(claim, search, games, timer, starts=[worst])
            if claim.refusal:
                results[claim.name] = TheoremResult(None, None, refusal=claim.refusal)
            elif closest:
                found, small = closest.measured.tightest, None
                if closest.is_broken:
                    small = counterexample(claim, closest.losses, found, self.registry)
                results[claim.name] = TheoremResult(found, closest.losses, small)
        return results
