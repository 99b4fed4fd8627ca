"""The tournament files that come with arena."""

from pathlib import Path

_ROOT = Path(__file__).parents[2]


def shipped_tournaments() -> dict[str, Path]:
    """They lie beside the package: under one name in a wheel, and under another in a checkout."""
    installed = _ROOT / "arena_tournaments"
    folder = installed if installed.is_dir() else _ROOT / "tournaments"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}
