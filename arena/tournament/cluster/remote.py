"""What a dask worker does with a job: it supervises a process, just as a local run does."""

import contextlib
import os
import pickle
import tempfile
from pathlib import Path
from typing import NamedTuple

import attrs

from arena.errors import BadInput
from arena.native import cache
from arena.players.reads import Reads
from arena.tournament.reuse.environment import versions_with
from arena.tournament.running.measuring import Overruns
from arena.tournament.running.packing import PackedPlugin, PackedRoster
from arena.tournament.running.supervisor import Supervisor, worker_environment
from arena.tournament.store.records import StoredGames
from arena.workers.launch import Launch
from arena.workers.watch import Limits


class Inputs(NamedTuple):
    """What the players need from the machine on which the run was started."""

    packed: PackedRoster
    folder: str  # the working one
    files: dict[str, bytes | None]  # by absolute path; None is a folder
    variables: dict[str, str | None]  # None is one that is not set
    data_files: frozenset[str]  # as parameters name them


class Played(NamedTuple):
    worker: str
    outcomes: list[StoredGames]
    files: dict[str, bytes]  # the arrays and tables
    reads: Reads
    overruns: Overruns


def require_same_software(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    differences = [
        f"{name} is {theirs.get(name) or 'missing'} there, and {version} here"
        for name, version in ours.items()
        if theirs.get(name) != version
    ]
    if differences:
        raise BadInput(
            f"the dask worker {worker} would play other games: {'; '.join(differences)}. Install "
            "the same versions on it, and restart it."
        )


def play(versions: dict[str, str], limits: Limits, job: bytes, shipped: bytes) -> Played:
    from distributed import get_worker

    worker, inputs = get_worker().address, pickle.loads(shipped)
    require_same_software(worker, versions_with(sorted(inputs.packed.packages)), versions)
    outcomes: list[StoredGames] = []
    reads: Reads = {}
    with tempfile.TemporaryDirectory() as scratch:
        mirror, games = _Mirror(Path(scratch).resolve() / "root", inputs), Path(scratch, "games")
        supervisor = Supervisor(
            limits,
            lambda _, found: reads.update(mirror.as_at_home(found)),
            Launch(mirror.environment(), mirror.of(inputs.folder)),
        )
        with contextlib.closing(supervisor):
            moved_job = attrs.evolve(pickle.loads(job), root=games)
            supervisor.run(moved_job, mirror.roster(), outcomes.extend)
        files = {p.relative_to(games).as_posix(): p.read_bytes() for p in games.glob("*/*")}
    return Played(worker, outcomes, files, reads, moved_job.overruns)


class _Mirror:
    """A folder that stands for the other machine's file system, so that relative paths work."""

    def __init__(self, root: Path, inputs: Inputs) -> None:
        self._root, self._inputs = root, inputs
        self.of(inputs.folder).mkdir(parents=True)
        for name, content in inputs.files.items():
            path = self.of(name)
            (path if content is None else path.parent).mkdir(parents=True, exist_ok=True)
            if content is not None:
                path.write_bytes(content)

    def of(self, absolute: str) -> Path:
        return self._root.joinpath(*Path(os.path.normpath(absolute)).parts[1:])

    def as_at_home(self, found: Reads) -> Reads:
        root, anchor = f"{self._root}{os.sep}", Path(self._inputs.folder).anchor
        return {read.replace(root, anchor): value for read, value in found.items()}

    def environment(self) -> dict[str, str]:
        variables = worker_environment() | {"ARENA_CACHE": str(cache.folder())}
        merged = variables | self._inputs.variables
        return {name: value for name, value in merged.items() if value is not None}

    def roster(self) -> PackedRoster:
        packed = self._inputs.packed
        plugins = {
            path: PackedPlugin(
                attrs.evolve(plugin.file, location=str(self.of(plugin.file.location))),
                {str(self.of(file)): source for file, source in plugin.helpers.items()},
            )
            for path, plugin in packed.plugins.items()
        }
        absolute = (file for file in self._inputs.data_files if Path(file).is_absolute())
        moved = {file: str(self.of(file)) for file in absolute}
        return attrs.evolve(packed, plugins=plugins, moved_files=moved, moved_root=str(self._root))
