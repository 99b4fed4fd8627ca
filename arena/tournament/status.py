"""A few integers that a worker shares with its supervisor, and that outlast a crash."""

import mmap
from typing import Any

import numpy as np

ROLE, ROUND, REAL_ROUND, STEP, COMPILING, EXTRA_SECONDS = range(6)
STATUS_BYTES = 6 * 8


def status_array(descriptor: int) -> np.ndarray:
    return np.frombuffer(mmap.mmap(descriptor, STATUS_BYTES), np.int64)


def real_round(status: Any) -> int:
    """The round of the game itself, even while an adversary simulates another."""
    return int(status[REAL_ROUND] or status[ROUND])
