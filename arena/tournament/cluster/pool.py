"""Spreads jobs over a dask cluster. Everything travels in messages: no file system is shared."""

import contextlib
import logging
import pickle
import sys
import time
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from arena.errors import BadInput
from arena.tournament.cluster import remote
from arena.tournament.cluster.shipment import Shipment
from arena.tournament.reuse.environment import versions_with
from arena.tournament.reuse.read_log import ReadLog
from arena.tournament.running.games import Games
from arena.tournament.running.packing import PackedRoster
from arena.tournament.store.records import StoredGames
from arena.workers.watch import Limits

if TYPE_CHECKING:
    from distributed import Client, Future

_PATIENCE = 10  # seconds, for a scheduler to answer or a worker to join
_LOGGERS = ("distributed", "distributed.client", "tornado.application")
_GOES_ON = "Finished games are kept, and the same command goes on from there."


class ClusterPool:
    """A `Client` may scale up when it has work, so only an address is given up on when empty."""

    longest_job = 10.0  # seconds; each job starts a process of its own
    largest_job = 10**9  # bytes of histories, which come back in one message
    rounds_in_play = 0
    compiling: tuple[str, ...] = ()

    def __init__(
        self, client: "Client", is_address: bool, limits: Limits, log: ReadLog, packed: PackedRoster
    ) -> None:
        self._client, self._is_address, self._address = client, is_address, client.scheduler.address
        self._limits, self._log = limits, log
        self._versions, self._shipment = versions_with(packed.packages), Shipment(packed, log)
        self._empty_since: float | None = None
        with self._explained():
            while not self._count_workers() and is_address:
                time.sleep(0.2)
            self._refuse_other_software(packed)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BadInput:
            raise
        except Exception as error:  # dask has no common class for these
            if self._client.status == "running" and not isinstance(error, OSError):
                why = f"a job failed on the cluster at {self._address}: {error!r:.300}"
            else:
                why = f"the dask scheduler at {self._address} has gone"
            raise BadInput(f"{why}. {_GOES_ON}") from error

    def _count_workers(self) -> int:
        if self._client.status != "running":
            raise ConnectionError
        threads = sum(
            self._client.sync(self._client.scheduler.ncores, callback_timeout=60).values()
        )
        self.workers = max(1, threads)
        if threads:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            print(f"Waiting for a dask worker to join {self._address}.", file=sys.stderr)
        elif self._is_address and time.monotonic() - self._empty_since > _PATIENCE:
            raise BadInput(
                f"the dask scheduler at {self._address} has no workers. Start one with "
                f"`dask worker {self._address}`, and the same command goes on."
            )
        return threads

    def _refuse_other_software(self, packed: PackedRoster) -> None:
        """Each job checks again, for the sake of workers that join later."""
        answers = self._client.run(versions_with, sorted(packed.packages), on_error="return")
        for worker, versions in answers.items():
            if isinstance(versions, OSError):  # it has just left
                continue
            if isinstance(versions, Exception):
                raise BadInput(
                    f"the dask worker {worker} has no arena, or another version: {versions!r:.200}"
                )
            remote.require_same_software(worker, versions, self._versions)

    def run(self, jobs: list[Games], packed: PackedRoster) -> Iterator[list[StoredGames]]:
        waiting = jobs[::-1]
        running: dict[Future[remote.Played], tuple[Games, bytes]] = {}
        while waiting or running:
            with self._explained():
                self._count_workers()
                while waiting and len(running) < 2 * self.workers:
                    job, shipped = waiting.pop(), self._shipment.pickled
                    running[self._submit(job, shipped)] = job, shipped
                finished = [(*running.pop(f), f.result()) for f in _first_done(list(running))]
            yield []
            for job, shipped, played in finished:
                if not self._shipment.was_enough(shipped, played):
                    waiting.append(job)
                    continue
                for name, content in played.files.items():
                    (job.root / name).parent.mkdir(parents=True, exist_ok=True)
                    (job.root / name).write_bytes(content)
                job.overruns.reasons |= played.overruns.reasons
                self._log.add(job.origins, played.reads)
                yield played.outcomes

    def _submit(self, job: Games, shipped: bytes) -> "Future[remote.Played]":
        # Each task has its own copy, since dask would put tasks that share an input on one worker.
        arguments = self._versions, self._limits, pickle.dumps(job), shipped
        return self._client.submit(remote.play, *arguments, pure=False)


def _first_done(futures: "list[Future[remote.Played]]") -> "list[Future[remote.Played]]":
    """Those that are done, after waiting half a second for one."""
    deadline = time.monotonic() + 0.5
    while not (done := [f for f in futures if f.done()]) and time.monotonic() < deadline:
        time.sleep(0.01)
    return done


@contextlib.contextmanager
def connected(cluster: object) -> "Iterator[Client]":
    try:
        import distributed
    except ImportError:
        raise BadInput("a cluster needs dask: install arena with its `cluster` extra") from None
    if not isinstance(cluster, str):
        yield cast("Client", cluster)
        return
    with contextlib.ExitStack() as stack:
        for logger in map(logging.getLogger, _LOGGERS):
            stack.callback(logger.setLevel, logger.level)  # arena says what went wrong, once
            logger.setLevel(logging.CRITICAL + 1)
        try:
            with warnings.catch_warnings(action="ignore"):  # arena compares versions itself
                client = distributed.Client(cluster, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BadInput(f"no dask scheduler answers at {cluster}: {error}") from None
        try:
            yield client
        finally:
            with contextlib.suppress(OSError):
                client.close(timeout=2)
