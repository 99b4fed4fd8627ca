"""The software that plays a game, apart from its players. With any other, results may differ."""

import functools
import hashlib
import importlib.util
import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from arena.native.source_code import source_digest
from arena.players.origins import BUILT_IN
from arena.players.read_watcher import VERSIONED
from arena.wording import version


@functools.cache
def engine_versions() -> dict[str, str]:
    """arena's own code counts too, since it may be edited under one version number."""
    return {
        "Python": platform.python_version(),
        **{name: metadata.version(name) for name in VERSIONED},
        "arena": f"{version()} with code {_code_digest('arena', BUILT_IN)}",
    }


def versions_with(packages: Iterable[str]) -> dict[str, str]:
    """Those of the engine, and of the packages that hold players. None of these is imported."""
    versions = dict(engine_versions())
    distributions = metadata.packages_distributions() if packages else {}
    for package in packages:
        numbers = [metadata.version(name) for name in distributions.get(package, ())[:1]]
        code = _code_digest(package)
        versions[f"the plugin {package}"] = code and " with ".join([*numbers, f"code {code}"])
    return versions


def _code_digest(*packages: str) -> str:
    """Empty if one is not installed."""
    digests: list[str] = []
    for package in packages:
        if (spec := importlib.util.find_spec(package)) is None:
            return ""
        places = spec.submodule_search_locations or [str(spec.origin)]
        digests += map(source_digest, map(Path, places))
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:12]
