"""Checks that take many rounds: a learner's declared bounds and theorems, and that it lasts."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from hypothesis import strategies as st

from arena.errors import BadInput, Forfeit, Unfit
from arena.game.comparators import CheckedComparator
from arena.game.engine.options import Options
from arena.game.match import Match
from arena.players.registry import Registry
from arena.players.theorems import BOUND
from arena.testing.checks.conduct import playable, reliable
from arena.testing.checks.native import fastest
from arena.testing.games import dealing, fit_of, games
from arena.testing.rematch import ForfeitOn, dealt
from arena.testing.search import LossSearch, final_regret
from arena.testing.strategies import explore, loss_sequences
from arena.testing.theorems.claims import Claim, ComparatorClaim, TheoremClaim
from arena.testing.theorems.counterexamples import counterexample, line_for
from arena.testing.theorems.pursuit import Closest, closest_of, pursue
from arena.testing.trial import PLAIN, Check, Failed, FailedInPlay, Skipped, Trial
from arena.wording import count

ClaimMaker: TypeAlias = Callable[[Match, Options], Claim]

# For each (experts, rounds), the games that a plain learner is given. The smallest come first, so
# that the first failure is a small one. At (2, 10) there are enough to try every 0/1 sequence.
_GAMES = {
    (2, 1): 50,
    (2, 2): 100,
    (3, 2): 120,
    (2, 5): 200,
    (3, 5): 250,
    (2, 10): 1500,
    (10, 10): 150,
    (3, 25): 200,
    (2, 100): 200,
    (2, 200): 30,
    (5, 50): 120,
    (10, 100): 150,
    (50, 30): 80,
    (2, 1000): 40,
    (10, 1000): 20,
}
_LARGE_GAMES = {(2, 10_000): 15, (1000, 100): 15}
_EFFORT_FOR_LARGE = 3
_GAMES_FOR_REGRET = 600
_FEW_GAMES = {(2, 5): 100, (3, 10): 200, (2, 30): 150, (5, 60): 100, (2, 300): 40}
_MORE_WHEN_COMPILED = 3
_SECONDS = 1  # for each size, or each 500 games of it


def long_run(trial: Trial) -> str:
    """Its weights neither underflow nor overflow in a long game."""
    playable(trial)
    options, experts = fastest(trial), fit_of(trial).experts[0]
    rounds = 12_000 if options is not PLAIN else min(trial.scaled(12_000), 12_000)
    losses = np.ones((2, rounds, experts))
    losses[0, :, 0] = 0.9
    losses[1, : rounds // 2, 0] = losses[1, rounds // 2 :, -1] = 0

    def probe(match: Match) -> None:
        game, timer = match.start(options), trial.timer()
        for start in range(0, match.rounds, 500):
            game.play(min(500, match.rounds - start), full=False)
            played.append(start + 500)
            if timer.is_up:
                break

    played: list[int] = []
    advice = "If weights under- or overflow, keep totals and use arena.softmin."
    trial.for_all(dealing(trial, losses), probe, advice)
    return count(min(max(played), rounds), "round")


def bound_is_fixed(trial: Trial) -> str:
    """`bound(t)` depends only on t and the parameters, since arena asks a fresh instance."""
    if not any(map(trial.player.has, ("bound", "shifting_bound", "swap_bound"))):
        raise Skipped("no bound is declared")
    _require_no_delay(trial)
    playable(trial)

    def probe(match: Match) -> None:
        game = match.start(PLAIN)
        game.play(match.rounds)
        guarantee = match.guarantee_after(game)
        for name in ("expert", "shifting(switches=1)", "swap"):
            against = CheckedComparator.find(Registry(), f"regret-arena:{name}")
            if refusal := guarantee.refusal(match.rounds, against):
                raise Failed(refusal)

    advice = "For a bound in the losses, mark a method @arena.theorem, and take them from its case."
    return trial.for_all(itertools.islice(games(trial), 6), probe, advice)


def bound(trial: Trial) -> str:
    """Regret stays within `bound(t)` after every round, under attack."""
    _require_fixed(trial, BOUND)
    return _holds(trial, [functools.partial(TheoremClaim, BOUND)], _GAMES)


def shifting_bound(trial: Trial) -> str:
    """Regret against the best sequence of experts stays within `shifting_bound(t, switches)`."""
    return _holds_against(trial, "shifting_bound", "shifting(switches=1)", "shifting(switches=3)")


def swap_bound(trial: Trial) -> str:
    """Swap regret stays within `swap_bound(t)`."""
    return _holds_against(trial, "swap_bound", "swap")


def theorems(trial: Trial) -> str:
    """Stands for the checks of a learner's theorems, if it has none."""
    raise Skipped("no method is marked @arena.theorem")


@functools.cache
def theorem_check(name: str) -> Check:
    def check(trial: Trial) -> str:
        _require_no_delay(trial)
        return _holds(trial, [functools.partial(TheoremClaim, name)], _GAMES)

    check.__name__ = f"theorem:{name}"
    return check


def _require_no_delay(trial: Trial) -> None:
    if trial.delay:
        raise Skipped("no bound applies under delay")


def _require_fixed(trial: Trial, method: str) -> None:
    if not trial.player.has(method):
        raise Skipped(f"no {method.replace('_', ' ')} is declared")
    _require_no_delay(trial)
    reliable(trial)
    trial.after(bound_is_fixed)


def _holds_against(trial: Trial, method: str, *comparators: str) -> str:
    _require_fixed(trial, method)
    makers = [functools.partial(ComparatorClaim, method, comparator=one) for one in comparators]
    return _holds(trial, makers, _FEW_GAMES)


def _holds(trial: Trial, makers: Sequence[ClaimMaker], budgets: dict[tuple[int, int], int]) -> str:
    reliable(trial)
    options, experts = fastest(trial), fit_of(trial).experts
    if budgets is _GAMES and trial.effort >= _EFFORT_FOR_LARGE:
        budgets = budgets | _LARGE_GAMES
    if trial.experts or experts[:2] != (2, 3):
        budgets = {(size, rounds): n for (_, rounds), n in budgets.items() for size in experts[:2]}
    found, played = [], 0
    for make, (size, budget) in itertools.product(makers, budgets.items()):
        claim = make(dealt(trial.player, np.zeros(size[::-1])), options)
        with contextlib.suppress(Unfit), _reporting_faults(trial, claim):
            if claim.is_made:
                search = LossSearch(claim.match, options)
                found.append(_attack(trial, claim, search, budget))
                played += search.games
    if isinstance(claim, TheoremClaim) and played and not trial.player.is_random:
        found.append(_try_generated(trial, claim))
    if not (closest := closest_of(found)):
        raise Skipped(f"no bound: {claim.name} gives None or inf at every size tried")
    tried, tightest = count(played, "game"), closest.measured.tightest
    if trial.player.is_random:
        return f"{tried}, on the mean over seeds"
    if tightest.share is None:
        return tried
    rounds, width = closest.losses.shape
    where = f"{count(width, 'expert')}, {count(rounds, 'round')}"
    return f"{tried}; {tightest.share:.1%} used with {where}"


def _attack(trial: Trial, claim: Claim, search: LossSearch, budget: int) -> Closest | None:
    seconds = _SECONDS * max(budget / 500, 1)
    if claim.options is not PLAIN:
        budget *= _MORE_WHEN_COMPILED
    if trial.player.is_random:
        budget *= 2
    starts = _most_regret(trial, *search.size)
    closest = pursue(claim, search, trial.scaled(budget), trial.timer(seconds), starts)
    _require_unbroken(trial, claim, closest)
    return closest


@functools.lru_cache(maxsize=len(_GAMES | _LARGE_GAMES))
def _most_regret(trial: Trial, experts: int, rounds: int) -> tuple[np.ndarray, ...]:
    """A start for every theorem, where it is affordable: the search is strongest on regret."""
    options = fastest(trial)
    is_affordable = rounds >= 100 if options is not PLAIN else rounds == 200
    if trial.player.is_random or not is_affordable:
        return ()
    search = LossSearch(dealt(trial.player, np.zeros((rounds, experts))), options)
    return (search.maximise(final_regret, trial.scaled(_GAMES_FOR_REGRET), trial.timer(3)).losses,)


def _try_generated(trial: Trial, example: Claim) -> Closest | None:
    """Let hypothesis try the sizes and the odd losses that the attack does not."""
    found: list[Closest | None] = []
    failures: list[Failed] = []  # hypothesis would replay a failure, and so shrink it again
    timer = trial.timer()

    def tightness(losses: np.ndarray) -> float | None:
        if failures or timer.is_up:
            return None
        claim = example.at(dealt(trial.player, losses))
        try:
            with contextlib.suppress(Unfit), _reporting_faults(trial, claim):
                measured = claim.measure(losses)
                found.append(measured and Closest(losses, measured))
                _require_unbroken(trial, claim, found[-1])
                return measured.tightest.tightness if measured else None
        except Failed as failure:
            failures.append(failure)
        return None

    experts = st.sampled_from(fit_of(trial).experts)
    explore(loss_sequences(experts, st.integers(1, 60)), trial.scaled(100), tightness)
    if failures:
        raise failures[0]
    return closest_of(found)


def _require_unbroken(trial: Trial, claim: Claim, closest: Closest | None) -> None:
    if claim.refusal:
        raise Failed(claim.refusal)
    if closest and closest.is_broken:
        found = closest.measured.tightest
        raise FailedInPlay(str(counterexample(claim, closest.losses, found, trial.registry)))


@contextlib.contextmanager
def _reporting_faults(trial: Trial, claim: Claim) -> Iterator[None]:
    """Turn a fault of the learner, or of its theorem, into a small game that shows it."""

    def probe(match: Match) -> None:
        losses = match.adversary.parameters["losses"]
        claim.at(match).measure(losses, match.seed, seeds=1)

    try:
        yield
    except Unfit:
        raise
    except (BadInput, Forfeit) as fault:
        match = claim.match
        if isinstance(fault, ForfeitOn):
            match = dealt(trial.player, fault.losses, fault.seed)
        trial.for_all([match], probe, line_of=lambda small: line_for(claim, small, trial.registry))
        raise
