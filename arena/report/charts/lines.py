"""Panels of curves, each with its interval and its bound, under a legend that picks among them."""

import math
from collections.abc import Sequence
from typing import Any

import altair as alt
import attrs
import numpy as np

from arena.report.charts import picking
from arena.report.charts.axes import Axis
from arena.report.charts.names import label, short_labels
from arena.report.charts.style import (
    DASHED,
    DOTTED,
    GREY,
    HOVER,
    Legend,
    as_text,
    inline_data,
    numbers,
)

Numbers = Sequence[float] | np.ndarray

HEADROOM = 7  # pixels, so that a marker at the top does not lift its panel's title
ROOM = 5  # pixels at either end, so that a pointer on a curve's last point is in its panel
LONGEST_PANEL_NAME = 34
MOST_PANELS = 8  # past this, a chart of a run has only its largest number of experts
MARKERS = 4  # on each curve, so that curves differ in more than colour


@attrs.frozen(eq=False)
class Curve:
    name: str
    panel: str
    x: Numbers
    y: Numbers
    margin: Numbers = ()  # half the width of the interval
    bound: Numbers = ()
    peaks: Sequence[Numbers] = ((), (), ())  # where it overshoots between points: x, from and to
    is_guide: bool = False  # a grey line to compare with, named at its end and not in the legend

    def columns(self, place: int, along: Axis) -> dict[str, list[float | None]]:
        x, y = np.asarray(self.x).tolist(), numbers(self.y)
        if self.is_guide:
            return {"x": x, "guide_y": y, "end_x": x[-1:], "end_y": y[-1:]}
        marked = _marked(np.log(x) if along.kind == "log" else np.array(x), place)
        marks = {"mark_x": [x[at] for at in marked], "mark_y": [y[at] for at in marked]}
        peaks = zip(("peak_x", "peak_from", "peak_to"), map(numbers, self.peaks), strict=True)
        columns = {"x": x, "y": y, **marks, **dict(peaks)}
        # The points that answer a pointer: the curve's own, and then a few on its bound.
        tips = [*range(len(x)), *range(len(self.bound) - 1, -1, -max(1, len(x) // 20))]
        return columns | {"margin": numbers(self.margin), "bound": numbers(self.bound), "tip": tips}


def _marked(positions: np.ndarray, place: int) -> Sequence[int]:
    """All of a few points. Of many, some that are evenly spread, and staggered between curves."""
    if len(positions) <= 5 * MARKERS:
        return range(len(positions))
    shares = (np.arange(MARKERS) + (1 + place * 3 % 7) / 8) / MARKERS
    return np.searchsorted(positions, positions[0] + shares * np.ptp(positions)).tolist()


def chart(curves: Sequence[Curve], legend: Legend, x: Axis, y: Axis) -> alt.FacetChart:
    panels = list(dict.fromkeys(curve.panel for curve in curves))
    # At most four columns, in rows that are evenly filled.
    columns = 2 if len(panels) == 4 else math.ceil(len(panels) / math.ceil(len(panels) / 4))
    width, height = {1: (520, 280), 2: (290, 190)}.get(columns, (200, 160))
    entry = 7 * max(map(len, legend.labels.values())) + 32
    rows, fields = _rows(curves, panels, legend, x, y)
    colours, recolouring = picking.colours(legend)
    channels = legend.channels(max(1, (width + 50) * columns // entry), colours)
    layers = _layers(x, y, picking.selection(legend), *channels)
    order = alt.EncodingSortField("order", op="min")
    # In one call, since each chained method would copy all the layers.
    return alt.FacetChart(
        data=inline_data(rows),
        spec=alt.layer(*layers, width=width, height=height),
        facet=alt.Facet("panel:N", sort=order, title=None, header={} if any(panels) else None),
        params=[parameter.param for parameter in recolouring],
        columns=columns,
        spacing=16,
        transform=_transforms(fields),
        resolve={
            "scale": {"x": "independent", "y": "independent" if y.kind == "linear" else "shared"},
            "axis": {"y": "independent"},
        },
    )


def _transforms(fields: list[str]) -> list[Any]:
    """They make a datum of each point. Vega-Lite fails on transforms in the layers of a facet."""
    of_a_curve = {
        "whole": "{x: datum.x, y: datum.y, margin: datum.margin, bound: datum.bound}",
        "row": "sequence(length(datum.tip))",
    }
    of_a_point = {
        **{f"tip_{f}": f"datum.whole.{f}[datum.tip]" for f in ("x", "y", "margin", "bound")},
        "tip_height": "datum.row == datum.tip ? datum.tip_y : datum.tip_bound",
        "low": "isValid(datum.margin) && isValid(datum.y) ? datum.y - datum.margin : null",
        "high": "isValid(datum.low) ? datum.y + datum.margin : null",
        "along": as_text("tip_x"),
        "value": as_text("tip_y"),
        "interval": "isValid(datum.tip_margin) ? '±' + format(datum.tip_margin, '.3~g') : 'none'",
        "declared": as_text("tip_bound"),
    }
    return [
        {"filter": {"or": ["datum.guide", {"param": "picked", "empty": False}]}},
        *({"calculate": formula, "as": name} for name, formula in of_a_curve.items()),
        {"flatten": [*fields, "row"]},
        *({"calculate": formula, "as": name} for name, formula in of_a_point.items()),
    ]


def _rows(
    curves: Sequence[Curve], panels: list[str], legend: Legend, x: Axis, y: Axis
) -> tuple[list[dict[str, object]], list[str]]:
    """A row for each curve, and the fields in which it has a list."""
    places = {name: at for at, name in enumerate(legend.styles)}
    fields = [*Curve("", "", [], []).columns(0, x), "guide_y", "end_x", "end_y"]
    # An unseen guide keeps a panel in place with no curve, and its ticks apart with a flat one.
    span = [0, y.linear_part] if y.kind == "symlog" else [np.nan] * 2
    anchors = [Curve("", panel, np.full(2, None), span, is_guide=True) for panel in panels]
    labels, headers = legend.labels, short_labels(panels, LONGEST_PANEL_NAME)
    return [
        {"name": labels.get(curve.name, label(curve.name)), "full_name": label(curve.name)}
        | {
            "guide": curve.is_guide,
            "panel": headers[curve.panel],
            "order": panels.index(curve.panel),
        }
        | {field: [] for field in fields}
        | curve.columns(places.get(curve.name, 0), x)
        for curve in (*reversed(curves), *anchors)  # the first curve is drawn on top
    ], fields


def _layers(
    x: Axis, y: Axis, picked: alt.Parameter, colour: alt.Color, shape: alt.Shape
) -> list[alt.Chart]:
    def at(x_field: str, y_field: str, *channels: Any, **more: Any) -> alt.Chart:
        return alt.Chart().encode(x.x(x_field), y.y(y_field), *channels, **more)

    titles = {"full_name": "name", "along": x.name, "value": y.name}
    titles |= {"interval": "interval", "declared": "bound"}
    # Without a format, Vega-Lite looks for a text in the wrong datum of a nearest point.
    tips = [alt.Tooltip(f"{field}:N", title=title, format="") for field, title in titles.items()]
    # The point nearest the pointer answers, and not the one that was drawn last.
    nearest = alt.selection_point("pointed", nearest=True, on="pointerover", fields=["order"])
    hover = at("tip_x", "tip_height", tooltip=tips).mark_circle(size=30, opacity=0)
    markers = at("mark_x", "mark_y", colour, shape).mark_point(filled=True, size=42, opacity=1)
    markers = markers.encode(x.x("mark_x", ROOM), y.y("mark_y", HEADROOM))
    return [
        # Altair can put a facet beside another chart only if its first layer has the selection.
        at("x", "low", colour, y2="high:Q").mark_area(fillOpacity=0.18).add_params(picked),
        at("x", "guide_y", detail="name:N").mark_line(color=GREY, strokeDash=DASHED, strokeWidth=1),
        at("end_x", "end_y", text="name:N").mark_text(align="left", dx=7, color=GREY),
        at("peak_x", "peak_from", colour, y2="peak_to:Q").mark_rule(strokeOpacity=0.6),
        at("x", "bound", colour).mark_line(strokeDash=DOTTED, strokeWidth=1.3),
        at("x", "y", colour).mark_line(strokeWidth=1.7, strokeJoin="round"),
        markers,
        hover.properties(description=HOVER).add_params(nearest),
    ]
