"""Writes the command lines and the Python calls that messages offer for playing something again."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from arena.errors import BadInput
from arena.players.specs import parse_spec
from arena.portability import IS_WINDOWS, quote

_SINGULAR = {"learners": "learner", "adversaries": "adversary", "plugins": "plugin"}
PLAY_DEFAULTS = {
    "seed": 0,
    "loss": None,
    "gradient": False,
    "loss_range": (0, 1),
    "outcome_range": (0, 1),
    "delay": 0,
    "plugins": (),
}


def command_line(
    words: Sequence[str], options: Mapping[str, Any], defaults: Mapping[str, Any]
) -> str:
    """`words`, then a flag for each option that is not at its default."""
    line = ["arena", *map(_player_word, words)]
    for key, value in _changed(options, defaults).items():
        flag = "--" + _SINGULAR.get(key, key).replace("_", "-")
        if key.endswith("_range"):
            line.append(f"{flag}={value[0]!r},{value[1]!r}" if value else f"{flag}=none")
        elif value is True:
            line.append(flag)
        else:
            for one in value if isinstance(value, tuple) else (value,):
                line += [flag, str(one)]
    return " ".join(map(quote, line))


def _player_word(word: str) -> str:
    """On Windows a player's text is best put in single quotes, which need no escape there.

    An option keeps its spelling, since a tournament would take another for a new name.
    """
    if IS_WINDOWS:
        respelt = word.replace('"', "'")
        with contextlib.suppress(BadInput):
            if parse_spec(respelt) == parse_spec(word):
                return respelt
    return word


def python_call(
    function: str,
    options: Mapping[str, object],
    defaults: Mapping[str, object],
    classes: Mapping[str, str],
    first: Sequence[str] = (),
) -> str:
    """The same in Python. `classes` has the code for each label that a name cannot stand for,
    and `first` that of the arguments that come before the options."""

    def code(value: object) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(code, value))}]"
        return classes.get(value, repr(value)) if isinstance(value, str) else repr(value)

    named = [f"{key}={code(value)}" for key, value in _changed(options, defaults).items()]
    return f"arena.{function}({', '.join([*first, *named])})"


def _changed(options: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    values = {key: tuple(v) if isinstance(v, list) else v for key, v in options.items()}
    return {key: v for key, v in values.items() if key not in defaults or v != defaults[key]}


class _Sized(Protocol):
    @property
    def experts(self) -> int: ...
    @property
    def rounds(self) -> int: ...
    @property
    def seed(self) -> int: ...


def play_command(
    game: _Sized,
    learner: str,
    adversary: str,
    rules: Mapping[str, Any],
    classes: Mapping[str, str] | None = None,
) -> str:
    """`game` gives the size and seed, and `rules` the setting and the plugin files."""
    options = {key: rules[key] for key in PLAY_DEFAULTS if key != "seed"}
    size = {"experts": game.experts, "rounds": game.rounds, "seed": game.seed}
    if classes and classes.keys() & {learner, adversary, rules["loss"]}:
        players = {"learner": learner, "adversary": adversary}
        return python_call("play", players | size | options, PLAY_DEFAULTS, classes)
    return command_line(["play", learner, adversary], size | options, PLAY_DEFAULTS)
