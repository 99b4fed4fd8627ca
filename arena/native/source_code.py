"""A digest of a package's source, which every start of a worker or a run has to make."""

import os
from pathlib import Path

import xxhash


def source_digest(path: Path, without: str = "") -> str:
    """Of one Python file, or all that are in a folder, but not in any named `without`."""
    files = [str(path)] if path.is_file() else []
    for folder, inner, names in os.walk(path):  # several times quicker than `Path.rglob`
        inner[:] = sorted(set(inner) - {"__pycache__", without})
        files += [f"{folder}{os.sep}{name}" for name in sorted(names) if name.endswith(".py")]
    hasher = xxhash.xxh3_128()
    for name in files:
        with open(name, "rb", buffering=0) as file:  # noqa: PTH123
            hasher.update(file.read().replace(b"\r\n", b"\n"))
    return hasher.hexdigest()
