"""Checks of a learner that sees the forecasts."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import cast

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit, Unfit
from arena.game.bounds import Measurement
from arena.game.engine.adapters import read_only_copy
from arena.game.engine.dealing import GivenForecasts
from arena.game.game import Game, Record
from arena.game.match import Match
from arena.game.settings.forecasts import ForecastSetting
from arena.native.marks import is_compiled
from arena.players.player import Player
from arena.players.protocols import Combiner, OptionalForCombiner, Round
from arena.testing.checks.compare import ROUNDING, play, shown
from arena.testing.trial import PLAIN, Check, Failed, Skipped, Trial
from arena.wording import count, describe_error

_EXPERTS = (2, 3, 17, 1)
_ROUNDS = 30
# Each loss with the length of a forecast. A combiner meets those after the first only if its
# constructor names `loss`, and vectors only if it names `shape`.
_LOSSES = (
    ("square", 1),
    ("pinball(0.9)", 1),
    ("log", 1),
    ("portfolio", 1),
    ("norm", 2),
    ("log", 3),
)


def _settings(trial: Trial) -> Iterator[tuple[ForecastSetting, int]]:
    player = trial.player
    ends = (0.05, 0.95) if player.wants("outcome_range") else None
    for name, dimension in _LOSSES if player.wants("loss") else _LOSSES[:1]:
        if dimension == 1 or player.wants("shape"):
            loss = trial.registry.player("loss", f"regret-arena:{name}")
            for gradient in (True, False) if player.wants("gradient") else (True,):
                yield ForecastSetting((0, 1), loss, gradient, ends, trial.delay), dimension


def _games(trial: Trial, adversary: str = "random-forecasts", seeds: int = 1) -> Iterator[Match]:
    """Those of its games that the combiner fits, with every setting at one size before the next."""
    sizes = (trial.experts,) if trial.experts else _EXPERTS
    for seed, experts, (setting, dimension) in itertools.product(
        range(trial.scaled(seeds)), sizes, list(_settings(trial))
    ):
        if dimension == 1 or adversary == "random-forecasts":
            name = adversary if dimension == 1 else f"{adversary}(dimension={dimension})"
            opponent = trial.registry.player("adversary", name)
            yield Match(trial.player, opponent, experts, _ROUNDS, seed, setting)


def _first_difference(one: Record, other: Record, tolerance: float) -> int | None:
    close = np.isclose(one["predictions"], other["predictions"], tolerance, tolerance)
    rows = np.reshape(close, (len(one["predictions"]), -1)).all(axis=1)
    return None if rows.all() else int(rows.argmin())


def _require_same(
    one: Record, other: Record, how: tuple[str, str], advice: str, tolerance: float = 0
) -> None:
    if (row := _first_difference(one, other, tolerance)) is not None:
        first, second = (shown(record["predictions"][row]) for record in (one, other))
        raise Failed(
            f"in round {row + 1} it predicts {first} {how[0]}, but {second} {how[1]}.\n{advice}"
        )


def legal(trial: Trial) -> str:
    """Its predictions suit the loss and the range, and its weights are finite."""
    games = itertools.chain(_games(trial), _games(trial, "contrarian"))
    return trial.for_all(games, play)


def _on_tables(trial: Trial, what: str, change: Callable[..., None], advice: str) -> str:
    """Play each game again, after `change` has rewritten its forecasts and outcomes in place."""
    played = 0
    for match in itertools.islice(_games(trial), trial.scaled(24)):
        with contextlib.suppress(Unfit):
            record = play(match)
            table = {name: record[name] for name in ("forecasts", "outcomes")}
            change(**table)
            dealer = Player("adversary", what, GivenForecasts, table)
            try:
                play(attrs.evolve(match, adversary=dealer))
            except Forfeit as fault:
                game = f"{count(match.experts, 'expert')} under {match.setting.loss}"
                raise Failed(f"with {what}, and {game}, {fault}\n{advice}") from None
            played += 1
    if not played:
        raise Skipped("it fits none of this check's games")
    return count(played, "game")


def ties(trial: Trial) -> str:
    """It plays rounds in which all experts agree, and in which they are all exactly right."""
    trial.after(legal)

    def agree(forecasts: np.ndarray, outcomes: np.ndarray) -> None:
        is_point = forecasts[:, 0].shape == outcomes.shape and (outcomes % 1).any()
        for rows in (slice(0, 4), slice(10, 14)):
            forecasts[rows] = forecasts[rows.start, 0]
            if is_point:
                outcomes[rows] = forecasts[rows.start, 0]

    return _on_tables(trial, "equal forecasts", agree, "Is a spread or an error of 0 a divisor?")


def sleepers(trial: Trial) -> str:
    """It plays when experts are asleep, and gives those no weight."""
    trial.after(legal)

    def blank(forecasts: np.ndarray, outcomes: np.ndarray) -> None:
        forecasts[np.random.default_rng(0).random(forecasts.shape[:2]) < 0.4] = np.nan
        forecasts[:5, 0] = np.nan

    advice = "A sleeper's forecast is NaN. Leave it out, and give it the weight 0."
    return _on_tables(trial, "experts asleep", blank, advice)


def repeatable(trial: Trial) -> str:
    """The same seed gives the same game."""
    trial.after(legal)
    advice = "Keep all state on `self`, and draw only from the `rng` that arena passes in."

    def probe(match: Match) -> None:
        _require_same(play(match), play(match), ("once", "the next time"), advice)

    return trial.for_all(_games(trial), probe)


def _unmoved_by(trial: Trial, methods: dict[str, object], how: str, advice: str) -> str:
    """A subclass with these methods must predict as the class itself does."""
    trial.after(legal, repeatable)
    if trial.player.is_random:
        raise Skipped("it is random")
    cls = trial.player.cls
    other = attrs.evolve(trial.player, cls=type(cls.__name__, (cls,), {"__slots__": ()} | methods))

    def probe(match: Match) -> None:
        changed = play(attrs.evolve(match, learner=other))
        _require_same(play(match), changed, ("as a rule", how), advice, ROUNDING)

    return trial.for_all(_games(trial), probe)


def combine_is_pure(trial: Trial) -> str:
    """A round whose outcome never comes changes no later prediction."""
    cls = cast(type[Combiner], trial.player.cls)

    def combine(self: Combiner, forecasts: np.ndarray) -> object:
        cls.combine(self, read_only_copy(np.roll(forecasts, 1, axis=0)))
        return cls.combine(self, forecasts)

    advice = "Move whatever combine teaches it, such as a count of rounds, into learn."
    return _unmoved_by(trial, {"combine": combine}, "if some rounds get no outcome", advice)


def late_outcomes(trial: Trial) -> str:
    """It learns the same from a round when other rounds were issued while that one waited."""
    trial.after(combine_is_pure)
    cls = cast(type[Combiner], trial.player.cls)

    def learn(self: Combiner, past: Round) -> None:
        cls.combine(self, read_only_copy(past.forecasts[[-1] * len(past.forecasts)]))
        cls.learn(self, past)

    advice = (
        "In learn, read what was issued from `past`, and not from `self`, which a later round has "
        "overwritten. Whatever else combine has to hand on goes in the field `memo`."
    )
    return _unmoved_by(trial, {"learn": learn}, "if outcomes come late", advice)


def add_expert(trial: Trial) -> str:
    """After `add_expert`, it plays on with one more."""
    if not trial.player.has("add_expert"):
        raise Skipped("it has no add_expert")
    trial.after(legal)

    def probe(match: Match) -> None:
        game = match.start(PLAIN)
        record, learner = game.play(match.rounds), game.learner
        wider = np.concatenate([record["forecasts"], record["forecasts"][::-1, :1]], axis=1)
        dealer = GivenForecasts(wider, record["outcomes"])
        try:
            cast(OptionalForCombiner, learner).add_expert()
            parts = {"loss": game.loss, "shapes": game.shapes, "options": PLAIN}
            Game(learner, dealer, match.experts + 1, match.setting, **parts).play(match.rounds)
        except Exception as error:
            fault = error if isinstance(error, BadInput | Forfeit) else describe_error(error)
            raise Failed(f"after add_expert: {fault}") from None

    return trial.for_all(_games(trial), probe)


def compiled(trial: Trial) -> str:
    """Compiled, it plays as it does in plain Python, and keeps within its arrays."""
    if not is_compiled(trial.player.cls):
        raise Skipped("it is not marked @arena.compiled")
    return would_compile(trial)


def would_compile(trial: Trial) -> str:
    trial.after(legal, repeatable)
    advice = (
        "Compiled sums can differ in their last bits. Look for a comparison that turns on them."
    )

    def probe(match: Match) -> None:
        native = match.start(trial.native).play(match.rounds)
        _require_same(play(match), native, ("as plain Python", "compiled"), advice, ROUNDING)

    return trial.for_all(_games(trial), probe)


def bound(trial: Trial) -> str:
    """Its regret against the best expert never passes `bound(t)`, in the loss's own units."""
    if not trial.player.has("bound"):
        raise Skipped("it declares no bound")
    if trial.delay or trial.player.is_random:
        raise Skipped("no bound applies under a delay" if trial.delay else "it is random")
    trial.after(legal)

    def probe(match: Match) -> None:
        game = match.start(PLAIN)
        regrets, guarantee = game.play(match.rounds)["regrets"], match.guarantee_after(game)
        if refusal := guarantee.refusal(match.rounds):
            raise Failed(refusal)
        for t, regret in enumerate(regrets, 1):
            declared = guarantee(t)
            if declared is not None and Measurement(t, regret, declared).excess > 0:
                raise Failed(
                    f"after round {t} its regret is {shown(regret)}, above its bound of "
                    f"{shown(declared)}."
                )

    rivals = "greedy-forecasts", "contrarian", "random-forecasts"
    by_rival = zip(*(_games(trial, rival, seeds=4) for rival in rivals), strict=False)
    games = (attrs.evolve(match, rounds=200) for match in itertools.chain(*by_rival))
    return trial.for_all(games, probe)


CHECKS: tuple[Check, ...] = (
    legal,
    ties,
    sleepers,
    repeatable,
    combine_is_pure,
    late_outcomes,
    add_expert,
    compiled,
    bound,
)
