"""numba's runtime, which only code that allocates arrays needs. It loads none of the compiler."""

import ctypes

from numba.core.registry import cpu_target
from numba.core.runtime import _nrt_python

# Gives up a share in an array that native code allocated.
release_array = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(_nrt_python.c_helpers["MemInfo_release"])


def load_symbols() -> None:
    cpu_target.target_context.refresh()
