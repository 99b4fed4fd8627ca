"""The tournament files that come with arena."""

from pathlib import Path

_ROOT = Path(__file__).parents[2]


def shipped_folder() -> Path:
    """It lies beside the package: under one name in a wheel, and under another in a checkout."""
    installed = _ROOT / "arena_tournaments"
    return installed if installed.is_dir() else _ROOT / "tournaments"


def shipped_tournaments(pattern: str = "*.toml") -> dict[str, Path]:
    folder = shipped_folder()
    paths = sorted(folder.glob(pattern))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}
