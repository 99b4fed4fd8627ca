"""Finds plugins, through entry points and files, and turns names into players."""

import contextlib
import functools
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from os.path import isfile
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import attrs
import numpy as np
import pluggy

from arena.errors import BadInput
from arena.players import hooks
from arena.players.contract import check_contract
from arena.players.grids import Grid, plain
from arena.players.origins import note_player_module
from arena.players.player import Player, bind
from arena.players.sources import PluginFile
from arena.players.specs import Spec, parse_spec
from arena.wording import describe_error, fold, suggestion

# A name or a class, perhaps in a pair with its parameters.
PlayerLike: TypeAlias = str | type | tuple[str | type, dict[str, Any]] | Player


@attrs.frozen
class Entry:
    """One name that a plugin claims."""

    kind: str
    name: str
    target: type | str  # its class, or "module:Class"
    origin: str  # a distribution's name, or a file's without ".py"
    version: str = ""
    file: str = ""

    @property
    def module(self) -> str:
        target = self.target
        return target.partition(":")[0] if isinstance(target, str) else target.__module__

    @functools.cached_property
    def cls(self) -> type:
        if not isinstance(self.target, str):
            return self.target
        try:
            cls = pkgutil.resolve_name(self.target)
            check_contract(cls, self.kind)
        except (Exception, SystemExit) as error:
            message = f"the {self.kind} {self.name} ({self.origin}) failed to load"
            raise BadInput(f"{message}: {_reason(error)}") from error
        return cls

    @property
    def summary(self) -> str:
        return (self.cls.__doc__ or "").strip().partition("\n")[0]


def claimed_by(plugin: ModuleType) -> Iterator[tuple[str, str, type]]:
    """The kind, name and class of each player that its hooks return, not yet checked.

    Each plugin gets a manager of its own, so that a faulty one takes no other with it.
    """
    manager = pluggy.PluginManager("arena")
    manager.add_hookspecs(hooks)
    for name in dir(plugin):
        if not (name.startswith("arena_") and callable(getattr(plugin, name))):
            continue
        if name not in hooks.HOOKS.values():
            raise BadInput(f"arena has no hook {name}. {suggestion(name, hooks.HOOKS.values())}")
        if manager.parse_hookimpl_opts(plugin, name) is None:
            raise BadInput(f"{name} needs the line @arena.hookimpl above it")
    manager.register(plugin)
    manager.check_pending()
    for kind, hook in hooks.HOOKS.items():
        for claimed in getattr(manager.hook, hook)():
            if not isinstance(claimed, dict):
                raise BadInput(f'{hook} must return a dictionary, such as {{"name": Class}}')
            for name, cls in claimed.items():
                yield kind, name, cls


def _claims(plugin: ModuleType, origin: str, version: str = "", file: str = "") -> Iterator[Entry]:
    """An installed plugin may name its classes, which are then imported only when they are used."""
    for kind, name, target in claimed_by(plugin):
        if not isinstance(name, str) or ":" in name or parse_spec(name).name != name:
            raise BadInput(f"{name!r} cannot be a name: use letters, digits and hyphens")
        if isinstance(target, str) and ":" in target and not file:
            target = resolve_name(target, plugin.__package__)
        else:
            check_contract(target, kind)
        yield Entry(kind, name, target, origin, version, file)


def _written(name: str, parameters: dict[str, object]) -> str:
    shown = ", ".join(f"{key}={value!r}" for key, value in parameters.items())
    return f"{name}({shown})" if parameters else name


def as_literal(value: object) -> object:
    """A parameter as it would be read from a name: Python's numbers, and tuples for sequences."""
    if isinstance(value, Grid):
        return Grid(tuple(map(as_literal, value.values)))
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    return tuple(map(as_literal, value)) if isinstance(value, list | tuple) else value


def read_player(given: object) -> tuple[Spec, type | None]:
    """Its name and parameters, and its class if that was given itself."""
    if isinstance(given, str):
        return parse_spec(given), None
    first, named = given if isinstance(given, tuple | list) and len(given) == 2 else (given, {})
    if not isinstance(named, dict):
        raise BadInput(f'write a pair as (Class, {{"eta": 0.1}}), not as {given!r:.80}')
    if isinstance(first, str):
        spec = parse_spec(first)
        if named and spec.values:
            raise BadInput(f"give the parameters of {first} in its name or beside it, not both")
        literals = {name: as_literal(value) for name, value in named.items()}
        return spec._replace(named=spec.named | literals), None
    if not isinstance(first, type):
        raise BadInput(
            f'give a player as a name or a class, or as a pair such as ("ewa", {{"eta": 0.1}}), '
            f"not as {given!r:.60}"
        )
    return Spec(first.__name__, (), {key: plain(value) for key, value in named.items()}), first


def _reason(error: BaseException) -> str:
    expected = isinstance(error, BadInput | pluggy.PluginValidationError)
    return str(error) if expected else describe_error(error)


@functools.cache
def _installed() -> tuple[tuple[Entry, ...], tuple[str, ...]]:
    from importlib import metadata  # slow to import, and a tournament's workers do without

    entries: list[Entry] = []
    faults = []
    read_metadata = functools.cache(lambda distribution: distribution.metadata)
    for point in metadata.entry_points(group="arena"):
        about = read_metadata(point.dist)
        note_player_module(point.module)
        try:
            entries += list(_claims(point.load(), origin=about["Name"], version=about["Version"]))
        except (Exception, SystemExit) as error:
            faults.append(f"plugin {point.name} ({about['Name']}) failed to load: {_reason(error)}")
            print(faults[-1], file=sys.stderr)
    return tuple(entries), tuple(faults)


def _entries_in(file: PluginFile) -> list[Entry]:
    module = file.load()
    try:
        entries = list(_claims(module, origin=Path(file.path).stem, file=file.path))
    except Exception as error:
        raise BadInput(f"{file.path} failed to load: {_reason(error)}") from error
    if not entries:
        raise BadInput(
            f"{file.path} registers no player. It needs a hook such as:\n"
            '  @arena.hookimpl\n  def arena_learners():\n      return {"name": Class}'
        )
    return entries


class Registry:
    """The installed plugins, and those in the given files."""

    def __init__(self, plugins: Iterable[str | Path | PluginFile] = ()) -> None:
        entries, self.faults = _installed()
        self.entries = list(entries)
        given = [plugins] if isinstance(plugins, str | Path) else plugins
        by_place = {}  # a file that is named twice is loaded once
        for plugin in given:
            file = plugin if isinstance(plugin, PluginFile) else PluginFile.read(plugin)
            by_place[Path(file.location).resolve()] = file
        self.files = list(by_place.values())
        for file in self.files:
            self.entries += _entries_in(file)

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind]

    def unique_name(self, entry: Entry) -> str:
        """Its name, after its origin if another plugin claims that name too."""
        claims = [e for e in self.of_kind(entry.kind) if fold(e.name) == fold(entry.name)]
        return f"{entry.origin}:{entry.name}" if len(claims) > 1 else entry.name

    def find(self, kind: str, name: str) -> Entry:
        """The one entry with this name, which may be written `origin:name`."""
        origin, _, bare = fold(name).rpartition(":")
        named = [e for e in self.entries if fold(e.name) == bare and origin in ("", fold(e.origin))]
        found = list({entry.cls: entry for entry in named if entry.kind == kind}.values())
        if len(found) == 1:
            return found[0]
        if len(found) > len({entry.origin for entry in found}):
            files = " and ".join(entry.file or entry.origin for entry in found)
            raise BadInput(f"{files} each claim the name {name}. Rename a file or a player.")
        if found:
            choices = " or ".join(f"{entry.origin}:{entry.name}" for entry in found)
            raise BadInput(f"{len(found)} plugins claim the name {name}. Write {choices}.")
        if named:
            raise BadInput(f"{name} is no {kind}: `arena list` shows it as {named[0].kind}")
        if name.endswith(".py"):
            raise BadInput(f"{name} is a file: pass it with --plugin, and name the {kind} in it")
        hint = self._hint(kind, name)
        raise BadInput("\n".join([f"no {kind} is named {name}. {hint}", *self.faults]))

    def _hint(self, kind: str, name: str) -> str:
        plugin = f"{name.replace('-', '_')}.py"
        if isfile(plugin) and not self.files:  # noqa: PTH113 (Path raises on a long name)
            return f"If it is in {plugin}, add --plugin {plugin} (plugins=[...] in Python)."
        if kind == "adversary" and isfile(name):  # noqa: PTH113
            return f"To play the losses in that file, write \"replay('{name}')\"."
        for entry in self.of_kind(kind):
            with contextlib.suppress(BadInput):  # one that fails to load is not the cause here
                if f"({name.lower()})" in entry.summary.lower():  # its other name, such as Hedge
                    return f"Did you mean {entry.name}?"
        return suggestion(name, [entry.name for entry in self.of_kind(kind)])

    def player(self, kind: str, given: PlayerLike) -> Player:
        if isinstance(given, Player):
            return given
        if isinstance(given, tuple) and given[1:] == ({},):
            given = given[0]
        spec, cls = read_player(given)
        label = given.strip() if isinstance(given, str) else _written(spec.name, spec.named)
        return self.bound(kind, spec, cls, label)

    def bound(self, kind: str, spec: Spec, cls: type | None, label: str) -> Player:
        """The class, or else the one that `spec` names, with the parameters of `spec`."""
        if cls is not None:
            check_contract(cls, kind)
            return Player(kind, label, cls, bind(spec, cls, kind, self._learner))
        entry = self.find(kind, spec.name)
        parameters = bind(spec, entry.cls, kind, self._learner)
        if kind == "comparator":  # one spelling, by which a stored run knows its own
            label = _written(self.unique_name(entry), parameters)
        return Player(kind, label, entry.cls, parameters, entry.file)

    def _learner(self, given: PlayerLike) -> Player:
        return self.player("learner", given)
