"""A run's report: one HTML file that works offline."""

import contextlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from altair.typing import ChartType

from arena.errors import BadInput, Forfeit
from arena.game.commands import command_line
from arena.report import exports, findings, leaderboards, offline, one_game
from arena.report.charts import game, growth, regret, scores, style, sweep
from arena.report.charts.comparators import Measure
from arena.report.charts.style import Legend, as_spec
from arena.report.one_game import GameChoice
from arena.tournament.ranking.leaderboard import Leaderboard
from arena.tournament.results import Results
from arena.tournament.store.records import GameRecord
from arena.wording import count

MOST_TRIES = 3  # a replay that fails may have had to compile its players first


class Figure(NamedTuple):
    id: str
    title: str
    caption: str
    # One, or a linear and a logarithmic one for each of `sizes`. Their titles are for saving them.
    charts: list[ChartType]
    sizes: tuple[str, ...] = ()
    starts_logarithmic: bool = False
    game: GameRecord | None = None


def render(results: Results, choice: GameChoice = GameChoice()) -> str:  # noqa: B008
    """`choice` is of the game that is shown in full."""
    board = results.leaderboard()
    legend, heading = regret.legend_of(board), scores.heading(board)
    heat_map = style.finished(scores.chart(board), *heading)
    figures = [Figure("scores", "Learners by adversary", ". ".join(heading), [heat_map])]
    for anchor, title, caption, chart in sweep.figures(results):
        figures.append(Figure(anchor, title, caption, [style.finished(chart, title, caption)]))
    shown_game = list(_game(results, board, legend, choice))  # a bad choice is refused early
    measure = Measure.of(results, board.against, regret.played(results))
    figures += [*_curves(measure, board, legend), *_growth(measure, board, legend), *shown_game]
    rankings = [[*map(exports.WRITERS["html"], tables)] for tables in leaderboards.rankings(board)]
    home = _folder_for_commands(results)
    with contextlib.chdir(home):  # commands give their paths from the current folder
        return offline.render(
            "report.html",
            {f.id: [*map(as_spec, f.charts)] for f in figures if f.charts},
            title=results.spec["name"],
            summary=_summary(results),
            rankings=rankings,
            findings=[*map(exports.WRITERS["html"], findings.tables(board))],
            messages=list(findings.messages(results, board)),
            sections=figures,
            setbacks=leaderboards.setbacks(results),
            count=count,
            results=results,
            home=home,
            report_command=_report_command,
        )


def _folder_for_commands(results: Results) -> Path:
    """The current folder, unless one above the run's holds more of the files that the run names."""
    spec = results.spec
    names = [*spec["plugins"], *(metric.rpartition(":")[0] for metric in spec["metrics"].values())]
    for side in results.entrants.values():
        values = (value for one in side.values() for value in one.parameters.values())
        names += [value for value in values if isinstance(value, str)]

    def files_in(folder: Path) -> int:
        # Path.is_file would raise for a text that is too long to be a name.
        return sum(os.path.isfile(folder / name) for name in set(names))  # noqa: PTH113

    return max([Path.cwd(), *results.folder.parents], key=files_in)


def _report_command(results: Results, record: GameRecord) -> str:
    """The command that shows this game, in which a reader can change any part."""
    folder = results.folder
    if folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    choice = dict(zip(GameChoice._fields, record, strict=False))
    options = {"run": results.number, **choice, "plugins": results.spec["plugins"]}
    return command_line(["report", str(folder)], options, {})


def _summary(results: Results) -> str:
    def listed(sizes: set[int]) -> str:
        *others, last = (f"{size:,}" for size in sorted(sizes))
        return f"{', '.join(others)} and {last}" if others else last

    spec, cells = results.spec, results.cells
    adversaries = len({cell.adversary for cell in cells})
    players = f"{count(len({cell.learner for cell in cells}), 'learner')} against {adversaries} "
    players += "adversary" if adversaries == 1 else "adversaries"
    ends = spec["outcome_range" if spec["loss"] else "loss_range"]
    rules = f"{spec['loss']} loss, with outcomes" if spec["loss"] else "losses"
    rules += f" from {ends[0]:g} to {ends[1]:g}" if ends else " in no known range"
    if spec["gradient"]:
        rules += "; learners are fed the gradient"
    if spec["delay"]:
        rules += f"; feedback comes {count(spec['delay'], 'round')} late"
    games = count(len(results.games), "game")
    if any(cell.is_random for cell in cells):
        games += f", with {count(spec['seeds'], 'seed')} for each random pairing"
    experts, rounds = listed({c.experts for c in cells}), listed({c.rounds for c in cells})
    return f"{players}; N = {experts}; T = {rounds}; {rules}. {games}."


def _curves(measure: Measure, board: Leaderboard, legend: Legend) -> Iterator[Figure]:
    cells = regret.played(measure.results)
    if not cells:
        return
    legend = legend.among(map(leaderboards.name_of, cells))
    sizes = sorted({(cell.experts, cell.rounds) for cell in cells}, reverse=True)
    drawn, charts = [], []
    for size in sizes:
        own = [cell for cell in cells if (cell.experts, cell.rounds) == size]
        curves = regret.curves(measure, own)
        heading = regret.title(measure, board, own), regret.key_to(measure, curves)
        drawn.append(curves)
        for log in (False, True):
            charts.append(style.finished(regret.chart(curves, legend, log), *heading))
    what = f"Regret against {measure.against.description}"
    key = regret.key_to(measure, [one for own in drawn for one in own])
    yield Figure(
        "regret",
        "Regret curves",
        f"{what}, in a panel for each adversary. {key} {_how_to_pick(legend)}",
        charts,
        tuple(f"{count(experts, 'expert')}, {count(rounds, 'round')}" for experts, rounds in sizes),
        regret.wants_log(drawn[0], legend),
    )


def _how_to_pick(legend: Legend) -> str:
    how = "Click a name in the legend to show or hide that learner."
    if len(legend.shown) < len(legend.styles):
        return f"The first {len(legend.shown)} on the leaderboard are drawn. {how}"
    return how


def _growth(measure: Measure, board: Leaderboard, legend: Legend) -> Iterator[Figure]:
    if not (drawn := growth.curves(measure, board)):
        return
    if growth.has_horizons(board):
        what, x_title = f"against {board.against.description} at each horizon", "horizon T"
    else:
        what = f"against {measure.against.description} after T rounds of the run's one horizon"
        x_title = "round T"
    caption = (
        f"Mean regret {what}, from the worst of the ranked adversaries. Both axes are logarithmic, "
        "so √T has slope ½ and linear regret has slope 1. An axis that has to reach zero or below "
        "is linear close to zero."
    )
    chart = style.finished(growth.chart(drawn, legend, x_title), "Growth with T", caption)
    yield Figure("growth", "Growth with T", caption, [chart])


def _game(
    results: Results, board: Leaderboard, legend: Legend, choice: GameChoice
) -> Iterator[Figure]:
    """The first game that can be shown, or else the reason why the first could not."""
    failures = []
    for cell, record in islice(one_game.candidates(results, board, choice), MOST_TRIES):
        try:
            if record.experts * record.rounds > one_game.MOST_LOSSES and not choice.is_given:
                raise BadInput("it is too large to read unasked: name its learner with --learner")
            history = results.history(record)
            chart = game.chart(history, legend.colour(leaderboards.name_of(cell)))
        except (BadInput, Forfeit) as error:
            if choice.is_given:
                raise
            why = f"{record.learner} against {record.adversary} is not shown, as {error}"
            failures.append(Figure("game", "One game", why, [], game=record))
        else:
            title, facts = game.heading(history)
            facts += f" {one_game.standing(results, board, cell, record)}"
            charts = [style.finished(chart, title, facts)]
            yield Figure("game", "One game", f"{title}: {facts}", charts, game=record)
            return
    yield from failures[:1]
