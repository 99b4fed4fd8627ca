"""A worker's own copies of a tournament's players."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import attrs
import numpy as np

from arena.errors import BadInput, Forfeit
from arena.game.comparators import CheckedComparator
from arena.game.match import Match
from arena.game.roles import ENGINE, ROLES
from arena.game.setting import Setting
from arena.game.template import Template
from arena.players.player import Player
from arena.players.read_watcher import ReadWatcher
from arena.players.sources import note_named_files
from arena.tournament.metrics import Metric
from arena.tournament.reuse.signatures import Signer
from arena.tournament.roster import Origins
from arena.tournament.running.packing import FreshCopy, Label, PackedRoster
from arena.tournament.store.records import Cell
from arena.wording import describe_error
from arena.workers.child import Parent
from arena.workers.status import Slot

_LOADING_SECONDS = 600


class _ProcessSettings:
    """What one player may change for itself, and that must not reach the next."""

    def __init__(self) -> None:
        self._folder, self._errors, self._filters = Path.cwd(), np.geterr(), list(warnings.filters)

    def restore(self) -> None:
        os.chdir(self._folder)
        np.seterr(**self._errors)
        warnings.filters[:] = self._filters  # type: ignore[index]


class Pairing(NamedTuple):
    learner: Player
    adversary: Player
    setting: Setting
    against: CheckedComparator


class LoadedRoster:
    """A worker's players. Each is loaded apart, unless its opponent has the same origin."""

    def __init__(self, parent: Parent, packed: PackedRoster, origins: Origins) -> None:
        sys.path += [folder for folder in packed.import_path if folder not in sys.path]
        self.parent, self.options, self._packed = parent, parent.options, packed
        self._loaded: dict[tuple[Label, ...], dict[Label, Player]] = {}
        self._pairings: dict[tuple[str, str], Pairing] = {}
        self.templates: dict[str, Template] = {}  # by cell: the last job's, for the next to use
        self.metric_names = list(packed.metrics)
        self.delay = packed.setting.delay
        self._metrics: dict[str, Metric] = {}
        self.watcher = ReadWatcher(lambda found: parent.send("read", found))
        self.signer = Signer(self.watcher, packed.moved_root) if origins else None
        if origins:  # built-ins read nothing but the files that their parameters name
            self.watcher.__enter__()
        for plugin in filter(None, map(packed.plugins.get, origins)):
            note_named_files(self.watcher, plugin.sources)
        self.settings = _ProcessSettings()

    def match(self, cell: Cell, seed: int) -> Match:
        learner, adversary, setting, _ = self.pairing(cell)
        return Match(learner, adversary, cell.experts, cell.rounds, seed, setting)

    def pairing(self, cell: Cell) -> Pairing:
        if cell[:2] not in self._pairings:
            labels = self._packed.labels(cell.learner, cell.adversary)
            own = {label[0]: self._player(label, labels) for label in labels}
            setting = attrs.evolve(self._packed.setting, loss=own.get("loss"))
            against = CheckedComparator(own["comparator"])
            self._pairings[cell[:2]] = Pairing(own["learner"], own["adversary"], setting, against)
        return self._pairings[cell[:2]]

    def metric(self, name: str) -> Metric:
        if name not in self._metrics:
            with self._loading("metric"):
                metric = FreshCopy(self._packed, ()).metric(name)
            assert self.signer
            self.signer.note_files_in(metric)
            self._metrics[name] = metric
        return self._metrics[name]

    def _player(self, label: Label, company: list[Label]) -> Player:
        origins = self._packed.origins
        kin = tuple(one for one in company if one == label or origins[one] & origins[label])
        if kin not in self._loaded:
            self._loaded[kin] = self._load(kin)
        return self._loaded[kin][label]

    def _load(self, labels: tuple[Label, ...]) -> dict[Label, Player]:
        origins = frozenset().union(*(self._packed.origins[label] for label in labels))
        copy, players = FreshCopy(self._packed, origins), {}
        for kind, name in labels:
            try:
                with self._loading(kind):
                    players[kind, name] = copy.unpack((kind, name))
            except Exception as error:
                is_explained = isinstance(error, BadInput)
                reason = str(error) if is_explained else describe_error(error)
                cause = error.__cause__ if is_explained else error
                message = f"{self._packed.names[kind, name]} could not be loaded in a worker"
                raise Forfeit(f"{message}: {reason}", kind) from cause
        self.settings = _ProcessSettings()  # what a plugin sets as it loads is meant to last
        return players

    @contextlib.contextmanager
    def _loading(self, kind: str) -> Iterator[None]:
        status = self.parent.status
        role = ROLES.index(kind) if kind in ROLES else ENGINE  # only players have turns
        status[Slot.LOADING_SECONDS], status[Slot.ROLE] = _LOADING_SECONDS, role
        self.watcher.is_loading = True
        try:
            yield
        finally:
            self.watcher.is_loading = False
            status[Slot.ROLE], status[Slot.LOADING_SECONDS] = ENGINE, 0
