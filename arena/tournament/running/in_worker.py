"""The functions that a supervisor calls in its worker."""

import time
from collections.abc import Sequence

import numpy as np

from arena.game.roles import ENGINE
from arena.tournament.roster import Origins
from arena.tournament.running.jobs import Job, Result
from arena.tournament.running.loaded import LoadedRoster
from arena.tournament.running.packing import PackedRoster
from arena.tournament.running.preloading import Import, preload
from arena.workers.child import Parent
from arena.workers.status import Slot

_REPORT_EVERY = 0.25  # seconds; no more finished work than this waits to be stored
_roster: LoadedRoster


def warm_up(parent: Parent, imports: Sequence[Import]) -> None:
    preload(imports)
    # Once it has freed a block so large, glibc keeps smaller ones, and spares their page faults.
    np.empty(31 * 2**20, np.uint8)


def set_up(parent: Parent, packed: PackedRoster, origins: Origins) -> None:
    global _roster
    _roster = LoadedRoster(parent, packed, origins)


def run_job(parent: Parent, job: Job[Result]) -> list[Result]:
    """Send results now and then, and return the last."""
    results, reported = [], time.monotonic()
    for found in job.run(_roster):
        parent.options.show_turn(ENGINE)
        parent.status[Slot.STEP] += len(found)
        _roster.settings.restore()
        results += found
        if time.monotonic() - reported > _REPORT_EVERY:
            parent.send("results", results)
            results, reported = [], time.monotonic()
    return results
