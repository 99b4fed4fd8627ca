"""A few integers that a worker shares with its parent, and that outlast a crash."""

import enum
import mmap
from collections.abc import Sequence


class Slot(enum.IntEnum):
    ROLE = 0  # whose move it is
    ROUND = 1
    REAL_ROUND = 2  # set while ROUND is that of a simulated game
    STEP = 3  # how many parts of its job the worker has finished
    OFF_THE_CLOCK = 4  # while arena compiles or draws
    DEALING_SECONDS = 5  # more time for each of the adversary's moves
    LOADING_SECONDS = 6  # more time for whoever is on turn
    PLACE_WANTED = 7  # set by the parent, to ask for the line that is running
    PULSE = 8  # rises for as long as the worker is not held up in one call of a player
    METRIC = 9  # which of a tournament's metrics is being computed, from 1
    BATCH = 10  # rises with each move of a batch of games, and is 0 outside one


STATUS_BYTES = 8 * len(Slot)


def shared_status(descriptor: int) -> memoryview:
    return memoryview(mmap.mmap(descriptor, STATUS_BYTES)).cast("q")


def real_round(status: Sequence[int]) -> int:
    """The round of the game itself, even while an adversary simulates another."""
    return status[Slot.REAL_ROUND] or status[Slot.ROUND]
