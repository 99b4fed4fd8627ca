"""The scores of some series, as sums that a chunk keeps and that later rows add to."""

from collections.abc import Sequence

import attrs
import numpy as np

from arena.forecasting.daily.rows import RowFormat, Rows, series_of
from arena.forecasting.daily.store import Chunk, Store
from arena.forecasting.keys import Groups
from arena.forecasting.plan import Plan, is_of_numbers
from arena.forecasting.scores import LOSSES, LOSSES_BESIDE, Sums, Totals, added_up, score_rows
from arena.forecasting.sorting import group_numbers

SERIES, HORIZON, LEVEL, TERMS = range(4)  # the columns of `SeriesSums.groups`


@attrs.frozen(eq=False)
class SeriesSums:
    """Of consecutive series, from the number `first`."""

    first: int
    groups: np.ndarray  # a row for each series, horizon and level, in that order
    experts: np.ndarray  # for each series and expert

    @classmethod
    def zeros(cls, plan: Plan, form: RowFormat, members: range) -> "SeriesSums":
        has_median = is_of_numbers(plan.methods()[0], form.issued(form.blank(0)).sheet)
        rivals = len(form.settings.recipes) + 1 + has_median
        experts = np.zeros((len(members), len(form.settings.experts), LOSSES_BESIDE + rivals))
        return cls(members.start, np.zeros((0, TERMS + LOSSES + rivals)), experts)

    def with_those_before(self, chunks: Sequence[Chunk]) -> "SeriesSums":
        """For sums that are all zero: take those that these chunks keep."""
        experts, groups = self.experts.copy(), []
        flat, width = experts.reshape(len(experts), -1), experts.shape[2]
        for chunk in chunks:
            size = chunk.experts * width
            flat[chunk.series - self.first, :size] = np.frombuffer(chunk.sums, "<f8", size)
            groups.append(chunk.sums[8 * size :])
        numbers = np.frombuffer(b"".join(groups), "<f8")
        return SeriesSums(self.first, numbers.reshape(-1, self.groups.shape[1]), experts)

    def plus(self, plan: Plan, form: RowFormat, rows: Rows) -> "SeriesSums":
        if not len(rows):
            return self
        series = series_of(rows)
        issued = form.issued(rows)
        terms, experts = score_rows(plan, issued, series - self.first, len(self.experts))
        zeros = np.zeros(len(rows))
        horizons = rows["horizon"] if form.has_horizons else zeros
        levels = zeros if issued.keys.levels is None else issued.keys.levels
        own = _by_group(np.column_stack([series, horizons, levels]), terms)
        both = np.concatenate([self.groups, own])
        groups = _by_group(both[:, :TERMS], both[:, TERMS:])
        return SeriesSums(self.first, groups, self.experts + experts)

    def as_bytes(self, members: np.ndarray) -> list[bytes]:
        """For `Chunk.sums`, of each of these series."""
        groups, experts = self.groups.astype("<f8"), self.experts.astype("<f8")
        starts, ends = (
            np.searchsorted(groups[:, SERIES], members, side).tolist() for side in ("left", "right")
        )
        return [
            experts[series - self.first].tobytes() + groups[start:end].tobytes()
            for series, start, end in zip(members.tolist(), starts, ends, strict=True)
        ]


def _by_group(keys: np.ndarray, terms: np.ndarray) -> np.ndarray:
    numbers = group_numbers(*keys.T)
    distinct = np.empty((numbers.max() + 1, keys.shape[1]))
    distinct[numbers] = keys
    return np.column_stack([distinct, added_up(terms, numbers, len(distinct))])


def totals(store: Store, form: RowFormat, parts: Sequence[SeriesSums]) -> Totals:
    settings, groups = form.settings, np.concatenate([part.groups for part in parts])
    return Totals.gathered(
        groups[:, TERMS:],
        Sums(settings.experts, np.sum([part.experts.sum(axis=0) for part in parts], axis=0)),
        series=Groups(groups[:, SERIES].astype(int), form.series_labels),
        horizons=horizons_of(store, form, groups[:, HORIZON]) if form.has_horizons else None,
        levels=groups[:, LEVEL] if settings.has("quantile") else None,
        percent=settings.percent,
    )


def horizons_of(store: Store, form: RowFormat, numbers: np.ndarray) -> Groups:
    """From the numbers of their texts in the store."""
    distinct, codes = np.unique(numbers.astype(int), return_inverse=True)
    labels = [store.text_of(number) for number in distinct.tolist()]
    is_given = form.settings.has("horizon")
    order = sorted(range(len(labels)), key=lambda at: _size(labels[at], is_given))
    return Groups(np.argsort(order)[codes], [labels[at] for at in order])


def _size(horizon: str, is_given: bool) -> float:
    """To put a column's numbers in order. Other horizons stay in the order that they came."""
    try:
        return float(horizon) if is_given else 0.0
    except ValueError:
        return 0.0
