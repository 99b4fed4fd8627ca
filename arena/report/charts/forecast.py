"""The chart of `arena forecast`: one series in full, and the regret over them all."""

import altair as alt
import numpy as np
from altair.typing import ChartType

from arena.forecasting.batch import Run
from arena.forecasting.excerpt import Excerpt, Times
from arena.forecasting.summary import Json
from arena.report import text
from arena.report.charts import game, strips
from arena.report.charts.style import COLOURS, finished
from arena.report.charts.timeline import Timeline
from arena.wording import count


def heading(excerpt: Excerpt, summary: Json) -> tuple[str, str]:
    """The numbers are those of the terminal."""
    name = summary["learner"]
    facts = [f"{count(summary['rounds'], 'round')} scored under {summary['loss']} loss."]
    if summary["rounds"]:
        own = next(row for row in summary["learners"] if row["name"] == name)
        best = summary["best_expert"]["name"]
        facts.append(
            f"Over all of them: {summary['measure']} {text.number(own['score'], 7)}, and regret "
            f"{text.number(own['regret'])} against the best expert, {best}."
        )
    if excerpt.which:
        facts.append(f"Every panel but the regret shows only {excerpt.which}.")
    return f"{name}, combining {count(len(summary['experts']), 'expert')}", " ".join(facts)


def plot_run(run: Run) -> ChartType:
    """A run of `arena.forecast` that has dates."""
    assert run.dates is not None
    instants = np.maximum.accumulate(run.dates.view(np.int64))  # a local clock can go back
    times = Times(instants.astype(float), run.dates)
    excerpt = Excerpt(
        run=run, times=times, regrets=run.regrets, regret_times=times, is_one_game=True
    )
    return finished(chart(excerpt), *game.heading(run))


def chart(excerpt: Excerpt) -> alt.VConcatChart:
    run, colour = excerpt.run, COLOURS[0]
    timeline = Timeline.of(*excerpt.times)
    overall = Timeline.of(*excerpt.regret_times, has_rounds=excerpt.is_one_game)
    x = timeline.axis(overall)
    notes = ["Summed over all the rows"] if excerpt.which else []
    if excerpt.lacks_first_rows:
        notes.append("It counts earlier rows, of which the job kept only the sums")
    bounded = run if excerpt.is_one_game else None
    return game.stacked(
        [
            *game.predictions(run, timeline, x, colour, excerpt.interval, excerpt.percent),
            game.regret(excerpt.regrets, bounded, overall, x, colour, notes),
            *strips.panels(run, timeline, x, colour),
        ]
    )
