"""Spreads jobs over a dask cluster. Everything travels in messages: no file system is shared."""

import contextlib
import pickle
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import attrs

from arena.errors import BadInput
from arena.tournament.jobs import Games
from arena.tournament.records import Outcome
from arena.tournament.roster import PackedRoster
from arena.tournament.supervisor import Supervisor
from arena.tournament.watch import Limits
from arena.wording import version


class ClusterPool:
    longest_job = 10.0  # seconds; each job starts a process of its own
    largest_job = 10**9  # bytes of histories, which come back in one message
    rounds_in_play = 0
    compiling: tuple[str, ...] = ()

    def __init__(self, cluster: Any, limits: Limits, data_files: set[str]) -> None:
        try:
            import distributed
        except ImportError:
            raise BadInput("a cluster needs dask: install arena with its `cluster` extra") from None
        self._cleanup = contextlib.ExitStack()
        if isinstance(cluster, str):
            try:
                client = distributed.Client(cluster, timeout=10, set_as_default=False)
            except (OSError, ValueError) as error:
                raise BadInput(f"no dask scheduler answers at {cluster}: {error}") from None
            cluster = self._cleanup.enter_context(client)
        self._client, self._limits = cluster, limits
        self._data = {name: Path(name).read_bytes() for name in data_files}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def workers(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def run(
        self, jobs: list[Games], roster: PackedRoster, trim: Callable[[Games], Games]
    ) -> Iterator[list[Outcome]]:
        from distributed import wait

        # In each task, since dask would place tasks that share an input on the worker that has it.
        luggage = pickle.dumps((roster, self._limits, self._data))
        waiting = jobs[::-1]
        running: dict[Any, Games] = {}
        while waiting or running:
            while waiting and len(running) < 2 * self.workers:
                job = trim(waiting.pop())
                running[self._client.submit(_play, version(), job, luggage, pure=False)] = job
            with contextlib.suppress(TimeoutError):
                wait(list(running), timeout=0.5, return_when="FIRST_COMPLETED")
            yield []
            for future in [future for future in running if future.done()]:
                root, (outcomes, files) = running.pop(future).root, future.result()
                for name, content in files.items():
                    (root / name).parent.mkdir(parents=True, exist_ok=True)
                    (root / name).write_bytes(content)
                yield outcomes


def _play(
    wanted_version: str, job: Games, luggage: bytes
) -> tuple[list[Outcome], dict[str, bytes]]:
    """Runs on a dask worker, which supervises a process just as a local run does."""
    if version() != wanted_version:
        raise BadInput(f"a dask worker has arena {version()}, and this machine {wanted_version}")
    roster, limits, data = pickle.loads(luggage)
    outcomes: list[Outcome] = []
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Supervisor(limits)) as boss:
        moved = {name: Path(scratch, str(at), Path(name).name) for at, name in enumerate(data)}
        for name, path in moved.items():
            path.parent.mkdir()
            path.write_bytes(data[name])
        roster = attrs.evolve(roster, moved_files={name: str(path) for name, path in moved.items()})
        root = Path(scratch, "games")
        boss.run(attrs.evolve(job, root=root), roster, outcomes.extend)
        return outcomes, {str(p.relative_to(root)): p.read_bytes() for p in root.glob("*/*.npy")}
