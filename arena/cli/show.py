from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from arena.cli import output
from arena.cli.options import Against, Json, Plugins, option, whole
from arena.errors import BadInput
from arena.wording import count

if TYPE_CHECKING:
    from arena.tournament.results import Results

_INDEX = "index.sqlite"

Folder = Annotated[Path, Parameter(help="A folder that `arena run` wrote.")]
Format = Annotated[str | None, option("FORMAT", "text, json, csv, markdown, latex or html.")]
Cells = Annotated[bool, Parameter(help="Give the regret of each learner, adversary and size.")]
Games = Annotated[bool, Parameter(help="Give each game's regret, metrics and theorems.")]
Run = Annotated[int | None, whole("NUMBER", "Open an earlier run in the folder, counted from 1.")]


def command(
    folder: Folder,
    /,
    *,
    run: Run = None,
    against: Against = None,
    plugins: Plugins = (),
    cells: Cells = False,
    games: Games = False,
    format: Format = None,
    json: Json = False,
) -> None:
    """Print or export the leaderboard of a stored run."""
    results = open_run(folder, run, plugins)
    if games and (cells or against):
        raise BadInput(
            "--games gives the games as they are stored: leave out --cells and --against"
        )
    show_results(results, chosen_format(format, json), cells, against, games)
    if results.unplayed:
        left = count(results.unplayed, "game")
        output.note(f"This run is unfinished: {left} to go. The command that began it goes on.")


def open_run(folder: Path, run: int | None, plugins: Sequence[Path]) -> "Results":
    """If the folder holds no run, point to those nearby."""
    from arena.tournament.results import load

    if not (folder / _INDEX).exists():
        near = [*Path("runs").glob(f"*/{_INDEX}"), *folder.glob(f"*/{_INDEX}")]
        if folders := sorted({str(index.parent) for index in near}):
            meant = [name for name in folders if Path(name).name == folder.name] or folders[:8]
            raise BadInput(f"{folder} holds no run. Did you mean {' or '.join(meant)}?")
    return load(folder, run, plugins)


def chosen_format(format: str | None, json: bool) -> str:
    from arena.report.leaderboards import format_named

    chosen = format_named(format or ("json" if json else "text"))
    if json and chosen != "json":
        raise BadInput(f"give --json or --format {format}, not both")
    return chosen


def show_results(
    results: "Results", format: str, cells: bool, against: str | None = None, games: bool = False
) -> None:
    from arena.report import findings, leaderboards

    board = results.leaderboard(against)
    if format == "json":
        output.show_json(leaderboards.run_as_data(results, board, games))
    elif games:
        output.show(leaderboards.export_games(board, results.games, format))
    else:
        output.show(leaderboards.export(board, format, cells))
    for message in leaderboards.describe_setbacks(results):
        output.note(f"\n{message}")
    for message, replay in findings.messages(results, board):
        output.note(f"\n{message}\nReplay it: {replay}" if replay else f"\n{message}")
