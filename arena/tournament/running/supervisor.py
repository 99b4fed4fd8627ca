"""Runs jobs in worker processes, and turns a hang, a crash or too much memory into one forfeit."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import attrs

from arena.game.roles import ENGINE, ROLES
from arena.players.reads import Reads
from arena.players.sources import environment_without_plugins
from arena.tournament.roster import Origins
from arena.tournament.running import in_worker
from arena.tournament.running.games import Games
from arena.tournament.running.jobs import Job, Result
from arena.tournament.running.packing import PackedRoster
from arena.tournament.running.preloading import Import
from arena.tournament.running.steps import Step
from arena.tournament.store.records import StoredGames
from arena.workers.child import Parent
from arena.workers.failures import Cause, WorkerFailure
from arena.workers.launch import ONE_THREAD, Launch, with_import_path
from arena.workers.status import real_round
from arena.workers.watch import Limits
from arena.workers.worker import Arguments, Worker

_MOST_WORKERS = 3  # kept alive by one supervisor, though only one plays at a time
_STARTS = 3  # attempts, since a worker may be killed from outside as it starts
Emit = Callable[[list[Result]], None]


def worker_environment() -> dict[str, str]:
    return with_import_path(environment_without_plugins() | ONE_THREAD)


class Stopped(Exception):
    """The tournament is over, or was interrupted."""


class Supervisor:
    """Runs one job at a time, in a worker that has run the code of no other origins.

    `on_read` hears what the players read. The first worker starts at once.
    """

    def __init__(
        self, limits: Limits, on_read: Callable[[Origins, Reads], None], launch: Launch
    ) -> None:
        self.limits, self.stopping, self.compiling = limits, False, ""
        self._on_read, self._launch = on_read, launch
        self._workers: dict[Origins, Worker] = {}  # the one that was used last comes last
        self._fresh: set[Origins] = set()  # whose worker has run no job yet
        self._spare: Worker | None = self._start()
        self.preparing: Origins | None = None  # the origins for which the pool last had it prepare

    def _start(self) -> Worker:
        return Worker(self.limits, self._launch, Games.__module__)

    def close(self) -> None:
        for worker in filter(None, (self._spare, *self._workers.values())):
            worker.close()

    @property
    def round_in_play(self) -> int:
        return sum(real_round(worker.status) for worker in list(self._workers.values()))

    def is_ready_for(self, origins: Origins) -> bool:
        return origins in self._workers

    def warm_up(self, imports: Sequence[Import]) -> None:
        self._prepare_spare(frozenset(), in_worker.warm_up, imports)

    def make_ready(self, origins: Origins, packed: PackedRoster) -> None:
        if origins not in self._workers:
            if len(self._workers) == _MOST_WORKERS:
                self._workers.pop(next(iter(self._workers))).close()
            self._workers[origins] = self._prepare_spare(origins, in_worker.set_up, packed, origins)
            self._spare = None
            self._fresh.add(origins)
        self._workers[origins] = self._workers.pop(origins)

    def _prepare_spare(
        self, origins: Origins, prepare: Callable[[Parent, *Arguments], None], *given: *Arguments
    ) -> Worker:
        for _ in range(_STARTS):
            self._spare = self._spare or self._start()
            with contextlib.suppress(ChildProcessError, WorkerFailure):
                self._spare.call(functools.partial(self._listen, origins), prepare, *given)
                return self._spare
            self._spare = None
        raise ChildProcessError("a worker process could not start")

    def _listen(self, origins: Origins, kind: str, content: object) -> None:
        if kind == "read" and isinstance(content, dict):
            self._on_read(origins, content)
        elif kind in ("compiling", "compiled"):
            self.compiling = str(content) if kind == "compiling" else ""
        if self.stopping:
            raise Stopped

    def run(self, job: Job[Result], packed: PackedRoster, emit: Emit[Result]) -> None:
        """Emit the result of each step, but for later seeds of a cell that overran a limit."""
        pending, kills = job.steps, Counter[Step]()
        suspect: Step | None = None  # it runs alone in a new process, where no one can harm it
        while pending:
            steps = [suspect] if suspect else pending
            self.make_ready(job.origins, packed)
            is_fresh = job.origins in self._fresh
            unfinished, failure = self._attempt(attrs.evolve(job, steps=steps), emit)
            if not suspect:
                pending = unfinished
            if failure is None:
                pending, suspect = [step for step in pending if step != suspect], None
                continue
            if failure.is_in_batch and isinstance(job, Games):  # alone, the game will say more
                job.batched = frozenset()
                continue
            cell, _ = step = steps[min(failure.step, len(steps) - 1)]
            if failure.metric and isinstance(job, Games):  # the game is played again without it
                name = list(packed.metrics)[failure.metric - 1]
                job.overruns.reasons[name, cell.key] = failure.details
                continue
            kills[step] += failure.cause is Cause.KILLED
            follows_batch = isinstance(job, Games) and bool(job.batched) and len(steps) > 1
            was_alone = is_fresh and failure.step == 0 and not follows_batch
            was_killed_once = kills[step] == 1  # perhaps from outside
            # Anything but a hang in a move may be the doing of an earlier game in that process.
            is_its_own = failure.cause is Cause.HANG and _is_in_a_turn(failure)
            if is_its_own or (was_alone and not was_killed_once):
                outcome = self._forfeit(step, failure, packed)
                emit([job.failure(cell, outcome)])
                pending = [s for s in pending if s != step and not _overran(outcome, step, s)]
                suspect = None
            else:
                suspect = step if step in pending else None

    def _attempt(
        self, job: Job[Result], emit: Emit[Result]
    ) -> tuple[Sequence[Step], WorkerFailure | None]:
        """The steps that gave no result, and what stopped them."""
        results: list[Result] = []

        def listen(kind: str, content: object) -> None:
            self._listen(job.origins, kind, content)
            if kind == "results" and isinstance(content, list):
                results.extend(content)
                emit(content)

        self._fresh.discard(job.origins)
        try:
            listen("results", self._workers[job.origins].call(listen, in_worker.run_job, job))
        except WorkerFailure as failure:
            del self._workers[job.origins]
            return job.unfinished(results), failure
        finally:
            self.compiling = ""
        return [], None

    def _forfeit(self, step: Step, failure: WorkerFailure, packed: PackedRoster) -> StoredGames:
        (cell, seed), role = step, ROLES[failure.role]
        labels = packed.labels(cell.learner, cell.adversary)
        if failure.place and not _is_in_a_turn(failure):
            # Only its file says whose code that was. Failing that, it is whoever is no built-in.
            suspects = [label for label in labels if packed.origins[label]] or labels
            file = Path(failure.place.file).name
            named = [s for s in suspects if file in {Path(one).name for one in packed.origins[s]}]
            role = (named or suspects)[0][0]
        names = {label[0]: packed.names[label] for label in labels}
        reason = failure.blaming(names.get(role, "the worker"))
        limits = str(self.limits) if failure.cause in (Cause.HANG, Cause.MEMORY) else ""
        retry = failure.cause is Cause.KILLED
        return StoredGames(cell.key, seed, 1, "forfeit", role, reason, limits, retry)


def _is_in_a_turn(failure: WorkerFailure) -> bool:
    return failure.role != ENGINE and not (failure.place and failure.place.is_in_destructor)


def _overran(outcome: StoredGames, culprit: Step, other: Step) -> bool:
    """Whether `other` is a later seed of a cell in which a player passed a limit."""
    (cell, seed), (other_cell, other_seed) = culprit, other
    return bool(outcome.limits) and other_cell == cell and other_seed > seed
