"""A few integers that a worker shares with its supervisor, and that outlast a crash."""

import mmap

import numpy as np

ROLE, ROUND, STEP, COMPILING, EXTRA_SECONDS = range(5)
STATUS_BYTES = 5 * 8


def status_array(descriptor: int) -> np.ndarray:
    return np.frombuffer(mmap.mmap(descriptor, STATUS_BYTES), np.int64)
