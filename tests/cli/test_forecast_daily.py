import datetime
import math
import shutil
import sqlite3
import subprocess
import sys
import threading

import numpy as np
import pytest

import arena
from arena.cli import main
from arena.forecasting.daily.store import Store
from arena.forecasting.saving import state
from forecasting.jobs import DAYS, HEAD, Job, batch

KEYED = "unique_id,ds,cutoff,y,a,b"


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def long_table(count):
    values, start = np.random.default_rng(0).normal(50, 3, (count, 3)), datetime.date(2000, 1, 1)
    return [
        ",".join(map(str, [start + datetime.timedelta(day), *row]))
        for day, row in enumerate(values.tolist())
    ]


def test_a_growing_file_gives_the_very_numbers_and_summary_of_one_run(job, tmp_path_factory):
    for end in range(1, 5):
        job(HEAD, *DAYS[:end])
    once = Job(tmp_path_factory.mktemp("once"))
    once(HEAD, *DAYS)
    assert job.log() == batch(DAYS)
    assert job.out.read_bytes() == once.out.read_bytes()
    assert job.summary["best_mixture"] == once.summary["best_mixture"] is not None


def test_a_second_forecast_from_a_later_cutoff_is_a_new_row(job):
    job(KEYED, "06,2024-01-02,2024-01-01,,0,10", "06,2024-01-03,2024-01-01,,0,10")
    notes = job(KEYED, "06,2024-01-02,2024-01-01,10,0,10", "06,2024-01-03,2024-01-02,,1,9")
    assert "1 new row, and 1 seen before" in notes
    assert (job.log(), job.cells("unique_id")) == ([5, 5, 9], ["06"] * 3)
    assert [row["keys"]["cutoff"] for row in job.summary["next"]] == ["2024-01-01", "2024-01-02"]


def test_a_corrected_outcome_is_learnt_and_told_and_no_forecast_changes(job):
    rows = long_table(300)
    job(HEAD, *rows[:299])
    issued, (date, _, *forecasts) = job.log(), rows[7].split(",")
    rows[7] = ",".join([date, "90", *forecasts])
    assert "row 2 (2000-01-08): the outcome was corrected" in job(HEAD, rows[7], rows[299])
    assert job.summary["corrected"] == 1
    assert job.log()[:299] == issued
    assert job.log()[299:] == batch(rows, 299)


def test_a_wild_outcome_leaves_no_trace_in_the_scores_once_it_is_corrected(job):
    rows = long_table(60)
    job(HEAD, "1999-12-31,1e30,50,50", *rows)
    job(HEAD, "1999-12-31,50,50,50")
    outcomes = np.array([50, *(row.split(",")[1] for row in rows)], float)
    assert job.total_loss == pytest.approx(((job.log() - outcomes) ** 2).sum(), rel=1e-12)


def test_a_file_that_is_sent_again_does_not_undo_a_correction(job):
    job(HEAD, DAYS[0])
    job(HEAD, "2024-01-01,8,4,7")
    before = job.files()
    assert "this file came before" in job(HEAD, DAYS[0])
    assert job.files() == before
    assert "corrected" in job(HEAD, DAYS[0], options=["--allow-revisions"])
    assert job.total_loss == 0.25


def test_a_day_reads_no_more_of_a_long_past_than_of_a_short_one(tmp_path_factory, monkeypatch):
    chunks, sizes = Store.chunks, []

    def measured(*arguments):
        found = chunks(*arguments)
        sizes.append(sum(len(chunk.rows) for chunk in found))
        return found

    monkeypatch.setattr(Store, "chunks", measured)
    for count in (100, 3000):
        job, rows = Job(tmp_path_factory.mktemp("job")), long_table(count)
        job(HEAD, *rows[:-1])
        log = job.out.stat().st_ino
        job(HEAD, rows[-1])
        assert job.out.stat().st_ino == log  # it was not written anew
    assert sizes[0::2] == [0, 0]
    assert sizes[1] == sizes[3] > 0


def test_a_late_outcome_is_learnt_and_no_issued_forecast_changes(tmp_path):
    job = Job(tmp_path, "--learner", "ewa(eta=1)", "--no-gradient")
    job(HEAD, "2024-01-01,,0,1", "2024-01-02,0,0,1")
    assert job.summary["next"] == [{"time": "2024-01-01", "forecast": 0.5}]
    job(HEAD, "2024-01-01,0,0,1", "2024-01-03,,0,1")
    assert job.log() == pytest.approx([0.5, 0.5, 1 / (1 + math.e**2)])
    assert job.total_loss == 0.5


@pytest.mark.parametrize("lines", [[HEAD, "2024-01-01,5,,"], ["date,y", "2024-01-01,5"]])
def test_a_date_and_an_outcome_are_enough_to_end_a_wait(job, lines):
    job(HEAD, "2024-01-01,,4,7")
    assert "Learnt 1 outcome" in job(*lines)
    job(HEAD, DAYS[1])
    assert job.log() == batch(DAYS[:2])


def test_an_outcome_alone_goes_to_every_issue_of_its_series_and_time(job):
    job(KEYED, "x,3,1,,0,10", "x,3,2,,0,8", "z,3,2,,0,10")
    notes = job("unique_id,ds,y", "x,3,1", "x,1,7")
    assert "no row for 1 outcome" in notes
    assert (job.summary["rounds"], job.total_loss) == (2, 4**2 + 3**2)
    assert "two outcomes for one time" in job("unique_id,ds,y", "z,3,1", "z,3,2", status=2)


def test_a_hubs_outcomes_may_have_another_name_for_the_time(job):
    head = "model_id,location,reference_date,horizon,target_end_date,output_type_id,value"
    rows = [f"{model},06,2024-11-23,1,2024-11-30,0.5,{x}" for model, x in (("a", 4), ("b", 8))]
    truth = "date,location,value,weekly_rate"
    job(head, *rows, options=["--target", "value"], outcomes=[truth, "2024-11-23,06,5,0.1"])
    assert "Learnt 1 outcome" in job(truth, "2024-11-30,06,10,0.2")
    assert job.total_loss == (10 - 6) / 2


def test_an_outcome_alone_is_refused_for_rows_that_share_a_time(job):
    job(HEAD, "2024-01-01,,4,7", "2024-01-01,,1,2")
    assert "could be any of them" in job(HEAD, "2024-01-01,5,,", status=2)
    assert "could be for any" in job(
        "date,a,b", "2024-01-02,1,2", outcomes=["date,y", "2024-01-01,5"], status=2
    )
    job(HEAD, "2024-01-01,5,1,2")
    assert job.total_loss == 3.5**2


def test_an_outcome_that_would_stop_later_runs_is_refused_at_once(tmp_path):
    job = Job(tmp_path, "--outcome-range", "0,100", "--delay", "30d")
    rows = long_table(100)
    job(HEAD, *rows)
    notes = job("date,y", "2000-04-09,101", status=2)
    assert "the outcome is 101, outside [0, 100]" in notes


def test_rows_laid_out_for_days_to_come_are_new_once_they_are_filled(job):
    job(HEAD, DAYS[0], "2024-01-02,,,", "2024-01-03,,,")
    job(HEAD, *DAYS[:2], "2024-01-03,,,")
    job(HEAD, *DAYS[:3])
    assert job.log() == batch(DAYS[:3])


def test_a_row_that_comes_late_sees_only_what_was_before_it(job):
    job(HEAD, DAYS[0], DAYS[2])
    assert "(2024-01-02): new, though later" in job(HEAD, DAYS[1], DAYS[3])
    assert [job.log()[at] for at in (0, 2)] == batch(DAYS[:2])
    assert job.log()[3:] == batch(DAYS, 3)


def test_revised_forecasts_are_refused_until_they_are_allowed(job):
    job(HEAD, *DAYS[:3])
    rows = [DAYS[0], "2024-01-02,6.5,4.2,6", *DAYS[2:]]
    assert "row 3 (2024-01-02): the forecasts of b" in job(HEAD, *rows, status=2)
    assert "were revised" in job(HEAD, *rows, options=["--allow-revisions"])
    assert job.log()[:3] == batch(DAYS[:3])
    assert job.log()[3:] == batch(rows, 3)
    assert "0 new rows" in job(HEAD, *rows)


def test_a_further_round_at_one_time_comes_with_the_others_or_is_declared(job):
    first, second, third = (f"2024-01-01,{cells}" for cells in ("5,4,7", "1,0,1", "2,3,4"))
    job(HEAD, first)
    assert "--new-rows" in job(HEAD, second, status=2)
    assert "issued together" in job(HEAD, second, first)
    for _ in range(2):
        job(HEAD, third, options=["--new-rows"])
    assert job.log() == [5.5, 0.5, 3.5]
    job(HEAD, third, options=["--new-rows", "--allow-repeats"])
    assert job.log() == [5.5, 0.5, 3.5, 3.5]


def test_with_no_time_column_the_table_comes_whole_or_its_rows_are_declared_new(job):
    job("y,a,b", "0,0,1", "1,0,1")
    assert "could be old or new" in job("y,a,b", "0,0,1", status=2)
    assert "known by its place" in job("y,a,b", "0,5,6", "1,7,8", status=2)
    job("y,a,b", "0,0,1", options=["--new-rows"])
    job("y,a,b", "0,0,1", "1,0,1", "0,0,1", "1,0,1")
    assert job.log() == batch([",0,0,1", ",1,0,1"] * 2)


def test_with_no_time_column_rows_that_come_again_count_only_if_they_are_called_repeats(job):
    job("y,a,b", ",0,1")
    job("y,a,b", "1,0,1", options=["--new-rows"])
    before = job.files()
    assert "count once" in job(options=["--new-rows"])  # the very file
    assert "--allow-repeats" in job("y,a,b", "1,0,1", options=["--new-rows"], status=2)
    assert "0 new rows, and 1 seen before" in job("y,a,b", "1,0,1")
    assert job.files() == before
    job("y,a,b", "1,0,1", options=["--new-rows", "--allow-repeats"])
    assert job.log() == batch([",,0,1", ",1,0,1", ",1,0,1"])


def test_a_label_that_comes_round_again_is_refused(tmp_path):
    job = Job(tmp_path, "--time", "shift")
    rows = "early,5,4,7", "late,6,4,9", "early,4,5,2"
    assert "early comes again" in job("shift,y,a,b", *rows, status=2)


def test_probabilities_are_known_as_such_before_any_outcome(job):
    job("date,y,a:H,a:A", "2024-01-01,,0.7,0.3", options=["--loss", "norm(1)"])
    job("date,y", "2024-01-01,H")
    job("date,y,A:a,A:h,b:H,b:A", "2024-01-01,H,0.3,0.7,,", "2024-01-02,,,,0.9,0.1")
    assert job.log("forecast:H") == [0.7, 0.9]
    assert job.total_loss == pytest.approx(0.6)


def test_a_level_that_comes_later_does_not_cross_those_that_were_issued(tmp_path):
    job = Job(tmp_path, "--quantile", "q")
    job("date,q,y,a,b", "2024-01-01,0.1,,4,6", "2024-01-01,0.9,,7,9")
    job("date,q,y,a,b", "2024-01-01,0.5,,20,30")
    assert job.log() == [5, 8, 8]


def test_dates_that_read_two_ways_matter_only_with_a_state(job):
    assert "--dates" in job(HEAD, "01/03/2024,1,2,3", "02/03/2024,1,2,4", status=2)
    assert main(["forecast", str(job.file), "--target", "y", "--learner", "mlpoly"]) == 0


def test_rounding_by_a_spreadsheet_changes_nothing(job):
    job(HEAD, f"2024-01-01,{1 / 3!r},{2 / 3!r},{0.1 + 0.2!r}")
    assert "1 seen before" in job(HEAD, f"2024-01-01,{1 / 3:.15g},{2 / 3:.15g},0.3")
    assert job.summary["corrected"] == 0


def test_experts_come_and_go_in_any_order_and_letter_case(job):
    rows = long_table(40)
    job(HEAD, *rows[:37])
    assert "are not used" in job(f"{HEAD},c", *(f"{row},51" for row in rows[:38]))
    date, y, a, _ = rows[38].split(",")
    assert "lacks b: asleep" in job("C,date,A,y", f"52,{date},{a},{y}")
    job(f"{HEAD},c", f"{rows[39]},49")
    whole = [*(f"{row}," for row in rows[:37]), f"{rows[37]},51", f"{date},{y},{a},,52"]
    assert job.log()[37:] == batch([*whole, f"{rows[39]},49"], 37)
    assert job.log("weight:c")[:37] == [0] * 37


def test_a_learner_with_a_prior_takes_on_an_expert(tmp_path):
    job = Job(tmp_path, "--learner", "ewa(eta=0.01, prior=[3, 1])")
    job(HEAD, DAYS[0])
    job(f"{HEAD},c", f"{DAYS[1]},6")
    forecaster = arena.Forecaster("ewa(eta=0.01, prior=[3, 1])")
    issued = [forecaster.predict({"a": 4, "b": 7})]
    forecaster.update(5)
    assert job.log() == pytest.approx([*issued, forecaster.predict({"a": 4.2, "b": 9, "c": 6})])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--learner", "ftl"], "learner mlpoly, not ftl"),
        (["--learner", "mlpoly", "--learner", "ftl"], "with mlpoly, not mlpoly and ftl"),
        (["--loss", "zero-one"], "loss square, not zero-one"),
        (["--no-gradient"], "gradient True, not False"),
        (["--outcome-range", "0,10"], "outcome_range None, not (0.0, 10.0)"),
        (["--delay", "2d"], "no delay, not delay 2 days"),
        (["--interval", "90"], "no interval, not interval 90"),
        (["--target", "a"], "the target y, not a"),
        (["--by", "b"], "no --by"),
    ],
)
def test_another_option_is_named(job, options, message):
    job(HEAD, DAYS[0])
    assert message in job(HEAD, *DAYS, options=options, status=2)


def test_the_state_remembers_the_options_in_any_spelling(job):
    job(HEAD, DAYS[0], options=["--learner", "ewa(eta=1)", "--loss", "absolute", "--delay", "1"])
    job(HEAD, DAYS[1], options=["--learner", "EWA(1.0)"])
    job(HEAD, *DAYS[2:])
    assert job.log() == batch(DAYS, learner="ewa(eta=1)", loss="absolute", delay=1)


PLUGIN = """
import attrs, numpy as np, arena

@attrs.define
class Last:
    needs_range = False
    experts: int
    best: int = 0

    def predict(self):
        return np.eye(self.experts)[self.best]

    def update(self, losses):
        self.best = int(losses.argmin())

@arena.hookimpl
def arena_learners():
    return {"last": Last}
"""


def test_a_plugin_is_remembered_but_a_state_from_elsewhere_runs_no_file(job, tmp_path_factory):
    plugin, rows = job.folder / "last.py", long_table(32)
    plugin.write_text(PLUGIN)
    job(HEAD, *rows[:30], options=["--plugin", plugin, "--learner", "last", "--no-gradient"])
    job(HEAD, rows[30])
    table = np.genfromtxt(rows, delimiter=",")[:, 1:]
    best = abs(table[:, 1:] - table[:, :1]).argmin(axis=1)
    assert job.log()[1:] == table[np.arange(1, 31), 1 + best[:30]].tolist()
    copy = Job(tmp_path_factory.mktemp("copy"))
    shutil.copy(job.state, copy.state)
    assert "Pass it once more with --plugin" in copy(HEAD, rows[31], status=2)


def test_a_learner_that_cannot_be_saved_is_refused_on_the_first_day(job):
    plugin = job.folder / "last.py"
    plugin.write_text(PLUGIN.replace("best: int = 0", "best: int = 0\n    seen: tuple = ()"))
    options = ["--plugin", plugin, "--learner", "last"]
    assert "cannot be saved" in job(HEAD, DAYS[0], options=options, status=2)


def test_a_series_is_found_again_without_its_leading_zero(job):
    job(KEYED, "06,2,1,,0,10", "07,2,1,,0,10")
    assert "1 new row, and 1 seen before" in job(KEYED, "6,2,1,4,0,10", "8,2,1,,0,10")
    job("unique_id,ds,y", "7,2,3")
    assert job.total_loss == 1 + 2**2


def test_times_with_and_without_a_zone_are_not_mixed(job):
    job(HEAD, "2024-01-01T00:00+01:00,5,4,7")
    assert "dates with a zone" in job(HEAD, "2024-01-01T00:00,5,4,7", status=2)


def test_a_file_of_one_row_is_read_as_the_earlier_ones_were(job):
    head = "date;y;a;b;temp;remark"
    job(head, "31/01/2024;5;4;7,5;1;cold", options=["--ignore", "temp"])
    job(head, "01/02/2024;6;4,125;9;2;")
    assert "row 2, column b" in job(head, "02/02/2024;4;5;oops;3;", status=2)
    assert job.log() == batch([",5,4,7.5", ",6,4.125,9"])


def test_a_chart_says_which_series_it_shows_also_when_no_row_is_new(job):
    plot = ["--plot", job.folder / "new.html"]
    assert "shows unique_id x" in job(KEYED, "x,2,1,,0,9", "z,2,1,,0,9", options=plot)
    plot[1].unlink()
    assert "shows unique_id x" in job(KEYED, "x,2,1,3,0,9", options=plot)
    assert plot[1].stat().st_size


def test_a_fresh_out_has_the_new_rows_or_just_its_header(job, tmp_path):
    job(HEAD, *DAYS[:3])
    assert "lacks 3 forecasts" in job(HEAD, *DAYS, out=tmp_path / "day.csv")
    assert (tmp_path / "day.csv").read_text().splitlines()[1].startswith("4,2024-01-04,")
    job(HEAD, *DAYS, out=tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == "entry,date,forecast,weight:a,weight:b\n"


def test_a_log_that_is_ahead_of_the_state_loses_no_row(job):
    job(HEAD, *DAYS[:2])
    saved = job.state.read_bytes()
    job(HEAD, DAYS[2])
    job.state.write_bytes(saved)
    assert "run its file again" in job(HEAD, DAYS[3], status=2)
    job(HEAD, *DAYS[2:])
    assert job.log() == batch(DAYS)


def test_a_log_that_cannot_be_written_leaves_the_day_to_be_run_again(job, tmp_path):
    job(HEAD, DAYS[0])
    job(HEAD, *DAYS, out=tmp_path / "missing" / "out.csv", status=2)
    job(HEAD, *DAYS)
    assert job.log() == batch(DAYS)


def test_the_log_is_never_overwritten(job, capsys):
    job(HEAD, *DAYS[:3])
    assert main(["forecast", str(job.file), "--target", "y", "--out", str(job.out)]) == 2
    assert "Give --state" in capsys.readouterr().err
    job.out.write_text(job.out.read_text().replace(",", ";"))
    assert "has been edited" in job(HEAD, DAYS[3], status=2)
    job.out.write_text(job.out.read_text().replace(";", ","))
    job.state.unlink()
    assert "that the state lacks" in job(HEAD, DAYS[3], status=2)


def test_a_formula_in_a_key_stays_text_in_the_log(job):
    job(KEYED, '"=1+1\nx",2,1,,0,10')
    job(f"{KEYED},c", '"=1+1\nx",3,2,,0,10,5')
    assert job.cells("unique_id") == ["'=1+1\nx"] * 2


@pytest.mark.parametrize("kind", ["empty", "text", "database", "forecaster"])
def test_a_file_that_is_no_state_is_left_as_it_is(job, kind):
    job.state.write_text(HEAD if kind == "text" else "")
    if kind == "database":
        connection = sqlite3.connect(job.state)
        connection.execute("CREATE TABLE settings (name)")
        connection.close()
    elif kind == "forecaster":
        arena.Forecaster("mlpoly").save(job.state)
    assert str(job.state) in job(HEAD, *DAYS, options=["--target", "y"], status=2)


def test_a_damaged_or_newer_state_is_refused(job):
    job(HEAD, *DAYS[:3])
    data = job.state.read_bytes()
    job.state.write_bytes(data.replace(np.float64(4.2).tobytes(), np.float64(4.3).tobytes()))
    assert "is damaged" in job(HEAD, DAYS[3], status=2)
    job.state.write_bytes(data[:5000])
    assert "is damaged" in job(HEAD, DAYS[3], status=2)
    job.state.write_bytes(data[:63] + b"\x09" + data[64:])
    assert "Upgrade arena" in job(HEAD, DAYS[3], status=2)


def test_a_second_job_waits_for_the_first_and_then_sees_its_work(job):
    job(HEAD, *DAYS[:2])
    after_two = job.state.read_bytes()
    job.state.unlink()
    second = threading.Thread(target=job, args=(HEAD, DAYS[2]))
    with state.locked(job.state):
        second.start()
        second.join(0.3)
        assert second.is_alive()
        job.state.write_bytes(after_two)
    second.join()
    assert job.log() == batch(DAYS[:3])


# A small cache makes SQLite write to the file itself before the transaction ends.
KILLED = """
import sys
import psutil
from arena.cli import main
from arena.forecasting.daily import store

def set_or_die(self, name, value, set=store.Store.set):
    set(self, name, value)
    if name == "job":
        psutil.Process().kill()

store.CACHE_KILOBYTES, store.Store.set = 1, set_or_die
main(sys.argv[1:])
"""


@pytest.mark.parametrize("done", [0, 100])
def test_a_killed_process_loses_nothing_and_the_same_command_goes_on(job, done, arena_process):
    rows = long_table(2000)
    if done:
        job(HEAD, *rows[:done])
    job.file.write_text("\n".join([HEAD, *rows]))
    command = ["forecast", "in.csv", "--target", "y", "--learner", "mlpoly"]
    command += ["--state", "job.json", "--out", "log.csv"]
    before = job.files()
    killed = subprocess.run([sys.executable, "-c", KILLED, *command], cwd=job.folder)
    assert killed.returncode == (15 if sys.platform == "win32" else -9)
    assert job.files()[0] != before[0] if done else not job.state.exists()
    assert arena_process(*command).returncode == 0
    assert job.log() == batch(rows)


def test_a_forecaster_opens_the_state_of_a_job_but_cannot_spoil_it(job):
    job(HEAD, DAYS[0], "2024-01-02,,4.2,9")
    forecaster = arena.Forecaster.load(job.state)
    assert (forecaster.rounds, forecaster.loss, forecaster.waiting) == (1, 0.25, {"2": 4.2})
    forecaster.update(6.5)
    assert [*job.log(), forecaster.predict({"a": 5, "b": 2})] == batch(DAYS[:3])
    with pytest.raises(arena.BadInput, match="another name"):
        forecaster.save(job.state)
