"""Turns a tournament into cells, and the games that are still to play into jobs."""

import functools
import itertools
import math
import random
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.errors import BadInput
from arena.game.engine.as_trace import ROUNDS_TO_REPAY
from arena.game.engine.rings import fits_rings
from arena.game.settings.choice import for_learner
from arena.game.template import LANES, MOST_EXPERTS_IN_LANES
from arena.native.marks import is_compiled
from arena.players.player import Player
from arena.tournament.cluster.pool import ClusterPool
from arena.tournament.keys import MOST_GAMES, TournamentKeys
from arena.tournament.reuse.environment import engine_versions
from arena.tournament.reuse.fingerprints import Fingerprints, short_hash
from arena.tournament.roster import Origins, Roster
from arena.tournament.running.pool import LocalPool
from arena.tournament.running.steps import Seeds, Step, Steps
from arena.tournament.store.records import Cell

Pool = LocalPool | ClusterPool
MOST_CELLS = 50_000
_LARGEST_HELD = 2 * 10**9  # bytes of one history, which metrics and most comparators need whole
_GAMES_IN_A_SEARCH = 1000
_LARGEST_BATCH = 2**27  # bytes of the histories and the waiting rounds that a batch holds
_TRACING_SECONDS = 0.02
_SWEEP_SECONDS = 0.1  # for compiling once, and tracing each cell
_FIRST_GAME_SECONDS = 0.005  # for tracing a cell, and judging its first game
# For compiling a cell's batch. So workers begin on different columns, and do not all compile one.
_FIRST_BATCH_SECONDS = 0.05


def cells_of(tournament: TournamentKeys, roster: Roster) -> list[Cell]:
    sides = roster.adversaries.values(), tournament.experts, tournament.rounds
    pairings = len(roster.learners) * len(sides[0]) * len(sides[1]) * len(sides[2])
    if pairings > MOST_CELLS:
        raise BadInput(f"{pairings:,} pairings and sizes are past the limit of {MOST_CELLS:,}")
    judged = tournament.theorems
    cells = [
        Cell(
            learner.label,
            adversary.label,
            experts,
            rounds,
            is_random=learner.is_random or adversary.is_random,
            learner_is_random=learner.is_random,
            feedback=for_learner(roster.setting, learner.is_bandit).feedback,
            looks_inside=adversary.wants("learner"),
            judges_all=judged == "all" or (judged == "auto" and bool(learner.origins)),
            has_early_checkpoints=True,
        )
        for adversary, experts, rounds, learner in itertools.product(
            *sides, roster.learners.values()
        )
    ]
    games = sum(tournament.seeds if cell.is_random else 1 for cell in cells)
    if games > MOST_GAMES:
        raise BadInput(f"{games:,} games are past the limit of {MOST_GAMES:,}: use fewer seeds")
    return cells


def keyed(cell: Cell, tournament: TournamentKeys, fingerprints: Fingerprints) -> Cell:
    """Name the cell by all that is known before play, so that an edit never meets old ones."""
    players = fingerprints["learner"][cell.learner], fingerprints["adversary"][cell.adversary]
    rules = tournament.loss_range, tournament.outcome_range, tournament.gradient, tournament.record
    against = [*fingerprints["comparator"].values()]
    loss = [*fingerprints["loss"].values()]
    facts = players, loss, cell[2:4], rules, tournament.delay, against, engine_versions()
    findings = sorted(fingerprints.get("metric", {}).items()), cell.judges_all
    return cell._replace(key=short_hash(*facts, findings))


def needs_history(roster: Roster) -> bool:
    return bool(roster.metrics) or not roster.against.is_tracked_by_loop


def _is_native(cell: Cell, roster: Roster) -> bool:
    learner, adversary = roster.learners[cell.learner], roster.adversaries[cell.adversary]
    deals = adversary.has(roster.setting.dealing_method)
    return is_compiled(learner.cls) and (deals or is_compiled(adversary.cls))


def batched_seconds(experts: int, rounds: int) -> float:
    """A game of the quickest players, in a batch."""
    return 3e-6 + 1e-9 * experts * rounds


def seconds(cell: Cell, roster: Roster, is_batched: bool = False) -> float:
    """A rough guess at one game's cost, good only for cutting work into pieces."""
    judging = cell.judges_all * (2e-4 + 3e-8 * cell.experts * cell.rounds)
    if is_batched:
        return judging + batched_seconds(cell.experts, cell.rounds)
    a_round = 3e-9 * cell.experts + (4e-8 if _is_native(cell, roster) else 1e-5)
    if cell.is_tailored:
        a_round *= _GAMES_IN_A_SEARCH
    elif cell.looks_inside:
        a_round += 1e-3
    return judging + 3e-4 + cell.rounds * a_round


def worth_batching(unplayed: Seeds, roster: Roster) -> frozenset[str]:
    """The keys of the cells whose games would repay the trace of a batch, if it has one."""
    if roster.setting.loss:
        return frozenset()
    delay = roster.setting.delay
    alike: dict[object, list[Cell]] = defaultdict(list)
    for cell in unplayed:
        is_kept = needs_history(roster) or cell.judges_all
        histories = is_kept * LANES * len(roster.learners) * stored_bytes(cell, True)
        waiting = LANES * len(roster.learners) * 16 * delay * cell.experts  # weights and losses
        is_apart = cell.looks_inside or histories + waiting > _LARGEST_BATCH
        if _is_native(cell, roster) and fits_rings(delay, cell.experts) and not is_apart:
            learner = roster.learners[cell.learner]  # each entrant of a plugin has its own class
            alike[learner if learner.origins else learner.cls, cell[1:4]].append(cell)
    keys: list[str] = []
    sweeps: dict[object, list[Cell]] = defaultdict(list)  # their cells share one machine code
    for cells in alike.values():
        first, games = cells[0], sum(len(unplayed[cell]) for cell in cells)
        if first.rounds >= ROUNDS_TO_REPAY or _seconds_saved(cells, unplayed) > _TRACING_SECONDS:
            keys += (cell.key for cell in cells)
        elif games >= LANES:
            players = roster.learners[first.learner], roster.adversaries[first.adversary]
            sweeps[*map(_but_for_floats, players), first[2:4]] += cells
    for cells in sweeps.values():
        if _seconds_saved(cells, unplayed) > _SWEEP_SECONDS:
            keys += (cell.key for cell in cells)
    return frozenset(keys)


def _seconds_saved(cells: list[Cell], unplayed: Seeds) -> float:
    return sum(len(unplayed[cell]) * (2.5e-4 + 1.5e-8 * cell.rounds) for cell in cells)


def _but_for_floats(player: Player) -> tuple[type, str]:
    """A trace reads floats as it runs, but any other parameter may shape it."""
    others = {name: value for name, value in player.parameters.items() if type(value) is not float}
    return player.cls, repr(others)


def stored_bytes(cell: Cell, full: bool) -> int:
    history = cell.rounds * cell.numbers_a_round if full else 0
    return 8 * (3 * len(cell.checkpoints) + history) + 200


def by_origins(steps: Iterable[Step], roster: Roster) -> dict[Origins, list[Step]]:
    groups, origins_of = defaultdict(list), functools.cache(roster.origins_of)
    for step in steps:
        groups[origins_of(*step[0][:2])].append(step)
    return groups


class Piece(NamedTuple):
    """The games of one job."""

    steps: Steps
    seconds: float
    size: int  # in bytes, once stored


def pieces(
    unplayed: Seeds, batched: frozenset[str], roster: Roster, full: bool, pool: Pool
) -> list[Piece]:
    """Cut the games of each adversary, size and origins into pieces, the dearest first."""
    cost = {cell.key: seconds(cell, roster, cell.key in batched) for cell in unplayed}
    sizes = {cell.key: stored_bytes(cell, full) for cell in unplayed}
    whole = sum(cost[c.key] * len(seeds) for c, seeds in unplayed.items() if not c.is_tailored)
    target = min(pool.longest_job, max(pool.longest_job / 20, whole / (16 * pool.workers)))
    if isinstance(pool, LocalPool) and pool.workers == 1:  # small pieces only even out the work
        target = pool.longest_job
    for key, size in sizes.items():  # bytes count too, where limited
        cost[key] += 10 * target * size / pool.largest_job
    columns: dict[object, list[Cell]] = defaultdict(list)
    for cell in unplayed:  # one search serves all the seeds of a cell
        columns[cell[1:4], roster.origins_of(*cell[:2]), cell.is_tailored and cell.key].append(cell)
    result: list[Piece] = []
    for number, cells in enumerate(columns.values()):
        # In another order for each column, so that workers compile different learners at once.
        random.Random(number).shuffle(cells)
        games, first = Steps.of_cells({cell: unplayed[cell] for cell in cells}), cells[0]
        seeds = games.seeds
        spent, stored = (
            np.append(0, np.array([each[cell.key] for cell in cells], float)[games.owners].cumsum())
            for each in (cost, sizes)
        )
        deal = 8 * first.rounds * first.experts if full and roster.shares_deal(first) else 0
        lanes = _lanes(cells, batched, pool)
        cuts = _possible_cuts(games, lanes, pool.workers, whole_seeds=bool(deal))
        compiling = _FIRST_BATCH_SECONDS * sum(cell.key in batched for cell in cells)
        setting_up = _FIRST_GAME_SECONDS * len(cells) + compiling
        for start, stop in _cut(spent, cuts, math.inf if first.is_tailored else target):
            repeats = np.count_nonzero(np.diff(seeds[start:stop]) == 0)
            size = int(stored[stop] - stored[start]) - deal * int(repeats)
            extra = 0 if start else setting_up
            result.append(Piece(games[start:stop], spent[stop] - spent[start] + extra, size))
    return sorted(result, key=lambda piece: -piece.seconds)


def _lanes(cells: list[Cell], batched: frozenset[str], pool: Pool) -> int:
    is_batched = any(cell.key in batched for cell in cells)
    fits = LANES * sum(stored_bytes(cell, True) for cell in cells) <= pool.largest_job / 2
    return LANES if is_batched and fits and cells[0].experts <= MOST_EXPERTS_IN_LANES else 1


def _possible_cuts(games: Steps, lanes: int, workers: int, whole_seeds: bool) -> np.ndarray:
    """Where a piece may end. It has a game for each lane, unless a worker would then be idle."""
    ends = games.seed_ends()
    if not (whole_seeds or (lanes > 1 and len(ends) > 1)):
        ends = np.arange(1, len(games) + 1)
    width = min(lanes, math.ceil(len(ends) / workers))
    return np.append(ends[width - 1 : -1 : width], len(games))


def _cut(spent: np.ndarray, cuts: np.ndarray, target: float) -> Iterator[tuple[int, int]]:
    """Each piece ends at the first of the `cuts` where it has cost the target.

    It takes in a remainder of under half the target, which would not repay being set up again.
    """
    start, totals = 0, spent[cuts]
    while start < cuts[-1]:
        stop = int(cuts[min(totals.searchsorted(spent[start] + target), len(cuts) - 1)])
        if totals[-1] - spent[stop] < target / 2:
            stop = int(cuts[-1])
        yield start, stop
        start = stop


def check_room(sizes: list[int], full: bool, folder: Path, pool: Pool) -> None:
    needed, free = sum(sizes), shutil.disk_usage(folder).free
    way_out = 'set record = "summary" (--record summary)' if full else "use fewer seeds"
    if max(sizes, default=0) > pool.largest_job:
        raise BadInput(
            f"one seed's histories take {max(sizes) / 1e9:,.1f} GB, past a cluster's limit of "
            f"{pool.largest_job / 1e9:g} GB: {way_out}"
        )
    if needed > free:
        raise BadInput(
            f"this run needs {needed / 1e9:,.2f} GB on disk, and {free / 1e9:,.2f} GB are free at "
            f"{folder}. Choose another folder, or {way_out}."
        )


def check_memory(cells: list[Cell], roster: Roster, memory_limit: float) -> None:
    """A history that filled a worker would be taken for a player's own memory."""
    largest = max((stored_bytes(cell, full=True) for cell in cells), default=0)
    limit = min(_LARGEST_HELD, memory_limit * 1e9 / 2)
    if largest > limit and needs_history(roster):
        needer = "a metric" if roster.metrics else f"regret against {roster.against}"
        raise BadInput(
            f"{needer} needs a whole history in memory, and one takes {largest / 1e9:,.2g} GB, "
            f"past the limit of {limit / 1e9:g} GB"
            + (", which is half the memory_limit" if limit < _LARGEST_HELD else "")
        )
