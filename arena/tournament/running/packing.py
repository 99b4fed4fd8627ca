"""How players reach a worker.

A plugin file travels as its source, and runs there. An installed package is imported there. The
user's other classes, and metrics, travel by value: a worker runs exactly what is in memory.
"""

import io
import marshal
import pickle
import sys
from collections.abc import Iterable, Mapping
from types import CodeType, ModuleType
from typing import Any

import attrs
import cloudpickle

from arena.errors import BadInput
from arena.game.setting import Setting
from arena.players.origins import is_library_file, note_player_module, package_of
from arena.players.player import Player
from arena.players.registry import Entry, claimed_by
from arena.players.sources import MODULE_PREFIX, PluginFile
from arena.tournament.metrics import Metric, MetricInFile
from arena.tournament.roster import Origins, Roster

Label = tuple[str, str]  # a player's kind and label
_ADVICE_ON_CLASSES = "Make that in its constructor, or put the class in a plugin file."


@attrs.frozen
class PackedPlugin:
    file: PluginFile
    helpers: dict[str, bytes]

    @property
    def sources(self) -> dict[str, bytes]:
        return {self.file.location: self.file.source, **self.helpers}


@attrs.frozen
class PackedRoster:
    """Each player is packed on its own, so one that cannot be unpacked takes no other with it."""

    pickles: dict[Label, bytes]
    origins: dict[Label, Origins]
    names: dict[Label, str]  # for messages, which are stored and so must outlast a label
    plugins: dict[str, PackedPlugin]  # by the path that the user gave
    packages: frozenset[str]  # the installed packages that hold players
    in_every_game: list[Label]
    metrics: dict[str, bytes]
    setting: Setting  # without its loss
    import_path: list[str] = attrs.Factory(lambda: list(sys.path))
    moved_files: dict[str, str] = attrs.Factory(dict)  # where a cluster's worker has data files
    moved_root: str = ""  # the folder that stands there for the root of the file system

    def labels(self, learner: str, adversary: str) -> list[Label]:
        return [("learner", learner), ("adversary", adversary), *self.in_every_game]


def pack(roster: Roster) -> PackedRoster:
    registry = roster.registry
    installed = {package_of(entry.module) for entry in registry.entries if not entry.file}
    skipped = installed | {"arena"} | cloudpickle.list_registry_pickle_by_value()
    local = {module for module in list(sys.modules.values()) if _is_local(module, skipped)}
    in_files = {entry.cls: entry for entry in registry.entries if entry.file}
    for module in local:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickles = {
            (p.kind, p.label): _dump(p, str(p), in_files if p.origins else {}, _ADVICE_ON_CLASSES)
            for p in roster.players
        }
        metrics = {
            name: _dump(metric, f"the metric {name}", in_files, "Make that inside the function.")
            for name, metric in roster.metrics.items()
        }
    finally:
        for module in local:
            cloudpickle.unregister_pickle_by_value(module)
    origins = {(player.kind, player.label): player.origins for player in roster.players}
    packages = (name for name in frozenset().union(*origins.values()) if name in sys.modules)
    files = *registry.files, *roster.metric_files
    return PackedRoster(
        pickles,
        origins,
        {(p.kind, p.label): str(attrs.evolve(p, file="")) for p in roster.players},
        {file.path: PackedPlugin(file, file.helpers) for file in files},
        frozenset(n for n in packages if n != "__main__" and sys.modules[n] not in local),
        [(player.kind, player.label) for player in roster.in_every_game],
        metrics,
        attrs.evolve(roster.setting, loss=None),
    )


def _is_local(module: object, skipped: set[str]) -> bool:
    if type(module) is not ModuleType or sys.modules.get(module.__name__) is not module:
        return False
    if package_of(module.__name__) in skipped:
        return False
    file = vars(module).get("__file__") or ""
    is_plugin_file = module.__name__.startswith(MODULE_PREFIX)  # wherever it lies
    return is_plugin_file or (file.endswith(".py") and not is_library_file(file))


class _Pickler(cloudpickle.Pickler):
    in_files: Mapping[type, Entry]

    def persistent_id(self, value: object) -> tuple[str, str, str] | None:
        entry = self.in_files.get(value) if isinstance(value, type) else None
        return (entry.file, entry.kind, entry.name) if entry else None

    def reducer_override(self, value: object) -> object:
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which blame needs
            return marshal.loads, (marshal.dumps(value),)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2:
            # cloudpickle leaves out what a base class has too, but a mark is not inherited.
            reduced[2][0].update({name: True for name, own in vars(value).items() if own is True})
        return reduced


def _dump(value: object, name: str, in_files: Mapping[type, Entry], advice: str) -> bytes:
    pickler = _Pickler(packed := io.BytesIO())
    pickler.in_files = in_files
    try:
        pickler.dump(value)
    except Exception as error:
        raise BadInput(f"{name} cannot be sent to a worker ({error}). {advice}") from error
    return packed.getvalue()


class FreshCopy:
    """Unpacks players that share their modules and classes with each other, and with no one else.

    Otherwise `mine(eta=1)` could meet what `mine(eta=2)` left in a global or on the class.
    """

    def __init__(self, packed: PackedRoster, origins: Iterable[str]) -> None:
        self._packed = packed
        self._classes: dict[str, dict[Label, type]] = {}  # by plugin file
        cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID.clear()  # or it reuses its classes
        for origin in origins:
            note_player_module(origin)
            if origin in packed.packages:
                _forget_package(origin)

    def unpack(self, label: Label) -> Player:
        return self._with_moved_files(self._unpickle(self._packed.pickles[label]))

    def metric(self, name: str) -> Metric:
        metric = self._unpickle(self._packed.metrics[name])
        if isinstance(metric, MetricInFile):
            return getattr(self._run(metric.file.path), metric.function)
        return metric

    def _run(self, path: str) -> ModuleType:
        plugin = self._packed.plugins[path]
        return plugin.file.run(plugin.helpers)[0]

    def _unpickle(self, pickled: bytes) -> Any:
        unpickler = _Unpickler(io.BytesIO(pickled))
        unpickler.copy = self
        return unpickler.load()

    def plugin_class(self, path: str, kind: str, name: str) -> type:
        if path not in self._classes:
            self._classes[path] = {claim[:2]: claim[2] for claim in claimed_by(self._run(path))}
        return self._classes[path][kind, name]

    def _with_moved_files(self, player: Player) -> Player:
        parameters = dict(player.parameters)
        for name, value in player.parameters.items():
            if isinstance(value, Player):
                parameters[name] = self._with_moved_files(value)
            elif player.text_parameters.get(name) in self._packed.moved_files:
                parameters[name] = type(value)(self._packed.moved_files[str(value)])
        return attrs.evolve(player, parameters=parameters)


class _Unpickler(pickle.Unpickler):
    copy: FreshCopy

    def persistent_load(self, identity: tuple[str, str, str]) -> type:
        return self.copy.plugin_class(*identity)


def _forget_package(package: str) -> None:
    """The next import runs it anew. One with an extension module cannot be loaded twice."""
    modules = {name: one for name, one in sys.modules.items() if package_of(name) == package}
    if all((getattr(one, "__file__", None) or ".py").endswith(".py") for one in modules.values()):
        for name in modules:
            del sys.modules[name]
