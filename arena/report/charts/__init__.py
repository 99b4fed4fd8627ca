"""Charts for notebooks, files and the report. Altair is imported only when one is drawn."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from arena.report.charts.files import check_plot_path, save

if TYPE_CHECKING:
    from altair.typing import ChartType

    from arena.forecasting.excerpt import Excerpt
    from arena.forecasting.summary import Json
    from arena.game.history import History
    from arena.tournament.results import Results

__all__ = [
    "check_plot_path",
    "plot_forecast",
    "plot_history",
    "plot_results",
    "plot_scores",
    "save",
]


def plot_history(history: "History") -> "ChartType":
    """One game: its regret and bound, its weights and losses, and any predictions."""
    from arena.report.charts import game, style

    return style.finished(game.chart(history), *game.heading(history))


def plot_forecast(excerpt: "Excerpt", summary: "Json") -> "ChartType":
    """The same for a table of forecasts, along its times."""
    from arena.report.charts import forecast, style

    return style.finished(forecast.chart(excerpt), *forecast.heading(excerpt, summary))


def plot_results(
    results: "Results",
    *,
    learners: str | Iterable[str] | None = None,
    adversaries: str | Iterable[str] | None = None,
    experts: int | None = None,
    rounds: int | None = None,
    log: bool | None = None,
) -> "ChartType":
    """A run's regret curves at one horizon, the longest unless given, in a panel an adversary.

    Regret is against the comparator of the run's leaderboard. Of many learners, the best few are
    drawn until the legend is clicked. The regret axis is logarithmic if one curve would flatten
    the rest, unless `log` says otherwise.
    """
    from arena.report.charts import regret, style
    from arena.report.charts.comparators import Measure
    from arena.report.leaderboards import name_of

    cells = regret.choose(results, learners, adversaries, experts, rounds)
    board = results.leaderboard()
    legend = regret.legend_of(board).among(map(name_of, cells))
    measure = Measure.of(results, board.against, cells)
    drawn = regret.curves(measure, cells)
    chart = regret.chart(drawn, legend.showing_all() if learners else legend, log)
    return style.finished(chart, regret.title(measure, board, cells), regret.key_to(measure, drawn))


def plot_scores(results: "Results") -> "ChartType":
    """Return an Altair heat map of a run's scores, by learner and adversary."""
    from arena.report.charts import scores, style

    board = results.leaderboard()
    return style.finished(scores.chart(board), *scores.heading(board))
