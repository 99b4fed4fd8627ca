"""Four integers that a worker shares with its supervisor, and that outlast a crash."""

import mmap

import numpy as np

ROLE, ROUND, STEP, COMPILING = range(4)
STATUS_BYTES = 4 * 8


def status_array(descriptor: int) -> np.ndarray:
    return np.frombuffer(mmap.mmap(descriptor, STATUS_BYTES), np.int64)
