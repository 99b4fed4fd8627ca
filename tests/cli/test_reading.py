"""However a table is spelt, the command gives the result of the same numbers under a plain date."""

import json
import shlex

import pytest

from arena.cli import main
from arena.portability import quote

NUMBERS = ["51,52.5,49", "55,54,56", "50,51,48.5"]
# The plain mean says 50.75, 55 and 49.75.
TOTAL_LOSS = 0.25**2 + 0 + 0.25**2


def under(names, *keys, step=1):
    rows = [f"{key},{numbers}" for key, numbers in zip(keys, NUMBERS, strict=True)]
    return "\n".join([f"{names},y,a,b", *rows[::step], ""])


PLAIN = under("date", "2024-01-01", "2024-01-02", "2024-01-03")
LONG = "date,model,forecast,y\n" + "".join(
    f"2024-01-0{day},{model},{row.split(',')[at]},{row[:2]}\n"
    for day, row in enumerate(NUMBERS, 1)
    for at, model in enumerate("ab", 1)
)
TABLES = {
    "cutoff": under("unique_id,ds,cutoff", "A,701,700", "A,702,701", "A,703,702"),
    "horizon": under("horizon", 1, 2, 3),
    "output_type_id": under("output_type_id", 0.1, 0.5, 0.9),
    "row numbers": under('"",X', '"1",1', '"2",2', '"3",3'),
    "red cards": under("Date,HR", "2024-01-01,0", "2024-01-02,1", "2024-01-02,0"),
    "half a time": under("year,week", "2023,52", "2024,1", "2024,2", step=-1),
    "periods": under("t", *(f"14.05.2024 0{h}:00 - 14.05.2024 0{h + 1}:00" for h in range(3))),
    "dst": under("t", "11/03/2024 02:00", "11/03/2024 02:00 DST", "11/03/2024 03:00"),
    "zones": under("t", *(f"2024-10-27 0{t}" for t in ("2:00 CEST", "2:00 CET", "3:00 CET"))),
    "long": LONG,
    "blanks": PLAIN.replace("54,56", "ND,55").replace("51,48.5", "49.75,-999"),
    "quotes": PLAIN.replace(",52.5", ', "52.5"'),
}


def total_loss(printed):
    return json.loads(printed)["learners"][0]["total_loss"]


@pytest.mark.parametrize("kind", TABLES)
def test_no_option_is_needed_but_the_target(tmp_path, capsys, kind):
    (tmp_path / "t.csv").write_text(TABLES[kind])
    options = "--target", "y", "--learner", "uniform", "--json"
    assert main(["forecast", str(tmp_path / "t.csv"), *options]) == 0
    assert total_loss(capsys.readouterr().out) == pytest.approx(TOTAL_LOSS)


def test_advice_can_be_pasted_into_the_command(arena_process, write):
    write({"t.csv": PLAIN.replace("54,56", "-no value-,55") + "\nNext year\n" + PLAIN})
    command = ["forecast", "t.csv", "--target", "y", "--learner", "uniform", "--json"]
    for advice in ("--table 1", f"--blank={quote('-no value-')}"):
        refused = arena_process(*command)
        assert refused.returncode == 2 and advice in refused.stderr
        command += shlex.split(advice)
    assert total_loss(arena_process(*command).stdout) == pytest.approx(TOTAL_LOSS)
