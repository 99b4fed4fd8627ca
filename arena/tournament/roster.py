"""A tournament's players, and their packed form, which is what reaches a worker."""

import functools
import io
import marshal
import pickle
import sys
import sysconfig
from collections import Counter
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

import attrs
import cloudpickle

from arena.errors import BadInput, Forfeit
from arena.game.match import Match
from arena.game.play import make_setting
from arena.game.setting import Setting
from arena.native.parts import is_installed
from arena.players.player import Player
from arena.players.registry import Registry
from arena.wording import describe_error

if TYPE_CHECKING:
    from arena.tournament.tournament import Tournament


@attrs.frozen
class Roster:
    """Players by label."""

    learners: dict[str, Player]
    adversaries: dict[str, Player]
    setting: Setting
    registry: Registry

    @classmethod
    def of(cls, tournament: "Tournament") -> "Roster":
        registry = Registry(tournament.plugins)
        sides = []
        for kind, given in (
            ("learner", tournament.learners),
            ("adversary", tournament.adversaries),
        ):
            players = [registry.player(kind, one) for one in given]
            (label, times), *_ = Counter(player.label for player in players).most_common()
            if times > 1:
                raise BadInput(f"two players have the label {label}: each {kind} needs its own")
            sides.append({player.label: player for player in players})
        ranges = {key: getattr(tournament, key) for key in ("loss_range", "outcome_range")}
        setting = make_setting(
            registry, loss=tournament.loss, gradient=tournament.gradient, **ranges
        )
        return cls(sides[0], sides[1], setting, registry)

    @property
    def players(self) -> list[Player]:
        loss = [self.setting.loss] if self.setting.loss else []
        return [*self.learners.values(), *self.adversaries.values(), *loss]

    @functools.cached_property
    def data_files(self) -> dict[str, tuple[int, int] | None]:
        """Each with its size and time, as they were when this was first asked."""
        return {file: _stamp(file) for player in self.players for file in player.all_data_files}

    def check_data_files(self) -> None:
        for file, stamp in self.data_files.items():
            if _stamp(file) != stamp:
                raise BadInput(f"{file} changed during the run. Give the same command again.")

    def match(self, learner: str, adversary: str, experts: int, rounds: int, seed: int) -> Match:
        players = self.learners[learner], self.adversaries[adversary]
        return Match(*players, experts, rounds, seed, self.setting)

    def pack(self) -> "PackedRoster":
        """The user's own classes travel by value, so a worker plays exactly what is in memory."""
        installed = {
            e.cls.__module__.partition(".")[0] for e in self.registry.entries if not e.file
        }
        skipped = installed | {"arena"} | cloudpickle.list_registry_pickle_by_value()
        local = {module for module in list(sys.modules.values()) if _is_local(module, skipped)}
        for module in local:
            cloudpickle.register_pickle_by_value(module)
        try:
            pickles = {(p.kind, p.label): _dump(p) for p in self.players}
        finally:
            for module in local:
                cloudpickle.unregister_pickle_by_value(module)
        loss = self.setting.loss
        ranges = self.setting.loss_range, self.setting.outcome_range
        return PackedRoster(pickles, loss.label if loss else None, self.setting.gradient, *ranges)


def _stamp(file: str) -> tuple[int, int] | None:
    about = Path(file).stat() if Path(file).exists() else None
    return about and (about.st_size, about.st_mtime_ns)


@functools.cache
def _library_folders() -> tuple[str, ...]:
    return tuple(
        sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")
    )


def _is_local(module: Any, skipped: set[str]) -> bool:
    if type(module) is not ModuleType or sys.modules.get(module.__name__) is not module:
        return False
    if module.__name__.startswith("arena_plugin_"):  # a plugin file, wherever it lies
        return module.__name__ not in skipped
    file = vars(module).get("__file__") or ""
    is_library = file.startswith(_library_folders()) or is_installed(file)
    return file.endswith(".py") and not is_library and module.__name__.split(".")[0] not in skipped


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which blame needs
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _dump(player: Player) -> bytes:
    try:
        _Pickler(packed := io.BytesIO()).dump(player)
        return packed.getvalue()
    except Exception as error:
        raise BadInput(
            f"{player} cannot be sent to a worker ({error}). Make that in its constructor."
        ) from error


@attrs.define(eq=False)
class PackedRoster:
    """Each player is unpacked on its own, so one that cannot be takes no other with it."""

    pickles: dict[tuple[str, str], bytes]
    loss: str | None
    gradient: bool
    loss_range: Any
    outcome_range: Any
    import_path: list[str] = attrs.Factory(lambda: list(sys.path))  # plugin files add to it
    moved_files: dict[str, str] = attrs.Factory(dict)  # where data files lie on this machine
    _players: dict[tuple[str, str], Player] = attrs.Factory(dict)

    def player(self, kind: str, label: str) -> Player:
        if (kind, label) not in self._players:
            try:
                player = pickle.loads(self.pickles[kind, label])
            except Exception as error:
                message = f"{label} could not be loaded in a worker: {describe_error(error)}"
                raise Forfeit(message, kind) from error
            self._players[kind, label] = self._rehomed(player)
        return self._players[kind, label]

    def _rehomed(self, player: Player) -> Player:
        parameters = dict(player.parameters)
        for name, value in player.parameters.items():
            if isinstance(value, Player):
                parameters[name] = self._rehomed(value)
            elif isinstance(value, str | Path):
                parameters[name] = self.moved_files.get(str(value), value)
        return attrs.evolve(player, parameters=parameters)

    def match(self, learner: str, adversary: str, experts: int, rounds: int, seed: int) -> Match:
        loss = self.player("loss", self.loss) if self.loss else None
        setting = Setting(self.loss_range, loss, self.gradient, self.outcome_range)
        players = self.player("learner", learner), self.player("adversary", adversary)
        return Match(*players, experts, rounds, seed, setting)
