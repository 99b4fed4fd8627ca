import compileall
import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


# Compiling makes many objects and little garbage, and searching them takes time.
gc.set_threshold(100_000)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are processors, since many tests wait for a time limit."""
    return min(os.cpu_count() + 1, 8)


def pytest_configure(config):
    """Make bytecode, as installing does, or each command under test would compile arena anew."""
    if not hasattr(config, "workerinput"):
        for package in ("arena", "plugins"):
            compileall.compile_dir(config.rootpath / package, quiet=1)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data and reference values, which lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("needs the outside data and reference values in ../shared")
    return folder


@pytest.fixture(scope="session")
def golden(shared):
    return json.loads((shared / "reference" / "golden.json").read_text())


@pytest.fixture
def arena_process(tmp_path):
    """Run the real command in a process of its own, in the test's folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-B", "-m", "arena", *map(str, arguments)]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", **options
        )

    return run


@pytest.fixture
def write(tmp_path):
    """Write files, given by their path within the test's folder."""

    def write_all(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")

    return write_all
