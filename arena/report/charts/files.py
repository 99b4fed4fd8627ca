"""Writes a chart as SVG, PNG, PDF or a page that works offline."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import BadInput
from arena.report.charts.signature import is_by_arena, signed

if TYPE_CHECKING:
    from altair.typing import ChartType

SUFFIXES = (".svg", ".png", ".pdf", ".html")


def check_plot_path(path: str | Path) -> None:
    """For a command to call before it plays: refuse what `save` cannot or should not replace."""
    _check_can_draw(Path(path))
    check_replaceable(Path(path))


def check_replaceable(path: Path) -> None:
    """A slip of the hand must not replace a picture or a page of the user's own."""
    try:
        if not path.is_file() or not path.stat().st_size or is_by_arena(path):
            return
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    raise BadInput(
        f"{path} exists, and arena cannot tell that it wrote this file as it stands, so it will "
        "not overwrite it. Move it away, or give another name."
    )


def _check_can_draw(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise BadInput(f"cannot draw into {path}: end its name with .svg, .png, .pdf or .html")
    check_writable(path)


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise BadInput(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise BadInput(f"cannot write {path}: there is no folder {path.parent}")
    try:
        if path.is_file():
            path.open("ab").close()
        elif not path.exists():
            # Where Windows denies access, `tempfile` would go on trying other names for hours.
            trial = path.with_name(f".{os.urandom(8).hex()}.part")
            trial.touch(exist_ok=False)
            trial.unlink()
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None


def save(chart: "ChartType", path: str | Path) -> None:
    """Write an Altair chart in the format that the file's suffix names, over any file there."""
    from arena.tables.write import replace_file

    _check_can_draw(Path(path))
    replace_file(path, [signed(_drawn(chart, Path(path)))])


def _drawn(chart: "ChartType", path: Path) -> bytes:
    import vl_convert

    from arena.report import offline
    from arena.report.charts.style import as_spec, for_paper

    spec, suffix = as_spec(chart), path.suffix.lower()
    if suffix == ".html":
        return offline.render("chart.html", {"chart": [spec]}, title=path.stem).encode()
    for_paper(spec)
    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(spec).encode()
    if suffix == ".png":
        return vl_convert.vegalite_to_png(spec, ppi=144)
    return vl_convert.vegalite_to_pdf(spec)
