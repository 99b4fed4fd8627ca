"""Axes that are linear or logarithmic, and that can reach below zero either way."""

import math
from typing import Self

import altair as alt
import attrs
import numpy as np
from numpy.typing import ArrayLike

from arena.report.charts.style import NUMBER_FORMAT

LOG_NOTE = " (log scale)"
FLATTENING = 8  # a value this many times the typical one calls for a logarithmic axis
_DAY = 86_400_000


@attrs.frozen
class Axis:
    """`kind` is "linear", "log", "utc" for dates in milliseconds, or "symlog".

    That one is logarithmic on each side of a linear part at 0.
    """

    title: str | None
    kind: str = "linear"
    ticks: tuple[float, ...] = ()
    linear_part: float = 1
    domain: tuple[float, float] | None = None
    zero: bool = True
    whole: bool = False  # it counts something, such as rounds
    number_format: str = NUMBER_FORMAT

    @classmethod
    def logarithmic(cls, title: str, values: ArrayLike) -> Self:
        """A true logarithm if the values differ, and all are well above zero."""
        values = np.asarray(values, dtype=float)
        values = values[np.isfinite(values)]
        typical = float(np.median(abs(values[values != 0]))) if values.any() else 10.0
        if values.size and typical / 10_000 < values.min() < values.max():
            low, high = np.log10([values.min(), values.max()])
            steps = (1,) if high - low > 1.9 else (1, 2, 5)
            powers = range(math.floor(low) - 3, math.ceil(high) + 6)  # a bound may lie beyond
            return cls(title, "log", tuple(step * 10.0**k for k in powers for step in steps))
        least = round(math.log10(typical)) - 1
        decades = [10.0**k for k in range(least, least + 12)]
        return cls(title, "symlog", (*(-d for d in decades[::-1]), 0, *decades), decades[0])

    @property
    def name(self) -> str:
        """For a tooltip. Vega-Lite pastes that into an expression, and escapes no backslash."""
        return (self.title or "").removesuffix(LOG_NOTE).replace("\\", "\\\\")

    def x(self, field: str, room: int = 0) -> alt.X:
        """Only one layer may ask for `room` at both ends, in pixels."""
        scale = self._scale() | ({"padding": room} if room else {})
        return alt.X(
            f"{field}:{'T' if self.kind == 'utc' else 'Q'}", scale=scale, axis=self._axis()
        )

    def y(self, field: str, headroom: int = 0) -> alt.Y:
        """Only one layer may ask for `headroom`, in pixels."""
        scale = self._scale() | ({"rangeMax": headroom} if headroom else {})
        return alt.Y(f"{field}:Q", scale=scale, axis=self._axis())

    def _scale(self) -> dict[str, object]:
        by_kind: dict[str, dict[str, object]] = {
            "linear": {"zero": self.zero},
            "symlog": {"constant": self.linear_part},
        }
        nice = self.kind == "linear" and not (self.whole or self.domain)
        domain = dict(zip(("domainMin", "domainMax"), self.domain or (), strict=False))
        return {"type": self.kind, "nice": nice, **by_kind.get(self.kind, {}), **domain}

    def _axis(self) -> dict[str, object]:
        axis: dict[str, object] = {"title": self.title, "format": self.number_format}
        if self.kind == "utc" and self.domain:
            spacing = {"tickCount": 5, "labelSeparation": 12}
            is_days = self.domain[1] - self.domain[0] > 4 * _DAY
            return axis | {"format": "%Y-%m-%d" if is_days else "%Y-%m-%d %H:%M"} | spacing
        if self.ticks:
            return axis | {"values": list(self.ticks), "tickCount": 100}
        return axis | {"tickCount": 4} | ({"tickMinStep": 1} if self.whole else {})
