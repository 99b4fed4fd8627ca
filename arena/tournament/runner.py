"""Runs a tournament: surveys its cells, plays what its folder lacks, and stores what comes back."""

import contextlib
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import psutil

from arena.errors import BadInput
from arena.game.comparators import Comparator
from arena.game.setting import whole_number
from arena.tournament import schedule
from arena.tournament.description import describe
from arena.tournament.index import Index
from arena.tournament.jobs import Games, Survey
from arena.tournament.pool import LocalPool
from arena.tournament.progress import Progress
from arena.tournament.records import Cell, Outcome
from arena.tournament.results import Results, read_results
from arena.tournament.roster import PackedRoster, Roster
from arena.tournament.tournament import Tournament
from arena.tournament.watch import Limits
from arena.wording import count

_STORE_EVERY = 0.25  # seconds


def run_tournament(tournament: Tournament, out: Path, workers: int | None, cluster: Any) -> Results:
    workers = _cores() if workers is None else whole_number("workers", workers, 1, 1024)
    limits = Limits(tournament.time_limit, tournament.memory_limit)
    with contextlib.ExitStack() as stack:
        pool: Any = stack.enter_context(LocalPool(1 if cluster else workers, limits))
        roster = Roster.of(tournament)
        files = set(roster.data_files)  # before they are hashed
        wanted, packed = schedule.cells_of(tournament, roster), roster.pack()
        fingerprints: dict[str, dict[str, str]] = {"learner": {}, "adversary": {}, "loss": {}}
        for player in roster.players:
            fingerprints[player.kind][player.label] = player.fingerprint()
        cells, unplayable = [], {}
        for cell, outcome in _survey(tournament, wanted, pool, packed):
            cells.append(cell := schedule.keyed(cell, tournament, fingerprints))
            if outcome:
                unplayable[len(cells) - 1] = outcome
        if cluster:
            from arena.tournament.cluster import ClusterPool

            pool = stack.enter_context(ClusterPool(cluster, limits, files))
        index = stack.enter_context(_exclusive_index(out))
        playable = [cell for at, cell in enumerate(cells) if at not in unplayable]
        jobs = _jobs(tournament, roster, playable, index, pool, str(limits))
        description = describe(tournament, roster, fingerprints, cells, unplayable, str(limits))
        number = index.begin_run(description)
        _play(jobs, roster, pool, packed, index)
        played = sum(len(job.steps) for job in jobs)
        return read_results(index, number, roster=roster, played=played)


def _cores() -> int:
    process = psutil.Process()
    return (
        len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    )


def _survey(
    tournament: Tournament, cells: list[Cell], pool: LocalPool, packed: PackedRoster
) -> list[tuple[Cell, Outcome | None]]:
    """Each cell at its real size, once, with the outcome that rules it out if there is one."""
    against, seed = Comparator.parse(tournament.against), tournament.game_seeds[0]
    numbered = [(cell._replace(key=str(at)), seed) for at, cell in enumerate(cells)]
    jobs = [Survey(numbered[at : at + 200], against) for at in range(0, len(cells), 200)]
    findings = [finding for batch in pool.run(jobs, packed) for finding in batch]
    surveyed: dict[tuple[Any, ...], tuple[Cell, Outcome | None]] = {}
    notes: dict[str, None] = {}
    for cell, found in sorted(findings, key=lambda finding: int(finding[0].key)):
        surveyed.setdefault(cell[:4], (cell, found if isinstance(found, Outcome) else None))
        if not isinstance(found, Outcome):
            notes |= dict.fromkeys(f"{cell.adversary}: {note}" for note in found)
    for note in notes:
        print(note, file=sys.stderr)
    by_column = defaultdict(list)  # an adversary's own size can merge columns that were apart
    for cell, outcome in surveyed.values():
        by_column[cell[1:4]].append((cell, outcome))
    return [finding for column in by_column.values() for finding in column]


@contextlib.contextmanager
def _exclusive_index(out: Path) -> Iterator[Index]:
    import filelock

    out.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(out / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        print(f"Waiting for another run in {out} to end.", file=sys.stderr)
        lock.acquire()
    try:
        with Index(out, create=True) as index:
            index.remove_unfinished()
            yield index
    finally:
        lock.release()


def _jobs(
    tournament: Tournament, roster: Roster, cells: list[Cell], index: Index, pool: Any, limits: str
) -> list[Games]:
    steps = []
    for cell in {cell.key: cell for cell in cells}.values():  # two labels may mean one player
        seeds = tournament.game_seeds if cell.is_random else range(1)
        done, light = index.outcomes(cell.key, seeds, limits), cell._replace(bound_curve=())
        steps += [(light, seed) for seed in seeds if seed not in done or done[seed].retry]
    full, against = tournament.record == "full", Comparator.parse(tournament.against)
    batches = schedule.batches(steps, roster, full, pool)
    schedule.check_room(batches, tournament, roster, index.folder, pool.largest_job)
    root = index.games_folder.absolute()
    return [Games(batch, against, full, tournament.game_seeds[0], root) for batch in batches]


def _play(jobs: list[Games], roster: Roster, pool: Any, packed: PackedRoster, index: Index) -> None:
    overran: dict[str, int] = {}  # by cell, the least seed whose game overran a limit

    def trim(job: Games) -> Games:
        return attrs.evolve(job, steps=[(c, s) for c, s in job.steps if s <= overran.get(c.key, s)])

    steps = [step for job in jobs for step in job.steps]
    cells = schedule.distinct_cells(steps)
    cost = {cell.key: schedule.seconds(cell, roster) for cell in cells}
    whole = sum(cost[cell.key] for cell, _ in steps)
    a_round = min((cost[cell.key] / cell.rounds for cell in cells), default=0)
    all_games = count(len(steps), "game")
    progress, games, done = Progress(), 0, 0.0
    unstored: list[Outcome] = []
    stored = time.monotonic()

    def store() -> None:
        roster.check_data_files()  # or games on new contents would be stored under the old hash
        index.add(unstored)
        unstored.clear()

    try:
        for outcomes in pool.run(jobs, packed, trim):
            unstored += outcomes
            games += len(outcomes)
            for outcome in outcomes:
                done += cost[outcome.cell]
                if outcome.limits:
                    overran[outcome.cell] = min(
                        outcome.seed, overran.get(outcome.cell, outcome.seed)
                    )
            if unstored and time.monotonic() - stored > _STORE_EVERY:
                store()
                stored = time.monotonic()
            compiling = f", compiling {', '.join(pool.compiling)}" if pool.compiling else ""
            share = min(1.0, (done + a_round * pool.rounds_in_play) / whole)
            progress.show(share, f"{games:,} of {all_games}{compiling}")
    except OSError as error:
        raise BadInput(
            f"the run in {index.folder} stopped: {error.strerror or error}. Finished games are "
            "kept, and the same command goes on from there."
        ) from error
    finally:
        progress.clear()
        with contextlib.suppress(*[OSError] * bool(sys.exception())):
            store()
