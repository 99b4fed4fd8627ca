"""Runs a tournament: surveys its cells, plays what its folder lacks, and stores what comes back."""

import contextlib
import itertools
import math
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from arena.errors import BadInput
from arena.game.limits import whole_number
from arena.players import reads
from arena.tournament.cluster.pool import ClusterPool, connected
from arena.tournament.keys import TournamentKeys
from arena.tournament.results import Results
from arena.tournament.reuse.fingerprints import fingerprints_of
from arena.tournament.reuse.read_log import ReadLog
from arena.tournament.reuse.variants import Variants
from arena.tournament.roster import Origins, Roster
from arena.tournament.running import schedule
from arena.tournament.running.games import Games
from arena.tournament.running.games_progress import GamesProgress
from arena.tournament.running.jobs import Signing, Survey
from arena.tournament.running.measuring import Overruns
from arena.tournament.running.packing import pack
from arena.tournament.running.pool import SECONDS_TO_REPAY, LocalPool
from arena.tournament.running.preloading import scipy_imports
from arena.tournament.running.steps import Seeds, Step
from arena.tournament.running.supervisor import worker_environment
from arena.tournament.store.arrays import ArrayReader
from arena.tournament.store.description import describe
from arena.tournament.store.folder import open_for_writing
from arena.tournament.store.index import Index
from arena.tournament.store.records import Cell, StoredGames
from arena.wording import count
from arena.workers.watch import Limits

_STORE_EVERY = 0.25  # seconds
_STEPS_IN_A_SMALL_JOB = 200


def run_tournament(
    tournament: TournamentKeys, out: Path, workers: int | None, cluster: object
) -> Results:
    workers = _cores() if workers is None else whole_number("workers", workers, 1, 1024)
    limits = Limits(tournament.time_limit, tournament.memory_limit)
    log = ReadLog(worker_environment())
    with contextlib.ExitStack() as stack:
        local = LocalPool(1 if cluster else workers, limits, log, scipy_imports(tournament.plugins))
        stack.callback(local.close)
        is_long = _least_seconds(tournament) > SECONDS_TO_REPAY
        local.grow_to(2 if is_long else 1)  # they start while the plugins load here
        run = _Run(tournament, local, log, str(limits))
        cells = run.survey()
        if cluster:
            client = stack.enter_context(connected(cluster))
            run.pool = ClusterPool(client, isinstance(cluster, str), limits, log, run.packed)
        with _explaining_stops(out), open_for_writing(out) as index:
            return run.complete(cells, index)


@contextlib.contextmanager
def _explaining_stops(out: Path) -> Iterator[None]:
    try:
        yield
    except (BrokenPipeError, FileExistsError, NotADirectoryError):
        raise
    except OSError as error:
        raise BadInput(
            f"the run in {out} stopped: {error.strerror or error}. Finished games are kept, and "
            "the same command goes on from there."
        ) from error


def _least_seconds(tournament: TournamentKeys) -> float:
    """Guess its time before the players are loaded, as if they were all random and batched."""
    sizes = itertools.product(tournament.experts, tournament.rounds)
    a_game = sum(itertools.starmap(schedule.batched_seconds, sizes))
    return a_game * len(tournament.learners) * len(tournament.adversaries) * tournament.seeds


def _cores() -> int:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):
        return len(process.cpu_affinity())
    return psutil.cpu_count() or 1


class _Run:
    """`local` looks at players before play, and `pool` plays the games."""

    def __init__(
        self, tournament: TournamentKeys, local: LocalPool, log: ReadLog, limits: str
    ) -> None:
        self.tournament, self.local, self.log, self.limits = tournament, local, log, limits
        self.pool: schedule.Pool = local
        self.roster = Roster.of(tournament)
        for player in self.roster.players:  # before the fingerprints hash these files
            log.add_data_files(player.all_data_files)
        self.wanted, self.packed = schedule.cells_of(tournament, self.roster), pack(self.roster)
        self.fingerprints = fingerprints_of(self.roster)

    def _small_jobs(self, steps: list[Step]) -> Iterator[tuple[list[Step], Origins]]:
        """Each worker gets a share, so that they all load the players at once."""
        share = min(_STEPS_IN_A_SMALL_JOB, math.ceil(len(steps) / self.local.size))
        for origins, own in schedule.by_origins(steps, self.roster).items():
            for at in range(0, len(own), share):
                yield own[at : at + share], origins

    def survey(self) -> list[Cell]:
        """Build each cell's players, and return the cells with their real sizes and keys."""
        seed = self.tournament.game_seeds[0]
        numbered = [(cell._replace(key=str(at)), seed) for at, cell in enumerate(self.wanted)]
        jobs = [Survey(*job) for job in self._small_jobs(numbered)]
        findings = [finding for batch in self.local.run(jobs, self.packed) for finding in batch]
        findings.sort(key=lambda finding: int(finding[0].key))
        for note in dict.fromkeys(f"{c.adversary}: {n}" for c, notes in findings for n in notes):
            print(note, file=sys.stderr)
        # An adversary's own size can merge columns that were apart.
        columns: dict[tuple[str, int, int], dict[str, Cell]] = defaultdict(dict)
        for cell, _ in findings:
            columns[cell.adversary, cell.experts, cell.rounds].setdefault(cell.learner, cell)
        cells = [cell for column in columns.values() for cell in column.values()]
        return [schedule.keyed(cell, self.tournament, self.fingerprints) for cell in cells]

    def complete(self, cells: list[Cell], index: Index) -> Results:
        variants = Variants(index, self.log)
        playable = {
            c: self.roster.origins_of(c.learner, c.adversary) for c in cells if not c.unplayable
        }
        keys = variants.choose(playable, self._sign)
        cells = [cell._replace(key=keys.get(cell.key, cell.key)) for cell in cells]
        with_games = [cell for cell in cells if not cell.unplayable]
        unplayed = self._unplayed(with_games, index)
        jobs = self._jobs(unplayed, index)
        schedule.check_memory(with_games, self.roster, self.tournament.memory_limit)
        played = sum(len(job.steps) for job in jobs)
        about = describe(self.tournament, self.roster, self.fingerprints, cells, self.limits)
        number = index.begin_run(about)
        progress = GamesProgress(unplayed, self.roster)
        self.local.grow_to(min(len(jobs), math.ceil(progress.seconds / SECONDS_TO_REPAY)))
        self._play(jobs, progress, index, variants)
        self.local.stop()
        for read in sorted(variants.uncheckable)[:1]:
            print(
                f"A player depends on {reads.describe(read)}, which arena cannot check again, so "
                "the next run plays its games anew.",
                file=sys.stderr,
            )
        results = Results(index, number, self.roster.registry.files, self.roster.players, played)
        for name, games in Counter(failure.metric for failure in results.metric_failures).items():
            print(f"The metric {name!r} failed in {count(games, 'game')}.", file=sys.stderr)
        return results

    def _sign(self, steps: list[Step]) -> dict[str, str]:
        batches = self.local.run([Signing(*job) for job in self._small_jobs(steps)], self.packed)
        return {key: signature for batch in batches for key, signature in batch}

    def _jobs(self, unplayed: Seeds, index: Index) -> list[Games]:
        tournament, roster = self.tournament, self.roster
        full, batched = tournament.record == "full", schedule.worth_batching(unplayed, roster)
        pieces = schedule.pieces(unplayed, batched, roster, full, self.pool)
        schedule.check_room([piece.size for piece in pieces], full, index.folder, self.pool)
        rules = full, tournament.game_seeds[0], index.games_folder.absolute()
        needs_history, overruns, jobs = schedule.needs_history(roster), Overruns(), []
        for steps, _, _ in pieces:
            own = batched.intersection(cell.key for cell in steps.cells)
            origins = roster.origins_of(*steps.cells[0][:2])
            jobs.append(Games(steps, origins, *rules, needs_history, overruns, own))
        return jobs

    def _unplayed(self, cells: list[Cell], index: Index) -> Seeds:
        """The games that the folder lacks, or holds damaged."""
        wanted: dict[Cell, range] = {}
        stored: list[StoredGames] = []
        for cell in {cell.key: cell for cell in cells}.values():  # two labels may mean one player
            seeds = wanted[cell._replace(bound_curve=())] = cell.seeds(self.tournament.game_seeds)
            stored += index.outcomes(cell, seeds, self.limits)
        arrays = ArrayReader(index.games_folder, self.roster.setting.dealt_columns)
        if damaged := list(arrays.damaged(stored)):
            games = count(len(damaged), "stored game")
            print(f"Playing {games} again, whose arrays are damaged or missing.", file=sys.stderr)
        missing = {cell.key: np.ones(len(seeds), bool) for cell, seeds in wanted.items()}
        firsts = {cell.key: seeds.start for cell, seeds in wanted.items()}
        for one in stored:
            missing[one.cell][one.seed - firsts[one.cell] :][: one.games] = one.retry
        for one in damaged:
            missing[one.cell][one.seed - firsts[one.cell]] = True
        left = {cell: firsts[cell.key] + np.flatnonzero(missing[cell.key]) for cell in wanted}
        return {cell: seeds for cell, seeds in left.items() if len(seeds)}

    def _play(
        self, jobs: list[Games], progress: GamesProgress, index: Index, variants: Variants
    ) -> None:
        unstored: list[StoredGames] = []

        def store() -> None:
            self.log.require_unchanged()
            index.add(unstored, variants.to_store({outcome.cell for outcome in unstored}))
            unstored.clear()

        try:
            stored = time.monotonic()
            for outcomes in self.pool.run(jobs, self.packed):
                unstored += outcomes
                for overrun in (outcome for outcome in outcomes if outcome.limits):
                    for job in jobs:
                        job.drop_seeds_after(overrun)
                if unstored and time.monotonic() - stored > _STORE_EVERY:
                    store()
                    stored = time.monotonic()
                progress.advance(outcomes, self.pool)
        except BaseException:
            with contextlib.suppress(OSError):  # the first error says more
                store()
            raise
        finally:
            progress.clear()
        store()
