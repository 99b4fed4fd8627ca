"""How the learners did, beside the mean, the median, the experts and the best mixture."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from arena.forecasting import scores
from arena.forecasting.backtest import Issued
from arena.forecasting.out import Columns, apart_from
from arena.forecasting.plan import Plan
from arena.forecasting.scores import LOSSES, ROUNDS, Sums, Totals
from arena.players.protocols import Best

Json = dict[str, Any]


@attrs.frozen(eq=False, kw_only=True)
class Summary:
    """Turns sums into scores. `by` names the columns of the series."""

    plan: Plan
    totals: Totals
    by: Sequence[str]
    known: str  # what a forecast has seen
    shape: Sequence[int]  # of one forecast

    @property
    def has_levels(self) -> bool:
        return "quantile" in self.totals.parts

    @property
    def measure(self) -> str:
        loss = self.plan.methods()[0].loss.cls
        return "WIS" if self.has_levels else getattr(loss, "measure", "mean loss")

    def overall(self) -> dict[str, float]:
        return {name: column[0].item() for name, column in self._columns(self._overall()).items()}

    def table(self, part: str) -> Columns | None:
        """The scores by "series", "horizon" or "quantile", if the table has those."""
        sums = self.totals.parts.get(part)
        if sums is None or (part == "series" and not self.by):
            return None
        columns = self._columns(sums, has_coverage=part != "quantile")
        if part == "quantile":
            columns["below"] = _share(sums.values[:, scores.BELOW], sums.values[:, ROUNDS])
        if part != "series":
            return {part: list(sums.labels)} | columns
        cells = map(list, zip(*sums.labels, strict=True))
        return apart_from(columns, dict(zip(self.by, cells, strict=True))) | columns

    def intervals(self) -> Columns | None:
        """The share of outcomes in each interval, and its mean width."""
        if self.totals.percent is None:
            return None
        asked = self._overall().values[:, scores.INTERVALS : LOSSES]
        sums = self.totals.parts.get("interval", Sums([self.totals.percent], asked))
        counts, covered, widths = sums.values.T
        return {
            "percent": np.array(sums.labels),
            "rounds": counts.astype(int),
            "coverage": _share(covered, counts),
            "width": _share(widths, counts),
        }

    def as_json(self, weights: np.ndarray, mixture: Best | str | None, waiting: list[Json]) -> Json:
        """`weights` has each learner's last, in a row. `mixture` is the best, or why none is."""
        weights = weights[~np.isnan(weights[:, 0])]
        weights = weights.sum(axis=0) / max(len(weights), 1)
        methods, sums = self.plan.methods(), self.totals.parts["expert"]
        rounds, totals = int(self._overall().values[0, ROUNDS]), self._overall().values[0, LOSSES:]
        awake, own = sums.values[:, ROUNDS], sums.values[:, scores.OWN_LOSS]
        regrets = scores.regrets_of(sums.values).T
        names = [method.learner.label for method in methods] + ["uniform", "median"]
        rivals = [
            row | {"regret": float(regret.max()) if rounds else 0.0}
            for row, regret in zip(self._rows(names, totals, rounds), regrets, strict=True)
        ]
        experts = self._rows(sums.labels, own, awake)
        experts = [
            experts[i] | {"weight": float(weights[i])} for i in np.lexsort((own, -regrets[0]))
        ]
        best = None
        if isinstance(mixture, Best):
            used = [name for name, count in zip(sums.labels, awake, strict=True) if count]
            shares = dict(zip(used, np.asarray(mixture.weights).tolist(), strict=True))
            best = self._rows(["best mixture"], np.array([mixture.loss]), rounds)[0]
            best |= {"gap": mixture.gap, "weights": shares}
        uniform, *median = rivals[len(methods) :]
        return {
            "learner": names[0],
            "loss": "pinball" if self.has_levels else methods[0].loss.label,
            "gradient": methods[0].setting.gradient,
            "measure": self.measure,
            "rounds": rounds,
            "known": self.known,
            "against": "expert",
            "learners": sorted(rivals[: len(methods)], key=lambda row: row["total_loss"]),
            "uniform": uniform,
            "median": median[0] if median else None,
            "best_expert": experts[0] if rounds else None,
            "best_mixture": best,
            "why_no_best_mixture": None if best else mixture,
            "experts": experts,
            "by": list(self.by),
            **{
                f"by_{part}": _records(self.table(part))
                for part in ("series", "horizon", "quantile")
            },
            "interval": self.totals.percent,
            "intervals": _records(self.intervals()),
            "next": waiting,
        }

    def _overall(self) -> Sums:
        return Sums([()], self.totals.parts["series"].values.sum(axis=0, keepdims=True))

    def _columns(self, sums: Sums, has_coverage: bool = True) -> Columns:
        rounds, counts = sums.values[:, ROUNDS], sums.values[:, scores.INTERVALS]
        names = [method.learner.label for method in self.plan.methods()]
        columns = {"rounds": rounds.astype(int)}
        losses = sums.values[:, LOSSES:].T
        for name, totals in zip([*names, scores.MEAN, scores.MEDIAN], losses, strict=False):
            columns[name] = self._in_measure(_share(totals, rounds))
        if has_coverage and self.totals.percent:
            columns["coverage"] = _share(sums.values[:, scores.COVERED], counts)
            columns["width"] = _share(sums.values[:, scores.WIDTH], counts)
        return columns

    def _rows(self, names: Sequence[str], totals: np.ndarray, rounds: Any) -> list[Json]:
        rounds = np.broadcast_to(rounds, totals.shape).astype(int)
        measures = self._in_measure(_share(totals, rounds))
        return _records(
            {
                "name": names[: len(totals)],
                "score": measures,
                "total_loss": totals,
                "rounds": rounds,
            }
        )

    def _in_measure(self, means: np.ndarray) -> np.ndarray:
        """The weighted interval score is twice the mean pinball loss."""
        if self.has_levels:
            return 2 * means
        loss = self.plan.methods()[0].loss.build(dimension=math.prod(self.shape))
        if not hasattr(loss, "in_measure"):
            return means
        return np.array([m if math.isnan(m) else loss.in_measure(m) for m in means.tolist()])


def waiting_rows(
    times: Sequence[str], keys: Columns, issued: Issued, rows: np.ndarray | slice
) -> list[Json]:
    """These rows have such `times` as written, and perhaps further `keys`."""
    forecasts, classes = issued.predictions[0][rows].tolist(), issued.sheet.classes
    columns: Columns = {"time": times, "keys": _records(keys)} if keys else {"time": times}
    columns["forecast"] = [dict(zip(classes, f, strict=True)) if classes else f for f in forecasts]
    if issued.interval:
        columns |= {name: ends[rows] for name, ends in issued.interval._asdict().items()}
    return _records(columns)


def _share(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return np.divide(parts, wholes, where=wholes > 0, out=np.full(len(parts), math.nan))


def _records(columns: Columns | None) -> list[Json]:
    if columns is None:
        return []
    cells = [c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]
