"""What all charts share: type, colours, axes, and how names and numbers enter them."""

import json
import math
import textwrap
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, Self

import altair as alt
import attrs
import numpy as np
from altair.typing import ChartType
from numpy.typing import ArrayLike

from arena.report.charts.names import TAG_BREAKER, label, short_labels

INK, GREY, FAINT = "#1f2328", "#6e7781", "#e6e8eb"
# Okabe and Ito's palette for colour-blind readers, less its yellow, which is lost on white.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000")
SPARE_COLOURS = ("#882255", "#999933", "#332288", "#8c510a", "#999999")  # if more are shown
SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "triangle-down",
    "cross",
    "triangle-right",
    "triangle-left",
)
_FAMILIAR = ("ewa", "ftl", "adahedge", "doubling", "uniform")  # the same colour in every chart
FEW = 5  # learners that are drawn at first, if there are more than colours
DOTTED, DASHED = [2, 3], [6, 3]
NUMBER_FORMAT = ",.9~g"
HOVER = "Values on hover"
LONGEST_NAME = 36  # in a legend

_TEXT = {"labelFontSize": 11, "labelColor": INK, "titleFontSize": 12, "titleColor": INK}
_THEME = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "padding": 8,
    "view": {"stroke": None},
    "mark": {"aria": False},
    "text": {"fontSize": 11, "color": INK},
    "axis": _TEXT
    | {
        "titleFontWeight": "normal",
        "gridColor": FAINT,
        "domainColor": GREY,
        "tickColor": GREY,
        "tickSize": 4,
        "labelOverlap": "greedy",
        "labelSeparation": 3,
    },
    "axisX": {"grid": False, "labelFlush": False},
    "legend": _TEXT
    | {
        "orient": "top",
        "labelFontSize": 12,
        "labelLimit": 0,
        "columnPadding": 14,
        "rowPadding": 5,
        "symbolSize": 90,
        "offset": 12,
        "unselectedOpacity": 0.4,
    },
    "header": {
        "labelFontSize": 12,
        "labelFontWeight": "bold",
        "labelColor": INK,
        "labelPadding": 4,
        "labelLimit": 0,
    },
    "title": {
        "anchor": "start",
        "fontSize": 15,
        "color": INK,
        "subtitleColor": GREY,
        "subtitleFontSize": 12,
        "subtitlePadding": 5,
        "offset": 12,
    },
}


def finished(chart: ChartType, title: str = "", subtitle: str = "") -> ChartType:
    """With arena's style. Only a whole chart can have it, not a part of a larger one."""
    chart = chart.copy(deep=False)
    chart.config = _THEME
    if title:
        lines = {"text": (title, 80), "subtitle": (subtitle, 105)}
        chart.title = {
            key: textwrap.wrap(label(words), width, break_on_hyphens=False)
            for key, (words, width) in lines.items()
        }
    return chart


def as_spec(chart: ChartType) -> dict[str, Any]:
    """The chart in Vega-Lite, with names exactly as they were given."""
    text = chart.to_json(validate=False, indent=None, ensure_ascii=False)
    return json.loads(text.replace(TAG_BREAKER, ""))


def inline_data(rows: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Altair copies every list each time that a chart is put into another, but no tuple."""
    return {
        "values": [
            {field: tuple(one) if isinstance(one, list) else one for field, one in row.items()}
            for row in rows
        ]
    }


def numbers(values: ArrayLike) -> list[float | None]:
    """Rounded to what a tooltip shows, to keep charts small. What is not finite becomes a gap."""
    values = np.asarray(values, dtype=float)
    finite = values[np.isfinite(values)]
    if finite.size:
        with np.errstate(all="ignore"):
            # Five digits of the spread, and six of each value, as a terminal shows.
            size = np.minimum(np.ptp(finite) or np.inf, abs(values) / 10)
            factor = 10 ** np.clip(4 - np.floor(np.log10(size)), 0, 300)
            values = np.round(values * factor) / factor
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _preferred_colour(name: str) -> int:
    family = name.partition("(")[0]
    return _FAMILIAR.index(family) if family in _FAMILIAR else zlib.crc32(ascii(family).encode())


@attrs.frozen
class Legend:
    """A colour and a shape for each name, in the legend's order, and who is drawn at first."""

    styles: dict[str, tuple[str, str]]
    shown_first: int = FEW

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        """A name picks its own colour. Of each seven in a row, no two get the same."""
        order, styles, size = list(dict.fromkeys(names)), {}, len(COLOURS)
        for lap, start in enumerate(range(0, len(order), size)):
            taken = set()
            for name in sorted(order[start : start + size], key=lambda n: n not in _FAMILIAR):
                first = _preferred_colour(name)
                slot = next(
                    s % size for s in range(first, first - size, -1) if s % size not in taken
                )
                taken.add(slot)
                styles[name] = COLOURS[slot], SHAPES[(slot + 3 * lap) % len(SHAPES)]
        return cls({name: styles[name] for name in order})

    def among(self, names: Iterable[str]) -> Self:
        kept = set(names)
        return attrs.evolve(self, styles={n: s for n, s in self.styles.items() if n in kept})

    def showing_all(self) -> Self:
        return attrs.evolve(self, shown_first=len(self.styles))

    @property
    def shown(self) -> list[str]:
        names = list(self.styles)
        return names if len(names) <= len(COLOURS) else names[: self.shown_first]

    def colour(self, name: str) -> str:
        return self.styles[name][0]

    @property
    def labels(self) -> dict[str, str]:
        return short_labels(self.styles, LONGEST_NAME)

    def channels(self, columns: int, colours: Sequence[object] = ()) -> tuple[alt.Color, alt.Shape]:
        """For the field `name`, which holds `labels`. `colours` replace the names' own."""
        names = list(self.labels.values())
        colours = colours or [colour for colour, _ in self.styles.values()]
        shapes = [shape for _, shape in self.styles.values()]
        legend = alt.Legend(title=None, columns=columns, symbolLimit=0)
        return (
            alt.Color("name:N", scale={"domain": names, "range": colours}, legend=legend),
            alt.Shape("name:N", scale=alt.Scale(domain=names, range=shapes), legend=legend),
        )


def for_paper(spec: dict[str, Any], shown: list[str] | None = None) -> None:
    """Drop the unseen marks that carry tooltips, and the legend's entries that are not drawn.

    `forPaper` in page.js does the same to a chart that is saved from a page.
    """
    if "params" in spec:
        spec["params"] = [param for param in spec["params"] if param["name"] != "pointed"]
        for param in spec["params"]:
            if param["name"] == "picked":
                shown = [entry["name"] for entry in param["value"]]
    for channel in spec.get("encoding", {}).values():
        if shown and "legend" in channel and channel["field"] == "name":
            scale = channel["scale"]
            kept = [at for at, name in enumerate(scale["domain"]) if name in shown]
            scale |= {key: [scale[key][at] for at in kept] for key in ("domain", "range")}
    if "spec" in spec:
        for_paper(spec["spec"], shown)
    for key in spec.keys() & {"layer", "concat", "hconcat", "vconcat"}:
        spec[key] = [part for part in spec[key] if part.get("description") != HOVER]
        for part in spec[key]:
            for_paper(part, shown)


def as_text(field: str) -> str:
    """An expression that writes a number for a tooltip."""
    return f"isValid(datum.{field}) ? format(datum.{field}, '{NUMBER_FORMAT}') : 'none'"
