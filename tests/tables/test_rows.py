import pytest

from arena.errors import BadInput
from arena.tables import read_table

DATED = "date,a,b\n2024-01-01,1,5\n2024-01-02,4,3\n2024-01-04,2,2\n"
PLAIN = "a,b\n1,5\n4,3\n2,2\n"
NAMED = "name,a,b\nMax,1,5\nAda,4,3\nBo,2,2\n"


@pytest.mark.parametrize(
    "text",
    [
        *(DATED + row for row in ("Total,7,10", "RMSE,1,1\nMax,4,5", ",7,10", ",2.33,3.33")),
        *(DATED + row for row in ("Source: us, them, and, others", "3 rows", "Total,#REF!,")),
        *(PLAIN + row for row in ("7,10", "Total,10", "\nSource: us", "Average,3.3")),
        *(NAMED + row for row in ("Grand total,7,10", "Mean,2.3,3.3")),
        DATED.replace("b\n", "b\n,MW,MW\n"),
        DATED.replace("3\n", "3\nSubtotal,5,8\ndate,a,b\n"),
        PLAIN.replace("3\n", "3\nSecond half\n"),
    ],
)
def test_totals_and_remarks_are_no_rounds_and_are_told(read, text):
    table = read(text)
    assert table.values.tolist() == [[1, 5], [4, 3], [2, 2]]
    assert "Skipped row" in " ".join(table.notes)


def test_words_between_rounds_are_typos_and_start_no_table(read):
    with pytest.raises(BadInput, match="row 3, column a: 'shut'"):
        read(PLAIN.replace("4,3", "shut,closed"))


def test_a_total_of_the_weeks_does_not_hide_them(read):
    table = read("year,week,a\n2024,30,1\n2024,29,2\nTotal,59,3\n")
    assert (table.time_name, table.values.tolist()) == ("year week", [[2], [1]])


def test_a_dated_row_is_a_round_whatever_it_holds(read):
    assert read(DATED + "2024-01-05,7,10\n2024-01-06,,\n").lines.tolist() == [2, 3, 4, 5, 6]


def test_losses_that_add_up_by_chance_are_rounds(read):
    assert len(read("a,b\n1,0\n0,1\n0,0\n1,1\n")) == 4


def test_a_round_with_only_a_label_for_its_outcome_stays(read):
    assert read("y,p:H,p:A\nH,,\nA,0.5,0.5\nA,,\n", target="y").target.tolist() == list("HAA")


def test_a_short_row_is_told_and_a_long_one_refused(read):
    assert "end of row 5 as blank" in " ".join(read(DATED + "2024-01-05,1\n").notes)
    with pytest.raises(BadInput, match="row 5 has 4 cells"):
        read(DATED + "2024-01-05,1,5,2\n")


def test_a_matrix_can_keep_a_last_row_that_happens_to_be_a_sum(tmp_path):
    (tmp_path / "payoffs.csv").write_text("1,0\n0,1\n2,3\n3,4\n")
    assert len(read_table(tmp_path / "payoffs.csv", header=None, keep_derived=True)) == 4


@pytest.mark.parametrize("blank", ["NA", "-", "n.a."])
@pytest.mark.parametrize("label", ["", "match {},", "Jan 5 2024 10:{:02},"])
def test_many_rounds_in_which_all_are_asleep_stay_and_hide_no_second_table(read, label, blank):
    cells = [f"{blank},{blank}" if row % 2 else f"{row}.5,1.5" for row in range(60)]
    lines = [label.format(row) + pair for row, pair in enumerate(cells)]
    text = "\n".join(["when,a,b" if label else "a,b", *lines, ""])
    assert read(text).lines.tolist() == list(range(2, 62))
    with pytest.raises(BadInput, match="2 tables, starting in rows 1, 63"):
        read(text + "Next year\n" + text)
