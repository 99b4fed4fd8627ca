"""Picks the setting of a game from what users choose."""

import attrs

from arena.game.limits import Range
from arena.game.setting import Setting
from arena.game.settings.bandit import BanditSetting
from arena.game.settings.linear import LinearSetting
from arena.players.player import Player


def setting_of(
    loss_range: Range | None,
    loss: Player | None,
    gradient: bool,
    outcome_range: Range | None,
    delay: int,
) -> Setting:
    if not loss:
        return LinearSetting(loss_range, loss, gradient, outcome_range, delay)
    from arena.game.settings.forecasts import ForecastSetting  # which a linear game is spared

    return ForecastSetting(loss_range, loss, gradient, outcome_range, delay)


def for_learner(setting: Setting, is_bandit: bool) -> Setting:
    """A bandit learner plays a linear game with feedback of its own."""
    other, own = (LinearSetting, BanditSetting) if is_bandit else (BanditSetting, LinearSetting)
    return own(**attrs.asdict(setting, recurse=False)) if type(setting) is other else setting
