from pathlib import Path
from typing import Annotated

from arena.cli import output
from arena.cli.options import Plugins, option, whole
from arena.cli.show import Folder, Run, open_run
from arena.errors import BadInput
from arena.report.charts.files import check_replaceable, check_writable
from arena.report.charts.signature import signed


def command(
    folder: Folder,
    /,
    *,
    out: Annotated[
        Path | None, option("FILE.html", "Where to write it: FOLDER/report.html unless given.")
    ] = None,
    run: Run = None,
    learner: Annotated[
        str | None, option("NAME", "The learner of the one game that is shown in full.")
    ] = None,
    adversary: Annotated[str | None, option("NAME", "The adversary in that game.")] = None,
    experts: Annotated[int | None, whole("N", "The number of experts in that game.")] = None,
    rounds: Annotated[int | None, whole("T", "The number of rounds in that game.")] = None,
    seed: Annotated[
        int | None, whole("SEED", "That game's seed: the one with the most regret unless given.")
    ] = None,
    plugins: Plugins = (),
) -> None:
    """Write a stored run's report, as one HTML file that works offline, and print its path."""
    from arena.report.one_game import GameChoice
    from arena.report.page import render
    from arena.tables.write import replace_file

    results, path = open_run(folder, run, plugins), out or folder
    if path.is_dir():
        path /= "report.html" if run is None else f"report-{run}.html"
    if path.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"cannot write the report to {path}: end its name with .html")
    check_writable(path)
    check_replaceable(path)
    choice = GameChoice(learner, adversary, experts, rounds, seed)
    page = render(results, choice).encode("utf-8", "backslashreplace")
    replace_file(path, [signed(page)])
    output.show(str(path))
