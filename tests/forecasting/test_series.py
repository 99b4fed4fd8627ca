"""Many series through one game, against a learner that is driven by hand."""

import attrs
import numpy as np
import pytest

import arena
from arena.errors import BadInput
from arena.forecasting.method import Method
from arena.forecasting.series import Resumption, SeriesRows, play_series
from arena.players.registry import Registry

NAMES = ["a", "b", "c"]


@attrs.define(eq=False)
class PlainMatching:
    experts: int
    regrets: np.ndarray = arena.per_expert()
    needs_range = False

    def predict(self):
        return arena.normalise(np.maximum(self.regrets, 0))

    def update(self, losses, weights):
        self.regrets += weights @ losses - losses


LEARNERS = [
    ("mlpoly", None),
    ("ewa(eta=2)", (-20, 20)),
    ("ftpl(eta=1)", (-20, 20)),
    (PlainMatching, None),
]


def method(learner="mlpoly", loss="square", outcome_range=None):
    return Method.of(Registry(), learner, loss, outcome_range=outcome_range)


def table(lengths, seed=0, longest_wait=40):
    rng, count = np.random.default_rng(seed), sum(lengths)
    outcomes = rng.normal(size=count)
    forecasts = outcomes[:, None] + rng.normal(size=(count, 3)) * [0.5, 1, 2]
    forecasts[rng.random(forecasts.shape) < 0.2] = np.nan
    outcomes[rng.random(count) < 0.1] = np.nan
    issued = np.concatenate([np.cumsum(rng.integers(0, 2, length)) for length in lengths])
    known = issued + rng.integers(0, longest_wait, count)
    return SeriesRows(forecasts, outcomes, issued, known, np.cumsum([0, *lengths]))


def part(rows, start, end):
    columns = rows.forecasts, rows.outcomes, rows.issued, rows.known
    return SeriesRows(*(column[start:end] for column in columns), np.array([0, end - start]))


def by_hand(rows, **options):
    forecaster, waiting, issued = arena.Forecaster(**options), [], []
    for row, forecasts in enumerate(rows.forecasts):
        for due in sorted(pair for pair in waiting if pair[0] < rows.issued[row]):
            forecaster.update(rows.outcomes[due[1]], key=due[1])
            waiting.remove(due)
        issued.append(forecaster.predict(dict(zip(NAMES, forecasts, strict=True)), key=row))
        waiting.append((rows.known[row], row))
    return issued


@pytest.mark.parametrize("longest_wait", [1, 40])
@pytest.mark.parametrize(("learner", "outcome_range"), LEARNERS)
def test_each_series_learns_its_own_outcomes_in_order(learner, outcome_range, longest_wait):
    rows = table([120, 1, 0, 70], longest_wait=longest_wait)
    record = play_series([method(learner, outcome_range=outcome_range)], NAMES, rows, str).record
    for start, end in zip(rows.bounds, rows.bounds[1:], strict=False):
        expected = by_hand(part(rows, start, end), learner=learner, outcome_range=outcome_range)
        np.testing.assert_array_equal(record["predictions"][start:end], expected)


def test_each_series_has_its_own_loss():
    rows, losses = table([50, 50, 50]), ["pinball(0.1)", "pinball(0.9)"]
    methods = [method(loss=loss) for loss in losses]
    record = play_series(methods, NAMES, rows, str, method_of=np.array([1, 0, 1])).record
    for start, loss in [(0, losses[1]), (50, losses[0]), (100, losses[1])]:
        expected = by_hand(part(rows, start, start + 50), learner="mlpoly", loss=loss)
        np.testing.assert_array_equal(record["predictions"][start : start + 50], expected)


def test_a_learner_is_tuned_to_the_length_of_its_series():
    rows = table([30, 60])
    rows = attrs.evolve(rows, issued=np.arange(90), known=np.arange(90))
    record = play_series([method("ewa", outcome_range=(-20, 20))], NAMES, rows, str).record
    for own in slice(0, 30), slice(30, 90):
        run = arena.forecast(
            rows.forecasts[own], rows.outcomes[own], "ewa", outcome_range=(-20, 20)
        )
        np.testing.assert_array_equal(record["predictions"][own], run.predictions)


def columns_for(rows):
    return {"predictions": np.empty(len(rows.known)), "weights": np.empty(rows.forecasts.shape)}


@pytest.mark.parametrize(("learner", "outcome_range"), LEARNERS)
def test_a_series_goes_on_from_a_stop_with_the_same_bits(learner, outcome_range):
    rows, methods = table([150]), [method(learner, outcome_range=outcome_range)]
    whole = play_series(methods, NAMES, rows, str, columns_for(rows)).record
    stop, since = None, -np.inf
    for until in [2, 3, 30, 31, 60, np.inf]:
        own = (rows.known >= since) & (rows.issued < until)
        # Outcomes that are not yet due have not come.
        outcomes = np.where(rows.known < until, rows.outcomes, np.nan)
        columns = rows.forecasts, outcomes, rows.issued, rows.known
        piece = SeriesRows(*(column[own] for column in columns), np.array([0, own.sum()]))
        resumption = Resumption([stop], [until])
        played = play_series(methods, NAMES, piece, str, columns_for(piece), resumption=resumption)
        is_new = piece.issued >= since
        for name in "predictions", "weights":
            np.testing.assert_array_equal(played.record[name][is_new], whole[name][own][is_new])
        stop, since = played.stops.get(0), until


def test_a_fault_is_placed_at_its_row():
    rows = table([10, 10])
    rows.forecasts[13, 1] = 99
    with pytest.raises(BadInput, match="in line 13, the forecast of expert b is 99"):
        play_series([method(outcome_range=(-20, 20))], NAMES, rows, "line {}".format)
