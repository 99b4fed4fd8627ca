"""One game, in panels that share the axis of rounds."""

import math
from collections.abc import Sequence

import altair as alt
import numpy as np

from arena.game.history import History
from arena.report import text
from arena.report.charts import strips
from arena.report.charts.axes import Axis
from arena.report.charts.panels import Lines, Panel, kept_rows, title
from arena.report.charts.style import DOTTED, Legend
from arena.report.charts.timeline import Timeline
from arena.wording import count

WIDTH = 600


def heading(history: History) -> tuple[str, str]:
    loss = history.setting.loss
    facts = [count(history.experts, "expert"), count(history.rounds, "round")]
    if loss:
        facts.append(f"{loss.label} loss")
    if history.drawn is not None:
        facts.append("bandit feedback")
    if history.setting.delay:
        facts.append(f"delay {history.setting.delay:,}")
    bound = "" if history.bound is None else f", bound {text.number(history.bound)}"
    regret = f"Regret {text.number(history.regret)}{bound}."
    return f"{history.learner} against {history.adversary}", f"{', '.join(facts)}. {regret}"


def chart(history: History, colour: str | None = None) -> alt.VConcatChart:
    colour = colour or Legend.of([history.learner]).colour(history.learner)
    timeline = Timeline(history.rounds)
    x = timeline.axis()
    if not history.rounds:
        return stacked(
            [alt.layer(alt.Chart().mark_point(), title=title("No round was played", []))]
        )
    panels = [] if history.predictions is None else predictions(history, timeline, x, colour)
    panels.append(regret(history.regrets, history, timeline, x, colour))
    return stacked([*panels, *strips.panels(history, timeline, x, colour)])


def stacked(panels: Sequence[Panel]) -> alt.VConcatChart:
    widened = [panel.properties(width=WIDTH) for panel in panels]
    return alt.vconcat(*widened, spacing=18).resolve_scale(color="independent")


def regret(
    regrets: np.ndarray,
    bounded: History | None,
    timeline: Timeline,
    x: Axis,
    colour: str,
    notes: Sequence[str] = (),
) -> Panel:
    """`bounded` is the game whose bound is drawn, if these regrets are of one."""
    rows, notes = kept_rows(regrets), list(notes)
    columns = {"regret": regrets[rows]}
    if bounded and np.isfinite(bounds := _bounds(bounded, rows)).any():
        columns["bound"] = bounds
        on_mean = "" if bounded.drawn is None else ", on the mean"
        notes.append(f"Dotted: the declared bound{on_mean}")
    if (lost := np.flatnonzero(~np.isfinite(regrets))).size:
        start = timeline.names(lost[:1], lost[:1])[timeline.word][0]
        notes.append(f"Not finite in {count(len(lost), 'round')}, from {start}")
    lines = Lines(timeline, rows, columns, x, Axis(None))
    layers = lines.line("regret", colour)
    if "bound" in columns:
        layers += lines.line("bound", colour, strokeDash=DOTTED)
    heading = title("Regret against the best expert", notes)
    return alt.layer(*layers, lines.hover(), height=150, title=heading)


def _bounds(history: History, rows: np.ndarray) -> np.ndarray:
    """A bound counts only the rounds that were scored."""
    scored = np.cumsum(~np.isnan(history.paid))[rows]
    return np.array([history.guarantee(int(t)) if t else None for t in scored], dtype=float)


def predictions(
    history: History,
    timeline: Timeline,
    x: Axis,
    colour: str,
    interval: tuple[np.ndarray, np.ndarray] | None = None,
    percent: float | None = None,
) -> list[Panel]:
    """What was predicted and, if that is an outcome's own value, by how much it missed."""
    name, columns = _predicted(history)
    rows, notes = kept_rows(*columns.values()), []
    if interval:
        columns |= {"lower": interval[0], "upper": interval[1]}
    kept = {field: values[rows] for field, values in columns.items()}
    lines = Lines(timeline, rows, kept, x, Axis(None, zero=False))
    layers = lines.line("prediction", colour, strokeWidth=1.3)
    if "outcome" in columns:
        layers.insert(0, lines.dots("outcome"))
        notes.append("Grey dots: the outcomes")
    if interval:
        layers.insert(0, lines.band("lower", "upper", colour))
        notes.append(f"Band: the {percent:g}% interval")
    panels = [alt.layer(*layers, lines.hover(), height=170, title=title(name, notes))]
    if "outcome" in columns:
        errors = columns["prediction"] - columns["outcome"]
        rows = kept_rows(errors)
        lines = Lines(timeline, rows, {"error": errors[rows]}, x, Axis(None))
        layers = lines.line("error", colour, strokeWidth=1.3)
        heading = title("Error: the prediction less the outcome", [])
        panels.append(alt.layer(*layers, lines.hover(), height=90, title=heading))
    return panels


def _predicted(history: History) -> tuple[str, dict[str, np.ndarray]]:
    """The panel's name, and one number a round for the prediction and any outcome beside it."""
    predicted, outcomes, loss = history.predictions, history.outcomes, history.setting.loss
    assert predicted is not None
    assert outcomes is not None
    if predicted.ndim == 2 and outcomes.ndim == 1:
        known = ~np.isnan(outcomes)
        chosen = predicted[np.arange(len(outcomes)), np.where(known, outcomes, 0).astype(int)]
        return "Probability given to the outcome", {"prediction": np.where(known, chosen, math.nan)}
    name = "Predictions"
    if predicted.ndim == 2:
        name = f"Predictions, in the first of {count(predicted.shape[1], 'dimension')}"
        predicted, outcomes = predicted[:, 0], outcomes[:, 0]
    if loss and not getattr(loss.cls, "needs_outcome", True):
        return "The mixture's value in each round", {"prediction": predicted}
    return name, {"prediction": predicted, "outcome": outcomes}
