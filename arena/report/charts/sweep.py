"""A measure of a run's games against a parameter, the number of experts or the horizon."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import altair as alt
import attrs
import numpy as np
from altair.typing import ChartType

from arena.errors import BadInput
from arena.game.comparators import ComparatorLike
from arena.players.specs import Spec
from arena.players.writing import brief_names
from arena.report.charts import lines, style
from arena.report.charts.axes import FLATTENING, LOG_NOTE, Axis
from arena.report.charts.lines import Curve
from arena.report.charts.names import label, short_labels
from arena.report.charts.style import NUMBER_FORMAT, Legend
from arena.report.measures import measure_title
from arena.tournament import sweeps
from arena.tournament.estimates import REGRET, Estimate, estimates
from arena.tournament.results import Results
from arena.tournament.store.records import Cell
from arena.wording import count, suggestion

SIZES = {"experts": "expert", "rounds": "round"}
MOST_IN_A_REPORT = 24  # adversaries
MOST_TICKS = 7  # whole numbers that each get their own


class Point(NamedTuple):
    curve: str
    opponent: str
    x: Any  # None for a learner that is drawn level across the others' values
    estimate: Estimate


class Drawing(NamedTuple):
    chart: ChartType
    title: str
    caption: str


def plot_sweep(
    results: Results,
    *,
    x: str | None = None,
    y: str = REGRET,
    learners: str | Iterable[str] | None = None,
    adversaries: str | Iterable[str] | None = None,
    experts: int | Iterable[int] | None = None,
    rounds: int | Iterable[int] | None = None,
    against: ComparatorLike | None = None,
    log: bool | None = None,
    log_x: bool | None = None,
) -> ChartType:
    """The mean of `y` ("regret", "loss" or a metric) against `x`, in a panel for each adversary.

    `x` is "experts", "rounds" or a parameter such as "learner.eta": unless given, the one that the
    run sweeps. Its axis is logarithmic if that spaces its values more evenly, unless `log_x` says
    otherwise. That of `y` is if a few values would flatten the rest, unless `log` says otherwise.
    """
    x = _checked(results, x)
    players = {"learner": learners, "adversary": adversaries}
    if (kind := x.partition(".")[0]) in players:
        players[kind] = _with_families(results.entrants[kind], players[kind])
    cells = results.select(players["learner"], players["adversary"], experts, rounds)
    cells = _usual_sizes(results, cells, x, experts is None, rounds is None)
    chart, title, caption = _draw(results, cells, x, y, against, log, log_x, bool(learners))
    return style.finished(chart, title, caption)


def figures(results: Results) -> Iterator[tuple[str, str, str, ChartType]]:
    """For the report: the id, title, caption and chart of each swept parameter."""
    for number, x in enumerate(_swept(results), 1):
        cells = _usual_sizes(results, results.cells, x)
        places = _places(results, x, "adversary")
        opponents = list(dict.fromkeys(places[cell.adversary].curve for cell in cells))
        shown = set(opponents[:MOST_IN_A_REPORT])
        cells = [cell for cell in cells if places[cell.adversary].curve in shown]
        try:
            chart, title, caption = _draw(results, cells, x, REGRET)
        except BadInput:  # none of its games finished, which the report says elsewhere
            continue
        if len(shown) < len(opponents):
            caption += f" These are the first {len(shown)} of {len(opponents):,} adversaries."
        kind, _, parameter = x.partition(".")
        yield f"sweep-{number}", f"Regret by the {kind}'s {parameter}", f"{title}. {caption}", chart


def _with_families(
    entrants: sweeps.Entrants, names: str | Iterable[str] | None
) -> list[str] | None:
    """Along a parameter, "ewa" means its whole sweep, even if one player has that very label."""
    if names is None:
        return None
    names = [names] if isinstance(names, str) else list(names)
    return names + [name for name, one in entrants.items() if one.family in names]


def _swept(results: Results) -> list[str]:
    sides = results.entrants.items()
    return [f"{kind}.{name}" for kind, side in sides for name in sweeps.swept_parameters(side)]


def _checked(results: Results, x: str | None) -> str:
    if x is None:
        varied = _swept(results) or [size for size in SIZES if len(results.spec[size]) > 1]
        if len(varied) != 1:
            raise BadInput(f"say what to draw against: x may be {' or '.join(varied or SIZES)}")
        return varied[0]
    known = dict.fromkeys(
        f"{kind}.{name}"
        for kind, side in results.entrants.items()
        for one in side.values()
        for name in one.parameters
    )
    if x not in known and x not in SIZES:
        meant = [name for name in known if name.partition(".")[2] == x]
        hint = f"Write {' or '.join(meant)}." if meant else suggestion(str(x), [*SIZES, *known])
        raise BadInput(f"this run has no {x} to draw against. {hint}")
    return x


def _places(results: Results, x: str, kind: str) -> dict[str, sweeps.Place]:
    """If `x` is none of this kind's parameters, each player is a curve or a panel to itself."""
    owner, _, parameter = x.partition(".")
    return sweeps.places(results.entrants[kind], parameter if owner == kind else "")


def _usual_sizes(
    results: Results, cells: Sequence[Cell], x: str, by_experts: bool = True, by_rounds: bool = True
) -> list[Cell]:
    """The longest horizon and, if the panels would be many, the most experts."""
    places = _places(results, x, "adversary")
    if x.startswith("adversary."):
        cells = [cell for cell in cells if places[cell.adversary].value is not None]

    def largest(size: str) -> list[Cell]:
        most: dict[str, int] = defaultdict(int)  # an adversary that plays a file has its own size
        for cell in cells:
            most[cell.adversary] = max(most[cell.adversary], getattr(cell, size))
        return [cell for cell in cells if getattr(cell, size) == most[cell.adversary]]

    if by_rounds and x != "rounds":
        cells = largest("rounds")
    panels = {(places[cell.adversary].curve, cell.experts) for cell in cells}
    if by_experts and x != "experts" and len(panels) > lines.MOST_PANELS:
        cells = largest("experts")
    return list(cells)


def _draw(
    results: Results,
    cells: Sequence[Cell],
    x: str,
    y: str,
    against: ComparatorLike | None = None,
    log: bool | None = None,
    log_x: bool | None = None,
    shows_all: bool = False,
) -> Drawing:
    board, found = estimates(results, y, cells, against)
    points = list(_points(results, x, found))
    values = [one.x for one in points if one.x is not None and one.estimate.mean is not None]
    if not values:
        raise BadInput(f"no finished game has a value of both {x} and {y}")
    sizes = [size for size in SIZES if size != x]
    varied = [size for size in sizes if len({getattr(cell, size) for cell in cells}) > 1]
    series: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for point in points:
        panel = ", ".join([point.opponent, *_sizes(point.estimate.cell, varied)])
        series[point.curve, panel].append(point)
    # Those that are swept come first, since only the first few of many are drawn at once.
    legend = Legend.of(one.curve for one in sorted(points, key=lambda one: one.x is None))
    legend = legend.showing_all() if shows_all else legend
    means, margins, bounds = np.array([one.estimate[1:] for one in points], float).T
    heights = np.r_[means, means - margins, bounds]  # an interval may reach below zero
    log = _is_flattened([point.estimate for point in points]) if log is None else log
    y_axis = Axis.logarithmic(f"{label(y)}{LOG_NOTE}", heights) if log else Axis(label(y))
    chart: ChartType
    if all(map(sweeps.is_number, values)):
        x_axis = _along(x, np.unique(values), log_x)
        curves = [_curve(*key, own, min(values), max(values)) for key, own in series.items()]
        chart, marks = lines.chart(curves, legend, x_axis, y_axis), ("Band", "Dotted")
    else:
        chart, marks = _by_category(series, legend, x, y_axis), ("Bar", "Tick")
    fixed = _sizes(cells[0], [size for size in sizes if size not in varied])
    title = ", ".join([measure_title(board, y), *fixed])
    return Drawing(chart, title, _key_to(points, x, *marks))


def _is_flattened(found: list[Estimate]) -> bool:
    means, _, bounds = np.abs(np.array([one[1:] for one in found], float)).T
    means = means[np.isfinite(means) & (means > 0)]
    highest = np.max(bounds, where=np.isfinite(bounds), initial=means.max(initial=0))
    return bool(means.size and highest > FLATTENING * np.median(means))


def _sizes(cell: object, sizes: list[str]) -> list[str]:
    return [count(getattr(cell, size), SIZES[size]) for size in sizes]


def _points(results: Results, x: str, found: list[Estimate]) -> Iterator[Point]:
    learners, adversaries = _places(results, x, "learner"), _places(results, x, "adversary")
    for estimate in found:
        cell = estimate.cell
        learner, adversary = learners[cell.learner], adversaries[cell.adversary]
        place = learner if x.startswith("learner.") else adversary
        value = getattr(cell, x) if x in SIZES else place.value
        name = f"{learner.curve} (bandit)" if cell.feedback == "bandit" else learner.curve
        yield Point(name, adversary.curve, value, estimate)


def _along(x: str, values: np.ndarray, log: bool | None) -> Axis:
    title = x.rpartition(".")[2]
    if log is None and len(values) > 2 and values[0] > 0:
        widest = [np.diff(one).max() / np.ptp(one) for one in (values, np.log(values))]
        log = widest[1] < widest[0] and values[-1] >= 8 * values[0]
    is_whole = bool((values % 1 == 0).all())
    if not log:
        axis = Axis(title, zero=False, whole=is_whole)
    elif (axis := Axis.logarithmic(f"{title}{LOG_NOTE}", values)).kind != "log" and values[0] > 0:
        decades = np.arange(np.floor(np.log10(values[0])), np.log10(values[-1]) + 1)
        axis = attrs.evolve(axis, kind="log", ticks=tuple((10.0**decades).tolist()))
    has_few = is_whole and len(values) <= MOST_TICKS
    return attrs.evolve(axis, ticks=tuple(values.tolist())) if has_few else axis


def _curve(name: str, panel: str, points: list[Point], first: float, last: float) -> Curve:
    if points[0].x is None:
        points = [points[0]._replace(x=first), points[0]._replace(x=last)]
    points = sorted(points, key=lambda point: point.x)
    mean, margin, bound = np.array([point.estimate[1:] for point in points], float).T
    return Curve(name, panel, [point.x for point in points], mean, margin=margin, bound=bound)


def _by_category(
    series: dict[tuple[str, str], list[Point]], legend: Legend, x: str, y: Axis
) -> ChartType:
    """For a parameter that is text, true or false, or a list: points, with no line between."""
    title = x.rpartition(".")[2]
    values = {json.dumps(p.x): p.x for own in series.values() for p in own if p.x is not None}
    names = brief_names([Spec("", (value,), {}) for value in values.values()])
    shown = {key: label(_unwrapped(name)) for key, name in zip(values, names, strict=True)}
    panels = list(dict.fromkeys(panel for _, panel in series))
    labels, headers = legend.labels, short_labels(panels, lines.LONGEST_PANEL_NAME)
    rows = []
    for (name, panel), points in series.items():
        for point in points:
            mean, margin, bound = np.array(point.estimate[1:], float)
            numbers = {"y": mean, "low": mean - margin, "high": mean + margin, "bound": bound}
            row = {key: float(one) if np.isfinite(one) else None for key, one in numbers.items()}
            place = {"name": labels[name], "panel": headers[panel], "order": panels.index(panel)}
            place["full_name"] = label(name)
            categories = shown.values() if point.x is None else [shown[json.dumps(point.x)]]
            rows += [row | place | {"x": category} for category in categories]
    is_crowded = len(labels) > len(style.COLOURS)
    colour, shape = legend.channels(3, style.COLOURS + style.SPARE_COLOURS if is_crowded else ())
    along = alt.X("x:N", title=title, scale={"domain": [*shown.values()]}, axis={"labelAngle": -30})
    base = alt.Chart().encode(along, alt.XOffset("name:N", sort=None), colour)
    tips = (
        alt.Tooltip("full_name:N", title="name"),
        alt.Tooltip("x:N", title=title),
        alt.Tooltip("y:Q", title=y.name, format=NUMBER_FORMAT),
    )
    layers = [
        base.mark_rule().encode(y.y("low"), y2="high:Q"),
        base.mark_tick(size=10).encode(y.y("bound")),
        base.mark_point(filled=True, size=50, opacity=1).encode(y.y("y"), shape, tooltip=[*tips]),
    ]
    panel_field = alt.Facet("panel:N", sort=alt.EncodingSortField("order", op="min"), title=None)
    layered = alt.layer(*layers, width=280, height=190)
    return layered.facet(panel_field, data={"values": rows}, columns=2, spacing=16)


def _unwrapped(name: str) -> str:
    """The value in "(value)" or "(value) #2"."""
    value, _, number = name[1:].rpartition(")")
    return value + number


def _key_to(points: list[Point], x: str, interval: str, bound: str) -> str:
    found, name = [point.estimate for point in points], x.rpartition(".")[2]
    meanings = {
        f"{interval}: a 95% interval for the mean over the seeds.": any(e.margin for e in found),
        f"{bound}: the learner's declared bound.": any(e.bound for e in found),
        f"A learner with no value of {name} is drawn level.": any(p.x is None for p in points),
        "A point is missing where a game did not finish, or has no finite value.": any(
            one.mean is None or not np.isfinite(one.mean) for one in found
        ),
    }
    return " ".join(meaning for meaning, is_used in meanings.items() if is_used)
