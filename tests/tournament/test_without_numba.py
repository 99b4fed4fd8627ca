"""Traced players need llvmlite alone, which starts and compiles far sooner than numba."""

import os
import re


def test_the_usual_run_imports_neither_numba_nor_scipy_cold_or_warm(arena_process, tmp_path):
    """Workers write their imports to the command's standard error."""
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "ARENA_CACHE": str(tmp_path / "c")}
    sizes = "--experts=3", "--rounds=100", "--seeds=100", "--workers=1"  # enough for batches
    for out in ("cold", "warm"):
        done = arena_process("run", *sizes, "--out", out, env=environment)
        assert done.returncode == 0
        modules = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))
        assert "llvmlite" in modules  # which only a worker imports
        assert not {"numba", "scipy"} & modules
