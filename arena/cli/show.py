from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from arena.cli import output
from arena.cli.options import Json, Plugins
from arena.wording import count

if TYPE_CHECKING:
    from arena.tournament.results import Results

Format = Annotated[str, Parameter(help="text, json, csv, markdown, latex or html.")]
Cells = Annotated[bool, Parameter(help="Give the regret of each learner, adversary and size.")]
Run = Annotated[int | None, Parameter(help="An earlier run in the folder, by its number.")]


def command(
    folder: Annotated[Path, Parameter(help="A folder that `arena run` wrote.")],
    /,
    *,
    run: Run = None,
    against: Annotated[str | None, Parameter(help="Rank by another comparator.")] = None,
    plugins: Plugins = (),
    cells: Cells = False,
    format: Format = "text",
    json: Json = False,
) -> None:
    """Print or export the leaderboard of a stored run."""
    from arena.tournament.results import load

    results = load(folder, run, plugins)
    show_results(results, "json" if json else format, cells, against)
    if results.unplayed:
        left = count(results.unplayed, "game")
        output.note(f"This run is unfinished: {left} to go. The command that began it goes on.")


def show_results(results: "Results", format: str, cells: bool, against: str | None = None) -> None:
    from arena.report import leaderboards

    board = results.leaderboard(against)
    if format.lower() == "json":
        setbacks = [
            game._asdict() | {"games": games, "replay": results.replay_command(game)}
            for game, games in leaderboards.setbacks(results)
        ]
        about = {"folder": str(results.folder), "run": results.number, "spec": results.spec}
        output.show_json(leaderboards.as_data(board) | about | {"setbacks": setbacks})
    else:
        output.show(leaderboards.export(board, format, cells))
    for message in leaderboards.describe_setbacks(results):
        output.note(f"\n{message}")
