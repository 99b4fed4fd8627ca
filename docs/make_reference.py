"""Writes reference.md from the docstrings of the public names. Run it after changing one."""

import functools
import inspect
import pkgutil
import re
from pathlib import Path

import attrs

import arena

PAGE = Path(__file__).with_name("reference.md")
# These are not functions or classes, and so have no docstring of their own.
ALIASES = {
    "BanditLearner": "The type of a learner that has `predict` and `observe`.",
    "Learner": "The type of a learner that has `predict` and `update`.",
    "Vector": "The type of a NumPy array with one float for each expert.",
    "hookimpl": "A decorator for a [hook](plugins.md#hooks-and-names), such as `arena_learners`.",
}
# Public names outside `arena` and `arena.testing`.
ELSEWHERE = (
    "arena.report.charts.plot_scores",
    "arena.report.charts.save",
    "arena.tables.write_table",
)
# Classes that users are handed, and never import.
RETURNED = (
    "arena.testing.attack.AttackHistory",
    "arena.testing.attack.TheoremResult",
    "arena.game.bounds.Measurement",
    "arena.tournament.store.records.Cell",
    "arena.tournament.store.records.GameRecord",
    "arena.tournament.ranking.leaderboard.Leaderboard",
    "arena.tournament.ranking.leaderboard.LearnerRow",
    "arena.tournament.ranking.leaderboard.AdversaryRow",
    "arena.tournament.ranking.leaderboard.CellRow",
    "arena.forecasting.combine.Combination",
    "arena.forecasting.combine.Scores",
    "arena.tables.table.Table",
)
BUILT_BY_USERS = ("Forecaster", "Scorer", "Simulator", "Tournament")
WITHOUT_METHODS = ("Setting", "Table")  # only arena calls theirs
HEAD = """\
# Reference

Every public name, from its docstring. The guides in the [README](../README.md#the-manual) show them
in use, and the [catalogue](catalogue.md) lists the built-in players.
"""


def parameters(function):
    """Without `self`, annotations, or defaults that would print an address."""
    shown = []
    for parameter in inspect.signature(function).parameters.values():
        is_simple = parameter.default is parameter.empty or not re.search(
            "<|NOTHING", repr(parameter.default)
        )
        default = parameter.default if is_simple else ...
        if parameter.name != "self":
            shown.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(shown)).replace("Ellipsis", "...")


def members(cls):
    """The public methods and properties that it defines itself."""
    for name, member in sorted(vars(cls).items()):
        is_value = isinstance(member, property | functools.cached_property)
        function = getattr(member, "fget", None) or getattr(member, "func", None)
        function = function if is_value else getattr(member, "__func__", member)
        is_own = inspect.isfunction(function) and function.__module__.startswith("arena.")
        if is_own and not name.startswith("_") and (text := inspect.getdoc(member)):
            call = "" if is_value else parameters(getattr(cls, name))
            yield f"- `{name}{call}`: {' '.join(text.split())}"


def fields(cls):
    """Those that it declares itself, each with the comment on its line."""
    if not (attrs.has(cls) or hasattr(cls, "_fields")):
        return {}
    declared = r"^    ([a-z]\w*): (?!ClassVar).*?(?:  # (.*))?$"
    return dict(re.findall(declared, inspect.getsource(cls), re.MULTILINE))


def entry(title, value):
    name = title.rpartition(".")[2]
    if name in ALIASES:
        return [f"### `{title}`", ALIASES[name]]
    is_called = name in BUILT_BY_USERS or not inspect.isclass(value)
    parts = [f"### `{title}{parameters(value) if is_called else ''}`", inspect.getdoc(value)]
    comments = {} if is_called else fields(value)
    if comments:
        parts.append(f"Its fields are {', '.join(f'`{field}`' for field in comments)}.")
    listed = [f"- `{field}`: {comment}" for field, comment in comments.items() if comment]
    if inspect.isclass(value) and name not in WITHOUT_METHODS:
        listed += members(value)
    return [*parts, "\n".join(listed)] if listed else parts


def text():
    parts = [HEAD.rstrip()]
    for owner in (arena, arena.testing):
        parts.append(f"## `{owner.__name__}`")
        for name in sorted(set(owner.__all__) - {"testing"}, key=lambda name: (name.lower(), name)):
            parts += entry(f"{owner.__name__}.{name}", getattr(owner, name))
    parts.append("## Charts and files")
    for path in ELSEWHERE:
        parts += entry(path, pkgutil.resolve_name(path))
    parts.append("## What the functions return")
    for path in RETURNED:
        parts += entry(path.rpartition(".")[2], pkgutil.resolve_name(path))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
