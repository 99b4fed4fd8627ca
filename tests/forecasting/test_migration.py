"""Jobs that version 0.1 began go on, with their logs.

In each fixture, `whole.csv` has ten rows. The job has had the first six, or seven of the matches.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import arena
from forecasting.jobs import DAYS, HEAD, Job, batch

FIXTURES = Path(__file__).parents[1] / "fixtures"
CLOCKS = ["dates", "zoned", "numbers", "years", "labels", "untimed"]


def begun(name, folder):
    shutil.copytree(FIXTURES / "jobs-format-1" / name, folder, dirs_exist_ok=True)
    head, *rows = (folder / "whole.csv").read_text().splitlines()
    return Job(folder), head, rows


def timed(rows):
    return [row if row.count(",") == 4 else f",{row}" for row in rows]


def with_outcome(row, outcome):
    time, _, forecasts = row.split(",", 2)
    return f"{time},{outcome},{forecasts}"


@pytest.mark.parametrize("name", CLOCKS)
def test_the_growing_file_goes_on(name, tmp_path):
    job, head, rows = begun(name, tmp_path)
    log = job.out.read_bytes()
    notes = job(head, *rows[:8])
    assert "2 new rows, and 5 seen before" in notes
    assert "Learnt 1 outcome" in notes
    assert "0 new rows" in job(head, *rows[:8])
    job(head, *rows)
    assert job.out.read_bytes().startswith(log)
    assert job.cells("entry") == list(map(str, range(1, 10)))
    assert job.log() == batch(timed(rows))
    assert job.log("forecast by ewa(eta=0.01)")[5:] == batch(timed(rows), 6, "ewa(eta=0.01)")
    outcomes = np.delete(np.genfromtxt(timed(rows), delimiter=",")[:, 1], 1)
    own = next(row for row in job.summary["learners"] if row["name"] == "mlpoly")
    assert own["total_loss"] == pytest.approx(((job.log() - outcomes) ** 2).sum())


@pytest.mark.parametrize("name", CLOCKS[:-1])
def test_only_the_new_rows_and_a_bare_outcome_will_do(name, tmp_path):
    job, head, rows = begun(name, tmp_path)
    job(head, ",".join(rows[5].split(",")[:2]) + ",,,", *rows[6:])
    assert job.log() == batch(rows)


def test_what_waited_is_still_listed_and_the_scores_are_kept(tmp_path):
    job, head, rows = begun("dates", tmp_path)
    job(head, rows[0])
    assert job.summary["next"] == [{"time": "2024-03-06", "forecast": job.log()[-1]}]
    assert (job.summary["rounds"], job.summary["new_rows"]) == (4, 0)
    weights = {expert["name"]: expert["weight"] for expert in job.summary["experts"]}
    assert weights == {name: job.log(f"weight:{name}")[-1] for name in "abc"}


def test_an_older_waiting_row_is_learnt_as_a_forecaster_learns_it(tmp_path):
    """The third and the sixth wait, in a file with semicolons, decimal commas and days first."""
    job, head, rows = begun("late", tmp_path)
    numbers = np.genfromtxt([row.replace(",", ".") for row in rows], delimiter=";")[:, 1:]
    forecaster = arena.Forecaster.load(job.state)
    for row in (2, 5):
        forecaster.update(numbers[row, 0], key=row + 1)
    job(head, rows[2], *rows[5:7])
    assert job.log()[-1] == forecaster.predict(dict(zip("abc", numbers[6, 1:], strict=True)))


def test_rows_that_share_a_time_are_known_by_their_forecasts(tmp_path):
    job, head, rows = begun("matches", tmp_path)
    forecaster = arena.Forecaster.load(job.state)
    for row in (5, 6):
        forecaster.update(["home", "away"].index(rows[row].split(",")[1]), key=row + 1)
    assert "0 new rows, and 2 seen before" in job(head, rows[3], rows[6])
    assert "3 new rows, and 7 seen before" in job(head, *rows)
    odds, model = np.array(rows[7].split(",")[2:], float).reshape(2, 2)
    assert job.log("forecast:home")[7] == forecaster.predict({"odds": odds, "model": model})[0]


def test_a_correction_from_before_is_learnt_from_the_whole_table(tmp_path):
    job, head, rows = begun("dates", tmp_path)
    job(head, *rows[5:7])
    issued, rows[2] = job.log(), with_outcome(rows[2], 30)
    assert "needs them all in one file" in job(head, rows[2], status=2)
    assert "needs them all in one file" in job("date,y", "2024-03-03,30", status=2)
    assert "row 4 (2024-03-03): the outcome was corrected" in job(head, *rows[:8])
    assert job.log()[:6] == issued
    assert job.log()[6:] == batch(rows[:8], 7)
    rows[0] = with_outcome(rows[0], 10)
    job(head, rows[0], *rows[8:])
    assert job.log()[7:] == batch(rows, 8)


def test_a_change_from_before_can_be_let_pass(tmp_path):
    job, head, rows = begun("dates", tmp_path)
    changes = "2024-02-28,1,2,3,4", with_outcome(rows[2], 30), rows[3] + "1"
    notes = job(head, *changes, *rows[5:], status=2)
    for fault in ("row 2 (2024-02-28): no such", "03): the outcome", "04): the forecasts"):
        assert fault in notes
    job(head, *changes, *rows[5:], options=["--allow-revisions"])
    assert job.log() == batch(rows)


PARTS = ["weeks", "seasons"]  # of which version 0.1 read only the year, and only the round


def by_week(rows):
    return [row.split(",", 1)[1] for row in rows]


@pytest.mark.parametrize("name", PARTS)
@pytest.mark.parametrize(
    "sends",
    [
        [(0, 8), (0, 8), (0, 10)],
        [(5, 7), (6, 9), (9, 10), (0, 10)],
        [(0, 0), (3, 4), (5, 6), (6, 10), (2, 5)],
    ],
)
def test_a_job_that_knew_a_part_of_the_time_goes_on_by_the_whole(name, sends, tmp_path):
    job, head, rows = begun(name, tmp_path)
    log = job.out.read_bytes()
    for start, end in sends:
        assert "issued together" not in job(head, *rows[start:end])
    assert job.out.read_bytes().startswith(log)
    assert job.log() == batch(by_week(rows))
    assert job.cells({"weeks": "year", "seasons": "round"}[name])[-1] in rows[-1].split(",")[:2]


def test_a_week_that_waited_is_found_after_later_ones_were_issued(tmp_path):
    job, head, rows = begun("weeks", tmp_path)
    job(head, *rows[6:8], options=["--time", "year"])
    assert "Learnt 1 outcome" in job(head, rows[5], *rows[8:], options=["--time", "year"])
    assert job.log()[7:] == batch(by_week(rows), 8)


def test_its_outcomes_may_come_in_a_file_of_their_own(tmp_path):
    job, head, rows = begun("weeks", tmp_path)
    cells = [line.split(",") for line in [head, *rows[5:]]]
    job(*(",".join(own[:2] + own[3:]) for own in cells), outcomes=[",".join(c[:3]) for c in cells])
    assert job.log() == batch(by_week(rows))


def test_a_corrected_or_revised_week_is_not_learnt_twice(tmp_path):
    job, head, rows = begun("weeks", tmp_path)
    for changed in (0, 3, 5):
        revised = [row + "1" * (at == changed) for at, row in enumerate(rows[:7])]
        assert "forecasts" in job(head, *revised, status=2)
    assert "no such row" in job(head, rows[0] + "1", status=2)
    assert "column is missing" in job(head[:-2], rows[5].rpartition(",")[0], status=2)
    rows[3] = rows[3].replace(",21.9,", ",30,")
    assert "corrected" in job(head, *rows[:8])
    job(head, "2024,5,40,,,", *rows[8:])
    rows[7] = rows[7].replace(",20.5,", ",40,")
    assert job.log()[7:] == batch(by_week(rows), 8)


def test_an_expert_joins_a_migrated_job(tmp_path):
    job, head, rows = begun("dates", tmp_path)
    job(head, *rows[5:7])
    job(f"{head},d", *(f"{row},20" for row in rows[7:]))
    assert job.log() == batch([f"{row},{'20' * (at > 6)}" for at, row in enumerate(rows)])
    assert job.log("weight:d")[:6] == [0] * 6


def test_a_job_without_its_log_goes_on(tmp_path):
    job = Job(tmp_path)
    shutil.copy(FIXTURES / "forecaster-job-1.json", job.state)
    assert "lacks 2 forecasts" in job(HEAD, *DAYS)
    assert job.log() == batch(DAYS, 2)
    table = np.genfromtxt(DAYS, delimiter=",")
    best = arena.forecast(table[:, 2:], table[:, 1], "mlpoly").best("mixture")
    assert job.summary["best_mixture"]["total_loss"] == pytest.approx(best.loss)


def test_a_forecaster_opens_a_migrated_job_as_it_opened_the_first_state(tmp_path):
    job = Job(tmp_path)
    shutil.copy(FIXTURES / "forecaster-job-range-1.json", job.state)
    before = arena.Forecaster.load(job.state)
    job(HEAD)
    after = arena.Forecaster.load(job.state)
    assert (after.rounds, after.loss, after.weights) == (before.rounds, before.loss, before.weights)
    assert after.predict({"a": 1, "b": 5}) == before.predict({"a": 1, "b": 5})
