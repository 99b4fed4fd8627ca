"""Writes the command lines that messages offer for playing something again."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

_SINGULAR = {"learners": "learner", "adversaries": "adversary", "plugins": "plugin"}
_PLAY_DEFAULTS = {
    "seed": 0,
    "loss": None,
    "gradient": False,
    "loss_range": (0, 1),
    "outcome_range": (0, 1),
    "plugins": (),
}


def command_line(
    words: Sequence[str], options: Mapping[str, Any], defaults: Mapping[str, Any]
) -> str:
    """`words`, then a flag for each option that is not at its default."""
    line = ["arena", *words]
    for key, value in options.items():
        value = tuple(value) if isinstance(value, list) else value
        flag = "--" + _SINGULAR.get(key, key).replace("_", "-")
        if key in defaults and value == defaults[key]:
            continue
        if key.endswith("_range"):
            line.append(f"{flag}={f'{value[0]!r},{value[1]!r}' if value else 'none'}")
        elif isinstance(value, tuple):
            line += [word for one in value for word in (flag, str(one))]
        else:
            line += [flag] if value is True else [flag, str(value)]
    return shlex.join(line)


def play_command(game: Any, learner: str, adversary: str, rules: Mapping[str, Any]) -> str:
    """`game` gives the size and seed, and `rules` the setting and the plugin files."""
    options = {key: rules[key] for key in _PLAY_DEFAULTS if key != "seed"}
    size = {"experts": game.experts, "rounds": game.rounds, "seed": game.seed}
    return command_line(["play", learner, adversary], size | options, _PLAY_DEFAULTS)
