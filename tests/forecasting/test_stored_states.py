"""Stored states go on, in each format.

Unless its test says otherwise, each has seen `PAST` under the absolute loss, with outcomes of 0
and the range [0, 10].
"""

import csv
import math
import shutil
from pathlib import Path

import attrs
import numpy as np
import pytest

import arena

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAST = [(1, 3), (2, 0), (0, 2)]
FUTURE = [(1, 0), (4, 0), (0, 1), (5, 6)]
BY_THE_LEADER = [1, 4, 1, 6]  # the totals before each round are 3:5, 4:5, 8:5 and 8:6


@pytest.mark.parametrize("version", [1, 2])
def test_a_forecaster_goes_on_in_the_units_that_it_learnt_in(version, tmp_path):
    path = shutil.copy(FIXTURES / f"forecaster-range-{version}.json", tmp_path)
    issued = []
    for a, b in FUTURE:
        forecaster = arena.Forecaster.load(path)
        issued.append(forecaster.predict({"a": a, "b": b}))
        forecaster.update(0)
        forecaster.save(path)
    assert issued == BY_THE_LEADER


@pytest.mark.parametrize("version", [1, 2])
def test_a_waiting_round_is_learnt_at_the_forecast_that_it_issued(version):
    """It issued 2 for (0, 4), learnt another round, and issued 6 for (2, 6). R is (−2, 2)."""
    forecaster = arena.Forecaster.load(FIXTURES / f"forecaster-waiting-{version}.json")
    assert forecaster.waiting == {"second": 2, "third": 6}
    forecaster.update(1.75, key="second")  # ML-Poly's r = (1, −1)
    forecaster.update(2, key="third")  # r = (32, 0), so R = (31, 1), V = (1029, 5) and B = 1024
    a, b = 31 / (1024 + 1029), 1 / (1024 + 5)
    assert forecaster.predict({"a": 0, "b": 1}) == pytest.approx(b / (a + b))


@pytest.mark.parametrize("version", [1, 2])
def test_a_daily_job_and_its_log_go_on(version, tmp_path, arena_process):
    shutil.copy(FIXTURES / f"forecaster-job-range-{version}.json", tmp_path / "job.json")
    shutil.copy(FIXTURES / "output-1" / "log.csv", tmp_path)
    rows = [f"2024-01-0{day},0,{a},{b}\n" for day, (a, b) in enumerate(FUTURE, 4)]
    (tmp_path / "in.csv").write_text("date,y,a,b\n" + "".join(rows))
    done = arena_process("forecast", "in.csv", "--state", "job.json", "--out", "log.csv")
    assert done.returncode == 0, done.stderr
    log = list(csv.DictReader((tmp_path / "log.csv").read_text().splitlines()))[len(PAST) :]

    def column(name):
        return [float(row[name]) for row in log]

    assert column("forecast") == BY_THE_LEADER
    table = np.array(PAST + FUTURE, float)
    free = arena.forecast(table, np.zeros(len(table)), "mlpoly", "absolute", gradient=False)
    assert column("forecast by mlpoly") == pytest.approx(free.predictions[len(PAST) :])
    on_a = [1 / (1 + math.exp(0.5 * behind / 10)) for behind in (-2, -1, 3, 2)]
    mixed = [p * a + (1 - p) * b for p, (a, b) in zip(on_a, FUTURE, strict=True)]
    assert column("forecast by ewa(eta=0.5)") == pytest.approx(mixed)


def test_a_learner_that_stops_being_scale_free_is_refused_its_old_state(tmp_path):
    @attrs.define(eq=False)
    class Even:
        needs_range = False
        scale_free = True
        experts: int

        def predict(self):
            return np.full(self.experts, 1 / self.experts)

        def update(self, losses):
            pass

    forecaster = arena.Forecaster(Even, outcome_range=(0, 10))
    forecaster.predict({"a": 1, "b": 2})
    forecaster.update(0)
    forecaster.save(tmp_path / "state.json")
    Even.scale_free = False
    with pytest.raises(arena.BadInput, match="saved with scale_free = True"):
        arena.Forecaster.load(tmp_path / "state.json", learner=Even)


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_a_job_in_sqlite_goes_on_as_one_run_on_its_whole_table(tmp_path, arena_process):
    """It has eight days of two series, with `auto` and an interval. The last day waits."""
    shutil.copytree(FIXTURES / "job-format-2", tmp_path, dirs_exist_ok=True)
    issued = read_rows(tmp_path / "log.csv")
    done = arena_process("forecast", "whole.csv", "--state", "job.db", "--out", "log.csv")
    assert done.returncode == 0, done.stderr
    log, whole = (
        read_rows(tmp_path / "log.csv"),
        arena.combine(tmp_path / "whole.csv", "y", interval=50),
    )
    assert (len(issued), len(log), log[:16]) == (16, 24, issued)
    later = sorted(log[16:], key=lambda row: (row["ds"], row["unique_id"]))
    for name in ("forecast", "lower", "upper"):
        assert [float(row[name]) for row in later] == pytest.approx(
            whole.frame[name][16:].to_pylist()
        )


def test_a_saved_auto_goes_on_as_one_run():
    """It has the first series of that job, and waits for the same day."""
    rows = read_rows(FIXTURES / "job-format-2" / "whole.csv")[::2]
    table = np.array([[row[name] for name in "yab"] for row in rows], float)
    forecaster = arena.Forecaster.load(FIXTURES / "forecaster-auto-2.json")
    forecaster.update(table[7, 0], key="2024-01-08")
    issued = []
    for outcome, a, b in table[8:]:
        issued.append(forecaster.predict({"a": a, "b": b}))
        forecaster.update(outcome)
    assert issued == pytest.approx(arena.forecast(table[:, 1:], table[:, 0]).predictions[8:])
