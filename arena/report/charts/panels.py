"""Panels of lines over the rounds of one game, which answer a pointer at any height."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import attrs
import numpy as np

from arena.report.charts.axes import Axis
from arena.report.charts.style import GREY, HOVER, as_text, inline_data, numbers
from arena.report.charts.thinning import extreme_rounds
from arena.report.charts.timeline import Timeline

Panel = alt.LayerChart | alt.FacetChart


def title(name: str, notes: Sequence[str]) -> dict[str, object]:
    """Of a panel. Each note has a line."""
    heading = {"text": name, "fontSize": 12, "frame": "group", "offset": 6}
    if notes:
        heading |= {"subtitle": list(notes), "subtitleFontSize": 11, "subtitlePadding": 3}
    return heading


def kept_rows(*columns: np.ndarray) -> np.ndarray:
    """All of a few rounds. Of many, those where one of the columns has a peak."""
    return np.unique(np.concatenate([extreme_rounds(column) for column in columns]))


@attrs.frozen(eq=False)
class Lines:
    """Layers that draw `columns`, each of which has a value for each of `rows`."""

    timeline: Timeline
    rows: np.ndarray
    columns: dict[str, np.ndarray]
    x: Axis
    y: Axis

    def line(self, field: str, colour: str, **stroke: Any) -> list[alt.Chart]:
        stroke = {"strokeWidth": 1.6, "strokeJoin": "round", **stroke}
        layers = [self._points(field).mark_line(color=colour, **stroke)]
        finite = np.pad(np.isfinite(self.columns[field]), 1)
        alone = finite[1:-1] & ~finite[:-2] & ~finite[2:]  # a line would not show these
        if alone.any():
            layers.append(self._points(field, alone).mark_circle(color=colour, size=14, opacity=1))
        return layers

    def dots(self, field: str) -> alt.Chart:
        return self._points(field).mark_circle(color=GREY, size=14, opacity=0.7)

    def band(self, low: str, high: str, colour: str) -> alt.Chart:
        area = self._points(low, other=high).mark_area(color=colour, opacity=0.2)
        return area.encode(y2=f"{high}:Q")

    def hover(self) -> alt.Chart:
        """An unseen column for each row, with all its values in a tooltip."""
        places, ends = self.timeline.at(self.rows), self.timeline.edges(np.zeros(1, int))
        edges = np.r_[ends[0], (places[:-1] + places[1:]) / 2, ends[1]].tolist()
        when = self.timeline.names(self.rows, self.rows)
        values = {field: numbers(column) for field, column in self.columns.items()}
        table = {"left": edges[:-1], "right": edges[1:], **when, **values}
        return (
            _flattened(table, description=HOVER)
            .transform_calculate(**{field: as_text(field) for field in values})
            .mark_rect(opacity=0)
            .encode(self.x.x("left"), x2="right:Q", tooltip=[f"{f}:N" for f in (*when, *values)])
        )

    def _points(
        self, field: str, among: np.ndarray | slice = np.s_[:], other: str = ""
    ) -> alt.Chart:
        table = {name: numbers(self.columns[name][among]) for name in (field, other) if name}
        table["place"] = self.timeline.at(self.rows[among]).tolist()
        return _flattened(table).encode(self.x.x("place"), self.y.y(field))


def _flattened(table: dict[str, Any], **properties: Any) -> alt.Chart:
    return alt.Chart(inline_data([table]), **properties).transform_flatten(list(table))
