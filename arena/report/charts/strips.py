"""A game's weights and losses over time, in a strip for each expert that matters."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import altair as alt
import attrs
import numpy as np
from numpy.typing import ArrayLike

from arena.game.history import History
from arena.report import text
from arena.report.charts.axes import Axis
from arena.report.charts.names import label, short_labels
from arena.report.charts.panels import Panel, title
from arena.report.charts.style import (
    COLOURS,
    FAINT,
    GREY,
    HOVER,
    INK,
    as_text,
    inline_data,
    numbers,
)
from arena.report.charts.thinning import stretches, summarise
from arena.report.charts.timeline import Timeline
from arena.wording import count

MOST_STRIPS = 10
MOST_LEADERS = 30  # experts that get a strip of weights because they had the most at some time
MOST_STRETCHES = 400
MOST_SUMMARIES = 2_000_000  # stretches times experts, to spare memory
LONGEST_NAME = 18
FILLED = 0.86  # of a strip's height
ASLEEP = "#f7e3a1"
_LISTS = "mean", "lowest", "highest", "infinite", "asleep", "holders", "leads"


class Strip(NamedTuple):
    """Each array has an entry for each stretch of rounds."""

    name: str
    summary: np.ndarray  # the four rows that `summarise` gives
    colour: str
    asleep: np.ndarray | Sequence[float] = ()  # the share of the rounds
    holders: Sequence[str] = ()  # whose the value is, if that changes
    leads: np.ndarray | Sequence[bool] = ()  # whether it has the most weight


def panels(history: History, timeline: Timeline, x: Axis, colour: str) -> list[Panel]:
    starts = stretches(history.rounds, min(MOST_STRETCHES, 1 + MOST_SUMMARIES // history.experts))
    names = [*map(str, history.expert_names or (f"expert {i}" for i in range(history.experts)))]
    weights = summarise(history.weights, starts)
    losses, asleep = _losses_while_awake(history, starts)

    if asleep.any():
        colour = COLOURS[0]  # an orange learner would be lost among the sleepers

    def strips(summary: np.ndarray, chosen: np.ndarray, colour: str) -> list[Strip]:
        own = [Strip(names[i], summary[..., i], colour, asleep[:, i]) for i in chosen]
        if others := history.experts - len(chosen):
            own.append(Strip(f"mean of {others:,} more", _pooled(summary, chosen), colour))
        return own

    chosen = _those_that_matter(weights, _best(history, starts, losses))
    if len(chosen) == history.experts:
        of_weights = strips(weights, chosen, colour)
    else:
        leaders = np.nan_to_num(weights[0], nan=-np.inf).argmax(axis=1)
        highest = weights[:, np.arange(len(starts)), leaders]
        leaders[np.isnan(highest[0])] = -1
        holders = [names[i] if i >= 0 else "nobody" for i in leaders]
        with_leaders = np.union1d(chosen, _most_often(leaders[leaders >= 0]))
        of_weights = strips(weights, with_leaders, colour)
        for at, expert in enumerate(with_leaders):
            of_weights[at] = of_weights[at]._replace(leads=leaders == expert)
        of_weights.insert(0, Strip("most trusted", highest, INK, holders=holders))
    paid = Strip("the learner", summarise(history.paid[:, None], starts)[..., 0], colour)
    last_x = attrs.evolve(x, title=timeline.word)
    return [
        _panel("Weights", "weight", of_weights, timeline, starts, x),
        _panel("Losses", "loss", [paid, *strips(losses, chosen, GREY)], timeline, starts, last_x),
    ]


def _losses_while_awake(history: History, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And the share of each stretch that each expert slept. A history charges it the learner's."""
    forecasts = history.forecasts
    if forecasts is None or not np.isnan(forecasts.min()):
        return summarise(history.losses, starts), np.zeros((len(starts), history.experts))
    asleep = np.isnan(forecasts).reshape(history.rounds, history.experts, -1).all(axis=2)
    lengths = np.diff(starts, append=history.rounds)
    shares = np.add.reduceat(asleep, starts, dtype=float) / lengths[:, None]
    return summarise(np.where(asleep, np.nan, history.losses), starts), shares


def _best(history: History, starts: np.ndarray, losses: np.ndarray) -> int:
    if history.forecasts is not None:
        return int(np.nansum(history.losses, axis=0).argmin())
    totals = np.diff(starts, append=history.rounds) @ np.nan_to_num(losses[0])
    return int(np.where(losses[3].any(axis=0), np.inf, totals).argmin())


def _those_that_matter(weights: np.ndarray, best: int) -> np.ndarray:
    """The best expert in hindsight, and those whose weight went highest."""
    mean, _, highest, _ = np.nan_to_num(weights)
    if mean.shape[1] <= MOST_STRIPS:
        return np.arange(mean.shape[1])
    importance = highest.max(axis=0) + mean.mean(axis=0)
    importance[best] = np.inf
    return np.sort(np.argsort(-importance, kind="stable")[: MOST_STRIPS - 2])


def _most_often(leaders: np.ndarray) -> np.ndarray:
    experts, times = np.unique(leaders, return_counts=True)
    return experts[np.argsort(-times, kind="stable")[:MOST_LEADERS]]


def _pooled(summary: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Of the other experts: their mean, and the extremes of any of them."""
    mean, lowest, highest, infinite = np.delete(summary, chosen, axis=2)
    present = np.count_nonzero(~np.isnan(mean), axis=1)
    others = (
        np.nansum(mean, axis=1) / np.where(present, present, np.nan),
        np.fmin.reduce(lowest, axis=1),
        np.fmax.reduce(highest, axis=1),
        infinite.any(axis=1),
    )
    return np.array(others)


def _panel(
    name: str, measure: str, strips: list[Strip], timeline: Timeline, starts: np.ndarray, x: Axis
) -> Panel:
    _, lowest, highest, infinite = np.stack([strip.summary for strip in strips], axis=1)
    bottom = float(np.fmin.reduce(lowest, axis=None, initial=0))
    top = float(np.fmax.reduce(highest, axis=None, initial=0))
    if top == bottom:
        top = 1.0
    length = int(starts[1]) if len(starts) > 1 else timeline.rounds
    meanings = {
        f"Each strip runs from {text.number(bottom, 3)} to {text.number(top, 3)}": True,
        f"Dark: the mean of {count(length, 'round')}. Light: their peak": length > 1,
        "Light: the highest of the other experts": length == 1 and np.any(highest > lowest),
        "Black: the most trusted at that time": any(np.any(one.leads) for one in strips),
        "Black: infinite": infinite.any(),
        "Yellow: asleep": any(np.any(strip.asleep) for strip in strips),
    }

    def height(field: str) -> str:
        """A gap lies flat: breaking the area would also lose the step before it."""
        return f"datum.strip + 1 - {FILLED} * (({field} || 0) - ({bottom!r})) / {top - bottom!r}"

    labels = short_labels((strip.name for strip in strips), LONGEST_NAME)
    when = timeline.names(starts, np.r_[starts[1:], timeline.rounds] - 1)
    tips = [alt.Tooltip("holder:N", title="expert" if measure == "weight" else "of")]
    tips += [alt.Tooltip(f"{line}:N") for line in when]
    tips.append(alt.Tooltip("value:N", title=measure if length == 1 else f"mean {measure}"))
    if length > 1:
        tips.append(alt.Tooltip("extremes:N", title="range"))
    return alt.layer(
        *_layers(x, len(strips), tips),
        data=inline_data(_row(at, one, labels[one.name]) for at, one in enumerate(strips)),
        transform=_steps(timeline.edges(starts), when, height).transform,
        height=min(44, max(20 if len(strips) < 15 else 14, 170 // len(strips))) * len(strips),
        title=title(name, [meaning for meaning, is_used in meanings.items() if is_used]),
    )


def _row(at: int, strip: Strip, short_name: str) -> dict[str, object]:
    """A list may stop early. `lowest` and `highest` are left out where they are the mean."""
    mean, lowest, highest, infinite = strip.summary
    is_level = np.array_equal(lowest, highest, equal_nan=True)
    return {
        "strip": at,
        "name": short_name,
        "expert": label(strip.name),
        "colour": strip.colour,
        "holders": [*map(label, strip.holders)],
        "mean": numbers(mean),
        "lowest": [] if is_level else numbers(lowest),
        "highest": [] if is_level else numbers(highest),
        "infinite": _until_last(infinite),
        "asleep": _until_last(strip.asleep),
        "leads": _until_last(strip.leads),
    }


def _until_last(values: ArrayLike) -> list[float | None]:
    """Without the zeros at the end, which are often all there is."""
    return numbers(np.trim_zeros(np.asarray(values, float), "b"))


def _steps(
    edges: np.ndarray, when: dict[str, list[str]], height: Callable[[str], str]
) -> alt.Chart:
    """Its transforms give a datum for each strip and stretch, and one that ends the last step."""
    table = {"left": edges[:-1].tolist(), "right": edges[1:].tolist(), **when}
    spans = [
        {"step": step} | dict(zip(table, cells, strict=True))
        for step, cells in enumerate(zip(*table.values(), strict=True))
    ]
    spans.append({"step": len(spans), "left": edges[-1], "right": edges[-1]})
    return (
        alt.Chart()
        .transform_calculate(step="sequence(length(datum.mean) + 1)")
        .transform_flatten(["step", *_LISTS])
        .transform_lookup("step", alt.LookupData({"values": spans}, "step", list(table)))
        .transform_calculate(
            lowest="isValid(datum.lowest) ? datum.lowest : datum.mean",
            highest="isValid(datum.highest) ? datum.highest : datum.mean",
            zero=height("0"),
            level=height("datum.mean"),
            low=height("min(datum.lowest, 0)"),
            high=height("max(datum.highest, 0)"),
            top=f"datum.strip + {1 - FILLED}",
            middle="datum.strip + 0.6",
            foot="datum.strip + 1",
        )
    )


def _layers(x: Axis, strips: int, tips: list[alt.Tooltip]) -> list[alt.Chart]:
    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", scale={"domain": [strips, 0], "nice": False}, axis=None)

    rows = alt.Chart().transform_filter("datum.step == 0")
    areas = alt.Chart().encode(x.x("left"), alt.Color("colour:N", scale=None), detail="strip:N")
    blocks = alt.Chart().encode(x.x("left"), y("top"), x2="right:Q", y2="foot:Q")
    leading = blocks.transform_filter("datum.leads").mark_rect(
        color=INK, stroke=INK, strokeWidth=0.5
    )
    share = alt.Opacity("asleep:Q", scale={"domain": [0, 1], "range": [0.3, 1]}, legend=None)
    stepped: dict[str, Any] = {"interpolate": "step-after"}
    slept = "datum.asleep ? ', asleep in ' + format(datum.asleep, '.0%') : ''"
    value = f"datum.infinite ? 'infinite' : ({as_text('mean')}) + ({slept})"
    hover = blocks.transform_calculate(
        holder="datum.holders || datum.expert",
        value=f"datum.asleep == 1 ? 'asleep' : {value}",
        extremes=f"({as_text('lowest')}) + ' to ' + ({as_text('highest')})",
    )
    return [
        blocks.transform_filter("datum.asleep > 0").mark_rect(color=ASLEEP).encode(share),
        rows.mark_rule(color=FAINT).encode(y("zero")),
        areas.mark_area(opacity=0.3, **stepped).encode(y("high"), y2="low:Q"),
        areas.mark_area(**stepped).encode(y("level"), y2="zero:Q"),
        blocks.transform_filter("datum.infinite").mark_rect(color=INK, stroke=INK),
        leading.encode(y("level"), y2="zero:Q"),
        rows.mark_text(align="right", x=-7, color=INK).encode(y("middle"), text="name:N"),
        hover.mark_rect(opacity=0).encode(y("strip"), tooltip=tips).properties(description=HOVER),
    ]
