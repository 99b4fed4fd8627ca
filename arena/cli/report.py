from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from arena.cli import output
from arena.cli.options import Plugins
from arena.cli.show import Run
from arena.errors import BadInput
from arena.report.charts.files import check_writable


def command(
    folder: Annotated[Path, Parameter(help="A folder that `arena run` wrote.")],
    /,
    *,
    out: Annotated[Path | None, Parameter(help="The file to write: FOLDER/report.html.")] = None,
    run: Run = None,
    learner: Annotated[str | None, Parameter(help="Whose game to show in full.")] = None,
    adversary: Annotated[str | None, Parameter(help="Its opponent in that game.")] = None,
    plugins: Plugins = (),
) -> None:
    """Write a stored run's report, as one HTML file that works offline, and print its path."""
    from arena.report.page import render
    from arena.tournament.results import load

    results, path = load(folder, run, plugins), out or folder
    if path.is_dir():
        path /= "report.html" if run is None else f"report-{run}.html"
    if path.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"cannot write the report to {path}: end its name with .html")
    check_writable(path)
    path.write_text(render(results, learner, adversary), "utf-8", "backslashreplace")
    output.show(str(path))
