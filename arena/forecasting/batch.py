"""`arena.forecast`: combine a whole table of forecasts at once."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import numpy as np

from arena import displays
from arena.errors import BadInput
from arena.forecasting.arrays import Matched, matched
from arena.forecasting.method import Method
from arena.forecasting.mixer import Mixer, is_blank
from arena.forecasting.request import DEFAULT_LEARNER, DEFAULT_LOSS
from arena.game.bounds import Guarantee
from arena.game.comparators.scorer import Scorer
from arena.game.engine.dealing import shared_times
from arena.game.game import Record
from arena.game.history import History
from arena.game.limits import Range
from arena.players.registry import PlayerLike, Registry
from arena.tables.assets import check_ratios, takes_ratios
from arena.tables.sheet import ForecastTable
from arena.wording import count

if TYPE_CHECKING:
    from altair import VConcatChart


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Run(History):
    """The history of a learner on real forecasts."""

    losses: np.ndarray = attrs.field(init=False)
    classes: tuple[str, ...] = ()  # what the probabilities are of, if the columns named that
    dates: np.ndarray | None = None  # of each round, if the forecasts came with dates

    @classmethod
    def of(cls, method: Method, sheet: ForecastTable, record: Record) -> "Run":
        given: Record = {"forecasts": sheet.forecasts, "outcomes": sheet.outcomes}
        return cls(
            learner=method.learner.label,
            adversary="the forecasts",
            setting=method.setting,
            seed=method.seed,
            expert_names=sheet.names or None,
            classes=sheet.classes,
            **(given | record),
        )

    def __getattr__(self, name: str) -> np.ndarray:
        """The experts' losses are worked out on first use: few need them, and they are large."""
        if name != "losses":
            raise AttributeError(f"a run has no {name!r}")
        assert self.forecasts is not None and self.outcomes is not None
        scorer = Scorer(self.setting, math.prod(self.forecasts.shape[2:]))
        is_own = ~(is_blank(self.forecasts, axes=2) | is_blank(self.outcomes)[:, None])
        losses = scorer.losses(self.forecasts, self.outcomes, is_own)
        np.copyto(losses, self.paid[:, None], where=~is_own)
        object.__setattr__(self, name, losses)
        return losses

    def plot(self) -> "VConcatChart":
        """An Altair chart of the run, along its dates if it has any."""
        return super().plot() if self.dates is None else displays.show("run_chart", self)

    @property
    def notes(self) -> tuple[str, ...]:
        assert self.predictions is not None
        silent = np.flatnonzero(is_blank(self.predictions))
        if not len(silent):
            return ()
        return (
            f"Every expert is asleep in {count(len(silent), 'round')}, first in round "
            f"{silent[0] + 1:,}: no forecast is made there.",
        )


def forecast(
    forecasts: object,
    outcomes: object = None,
    learner: PlayerLike = DEFAULT_LEARNER,
    loss: PlayerLike = DEFAULT_LOSS,
    gradient: bool | None = None,
    outcome_range: Range | None = None,
    *,
    delay: int = 0,
    times: Sequence[object] | np.ndarray | None = None,
    assets: str | None = None,
    seed: int = 0,
    plugins: Iterable[str | Path] = (),
) -> Run:
    """Combine one series of forecasts, learning from each outcome, and return the `History`.

    `forecasts` has a row for each round and a column for each expert: an array, a pandas or polars
    frame, or a dictionary of columns. NaN is a blank: an expert asleep, or an outcome that is not
    known. The learner is fed the loss's gradient, if it has one, unless `gradient` is False.

    Neighbouring rows with equal `times` are issued together, so none sees another's outcome. A
    frame's dates give them too, and put its rows oldest first. With a `delay`, an outcome is known
    only after that many more times. Under the loss portfolio, `assets="ratios"` vouches for numbers
    that look like prices.
    """
    registry = Registry(plugins)
    method = Method.of(registry, learner, loss, gradient, outcome_range, seed, delay)
    if isinstance(forecasts, str | Path) or isinstance(outcomes, str):
        raise BadInput(
            'give the numbers, not their names: frame[["a", "b"]] and frame["y"]. For a whole '
            'table or a file, use arena.combine(table, target="y").'
        )
    given = matched(forecasts, outcomes if method.needs_outcome else None)
    if assets not in (None, "ratios"):
        raise BadInput(f'assets is "ratios" here, not {assets!r}. arena.combine takes other kinds.')
    if assets is None and takes_ratios(method.loss.cls):
        advice = 'Divide each price by the one before, or give assets="ratios" if they are ratios.'
        check_ratios(given.forecasts, given.names or (), advice)
    rounds, order, dates = len(given.forecasts), given.times, given.dates
    if times is not None:
        if len(times) != rounds:
            raise BadInput(
                f"there are {count(rounds, 'round')} of forecasts, but {len(times):,} times"
            )
        order = np.asarray(times)[given.rows]
        if order.dtype.kind == "M" and (order[1:] >= order[:-1]).all():
            dates = order.astype("M8[us]")
    sheet = _sheet(method, given, str(getattr(outcomes, "name", "")))
    run = play_arrays(method, sheet, shared_times(order, rounds))
    return attrs.evolve(run, dates=dates, plugins=tuple(registry.files))


def play_arrays(method: Method, sheet: ForecastTable, times: np.ndarray | None = None) -> Run:
    """One whole game. `times` come from `shared_times`."""
    rounds, experts, *shape = sheet.forecasts.shape
    names = sheet.names or tuple(map(str, range(experts)))
    mixer = Mixer(method, names, (tuple(shape), sheet.outcomes.shape[1:]), rounds)
    mixer.game.times = times
    keep = "weights", "forecasts", "outcomes"
    run = Run.of(method, sheet, mixer.play(sheet.forecasts, sheet.outcomes, _round, keep))
    mixer.game.sync()
    learner, name = mixer.fresh_learner(), str(method.learner)
    guarantee = Guarantee.of(learner, name, run.setting, mixer.loss, is_delayed=times is not None)
    return attrs.evolve(run, guarantee=attrs.evolve(guarantee, played=mixer.game.learner))


def _round(row: int) -> str:
    return f"round {row + 1:,}"


def _sheet(method: Method, given: Matched, outcomes_name: str) -> ForecastTable:
    names, table, target = given.names or (), given.forecasts, given.outcomes
    if not method.needs_outcome:
        return ForecastTable(names, table, method.no_outcomes(len(table)))
    if target is None:
        raise BadInput(f"the loss {method.loss} needs outcomes: give NaN for one that is not known")
    if table.ndim == 2 and target.shape[1:] == (1,):  # a frame of one column
        target = target[:, 0]
    is_named = outcomes_name in names and target.dtype == float
    if is_named and np.array_equal(table[:, names.index(outcomes_name)], target, equal_nan=True):
        raise BadInput(
            f"the outcomes, {outcomes_name}, are among the forecasts too: drop that column"
        )
    sheet = ForecastTable.of(names, table, target, method.loss.cls, _round)
    shape = (len(table), *method.shapes(sheet.forecasts.shape[2:])[1])
    if sheet.outcomes.shape != shape:
        raise BadInput(
            f"there are {count(len(table), 'round')} of forecasts, so the outcomes must have the "
            f"shape {shape}, not {sheet.outcomes.shape}. Give NaN for one that is not known."
        )
    return sheet
