"""A hash of each player's code, parameters and data files, under which its games are stored."""

import ast
import functools
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from arena.native.dependencies import Dependencies
from arena.players.hooks import HOOKS
from arena.players.player import Player, class_fingerprint
from arena.players.sources import PluginFile
from arena.tournament.metrics import Metric, MetricInFile
from arena.tournament.roster import Roster

Fingerprints = dict[str, dict[str, str]]  # by kind and label


def fingerprints_of(roster: Roster) -> Fingerprints:
    files = {file.path: file for file in roster.registry.files}
    code_of, of_class = functools.cache(_plugin_code), functools.cache(class_fingerprint)

    def all_code(player: Player) -> list[str]:
        own = [code_of(files[player.file], player.cls)] if player.file else []
        return own + [code for partner in player.partners for code in all_code(partner)]

    found: Fingerprints = {kind: {} for kind in HOOKS}
    for player in roster.players:
        # Equal code in two places may read different things from beside itself.
        places = sorted(_place_of(files[one]) if one in files else one for one in player.origins)
        found[player.kind][player.label] = short_hash(
            player.fingerprint(of_class), all_code(player), places
        )
    for name, metric in roster.metrics.items():
        found.setdefault("metric", {})[name] = _metric_code(metric)
    return found


def _metric_code(metric: Metric | MetricInFile) -> str:
    if isinstance(metric, MetricInFile):
        return short_hash(
            _plugin_code(metric.file, object), metric.function, _place_of(metric.file)
        )
    return Dependencies.of(object, frozenset({"__call__"}), metric, deep=False).digest[:24]


def _place_of(file: PluginFile) -> str:
    """From the working folder if it lies there, so that a project can move with its runs."""
    location = Path(file.location)
    is_within = location.is_relative_to(Path.cwd())
    return (location.relative_to(Path.cwd()) if is_within else location).as_posix()


def _plugin_code(file: PluginFile, cls: type) -> str:
    """All that the file and its helpers say, but for comments and its other, unrelated players."""
    statements = ast.parse(file.source).body
    unrelated = [node for node in statements if isinstance(node, ast.ClassDef)]
    kept = statements
    if cls.__qualname__ in {node.name for node in unrelated}:
        kept = [node for node in statements if not (node in unrelated or _only_lists(node))]
        words = _words(kept) | {cls.__qualname__}
        while mentioned := [node for node in unrelated if node.name in words]:
            unrelated = [node for node in unrelated if node not in mentioned]
            kept += mentioned
            words |= _words(mentioned)
    helpers = [ast.parse(source) for source in file.helpers.values()]
    return short_hash([ast.dump(node) for node in (*kept, *helpers)])


def _only_lists(node: ast.stmt) -> bool:
    """Whether it is a hook that does nothing but return."""
    if not (isinstance(node, ast.FunctionDef) and node.name in HOOKS.values()):
        return False
    return isinstance(node.body[0], ast.Return)


def _words(nodes: Sequence[ast.stmt]) -> set[str]:
    return {word for node in nodes for word in re.findall(r"\w+", ast.dump(node))}


def short_hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
