"""`arena.play`: one game, from names or classes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs

from arena.errors import BadInput
from arena.game.engine.dealing import GivenLosses, loss_table
from arena.game.history import History
from arena.game.limits import MOST_EXPERTS, MOST_ROUNDS, MOST_SEED, Range, whole_number
from arena.game.match import Match
from arena.game.setting import Setting
from arena.game.settings.choice import setting_of
from arena.game.settings.linear import LinearSetting
from arena.players.player import Player
from arena.players.registry import PlayerLike, Registry

DEFAULT_EXPERTS, DEFAULT_ROUNDS = 2, 1000


def play(
    learner: PlayerLike,
    adversary: Any,
    experts: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    *,
    loss_range: Range | None = (0, 1),
    loss: PlayerLike | None = None,
    gradient: bool = False,
    outcome_range: Range | None = (0, 1),
    delay: int = 0,
    plugins: Iterable[str | Path] = (),
) -> History:
    """Play one game, and return its `History`.

    A player is a name such as "ewa(eta=0.1)", a class, or a pair of either and its parameters. The
    adversary may also be an array of losses, with a row for each round. There are 2 experts and
    1,000 rounds, unless you or the adversary set them. `plugins` are files with further players.

    `loss_range` is the (low, high) of the losses, or None if that is unknown. With a `loss`, it is
    a game of forecasts: `outcome_range` then holds the forecasts and outcomes, and `gradient` feeds
    the learner the loss's gradient. With a `delay`, round t's losses reach the learner after its
    move in round t + delay.
    """
    registry = Registry(plugins)
    setting = make_setting(registry, loss_range, loss, gradient, outcome_range, delay)
    history = make_match(registry, learner, adversary, experts, rounds, seed, setting).play()
    return attrs.evolve(history, plugins=tuple(registry.files))


def make_setting(
    registry: Registry,
    loss_range: Range | None = (0, 1),
    loss: PlayerLike | None = None,
    gradient: bool = False,
    outcome_range: Range | None = (0, 1),
    delay: int = 0,
) -> Setting:
    scorer = registry.player("loss", loss) if loss else None
    setting = setting_of(loss_range, scorer, gradient, outcome_range, delay)
    if setting.loss and setting.loss_range != (0, 1):
        raise BadInput("a game of forecasts has an outcome_range, not a loss_range")
    if not setting.loss and setting.outcome_range != (0, 1):
        raise BadInput("outcome_range is for games of forecasts: name a loss, or set loss_range")
    return setting


def make_match(
    registry: Registry,
    learner: PlayerLike,
    adversary: Any,
    experts: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    setting: Setting = LinearSetting(),  # noqa: B008
) -> Match:
    is_pair = isinstance(adversary, tuple) and adversary and isinstance(adversary[0], type | str)
    is_table = not (is_pair or isinstance(adversary, str | type | Player))
    if is_table and hasattr(adversary, "__len__"):
        names = tuple(map(str, getattr(adversary, "columns", ()))) or None
        parameters = {"losses": loss_table(adversary), "expert_names": names}
        opponent = Player("adversary", "given losses", GivenLosses, parameters)
    else:
        opponent = registry.player("adversary", adversary)
    match = Match(
        registry.player("learner", learner),
        opponent,
        whole_number("experts", DEFAULT_EXPERTS if experts is None else experts, 1, MOST_EXPERTS),
        whole_number("rounds", DEFAULT_ROUNDS if rounds is None else rounds, 1, MOST_ROUNDS),
        whole_number("seed", seed, 0, MOST_SEED),
        setting,
    )
    own_experts, own_rounds = match.own_size()
    if experts and own_experts and experts != own_experts:
        raise BadInput(f"{opponent} has {own_experts:,} experts, not {experts:,}")
    if rounds and own_rounds and rounds > own_rounds:
        raise BadInput(f"{opponent} has {own_rounds:,} rounds, not {rounds:,}")
    return attrs.evolve(
        match, experts=own_experts or match.experts, rounds=rounds or own_rounds or match.rounds
    )
