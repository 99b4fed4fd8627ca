"""The scores of issued forecasts, as sums that add over rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from arena.forecasting.backtest import Interval, Issued
from arena.forecasting.keys import Groups, Keys
from arena.forecasting.mixer import is_blank
from arena.forecasting.plan import Plan, is_of_numbers
from arena.forecasting.quantiles import Distributions, central_percents, tail_of
from arena.forecasting.sorting import (
    as_index,
    bounds_of_runs,
    group_numbers,
    in_parts,
    sort_index,
    sort_order,
)
from arena.game.comparators.scorer import Scorer
from arena.tables.sheet import ForecastTable

MEAN, MEDIAN = "mean", "median"
_USUAL_PERCENT = 90
_ROWS_AT_ONCE = 30_000  # of whole series
_CELLS_IN_A_BLOCK = 2**18  # few enough to stay in the processor's cache from pass to pass

# The columns of a row's terms. Each learner's loss follows, then the mean's and any median's.
ROUNDS, BELOW, INTERVALS, COVERED, WIDTH, LOSSES = range(6)
# Those of an expert's sums, over the rounds in which it was awake. The same losses follow.
OWN_LOSS, LOSSES_BESIDE = 1, 2


class Sums(NamedTuple):
    """A row of sums for each label."""

    labels: Sequence[Any]
    values: np.ndarray


def added_up(terms: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The sum of each group's rows."""
    return np.column_stack([np.bincount(groups, column, count) for column in terms.T])


def regrets_of(experts: np.ndarray) -> np.ndarray:
    """From the experts' sums: each rival's regret against each, or −inf if that one never woke."""
    beside, own = experts[..., LOSSES_BESIDE:], experts[..., OWN_LOSS, None]
    # inf − inf is no regret
    regrets = np.subtract(beside, own, where=beside != own, out=np.zeros_like(beside))
    return np.where(experts[..., ROUNDS, None] > 0, regrets, -np.inf)


class Baselines(NamedTuple):
    """The part of the scores that needs no learner."""

    forecasts: list[np.ndarray]  # by the mean, and by the median if they are numbers
    experts: np.ndarray  # the first two sums of each, for each group of rows

    @classmethod
    def of(
        cls,
        plan: Plan,
        keys: Keys,
        sheet: ForecastTable,
        is_scored: np.ndarray,
        owners: np.ndarray | None = None,
        count: int = 1,
    ) -> "Baselines":
        experts = np.zeros((count, len(sheet.names), LOSSES_BESIDE))
        has_median = is_of_numbers(plan.methods()[0], sheet)
        averages = np.empty((1 + has_median, *sheet.forecasts[:, 0].shape))
        for rows, scorer in _blocks(plan, keys, sheet.forecasts):
            forecasts, counts = sheet.forecasts[rows], is_scored[rows, None]
            if np.isnan(forecasts.min()):
                counts = counts & ~is_blank(forecasts, axes=2)
            losses = scorer.losses(forecasts, sheet.outcomes[rows], counts)
            own = None if owners is None else owners[rows]
            experts[..., ROUNDS] += _by_owner(counts, own, count)
            experts[..., OWN_LOSS] += _by_owner(losses, own, count)
            averages[:, rows] = (
                mean_and_median(forecasts) if has_median else _mean(scorer, forecasts)
            )
        return cls(list(averages), experts)


@attrs.frozen(eq=False)
class Totals:
    """`parts` are by "series" and "expert", and perhaps by "horizon", "quantile" and "interval".

    A series' sums of coverage, and a horizon's, are of the interval of `percent`.
    """

    parts: dict[str, Sums]
    percent: float | None

    @classmethod
    def of(cls, plan: Plan, issued: Issued, baselines: Baselines | None = None) -> "Totals":
        """Some series at a time, so that the terms of all the rows are never held at once."""
        keys, horizons = issued.keys, issued.keys.horizons()
        order = sort_index(keys.series)
        bounds = bounds_of_runs(keys.series[order])
        sums, experts, members = [], [], []
        for rows, _ in in_parts(order, bounds, _ROWS_AT_ONCE):
            part = issued.take(as_index(rows))
            terms, own = score_rows(plan, part, known=baselines)
            horizon = None if horizons is None else horizons.codes[rows]
            groups = group_numbers(part.keys.series, horizon, part.keys.levels)
            member = np.empty(groups.max() + 1, np.int64)  # a row of each group
            member[groups] = rows
            sums.append(added_up(terms, groups, len(member)))
            experts.append(own[0])
            members.append(member)
        member = np.concatenate(members)
        return cls.gathered(
            np.concatenate(sums),
            Sums(issued.sheet.names, np.sum(experts, axis=0)),
            series=Groups(keys.series[member], keys.series_labels),
            horizons=horizons and Groups(horizons.codes[member], horizons.labels),
            levels=keys.take(member).levels,
            percent=plan.percent,
        )

    @classmethod
    def gathered(
        cls,
        terms: np.ndarray,
        experts: Sums,
        *,
        series: Groups,
        horizons: Groups | None,
        levels: np.ndarray | None,
        percent: float | None,
    ) -> "Totals":
        """A row of `terms` is one round's, or a sum of rounds of one series, horizon and level."""
        parts = {"expert": experts}
        if levels is not None:
            distinct, codes = np.unique(levels, return_inverse=True)
            by_level = added_up(terms, codes, len(distinct))
            parts["quantile"] = Sums(distinct.tolist(), by_level)
            if percents := central_percents(distinct):
                tails = np.searchsorted(distinct, [tail_of(each) for each in percents])
                parts["interval"] = Sums(percents, by_level[tails, INTERVALS:LOSSES])
                percent = percent or min(percents, key=lambda each: abs(each - _USUAL_PERCENT))
                terms = terms.copy(order="K")
                terms[levels != tail_of(percent), INTERVALS:LOSSES] = 0.0
        for name, groups in {"series": series, "horizon": horizons}.items():
            if groups:
                parts[name] = Sums(groups.labels, added_up(terms, groups.codes, len(groups.labels)))
        return cls(parts, percent)


def score_rows(
    plan: Plan,
    issued: Issued,
    owners: np.ndarray | None = None,
    count: int = 1,
    known: Baselines | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The terms that each row adds to the sums, and the sums of each expert.

    Those are kept apart for each of `count` groups, of which `owners` names each row's. Under
    quantiles, a row's interval goes from its own level to the one that mirrors it.
    """
    sheet, predictions, interval = issued.sheet, issued.predictions[0], issued.interval
    is_scored = issued.is_scored()
    baselines, experts = known or Baselines.of(plan, issued.keys, sheet, is_scored, owners, count)
    terms = np.zeros((len(is_scored), LOSSES + len(issued.predictions) + len(baselines)), order="F")
    if issued.keys.levels is not None:
        distributions = Distributions(issued.keys)
        baselines = [distributions.uncrossed(each) for each in baselines]
        interval = Interval(predictions, distributions.at(predictions, 1 - issued.keys.levels))
        terms[:, BELOW] = sheet.outcomes <= predictions
    if interval:
        terms[:, INTERVALS:LOSSES] = _coverage(interval, sheet.outcomes)
    rivals = np.stack([*issued.predictions, *baselines], axis=1)
    for rows, scorer in _blocks(plan, issued.keys, rivals):
        terms[rows, LOSSES:] = scorer.losses(
            rivals[rows], sheet.outcomes[rows], is_scored[rows, None]
        )
    terms[:, ROUNDS] = 1.0
    terms[~is_scored] = 0.0

    beside = np.repeat(_by_owner(terms[:, LOSSES:], owners, count)[:, None], len(sheet.names), 1)
    for expert in np.flatnonzero(experts[..., ROUNDS].sum(axis=0) < is_scored.sum()):
        losses = np.where(is_blank(sheet.forecasts[:, expert])[:, None], 0.0, terms[:, LOSSES:])
        beside[:, expert] = _by_owner(losses, owners, count)
    return terms, np.concatenate([experts, beside], axis=2)


def _by_owner(terms: np.ndarray, owners: np.ndarray | None, count: int) -> np.ndarray:
    return terms.sum(axis=0, keepdims=True) if owners is None else added_up(terms, owners, count)


def _blocks(
    plan: Plan, keys: Keys, forecasts: np.ndarray
) -> Iterator[tuple[np.ndarray | slice, Scorer]]:
    """Some rows of one quantile level at a time, and the scorer of their loss."""
    methods, levels = plan.methods_by_level(keys)
    step = 1 + _CELLS_IN_A_BLOCK // forecasts.shape[1]
    order, ends = sort_order(levels), np.cumsum(np.bincount(levels, minlength=len(methods)))
    for (method, *_), members in zip(methods, np.split(order, ends[:-1]), strict=False):
        scorer = method.scorer(forecasts)
        for start in range(0, len(members), step):
            yield as_index(members[start : start + step]), scorer


def mean_and_median(forecasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the experts that are awake. NumPy's `nanmedian` is many times slower."""
    rising, rows = np.sort(forecasts, axis=1), np.arange(len(forecasts))  # blanks come last
    awake, add = np.full(len(rising), rising.shape[1]), np.sum
    if np.isnan(rising[:, -1]).any():
        awake, add = awake - np.isnan(rising).sum(axis=1), np.nansum
    mean = np.clip(
        add(rising, axis=1) / np.maximum(awake, 1), rising[:, 0], rising[rows, awake - 1]
    )
    return mean, (rising[rows, (awake - 1) // 2] + rising[rows, awake // 2]) / 2


def _mean(scorer: Scorer, forecasts: np.ndarray) -> np.ndarray:
    """The same for vectors, probabilities and votes."""
    awake, means = ~is_blank(forecasts, axes=2), np.full(forecasts[:, 0].shape, np.nan)
    rows = awake.any(axis=1)
    weights = awake[rows] / awake[rows].sum(axis=1, keepdims=True)
    means[rows] = scorer.predictions(weights, forecasts[rows])
    return means


def _coverage(interval: Interval, outcomes: np.ndarray) -> np.ndarray:
    """For each row: whether it has an interval, whether that holds the outcome, and its width."""
    widths = interval.upper - interval.lower
    is_covered = (interval.lower <= outcomes) & (outcomes <= interval.upper)
    return np.column_stack([~np.isnan(widths), is_covered, np.nan_to_num(widths)])
